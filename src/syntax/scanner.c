#include "syntax/scanner.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/reading.h"

weir_status weir_check_utf8(weir_slice text, weir_position origin, weir_error *error)
{
    const weir_slice valid = {text.data, weir_utf8_valid_length(text)};
    if (valid.length == text.length) return WEIR_OK;
    return weir_fail_at(error, weir_position_after(origin, valid), WEIR_BAD_INPUT,
                        "byte 0x%02X is not UTF-8 here; name the text's encoding, as with "
                        "`--encoding windows-1252` or a stream's `encoding`, or save it as UTF-8",
                        (uint8_t)text.data[valid.length]);
}

bool weir_scanner_start(weir_scanner *scanner, weir_slice text, weir_position origin)
{
    scanner->start = scanner->at = text.data ? text.data : "";
    scanner->end = scanner->start + text.length;
    scanner->origin = origin;
    return weir_check_utf8(text, origin, scanner->error) == WEIR_OK;
}

weir_position weir_scanner_position(const weir_scanner *scanner, const char *at)
{
    return weir_position_after(scanner->origin, weir_slice_between(scanner->start, at));
}

bool weir_scan_fail(weir_scanner *scanner, const char *at, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    weir_error_set_list(scanner->error, weir_scanner_position(scanner, at), WEIR_BAD_INPUT, format,
                        list);
    va_end(list);
    return false;
}

weir_status weir_fail_expected(weir_error *error, weir_position position, const char *what,
                               weir_slice rest)
{
    enum { QUOTED_MAX = 24 };
    weir_slice found = {rest.data, 0};
    while (found.length < rest.length && (uint8_t)rest.data[found.length] > ' ' &&
           (found.length < QUOTED_MAX || weir_utf8_continues(rest.data[found.length]))) {
        found.length++;
    }
    if (found.length) {
        return weir_fail_at(error, position, WEIR_BAD_INPUT, "expected %s, found `%.*s`", what,
                            WEIR_SHOW(found));
    }
    return weir_fail_at(error, position, WEIR_BAD_INPUT, "expected %s, found %s", what,
                        rest.length == 0              ? "the end"
                        : weir_is_space(rest.data[0]) ? "white space"
                                                      : "a control character");
}

static weir_slice rest_of(const weir_scanner *scanner)
{
    return weir_slice_between(scanner->at, scanner->end);
}

bool weir_scan_expected(weir_scanner *scanner, const char *what)
{
    weir_fail_expected(scanner->error, weir_scanner_position(scanner, scanner->at), what,
                       rest_of(scanner));
    return false;
}

void weir_scan_rest_of_line(weir_scanner *scanner)
{
    while (scanner->at < scanner->end && *scanner->at != '\n' && *scanner->at != '\r') {
        scanner->at++;
    }
}

bool weir_scan_take_text(weir_scanner *scanner, const char *text)
{
    if (weir_scan_peek(scanner) != *text ||
        !weir_slice_starts_with(rest_of(scanner), weir_slice_of(text))) {
        return false;
    }
    scanner->at += strlen(text);
    return true;
}

/* ---- Names */

enum { LETTER = 1, UNDERSCORE = 2, DIGIT = 4, INNER = 8, HYPHEN = 16, COLON = 32 };
enum { NAME_CHARACTER = LETTER | UNDERSCORE | DIGIT | INNER | HYPHEN };

static const uint8_t ascii_classes[256] = {
    ['a' ... 'z'] = LETTER, ['A' ... 'Z'] = LETTER, ['0' ... '9'] = DIGIT,
    ['_'] = UNDERSCORE,     ['-'] = HYPHEN,         [':'] = COLON,
};

static unsigned class_beyond_ascii(uint32_t character)
{
    static const uint32_t ranges[][3] = {
        {0xB7, 0xB7, INNER},      {0xC0, 0xD6, LETTER},     {0xD8, 0xF6, LETTER},
        {0xF8, 0x2FF, LETTER},    {0x300, 0x36F, INNER},    {0x370, 0x37D, LETTER},
        {0x37F, 0x1FFF, LETTER},  {0x200C, 0x200D, LETTER}, {0x203F, 0x2040, INNER},
        {0x2070, 0x218F, LETTER}, {0x2C00, 0x2FEF, LETTER}, {0x3001, 0xD7FF, LETTER},
        {0xF900, 0xFDCF, LETTER}, {0xFDF0, 0xFFFD, LETTER}, {0x10000, 0xEFFFF, LETTER},
    };
    for (size_t i = 0; i < WEIR_COUNT(ranges); i++) {
        if (character >= ranges[i][0] && character <= ranges[i][1]) return ranges[i][2];
    }
    return 0;
}

bool weir_is_name_character(uint32_t character, bool is_first)
{
    const unsigned class =
        character < 0x80 ? ascii_classes[character] : class_beyond_ascii(character);
    return is_first ? class & (LETTER | UNDERSCORE) : class & NAME_CHARACTER || character == '.';
}

/* The length of the character at `at` if it is in one of `classes`, else 0. */
static inline size_t length_if(const char *at, const char *end, unsigned classes)
{
    if (at == end) return 0;
    if ((uint8_t)*at < 0x80) return (ascii_classes[(uint8_t)*at] & classes) != 0;
    uint32_t character;
    const size_t length = weir_utf8_decode(weir_slice_between(at, end), &character);
    return class_beyond_ascii(character) & classes ? length : 0;
}

/* Passes a run of ASCII characters of these classes, which is all that most names are. */
static inline const char *skip_ascii(const char *at, const char *end, unsigned classes)
{
    while (at < end && ascii_classes[(uint8_t)*at] & classes) at++;
    return at;
}

/* The end of a name that may hold dots, but not end with one. */
static const char *name_end(const char *at, const char *end, unsigned first_classes)
{
    for (const char *next = at;;) {
        const size_t length = length_if(next, end, first_classes);
        if (length) {
            at = next = skip_ascii(next + length, end, NAME_CHARACTER);
            first_classes = NAME_CHARACTER;
        } else if (next < end && *next == '.' && first_classes == NAME_CHARACTER) {
            next++;
        } else {
            return at;
        }
    }
}

weir_slice weir_scan_peek_name(const weir_scanner *scanner)
{
    return weir_slice_between(scanner->at, name_end(scanner->at, scanner->end, LETTER));
}

weir_slice weir_scan_peek_word(const weir_scanner *scanner)
{
    const char *at = scanner->at;
    unsigned classes = LETTER | UNDERSCORE;
    for (size_t length; (length = length_if(at, scanner->end, classes)); at += length) {
        classes |= DIGIT | INNER;
    }
    return weir_slice_between(scanner->at, at);
}

weir_slice weir_variable_name_in(weir_slice text)
{
    size_t length = 0;
    uint32_t character;
    for (size_t size; (size = weir_utf8_decode(weir_slice_after(text, length), &character));
         length += size) {
        if (character == '-' || character == '.' ||
            !(weir_is_digit((int)character) || weir_is_name_character(character, length == 0))) {
            break;
        }
    }
    return (weir_slice){text.data, length};
}

bool weir_scan_at_prefixed_name(const weir_scanner *scanner)
{
    return weir_scan_byte(scanner, (ptrdiff_t)weir_scan_peek_name(scanner).length) == ':';
}

weir_slice weir_scan_peek_keyword(const weir_scanner *scanner)
{
    return weir_scan_at_prefixed_name(scanner) ? (weir_slice){0} : weir_scan_peek_word(scanner);
}

/* The length of "%41" or "\~" at `at`, else 0. */
static size_t local_escape_length(const char *at, const char *end)
{
    if (end - at >= 3 && *at == '%') {
        return weir_hex_value(at[1]) >= 0 && weir_hex_value(at[2]) >= 0 ? 3 : 0;
    }
    return end - at >= 2 && *at == '\\' && weir_is_one_of(at[1], "_~.-!$&'()*+,;=/?#@%") ? 2 : 0;
}

static weir_slice scan_local_name(weir_scanner *scanner)
{
    const char *const start = scanner->at;
    unsigned classes = LETTER | UNDERSCORE | DIGIT | COLON;
    bool escaped = false;
    for (const char *next = start;; classes = NAME_CHARACTER | COLON) {
        size_t length = length_if(next, scanner->end, classes);
        if (!length && (length = local_escape_length(next, scanner->end))) escaped = true;
        if (length) {
            scanner->at = next = skip_ascii(next + length, scanner->end, NAME_CHARACTER);
        } else if (next < scanner->end && *next == '.' && next > start) {
            next++;
        } else {
            break;
        }
    }
    if (!escaped) return weir_slice_between(start, scanner->at);
    weir_buffer plain = {.arena = scanner->arena};
    for (const char *at = start; at < scanner->at; at++) {
        if (*at != '\\') weir_put_char(&plain, *at);
    }
    return weir_buffer_slice(&plain);
}

bool weir_scan_blank_label(weir_scanner *scanner, weir_slice *label)
{
    if (weir_scan_byte(scanner, 1) != ':') return weir_scan_expected(scanner, "`_:` and a label");
    scanner->at += 2;
    const char *end = name_end(scanner->at, scanner->end, LETTER | UNDERSCORE | DIGIT);
    *label = weir_slice_between(scanner->at, end);
    scanner->at = end;
    return label->length > 0 || weir_scan_expected(scanner, "a blank node's label");
}

/* ---- IRIs */

/* Reads \uXXXX or \UXXXXXXXX. */
static bool scan_code_point(weir_scanner *scanner, uint32_t *character)
{
    const int letter = weir_scan_byte(scanner, 1);
    const size_t digit_count = letter == 'u' ? 4 : 8;
    uint64_t value;
    if ((letter != 'u' && letter != 'U') ||
        !weir_read_hex(weir_slice_after(rest_of(scanner), 2), digit_count, &value)) {
        return weir_scan_expected(scanner, "an escape that is allowed here, such as \\u00E9");
    }
    if (value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
        return weir_scan_fail(scanner, scanner->at, "this escape names no Unicode character");
    }
    *character = (uint32_t)value;
    scanner->at += 2 + digit_count;
    return true;
}

bool weir_scan_iri_reference(weir_scanner *scanner, weir_slice *reference)
{
    if (weir_scan_byte(scanner, 0) != '<') return weir_scan_expected(scanner, "an IRI in <...>");
    const char *const opening = scanner->at++;
    weir_buffer unescaped = {.arena = scanner->arena};
    for (;;) {
        const char *at = scanner->at + weir_iri_allowed_length(rest_of(scanner));
        *reference = weir_slice_between(scanner->at, at);
        scanner->at = at;
        if (at == scanner->end) return weir_scan_fail(scanner, opening, "this IRI has no `>`");
        if (*at == '>') break;
        uint32_t character = (uint8_t)*at;
        if (*at == '\\' && !scan_code_point(scanner, &character)) return false;
        if (character < 0x80 && !weir_class_has(&weir_iri_bytes, (char)character)) {
            return weir_scan_fail(scanner, at,
                                  "an IRI cannot hold this character; write it as %%%02X, or close "
                                  "the IRI with `>`",
                                  character);
        }
        weir_put(&unescaped, *reference);
        weir_put_utf8(&unescaped, character);
    }
    scanner->at++;
    if (unescaped.length) {
        weir_put(&unescaped, *reference);
        *reference = weir_buffer_slice(&unescaped);
    }
    return true;
}

weir_slice weir_scan_resolve(weir_scanner *scanner, weir_slice reference)
{
    return weir_resolve(scanner->arena, scanner->base, reference);
}

bool weir_scan_declaration(weir_scanner *scanner, bool is_prefix, weir_slice *iri)
{
    weir_scan_peek(scanner);
    const weir_slice name = weir_scan_peek_name(scanner);
    if (is_prefix) {
        if (weir_scan_byte(scanner, (ptrdiff_t)name.length) != ':') {
            return weir_scan_expected(scanner, "a prefix, such as `ex:`");
        }
        scanner->at += name.length + 1;
        weir_scan_peek(scanner);
    }
    if (!weir_scan_iri_reference(scanner, iri)) return false;
    *iri = weir_scan_resolve(scanner, *iri);
    if (is_prefix) {
        weir_prefixes_set(scanner->prefixes, name, *iri);
    } else {
        scanner->base = *iri;
    }
    return is_prefix || iri->length <= WEIR_BASE_MAX ||
           weir_scan_fail(scanner, name.data, "a base may have %d bytes", WEIR_BASE_MAX);
}

weir_term weir_scan_expand(weir_scanner *scanner, const char *at, weir_slice prefix,
                           weir_slice local)
{
    const weir_prefix *declared = weir_prefixes_find(scanner->prefixes, prefix);
    if (declared) return weir_term_joined(scanner->arena, WEIR_IRI, declared->iri, local);
    weir_scan_fail(scanner, at,
                   "the prefix `%.*s:` is not declared; declare it earlier in the same text (for "
                   "events by `line`, "
                   "on the same line), or for a definition or a query in the config's `prefixes`",
                   WEIR_SHOW(prefix));
    return WEIR_NO_TERM;
}

weir_term weir_scan_iri_as(weir_scanner *scanner, const char *what)
{
    if (weir_scan_byte(scanner, 0) == '<') {
        weir_slice reference;
        if (!weir_scan_iri_reference(scanner, &reference)) return WEIR_NO_TERM;
        return weir_term_iri(scanner->arena, weir_scan_resolve(scanner, reference));
    }
    const weir_slice prefix = weir_scan_peek_name(scanner);
    if (weir_scan_byte(scanner, (ptrdiff_t)prefix.length) != ':') {
        weir_scan_expected(scanner, what);
        return WEIR_NO_TERM;
    }
    scanner->at += prefix.length + 1;
    return weir_scan_expand(scanner, prefix.data, prefix, scan_local_name(scanner));
}

/* ---- Literals */

static bool scan_string_escape(weir_scanner *scanner, weir_buffer *out)
{
    static const char letters[] = "tbnrf\"'\\";
    static const char meanings[] = "\t\b\n\r\f\"'\\";
    const int letter = weir_scan_byte(scanner, 1);
    uint32_t character = 0;
    if (weir_is_one_of(letter, letters)) {
        character = (uint8_t)meanings[strchr(letters, letter) - letters];
        scanner->at += 2;
    } else if (!scan_code_point(scanner, &character)) {
        return false;
    }
    weir_put_utf8(out, character);
    return true;
}

static bool at_three(const weir_scanner *scanner, char quote)
{
    return weir_scan_byte(scanner, 2) == quote && scanner->at[1] == quote && *scanner->at == quote;
}

bool weir_scan_string(weir_scanner *scanner, weir_slice *text)
{
    const char *const opening = scanner->at;
    const char quote = *opening;
    const bool is_long = at_three(scanner, quote);
    weir_buffer unescaped = {.arena = scanner->arena};
    const char *run = scanner->at += is_long ? 3 : 1;
    for (;;) {
        const char *at = scanner->at;
        /* All that can end a run in double quotes is among what an IRI forbids. */
        if (quote == '"') at += weir_iri_allowed_length(rest_of(scanner));
        scanner->at = at;
        const int next = weir_scan_byte(scanner, 0);
        if (next == quote && (!is_long || at_three(scanner, quote))) break;
        if (next == WEIR_END_OF_TEXT || (!is_long && (next == '\n' || next == '\r'))) {
            return weir_scan_fail(scanner, opening, "this string has no closing quote%s",
                                  is_long ? "s" : " on its line");
        }
        if (next != '\\') {
            scanner->at++;
            continue;
        }
        weir_put(&unescaped, weir_slice_between(run, scanner->at));
        if (!scan_string_escape(scanner, &unescaped)) return false;
        run = scanner->at;
    }
    *text = weir_slice_between(run, scanner->at);
    scanner->at += is_long ? 3 : 1;
    if (unescaped.length) {
        weir_put(&unescaped, *text);
        *text = weir_buffer_slice(&unescaped);
    }
    return true;
}

static size_t language_tag_length(weir_slice text)
{
    size_t length = 0;
    while (length < text.length && weir_is_letter(text.data[length])) length++;
    while (length && length + 1 < text.length && text.data[length] == '-' &&
           weir_is_alphanumeric(text.data[length + 1])) {
        length++;
        while (length < text.length && weir_is_alphanumeric(text.data[length])) length++;
    }
    return length;
}

bool weir_is_language_tag(weir_slice text)
{
    enum { LENGTH_MAX = 255 };
    return text.length && text.length <= LENGTH_MAX && language_tag_length(text) == text.length;
}

bool weir_scan_language(weir_scanner *scanner, weir_slice *language)
{
    scanner->at++;
    *language = (weir_slice){scanner->at, language_tag_length(rest_of(scanner))};
    scanner->at += language->length;
    if (weir_is_language_tag(*language)) return true;
    scanner->at = language->data;
    return weir_scan_expected(scanner, "a language tag");
}

weir_term weir_scan_literal(weir_scanner *scanner)
{
    weir_slice text = {0};
    weir_slice language = {0};
    if (!weir_scan_string(scanner, &text)) return WEIR_NO_TERM;
    const char *const end = scanner->at;
    if (weir_scan_peek(scanner) == '@') {
        if (!weir_scan_language(scanner, &language)) return WEIR_NO_TERM;
        return weir_term_language(scanner->arena, text, language);
    }
    if (!weir_scan_take_text(scanner, "^^")) {
        scanner->at = end;
        return weir_term_string(scanner->arena, text);
    }
    weir_scan_peek(scanner);
    const weir_term datatype = weir_scan_iri(scanner);
    if (!datatype) return WEIR_NO_TERM;
    return weir_term_typed(scanner->arena, text, weir_node_text(datatype));
}

static ptrdiff_t after_sign(const weir_scanner *scanner, ptrdiff_t ahead)
{
    const int byte = weir_scan_byte(scanner, ahead);
    return ahead + (byte == '+' || byte == '-');
}

static ptrdiff_t after_digits(const weir_scanner *scanner, ptrdiff_t ahead)
{
    while (weir_is_digit(weir_scan_byte(scanner, ahead))) ahead++;
    return ahead;
}

static ptrdiff_t after_exponent(const weir_scanner *scanner, ptrdiff_t ahead)
{
    if ((weir_scan_byte(scanner, ahead) | 0x20) != 'e') return ahead;
    const ptrdiff_t digits = after_sign(scanner, ahead + 1);
    const ptrdiff_t end = after_digits(scanner, digits);
    return end > digits ? end : ahead;
}

bool weir_scan_at_number(const weir_scanner *scanner)
{
    const ptrdiff_t start = after_sign(scanner, 0);
    return weir_is_digit(weir_scan_byte(scanner, start + (weir_scan_byte(scanner, start) == '.')));
}

weir_term weir_scan_number(weir_scanner *scanner)
{
    weir_family family = WEIR_FAMILY_INTEGER;
    ptrdiff_t end = after_digits(scanner, after_sign(scanner, 0));
    if (weir_scan_byte(scanner, end) == '.') {
        /* With neither digits nor an exponent after it, the dot ends the statement. */
        const ptrdiff_t fraction_end = after_digits(scanner, end + 1);
        if (after_exponent(scanner, fraction_end) > end + 1) {
            family = WEIR_FAMILY_DECIMAL;
            end = fraction_end;
        }
    }
    const weir_slice text = {scanner->at, (size_t)after_exponent(scanner, end)};
    scanner->at += text.length;
    return weir_term_of_family(scanner->arena, text,
                               text.length > (size_t)end ? WEIR_FAMILY_DOUBLE : family);
}

weir_term weir_scan_value(weir_scanner *scanner, const char *what)
{
    const int first = weir_scan_byte(scanner, 0);
    if (first == '"' || first == '\'') return weir_scan_literal(scanner);
    if (first <= '9' && weir_scan_at_number(scanner)) return weir_scan_number(scanner);
    if ((first == 't' || first == 'f') && weir_scan_byte(scanner, 1) != ':') {
        const weir_slice word = weir_scan_peek_keyword(scanner);
        if (weir_slice_is(word, "true") || weir_slice_is(word, "false")) {
            scanner->at += word.length;
            return weir_term_boolean(first == 't');
        }
    }
    return weir_scan_iri_as(scanner, what);
}
