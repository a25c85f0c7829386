/* The definitions, the loaded knowledge, the contexts and the limits, as every engine gets them.
 *
 * They are entries in a topic of one partition. Every engine applies them in that order, so each
 * comes to the same verdict on them and to the same stream ids, with no lock. An entry there is a
 * decree, and is known by its position: the offset past its last piece.
 *
 * A decree has a cut: where each stream's partitions ended when it was made. A partition applies it
 * just when it has taken all before that, so an event meets the definitions of its own time.
 *
 * From time to time a checkpoint sums up those before it. Once every partition has a snapshot that
 * is past them they are revoked, and Kafka's compaction removes them.
 *
 *     document (cluster/pieces.h)   0:count cut:bytes entry; or for a checkpoint:
 *                                   the last position in it:count engine's state
 *     cut                           up to the end: topic:bytes, then each partition's offset:count
 */
#pragma once

#include "cluster/fitness.h"
#include "cluster/pieces.h"
#include "cluster/tap.h"

typedef struct {
    weir_document document;
    int64_t sums_up_to; /* 0 unless it is a checkpoint. */
    weir_slice cut, content;
} weir_decree;

/* Starts zeroed, and must not move. */
typedef struct {
    weir_tap tap;
    weir_drain drain;
    weir_documents unfinished;
    WEIR_VECTOR(weir_decree) decrees; /* Those that have been read and not revoked, in order. */
    int64_t next_offset;              /* Once it has first caught up; else 0. */
    /* For a reader that no revoking waits for, and that frees what it has applied by itself. */
    bool ignores_revoking;
} weir_control;

void weir_control_open(weir_control *control, weir_courier *reader);
void weir_control_close(weir_control *control);

/* Reads all that was in the topic when it was called. Reading fails with WEIR_GONE if it has been
 * away for so long that compaction has overtaken it. */
weir_status weir_control_catch_up(weir_control *control, weir_courier *plain, weir_error *error);

/* Frees the decrees that have been read. */
void weir_control_forget(weir_control *control);

/* The first decree after a position that is no checkpoint; or NULL. */
const weir_decree *weir_control_next(const weir_control *control, int64_t position);

/* The last checkpoint; or NULL. */
const weir_decree *weir_control_checkpoint(const weir_control *control);

/* A new engine that has all of them. The caller destroys it, whatever is returned. */
weir_status weir_control_build(const weir_control *control, weir_engine **engine,
                               weir_error *error);

/* Waits until Kafka has it. */
weir_status weir_control_propose(weir_courier *plain, const weir_catalog *catalog,
                                 const weir_entry *entry, int64_t *position, weir_error *error);

typedef struct {
    weir_error verdict; /* The engine's, which may be WEIR_OK. */
    weir_need need;     /* The greatest of its definitions'. */
    bool rewires;       /* It may have done more than add subscriptions that send nowhere. */
    bool adds_monitor;
    bool touches_inputs; /* It may have made or removed a plain stream, or any other. */
} weir_ruling;

/* Applies it as in a replay, so that monitors judge it only at the next step. Afterwards the
 * catalog's generation is its position. Fails only for one that this weir cannot read. */
weir_status weir_decree_apply(const weir_decree *decree, weir_engine *engine, weir_time clock,
                              weir_ruling *ruling, weir_error *error);

/* Writes a checkpoint if one is due, and revokes what it sums up as far as `safe_position`. */
weir_status weir_control_compact(const weir_control *control, weir_courier *plain,
                                 int64_t safe_position, weir_error *error);
