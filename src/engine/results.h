/* Turns what a reasoner has concluded into events. */
#pragma once

#include "engine/definition.h"

typedef struct {
    const weir_definition *reasoner;
    weir_slice group;
    const weir_event *cause;
    weir_slice cause_stream;
    weir_budget *budget; /* For inheriting triples and following `key`. */
} weir_derivation;

/* The groups whose windows take the event. If `by` finds nothing, that is the one with no name. */
weir_slices weir_groups_of(weir_arena *arena, const weir_reasoning_spec *spec,
                           const weir_event *event, weir_budget *budget);

/* An event with no triples, and with the key that a result about the cause's root would have. */
weir_event weir_results_none(weir_arena *arena, const weir_derivation *derivation);

/* Appends one event for each subject among `facts`. The events, and the facts within each, come in
 * an order that depends only on which facts there are. If the budget runs out, it appends nothing
 * and returns false. */
bool weir_results_append(weir_arena *arena, const weir_derivation *derivation, weir_graph *facts,
                         weir_events *events);
