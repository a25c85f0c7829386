/* What every source does, whatever its protocol: it reads messages into its stream, sends the bad
 * ones to `rejects`, and tries again after a failure. */
#pragma once

#include "connect/http.h"
#include "engine/reception.h"

typedef enum {
    WEIR_SOURCE_DOWN,
    WEIR_SOURCE_CATCHING_UP, /* It receives, but what it missed may still be on its way. */
    WEIR_SOURCE_CURRENT,
} weir_source_state;

/* A message. Any part may be empty. */
typedef struct {
    weir_slice bytes, media_type, topic;
    weir_slice url;             /* That it was found at, which makes it one whole event. */
    weir_slice id;              /* Of an event that gives itself none. */
    weir_slice idempotency_key; /* Within its topic. */
    weir_slice key;             /* Of an event that gives itself none. */
} weir_arrival;

/* Unpacks it and reads it. It fills in the reception's text, base and `is_whole`. */
weir_status weir_arrival_read(weir_engine *engine, weir_reception reception,
                              const weir_arrival *arrival, weir_entry *entry, weir_error *error);

typedef void weir_continuation(weir_connector *source);

typedef struct weir_inflow {
    weir_source_state state;
    uint64_t message_count, rejected_count, repeat_count;
    /* See connect/taking.c. */
    weir_arena arena, scratch;
    weir_arrival arrival;
    WEIR_VECTOR(weir_arrival) fetched;
    weir_continuation *then;
    bool is_refetching;
    unsigned attempt_count; /* Failed ones, at the message or the member at hand. */
} weir_inflow;

/* ---- For drivers. After `fail`, the driver has been stopped and its state is zeroed. */

void weir_source_set_state(weir_connector *source, weir_source_state state);
void weir_source_fail(weir_connector *source, const weir_error *error);

/* The same, but that the driver keeps its state, and is started again. */
void weir_source_pause(weir_connector *source, const weir_error *error);

/* Counts a failed attempt at one message, and says if it has had its last. */
bool weir_source_gives_up(weir_connector *source);

/* Applies the message, after fetching what it links to, or rejects it. Then it calls `then`, unless
 * it has had to fail the source. Either may be before it returns. */
void weir_source_take(weir_connector *source, const weir_arrival *arrival, weir_continuation *then);

/* The steps of that. An entry that has been read is good until the engine next changes. */
weir_status weir_source_read(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                             bool is_resource, weir_entry *entry, weir_error *error);

/* These two give false if they have had to fail the source. The first rejects what the stream
 * refuses. */
bool weir_source_publish(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                         weir_entry *entry);
bool weir_source_reject(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                        const weir_error *why);

/* Makes the event one about that resource, and starts its paths there if it is described. */
void weir_event_set_resource(weir_event *event, weir_term resource);

/* ---- For the hub */

void weir_source_open(weir_connector *source);
void weir_source_close(weir_connector *source);
void weir_source_turn(weir_connector *source);
void weir_source_refetch(weir_connector *source);
void weir_source_describe(weir_connector *source, weir_connector_report *report);

/* Fails while its stream can take nothing. */
weir_status weir_source_check_stream(const weir_connector *source, weir_error *error);
