/* What the worker's files share. */
#pragma once

#include "base/lock.h"
#include "cluster/group.h"
#include "cluster/partition.h"
#include "cluster/replicas.h"
#include "cluster/worker.h"

enum { WEIR_WAIT_MILLISECONDS = 100 };

struct weir_worker {
    const weir_member *node;
    pthread_t thread;
    weir_lock lock; /* For `work`, `partitions` and their engines. */
    weir_work work;
    WEIR_VECTOR(weir_partition *) partitions; /* In order. */
    weir_group group;
    uint64_t assignment_count; /* The group's, when the partitions were last taken over. */
    weir_courier plain, reader, producer;
    weir_control control;
    weir_replicas replicas;
    bool has_missed_replicas;                /* For being ahead of some partition's definitions. */
    bool has_new_streams;                    /* Those may now have been obeyed. */
    weir_time time_worked;                   /* The thread's CPU time at the last pulse. */
    rd_kafka_queue_t *queue;                 /* Of the inputs. */
    WEIR_VECTOR(rd_kafka_message_t *) batch; /* Between turns, those that wait for a decree. */
    /* A transaction costs as much as hundreds of events. So after a turn that took many, and yet
     * was far from full, it lets them gather until the next tick. */
    bool is_gathering;
    weir_mail mail;
    weir_time timeout;                /* Of its transactions. */
    weir_time tick_after, tidy_after; /* By the steady clock. */
};

/* ---- worker.c */

/* NULL unless it is this node's. */
weir_partition *weir_worker_partition(const weir_worker *self, uint32_t index);
weir_status weir_worker_commit(weir_worker *self, weir_error *error);

/* ---- turn.c */

/* Gives the replicas their handlers. */
void weir_worker_prepare_replicas(weir_worker *self);

/* Takes what has come, or waits a little for it, and commits. With `is_tick`, time passes too. */
weir_status weir_worker_turn(weir_worker *self, bool is_tick, weir_error *error);
