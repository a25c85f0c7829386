#include "engine/share.h"

#include "base/codec.h"

/* MurmurHash2, with Kafka's seed. */
uint32_t weir_share_of(weir_slice key, uint32_t count)
{
    const uint32_t factor = 0x5BD1E995;
    uint32_t hash = 0x9747B28C ^ (uint32_t)key.length;
    for (; key.length >= 4; key = weir_slice_after(key, 4)) {
        const uint32_t mixed = (uint32_t)weir_load_fixed(key.data, 4) * factor;
        hash = hash * factor ^ (mixed ^ mixed >> 24) * factor;
    }
    if (key.length) hash = (hash ^ (uint32_t)weir_load_fixed(key.data, key.length)) * factor;
    hash = (hash ^ hash >> 13) * factor;
    return ((hash ^ hash >> 15) & INT32_MAX) % count;
}
