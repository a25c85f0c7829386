#include "reason/window.h"

static weir_admission judge(const weir_window *window, const weir_window_state *state,
                            weir_time time)
{
    if (state->event_count == 0) return WEIR_EVENT_STARTS_WINDOW;
    const int64_t extent = window->extent;
    bool is_after = false;
    bool is_before = false;
    if (window->kind == WEIR_WINDOW_SIZE) {
        is_after = !window->sliding && state->event_count == extent;
    } else if (window->kind == WEIR_WINDOW_GAP) {
        is_after = time > state->latest + extent;
        is_before = time < state->earliest - extent;
    } else if (window->kind == WEIR_WINDOW_RANGE && window->sliding) {
        is_before = time <= state->latest - extent;
    } else if (window->kind == WEIR_WINDOW_RANGE) {
        is_after = weir_floor_divide(time, extent) > weir_floor_divide(state->latest, extent);
        is_before = weir_floor_divide(time, extent) < weir_floor_divide(state->latest, extent);
    }
    return is_before ? WEIR_EVENT_MISSED : is_after ? WEIR_EVENT_STARTS_WINDOW : WEIR_EVENT_JOINS;
}

weir_admission weir_window_admit(const weir_window *window, weir_window_state *state,
                                 weir_time time, weir_stamp *stamp)
{
    const weir_admission admission = judge(window, state, time);
    *stamp = 0;
    if (admission == WEIR_EVENT_MISSED) return admission;
    if (admission == WEIR_EVENT_STARTS_WINDOW) *state = (weir_window_state){0, time, time};
    state->event_count++;
    if (time < state->earliest) state->earliest = time;
    if (time > state->latest) state->latest = time;
    if (window->sliding) *stamp = window->kind == WEIR_WINDOW_SIZE ? state->event_count : time;
    return admission;
}

weir_stamp weir_window_horizon(const weir_window *window, const weir_window_state *state)
{
    if (!window->sliding || state->event_count == 0) return WEIR_STAMP_DEAD;
    return (window->kind == WEIR_WINDOW_SIZE ? state->event_count : state->latest) - window->extent;
}
