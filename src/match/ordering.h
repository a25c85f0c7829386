/* Ordered decomposition: an event's triples, with those first that a subscription needs. */
#pragma once

#include "match/filter.h"

/* Reorders the graph, and returns how many triples now lead: those with a property that the filter
 * or `key` names, or with one below those by the axioms, and the ones that link them to the root.
 * `key` may be NULL. */
size_t weir_order_for(weir_arena *arena, const weir_filter *filter, const weir_path *key,
                      const weir_quad_store *knowledge, weir_event *event);
