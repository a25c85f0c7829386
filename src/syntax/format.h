/* The formats and event boundaries that weir knows, and how to tell which one a message has. */
#pragma once

#include "base/error.h"

typedef enum {
    WEIR_FORMAT_UNKNOWN,
    WEIR_TURTLE,
    WEIR_TRIG,
    WEIR_NTRIPLES,
    WEIR_NQUADS,
    WEIR_JSON,   /* Read only. */
    WEIR_NDJSON, /* Written only: events with their metadata. */
} weir_format;

typedef enum {
    WEIR_BOUNDARY_UNKNOWN,
    WEIR_BOUNDARY_MESSAGE,
    WEIR_BOUNDARY_LINE,
} weir_boundary;

/* How a message is to be read. Each source of knowledge fills in what is still unknown. */
typedef struct {
    weir_format format;
    weir_boundary boundary;
} weir_framing;

static inline bool weir_format_has_graphs(weir_format format)
{
    return format == WEIR_TRIG || format == WEIR_NQUADS;
}

weir_status weir_input_format_named(weir_slice name, weir_format *format, weir_error *error);
weir_status weir_output_format_named(weir_slice name, weir_format *format, weir_error *error);
weir_status weir_boundary_named(weir_slice name, weir_boundary *boundary, weir_error *error);

const char *weir_format_name(weir_format format);
const char *weir_format_media_type(weir_format format);

/* The output format with this media type, parameters aside; else WEIR_FORMAT_UNKNOWN. */
weir_format weir_output_format_of_media_type(weir_slice media_type);

/* These two fail for a name or type that belongs to a format which weir does not read. One that
 * says nothing, such as ".txt" or text/plain, changes nothing. */
weir_status weir_framing_from_file_name(weir_framing *framing, weir_slice name, weir_error *error);
weir_status weir_framing_from_media_type(weir_framing *framing, weir_slice media_type,
                                         weir_error *error);

void weir_framing_from(weir_framing *framing, weir_framing defaults);

/* Settles the rest from the start of the text: JSON or TriG, which takes in Turtle and N-Triples,
 * or N-Quads; and the boundary `message`. */
void weir_framing_from_text(weir_framing *framing, weir_slice start);
