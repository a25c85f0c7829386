/* Reads and writes Entity Notation. See syntax/en_packet.h. */
#pragma once

#include "syntax/templates.h"

/* Appends the triples of the next packet, and gives its bytes and position. A template has none,
 * and is added to the reading's templates, which must have an arena. */
weir_status weir_en_read(weir_reading *reading, weir_source *source, weir_graph *graph,
                         weir_en_packet *packet);

/* The templates that one output has had. Starts zeroed. */
typedef struct {
    weir_table written;
    size_t weight;
} weir_en_writer;

/* Appends a graph as one short packet on a line, after its template if that is new; or, if it is
 * large or there have been many templates, as a complete packet. Graph names are left out.
 * Unless it is a whole event, its blank nodes keep their labels for other packets to use. */
void weir_en_write(weir_en_writer *writer, weir_buffer *out, weir_arena *scratch,
                   const weir_graph *graph, bool is_whole);

/* The same with a packet for each subject and its blank nodes. */
void weir_en_write_document(weir_en_writer *writer, weir_buffer *out, weir_arena *scratch,
                            const weir_graph *graph);
void weir_en_writer_free(weir_en_writer *writer);
