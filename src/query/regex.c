#include "query/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { HEAP_KIB_MAX = 16 * 1024 };

static void *allocate_in_arena(size_t size, void *arena)
{
    return weir_arena_allocate(arena, size);
}

static void leave_in_arena(void *block, void *arena)
{
    (void)block, (void)arena;
}

static PCRE2_SPTR bytes_of(weir_slice text)
{
    return (PCRE2_SPTR)(text.data ? text.data : "");
}

/* XPath has this, and PCRE2 would read it as something else. */
static bool subtracts_a_class(weir_slice pattern)
{
    bool is_in_class = false;
    for (size_t i = 0; i + 1 < pattern.length; i++) {
        const char mark = pattern.data[i];
        if (is_in_class && mark == '-' && pattern.data[i + 1] == '[') return true;
        is_in_class = mark == '[' || (is_in_class && mark != ']');
        i += mark == '\\';
    }
    return false;
}

const weir_regex *weir_regex_compile(weir_arena *arena, weir_slice pattern, weir_slice flags,
                                     bool whole, weir_error *error)
{
    uint32_t options = PCRE2_UTF | PCRE2_AUTO_CALLOUT;
    options |= whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : PCRE2_UCP;
    for (size_t i = 0; i < flags.length; i++) {
        switch (flags.data[i]) {
        case 's': options |= PCRE2_DOTALL; break;
        case 'm': options |= PCRE2_MULTILINE; break;
        case 'i': options |= PCRE2_CASELESS; break;
        case 'x': options |= PCRE2_EXTENDED; break;
        case 'q': options |= PCRE2_LITERAL; break;
        default:
            weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT,
                           "the flags of a regular expression are s, m, i, x and q");
            return NULL;
        }
    }
    if (options & PCRE2_LITERAL) options &= ~(PCRE2_DOTALL | PCRE2_EXTENDED | PCRE2_MULTILINE);

    if (options & PCRE2_LITERAL) options &= ~PCRE2_UCP;
    if (options & PCRE2_UCP && subtracts_a_class(pattern)) {
        weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT,
                       "weir cannot subtract a class; write [a-z-[aeiou]] as (?![aeiou])[a-z]");
        return NULL;
    }
    pcre2_compile_context *context = pcre2_compile_context_create(
        pcre2_general_context_create(allocate_in_arena, leave_in_arena, arena));
    int problem;
    size_t offset;
    const pcre2_code *code =
        pcre2_compile(bytes_of(pattern), pattern.length, options, &problem, &offset, context);
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(problem, reason, sizeof reason);
        weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT,
                       "bad regular expression at its character %zu: %s", offset, (char *)reason);
    }
    return (const weir_regex *)code;
}

typedef struct {
    weir_budget *budget;
    size_t position;
} meter;

/* PCRE2's own match limit starts afresh at each position in the text, so it bounds too little. */
static int charge(pcre2_callout_block *step, void *data)
{
    meter *self = data;
    const size_t now = step->current_position;
    weir_spend_on_text(self->budget, now > self->position ? now - self->position : 0);
    self->position = now;
    return weir_spend(self->budget, 1) ? 0 : PCRE2_ERROR_CALLOUT;
}

bool weir_regex_find(const weir_regex *regex, weir_slice text, size_t offset, weir_budget *budget,
                     weir_regex_match *match)
{
    if (!weir_spend_on_text(budget, text.length - offset)) return false;
    pcre2_match_data *data = weir_allocated(pcre2_match_data_create(WEIR_REGEX_GROUPS_MAX, NULL));
    pcre2_match_context *context = weir_allocated(pcre2_match_context_create(NULL));
    meter used = {budget, offset};
    pcre2_set_callout(context, charge, &used);
    pcre2_set_heap_limit(context, HEAP_KIB_MAX);

    const int result = pcre2_match((const pcre2_code *)regex, bytes_of(text), text.length, offset,
                                   0, data, context);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH) weir_budget_exhaust(budget);
    match->group_count = result < 0 ? 0 : result ? (size_t)result : WEIR_REGEX_GROUPS_MAX;
    const size_t *bounds = pcre2_get_ovector_pointer(data);
    for (size_t i = 0; i < match->group_count; i++, bounds += 2) {
        const bool took_part = bounds[0] != PCRE2_UNSET && bounds[0] <= bounds[1];
        match->groups[i] = took_part ? weir_slice_between((const char *)bytes_of(text) + bounds[0],
                                                          (const char *)bytes_of(text) + bounds[1])
                                     : (weir_slice){0};
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    return result >= 0;
}

const weir_regex *weir_regex_compile_in_use(weir_arena *arena, weir_slice pattern, weir_slice flags,
                                            bool whole, weir_budget *budget)
{
    enum { STEPS_TO_COMPILE = 100 };
    weir_error ignored;
    return weir_spend(budget, STEPS_TO_COMPILE + pattern.length)
               ? weir_regex_compile(arena, pattern, flags, whole, &ignored)
               : NULL;
}
