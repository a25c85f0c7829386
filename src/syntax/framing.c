#include "syntax/framing.h"

#include "base/limits.h"
#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/unpacker.h"

typedef struct {
    const char *option, *word;
    int value;
} choice;

static const choice choices[] = {
    {"dates", "dmy", WEIR_DAY_FIRST},
    {"dates", "mdy", WEIR_MONTH_FIRST},
    {"dates", "spreadsheet", WEIR_SPREADSHEET_DAYS},
    {"dates", "epoch", WEIR_SINCE_1970},
    {"direction", "i18n-datatype", WEIR_DIRECTION_DATATYPE},
    {"direction", "compound-literal", WEIR_DIRECTION_NODE},
    {"separator", "comma", ','},
    {"separator", "semicolon", ';'},
    {"separator", "tab", '\t'},
    {"separator", "bar", '|'},
    {"decimal", "point", '.'},
    {"decimal", "comma", ','},
};

/* A mark may also be given as itself. */
static weir_status choose(weir_slice name, weir_slice word, int *value, weir_error *error)
{
    weir_buffer words = {0};
    for (const choice *each = choices; each < choices + WEIR_COUNT(choices); each++) {
        if (!weir_slice_is(name, each->option)) continue;
        if (weir_slice_is(word, each->word) ||
            (word.length == 1 && word.data[0] == each->value && each->value >= '\t')) {
            *value = each->value;
        }
        weir_put_format(&words, " %s", each->word);
    }
    const weir_status status = *value ? WEIR_OK
                                      : weir_fail(error, WEIR_BAD_INPUT, "`%.*s` must be one of:%s",
                                                  WEIR_SHOW(name), weir_buffer_string(&words));
    weir_buffer_free(&words);
    return status;
}

static weir_status set_text(weir_framing *framing, weir_slice name, weir_slice value,
                            weir_error *error)
{
    if (value.length == 0 || value.length > WEIR_KEY_MAX ||
        weir_utf8_valid_length(value) < value.length) {
        return weir_fail(error, WEIR_BAD_INPUT, "`%.*s` must be 1 to %d bytes of UTF-8",
                         WEIR_SHOW(name), WEIR_KEY_MAX);
    }
    if (weir_slice_is(name, "context") && !weir_iri_is_valid(value)) {
        return weir_fail(error, WEIR_BAD_INPUT, "`context` must be the URL of a JSON-LD context");
    }
    *(weir_slice_is(name, "context") ? &framing->context
      : weir_slice_is(name, "topic") ? &framing->topic
                                     : &framing->columns) = value;
    return WEIR_OK;
}

weir_status weir_framing_set(weir_framing *framing, weir_slice name, weir_slice value,
                             weir_error *error)
{
    if (weir_slice_is(name, "format")) {
        framing->is_trs = weir_slice_is(value, "trs");
        framing->is_epcis = weir_slice_is(value, "epcis");
        if (framing->is_epcis) framing->format = WEIR_JSONLD;
        return framing->is_trs || framing->is_epcis
                   ? WEIR_OK
                   : weir_input_format_named(value, &framing->format, error);
    }
    if (weir_slice_is(name, "boundary")) {
        return weir_boundary_named(value, &framing->boundary, error);
    }
    if (weir_slice_is(name, "encoding")) {
        framing->encoding = value;
        return weir_encoding_check(value, error);
    }
    if (weir_slice_is(name, "context") || weir_slice_is(name, "topic") ||
        weir_slice_is(name, "columns")) {
        return set_text(framing, name, value, error);
    }
    int chosen = 0;
    WEIR_TRY(choose(name, value, &chosen, error));
    if (weir_slice_is(name, "dates")) framing->dates = (weir_date_order)chosen;
    if (weir_slice_is(name, "direction")) framing->direction = (weir_direction)chosen;
    if (weir_slice_is(name, "separator")) framing->separator = (char)chosen;
    if (weir_slice_is(name, "decimal")) framing->decimal = (char)chosen;
    return WEIR_OK;
}

static void put_option(weir_buffer *out, const char *name, weir_slice value)
{
    if (value.length == 0) return;
    weir_put_format(out, "&%s=", name);
    weir_put_percent_encoded(out, value);
}

static void put_choice(weir_buffer *out, const char *name, int value)
{
    for (const choice *each = choices; each < choices + WEIR_COUNT(choices); each++) {
        if (strcmp(name, each->option) == 0 && value == each->value) {
            put_option(out, name, weir_slice_of(each->word));
        }
    }
}

void weir_put_framing(weir_buffer *out, const weir_framing *framing)
{
    weir_arena arena = {0};
    if (framing->is_trs || framing->is_epcis) {
        put_option(out, "format", weir_slice_of(framing->is_trs ? "trs" : "epcis"));
    } else if (framing->format != WEIR_ANY_JSON && !framing->is_any_xml) {
        put_option(out, "format", weir_slice_of(weir_format_name(framing->format)));
    }
    put_option(out, "boundary", weir_boundary_name(&arena, framing->boundary));
    put_option(out, "encoding", framing->encoding);
    put_option(out, "topic", framing->topic);
    put_option(out, "context", framing->context);
    put_option(out, "columns", framing->columns);
    put_choice(out, "dates", (int)framing->dates);
    put_choice(out, "direction", (int)framing->direction);
    put_choice(out, "separator", framing->separator);
    put_choice(out, "decimal", framing->decimal);
    weir_arena_free(&arena);
}

void weir_framing_from(weir_framing *framing, const weir_framing *defaults)
{
    const bool tells_which_json = defaults->format == WEIR_JSON || defaults->format == WEIR_JSONLD;
    if (!framing->format || (framing->format == WEIR_ANY_JSON && tells_which_json) ||
        (framing->is_any_xml && defaults->format == WEIR_RDFXML)) {
        framing->format = defaults->format;
        framing->is_any_xml = defaults->is_any_xml;
    }
    framing->is_trs |= defaults->is_trs;
    framing->is_epcis |= defaults->is_epcis && framing->format == WEIR_JSONLD;
    if (!framing->boundary.kind) framing->boundary = defaults->boundary;
    if (!framing->encoding.length) framing->encoding = defaults->encoding;
    if (!framing->dates) framing->dates = defaults->dates;
    if (!framing->context.length) framing->context = defaults->context;
    if (!framing->direction) framing->direction = defaults->direction;
    if (!framing->separator) framing->separator = defaults->separator;
    if (!framing->decimal) framing->decimal = defaults->decimal;
    if (!framing->columns.length) framing->columns = defaults->columns;
}

void weir_framing_from_hint(weir_framing *framing, weir_format_hint hint)
{
    if (!framing->format) {
        framing->format = hint.format;
        framing->is_any_xml = hint.is_any_xml;
    }
    if (!framing->boundary.kind && hint.is_by_line) framing->boundary.kind = WEIR_BOUNDARY_LINE;
}

void weir_framing_from_text(weir_framing *framing, weir_slice start)
{
    if (!framing->boundary.kind) framing->boundary.kind = WEIR_BOUNDARY_MESSAGE;
    if (framing->format) return;
    framing->format = weir_format_of_text(start);
    framing->is_any_xml = framing->format == WEIR_RDFXML;
}
