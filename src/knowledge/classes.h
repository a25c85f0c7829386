/* What classes a thing belongs to. */
#pragma once

#include "knowledge/quad_store.h"

/* The classes of `things`, with all their superclasses, by the rdf:type and rdfs:subClassOf
 * triples of `graph` and of the store together. The cost follows the answer. The terms last until
 * the store next changes. */
weir_term_set weir_classes_of(weir_arena *arena, const weir_quad_store *store,
                              const weir_graph *graph, const weir_term *things, size_t thing_count);
