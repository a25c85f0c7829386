/* A line on the terminal that shows how a long run is getting on. It appears only after a while,
 * and never if standard error is not a terminal. */
#pragma once

#include "cli/input.h"

typedef struct {
    bool is_wanted, is_shown;
    double started, next;
    unsigned call_count;
} weir_progress;

weir_progress weir_progress_start(void);

/* Cheap enough to call for every event. */
void weir_progress_update(weir_progress *progress, const weir_input *input, uint64_t event_count);

/* Call this before writing anything else to the terminal. */
void weir_progress_clear(weir_progress *progress);

/* On a clock that only goes forward. */
double weir_seconds_now(void);
void weir_sleep(double seconds);
