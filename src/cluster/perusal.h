/* One reader's way through a track of all the partitions' logs. It keeps each partition's order,
 * and merges them by the clock.
 *
 *     cursor   the cluster's id:8 hex digits, then in base64url, for each partition:
 *              twice the offset, plus 1 if this follows:count [events passed in that record:count]
 */
#pragma once

#include "cluster/shelf.h"

typedef struct {
    int64_t offset;
    uint64_t ordinal;
    int64_t end;   /* It reads no further. */
    bool is_asked; /* Its answer has yet to end. */
} weir_bookmark;

typedef enum {
    WEIR_FROM_OLDEST,
    WEIR_FROM_NOW,
    WEIR_FROM_CURSOR,
    WEIR_UNDER_WAY
} weir_perusal_start;

typedef struct {
    weir_shelf *shelf;
    uint64_t broker, track;
    weir_stream_id stream;
    WEIR_VECTOR(weir_bookmark) marks;
    weir_perusal_start start;
    bool follows;        /* Else it ends where the logs did when it began. */
    uint64_t step_count; /* Grows as it gets on. */
    weir_bookmark *last; /* That of the last event. */
} weir_perusal;

/* Fill in the fields above `marks` first, and `follows`. `cursor` may be empty, or "now". Unless
 * this fails, it must be closed. */
weir_status weir_perusal_open(weir_perusal *perusal, uint32_t partition_count, weir_slice cursor,
                              weir_error *error);
void weir_perusal_close(weir_perusal *perusal);

/* False while it must wait for the shelf. Nothing below may be called before. */
bool weir_perusal_begin(weir_perusal *perusal);

typedef enum { WEIR_HAS_EVENT, WEIR_AT_END, WEIR_MUST_WAIT } weir_perusal_state;

/* The event points into `arena` and a page. Fails with WEIR_GONE if retention has overtaken it. */
weir_status weir_perusal_next(weir_perusal *perusal, weir_arena *arena, weir_event *event,
                              weir_perusal_state *state, weir_error *error);

/* Makes the last event the next again. */
static inline void weir_perusal_step_back(weir_perusal *perusal)
{
    perusal->last->ordinal--;
}

/* As weir_perusal_next, for the answers to a question, from the partitions whose marks are
 * `is_asked`. Each is left just after its answer. */
weir_status weir_perusal_next_answer(weir_perusal *perusal, uint64_t question, weir_arena *arena,
                                     weir_event *event, weir_perusal_state *state,
                                     weir_error *error);

void weir_perusal_put_cursor(const weir_perusal *perusal, weir_buffer *out);
