/* For `mode: latest`: the newest waiting event for each key, watcher and area. */
#pragma once

#include "store/backlog.h"

/* Starts zeroed. */
typedef struct {
    weir_table newest;
    uint64_t scanned; /* The sequence number up to which it knows the backlog. */
} weir_latest;

void weir_latest_free(weir_latest *latest);

/* Reads on through a bounded part of the backlog. `has_more` says that it has not reached the end.
 */
weir_status weir_latest_scan(weir_latest *latest, weir_backlog *backlog, uint64_t after,
                             bool *has_more, weir_error *error);

bool weir_latest_supersedes(const weir_latest *latest, const weir_event *event);

/* For an event that no longer waits. */
void weir_latest_forget(weir_latest *latest, const weir_event *event);
