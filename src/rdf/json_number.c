#include "rdf/json_number.h"

#include "base/text.h"

/* Moves `*at` past a run of digits, and says whether there was one. */
static bool pass_digits(weir_slice text, size_t *at)
{
    const size_t start = *at;
    while (*at < text.length && weir_is_digit(text.data[*at])) ++*at;
    return *at > start;
}

static bool pass_one_of(weir_slice text, size_t *at, const char *set)
{
    const bool found = *at < text.length && weir_is_one_of(text.data[*at], set);
    *at += found;
    return found;
}

bool weir_json_is_number(weir_slice text)
{
    size_t at = 0;
    pass_one_of(text, &at, "-");
    if (!pass_one_of(text, &at, "0") && !pass_digits(text, &at)) return false;
    if (pass_one_of(text, &at, ".") && !pass_digits(text, &at)) return false;
    if (pass_one_of(text, &at, "eE")) {
        pass_one_of(text, &at, "+-");
        if (!pass_digits(text, &at)) return false;
    }
    return at == text.length;
}

weir_term weir_json_number(weir_arena *arena, weir_slice text)
{
    weir_family family = WEIR_FAMILY_INTEGER;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '.') family = WEIR_FAMILY_DECIMAL;
        if ((text.data[i] | 0x20) == 'e') family = WEIR_FAMILY_DOUBLE;
    }
    return weir_term_of_family(arena, text, family);
}

weir_term weir_term_unquoted(weir_arena *arena, weir_term term)
{
    return weir_term_is_quoted_number(term) ? weir_json_number(arena, weir_node_text(term)) : term;
}
