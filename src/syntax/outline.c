#include "syntax/outline.h"

#include "base/text.h"
#include "rdf/datatype.h"
#include "rdf/iri.h"

#define ALPHANUMERIC (WEIR_BYTES('a', 'z') | WEIR_BYTES('A', 'Z') | WEIR_BYTES('0', '9'))
#define NAME (ALPHANUMERIC | WEIR_BYTE('_') | WEIR_BYTE('-'))
#define PRINTABLE WEIR_BYTES(' ', '~')
#define EN_MARKS (WEIR_BYTE('[') | WEIR_BYTE(']') | WEIR_BYTE('?') | WEIR_BYTE('='))
#define MARKUP (WEIR_BYTE('<') | WEIR_BYTE('>') | WEIR_BYTE('&'))

const weir_byte_class weir_run_classes[] = {
    [WEIR_RUN_NAME] = WEIR_BYTE_CLASS(NAME, false),
    [WEIR_RUN_WORD] = WEIR_BYTE_CLASS(NAME | WEIR_BYTE('+') | WEIR_BYTE('.'), false),
    [WEIR_RUN_IRI] = WEIR_BYTE_CLASS(WEIR_IRI_BYTES, false),
    [WEIR_RUN_QUOTED] = WEIR_BYTE_CLASS(PRINTABLE & ~(WEIR_BYTE('"') | WEIR_BYTE('\\')), false),
    [WEIR_RUN_EN] = WEIR_BYTE_CLASS(WEIR_IRI_BYTES & ~EN_MARKS, false),
    [WEIR_RUN_XML_IRI] = WEIR_BYTE_CLASS(WEIR_IRI_BYTES & ~(MARKUP | WEIR_BYTE('\'')), false),
    [WEIR_RUN_XML_TEXT] = WEIR_BYTE_CLASS(PRINTABLE & ~(MARKUP | WEIR_BYTE(']')), false),
};

size_t weir_run_continue(weir_run_kind kind, weir_slice text, size_t length)
{
    while (kind >= WEIR_RUN_IRI && length < text.length && (uint8_t)text.data[length] >= 0x80) {
        uint32_t character;
        const size_t size = weir_utf8_decode(weir_slice_after(text, length), &character);
        if (size == 0 || (character | 1) == 0xFFFF) break; /* XML has no room for those two. */
        length += size;
        length += weir_run_length(&weir_run_classes[kind], weir_slice_after(text, length));
    }
    return length;
}

/* A local name cannot start with `-`, and JSON-LD can give any meaning to what ends in `:`. */
static weir_term make_iri(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    if (run.data[0] == '-' || run.data[run.length - 1] == ':') return WEIR_NO_TERM;
    return weir_term_joined(arena, WEIR_IRI, recipe->text, run);
}

static weir_term make_string(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    return recipe->text.length ? weir_term_language(arena, run, recipe->text)
                               : weir_term_string(arena, run);
}

static weir_term make_typed(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    return recipe->family ? weir_term_of_family(arena, run, recipe->family)
                          : weir_term_typed(arena, run, recipe->text);
}

weir_slice weir_outline_after(const weir_outline *outline, weir_slice written)
{
    const uintptr_t offset = (uintptr_t)written.data - (uintptr_t)outline->text.data;
    return offset < outline->text.length ? weir_slice_after(outline->text, offset + written.length)
                                         : (weir_slice){0};
}

/* Only if the hole gives back the very term. */
void weir_outline_note(weir_outline *outline, weir_term term, weir_slice written,
                       weir_run_kind kind, weir_recipe recipe)
{
    const weir_slice run = written;
    const weir_slice after = weir_outline_after(outline, run);
    if (!run.length || !after.length ||
        weir_run_in(kind, (weir_slice){run.data, run.length + after.length}).length != run.length ||
        !weir_term_equal(recipe.make(outline->arena, &recipe, run), term)) {
        return;
    }
    WEIR_ARENA_PUSH(outline->arena, &outline->holes,
                    (weir_hole){run, kind, recipe, term, outline->graph->count});
}

/* An absolute IRI stays so while its scheme does. Of any other, only the last name may change. */
void weir_outline_iri(weir_outline *outline, weir_term term, weir_slice written, weir_run_kind kind)
{
    if (!weir_term_is(term, WEIR_IRI)) return;
    const weir_slice iri = weir_node_text(term);
    size_t start = written.length;
    if (kind != WEIR_RUN_NAME && weir_slice_equal(iri, written) && weir_iri_scheme_length(iri)) {
        start = weir_iri_scheme_length(iri) + 1;
        if (weir_slice_starts_with(weir_slice_after(iri, start), WEIR_SLICE("//"))) start += 2;
    } else {
        kind = WEIR_RUN_NAME;
        while (start && weir_class_has(&weir_run_classes[kind], written.data[start - 1])) start--;
        if (start && weir_is_one_of(written.data[start - 1], "%\\")) return;
    }
    const weir_slice run = weir_slice_after(written, start);
    if (run.length > iri.length) return;
    weir_outline_note(outline, term, run, kind,
                      (weir_recipe){.make = make_iri, .text = {iri.data, iri.length - run.length}});
}

weir_recipe weir_recipe_like(weir_term literal)
{
    if (!weir_term_is(literal, WEIR_TYPED)) {
        return (weir_recipe){.make = make_string, .text = weir_term_language_tag(literal)};
    }
    const weir_family family = weir_term_family(literal);
    const weir_slice datatype = weir_term_datatype(literal);
    const bool is_own = family && weir_slice_equal(weir_datatype_of(family)->iri, datatype);
    return (weir_recipe){
        .make = make_typed, .text = datatype, .family = is_own ? family : WEIR_FAMILY_NONE};
}

void weir_outline_literal(weir_outline *outline, weir_term term, weir_slice written,
                          weir_run_kind kind)
{
    if (weir_term_is_literal(term)) {
        weir_outline_note(outline, term, written, kind, weir_recipe_like(term));
    }
}
