/* The places that an event is in, and whether they are what an `area` asks for.
 *
 * The search goes up from the event's reader and from the fences at its location, so its cost does
 * not follow how many places a class or a region has, and it reads only what bears on that event.
 */
#pragma once

#include "match/fences.h"
#include "match/lexicon.h"

/* One member of an `area`, `action`, `object` or `containing`: a geometry; a pattern of tags; or
 * else a thing or a class, by its IRI or by a name. */
typedef struct {
    weir_geometry *geometry;
    const weir_tag_pattern *pattern;
    weir_term iri;   /* For a name, that word in the empty prefix. */
    weir_slice name; /* In lower case; may be empty. */
    weir_slice text; /* As it was written. */
    weir_position position;
} weir_target;

typedef WEIR_VECTOR(weir_target) weir_targets;

/* What a target is compared with: one place; or all of an event's actions, tags or contents. */
typedef struct {
    weir_term term;      /* Only a place has one. */
    weir_term_set kinds; /* Itself, by any alias, and its classes. */
    weir_rfid_tags tags;
    bool knows_names;
    weir_slices names; /* The labels of its kinds, and the words of all but `term`; folded. */
} weir_profile;

typedef WEIR_VECTOR(weir_profile) weir_profiles;

const weir_slices *weir_profile_names(const weir_ontology *ontology, weir_profile *profile);
bool weir_profile_fits(const weir_ontology *ontology, weir_profile *profile,
                       const weir_target *target);

/* Adds the places that have a fence there. */
void weir_add_fenced_places(const weir_ontology *ontology, const weir_fences *fences,
                            const weir_location *location, weir_term_set *places);

/* As a notification has it; empty for WEIR_NO_TERM. */
weir_slice weir_place_name(weir_arena *arena, weir_term place);

/* A value as frames are compared: 2, "2" and 2.0 are one floor. */
weir_slice weir_frame_of(weir_arena *arena, weir_term value);
