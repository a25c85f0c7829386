/* What a reader that starts now has missed and still needs: the changes that are open. */
#pragma once

#include "engine/engine.h"

/* Gives an `enter` for each, in order of key; unless `watcher` is empty, for that one's only. With
 * `near` there must be a watcher. Each event lasts for the call. Stops at a failure, and returns
 * it. */
weir_status weir_monitor_list_present(weir_engine *engine, weir_monitor *monitor,
                                      weir_slice watcher,
                                      weir_status (*take)(void *context, const weir_event *event),
                                      void *context);
