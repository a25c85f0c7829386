#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

void *weir_allocated(void *block)
{
    if (block) return block;
    fputs("weir: out of memory; all that was acknowledged is in the log\n", stderr);
    _Exit(EXIT_FAILURE);
}

/* A large block is mostly a table, read at random, where small pages make each read miss the TLB.
 * The advice covers all its pages, since a mapping that is split cannot be grown in place. */
static void *prefer_huge_pages(void *block, size_t size)
{
    enum { LARGE = 4 << 20 };
    if (size < LARGE) return block;
    const size_t offset = (uintptr_t)block % getauxval(AT_PAGESZ);
    madvise((void *)((uintptr_t)block - offset), offset + size, MADV_HUGEPAGE);
    return block;
}

void *weir_allocate(size_t size)
{
    return prefer_huge_pages(weir_allocated(malloc(size ? size : 1)), size);
}

void *weir_allocate_zeroed(size_t count, size_t size)
{
    return prefer_huge_pages(weir_allocated(calloc(count ? count : 1, size)), count * size);
}

void *weir_reallocate(void *block, size_t count, size_t size)
{
    return prefer_huge_pages(weir_allocated(reallocarray(block, count ? count : 1, size)),
                             count * size);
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
