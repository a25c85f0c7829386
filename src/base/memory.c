#include "base/memory.h"

#include <stdio.h>

void *weir_allocated(void *block)
{
    if (block) return block;
    fputs("weir: out of memory; all that was acknowledged is in the log\n", stderr);
    _Exit(EXIT_FAILURE);
}

void *weir_allocate(size_t size)
{
    return weir_allocated(malloc(size ? size : 1));
}

void *weir_allocate_zeroed(size_t count, size_t size)
{
    return weir_allocated(calloc(count ? count : 1, size));
}

void *weir_reallocate(void *block, size_t count, size_t size)
{
    return weir_allocated(reallocarray(block, count ? count : 1, size));
}

void weir_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1) qsort(items, count, size, compare);
}

void *weir_vector_grow(void *items, size_t *capacity, size_t size)
{
    *capacity = *capacity ? *capacity * 2 : 4;
    return weir_reallocate(items, *capacity, size);
}
