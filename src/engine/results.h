/* Turns what a reasoner has concluded into events. */
#pragma once

#include "engine/definition.h"

typedef struct {
    const weir_definition *reasoner;
    weir_slice group;
    const weir_event *cause;
    weir_slice cause_stream;
    uint64_t work; /* The steps that following the reasoner's `key` may take. */
} weir_derivation;

/* Appends one event for each subject among `facts`. The events, and the facts within each, come in
 * an order that depends only on which facts there are. */
void weir_results_append(weir_arena *arena, const weir_derivation *derivation, weir_graph *facts,
                         weir_events *events);
