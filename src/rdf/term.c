#include "rdf/term.h"

#include "base/text.h"
#include "rdf/datatype.h"
#include "rdf/vocabulary.h"

static weir_node *node_create(weir_arena *arena, weir_term_kind kind, weir_slice head,
                              weir_slice tail)
{
    weir_node *node = weir_arena_allocate(arena, sizeof *node + head.length + tail.length);
    node->length = (uint32_t)head.length;
    node->suffix_length = (uint32_t)tail.length;
    node->references = 0;
    node->roles = 0;
    node->kind = (uint8_t)kind;
    node->family = WEIR_FAMILY_NONE;
    if (head.length) memcpy(node->text, head.data, head.length);
    if (tail.length) memcpy(node->text + head.length, tail.data, tail.length);
    node->hash = weir_hash((weir_slice){node->text, head.length + tail.length}) + kind;
    return node;
}

static weir_term loose(const weir_node *node)
{
    return (weir_term)(uintptr_t)node | WEIR_TAG_LOOSE;
}

weir_term weir_term_joined(weir_arena *arena, weir_term_kind kind, weir_slice head, weir_slice tail)
{
    weir_node *node = node_create(arena, kind, head, tail);
    node->length += node->suffix_length;
    node->suffix_length = 0;
    return loose(node);
}

weir_term weir_term_iri(weir_arena *arena, weir_slice iri)
{
    return loose(node_create(arena, WEIR_IRI, iri, (weir_slice){0}));
}

weir_term weir_term_blank(weir_arena *arena, weir_slice label)
{
    return loose(node_create(arena, WEIR_BLANK, label, (weir_slice){0}));
}

weir_term weir_term_string(weir_arena *arena, weir_slice text)
{
    return loose(node_create(arena, WEIR_STRING, text, (weir_slice){0}));
}

weir_term weir_term_language(weir_arena *arena, weir_slice text, weir_slice language)
{
    return loose(node_create(arena, WEIR_LANGUAGE, text, language));
}

enum { DECIMAL_DIGITS_MAX = 16 };

weir_term weir_term_decimal(int64_t digits, uint64_t scale)
{
    const int64_t bound = 10000000000000000; /* DECIMAL_DIGITS_MAX digits */
    if (digits <= -bound || digits >= bound || scale < 1 || scale >= DECIMAL_DIGITS_MAX) {
        return WEIR_NO_TERM;
    }
    return (weir_term)digits << 8 | scale << 3 | WEIR_TAG_DECIMAL;
}

weir_term weir_term_date_time(weir_time time, uint64_t precision)
{
    if (time < WEIR_TIME_MIN || time > WEIR_TIME_MAX || precision > 6 || precision % 3 != 0 ||
        precision < weir_time_precision(time)) {
        return WEIR_NO_TERM;
    }
    return (weir_term)time << 5 | precision / 3 << 3 | WEIR_TAG_DATE_TIME;
}

static inline const char *take_digits(const char *at, const char *end, int64_t *digits)
{
    for (unsigned digit; at < end && (digit = (unsigned)(*at - '0')) < 10; at++) {
        *digits = *digits * 10 + digit;
    }
    return at;
}

weir_term weir_term_inline_number(weir_slice text)
{
    const bool negative = text.length > 0 && text.data[0] == '-';
    if (text.length - negative == 0 || text.length - negative > 18) return WEIR_NO_TERM;
    const char *const start = text.data + negative;
    const char *const end = text.data + text.length;
    int64_t digits = 0;
    const char *const point = take_digits(start, end, &digits);
    if (point == start || (*start == '0' && point > start + 1) ||
        (point < end && (*point != '.' || take_digits(point + 1, end, &digits) < end)) ||
        (negative && digits == 0)) {
        return WEIR_NO_TERM;
    }
    if (negative) digits = -digits;
    return point == end ? weir_term_integer(digits)
                        : weir_term_decimal(digits, (uint64_t)(end - point - 1));
}

static weir_term inline_number(weir_slice text, weir_tag tag)
{
    const weir_term number = weir_term_inline_number(text);
    return weir_term_tag(number) == tag ? number : WEIR_NO_TERM;
}

static weir_term inline_date_time(weir_slice text)
{
    enum { WHOLE_SECONDS = sizeof "2026-03-01T10:00:00Z" - 1 };
    weir_civil civil;
    weir_time time;
    if (text.length < WHOLE_SECONDS || text.data[4] != '-' || text.data[text.length - 1] != 'Z' ||
        !weir_civil_parse(text, WEIR_CIVIL_DATE_TIME, &civil) || civil.hour == 24 ||
        !weir_civil_to_time(&civil, &time)) {
        return WEIR_NO_TERM;
    }
    const size_t precision = text.length == WHOLE_SECONDS ? 0 : text.length - WHOLE_SECONDS - 1;
    return weir_term_date_time(time, precision);
}

static weir_term inline_literal(weir_slice text, weir_family family)
{
    switch (family) {
    case WEIR_FAMILY_INTEGER: return inline_number(text, WEIR_TAG_INTEGER);
    case WEIR_FAMILY_DECIMAL: return inline_number(text, WEIR_TAG_DECIMAL);
    case WEIR_FAMILY_DATE_TIME: return inline_date_time(text);
    case WEIR_FAMILY_BOOLEAN:
        if (weir_slice_is(text, "true")) return weir_term_boolean(true);
        return weir_slice_is(text, "false") ? weir_term_boolean(false) : WEIR_NO_TERM;
    default: return WEIR_NO_TERM;
    }
}

static weir_term typed_node(weir_arena *arena, weir_slice text, weir_slice datatype,
                            weir_family family)
{
    weir_node *node = node_create(arena, WEIR_TYPED, text, datatype);
    node->family = (uint8_t)family;
    return loose(node);
}

weir_term weir_term_of_family(weir_arena *arena, weir_slice text, weir_family family)
{
    const weir_term word = inline_literal(text, family);
    return word ? word : typed_node(arena, text, weir_datatype_of(family)->iri, family);
}

weir_term weir_term_typed(weir_arena *arena, weir_slice text, weir_slice datatype)
{
    if (weir_slice_equal(datatype, WEIR_SLICE(WEIR_XSD "string"))) {
        return weir_term_string(arena, text);
    }
    const weir_datatype *known = weir_datatype_find(datatype);
    if (known && known == weir_datatype_of(known->family)) {
        return weir_term_of_family(arena, text, known->family);
    }
    return typed_node(arena, text, datatype, known ? known->family : WEIR_FAMILY_NONE);
}

weir_term weir_term_copy(weir_arena *arena, weir_term term)
{
    if (!term || weir_term_is_inline(term)) return term;
    const weir_node *node = weir_term_node(term);
    return loose(weir_arena_duplicate(arena, node, weir_node_size(node)));
}

weir_family weir_term_family(weir_term term)
{
    switch (weir_term_tag(term)) {
    case WEIR_TAG_INTEGER: return WEIR_FAMILY_INTEGER;
    case WEIR_TAG_DECIMAL: return WEIR_FAMILY_DECIMAL;
    case WEIR_TAG_DATE_TIME: return WEIR_FAMILY_DATE_TIME;
    case WEIR_TAG_BOOLEAN: return WEIR_FAMILY_BOOLEAN;
    default: return term ? (weir_family)weir_term_node(term)->family : WEIR_FAMILY_NONE;
    }
}

static char *write_number(char *out, int64_t digits, unsigned scale)
{
    if (digits < 0) *out++ = '-';
    char *end = weir_write_digits(out, (uint64_t)(digits < 0 ? -digits : digits), scale + 1);
    if (scale == 0) return end;
    memmove(end - scale + 1, end - scale, scale);
    *(end - scale) = '.';
    return end + 1;
}

weir_slice weir_term_text(weir_term term, weir_spelling *room)
{
    if (!weir_term_is_inline(term)) return weir_node_text(term);
    const int64_t value = weir_inline_value(term);
    if (weir_term_tag(term) == WEIR_TAG_BOOLEAN) return weir_slice_of(value ? "true" : "false");
    const char *end = weir_term_tag(term) == WEIR_TAG_DATE_TIME
                          ? weir_time_write(room->text, value, weir_inline_scale(term))
                          : write_number(room->text, value, weir_inline_scale(term));
    return weir_slice_between(room->text, end);
}

weir_slice weir_term_text_in(weir_arena *arena, weir_term term)
{
    if (!weir_term_is_inline(term)) return weir_node_text(term);
    return weir_term_text(term, weir_arena_allocate(arena, sizeof(weir_spelling)));
}

static weir_slice suffix(weir_term term)
{
    const weir_node *node = weir_term_node(term);
    return (weir_slice){node->text + node->length, node->suffix_length};
}

weir_slice weir_term_datatype(weir_term term)
{
    if (weir_term_is_inline(term)) return weir_datatype_of(weir_term_family(term))->iri;
    if (weir_term_is(term, WEIR_STRING)) return WEIR_SLICE(WEIR_XSD "string");
    return weir_term_is(term, WEIR_LANGUAGE) ? WEIR_SLICE(WEIR_RDF "langString") : suffix(term);
}

weir_slice weir_term_language_tag(weir_term term)
{
    return weir_term_is(term, WEIR_LANGUAGE) ? suffix(term) : (weir_slice){0};
}

int weir_term_order(weir_term a, weir_term b)
{
    if (a == b) return 0;
    if (!a || !b) return a ? 1 : -1;
    const weir_term_kind kind = weir_term_kind_of(a);
    if (kind != weir_term_kind_of(b)) return kind < weir_term_kind_of(b) ? -1 : 1;
    weir_spelling a_room;
    weir_spelling b_room;
    const int order = weir_slice_compare(weir_term_text(a, &a_room), weir_term_text(b, &b_room));
    if (order) return order;
    return kind == WEIR_TYPED ? weir_slice_compare(weir_term_datatype(a), weir_term_datatype(b))
                              : weir_slice_compare(suffix(a), suffix(b));
}

int weir_term_compare(const void *a, const void *b)
{
    return weir_term_order(*(const weir_term *)a, *(const weir_term *)b);
}

bool weir_term_is_named(weir_term term, const char *iri)
{
    return weir_term_is(term, WEIR_IRI) && weir_slice_is(weir_node_text(term), iri);
}
