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
 *             [identity:word,word content:word]
 *             flags: 1 delete, 2 late, 4 the part in brackets is there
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

void weir_encode_graph(weir_buffer *out, const weir_graph *graph);
weir_graph weir_decode_graph(weir_decoder *in, weir_arena *arena);

void weir_encode_event(weir_buffer *out, const weir_event *event);

/* The event points into `arena` and into the decoder's input. */
weir_event weir_decode_event(weir_decoder *in, weir_arena *arena);

/* Appends bytes that are the same for the same term in every process, to hash or to sort by. */
void weir_put_term_identity(weir_buffer *out, weir_term term);
