#include "query/result_writer.h"

#include "base/text.h"
#include "rdf/value.h"
#include "syntax/json.h"
#include "syntax/turtle_writer.h"
#include "syntax/xml.h"

static const struct {
    const char *name, *media_type, *other_type;
} formats[WEIR_RESULTS_FORMAT_COUNT] = {
    {"json", "application/sparql-results+json", "application/json"},
    {"xml", "application/sparql-results+xml", "application/xml"},
    {"csv", "text/csv; charset=utf-8", "text/csv"},
    {"tsv", "text/tab-separated-values; charset=utf-8", "text/tab-separated-values"},
};

weir_results_format weir_results_format_named(weir_slice name)
{
    weir_results_format format = 0;
    while (format < WEIR_RESULTS_FORMAT_COUNT &&
           !weir_slice_is_folded(name, formats[format].name)) {
        format++;
    }
    return format;
}

weir_results_format weir_results_format_of_media_type(weir_slice type)
{
    weir_results_format format = 0;
    while (format < WEIR_RESULTS_FORMAT_COUNT &&
           !weir_slice_is_folded(type, formats[format].media_type) &&
           !weir_slice_is_folded(type, formats[format].other_type)) {
        format++;
    }
    return format;
}

const char *weir_results_media_type(weir_results_format format)
{
    return formats[format].media_type;
}

static const char *type_of(weir_term term)
{
    return weir_term_is_literal(term) ? "literal" : weir_term_is(term, WEIR_IRI) ? "uri" : "bnode";
}

static bool spend_on(weir_budget *budget, weir_slice name, weir_term term)
{
    return weir_spend(budget, 1) &&
           weir_spend_on_text(budget, name.length + weir_term_weight(term));
}

/* ---- JSON */

void weir_put_plain_json(weir_buffer *out, weir_term term)
{
    weir_spelling room;
    weir_number number;
    weir_arena arena = {0};
    bool truth;
    weir_slice text = term ? weir_term_text(term, &room) : WEIR_SLICE("null");
    const bool is_number = weir_number_of(term, &number);
    if (is_number && !weir_json_is_number(text)) {
        text = weir_term_text(weir_number_term(&arena, &number), &room);
    }
    if (weir_value_boolean(term, &truth)) {
        weir_put_text(out, truth ? "true" : "false");
    } else if (!term || (is_number && weir_json_is_number(text))) {
        weir_put(out, text);
    } else {
        weir_put_json_string(out, text);
    }
    weir_arena_free(&arena);
}

static void put_json_term(weir_buffer *out, weir_term term)
{
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "type", weir_slice_of(type_of(term)));
    weir_put_json_text_field(out, "value", weir_term_text(term, &(weir_spelling){0}));
    if (weir_term_is(term, WEIR_LANGUAGE)) {
        weir_put_json_text_field(out, "xml:lang", weir_term_language_tag(term));
    }
    if (weir_term_is(term, WEIR_TYPED)) {
        weir_put_json_text_field(out, "datatype", weir_term_datatype(term));
    }
    weir_put_char(out, '}');
}

void weir_put_bindings(weir_buffer *out, weir_slices names, const weir_rows *rows,
                       weir_budget *budget)
{
    weir_put_char(out, '[');
    WEIR_EACH (row, rows) {
        weir_put_json_comma(out);
        weir_put_char(out, '{');
        for (size_t i = 0; i < names.count; i++) {
            if (!spend_on(budget, names.items[i], (*row)[i])) return;
            if (!(*row)[i]) continue;
            weir_put_json_name(out, names.items[i]);
            put_json_term(out, (*row)[i]);
        }
        weir_put_char(out, '}');
    }
    weir_put_char(out, ']');
}

static void write_json(weir_buffer *out, const weir_query *query, const weir_rows *rows,
                       weir_budget *budget)
{
    if (query->form == WEIR_ASK) {
        weir_put_format(out, "{\"head\":{},\"boolean\":%s}\n", rows->count ? "true" : "false");
        return;
    }
    weir_put_text(out, "{\"head\":{\"vars\":[");
    WEIR_EACH (name, &query->selection.names) {
        weir_put_json_comma(out);
        weir_put_json_string(out, *name);
    }
    weir_put_text(out, "]},\"results\":{\"bindings\":");
    weir_put_bindings(out, query->selection.names, rows, budget);
    weir_put_text(out, "}}\n");
}

/* ---- XML. A variable's name needs no escapes. */

static bool put_xml_binding(weir_buffer *out, weir_slice name, weir_term term)
{
    bool is_held = true;
    weir_put_format(out, "<binding name=\"%s\"><%s", name.data, type_of(term));
    if (weir_term_kind_of(term) >= WEIR_LANGUAGE) {
        const bool is_typed = weir_term_is(term, WEIR_TYPED);
        weir_put_text(out, is_typed ? " datatype=\"" : " xml:lang=\"");
        is_held = weir_put_xml_text(
            out, is_typed ? weir_term_datatype(term) : weir_term_language_tag(term),
            WEIR_XML_ATTRIBUTE);
        weir_put_char(out, '"');
    }
    weir_put_char(out, '>');
    is_held &= weir_put_xml_text(out, weir_term_text(term, &(weir_spelling){0}), WEIR_XML_TEXT);
    weir_put_format(out, "</%s></binding>", type_of(term));
    return is_held;
}

static weir_status write_xml(weir_buffer *out, const weir_query *query, const weir_rows *rows,
                             weir_budget *budget, weir_error *error)
{
    const weir_slices *names = &query->selection.names;
    weir_put_text(out, "<?xml version=\"1.0\"?>\n<sparql "
                       "xmlns=\"http://www.w3.org/2005/sparql-results#\">\n<head>");
    WEIR_EACH (name, names) weir_put_format(out, "<variable name=\"%s\"/>", name->data);
    if (query->form == WEIR_ASK) {
        weir_put_format(out, "</head>\n<boolean>%s</boolean>\n</sparql>\n",
                        rows->count ? "true" : "false");
        return WEIR_OK;
    }
    weir_put_text(out, "</head>\n<results>\n");
    WEIR_EACH (row, rows) {
        weir_put_text(out, "<result>");
        for (size_t i = 0; i < names->count; i++) {
            if (!spend_on(budget, names->items[i], (*row)[i])) return WEIR_OK;
            if (!(*row)[i] || put_xml_binding(out, names->items[i], (*row)[i])) continue;
            return weir_fail(
                error, WEIR_UNSUPPORTED,
                "XML cannot hold a control character in a value of ?%.*s; ask for JSON",
                WEIR_SHOW(names->items[i]));
        }
        weir_put_text(out, "</result>\n");
    }
    weir_put_text(out, "</results>\n</sparql>\n");
    return WEIR_OK;
}

/* ---- CSV and TSV */

static void put_csv_cell(weir_buffer *out, weir_term term)
{
    weir_spelling room;
    const weir_slice text = weir_term_text(term, &room);
    bool needs_quotes = false;
    for (size_t i = 0; i < text.length; i++) {
        needs_quotes |= weir_is_one_of(text.data[i], "\",\r\n");
    }
    weir_put_text(out, needs_quotes ? "\"" : weir_term_is(term, WEIR_BLANK) ? "_:" : "");
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"') weir_put_char(out, '"');
        weir_put_char(out, text.data[i]);
    }
    if (needs_quotes) weir_put_char(out, '"');
}

static void put_tsv_cell(weir_buffer *out, weir_term term)
{
    if (weir_term_is_inline(term) && weir_term_tag(term) != WEIR_TAG_DATE_TIME) {
        weir_put(out, weir_term_text(term, &(weir_spelling){0}));
    } else {
        weir_put_term(out, term);
    }
}

static void write_separated(weir_buffer *out, bool is_csv, const weir_query *query,
                            const weir_rows *rows, weir_budget *budget)
{
    const weir_slices *names = &query->selection.names;
    const char *const line_end = is_csv ? "\r\n" : "\n";
    if (query->form == WEIR_ASK) {
        weir_put_format(out, "%s%s", rows->count ? "true" : "false", line_end);
        return;
    }
    for (size_t i = 0; i < names->count; i++) {
        if (i) weir_put_char(out, is_csv ? ',' : '\t');
        weir_put_format(out, "%s%s", is_csv ? "" : "?", names->items[i].data);
    }
    weir_put_text(out, line_end);
    WEIR_EACH (row, rows) {
        for (size_t i = 0; i < names->count; i++) {
            if (!spend_on(budget, (weir_slice){0}, (*row)[i])) return;
            if (i) weir_put_char(out, is_csv ? ',' : '\t');
            if ((*row)[i]) (is_csv ? put_csv_cell : put_tsv_cell)(out, (*row)[i]);
        }
        weir_put_text(out, line_end);
    }
}

weir_status weir_results_write(weir_buffer *out, weir_results_format format,
                               const weir_query *query, const weir_rows *rows, weir_budget *budget,
                               weir_error *error)
{
    if (format == WEIR_RESULTS_XML) return write_xml(out, query, rows, budget, error);
    if (format == WEIR_RESULTS_JSON) {
        write_json(out, query, rows, budget);
    } else {
        write_separated(out, format == WEIR_RESULTS_CSV, query, rows, budget);
    }
    return WEIR_OK;
}
