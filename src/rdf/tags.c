/* The layouts are those of GS1's Tag Data Standard. */
#include "rdf/tags.h"

#include <inttypes.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"

enum { HEX_LENGTH = 24, FIRST_HEADER = 0x30, COMPANY_MIN = 6, COMPANY_MAX = 12 };
enum { FILTER, COMPANY, REFERENCE, SERIAL };

static const struct {
    const char *name;
    const char *key, *serial_key; /* In a Digital Link. The second may be NULL. */
    unsigned digit_count;         /* Of the company and the reference together. */
    unsigned bit_count;           /* Likewise. The rest of the 82 is the serial's, or unused. */
    bool has_lead, has_serial;
} schemes[] = {
    [WEIR_SGTIN] = {"sgtin", "/01/", "/21/", 13, 44, true, true},
    [WEIR_SSCC] = {"sscc", "/00/", NULL, 17, 58, true, false},
    [WEIR_SGLN] = {"sgln", "/414/", "/254/", 12, 41, false, true},
    [WEIR_GRAI] = {"grai", "/8003/", NULL, 12, 44, false, true},
    [WEIR_GIAI] = {"giai", "/8004/", NULL, 25, 82, false, false},
};

static bool is_digits(weir_slice text)
{
    return text.length && weir_slice_digits(text).length == text.length;
}

/* Empty unless it is all digits. */
static weir_slice as_number(weir_slice text)
{
    if (!is_digits(text)) return (weir_slice){0};
    while (text.length > 1 && text.data[0] == '0') text = weir_slice_after(text, 1);
    return text;
}

int weir_digits_compare(weir_slice a, weir_slice b)
{
    return a.length != b.length ? (a.length > b.length ? 1 : -1) : weir_slice_compare(a, b);
}

double weir_digits_place(weir_slice digits)
{
    enum { EXACT_MAX = 15 };
    uint64_t start = 0;
    const size_t count = digits.length < EXACT_MAX ? digits.length : EXACT_MAX;
    weir_slice_to_count((weir_slice){digits.data, count}, &start);
    return (double)start + 1e15 * (double)(digits.length - count);
}

/* Takes "SCHEME:", or with `is_encoded` "SCHEME-BITS:". */
static weir_scheme take_scheme(weir_slice *text, bool is_encoded)
{
    weir_slice size = weir_slice_split(text, ':');
    const weir_slice name = weir_slice_split(&size, '-');
    for (weir_scheme scheme = WEIR_SGTIN; scheme <= WEIR_GIAI; scheme++) {
        if (weir_slice_is(name, schemes[scheme].name) && is_digits(size) == is_encoded) {
            return scheme;
        }
    }
    return WEIR_NO_EPC;
}

/* The last field takes the rest, since a serial may have dots. False if there are too few. */
static bool split_fields(weir_slice text, size_t first, size_t last, weir_slice fields[4])
{
    for (size_t i = first; i < last; i++) {
        if (weir_slice_find(text, WEIR_SLICE(".")) == SIZE_MAX) return false;
        fields[i] = weir_slice_split(&text, '.');
    }
    fields[last] = text;
    return true;
}

static size_t last_field(weir_scheme scheme)
{
    return schemes[scheme].has_serial ? SERIAL : REFERENCE;
}

/* ---- Tags */

/* Up to 64 of the 96 bits. */
static uint64_t take_bits(weir_slice hex, unsigned *at, unsigned count)
{
    uint64_t value = 0;
    for (; count > 0; count--, ++*at) {
        value = value << 1 | ((unsigned)weir_hex_value(hex.data[*at / 4]) >> (3 - *at % 4) & 1);
    }
    return value;
}

/* The tag's URN; empty unless it is a sound EPC of 96 bits. */
static weir_slice decode(weir_arena *arena, weir_slice hex)
{
    static const unsigned company_bits[] = {40, 37, 34, 30, 27, 24, 20};
    enum { FIELD_BITS = 82 };
    if (hex.length == HEX_LENGTH + 2 && (hex.data[1] | 0x20) == 'x' && hex.data[0] == '0') {
        hex = weir_slice_after(hex, 2);
    }
    for (size_t i = 0; i < HEX_LENGTH; i++) {
        if (hex.length != HEX_LENGTH || weir_hex_value(hex.data[i]) < 0) return (weir_slice){0};
    }
    unsigned at = 0;
    const uint64_t scheme = take_bits(hex, &at, 8) - FIRST_HEADER + WEIR_SGTIN;
    const uint64_t filter = take_bits(hex, &at, 3);
    const uint64_t partition = take_bits(hex, &at, 3);
    if (scheme < WEIR_SGTIN || scheme > WEIR_GIAI || partition >= WEIR_COUNT(company_bits)) {
        return (weir_slice){0};
    }
    const int width = COMPANY_MAX - (int)partition;
    const int rest_width = (int)schemes[scheme].digit_count - width;
    const unsigned bits = schemes[scheme].bit_count;
    const weir_slice company =
        weir_arena_format(arena, "%.*" PRIu64, width, take_bits(hex, &at, company_bits[partition]));
    const weir_slice reference =
        weir_arena_format(arena, "%.*" PRIu64, scheme == WEIR_GIAI ? 1 : rest_width,
                          take_bits(hex, &at, bits - company_bits[partition]));
    const uint64_t tail = take_bits(hex, &at, FIELD_BITS - bits);
    if (company.length > (size_t)width || reference.length > (size_t)rest_width ||
        (tail && !schemes[scheme].has_serial)) {
        return (weir_slice){0};
    }
    weir_buffer urn = {.arena = arena};
    weir_put_format(&urn, "urn:epc:tag:%s-96:%" PRIu64 ".%s.%s", schemes[scheme].name, filter,
                    company.data, reference.data);
    if (schemes[scheme].has_serial) weir_put_format(&urn, ".%" PRIu64, tail);
    return weir_buffer_slice(&urn);
}

/* A class, such as a lot or a pattern that stands as data, has `*` for what it leaves open. */
static bool read_urn(weir_arena *arena, weir_slice text, weir_rfid_tag *tag)
{
    const bool is_lot = weir_slice_take(&text, "urn:epc:class:lgtin:");
    const bool is_encoded = weir_slice_take(&text, "urn:epc:tag:");
    if (!is_lot && !is_encoded && !weir_slice_take(&text, "urn:epc:id:") &&
        !weir_slice_take(&text, "urn:epc:idpat:")) {
        return false;
    }
    const weir_scheme scheme = is_lot ? WEIR_SGTIN : take_scheme(&text, is_encoded);
    weir_slice fields[4] = {0};
    if (!scheme || !split_fields(text, is_encoded ? FILTER : COMPANY, last_field(scheme), fields) ||
        !is_digits(fields[COMPANY]) ||
        (is_encoded && (fields[FILTER].length != 1 || !is_digits(fields[FILTER])))) {
        return false;
    }
    weir_buffer body = {.arena = arena};
    tag->scheme = scheme;
    tag->company_length = fields[COMPANY].length;
    tag->lead =
        (weir_slice){fields[REFERENCE].data, schemes[scheme].has_lead && fields[REFERENCE].length};
    weir_put(&body, fields[COMPANY]);
    weir_put(&body, weir_slice_after(fields[REFERENCE], tag->lead.length));
    tag->body = weir_buffer_slice(&body);
    tag->serial = is_lot ? WEIR_SLICE("*") : fields[SERIAL];
    if (is_encoded) {
        tag->filter = fields[FILTER].data[0] - '0';
        tag->iri = weir_term_joined(
            arena, WEIR_IRI, weir_arena_format(arena, "urn:epc:id:%s:", schemes[scheme].name),
            weir_slice_after(text, 2));
    }
    return true;
}

/* All keys but GIAI's end in a check digit, and GRAI's has a zero before it and its serial after.
 */
static bool read_link_key(weir_slice rest, weir_scheme scheme, weir_rfid_tag *tag)
{
    const size_t length = schemes[scheme].digit_count;
    weir_slice key = weir_slice_split(&(weir_slice){rest.data, rest.length}, '/');
    if (scheme != WEIR_GIAI) {
        if (scheme == WEIR_GRAI && !weir_slice_take(&key, "0")) return false;
        if (key.length <= length || !is_digits((weir_slice){key.data, length + 1}) ||
            (scheme != WEIR_GRAI && key.length != length + 1)) {
            return false;
        }
        tag->serial = weir_slice_after(key, length + 1);
        key.length = length;
    }
    const char *serial_key = schemes[scheme].serial_key;
    const size_t at = serial_key ? weir_slice_find(rest, weir_slice_of(serial_key)) : SIZE_MAX;
    if (at != SIZE_MAX) {
        rest = weir_slice_after(rest, at + strlen(serial_key));
        tag->serial = weir_slice_split(&rest, '/');
    }
    if (!tag->serial.length) tag->serial = scheme == WEIR_SGLN ? WEIR_SLICE("0") : WEIR_SLICE("*");
    tag->scheme = scheme;
    tag->lead = (weir_slice){key.data, schemes[scheme].has_lead};
    tag->body = weir_slice_after(key, tag->lead.length);
    return true;
}

static void read_link(weir_slice text, weir_rfid_tag *tag)
{
    if (!weir_slice_take(&text, "https://") && !weir_slice_take(&text, "http://")) return;
    const weir_slice path = weir_slice_split(&text, '?');
    for (weir_scheme scheme = WEIR_SGTIN; scheme <= WEIR_GIAI; scheme++) {
        const weir_slice key = weir_slice_of(schemes[scheme].key);
        const size_t at = weir_slice_find(path, key);
        if (at != SIZE_MAX && read_link_key(weir_slice_after(path, at + key.length), scheme, tag)) {
            return;
        }
    }
}

weir_rfid_tag weir_rfid_tag_of(weir_arena *arena, weir_term term)
{
    weir_slice text = weir_slice_trim(weir_term_text_in(arena, term));
    const bool is_iri = weir_term_is(term, WEIR_IRI) || weir_iri_is_evident(text);
    weir_rfid_tag tag = {.filter = -1};
    if (is_iri) tag.iri = weir_term_is(term, WEIR_IRI) ? term : weir_term_iri(arena, text);
    weir_slice_take(&text, WEIR_DATA);
    tag.number = as_number(text);
    const weir_slice urn = decode(arena, text);
    if (!read_urn(arena, urn.length ? urn : text, &tag)) read_link(text, &tag);
    if (!tag.iri) {
        weir_buffer word = {.arena = arena};
        weir_put_percent_encoded(&word, tag.number.length ? tag.number : text);
        tag.iri =
            weir_term_joined(arena, WEIR_IRI, WEIR_SLICE(WEIR_DATA), weir_buffer_slice(&word));
    }
    return tag;
}

/* ---- Patterns */

bool weir_looks_like_tag_pattern(weir_slice text)
{
    weir_arena arena = {0};
    const bool is_hex = decode(&arena, text).length > 0;
    weir_arena_free(&arena);
    if (is_hex || weir_slice_take(&text, "urn:epc:idpat:") ||
        weir_slice_take(&text, "urn:epc:pat:"))
        return true;
    if (weir_slice_take(&text, "urn:epc:id:")) return take_scheme(&text, false) != WEIR_NO_EPC;
    const bool is_range = weir_slice_find(text, WEIR_SLICE("-")) != SIZE_MAX;
    return is_digits(weir_slice_split(&text, '-')) && (!is_range || is_digits(text));
}

static bool read_range(weir_slice text, weir_tag_span *span)
{
    span->low = as_number(weir_slice_split(&text, '-'));
    span->high = text.length ? as_number(text) : span->low;
    return span->low.length && weir_digits_compare(span->low, span->high) <= 0;
}

static const char *read_span(weir_slice field, bool may_be_range, weir_tag_span *span)
{
    if (weir_slice_is(field, "*")) return NULL;
    if (!weir_slice_take(&field, "[")) {
        *span = (weir_tag_span){.low = field, .is_exact = true};
        return weir_slice_find(field, WEIR_SLICE("*")) == SIZE_MAX ? NULL
                                                                   : "`*` stands for a whole field";
    }
    if (!may_be_range) return "only urn:epc:pat: has ranges";
    return weir_slice_ends_with(field, WEIR_SLICE("]")) &&
                   read_range((weir_slice){field.data, field.length - 1}, span)
               ? NULL
               : "a range is [LOW-HIGH], in digits";
}

static const char *read_epc_pattern(weir_slice text, weir_tag_pattern *pattern)
{
    const bool is_encoded = weir_slice_take(&text, "urn:epc:pat:");
    const bool is_pattern = is_encoded || weir_slice_take(&text, "urn:epc:idpat:");
    const bool has_size =
        weir_slice_find(text, WEIR_SLICE("-96:")) < weir_slice_find(text, WEIR_SLICE(":"));
    if (is_pattern || weir_slice_take(&text, "urn:epc:id:"))
        pattern->scheme = take_scheme(&text, is_encoded);
    if (!pattern->scheme || has_size != is_encoded) {
        return "after urn:epc:idpat: comes sgtin, sscc, sgln, grai or giai; and after "
               "urn:epc:pat: the same with -96";
    }
    weir_slice fields[4];
    const size_t first = is_encoded ? FILTER : COMPANY;
    const size_t last = last_field(pattern->scheme);
    if (!split_fields(text, first, last, fields)) return "it has too few fields for its scheme";
    for (size_t i = first; i <= last; i++) {
        const char *fault = read_span(fields[i], is_encoded, &pattern->spans[i]);
        if (fault) return fault;
        if (!is_encoded && i > first && weir_slice_is(fields[i - 1], "*") &&
            !weir_slice_is(fields[i], "*")) {
            return "only `*` may follow a `*`";
        }
    }
    const weir_slice company = fields[COMPANY];
    if (!pattern->spans[COMPANY].is_exact) return NULL;
    if (!is_digits(company) || company.length < COMPANY_MIN || company.length > COMPANY_MAX) {
        return "a company prefix has 6 to 12 digits";
    }
    return pattern->spans[REFERENCE].is_exact && pattern->scheme != WEIR_GIAI &&
                   company.length + fields[REFERENCE].length != schemes[pattern->scheme].digit_count
               ? "the company prefix and the next field have the wrong number of digits; leading "
                 "zeros count"
               : NULL;
}

weir_status weir_tag_pattern_read(weir_arena *arena, weir_slice text, weir_tag_pattern *pattern,
                                  weir_error *error)
{
    if (decode(arena, text).length) {
        text = weir_node_text(weir_rfid_tag_of(arena, weir_term_string(arena, text)).iri);
    }
    *pattern = (weir_tag_pattern){.text = text};
    const char *fault = !text.length || !weir_is_digit(text.data[0])
                            ? read_epc_pattern(text, pattern)
                        : read_range(text, pattern->spans) ? NULL
                                                           : "a range is LOW-HIGH, in digits";
    if (!fault) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "`%.*s` is no pattern of tags: %s", WEIR_SHOW(text),
                     fault);
}

static bool is_open(const weir_tag_span *span)
{
    return !span->is_exact && !span->low.length;
}

static bool span_has(const weir_tag_span *span, weir_slice value)
{
    if (is_open(span)) return true;
    if (span->is_exact) return weir_slice_equal(span->low, value);
    value = as_number(value);
    return value.length && weir_digits_compare(span->low, value) <= 0 &&
           weir_digits_compare(value, span->high) <= 0;
}

bool weir_tag_pattern_fits(const weir_tag_pattern *pattern, const weir_rfid_tag *tag)
{
    enum { REFERENCE_MAX = 64 };
    const weir_tag_span *spans = pattern->spans;
    if (!pattern->scheme) return span_has(spans, tag->number);
    const size_t length = tag->company_length       ? tag->company_length
                          : spans[COMPANY].is_exact ? spans[COMPANY].low.length
                                                    : 0;
    if (tag->scheme != pattern->scheme || length > tag->body.length ||
        tag->body.length >= REFERENCE_MAX || (!length && !is_open(&spans[REFERENCE]))) {
        return false;
    }
    char reference[REFERENCE_MAX];
    const weir_slice rest = weir_slice_after(tag->body, length);
    if (tag->lead.length) reference[0] = tag->lead.data[0];
    if (rest.length) memcpy(reference + tag->lead.length, rest.data, rest.length);
    return span_has(&spans[FILTER],
                    (weir_slice){&(char){(char)('0' + tag->filter)}, tag->filter >= 0}) &&
           span_has(&spans[COMPANY], (weir_slice){tag->body.data, length}) &&
           span_has(&spans[REFERENCE], (weir_slice){reference, tag->lead.length + rest.length}) &&
           span_has(&spans[SERIAL], tag->serial);
}

bool weir_tag_pattern_covers(const weir_tag_pattern *outer, const weir_tag_pattern *inner)
{
    for (size_t i = 0; i < WEIR_COUNT(outer->spans); i++) {
        const weir_tag_span *wide = &outer->spans[i];
        const weir_tag_span *narrow = &inner->spans[i];
        if (is_open(wide)) continue;
        /* Only an exact company tells where a Digital Link's reference starts. */
        if (is_open(narrow) || (wide->is_exact && !narrow->is_exact) ||
            (i == COMPANY && wide->is_exact != narrow->is_exact) ||
            (i == REFERENCE && outer->spans[COMPANY].is_exact != inner->spans[COMPANY].is_exact) ||
            !span_has(wide, narrow->low) || (!narrow->is_exact && !span_has(wide, narrow->high))) {
            return false;
        }
    }
    return outer->scheme == inner->scheme;
}

/* ---- Keys: the scheme, then as many of the fields as are exact. */

static weir_slice key_of(weir_arena *arena, weir_scheme scheme, const weir_slice *fields,
                         size_t count)
{
    weir_buffer key = {.arena = arena};
    weir_put_char(&key, (char)('0' + scheme));
    for (size_t i = 0; i < count; i++) {
        weir_put_char(&key, '.');
        weir_put(&key, fields[i]);
    }
    return weir_buffer_slice(&key);
}

weir_slice weir_tag_pattern_key(weir_arena *arena, const weir_tag_pattern *pattern)
{
    weir_slice fields[3];
    size_t count = 0;
    for (; count < WEIR_COUNT(fields) && pattern->spans[COMPANY + count].is_exact; count++) {
        fields[count] = pattern->spans[COMPANY + count].low;
    }
    return key_of(arena, pattern->scheme, fields, count);
}

weir_slices weir_rfid_tag_keys(weir_arena *arena, const weir_rfid_tag *tag)
{
    weir_slices keys = {0};
    if (!tag->scheme) return keys;
    WEIR_ARENA_PUSH(arena, &keys, key_of(arena, tag->scheme, NULL, 0));
    for (size_t length = COMPANY_MIN; length <= COMPANY_MAX && length <= tag->body.length;
         length++) {
        if (tag->company_length && length != tag->company_length) continue;
        weir_buffer reference = {.arena = arena};
        weir_put(&reference, tag->lead);
        weir_put(&reference, weir_slice_after(tag->body, length));
        const weir_slice fields[] = {
            {tag->body.data, length}, weir_buffer_slice(&reference), tag->serial};
        for (size_t count = 1; count <= last_field(tag->scheme); count++) {
            WEIR_ARENA_PUSH(arena, &keys, key_of(arena, tag->scheme, fields, count));
        }
    }
    return keys;
}
