/* A subscription's conditions, and the plain test of one event against them. */
#pragma once

#include "knowledge/classes.h"
#include "query/condition.h"
#include "rdf/event.h"

typedef enum { WEIR_BY_KEY, WEIR_BY_SOURCE, WEIR_BY_KIND, WEIR_METADATA_COUNT } weir_metadata;

typedef struct {
    weir_slice text;
    bool is_prefix;
} weir_text_pattern;

/* Every list that is not empty must have a member that fits. */
typedef struct {
    WEIR_VECTOR(weir_text_pattern) metadata[WEIR_METADATA_COUNT];
    weir_terms types;
    weir_condition condition; /* Its expression is NULL if there is none. */
} weir_filter;

/* An event under examination, with what has been worked out about it so far. */
typedef struct {
    const weir_event *event;
    const weir_quad_store *knowledge;
    weir_time now;
    weir_focus focus;
    weir_term_set classes;
    bool knows_classes;
    bool mismatched; /* Some filter met a value of the wrong type. */
} weir_sample;

weir_sample weir_sample_of(weir_arena *arena, const weir_event *event,
                           const weir_quad_store *knowledge, weir_time now);

/* Empty if the event has none. */
weir_slice weir_sample_metadata(const weir_sample *sample, weir_metadata field);

/* Those of the root and the twin, with their superclasses. */
const weir_term_set *weir_sample_classes(weir_sample *sample);

/* Also false if the budget runs out. */
bool weir_filter_matches(const weir_filter *filter, weir_sample *sample, weir_budget *budget);
