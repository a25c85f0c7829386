/* Reads a message, in any format, as whole events or as parts of events. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/assembly.h"
#include "syntax/framing.h"

/* Starts zeroed. It has parts if its boundary cuts triples, and otherwise events. */
typedef struct {
    weir_events events;
    weir_parts parts;
} weir_message;

/* Appends what is in `text`, which starts on line `first_line` of what the user sent. The framing
 * must have a format and a boundary. The result points into the reading's arena and into `text`.
 * After a failure it is to be discarded. */
weir_status weir_message_read(weir_reading *reading, const weir_framing *framing, weir_slice text,
                              uint32_t first_line, weir_message *message);

/* The format, with WEIR_ANY_JSON settled by the first object in `text`. */
weir_format weir_message_format(const weir_framing *framing, weir_slice text);

/* Appends all the quads of a text in an RDF format, without regard to events, and the prefixes that
 * it declares. Those may point into `text`. */
weir_status weir_document_read(weir_reading *reading, const weir_framing *framing, weir_slice text,
                               weir_prefixes *prefixes, weir_graph *graph);
