/* SPARQL's functions on strings. */
#include <math.h>

#include "base/text.h"
#include "query/functions.h"
#include "rdf/tags.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"

static bool text_at(const weir_application *call, size_t index, weir_slice *text)
{
    const weir_term term = call->arguments[index];
    if (!weir_term_is(term, WEIR_STRING) && !weir_term_is(term, WEIR_LANGUAGE)) return false;
    *text = weir_node_text(term);
    return true;
}

/* A string in the language of `model`. */
static weir_term string_like(const weir_application *call, weir_term model, weir_slice text)
{
    weir_arena *arena = call->evaluation->arena;
    return weir_term_is(model, WEIR_LANGUAGE)
               ? weir_term_language(arena, text, weir_term_language_tag(model))
               : weir_term_string(arena, text);
}

static bool same_language(weir_term a, weir_term b)
{
    return weir_slice_equal(weir_term_language_tag(a), weir_term_language_tag(b));
}

static weir_term length(const weir_application *call)
{
    weir_slice text;
    if (!text_at(call, 0, &text)) return WEIR_NO_TERM;
    return weir_term_integer((int64_t)weir_utf8_count(text));
}

static weir_term substring(const weir_application *call)
{
    weir_slice text;
    double bounds[] = {0, INFINITY};
    if (!text_at(call, 0, &text)) return WEIR_NO_TERM;
    for (size_t i = 1; i < call->count; i++) {
        weir_number number;
        if (!weir_number_of(call->arguments[i], &number)) return WEIR_NO_TERM;
        bounds[i - 1] = floor(weir_number_to_double(&number) + 0.5);
    }
    weir_buffer part = {.arena = call->evaluation->arena};
    double place = 0;
    for (size_t i = 0; i < text.length; i++) {
        place += !weir_utf8_continues(text.data[i]);
        if (place >= bounds[0] && place < bounds[0] + bounds[1]) weir_put_char(&part, text.data[i]);
    }
    return string_like(call, call->arguments[0], weir_buffer_slice(&part));
}

static weir_term change_case(const weir_application *call)
{
    weir_slice text;
    if (!text_at(call, 0, &text)) return WEIR_NO_TERM;
    weir_buffer changed = {.arena = call->evaluation->arena};
    weir_put_cased(&changed, text, call->detail);
    return string_like(call, call->arguments[0], weir_buffer_slice(&changed));
}

enum { CONTAINS, STARTS, ENDS, BEFORE, AFTER };

static weir_term search(const weir_application *call)
{
    weir_slice text;
    weir_slice part;
    if (!text_at(call, 0, &text) || !text_at(call, 1, &part) ||
        !(weir_term_is(call->arguments[1], WEIR_STRING) ||
          same_language(call->arguments[0], call->arguments[1]))) {
        return WEIR_NO_TERM;
    }
    if (call->detail == STARTS) return weir_term_boolean(weir_slice_starts_with(text, part));
    if (call->detail == ENDS) return weir_term_boolean(weir_slice_ends_with(text, part));
    const size_t found = weir_slice_find(text, part);
    if (call->detail == CONTAINS) return weir_term_boolean(found != SIZE_MAX);
    if (found == SIZE_MAX) return string_like(call, WEIR_NO_TERM, (weir_slice){0});
    return string_like(call, call->arguments[0],
                       call->detail == BEFORE ? (weir_slice){text.data, found}
                                              : weir_slice_after(text, found + part.length));
}

static weir_term encode_for_uri(const weir_application *call)
{
    weir_slice text;
    if (!text_at(call, 0, &text)) return WEIR_NO_TERM;
    weir_buffer encoded = {.arena = call->evaluation->arena};
    weir_put_percent_encoded(&encoded, text);
    return string_like(call, WEIR_NO_TERM, weir_buffer_slice(&encoded));
}

static weir_term concatenate(const weir_application *call)
{
    weir_buffer joined = {.arena = call->evaluation->arena};
    weir_term model = call->count ? call->arguments[0] : WEIR_NO_TERM;
    for (size_t i = 0; i < call->count; i++) {
        weir_slice text;
        if (!text_at(call, i, &text) ||
            !weir_spend_on_text(call->evaluation->budget, text.length)) {
            return WEIR_NO_TERM;
        }
        if (!same_language(model, call->arguments[i])) model = WEIR_NO_TERM;
        weir_put(&joined, text);
    }
    return string_like(call, model, weir_buffer_slice(&joined));
}

static weir_term language_matches(const weir_application *call)
{
    weir_slice tag;
    weir_slice range;
    if (!text_at(call, 0, &tag) || !text_at(call, 1, &range)) return WEIR_NO_TERM;
    if (weir_slice_is(range, "*")) return weir_term_boolean(tag.length > 0);
    if (tag.length > range.length && tag.data[range.length] == '-') tag.length = range.length;
    return weir_term_boolean(
        weir_slice_is_folded(tag, weir_arena_copy(call->evaluation->arena, range).data));
}

static const weir_regex *regex_of(const weir_application *call)
{
    const size_t flags_at = (size_t)call->detail;
    weir_slice pattern;
    weir_slice flags = {0};
    if (call->regex) return call->regex;
    if (!text_at(call, 1, &pattern) ||
        (call->count > flags_at && !text_at(call, flags_at, &flags))) {
        return NULL;
    }
    return weir_regex_compile_in_use(call->evaluation->arena, pattern, flags, false,
                                     call->evaluation->budget);
}

static weir_term matches(const weir_application *call)
{
    weir_slice text;
    weir_regex_match match;
    const weir_regex *regex = regex_of(call);
    if (!regex || !text_at(call, 0, &text)) return WEIR_NO_TERM;
    return weir_term_boolean(weir_regex_find(regex, text, 0, call->evaluation->budget, &match));
}

static bool put_replacement(weir_buffer *out, weir_slice template, const weir_regex_match *match,
                            weir_budget *budget)
{
    for (size_t i = 0; i < template.length; i++) {
        const char c = template.data[i];
        const int next = i + 1 < template.length ? template.data[i + 1] : 0;
        weir_slice piece = {template.data + i, 1};
        if (c == '\\') {
            if (!weir_is_one_of(next, "\\$")) return false;
            piece.data = template.data + ++i;
        } else if (c == '$') {
            if (!weir_is_digit(next)) return false;
            const size_t group = (size_t)(template.data[++i] - '0');
            piece = group < match->group_count ? match->groups[group] : (weir_slice){0};
        }
        if (!weir_spend(budget, 1) || !weir_spend_on_text(budget, piece.length)) return false;
        weir_put(out, piece);
    }
    return true;
}

static weir_term replace(const weir_application *call)
{
    weir_slice text;
    weir_slice template;
    const weir_regex *regex = regex_of(call);
    if (!regex || !text_at(call, 0, &text) || !text_at(call, 2, &template)) return WEIR_NO_TERM;
    weir_budget *budget = call->evaluation->budget;
    weir_buffer result = {.arena = call->evaluation->arena};
    weir_regex_match match;
    size_t done = 0;
    while (weir_regex_find(regex, text, done, budget, &match)) {
        const weir_slice found = match.groups[0];
        if (found.length == 0 || found.data < text.data + done) return WEIR_NO_TERM;
        weir_put(&result, weir_slice_between(text.data + done, found.data));
        if (!put_replacement(&result, template, &match, budget)) return WEIR_NO_TERM;
        done = (size_t)(found.data - text.data) + found.length;
    }
    weir_put(&result, weir_slice_after(text, done));
    return string_like(call, call->arguments[0], weir_buffer_slice(&result));
}

static weir_term name_tag(const weir_application *call)
{
    const weir_term tag = call->arguments[0];
    return weir_term_is(tag, WEIR_BLANK) ? WEIR_NO_TERM
                                         : weir_rfid_tag_of(call->evaluation->arena, tag).iri;
}

const weir_function weir_string_functions[] = {
    {WEIR_OWN "tagIri", 1, 1, name_tag, 0, 0},
    {"STRLEN", 1, 1, length, 0, 0},
    {"SUBSTR", 2, 3, substring, 0, 0},
    {"UCASE", 1, 1, change_case, true, 0},
    {"LCASE", 1, 1, change_case, false, 0},
    {"CONTAINS", 2, 2, search, CONTAINS, 0},
    {"STRSTARTS", 2, 2, search, STARTS, 0},
    {"STRENDS", 2, 2, search, ENDS, 0},
    {"STRBEFORE", 2, 2, search, BEFORE, 0},
    {"STRAFTER", 2, 2, search, AFTER, 0},
    {"ENCODE_FOR_URI", 1, 1, encode_for_uri, 0, 0},
    {"CONCAT", 0, UINT8_MAX, concatenate, 0, 0},
    {"LANGMATCHES", 2, 2, language_matches, 0, 0},
    {"REGEX", 2, 3, matches, 2, 2},
    {"REPLACE", 3, 4, replace, 3, 3},
    {0},
};
