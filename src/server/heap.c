#include "server/heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAPPED_MIN = 4 << 20, KEPT_MAX = 32 << 20, STEP = 16 << 20, LARGE = 2 * STEP };

static char *start, *end;

void weir_heap_prepare(void)
{
    /* Or each large request's memory would go back to the kernel, and be paged in again. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_MIN);
    mallopt(M_TRIM_THRESHOLD, KEPT_MAX);
    end = sbrk(0);
    start = end - (uintptr_t)end % (uintptr_t)getpagesize();
}

static bool is_capped(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* What the heap adds does not inherit the advice, and is given small pages if it is touched first.
 * So a large one grows in long steps, unless there is a cap that a step could overshoot. */
void weir_heap_advise(void)
{
    char *now = sbrk(0);
    if (!start || now == end || now - start < LARGE) return;
    end = now;
    if (!is_capped(RLIMIT_DATA) && !is_capped(RLIMIT_AS)) mallopt(M_TOP_PAD, STEP);
    madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
