/* The machine's clocks. The layers below are handed the time, and so cannot include this. */
#pragma once

#include "base/calendar.h"

weir_time weir_wall_clock(void);

/* For pauses and patience, which a step of the wall clock must not stretch. */
weir_time weir_steady_clock(void);

/* The CPU time that the calling thread has used. */
weir_time weir_thread_clock(void);
