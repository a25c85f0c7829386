/* Questions about what the broker has done, and would do. Each appends its answer as a JSON object.
 *
 * They may read much of the log, and need everything committed and the knowledge base refreshed.
 * They store nothing, but leave the engine's caches and queues in disorder, so they are for a copy
 * of the process. */
#pragma once

#include "store/store.h"

typedef struct {
    weir_store *store;
    weir_prefixes *prefixes; /* For reading keys, and writing terms. */
    weir_arena *arena;
    weir_buffer *out;
    weir_error *error;
} weir_inquiry;

/* The rules, facts and events behind the newest event of a stream that has this id. */
weir_status weir_why(const weir_inquiry *inquiry, weir_slice stream, weir_slice id);

/* How a key stands with a subscription. `watcher` is for `near`, and may be empty. */
weir_status weir_why_not(const weir_inquiry *inquiry, weir_slice subscription, weir_slice key,
                         weir_slice watcher);

typedef struct {
    weir_defining defining; /* It is used up. */
    weir_limits limits;
    bool has_knowledge;
    weir_slice knowledge; /* As a config has it. */
    bool uses_present_knowledge;
    weir_time since, now;
    uint64_t shown_max;
} weir_proposal;

/* Runs the log's input through the present definitions and through a whole other config, and
 * compares what they send. */
weir_status weir_backtest(const weir_inquiry *inquiry, weir_proposal *proposal);

/* Runs the newest of the log's input through one more subscription, and shows its last results. */
weir_status weir_dry_run(const weir_inquiry *inquiry, weir_proposal *proposal);

/* An event as `ndjson` has it, without the line's end. */
void weir_inquiry_put_event(const weir_inquiry *inquiry, weir_buffer *out, weir_slice stream,
                            const weir_event *event);
