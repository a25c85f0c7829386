/* Which of a group's events its rules see.
 *
 * Each event gets a stamp, and is in the window while its stamp is above the horizon. A window
 * that does not slide never moves its horizon: it starts afresh instead. */
#pragma once

#include "base/calendar.h"

typedef enum {
    WEIR_WINDOW_ALL,
    WEIR_WINDOW_SIZE,
    WEIR_WINDOW_RANGE,
    WEIR_WINDOW_GAP
} weir_window_kind;

typedef struct {
    weir_window_kind kind;
    int64_t extent; /* In events or in microseconds. */
    bool sliding;
} weir_window;

typedef int64_t weir_stamp;

#define WEIR_STAMP_DEAD INT64_MIN
#define WEIR_STAMP_FOREVER INT64_MAX

/* Starts zeroed. */
typedef struct {
    int64_t event_count; /* Since the window started. */
    weir_time earliest, latest;
} weir_window_state;

typedef enum {
    WEIR_EVENT_JOINS,
    WEIR_EVENT_STARTS_WINDOW, /* Those before it have all left. */
    WEIR_EVENT_MISSED,        /* It is too old, and changes nothing. */
} weir_admission;

weir_admission weir_window_admit(const weir_window *window, weir_window_state *state,
                                 weir_time time, weir_stamp *stamp);

weir_stamp weir_window_horizon(const weir_window *window, const weir_window_state *state);
