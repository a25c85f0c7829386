/* Guesses a format from the start of a text. */
#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/format.h"

/* Turtle and TriG may also open with a bracket, but what follows it is a name. */
static bool looks_like_json(weir_slice text)
{
    if (text.length == 0 || !weir_is_one_of(text.data[0], "{[")) return false;
    const weir_slice inside = weir_slice_trim(weir_slice_after(text, 1));
    if (inside.length == 0 || weir_is_one_of(inside.data[0], "\"'{[}-0123456789")) return true;
    if (inside.data[0] == ']') return inside.length == 1;
    /* No prefix is declared yet, so a word after a brace is JSON that lacks its quotes. */
    return text.data[0] == '{' && weir_is_letter(inside.data[0]);
}

/* Whether the first statement is four plain terms and a dot. */
static bool looks_like_nquads(weir_slice text)
{
    size_t term_count = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.length && term_count <= 4; i++) {
        const char c = text.data[i];
        if (!in_string && !weir_is_space(c) && (i == 0 || weir_is_space(text.data[i - 1]))) {
            if (!weir_is_one_of(c, "<_\"") || term_count == 4) break;
            term_count++;
        }
        if (!in_string && weir_is_space(c) && i > 0 && weir_is_one_of(text.data[i - 1], ",;")) {
            return false;
        }
        if (c == '"') in_string = !in_string;
        if (c == '\\') i++;
        if (!in_string && i > 0 && weir_is_one_of(text.data[i - 1], ">\"") &&
            weir_is_one_of(c, ",;.{")) {
            break;
        }
    }
    return term_count == 4;
}

/* An IRI in <...> holds no space, and what follows it is not another tag's end. */
static bool looks_like_xml(weir_slice text)
{
    if (text.length < 2 || text.data[0] != '<') return false;
    const weir_slice inside = weir_slice_after(text, 1);
    const size_t length = weir_iri_allowed_length(inside);
    return weir_is_one_of(inside.data[0], "?!") ||
           (length < inside.length && weir_is_space(inside.data[length]) &&
            weir_slice_find(inside, WEIR_SLICE("xmlns")) != SIZE_MAX);
}

/* In Turtle, no prefix is declared yet, so a bare IRI cannot follow the bracket. */
static bool looks_like_packet(weir_slice text)
{
    if (!weir_slice_starts_with(text, WEIR_SLICE("["))) return false;
    const weir_slice inside = weir_slice_trim(weir_slice_after(text, 1));
    return weir_iri_scheme_length(inside) || weir_slice_starts_with(inside, WEIR_SLICE("- "));
}

/* RDF opens with a mark, a prefixed name or one of three words. */
static bool looks_like_csv(weir_slice text)
{
    if (text.length == 0 || weir_is_one_of(text.data[0], "<@[({:")) return false;
    size_t length = 0;
    while (length < text.length && !weir_is_one_of(text.data[length], " \t\r\n,;<")) length++;
    const weir_slice word = {text.data, length};
    if (weir_slice_is_folded(word, "prefix") || weir_slice_is_folded(word, "base") ||
        weir_slice_is_folded(word, "graph")) {
        return length < text.length && weir_is_one_of(text.data[length], ",;");
    }
    if (memchr(word.data, ':', word.length)) return false;
    while (length < text.length && !weir_is_one_of(text.data[length], ",;\t")) length++;
    return length < text.length;
}

weir_format weir_format_of_text(weir_slice start)
{
    start = weir_slice_trim(weir_skip_bom(start));
    while (weir_slice_starts_with(start, WEIR_SLICE("#"))) {
        weir_slice_split(&start, '\n');
        start = weir_slice_trim(start);
    }
    return looks_like_packet(start)   ? WEIR_EN
           : looks_like_json(start)   ? WEIR_ANY_JSON
           : looks_like_xml(start)    ? WEIR_RDFXML
           : looks_like_nquads(start) ? WEIR_NQUADS
           : looks_like_csv(start)    ? WEIR_CSV
                                      : WEIR_TRIG;
}
