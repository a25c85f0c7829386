/* Expands a JSON-LD document: section 5 of JSON-LD 1.1 Processing Algorithms and API. The result is
 * made of structures rather than JSON, and keeps the document's order. */
#pragma once

#include "syntax/jsonld_context.h"

typedef WEIR_VECTOR(struct weir_ld_object *) weir_ld_objects;

typedef struct {
    weir_slice iri;
    weir_ld_objects values;
    bool is_reverse;
} weir_ld_property;

/* A node, a value or a list. */
typedef struct weir_ld_object {
    unsigned keywords; /* Those that it has. */
    weir_position position;
    weir_slice id, language, direction;
    weir_slice written_id; /* If that was a string of its own, and no term could stand there. */
    weir_slices types;
    const weir_tree *value;
    weir_ld_objects members, graph, included;
    WEIR_VECTOR(weir_ld_property) properties;
} weir_ld_object;

/* Fills the empty `nodes` with those at the top. They point into the reading's arena, the tree and
 * the cache of contexts. What the algorithm drops is counted as ignored. */
weir_status weir_ld_expand(weir_reading *reading, const weir_ld_context *context,
                           const weir_tree *document, weir_ld_objects *nodes);
