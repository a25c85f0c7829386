/* A TRS change event with its resource inline, as one flat graph: the way that Eclipse Lyo sends
 * changes over MQTT. */
#pragma once

#include "rdf/event.h"

typedef struct {
    weir_term name;    /* The change event's IRI. */
    weir_term changed; /* The resource's. */
    uint64_t order;
    bool is_deletion;
} weir_trs_change;

/* Whether the triple says that its subject is a change event, and if so of which kind. */
bool weir_trs_is_change(const weir_quad *triple, bool *is_deletion);

/* That of an event from the log, less what has changed. Its name is not given out again even after
 * a restore, though its order is. */
weir_trs_change weir_trs_change_of(weir_arena *arena, uint64_t broker, const weir_event *event);

/* Appends its three triples. */
void weir_trs_describe(weir_arena *arena, const weir_trs_change *change, weir_graph *graph);

/* Takes the change event out of the graph, and leaves it as the event's kind, id and resource. */
weir_status weir_trs_unwrap(weir_arena *arena, weir_event *event, weir_error *error);
