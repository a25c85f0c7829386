/* Gives a published event its key, time and id, by its stream's definition. Nothing here reads or
 * changes any state. */
#pragma once

#include "engine/definition.h"

typedef struct {
    weir_time arrival;
    weir_time latest;           /* A later time is refused. */
    weir_slice source;          /* Such as "http". */
    weir_slice idempotency_key; /* May be empty. */
    uint64_t work;              /* The steps that following the paths may take. */
} weir_delivery;

/* Admits event `index` of the `count` in one message. An error has the position of the fault. */
weir_status weir_admit(weir_arena *arena, const weir_stream_spec *spec,
                       const weir_delivery *delivery, size_t index, size_t count, weir_event *event,
                       weir_error *error);

/* Sets the key and the twin from a term, unless it is absent, blank or empty. */
void weir_set_key(weir_arena *arena, weir_twin_template twin, weir_term key, weir_event *event);

/* The last step before the log: makes an id if there is none, names a blank root after the twin,
 * and sets the other blank nodes apart from every other event's. */
void weir_seal(weir_arena *arena, weir_origin origin, weir_event *event);
