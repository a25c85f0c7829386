/* How a message is to be read. Each option is a flag, a query parameter and a field of a stream,
 * under one name. Each source of knowledge fills in what those before it have left open. */
#pragma once

#include "base/dates.h"
#include "syntax/boundary.h"
#include "syntax/format.h"

typedef enum {
    WEIR_DIRECTION_DROPPED,
    WEIR_DIRECTION_DATATYPE,
    WEIR_DIRECTION_NODE
} weir_direction;

/* Zero is "not said". Slices are borrowed. */
typedef struct {
    weir_format format;
    bool is_any_xml; /* Nobody has said that it is RDF/XML, so it must show that itself. */
    bool is_trs;     /* `format: trs`: a change event, in whichever syntax, with its resource. */
    bool is_epcis;   /* `format: epcis`, which is JSON-LD. */
    weir_boundary boundary;
    weir_slice encoding;
    weir_slice topic; /* What the message came under, for a mapping and to keep senders apart. */
    weir_date_order dates;
    /* JSON-LD */
    weir_slice linked_context, context; /* The URLs of those that apply, in turn, before its own. */
    weir_direction direction;
    /* CSV */
    char separator, decimal;
    weir_slice columns; /* Their names, separated by commas, for rows that come with no header. */
} weir_framing;

/* The options that a stream can have. A message can also have `topic`. */
#define WEIR_FRAMING_OPTIONS                                                                       \
    "format boundary encoding dates context direction separator decimal columns"
#define WEIR_MESSAGE_OPTIONS WEIR_FRAMING_OPTIONS " topic"

/* `name` must be one of those. */
weir_status weir_framing_set(weir_framing *framing, weir_slice name, weir_slice value,
                             weir_error *error);

/* Appends "&name=value" for each option that is set. WEIR_ANY_JSON has no name, and is left out. */
void weir_put_framing(weir_buffer *out, const weir_framing *framing);

void weir_framing_from(weir_framing *framing, const weir_framing *defaults);
void weir_framing_from_hint(weir_framing *framing, weir_format_hint hint);

/* Settles the format from the start of the text, and the boundary as `message`. */
void weir_framing_from_text(weir_framing *framing, weir_slice start);
