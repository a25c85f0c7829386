/* A `mapping`: what a record's fields mean as RDF. It is made of patterns such as "truck:{id}",
 * whose holes take a field's value as data: in an IRI it is percent-encoded. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/framing.h"
#include "syntax/reading.h"
#include "syntax/tree.h"

typedef struct weir_mapping weir_mapping;

/* The mapping lives in `arena`, and keeps nothing of the tree. */
weir_status weir_mapping_compile(weir_arena *arena, weir_prefixes *prefixes, const weir_tree *tree,
                                 const weir_mapping **mapping, weir_error *error);

/* One statement about the record's subject. */
typedef struct {
    weir_term predicate, object; /* The object may be absent. */
    const weir_tree *field; /* Set if one field is the whole value, which may be null or a list. */
    bool is_plain;          /* That field is to be read as if there were no mapping. */
} weir_mapped_value;

typedef WEIR_VECTOR(weir_mapped_value) weir_mapped_values;

/* Applies the reading's mapping, and marks the fields that it has used. It leaves `subject` as it
 * is if the mapping has none. */
weir_status weir_mapping_apply(weir_reading *reading, const weir_framing *framing,
                               weir_tree *record, weir_term *subject, weir_mapped_values *values);
