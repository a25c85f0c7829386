/* Where in the log each stream's events are.
 *
 * The places in the segment that is being written are in memory. When it is sealed they move to
 * NNNNNNNN.index, and memory keeps only where each stream's run of them starts:
 *
 *     head (store/files.h)   salt:word segment size:count last clock:signed
 *                            count, then for each stream: id:count places:count last sequence:count
 *     place ...              | sequence: 6 | offset: 6 | checksum: 4 |
 *
 * An index can always be made again from its segment. The file `retention` cannot: it says what
 * has been dropped, which is how a reader learns that it has missed something.
 *
 *     head                   first segment kept:count
 *                            count, then for each stream: id:count last sequence dropped:count
 */
#pragma once

#include "base/calendar.h"
#include "base/table.h"
#include "store/disk.h"

typedef struct {
    uint64_t sequence, segment, offset;
} weir_log_place;

typedef WEIR_VECTOR(weir_log_place) weir_log_places;

/* For sorting, by sequence number. */
int weir_log_place_compare(const void *a, const void *b);

typedef struct {
    uint64_t number, size;
    weir_time last_clock; /* Of its last event; 0 if it has none. */
} weir_segment;

typedef struct weir_track weir_track;

#define WEIR_WATCHER_TRACK (UINT64_C(1) << 63)

/* Each watcher's part of a stream has a track too, under this in place of a stream's id. It keeps
 * no record of what retention has dropped, and two watchers may share one. */
static inline uint64_t weir_watcher_track(uint64_t stream, weir_slice watcher)
{
    return weir_checksum(watcher, stream) | WEIR_WATCHER_TRACK;
}

/* Starts zeroed but for the first two fields. */
typedef struct {
    weir_disk *disk;
    uint64_t salt;
    weir_table by_stream;
    WEIR_VECTOR(weir_track *) open; /* Those with places in memory. */
    WEIR_VECTOR(struct weir_new_place) uncommitted;
} weir_tracks;

void weir_tracks_free(weir_tracks *tracks);

/* The place is hidden until the next weir_tracks_commit. */
void weir_tracks_add(weir_tracks *tracks, uint64_t stream, weir_log_place place);

/* Calls `grew`, unless it is NULL, once or more for each track that has new places. */
void weir_tracks_commit(weir_tracks *tracks, void (*grew)(void *context, uint64_t stream),
                        void *context);

/* Writes the index of the segment that the places in memory are in. Nothing can be found there
 * until the second call has given it its name. */
weir_status weir_tracks_seal(weir_tracks *tracks, const weir_segment *segment, weir_error *error);
weir_status weir_tracks_publish(const weir_tracks *tracks, uint64_t segment, weir_error *error);

/* Loads the index of the next sealed segment, and sets its `last_clock`. False if there is no
 * sound index of all of it. One that has lost its end keeps its index, so readers hear of the loss.
 */
bool weir_tracks_load(weir_tracks *tracks, weir_segment *segment);

/* Fails if the segment is shorter than its index says, which its own bytes need not show. */
weir_status weir_tracks_check_size(const weir_tracks *tracks, const weir_segment *segment,
                                   weir_error *error);

/* Fails if the index has a byte that is not as it was written. */
weir_status weir_tracks_check(const weir_tracks *tracks, uint64_t segment, weir_error *error);

/* Appends up to `count_max` of a stream's places after a sequence number. */
weir_status weir_tracks_find(const weir_tracks *tracks, uint64_t stream, uint64_t after,
                             size_t count_max, weir_log_places *places, weir_error *error);

/* The same for the last ones before a sequence number, still oldest first. */
weir_status weir_tracks_find_before(const weir_tracks *tracks, uint64_t stream, uint64_t before,
                                    size_t count_max, weir_log_places *places, weir_error *error);

/* How many it has after a sequence number, with those that are yet to be committed. */
weir_status weir_tracks_count(const weir_tracks *tracks, uint64_t stream, uint64_t after,
                              uint64_t *count, weir_error *error);

/* The sequence number of the stream's last event that has been dropped; 0 if none has. */
uint64_t weir_tracks_last_dropped(const weir_tracks *tracks, uint64_t stream);

typedef struct {
    bool (*exists)(void *context, uint64_t stream); /* Those that do not are forgotten. */
    void *context;
} weir_stream_census;

/* Records, durably, that the segments before `first_kept` are gone. Adds to `place_count` the
 * places that were in them. */
weir_status weir_tracks_drop(weir_tracks *tracks, uint64_t first_kept, weir_stream_census census,
                             uint64_t *place_count, weir_error *error);

/* Loads that record. `first_kept` is 1 if there is none. */
weir_status weir_tracks_load_dropped(weir_tracks *tracks, uint64_t *first_kept, weir_error *error);
