/* Merges an event into a twin's state, property by property.
 *
 * Each quad of a state has, in the graph's place, the time of the event that set it. One without
 * an object records that the property was cleared then, so an older value cannot bring it back. */
#pragma once

#include "rdf/event.h"

typedef struct {
    weir_graph state;
    /* The event would change a value that is newer than it, or has only older values. */
    bool is_late;
} weir_merged;

/* Nested objects merge in turn; null and arrays replace. A quad of `state` without a time counts
 * as set at `state_time`. The `excused` values, the event's own time and id, never make it late. */
weir_merged weir_merge(weir_arena *arena, const weir_graph *state, weir_time state_time,
                       const weir_event *event, const weir_term excused[2]);
