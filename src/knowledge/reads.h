/* What a piece of work has asked of the knowledge base. It would come out the same again until a
 * triple that fits one of those patterns comes or goes. */
#pragma once

#include "rdf/graph.h"

/* A pattern's hash, with its places in the lowest bits. A clash costs only needless work. */
typedef uint64_t weir_read;

static inline weir_read weir_read_of(const weir_quad *like, weir_places places)
{
    return (weir_quad_hash(like, places) & ~(uint64_t)WEIR_SPO) | places;
}

static inline weir_places weir_read_places(weir_read read)
{
    return read & WEIR_SPO;
}

/* Starts zeroed but for `arena`. */
typedef struct {
    weir_arena *arena;
    WEIR_VECTOR(weir_read) all;
} weir_reads;

/* `reads` may be NULL. */
static inline void weir_reads_note(weir_reads *reads, weir_quad like)
{
    if (!reads) return;
    WEIR_ARENA_PUSH(reads->arena, &reads->all,
                    weir_read_of(&like, weir_quad_places(&like) & WEIR_SPO));
}
