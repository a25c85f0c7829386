/* The walk up from an event's readers and fences, through all that they are weir:locatedIn.
 *
 * Many events pass through each broker and place, so what the knowledge says of one is kept in one
 * piece until the knowledge changes. Readers are far more, and are looked up each time. */
#pragma once

#include "match/places.h"

/* Past this much, no more places are kept: they are read afresh each time. */
enum { WEIR_LOCALITY_BYTES_MAX = 256 << 20 };

/* The things and all that they are in, in no set order. The first `named_count` may be any
 * that an event names; the others must have been found in the knowledge. It uses up the set. */
weir_profiles weir_localities_around(const weir_ontology *ontology, weir_term_set *things,
                                     size_t named_count);
