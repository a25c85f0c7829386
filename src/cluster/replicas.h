/* Replicas of the twins that other partitions have, from a compacted topic. A second one has only
 * their classes and axioms, which is all that `type` needs, and which seldom change.
 *
 *     key     the stream's name, "/", the twin's key
 *     value   version:count the stream's generation:count triples; a tombstone if it is gone
 */
#pragma once

#include "cluster/mail.h"
#include "cluster/tap.h"

typedef struct {
    weir_mail *mail;
    const weir_member *node;
    uint32_t partition;
    weir_table
        *reported; /* What was last said of each twin's classes. Its items need only free(). */
    weir_arena *scratch;
} weir_reporter;

/* Puts a twin's present state, or its end, in the mail. */
void weir_replicas_report(const weir_reporter *reporter, const weir_stream *stream, weir_slice key);

/* Starts zeroed but for the first three fields, and must not move. */
typedef struct {
    /* Gives each engine in turn, then NULL. */
    weir_engine *(*engine_at)(void *context, size_t index);
    /* A record follows a decree that one of them has yet to obey. Unless it does so now, it misses
     * that. */
    weir_status (*is_ahead)(void *context, weir_error *error);
    void *context;
    weir_topic topic;
    weir_drain drain;     /* It has no queue while they are closed. */
    weir_extent *extents; /* Of the partitions, when it was opened. */
} weir_replicas;

/* Empties the engines of them. */
void weir_replicas_drop(const weir_replicas *replicas);

/* Starts to read them from the first. */
weir_status weir_replicas_open(weir_replicas *replicas, weir_topic which, weir_courier *reader,
                               weir_courier *plain, weir_error *error);
void weir_replicas_close(weir_replicas *replicas);

/* Whether it has read all that there was when it was opened. */
bool weir_replicas_are_loaded(const weir_replicas *replicas);
