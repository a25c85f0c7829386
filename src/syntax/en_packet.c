#include "syntax/en_packet.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/json.h"
#include "syntax/names.h"
#include "syntax/scanner.h"

static bool ends_token(int byte)
{
    return byte == WEIR_END_OF_TEXT || byte == ']' || weir_is_space(byte);
}

/* In <...>, a closing bracket is part of it. */
static weir_slice take_word(weir_scanner *in)
{
    const char *const start = in->at;
    for (bool is_bracketed = false;
         !ends_token(weir_scan_byte(in, 0)) || (is_bracketed && weir_scan_byte(in, 0) == ']');
         in->at++) {
        if (*in->at == '<' && (in->at == start || in->at[-1] == '^')) is_bracketed = true;
        if (*in->at == '>') is_bracketed = false;
    }
    return weir_slice_between(start, in->at);
}

/* False, with the token as it was, unless the suffix is empty, a datatype or a language. */
static bool read_suffix(weir_slice suffix, weir_en_token *token)
{
    if (suffix.length > 2 && weir_slice_starts_with(suffix, WEIR_SLICE("^^"))) {
        token->datatype = weir_slice_after(suffix, 2);
    } else if (suffix.length && suffix.data[0] == '@' &&
               weir_is_language_tag(weir_slice_after(suffix, 1))) {
        token->language = weir_slice_after(suffix, 1);
    }
    return suffix.length == 0 || token->datatype.length || token->language.length;
}

static bool scan_token(weir_scanner *in, weir_en_token *token)
{
    if (*in->at == '[') return weir_scan_expected(in, "`]` before the next packet");
    if (*in->at == '"') {
        token->form = WEIR_EN_QUOTED;
        if (!weir_scan_string(in, &token->text)) return false;
        const char *const end = in->at;
        return read_suffix(take_word(in), token) ||
               weir_scan_fail(in, end,
                              "after a string comes a space, `]`, ^^datatype or @language");
    }
    const weir_slice word = take_word(in);
    token->text = weir_without_brackets(word);
    token->form = token->text.length < word.length ? WEIR_EN_BRACKETED : WEIR_EN_BARE;
    size_t length = 1;
    while (word.data[0] == '?' && length < word.length && weir_is_digit(word.data[length])) {
        length++;
    }
    if (length > 1 && read_suffix(weir_slice_after(word, length), token)) {
        token->text.length = length;
    }
    return true;
}

weir_status weir_en_scan(weir_reading *reading, weir_source *source, weir_en_packet *packet)
{
    const char *const start = source->rest.data;
    weir_scanner in = {.start = start,
                       .at = start,
                       .end = start + source->rest.length,
                       .origin = weir_locate(&source->locator, start),
                       .arena = reading->arena,
                       .error = reading->error};
    *packet = (weir_en_packet){0};
    const bool has_packet = weir_scan_peek(&in) != WEIR_END_OF_TEXT;
    const char *const opening = in.at;
    packet->position = weir_locate(&source->locator, opening);
    if (has_packet && !weir_scan_take(&in, '[') && !weir_scan_expected(&in, "a packet in [...]")) {
        return WEIR_BAD_INPUT;
    }
    while (has_packet) {
        while (weir_is_space(weir_scan_byte(&in, 0))) in.at++;
        if (in.at == in.end) {
            return weir_fail_at(reading->error, packet->position, WEIR_BAD_INPUT,
                                "this packet has no `]`");
        }
        if (*in.at == ']') break;
        weir_en_token token = {.position = weir_locate(&source->locator, in.at)};
        WEIR_TRY(weir_reading_locate(reading, weir_reading_weigh(reading, sizeof token),
                                     token.position));
        if (!scan_token(&in, &token)) return WEIR_BAD_INPUT;
        WEIR_ARENA_PUSH(reading->arena, &packet->tokens, token);
    }
    in.at += has_packet;
    packet->bytes = weir_slice_between(opening, in.at);
    source->rest = weir_slice_between(in.at, in.end);
    if (!has_packet || packet->tokens.count) return WEIR_OK;
    return weir_fail_at(reading->error, packet->position, WEIR_BAD_INPUT, "this packet is empty");
}

weir_slice weir_en_id(const weir_en_token *token)
{
    const weir_slice prefix = WEIR_SLICE(WEIR_EN_ID_PREFIX);
    return token->form == WEIR_EN_BARE && weir_slice_starts_with(token->text, prefix)
               ? weir_slice_after(token->text, prefix.length)
               : (weir_slice){0};
}

unsigned weir_en_placeholder(const weir_en_token *token)
{
    uint64_t number;
    return token->form == WEIR_EN_BARE && token->text.data[0] == '?' &&
                   weir_slice_to_count(weir_slice_after(token->text, 1), &number) &&
                   number <= UINT16_MAX
               ? (unsigned)number
               : 0;
}

static bool is_label(const weir_en_token *token)
{
    return token->form == WEIR_EN_BARE && weir_slice_starts_with(token->text, WEIR_SLICE("_:"));
}

weir_status weir_en_name(weir_reading *reading, weir_prefixes *prefixes, const weir_en_token *token,
                         bool may_be_blank, weir_term *name)
{
    weir_arena *arena = reading->arena;
    const weir_slice text = token->text;
    *name = WEIR_NO_TERM;
    if (is_label(token)) {
        *name = weir_reading_labelled_blank(reading, weir_slice_after(text, 2));
        if (may_be_blank) return WEIR_OK;
        return weir_fail_at(reading->error, token->position, WEIR_BAD_INPUT,
                            "a blank node cannot stand here");
    }
    if (token->form != WEIR_EN_BRACKETED && prefixes) {
        *name = weir_expand_prefixed(arena, prefixes, text);
    }
    if (!*name) *name = weir_term_iri(arena, weir_resolve(arena, (weir_slice){0}, text));
    if (weir_iri_is_valid(weir_node_text(*name)) && !token->datatype.length &&
        !token->language.length) {
        return WEIR_OK;
    }
    return weir_fail_at(reading->error, token->position, WEIR_BAD_INPUT,
                        "`%.*s` is not a valid IRI", WEIR_SHOW(text));
}

weir_status weir_en_value(weir_reading *reading, weir_prefixes *prefixes,
                          const weir_en_token *token, weir_term *value)
{
    weir_arena *arena = reading->arena;
    const weir_slice text = token->text;
    const bool is_bare = token->form == WEIR_EN_BARE;
    weir_civil civil;
    if (token->datatype.length) {
        weir_prefixes usual = {.arena = arena};
        if (!prefixes) weir_prefixes_add_usual(prefixes = &usual);
        WEIR_TRY(weir_reading_locate(
            reading, weir_name_read(arena, prefixes, token->datatype, value, reading->error),
            token->position));
        *value = weir_term_typed(arena, text, weir_node_text(*value));
    } else if (token->language.length) {
        *value = weir_term_language(arena, text, token->language);
    } else if (token->form == WEIR_EN_BRACKETED || is_label(token) ||
               (is_bare && (weir_iri_is_evident(text) ||
                            (prefixes && weir_expand_prefixed(arena, prefixes, text))))) {
        return weir_en_name(reading, prefixes, token, true, value);
    } else if (is_bare && weir_json_is_number(text)) {
        *value = weir_json_number(arena, text);
    } else if (is_bare && (weir_slice_is(text, "true") || weir_slice_is(text, "false"))) {
        *value = weir_term_boolean(text.length == 4);
    } else if (is_bare && weir_civil_parse(text, WEIR_CIVIL_DATE_TIME, &civil)) {
        *value = weir_term_of_family(arena, text, WEIR_FAMILY_DATE_TIME);
    } else {
        *value = weir_term_string(arena, text);
    }
    return WEIR_OK;
}

size_t weir_en_lines_length(weir_slice text)
{
    static const weir_byte_class dull =
        WEIR_BYTE_CLASS(~(WEIR_BYTE('\n') | WEIR_BYTE('"') | WEIR_BYTE('#') | WEIR_BYTES('<', '?') |
                          WEIR_BYTES('[', ']')),
                        true);
    bool is_open = false;
    bool is_template = false; /* One that may take its id from the next packet. */
    bool has_id = false;
    char closing = 0; /* Of the string, IRI or comment that it is in. */
    for (size_t i = 0; i < text.length; i++) {
        if (closing != '>') i += weir_run_length(&dull, weir_slice_after(text, i));
        if (i == text.length) break;
        const char c = text.data[i];
        const char before = (char)(i ? text.data[i - 1] : 0);
        const bool starts_token = weir_is_space(before) || before == '[' || before == '^';
        if (c == '\n' && ((!is_open && !is_template) || closing == '"')) return i + 1;
        if (closing) {
            i += c == '\\' && closing == '"';
            if (c == closing || (closing == '>' && weir_is_space(c))) closing = 0;
        } else if (!is_open) {
            closing = c == '#' ? '\n' : 0;
            is_open = c == '[';
            if (is_open) is_template = has_id = false;
        } else if (c == '[' && before == '\n') {
            return i; /* The packet before was cut short, and need not spoil this one. */
        } else if (starts_token && (c == '"' || c == '<')) {
            closing = (char)(c == '<' ? '>' : c);
        } else {
            is_open = c != ']';
            has_id |= starts_token && c == '=';
            is_template |= starts_token && c == '?' && !has_id;
        }
    }
    return 0;
}
