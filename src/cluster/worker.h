/* The thread that runs a node's partitions.
 *
 * Each turn takes the records that have come, steps the engines, and commits all their outputs and
 * the inputs' offsets in one transaction. After any failure it throws the engines away, since they
 * may be ahead of Kafka, and restores them. */
#pragma once

#include "cluster/member.h"
#include "engine/engine.h"

typedef struct weir_worker weir_worker;

typedef struct {
    uint64_t record_count, commit_count, snapshot_count, failure_count;
    bool has_worked;
    bool is_working;  /* It has its share of the partitions, which may be none, and is running them.
                       */
    weir_error fault; /* What stopped it last, unless it has worked since. */
    const weir_engine *engines[WEIR_PARTITIONS_MAX]; /* Its own, in order. */
    size_t engine_count;
} weir_work;

weir_status weir_worker_start(const weir_member *node, weir_worker **worker, weir_error *error);

/* Set the node's `is_stopping` first. It takes snapshots and leaves the group. It may be NULL. */
void weir_worker_stop(weir_worker *worker);

/* The engines stand still from the one until the other. */
void weir_worker_pause(weir_worker *worker, weir_work *work);
void weir_worker_resume(weir_worker *worker);
