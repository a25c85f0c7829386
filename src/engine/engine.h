/* The engine: a pure step from a state and an entry to outputs. It has no sockets, files, clock or
 * randomness, so `weir run`, `weir serve` and recovery all drive the same code. */
#pragma once

#include "engine/entry.h"
#include "engine/share.h"

/* Read these fields freely; only a step may change them. */
typedef struct {
    weir_catalog catalog;
    weir_buffer knowledge;     /* That of the last knowledge entry. */
    bool is_knowledge_changed; /* The loaded knowledge may differ from that. */
    weir_contexts contexts;    /* Readers may fill its cache, which is no part of the state. */
    weir_ledger ledger;
    weir_limits limits;
    uint64_t broker;
    weir_term name;    /* The broker's IRI, which the dictionary holds; or WEIR_NO_TERM. */
    uint64_t sequence; /* The last event's. */
    weir_time clock;
    weir_time downtime;      /* How much of the clock has passed with the broker down. */
    uint64_t standing_count; /* How many have been logged. */

    uint64_t cascade; /* Counts the events that follow from no other. */
    /* The rest is no part of the state. */
    weir_share share; /* Its maker sets this. */
    bool is_linked;   /* It has, or has had, a link to another broker. The network sets this. */
    bool is_historic; /* As the last message was. */
    /* One step closes only so many windows. If it has left some, ticks close them. */
    weir_budget closing_budget;
    bool has_backlog;
    size_t closing_turn;
    weir_arena scratch;         /* For one step. */
    weir_arena cascade_scratch; /* For one event, and all that follows from it. */
} weir_engine;

/* Now, for one of the stream's twins. */
static inline weir_instant weir_engine_instant(const weir_engine *engine, const weir_stream *stream)
{
    return (weir_instant){engine->clock, engine->downtime + stream->outage};
}

/* Where a step's outputs go. What the functions are given lasts for the call. Any may be NULL, but
 * that an engine with a share needs `hand`, for what engine/errands.h has. */
typedef struct {
    void (*record)(void *context, const weir_entry *entry);
    void (*print)(void *context, weir_slice text);
    void *context;
    void (*hand)(void *context, uint32_t share, weir_slice errand);
} weir_sink;

typedef struct {
    size_t accepted, duplicates;
    uint64_t last_sequence; /* Of those that were accepted. */
    size_t rejected;        /* Events that it completed, and that went to `rejects`. */
    size_t pending;         /* Triples that wait for more from the same sender. */
} weir_receipt;

weir_engine *weir_engine_create(void);
void weir_engine_destroy(weir_engine *engine);

/* Applies an entry and everything that follows from it. A failure changes nothing and puts out
 * nothing. `receipt` is for WEIR_ENTRY_PUBLISH, and may be NULL.
 *
 * Giving a fresh engine the entries that came out, with NULL for `sink`, brings it to the same
 * state. A replayed event only moves state: what it caused is in the log too, and that is taken as
 * the truth. */
weir_status weir_engine_step(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                             weir_receipt *receipt, weir_error *error);

/* For a start, or a snapshot. It may be empty. */
void weir_engine_set_name(weir_engine *engine, weir_slice iri);

/* For the parts of a step: puts out an entry, which from then on cannot fail. */
void weir_engine_accept(weir_engine *engine, const weir_entry *entry, const weir_sink *sink);

/* The step for a WEIR_ENTRY_DEFINE, for use within another. */
weir_status weir_engine_define(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                               weir_error *error);

/* The whole logical state: no addresses, term ids or indexes. See engine/snapshot.c. */
void weir_engine_save(const weir_engine *engine, weir_buffer *out);

/* Loads that into a fresh engine. After a failure the engine is only fit to be destroyed. */
weir_status weir_engine_load(weir_engine *engine, weir_slice bytes, weir_error *error);
