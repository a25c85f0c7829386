/* Terms, graphs and events as stored bytes. Counts, words and bytes are those of base/codec.h.
 *
 *     term    0                                  none
 *             1                                  the same as the last term in this place
 *             2 shared:count rest:bytes          IRI: `shared` bytes of the last one in this place
 *             3 label:bytes                      blank node
 *             4 text:bytes                       string
 *             5 text:bytes language:bytes
 *             6 text:bytes shared:count rest:bytes    any literal, with its datatype
 *             7 value:signed                     xsd:integer
 *             8 digits:signed scale:count        xsd:decimal
 *             9 microseconds:signed places:count xsd:dateTime in UTC
 *     graph   count, then four terms for each quad
 *     event   flags:count sequence:count broker:word origin:count time:signed
 *             id source key cause via json (bytes each) root:term twin:term graph cleared:graph
 *             [attributes:bytes] [location] [count, then that many notices] [account:bytes]
 *             [gap:count] [read] [raw:bytes] [identity:word,word content:word]
 *             flags: 1 delete, 2 late, 4 it has an identity, 8 a row of CSV, 16 it has attributes,
 *                    32 it leads, 64 it replaces, 128 it merges, 256 it has a location,
 *                    512 notices, 1024 an account, 2048 a gap, 4096 a read, 8192 raw bytes,
 *                    16384 it is EPCIS
 *     read    broker:term count, that many readers as terms, count, that many tags
 *     notice  flags:count [watcher:bytes] [area:bytes] [zone:bytes] [distance:count]
 *             flags: 1 update, 2 exit, and then 4, 8, 16 and 32 for those that it has
 *
 * The bytes spell terms out. They never depend on how a term is held in memory. */
#pragma once

#include "base/codec.h"
#include "rdf/event.h"

/* What the last terms were. Starts zeroed; those terms must outlive its use. */
typedef struct {
    weir_term last[4];
    weir_slice last_iri[4], last_datatype;
} weir_term_context;

void weir_encode_term(weir_buffer *out, weir_term_context *context, weir_place place,
                      weir_term term);
weir_term weir_decode_term(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                           weir_place place);

/* So many terms, each as an object. The decoded row has one more after them, which is none. */
void weir_encode_row(weir_buffer *out, weir_term_context *context, const weir_term *row,
                     size_t width);
const weir_term *weir_decode_row(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                                 size_t width);

void weir_encode_graph(weir_buffer *out, const weir_graph *graph);
weir_graph weir_decode_graph(weir_decoder *in, weir_arena *arena);

/* The same, but that it fails unless each quad has a term in those places. Else only a subject and
 * a predicate are sure to be there. */
weir_graph weir_decode_graph_with(weir_decoder *in, weir_arena *arena, weir_places places);

void weir_encode_read(weir_buffer *out, const weir_tag_read *read);
weir_tag_read weir_decode_read(weir_decoder *in, weir_arena *arena);

void weir_encode_event(weir_buffer *out, const weir_event *event);

/* The event points into `arena` and into the decoder's input. */
weir_event weir_decode_event(weir_decoder *in, weir_arena *arena);

/* Of one that was read from the log. All that the copy points at is in `arena`. */
weir_event weir_event_copy(weir_arena *arena, const weir_event *event);

/* Appends bytes that are the same for the same term in every process, to hash or to sort by. */
void weir_put_term_identity(weir_buffer *out, weir_term term);
