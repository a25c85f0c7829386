#include "syntax/format.h"

#include "base/text.h"

typedef struct {
    const char *name, *extension, *media_type;
    weir_format format; /* WEIR_FORMAT_UNKNOWN for one that is recognised only to be refused. */
    weir_boundary boundary;
} format_row;

static const format_row rows[] = {
    {"turtle", ".ttl", "text/turtle", WEIR_TURTLE, 0},
    {"trig", ".trig", "application/trig", WEIR_TRIG, 0},
    {"ntriples", ".nt", "application/n-triples", WEIR_NTRIPLES, 0},
    {"nquads", ".nq", "application/n-quads", WEIR_NQUADS, 0},
    {"json", ".json", "application/json", WEIR_JSON, 0},
    {"turtle", ".turtle", "application/x-turtle", WEIR_TURTLE, 0},
    {"json", ".ndjson", "application/x-ndjson", WEIR_JSON, WEIR_BOUNDARY_LINE},
    {"json", ".ndjson", "application/ndjson", WEIR_JSON, WEIR_BOUNDARY_LINE},
    {"json", ".jsonl", "application/jsonl", WEIR_JSON, WEIR_BOUNDARY_LINE},
    {"n3", ".n3", "text/n3", 0, 0},
    {"jsonld", ".jsonld", "application/ld+json", 0, 0},
    {"rdfxml", ".rdf", "application/rdf+xml", 0, 0},
    {"rdfxml", ".xml", "application/xml", 0, 0},
    {"csv", ".csv", "text/csv", 0, 0},
    {"geojson", ".geojson", "application/geo+json", 0, 0},
};

#define RDF_NAMES "turtle, trig, ntriples, nquads"

static weir_format format_named(weir_slice name)
{
    for (size_t i = 0; i < WEIR_COUNT(rows); i++) {
        if (weir_slice_is(name, rows[i].name)) return rows[i].format;
    }
    return weir_slice_is(name, "ndjson") ? WEIR_NDJSON : WEIR_FORMAT_UNKNOWN;
}

static weir_status refuse_input(weir_slice name, weir_error *error)
{
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "weir does not read the format `%.*s`; it reads " RDF_NAMES " and json",
                     WEIR_SHOW(name));
}

weir_status weir_input_format_named(weir_slice name, weir_format *format, weir_error *error)
{
    *format = format_named(name);
    return *format && *format != WEIR_NDJSON ? WEIR_OK : refuse_input(name, error);
}

weir_status weir_output_format_named(weir_slice name, weir_format *format, weir_error *error)
{
    *format = format_named(name);
    if (*format && *format != WEIR_JSON) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "weir does not write the format `%.*s`; it writes " RDF_NAMES " and ndjson",
                     WEIR_SHOW(name));
}

weir_status weir_boundary_named(weir_slice name, weir_boundary *boundary, weir_error *error)
{
    *boundary = weir_slice_is(name, "line") ? WEIR_BOUNDARY_LINE : WEIR_BOUNDARY_MESSAGE;
    if (weir_slice_is(name, "line") || weir_slice_is(name, "message")) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "weir does not know the boundary `%.*s`; use message or line",
                     WEIR_SHOW(name));
}

const char *weir_format_name(weir_format format)
{
    return format == WEIR_NDJSON ? "ndjson" : rows[format - WEIR_TURTLE].name;
}

const char *weir_format_media_type(weir_format format)
{
    return format == WEIR_NDJSON ? "application/x-ndjson" : rows[format - WEIR_TURTLE].media_type;
}

static const format_row *row_of_media_type(weir_slice media_type)
{
    const weir_slice essence = weir_slice_trim(weir_slice_split(&media_type, ';'));
    for (size_t i = 0; i < WEIR_COUNT(rows); i++) {
        if (weir_slice_is_folded(essence, rows[i].media_type)) return &rows[i];
    }
    return NULL;
}

weir_format weir_output_format_of_media_type(weir_slice media_type)
{
    const format_row *row = row_of_media_type(media_type);
    if (!row) return WEIR_FORMAT_UNKNOWN;
    return row->format == WEIR_JSON ? WEIR_NDJSON : row->format;
}

void weir_framing_from(weir_framing *framing, weir_framing defaults)
{
    if (!framing->format) framing->format = defaults.format;
    if (!framing->boundary) framing->boundary = defaults.boundary;
}

static weir_status frame_by_row(weir_framing *framing, const format_row *row, weir_error *error)
{
    if (!row) return WEIR_OK;
    weir_framing_from(framing, (weir_framing){row->format, row->boundary});
    return framing->format ? WEIR_OK : refuse_input(weir_slice_of(row->name), error);
}

weir_status weir_framing_from_file_name(weir_framing *framing, weir_slice name, weir_error *error)
{
    if (weir_slice_ends_with(name, WEIR_SLICE(".gz"))) name.length -= 3;
    for (size_t i = 0; i < WEIR_COUNT(rows); i++) {
        const size_t length = strlen(rows[i].extension);
        if (name.length >= length &&
            weir_slice_is_folded(weir_slice_after(name, name.length - length), rows[i].extension)) {
            return frame_by_row(framing, &rows[i], error);
        }
    }
    return WEIR_OK;
}

weir_status weir_framing_from_media_type(weir_framing *framing, weir_slice media_type,
                                         weir_error *error)
{
    return frame_by_row(framing, row_of_media_type(media_type), error);
}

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
    while (text.length && text.data[0] == '#') {
        weir_slice_split(&text, '\n');
        text = weir_slice_trim(text);
    }
    size_t term_count = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.length && term_count <= 4; i++) {
        const char c = text.data[i];
        if (!in_string && !weir_is_space(c) && (i == 0 || weir_is_space(text.data[i - 1]))) {
            if (!weir_is_one_of(c, "<_\"") || term_count == 4) break;
            term_count++;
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

void weir_framing_from_text(weir_framing *framing, weir_slice start)
{
    if (!framing->boundary) framing->boundary = WEIR_BOUNDARY_MESSAGE;
    if (framing->format) return;
    start = weir_slice_trim(weir_skip_bom(start));
    framing->format = looks_like_json(start)     ? WEIR_JSON
                      : looks_like_nquads(start) ? WEIR_NQUADS
                                                 : WEIR_TRIG;
}
