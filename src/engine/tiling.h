/* `near`, where each engine has only a share of the keys.
 *
 *     the key's engine ---move---> its tile's engine ---sightings---> each watcher's engine
 *     (tile_moves.c)               (tiles.c)                          (watching.c)
 *
 * The first judges where the key stands. The second has the watchers in its tiles, and all that can
 * be seen in those and in a border of one reach around them. A watcher that crosses to another
 * engine's tile is told of by both for a moment, so the third keeps what each watcher has been told
 * and sends only the difference. Each watcher's notifications then come from one engine, in order.
 *
 * A stamp is a number that rises with each move of a key. A watcher's stay with a tile's engine has
 * the stamp of the move that began it, and opens with a list of all that it sees.
 *
 *     move        motive key:bytes stamp:count flags:count location portrait:bytes report:bytes
 *     sightings   motive opener:bytes stay:count, then up to the end:
 *                     watcher:bytes stay:count other:bytes stamp:count distance:count payload:bytes
 *     motive      id:bytes via:bytes late:count occasion:count time:signed
 *
 * A portrait, a report and a payload are events. An empty report is the portrait, and an empty
 * payload is the one before. `opener` is the watcher whose stay these open, if any. */
#pragma once

#include "engine/errands.h"
#include "engine/review.h"

typedef struct weir_tiling {
    weir_table residents; /* See tiles.c. */
    weir_grid watching, seen;
    weir_table watchers, acquaintances; /* See watching.c. */
} weir_tiling;

/* What a move, and all that it leads to, follows from. */
typedef struct {
    weir_slice id, via;
    bool is_late;
    weir_occasion occasion;
    weir_time time;
} weir_motive;

enum { WEIR_MOVE_IS_SEEN = 1, WEIR_MOVE_WATCHES = 2, WEIR_MOVE_HAS_SPOKEN = 4 };

typedef struct {
    weir_slice watcher, other, payload;
    uint64_t stay, stamp;
    weir_distance distance;
} weir_neighbour;

/* ---- tiling.c */

/* The monitor's, which is made if it has none. */
weir_tiling *weir_monitor_tiling(weir_monitor *monitor);

void weir_encode_motive(weir_buffer *out, const weir_motive *motive);
weir_motive weir_decode_motive(weir_decoder *in);

void weir_sightings_begin(weir_buffer *out, const weir_monitor *monitor, const weir_motive *motive,
                          weir_slice opener, uint64_t stay);
void weir_encode_neighbour(weir_buffer *out, const weir_neighbour *neighbour);
weir_neighbour weir_decode_neighbour(weir_decoder *in);

/* The engine that has the watchers at a known location. */
uint32_t weir_tiling_owner(const weir_monitor *monitor, weir_share share,
                           const weir_location *location);

/* ---- tile_moves.c */

/* For a key whose standing has just been recorded, or that has spoken. */
void weir_review_send_move(weir_review *review, const weir_monitor *monitor, const weir_stand *old,
                           const weir_stand *new, weir_time time);

/* ---- tiles.c, watching.c. The first two change nothing if `in` fails. */

void weir_tiles_take(weir_flow *flow, weir_monitor *monitor, const weir_entry *entry,
                     weir_decoder *in);
void weir_watch_take(weir_flow *flow, weir_monitor *monitor, const weir_entry *entry,
                     weir_decoder *in);

/* Queues an `enter` for each that the watcher with that key has been told is near, as it was last
 * told. */
void weir_watch_list(weir_flow *flow, weir_monitor *monitor, weir_slice key);

/*     count, then for each: key:bytes stay:count stamp:count flags:count location portrait:bytes */
void weir_tiles_save(const weir_tiling *tiling, weir_buffer *out);
void weir_tiles_load(weir_tiling *tiling, weir_decoder *in);
void weir_tiles_free(weir_tiling *tiling);

/*     count, then for each other: key:bytes stamp:count payload:bytes
 *     count, then for each watcher: key:bytes stay:count
 *         count, then for each other: key:bytes stamp:count distance:count */
void weir_watch_save(const weir_tiling *tiling, weir_buffer *out);
void weir_watch_load(weir_tiling *tiling, weir_decoder *in);
void weir_watch_free(weir_tiling *tiling);
