/* The part of all keys that one engine has, when several work side by side. */
#pragma once

#include "base/slice.h"

/* Zeroed, it is the whole. With an index that is past the others, it has no key. */
typedef struct {
    uint32_t index, count;
} weir_share;

/* The share that a key is in: the partition that Kafka's Java producer would send it to. */
uint32_t weir_share_of(weir_slice key, uint32_t count);

static inline bool weir_share_has(weir_share share, weir_slice key)
{
    return !share.count || weir_share_of(key, share.count) == share.index;
}

/* Each counts its events on from here, so that no two give the same id or blank node. */
static inline uint64_t weir_share_first_sequence(weir_share share)
{
    return (uint64_t)share.index << 48;
}
