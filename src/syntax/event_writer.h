/* Writes events as their readers get them. */
#pragma once

#include "rdf/event.h"
#include "rdf/prefixes.h"
#include "syntax/format.h"

/* A place in one broker's log: just after the event with this sequence number. */
typedef struct {
    uint64_t broker, sequence;
} weir_cursor;

void weir_put_cursor(weir_buffer *out, weir_cursor cursor);

/* Gives the sequence number in a cursor. Fails for text that is none, or is another broker's. */
weir_status weir_cursor_parse(weir_slice text, uint64_t broker, uint64_t *sequence,
                              weir_error *error);

typedef struct {
    weir_format format;
    const weir_prefixes *prefixes;
    uint64_t broker;
} weir_event_writer;

/* Appends the event as it appears on `stream`. In ndjson, Turtle and TriG it takes one line. In
 * TriG and N-Quads it is a graph that is named after its id and has a prov:generatedAtTime. */
void weir_event_write(const weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                      weir_slice stream, const weir_event *event);
