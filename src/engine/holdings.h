/* What is packed in what, as a stream's EPCIS AggregationEvents have left it. It is kept nowhere
 * but in the knowledge base, as weir:contains in a graph of its own. */
#pragma once

#include "base/codec.h"
#include "knowledge/quad_store.h"
#include "rdf/event.h"

#define WEIR_HOLDINGS ":contents" /* After the name of the stream's own graph. */

typedef struct {
    weir_quad_store *store;
    weir_term graph;
} weir_holdings;

weir_holdings weir_holdings_of(weir_arena *arena, weir_quad_store *store, weir_slice stream);

/* Does nothing for an event of another kind. */
void weir_holdings_take(const weir_holdings *holdings, weir_arena *arena, const weir_event *event);

/* Copies of its triples. */
weir_graph weir_holdings_list(const weir_holdings *holdings, weir_arena *arena);
void weir_holdings_set(const weir_holdings *holdings, const weir_graph *triples, bool is_present);
