/* The events of a stream that one reader has yet to take, kept from retention.
 *
 * They are in the log until their segment is about to be dropped. Then they are copied to spill
 * files of the reader's own, READER-LAST-COUNT.spill, where LAST is the last one's sequence number
 * and all three are hexadecimal. Each file is a head (store/files.h) that holds, up to the end:
 *
 *     arrival:signed home:count notes:bytes event:bytes
 */
#pragma once

#include "store/store.h"

typedef struct {
    uint64_t last, count, size;
} weir_spill_file;

/* Starts zeroed but for the first three fields. */
typedef struct {
    weir_store *store;
    uint64_t reader;       /* Names its files. */
    weir_stream_id stream; /* 0 if it has only what it is given to spill. */
    WEIR_VECTOR(weir_spill_file) files;
    /* The one file that is in memory: its last sequence number, its bytes and its events. */
    uint64_t loaded;
    weir_buffer room;
    WEIR_VECTOR(struct weir_spilled) events;
} weir_backlog;

/* Finds its files. */
weir_status weir_backlog_open(weir_backlog *backlog, weir_error *error);
void weir_backlog_close(weir_backlog *backlog);

/* Removes the files of every reader that is not among these. */
void weir_backlog_sweep(weir_disk *disk, const uint64_t *readers, size_t count);

/* What it is given lasts for the call. It returns false to stop, and may not commit. */
typedef bool weir_backlog_visitor(void *context, const weir_event *event);

/* Visits up to `count_max` events after a sequence number, in order. */
weir_status weir_backlog_read(weir_backlog *backlog, uint64_t after, size_t count_max,
                              weir_backlog_visitor *visit, void *context, weir_error *error);

/* If it fails on a damaged file, the count has all of that file. */
weir_status weir_backlog_count(weir_backlog *backlog, uint64_t after, uint64_t *count,
                               weir_error *error);

uint64_t weir_backlog_spilled_size(const weir_backlog *backlog);

/* A part of the log to be spilled. */
typedef struct {
    weir_stream_id stream;
    uint64_t after;      /* It moves on as events are read. */
    uint64_t first_kept; /* The segment at which to stop. */
    uint64_t count_max;  /* Of the events to read. */
    /* Unless it is NULL, it chooses among them, and may change its copy. */
    bool (*keeps)(void *context, weir_arena *arena, weir_event *event);
    void *context;
    uint64_t count; /* Of those that have been spilled. */
} weir_spilling;

/* Durably. It passes over those that are spilled already. */
weir_status weir_backlog_spill(weir_backlog *backlog, weir_spilling *spilling, weir_error *error);

/* Removes the files that hold nothing after `done`, or that hold something after `end`. */
void weir_backlog_trim(weir_backlog *backlog, uint64_t done, uint64_t end);
