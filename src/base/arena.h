/* Memory that is released all at once: an event's, a request's, a definition's. */
#pragma once

#include "base/memory.h"
#include "base/slice.h"

#ifdef WEIR_SANITIZE
#include <sanitizer/asan_interface.h>
#define WEIR_POISON ASAN_POISON_MEMORY_REGION
#define WEIR_UNPOISON ASAN_UNPOISON_MEMORY_REGION
#else
#define WEIR_POISON(address, size) ((void)0)
#define WEIR_UNPOISON(address, size) ((void)0)
#endif

/* Starts zeroed. */
typedef struct {
    struct weir_arena_block *block; /* The newest; each points at the one before. */
    char *next;
    size_t room;
} weir_arena;

void weir_arena_extend(weir_arena *arena, size_t size);

/* Uninitialised, and aligned to 8 bytes. */
static inline void *weir_arena_allocate(weir_arena *arena, size_t size)
{
    const size_t padded = (size + 7) & ~(size_t)7;
    if (padded >= arena->room) weir_arena_extend(arena, padded);
    char *result = arena->next;
    arena->next += padded;
    arena->room -= padded;
    WEIR_UNPOISON(result, size);
    return result;
}

void *weir_arena_zeroed(weir_arena *arena, size_t count, size_t size);
void *weir_arena_duplicate(weir_arena *arena, const void *bytes, size_t size);

/* The results of these two are followed by a NUL, which their length does not count. */
weir_slice weir_arena_copy(weir_arena *arena, weir_slice text);
__attribute__((format(printf, 2, 3))) weir_slice weir_arena_format(weir_arena *arena,
                                                                   const char *format, ...);

/* Releases what was allocated since `mark`, which is a copy of the arena as it was then. */
void weir_arena_rewind(weir_arena *arena, weir_arena mark);

/* The bytes that it has taken from the heap. */
size_t weir_arena_size(const weir_arena *arena);

/* Releases everything, but keeps a block of modest size for the next use. */
void weir_arena_reset(weir_arena *arena);
void weir_arena_free(weir_arena *arena);

#define WEIR_ARENA_NEW(arena, type) ((type *)weir_arena_zeroed(arena, 1, sizeof(type)))

__attribute__((returns_nonnull)) void *weir_arena_double(weir_arena *arena, void *items,
                                                         size_t *capacity, size_t size);

/* Most vectors never have a second item, let alone a third. */
static inline void *weir_arena_grow(weir_arena *arena, void *items, size_t *capacity, size_t size)
{
    if (*capacity) return weir_arena_double(arena, items, capacity, size);
    *capacity = 2;
    return weir_arena_allocate(arena, 2 * size);
}

#define WEIR_ARENA_PUSH(arena, vector, ...)                                                        \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity) {                                               \
            (vector)->items = weir_arena_grow(arena, (vector)->items, &(vector)->capacity,         \
                                              sizeof *(vector)->items);                            \
        }                                                                                          \
        (vector)->items[(vector)->count] = __VA_ARGS__;                                            \
        (vector)->count++;                                                                         \
    } while (0)

typedef WEIR_VECTOR(weir_slice) weir_slices;

/* The index of the first that is equal, or else the count. */
static inline size_t weir_slices_find(const weir_slices *all, weir_slice wanted)
{
    size_t index = 0;
    while (index < all->count && !weir_slice_equal(all->items[index], wanted)) index++;
    return index;
}

static inline bool weir_slices_have(const weir_slices *all, weir_slice wanted)
{
    return weir_slices_find(all, wanted) < all->count;
}
