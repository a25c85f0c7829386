#include "syntax/json.h"

#include "base/runs.h"
#include "base/text.h"
#include "syntax/scanner.h"

weir_json_parser weir_json_resume(weir_reading *reading, const weir_source *source)
{
    const weir_slice text = source->rest.data ? source->rest : WEIR_SLICE("");
    return (weir_json_parser){.reading = reading,
                              .at = text.data,
                              .end = text.data + text.length,
                              .locator = {source->rest.data ? source->locator.counted : text.data,
                                          source->locator.position}};
}

weir_status weir_json_start(weir_json_parser *parser, weir_reading *reading, weir_slice text,
                            weir_position origin)
{
    *parser = weir_json_resume(reading, &(weir_source){text, {text.data, origin}});
    return weir_check_utf8(text, origin, reading->error);
}

bool weir_json_first_object_has(weir_slice text, weir_slice quoted_name)
{
    if (weir_slice_find(text, quoted_name) == SIZE_MAX) return false;
    size_t depth = 0;
    for (size_t i = 0; i < text.length; i++) {
        depth += text.data[i] == '{';
        if (text.data[i] == '}' && depth-- <= 1) return false;
        if (text.data[i] != '"') continue;
        const weir_slice rest = weir_slice_after(text, i);
        if (depth == 1 && weir_slice_starts_with(rest, quoted_name) &&
            weir_slice_starts_with(weir_slice_trim(weir_slice_after(rest, quoted_name.length)),
                                   WEIR_SLICE(":"))) {
            return true;
        }
        for (i++; i < text.length && text.data[i] != '"'; i++) i += text.data[i] == '\\';
    }
    return false;
}

static weir_position here(weir_json_parser *parser)
{
    return weir_locate(&parser->locator, parser->at);
}

static weir_slice rest_of(const weir_json_parser *parser)
{
    return weir_slice_between(parser->at, parser->end);
}

int weir_json_peek(weir_json_parser *parser)
{
    while (parser->at < parser->end && weir_is_space(*parser->at)) parser->at++;
    return parser->at < parser->end ? (uint8_t)*parser->at : -1;
}

bool weir_json_take(weir_json_parser *parser, char mark)
{
    if (weir_json_peek(parser) != mark) return false;
    parser->at++;
    return true;
}

weir_status weir_json_expected(weir_json_parser *parser, const char *what)
{
    return weir_fail_expected(parser->reading->error, here(parser), what, rest_of(parser));
}

static bool take_code_unit(weir_json_parser *parser, uint64_t *unit)
{
    if (!weir_slice_starts_with(rest_of(parser), WEIR_SLICE("\\u")) ||
        !weir_read_hex(weir_slice_after(rest_of(parser), 2), 4, unit)) {
        return false;
    }
    parser->at += 6;
    return true;
}

static weir_status parse_escape(weir_json_parser *parser, weir_buffer *out)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *const start = parser->at;
    if (parser->end - start >= 2 && weir_is_one_of(start[1], letters)) {
        weir_put_char(out, meanings[strchr(letters, start[1]) - letters]);
        parser->at += 2;
        return WEIR_OK;
    }
    uint64_t unit;
    uint64_t low;
    if (!take_code_unit(parser, &unit)) {
        return weir_json_expected(parser, "an escape such as \\n, \\\\ or \\u00E9");
    }
    if (unit >= 0xD800 && unit <= 0xDFFF) {
        if (unit >= 0xDC00 || !take_code_unit(parser, &low) || low < 0xDC00 || low > 0xDFFF) {
            parser->at = start;
            return weir_json_expected(parser, "both halves of a surrogate pair");
        }
        unit = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
    }
    weir_put_utf8(out, (uint32_t)unit);
    return WEIR_OK;
}

static weir_status parse_string(weir_json_parser *parser, weir_slice *text)
{
    static const weir_byte_class plain =
        WEIR_BYTE_CLASS(WEIR_BYTES(' ', 0x7F) & ~(WEIR_BYTE('"') | WEIR_BYTE('\\')), true);
    weir_buffer unescaped = {.arena = parser->reading->arena};
    for (parser->at++;;) {
        const char *at = parser->at + weir_run_length(&plain, rest_of(parser));
        *text = weir_slice_between(parser->at, at);
        parser->at = at;
        if (at == parser->end || (uint8_t)*at < ' ') {
            return weir_json_expected(parser, "the string's closing quote");
        }
        if (*at == '"') break;
        weir_put(&unescaped, *text);
        WEIR_TRY(parse_escape(parser, &unescaped));
    }
    parser->at++;
    if (unescaped.length) {
        weir_put(&unescaped, *text);
        *text = weir_buffer_slice(&unescaped);
    }
    return WEIR_OK;
}

static weir_status parse_word(weir_json_parser *parser, weir_tree *tree)
{
    const char *end = parser->at;
    while (end < parser->end &&
           (weir_is_alphanumeric(*end) || *end == '.' || *end == '-' || *end == '+')) {
        end++;
    }
    tree->text = weir_slice_between(parser->at, end);
    if (weir_json_is_number(tree->text)) {
        tree->kind = WEIR_TREE_NUMBER;
    } else if (weir_slice_is(tree->text, "true") || weir_slice_is(tree->text, "false")) {
        tree->kind = WEIR_TREE_BOOLEAN;
    } else if (!weir_slice_is(tree->text, "null")) {
        return weir_json_expected(parser, "a JSON value");
    }
    parser->at = end;
    return WEIR_OK;
}

static weir_status parse_name(weir_json_parser *parser, weir_tree *field)
{
    if (weir_json_peek(parser) != '"') return weir_json_expected(parser, "a name in double quotes");
    field->name_position = here(parser);
    WEIR_TRY(parse_string(parser, &field->name));
    return weir_json_take(parser, ':') ? WEIR_OK : weir_json_expected(parser, "`:`");
}

/* `depth` counts the brackets around the value, and `limits.nesting` bounds it. */
static weir_status parse_value(weir_json_parser *parser, weir_tree *tree, size_t depth)
{
    weir_reading *reading = parser->reading;
    const int opening = weir_json_peek(parser);
    const bool is_map = opening == '{';
    const bool has_children = is_map || opening == '[';
    tree->position = tree->text_position = here(parser);
    if (weir_reading_check_event(reading, parser->has_many_events ? 0 : parser->value_count++) !=
            WEIR_OK ||
        weir_reading_check_depth(reading, depth + has_children) != WEIR_OK ||
        weir_reading_weigh(reading, sizeof *tree) != WEIR_OK) {
        reading->error->position = tree->position;
        return WEIR_TOO_LARGE;
    }
    if (opening == '"') {
        tree->kind = WEIR_TREE_STRING;
        tree->text_position.column++;
        return parse_string(parser, &tree->text);
    }
    if (!has_children) return parse_word(parser, tree);

    const char closing = is_map ? '}' : ']';
    const char *const start = parser->at++;
    tree->kind = is_map ? WEIR_TREE_MAP : WEIR_TREE_LIST;
    for (weir_tree *last = NULL; !weir_json_take(parser, closing);) {
        if (last && !weir_json_take(parser, ',')) {
            return weir_json_expected(parser, is_map ? "`,` or `}`" : "`,` or `]`");
        }
        weir_tree *child = WEIR_ARENA_NEW(reading->arena, weir_tree);
        if (last) last->next = child;
        if (!last) tree->first = child;
        if (is_map) WEIR_TRY(parse_name(parser, child));
        WEIR_TRY(parse_value(parser, child, depth + 1));
        last = child;
    }
    tree->text = weir_slice_between(start, parser->at);
    return WEIR_OK;
}

weir_status weir_json_next(weir_json_parser *parser, weir_tree **tree)
{
    parser->value_count = 0;
    *tree = WEIR_ARENA_NEW(parser->reading->arena, weir_tree);
    return parse_value(parser, *tree, 0);
}

weir_status weir_json_parse(weir_reading *reading, weir_slice text, weir_tree **tree)
{
    weir_json_parser parser;
    WEIR_TRY(weir_json_start(&parser, reading, text, (weir_position){1, 1}));
    WEIR_TRY(weir_json_next(&parser, tree));
    return weir_json_peek(&parser) < 0 ? WEIR_OK : weir_json_expected(&parser, "nothing more");
}
