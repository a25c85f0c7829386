#include "connect/clocks.h"

#include <time.h>

static weir_time read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * WEIR_SECOND + now.tv_nsec / 1000;
}

weir_time weir_wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

weir_time weir_steady_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

weir_time weir_thread_clock(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
