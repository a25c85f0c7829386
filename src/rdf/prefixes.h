/* Short names for namespaces. */
#pragma once

#include "base/table.h"

typedef struct {
    weir_slice name, iri; /* Borrowed. */
} weir_prefix;

/* Starts zeroed but for `arena`, and optionally `outer`. */
typedef struct weir_prefixes {
    weir_arena *arena;
    WEIR_VECTOR(weir_prefix *) all; /* In the order they were first declared. */
    weir_table by_name;             /* Used once there are too many to search. */
    /* Asked for any name that is missing here, and the answer is copied in. So an empty set in
     * front of the config's ends up holding just the prefixes that a definition uses. */
    struct weir_prefixes *outer;
} weir_prefixes;

/* Declares a prefix, or changes it. */
void weir_prefixes_set(weir_prefixes *prefixes, weir_slice name, weir_slice iri);

/* Declares those that users need not: the empty one, weir, rdf, rdfs, owl, xsd and so on. */
void weir_prefixes_add_usual(weir_prefixes *prefixes);

/* NULL if `name` is not declared. */
const weir_prefix *weir_prefixes_find(weir_prefixes *prefixes, weir_slice name);

/* The index in `all` of the longest namespace that `iri` starts with, or SIZE_MAX. Only the first
 * WEIR_SHORTENING_MAX prefixes are tried, which bounds the cost of writing a term. */
enum { WEIR_SHORTENING_MAX = 256 };
size_t weir_prefixes_shorten(const weir_prefixes *prefixes, weir_slice iri);
