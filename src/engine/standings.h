/* How keys stand with a subscription that sends changes, as JSON. */
#pragma once

#include "engine/engine.h"

/* Appends its members to an object. `deadline` is in the key's time, or WEIR_NEVER. */
void weir_put_stand(weir_buffer *out, const weir_stand *stand, weir_time deadline);

/* Appends a line for each of up to `limit` standings, in order of key, and returns how many there
 * are in all. If some must be left out, those that are open are kept first. Without
 * `has_timers` it tells only what the subscription's events have: which alerts are open. Not for
 * `near`. */
size_t weir_put_standings(weir_buffer *out, weir_engine *engine, const weir_monitor *monitor,
                          size_t limit, bool has_timers);
