/* An event under examination, with what has been worked out about it so far. */
#pragma once

#include "knowledge/draft.h"
#include "match/places.h"
#include "query/condition.h"
#include "rdf/event.h"

/* It must not move, nor the knowledge base change, while it is in use. */
typedef struct {
    weir_arena *arena;
    const weir_event *event;
    const weir_quad_store *knowledge;
    const weir_fences *fences; /* May be NULL, if no filter has an `area`. */
    weir_lexicon *lexicon;     /* May be NULL, and then names find no reader, and tags no class. */
    weir_term broker;          /* This one's name; may be WEIR_NO_TERM. */
    weir_reads *reads;         /* Notes what is asked of the knowledge base; may be NULL. */
    weir_time now;
    uint64_t work;        /* The steps that working out what the event entails may take. */
    bool may_have_axioms; /* Clear it if the event is known to have none. */

    bool mismatched;         /* Some filter met a value of the wrong type. */
    bool has_unknown_reader; /* Some filter looked for it, and the knowledge has none by that name.
                              */
    bool lacks_entailments;  /* They took too much work, and the event is taken as it is. */
    struct weir_sample_views *views;
} weir_sample;

weir_sample weir_sample_of(weir_arena *arena, const weir_event *event,
                           const weir_quad_store *knowledge, weir_time now);

/* The event's triples, and all that follow from them by the axioms. */
weir_focus *weir_sample_focus(weir_sample *sample);

weir_schema *weir_sample_schema(weir_sample *sample);

/* With the event's entailments as the default graph, and the knowledge base's graphs as the named
 * ones. */
weir_dataset *weir_sample_dataset(weir_sample *sample);

/* The same, but that a triple is there as often as the event has it, as in a JSON array. */
weir_dataset *weir_sample_bag(weir_sample *sample);

/* Those of the root and the twin, in the event or the knowledge base, with their superclasses. */
const weir_term_set *weir_sample_classes(weir_sample *sample);

/* The places that the event is in, and what they were found with. */
const weir_profiles *weir_sample_localities(weir_sample *sample);
const weir_ontology *weir_sample_ontology(weir_sample *sample);

typedef enum { WEIR_ITS_ACTIONS, WEIR_ITS_TAGS, WEIR_ITS_CONTENTS, WEIR_FACET_COUNT } weir_facet;

/* What `action`, `object` and `containing` look at. */
weir_profile *weir_sample_facet(weir_sample *sample, weir_facet facet);

/* What ?root and ?twin are. Where the event lacks one, it is a node that no graph has. */
weir_term weir_sample_root(weir_sample *sample);
weir_term weir_sample_twin(weir_sample *sample);

weir_terms weir_sample_values(weir_sample *sample, weir_path_start start, const weir_path *path,
                              weir_budget *budget);
