/* The formats that weir knows, and how to tell which one a message has. */
#pragma once

#include "base/error.h"

typedef enum {
    WEIR_FORMAT_UNKNOWN,
    WEIR_TURTLE,
    WEIR_TRIG,
    WEIR_N3,
    WEIR_NTRIPLES,
    WEIR_NQUADS,
    WEIR_JSONLD,
    WEIR_RDFXML,
    WEIR_EN,
    /* These are only read. */
    WEIR_JSON,
    WEIR_ANY_JSON, /* JSON by its name, type or look: JSON-LD if it has a context, else plain. */
    WEIR_CSV,
    /* This is only written: events with their metadata. */
    WEIR_NDJSON,
} weir_format;

/* Of these, a document is all of its text. */
static inline bool weir_format_is_like_turtle(weir_format format)
{
    return format <= WEIR_NQUADS;
}

#define WEIR_RDF_FORMATS "turtle, trig, n3, ntriples, nquads, jsonld, rdfxml, en"

static inline bool weir_format_has_graphs(weir_format format)
{
    return format == WEIR_TRIG || format == WEIR_NQUADS || format == WEIR_JSONLD;
}

static inline bool weir_format_is_plain_rdf(weir_format format)
{
    return format == WEIR_NTRIPLES || format == WEIR_NQUADS;
}

weir_status weir_input_format_named(weir_slice name, weir_format *format, weir_error *error);
weir_status weir_output_format_named(weir_slice name, weir_format *format, weir_error *error);

const char *weir_format_name(weir_format format);
const char *weir_format_media_type(weir_format format);

/* What a file's name or a media type says. One such as ".txt" or text/plain says nothing. */
typedef struct {
    weir_format format;
    bool is_by_line;
    bool is_any_xml; /* It says XML, and RDF/XML is the one kind that weir reads. */
} weir_format_hint;

weir_format_hint weir_format_of_file_name(weir_slice name);
weir_format_hint weir_format_of_media_type(weir_slice media_type);

/* The output format with this media type, parameters aside; else WEIR_FORMAT_UNKNOWN. */
weir_format weir_output_format_of_media_type(weir_slice media_type);

/* A guess from the start of a text. Where nothing else fits it is TriG, which takes in Turtle and
 * N-Triples. */
weir_format weir_format_of_text(weir_slice start);
