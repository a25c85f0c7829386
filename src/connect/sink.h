/* What every sink does, whatever its protocol: it takes a batch from its backlog, has its driver
 * send that, and moves its cursor by the outcome. One batch is under way at a time, which keeps the
 * order. */
#pragma once

#include "connect/http.h"

typedef enum {
    WEIR_DELIVERED,
    WEIR_UNREACHABLE, /* No event could have got through. */
    WEIR_DECLINED,    /* It may be for this event, and may pass. */
    WEIR_REFUSED,     /* It is for an event among these, and will not pass. */
} weir_fate;

typedef struct {
    size_t delivered_count; /* From the first. The fate is that of the rest. */
    weir_fate fate;
    const weir_error *error; /* Unless all were delivered. */
    weir_time wait;          /* What the other side has asked for; or 0. */
} weir_outcome;

/* ---- For drivers */

void weir_sink_conclude(weir_connector *sink, weir_outcome outcome);

/* The same, by the answer to a POST of the whole batch. */
void weir_sink_conclude_http(weir_connector *sink, const weir_response *response);

/* The same for the same parcels of the same sink, and for no others. */
weir_slice weir_sink_batch_id(const weir_connector *sink, weir_arena *arena,
                              const weir_parcels *parcels);

/* ---- For the hub */

void weir_sink_open(weir_connector *sink);
void weir_sink_close(weir_connector *sink);
void weir_sink_turn(weir_connector *sink);
void weir_sink_save(weir_connector *sink);
void weir_sink_describe(weir_connector *sink, weir_connector_report *report);
