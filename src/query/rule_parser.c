#include "query/rule_parser.h"

#include "base/text.h"
#include "query/jena_parser.h"
#include "query/n3_rules.h"

/* Jena's syntax has no braces, and has `->` before any could come. A text with neither, and no
 * clause or `@include`, is facts alone. */
static bool is_n3(weir_slice text)
{
    bool has_clause = false;
    char closing = 0; /* Of the string, IRI or comment that it is in. */
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.data[i];
        const weir_slice rest = weir_slice_after(text, i);
        if (closing) {
            i += c == '\\' && closing != '\n';
            if (c == closing || (closing == '>' && weir_is_space(c))) closing = 0;
        } else if (c == '{' || weir_slice_starts_with(rest, WEIR_SLICE("->"))) {
            return c == '{';
        } else if (c == '(' || weir_slice_starts_with(rest, WEIR_SLICE("@include"))) {
            has_clause = true;
        } else if (c == '#' || weir_slice_starts_with(rest, WEIR_SLICE("//"))) {
            closing = '\n';
        } else if (weir_is_one_of(c, "\"'<")) {
            closing = (char)(c == '<' ? '>' : c);
        }
    }
    return !has_clause;
}

weir_status weir_rules_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                             weir_rule_set *set, weir_error *error)
{
    return (is_n3(text) ? weir_n3_rules_parse : weir_jena_parse)(arena, prefixes, text, set, error);
}
