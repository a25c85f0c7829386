/* The engine: a pure step from a state and an entry to outputs. It has no sockets, files, clock or
 * randomness, so `weir run`, `weir serve` and recovery all drive the same code. */
#pragma once

#include "engine/entry.h"

/* Read these fields freely; only a step may change them. */
typedef struct {
    weir_catalog catalog;
    weir_buffer knowledge; /* That of the last knowledge entry. */
    weir_limits limits;
    uint64_t broker;
    uint64_t sequence; /* The last event's. */
    weir_time clock;
    uint64_t cascade;           /* Counts the events that follow from no other. */
    weir_arena scratch;         /* For one step. */
    weir_arena cascade_scratch; /* For one event, and all that follows from it. */
} weir_engine;

/* Where a step's outputs go. Either function may be NULL. What they are given lasts for the call.
 */
typedef struct {
    void (*record)(void *context, const weir_entry *entry);
    void (*print)(void *context, weir_slice text);
    void *context;
} weir_sink;

typedef struct {
    size_t accepted, duplicates;
} weir_receipt;

weir_engine *weir_engine_create(void);
void weir_engine_destroy(weir_engine *engine);

/* Applies an entry and everything that follows from it. A failure changes nothing and puts out
 * nothing. `receipt` is for WEIR_ENTRY_PUBLISH, and may be NULL.
 *
 * Giving a fresh engine the entries that came out brings it to the same state. A replayed event
 * only moves state: what it caused is in the log too, and that is taken as the truth. */
weir_status weir_engine_step(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                             weir_receipt *receipt, weir_error *error);

/* The whole logical state: no addresses, term ids or indexes. See engine/snapshot.c. */
void weir_engine_save(const weir_engine *engine, weir_buffer *out);

/* Loads that into a fresh engine. After a failure the engine is only fit to be destroyed. */
weir_status weir_engine_load(weir_engine *engine, weir_slice bytes, weir_error *error);
