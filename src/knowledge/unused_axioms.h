/* The axioms in an ontology that subscriptions do not honour. */
#pragma once

#include "rdf/graph.h"

typedef struct {
    const char *name; /* Such as "rdfs:domain". */
    size_t count;
} weir_unused_axiom;

typedef WEIR_VECTOR(weir_unused_axiom) weir_unused_axioms;

weir_unused_axioms weir_find_unused_axioms(weir_arena *arena, const weir_graph *graph);
