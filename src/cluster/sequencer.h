/* Puts the errands that come to a partition from all the others back in the order of the events
 * that they follow from.
 *
 * Each published event has a rank: its node's clock in nanoseconds, made to rise. An errand has the
 * rank of its event, the time when it was made, and its hop: how many held errands lie between the
 * two. Every partition sends heartbeats. For each hop, one gives a time before which its sender has
 * made all of that hop that can follow from what had been published. Once all heartbeats are past
 * the making of an errand, nothing of a lower rank can still come, and it is due. */
#pragma once

#include "base/calendar.h"
#include "base/codec.h"
#include "cluster/spec.h"

/* Later hops count as the last, and are in order only by chance. */
enum { WEIR_HOP_COUNT = 3 };

static inline uint64_t weir_rank_after(uint64_t last, weir_time clock)
{
    const uint64_t own = clock > 0 ? (uint64_t)clock * 1000 : 0;
    return own > last ? own : last + 1;
}

/* A WEIR_ITEM_ERRAND. */
typedef struct {
    unsigned hop;
    uint64_t rank;
    weir_time made_at;
    weir_slice errand;
} weir_dispatch;

void weir_encode_dispatch(weir_buffer *out, const weir_dispatch *dispatch);
weir_dispatch weir_decode_dispatch(weir_decoder *in);

typedef struct {
    weir_dispatch dispatch; /* Its errand is its own, on the heap. */
    uint64_t serial;
} weir_held;

/* Starts zeroed. */
typedef struct {
    WEIR_VECTOR(weir_held) held[WEIR_HOP_COUNT];
    weir_time heard[WEIR_PARTITIONS_MAX][WEIR_HOP_COUNT]; /* From each sender. It is not saved. */
    uint64_t serial;
    size_t size;
} weir_sequencer;

void weir_sequencer_free(weir_sequencer *sequencer);
void weir_sequencer_hold(weir_sequencer *sequencer, const weir_dispatch *dispatch);

/* The earliest of all senders' heartbeats. */
weir_time weir_sequencer_mark(const weir_sequencer *sequencer, unsigned hop, uint32_t sender_count);

/* Puts the hop's in order, and says how many of the first are due by that mark. */
size_t weir_sequencer_sort(weir_sequencer *sequencer, unsigned hop, weir_time mark);

/* Frees so many of the first, once they have been sorted. */
void weir_sequencer_drop(weir_sequencer *sequencer, unsigned hop, size_t count);

/*     up to the end: dispatch:bytes */
void weir_sequencer_save(const weir_sequencer *sequencer, weir_buffer *out);
void weir_sequencer_load(weir_sequencer *sequencer, weir_decoder *in);
