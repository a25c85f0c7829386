/* One log for all streams: numbered segments of entries, of which the last is being written. */
#pragma once

#include "engine/entry.h"
#include "store/files.h"
#include "store/tracks.h"

/* Read these fields freely. */
typedef struct {
    weir_disk *disk;
    uint64_t salt; /* Drawn when the log is made. It is also the broker's id. */
    WEIR_VECTOR(weir_segment) segments;
    weir_tracks tracks;
    int file;              /* The last segment. */
    uint64_t head_size;    /* Of the last segment. */
    weir_time first_clock; /* Of the last segment's first event; 0 if it has none. */
    weir_buffer pending;   /* Appended since the last commit. */
    struct {
        uint64_t size;
        weir_file_name segment, copy; /* The latter is empty if the disk was full. */
    } torn;                           /* What was cut from the tail when it was opened. */
    struct {
        int file;
        uint64_t segment, offset;
        weir_buffer bytes;
    } window; /* What was last read. */
} weir_log;

typedef struct {
    uint64_t from_segment;
    weir_status (*apply)(void *context, weir_entry *entry, weir_error *error);
    void *context;
} weir_replay;

/* Opens the log, or makes one with `new_salt`. Cuts a torn tail, and fails at any other damage
 * that it meets. Whatever it returns, the log must be closed. */
weir_status weir_log_open(weir_log *log, weir_disk *disk, uint64_t new_salt, weir_replay replay,
                          weir_error *error);
void weir_log_close(weir_log *log);

/* Fails if retention has dropped a segment that a replay needs. */
weir_status weir_check_covered(const weir_disk *disk, uint64_t first_replayed, uint64_t first_kept,
                               weir_error *error);

static inline weir_segment *weir_log_last(const weir_log *log)
{
    return &log->segments.items[log->segments.count - 1];
}

/* In memory only. */
void weir_log_append(weir_log *log, const weir_entry *entry);

/* If either of these fails, the log must be closed and opened again. */

/* Writes and syncs all that was appended. Readers see it after weir_tracks_commit. */
weir_status weir_log_commit(weir_log *log, weir_error *error);

/* Starts a new segment. Nothing may be pending. */
weir_status weir_log_roll(weir_log *log, weir_error *error);

/* Drops the oldest segments, which must not include the last. See weir_tracks_drop. */
weir_status weir_log_drop(weir_log *log, size_t segment_count, weir_stream_census census,
                          uint64_t *place_count, weir_error *error);

/* Reads and checks one event, with its notes on `stream`, which may be 0. It points into `arena`,
 * and lasts until the next read. */
weir_status weir_log_read(weir_log *log, weir_log_place place, weir_stream_id stream,
                          weir_arena *arena, const weir_event **event, weir_error *error);

/* For store/recovery.c. */
weir_status weir_log_create_segment(weir_log *log, uint64_t number, weir_error *error);
void weir_log_track(weir_log *log, const weir_entry *entry, uint64_t offset);
void weir_log_remove_files(weir_log *log, uint64_t number);
