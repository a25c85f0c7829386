/* Two kinds of hash: quick ones for tables, which differ from one process to the next so that
 * input cannot be made to collide, and stable ones for ids and checksums, which are stored. */
#pragma once

#include "base/slice.h"

/* Drawn before main() and constant after. No output may depend on it. */
extern uint64_t weir_hash_seed;

uint64_t weir_hash(weir_slice bytes);

static inline uint64_t weir_hash_pair(uint64_t a, uint64_t b)
{
    const __uint128_t product = (__uint128_t)(a ^ weir_hash_seed) * (b ^ 0x9E3779B97F4A7C15U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t weir_hash_word(uint64_t word)
{
    return weir_hash_pair(word, 0x632BE59BD9B4E019U);
}

static inline uint64_t weir_hash_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return weir_hash_word(bits);
}

typedef struct {
    uint64_t high, low;
} weir_digest;

weir_digest weir_digest_of(weir_slice bytes);
uint64_t weir_checksum(weir_slice bytes, uint64_t salt);

static inline bool weir_digest_equal(weir_digest a, weir_digest b)
{
    return a.high == b.high && a.low == b.low;
}
