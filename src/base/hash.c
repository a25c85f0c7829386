#include "base/hash.h"

#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t weir_hash_seed;

/* The priority puts this before the constructor that hashes the vocabulary. */
__attribute__((constructor(101))) static void draw_seed(void)
{
    const char *random_bytes = (const char *)getauxval(AT_RANDOM);
    weir_hash_seed = weir_checksum((weir_slice){random_bytes, 16}, 0);
}

uint64_t weir_hash(weir_slice bytes)
{
    return weir_checksum(bytes, weir_hash_seed);
}

weir_digest weir_digest_of(weir_slice bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data ? bytes.data : "", bytes.length);
    return (weir_digest){hash.high64, hash.low64};
}

uint64_t weir_checksum(weir_slice bytes, uint64_t salt)
{
    return XXH3_64bits_withSeed(bytes.data ? bytes.data : "", bytes.length, salt);
}
