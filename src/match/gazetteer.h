/* Looks at a subscription's targets from the top, as its author means them: to catch a mistake when
 * it is made, and to say what it stands for. */
#pragma once

#include "match/filter.h"

/* Starts zeroed but for the first three fields. The store must not change while it is in use. */
typedef struct {
    weir_arena *arena;
    const weir_quad_store *store;
    weir_lexicon *lexicon;
    struct weir_gazetteer_views *views;
} weir_gazetteer;

/* Its work is bounded only by the size of the knowledge. */
const weir_ontology *weir_gazetteer_ontology(weir_gazetteer *gazetteer);

/* The things that a target names. `check` is WEIR_CHECK_AREA or one of the three after it. */
weir_terms weir_gazetteer_find(weir_gazetteer *gazetteer, weir_check check,
                               const weir_target *target);

/* Fails for a name that nothing has, with the nearest, and for one that several things have. */
weir_status weir_gazetteer_check(weir_gazetteer *gazetteer, weir_check check,
                                 const weir_target *target, weir_error *error);

/* What an area names, and what is of that class. */
weir_term_set weir_gazetteer_places(weir_gazetteer *gazetteer, const weir_target *area);

/* Those of them which have a geometry, or a part that has. */
weir_terms weir_gazetteer_list(weir_gazetteer *gazetteer, const weir_target *area);

/* The first of those places whose geometry is not in degrees, or WEIR_NO_TERM. */
weir_term weir_gazetteer_find_off_earth(weir_gazetteer *gazetteer, const weir_terms *places,
                                        const weir_fences *fences);
