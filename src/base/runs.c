#include "base/runs.h"

static size_t run_bytewise(const weir_byte_class *class, weir_slice text)
{
    size_t length = 0;
    while (length < text.length && weir_class_has(class, text.data[length])) length++;
    return length;
}

size_t (*weir_run_length)(const weir_byte_class *class, weir_slice text) = run_bytewise;

#ifdef __x86_64__
#include <immintrin.h>

/* A bit for each byte that is not in the class. A shuffle gives 0 for a byte from 0x80 up. */
__attribute__((target("avx2"))) static inline uint32_t outsiders(const weir_byte_class *class,
                                                                 __m256i bytes)
{
    const __m256i rows =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)class->by_low_nibble));
    const __m256i bits = _mm256_set1_epi64x((long long)0x8040201008040201U);
    const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
    const __m256i found =
        _mm256_and_si256(_mm256_shuffle_epi8(rows, bytes), _mm256_shuffle_epi8(bits, high));
    const int missing = _mm256_movemask_epi8(_mm256_cmpeq_epi8(found, _mm256_setzero_si256()));
    return (uint32_t)(class->has_high_bytes ? missing & ~_mm256_movemask_epi8(bytes) : missing);
}

/* The last load overlaps the one before, so that it stays within the text. */
__attribute__((target("avx2"))) static size_t run_with_avx2(const weir_byte_class *class,
                                                            weir_slice text)
{
    if (text.length < 32) {
        if (text.length < 16) return run_bytewise(class, text);
        const size_t second = text.length - 16;
        const uint32_t stops =
            outsiders(class, _mm256_loadu2_m128i((const __m128i *)(text.data + second),
                                                 (const __m128i *)text.data));
        return (size_t)__builtin_ctz((stops & 0xFFFF) | stops >> 16 << second | 1U << text.length);
    }
    for (size_t at = 0;; at = at + 64 <= text.length ? at + 32 : text.length - 32) {
        const uint32_t stops =
            outsiders(class, _mm256_loadu_si256((const __m256i *)(text.data + at)));
        if (stops) return at + (size_t)__builtin_ctz(stops);
        if (at + 32 == text.length) return text.length;
    }
}

__attribute__((constructor(101))) static void choose_instructions(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2")) weir_run_length = run_with_avx2;
}
#endif
