#include "syntax/format.h"

#include "base/text.h"

typedef struct {
    const char *name, *extension, *media_type;
} format_names;

static const format_names names[] = {
    [WEIR_TURTLE] = {"turtle", ".ttl", "text/turtle"},
    [WEIR_TRIG] = {"trig", ".trig", "application/trig"},
    [WEIR_N3] = {"n3", ".n3", "text/n3"},
    [WEIR_NTRIPLES] = {"ntriples", ".nt", "application/n-triples"},
    [WEIR_NQUADS] = {"nquads", ".nq", "application/n-quads"},
    [WEIR_JSONLD] = {"jsonld", ".jsonld", "application/ld+json"},
    [WEIR_RDFXML] = {"rdfxml", ".rdf", "application/rdf+xml"},
    [WEIR_EN] = {"en", ".en", "text/x-entity-notation"},
    [WEIR_JSON] = {"json", NULL, "application/json"},
    [WEIR_ANY_JSON] = {"json", ".json", "application/json"},
    [WEIR_CSV] = {"csv", ".csv", "text/csv"},
    [WEIR_NDJSON] = {"ndjson", NULL, "application/x-ndjson"},
};

/* Further extensions and media types. */
static const struct {
    const char *text;
    weir_format_hint hint;
} aliases[] = {
    {".turtle", {.format = WEIR_TURTLE}},
    {".xml", {.format = WEIR_RDFXML, .is_any_xml = true}},
    {".tsv", {.format = WEIR_CSV}},
    {".jsonl", {.format = WEIR_ANY_JSON, .is_by_line = true}},
    {".ndjson", {.format = WEIR_ANY_JSON, .is_by_line = true}},
    {"application/x-turtle", {.format = WEIR_TURTLE}},
    {"text/rdf+n3", {.format = WEIR_N3}},
    {"application/xml", {.format = WEIR_RDFXML, .is_any_xml = true}},
    {"text/xml", {.format = WEIR_RDFXML, .is_any_xml = true}},
    {"application/csv", {.format = WEIR_CSV}},
    {"text/tab-separated-values", {.format = WEIR_CSV}},
    {"application/x-ndjson", {.format = WEIR_ANY_JSON, .is_by_line = true}},
    {"application/ndjson", {.format = WEIR_ANY_JSON, .is_by_line = true}},
    {"application/jsonl", {.format = WEIR_ANY_JSON, .is_by_line = true}},
};

static weir_format format_named(weir_slice name)
{
    for (weir_format format = WEIR_TURTLE; format <= WEIR_NDJSON; format++) {
        if (weir_slice_is(name, names[format].name)) return format;
    }
    return WEIR_FORMAT_UNKNOWN;
}

weir_status weir_input_format_named(weir_slice name, weir_format *format, weir_error *error)
{
    *format = format_named(name);
    if (*format && *format != WEIR_NDJSON) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "weir does not read the format `%.*s`; it reads " WEIR_RDF_FORMATS
                     ", json, csv, epcis and trs",
                     WEIR_SHOW(name));
}

weir_status weir_output_format_named(weir_slice name, weir_format *format, weir_error *error)
{
    *format = format_named(name);
    if (*format && (*format <= WEIR_EN || *format == WEIR_NDJSON)) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "weir does not write the format `%.*s`; it writes " WEIR_RDF_FORMATS
                     " and ndjson",
                     WEIR_SHOW(name));
}

const char *weir_format_name(weir_format format)
{
    return names[format].name;
}

const char *weir_format_media_type(weir_format format)
{
    return names[format].media_type;
}

static weir_format_hint hint_for(weir_slice text)
{
    for (size_t i = 0; i < WEIR_COUNT(aliases); i++) {
        if (weir_slice_is_folded(text, aliases[i].text)) return aliases[i].hint;
    }
    for (weir_format format = WEIR_TURTLE; format <= WEIR_NDJSON; format++) {
        if (names[format].extension && (weir_slice_is_folded(text, names[format].extension) ||
                                        weir_slice_is_folded(text, names[format].media_type))) {
            return (weir_format_hint){.format = format};
        }
    }
    return (weir_format_hint){0};
}

weir_format_hint weir_format_of_file_name(weir_slice name)
{
    if (name.length > 3 && weir_slice_is_folded(weir_slice_after(name, name.length - 3), ".gz")) {
        name.length -= 3;
    }
    const char *dot = name.length ? memrchr(name.data, '.', name.length) : NULL;
    return dot ? hint_for(weir_slice_between(dot, name.data + name.length)) : (weir_format_hint){0};
}

weir_format_hint weir_format_of_media_type(weir_slice media_type)
{
    const weir_slice essence = weir_slice_trim(weir_slice_split(&media_type, ';'));
    const weir_format_hint hint = hint_for(essence);
    if (hint.format || !weir_slice_ends_with(essence, WEIR_SLICE("+json"))) return hint;
    return (weir_format_hint){.format = WEIR_ANY_JSON};
}

weir_format weir_output_format_of_media_type(weir_slice media_type)
{
    const weir_slice essence = weir_slice_trim(weir_slice_split(&media_type, ';'));
    /* A browser accepts any XML, and does not mean RDF/XML by that. */
    if (weir_slice_ends_with(essence, WEIR_SLICE("/xml"))) return WEIR_FORMAT_UNKNOWN;
    const weir_format format = hint_for(essence).format;
    if (format == WEIR_CSV) return WEIR_FORMAT_UNKNOWN;
    return format == WEIR_ANY_JSON ? WEIR_NDJSON : format;
}
