/* The engine made durable: its outputs go to the log, and a snapshot and the log bring it back.
 *
 * Entries are applied one by one and committed together. Nobody may be told of an entry's effects
 * before the commit. If that fails, the engine is ahead of the log, so the store throws it away and
 * recovers: pointers into the engine do not outlast a commit or maintenance. */
#pragma once

#include "store/log.h"
#include "store/snapshot_file.h"

typedef struct {
    weir_disk *disk;
    uint64_t new_broker;            /* A random id, for a store that does not exist yet. */
    void (*print)(weir_slice text); /* For rules that print; may be NULL. */
    /* In place of `disk`, for a store that keeps nothing: see weir_store_front. */
    weir_status (*apply)(void *context, weir_entry *entry, weir_receipt *receipt,
                         weir_error *error);
    void *context;
} weir_store_options;

typedef struct {
    uint64_t commits, snapshots, failures;
    uint64_t expired; /* Events that retention has dropped, once for each stream they were on. */
} weir_store_counters;

/* Read these fields freely. */
typedef struct {
    weir_store_options options;
    weir_engine *engine; /* NULL while recovery keeps failing; `failure` then says why. */
    weir_error failure;
    weir_log log;
    weir_snapshot_file snapshot;
    size_t backup_count; /* Those under way. Retention waits for them, as for catching up. */
    uint64_t free_bytes;
    weir_store_counters counters;
    /* Called after a commit for each track that has new events. May be NULL. */
    void (*grew)(void *context, uint64_t stream);
    /* Called before the engine is thrown away. May be NULL. */
    void (*unloading)(void *context);
    /* Called before the segments below that number are dropped, which a failure puts off. May be
     * NULL. */
    weir_status (*dropping)(void *context, uint64_t first_kept, weir_error *error);
    void *context;
    uint64_t caught_up_at; /* The last sequence number after the last turn of catching up. */
} weir_store;

/* A folder that anyone else may have left needs weir_check_usable first. */
weir_status weir_store_open(const weir_store_options *options, weir_store **store,
                            weir_error *error);

/* A store whose log is elsewhere. It takes over the engine, leaves each entry to `options->apply`,
 * and never has anything to commit. It is not to be maintained. */
weir_store *weir_store_front(const weir_store_options *options, weir_engine *engine);

/* Drops whatever is not committed. Take a snapshot first, for a clean stop. */
void weir_store_close(weir_store *store);

/* Fails if the store has no engine. */
weir_status weir_store_check(const weir_store *store, weir_error *error);

/* Fails if the disk lacks room for more input, its results and a snapshot. */
weir_status weir_store_check_room(const weir_store *store, weir_error *error);

/* See weir_engine_step. */
weir_status weir_store_apply(weir_store *store, weir_entry *entry, weir_receipt *receipt,
                             weir_error *error);

/* Makes the stream, if it is one that weir_catalog_implies. */
weir_status weir_store_imply(weir_store *store, weir_slice name, weir_error *error);

static inline bool weir_store_has_pending(const weir_store *store)
{
    return store->log.pending.length > 0;
}

weir_status weir_store_commit(weir_store *store, weir_error *error);

/* Undoes all that is not committed, by recovering. */
void weir_store_roll_back(weir_store *store);

/* These two need everything committed. Maintenance rolls the log, takes snapshots and applies
 * retention as they fall due, or tries again to recover. It is cheap when nothing is due. */
weir_status weir_store_snapshot(weir_store *store, weir_error *error);
weir_status weir_store_maintain(weir_store *store, weir_time now, weir_error *error);

static inline bool weir_store_is_catching_up(const weir_store *store)
{
    return store->engine && store->engine->catalog.catching_up.count;
}

/* Gives one such subscription a bounded part of the past. It needs everything committed, and leaves
 * more to commit, even if it fails. Retention waits for it, unless the disk is nearly full. */
weir_status weir_store_catch_up(weir_store *store, weir_time now, weir_error *error);

uint64_t weir_store_log_size(const weir_store *store);

/* Appends the places of up to `count_max` of a stream's committed events after a sequence number;
 * unless `watcher` is empty, those on its track. Fails with WEIR_GONE if retention has taken one of
 * the stream's. */
weir_status weir_store_find(const weir_store *store, weir_stream_id stream, weir_slice watcher,
                            uint64_t after, size_t count_max, weir_log_places *places,
                            weir_error *error);
