/* The numbers and strings that stored data is made of.
 *
 *     count    7 bits a byte, lowest first; the top bit says that more follow
 *     signed   a count of 2n for n >= 0, and of -2n - 1 for n < 0
 *     word     8 bytes, lowest first
 *     bytes    a count, then that many bytes
 */
#pragma once

#include "base/buffer.h"

enum { WEIR_COUNT_SIZE_MAX = 10 };

/* For writers that have reserved the room themselves. Returns the end. */
static inline char *weir_write_count(char *out, uint64_t count)
{
    for (; count >= 0x80; count >>= 7) *out++ = (char)(count | 0x80);
    *out = (char)count;
    return out + 1;
}

static inline uint64_t weir_fold_sign(int64_t value)
{
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static inline void weir_encode_count(weir_buffer *out, uint64_t count)
{
    const char *end = weir_write_count(weir_buffer_reserve(out, WEIR_COUNT_SIZE_MAX), count);
    out->length = (size_t)(end - out->data);
}

static inline void weir_encode_signed(weir_buffer *out, int64_t value)
{
    weir_encode_count(out, weir_fold_sign(value));
}

static inline void weir_encode_bytes(weir_buffer *out, weir_slice bytes)
{
    weir_encode_count(out, bytes.length);
    weir_put(out, bytes);
}

void weir_encode_word(weir_buffer *out, uint64_t word);

/* The lowest `size` bytes of a number, lowest first. */
void weir_store_fixed(char *bytes, uint64_t value, size_t size);
uint64_t weir_load_fixed(const char *bytes, size_t size);

/* A read past the end gives zero and sets `failed`, which stays set: check it once, afterwards. */
typedef struct {
    weir_slice rest;
    bool failed;
} weir_decoder;

uint64_t weir_decode_count(weir_decoder *in);
int64_t weir_decode_signed(weir_decoder *in);

/* A signed that is a time or a duration. It fails for one so large that sums could overflow. */
int64_t weir_decode_time(weir_decoder *in);

uint64_t weir_decode_word(weir_decoder *in);

/* Points into the decoder's input. */
weir_slice weir_decode_bytes(weir_decoder *in);

/* A count of things that follow. Each takes a byte or more, so a larger count fails at once. */
size_t weir_decode_length(weir_decoder *in);

void weir_decoder_fail(weir_decoder *in);
