/* Finds how far a run of bytes of one class goes, 32 at a time where the processor can. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

typedef struct {
    uint8_t by_low_nibble[16]; /* A bit for each high nibble of ASCII. */
    bool has_high_bytes;       /* Those from 0x80 up are all in it, or none. */
} weir_byte_class;

/* Sets of ASCII characters, to combine with | & ~ and give to WEIR_BYTE_CLASS. */
#define WEIR_BYTE(c) ((__uint128_t)1 << (c))
#define WEIR_BYTES(first, last) ((WEIR_BYTE(last) - WEIR_BYTE(first)) | WEIR_BYTE(last))

#define WEIR_BIT_(set, low, high) ((unsigned)((set) >> (16 * (high) + (low)) & 1) << (high))
#define WEIR_NIBBLE_(set, low)                                                                     \
    (WEIR_BIT_(set, low, 0) | WEIR_BIT_(set, low, 1) | WEIR_BIT_(set, low, 2) |                    \
     WEIR_BIT_(set, low, 3) | WEIR_BIT_(set, low, 4) | WEIR_BIT_(set, low, 5) |                    \
     WEIR_BIT_(set, low, 6) | WEIR_BIT_(set, low, 7))
#define WEIR_NIBBLES_(set, low)                                                                    \
    WEIR_NIBBLE_(set, low), WEIR_NIBBLE_(set, (low) + 1), WEIR_NIBBLE_(set, (low) + 2),            \
        WEIR_NIBBLE_(set, (low) + 3)
#define WEIR_BYTE_CLASS(set, has_high_bytes)                                                       \
    {                                                                                              \
        {WEIR_NIBBLES_(set, 0), WEIR_NIBBLES_(set, 4), WEIR_NIBBLES_(set, 8),                      \
         WEIR_NIBBLES_(set, 12)},                                                                  \
            has_high_bytes                                                                         \
    }

static inline bool weir_class_has(const weir_byte_class *class, char byte)
{
    const uint8_t c = (uint8_t)byte;
    return c < 0x80 ? class->by_low_nibble[c & 15] >> (c >> 4) & 1 : class->has_high_bytes;
}

/* How many bytes at the start of `text` are in the class. Chosen before main(). */
extern size_t (*weir_run_length)(const weir_byte_class *class, weir_slice text);
