/* Heap memory and growable arrays.
 *
 * Allocation never returns NULL: when memory runs out the process says so and exits. Nothing is
 * acknowledged before it is in the log, so that is a crash like any other, and the next start
 * recovers from it. The limits in base/limits.h keep users' input from getting that far. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define WEIR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *weir_allocate(size_t size);
__attribute__((returns_nonnull)) void *weir_allocate_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *weir_reallocate(void *block, size_t count, size_t size);

/* For allocations that a library made: returns `block`, or exits if it is NULL. */
__attribute__((returns_nonnull)) void *weir_allocated(void *block);

/* Asks for memory that is soon to be used. The address need not be valid. */
static inline void weir_prefetch_line(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile(""); /* Or GCC drops a call of any function that does nothing else. */
}

/* Asks for all of a block at once, where reading it would wait for each line in turn. It need not
 * all be the caller's. */
static inline void weir_prefetch(const void *block, size_t size)
{
    for (size_t at = 0; at < size + 63; at += 64) weir_prefetch_line((const char *)block + at);
}

/* qsort, allowing the NULL of an empty array. */
void weir_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define WEIR_NEW(type) ((type *)weir_allocate_zeroed(1, sizeof(type)))

/* An array that starts zeroed. It grows on the heap with WEIR_PUSH, and then `items` is the
 * owner's to free, or in an arena with WEIR_ARENA_PUSH. Growing moves the items. */
#define WEIR_VECTOR(type)                                                                          \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

__attribute__((returns_nonnull)) void *weir_vector_grow(void *items, size_t *capacity, size_t size);

#define WEIR_PUSH(vector, ...)                                                                     \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity) {                                               \
            (vector)->items =                                                                      \
                weir_vector_grow((vector)->items, &(vector)->capacity, sizeof *(vector)->items);   \
        }                                                                                          \
        (vector)->items[(vector)->count] = __VA_ARGS__;                                            \
        (vector)->count++;                                                                         \
    } while (0)

/* Points `item` at each element in turn. The body must not grow the vector. */
#define WEIR_EACH(item, vector)                                                                    \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)

#define WEIR_SORT(vector, compare)                                                                 \
    weir_sort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)

/* Declares `place` as the first index of a sorted vector for which `is_before`, an expression of
 * `place`, is false; or else as its count. */
#define WEIR_BISECT(place, vector, is_before)                                                      \
    size_t place;                                                                                  \
    do {                                                                                           \
        size_t low = 0;                                                                            \
        for (size_t high = (vector)->count; low < high;) {                                         \
            (place) = low + (high - low) / 2;                                                      \
            if (is_before) {                                                                       \
                low = (place) + 1;                                                                 \
            } else {                                                                               \
                high = (place);                                                                    \
            }                                                                                      \
        }                                                                                          \
        (place) = low;                                                                             \
    } while (0)
