/* The worker's thread: its clients, the partitions that it takes over, and their upkeep. */
#include <stdio.h>
#include <unistd.h>

#include "cluster/shift.h"

enum { STACK_SIZE = 16 << 20 };

#define TIMEOUT_MAX (15 * WEIR_MINUTE) /* Kafka's, by default. */
#define TICK (WEIR_SECOND / 4)
#define BETWEEN_TIDYINGS (5 * WEIR_SECOND)

weir_partition *weir_worker_partition(const weir_worker *self, uint32_t index)
{
    WEIR_EACH (each, &self->partitions) {
        if ((*each)->index == index) return *each;
    }
    return NULL;
}

weir_status weir_worker_commit(weir_worker *self, weir_error *error)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(0);
    WEIR_EACH (each, &self->partitions) {
        if ((*each)->is_touched) weir_partition_wrap_up(*each, offsets);
    }
    const bool has_any = offsets->cnt > 0;
    const weir_status status = has_any ? weir_mail_commit(&self->mail, &self->producer, offsets,
                                                          self->group.generation, error)
                                       : WEIR_OK;
    rd_kafka_topic_partition_list_destroy(offsets);
    /* One step's outputs cannot be split, so if they have taken too long they get longer. */
    if (status != WEIR_OK && self->mail.size > 2 * (size_t)WEIR_MAIL_SIZE_MAX &&
        self->timeout < TIMEOUT_MAX / 2) {
        self->timeout *= 2;
    }
    weir_mail_free(&self->mail);
    weir_lock_as_guest(&self->lock);
    self->work.commit_count += has_any && status == WEIR_OK;
    weir_unlock(&self->lock);
    return status;
}

/* ---- Taking partitions over, and letting them go */

static void stop_reading(weir_worker *self)
{
    WEIR_EACH (each, &self->partitions) weir_partition_shut(*each);
    weir_replicas_close(&self->replicas);
    WEIR_EACH (each, &self->batch) rd_kafka_message_destroy(*each);
    self->batch.count = 0;
    if (self->queue) rd_kafka_queue_destroy(self->queue);
    self->queue = NULL;
}

static void disconnect(weir_worker *self)
{
    weir_courier_close(&self->producer); /* Its reports point into the partitions. */
    stop_reading(self);
    weir_lock_as_guest(&self->lock);
    WEIR_EACH (each, &self->partitions) weir_partition_destroy(*each);
    self->partitions.count = 0;
    self->work.is_working = false;
    weir_unlock(&self->lock);
    weir_mail_free(&self->mail);
    weir_control_close(&self->control);
    weir_courier_close(&self->reader);
    weir_courier_close(&self->plain);
    self->assignment_count = 0;
}

static weir_status connect_clients(weir_worker *self, weir_error *error)
{
    if (self->producer.handle) return WEIR_OK;
    WEIR_TRY(weir_courier_open_plain(&self->plain, self->node, error));
    WEIR_TRY(weir_courier_open_reader(&self->reader, self->node, "100", error));
    weir_control_open(&self->control, &self->reader);
    return weir_mail_connect(&self->producer, self->node, "work", self->timeout, error);
}

/* One that it had before needs only what another node may have logged meanwhile. */
static weir_status take_over(weir_worker *self, weir_error *error)
{
    weir_partition *all[WEIR_PARTITIONS_MAX] = {0};
    const uint32_t count = self->node->spec->partition_count;
    stop_reading(self);
    weir_status status = weir_group_settle(
        &self->group, false, weir_member_longest_wait(self->node), &(uint64_t){0}, error);
    if (status == WEIR_OK) status = weir_control_catch_up(&self->control, &self->plain, error);
    weir_lock_as_guest(&self->lock);
    WEIR_EACH (each, &self->partitions) all[(*each)->index] = *each;
    self->partitions.count = 0;
    self->work.is_working = false;
    weir_unlock(&self->lock);
    for (uint32_t i = 0; i < count; i++) {
        if (!self->group.has[i] || status != WEIR_OK) {
            weir_partition_destroy(all[i]);
            continue;
        }
        if (!all[i]) all[i] = weir_partition_create(self->node, i, &self->mail);
        status = weir_partition_restore(all[i], &self->control, &self->reader, &self->plain, error);
        weir_lock_as_guest(&self->lock);
        WEIR_PUSH(&self->partitions, all[i]);
        weir_unlock(&self->lock);
    }
    self->queue = rd_kafka_queue_new(self->reader.handle);
    self->assignment_count = self->group.assignment_count;
    self->tick_after = 0;
    return status;
}

/* ---- Upkeep */

/* With `is_last`, it saves all that has been logged. */
static weir_status take_snapshots(weir_worker *self, bool is_last, weir_error *error)
{
    const weir_decree *checkpoint = weir_control_checkpoint(&self->control);
    const uint64_t summed_up = checkpoint ? (uint64_t)checkpoint->sums_up_to : 0;
    const weir_time now = self->node->clock();
    WEIR_EACH (each, &self->partitions) {
        const weir_partition *partition = *each;
        if (!weir_partition_needs_snapshot(partition, now) &&
            !(is_last && partition->log_size > partition->snapshot.log_size) &&
            !(partition->snapshot.generation < summed_up &&
              partition->engine->catalog.generation >= summed_up)) {
            continue;
        }
        WEIR_TRY(weir_partition_snapshot(*each, &self->plain, error));
        weir_lock_as_guest(&self->lock);
        self->work.snapshot_count++;
        weir_unlock(&self->lock);
    }
    return weir_worker_commit(self, error);
}

/* Nothing depends on this, so a failure is only told. */
static void tidy(weir_worker *self)
{
    weir_error error;
    weir_status status = WEIR_OK;
    WEIR_EACH (each, &self->partitions) {
        if (status == WEIR_OK) {
            status = weir_partition_trim(*each, &self->plain, self->node->clock(), &error);
        }
    }
    uint64_t safe = 0;
    if (status == WEIR_OK && weir_worker_partition(self, 0)) {
        if (weir_control_checkpoint(&self->control) &&
            weir_group_settle(&self->group, true, 0, &safe, &error) != WEIR_OK) {
            safe = 0;
        }
        status = weir_control_compact(&self->control, &self->plain, (int64_t)safe, &error);
    }
    if (status != WEIR_OK) fprintf(stderr, "weir: %s\n", error.message);
    self->tidy_after = weir_steady_clock() + (status == WEIR_OK ? BETWEEN_TIDYINGS : WEIR_MINUTE);
}

static weir_status turn(weir_worker *self, weir_error *error)
{
    WEIR_TRY(connect_clients(self, error));
    if (self->assignment_count != self->group.assignment_count) WEIR_TRY(take_over(self, error));
    const weir_time left = self->tick_after - weir_steady_clock();
    if (self->is_gathering && left > 0) usleep((useconds_t)left);
    const bool is_tick = left <= 0 || self->is_gathering;
    WEIR_TRY(weir_worker_turn(self, is_tick, error));
    if (!is_tick) return WEIR_OK;
    WEIR_TRY(take_snapshots(self, false, error));
    if (weir_steady_clock() >= self->tidy_after) tidy(self);
    self->tick_after = weir_steady_clock() + TICK;
    return WEIR_OK;
}

/* ---- The thread */

/* `error` is NULL if it has worked. */
static void note_outcome(weir_worker *self, const weir_error *error)
{
    weir_error *last = &self->work.fault;
    if (error && last->status != error->status && !self->node->is_stopping) {
        fprintf(stderr, "weir: this node's partitions have stopped: %s\n", error->message);
    }
    if (!error && last->status != WEIR_OK) {
        fputs("weir: this node's partitions run again\n", stderr);
    }
    weir_lock_as_guest(&self->lock);
    *last = error ? *error : (weir_error){0};
    self->work.is_working = !error;
    self->work.has_worked |= !error;
    self->work.failure_count += error != NULL;
    weir_unlock(&self->lock);
}

/* Leaves its partitions so that the next node has nothing to replay. */
static weir_status hand_over(weir_worker *self, weir_error *error)
{
    weir_lock_as_guest(&self->lock);
    WEIR_EACH (each, &self->partitions) weir_partition_log_listening(*each);
    weir_unlock(&self->lock);
    WEIR_TRY(weir_worker_commit(self, error));
    return take_snapshots(self, true, error);
}

static void *run(void *context)
{
    weir_worker *self = context;
    weir_error error;
    while (!self->node->is_stopping) {
        weir_group_poll(&self->group, self->group.generation ? 0 : WEIR_WAIT_MILLISECONDS);
        if (!self->group.generation) continue;
        const bool has_failed = turn(self, &error) != WEIR_OK;
        if (has_failed || !self->work.is_working) note_outcome(self, has_failed ? &error : NULL);
        if (!has_failed) continue;
        disconnect(self);
        weir_group_poll(&self->group, 5 * WEIR_WAIT_MILLISECONDS);
    }
    bool can_reach = self->work.fault.status == WEIR_OK;
    if (self->work.is_working && self->group.generation) {
        can_reach = weir_control_catch_up(&self->control, &self->plain, &error) == WEIR_OK;
        if (can_reach && hand_over(self, &error) == WEIR_OK) tidy(self);
    }
    disconnect(self);
    weir_group_leave(&self->group, can_reach);
    return NULL;
}

static void destroy(weir_worker *self)
{
    weir_lock_free(&self->lock);
    free(self->partitions.items);
    free(self->batch.items);
    free(self);
}

weir_status weir_worker_start(const weir_member *node, weir_worker **worker, weir_error *error)
{
    weir_worker *self = WEIR_NEW(weir_worker);
    *self = (weir_worker){.node = node, .timeout = node->spec->kafka->timeout};
    weir_worker_prepare_replicas(self);
    weir_lock_init(&self->lock);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    weir_status status = weir_group_join(&self->group, node, error);
    if (status == WEIR_OK && pthread_create(&self->thread, &attributes, run, self) != 0) {
        status = weir_fail(error, WEIR_IO_FAILED, "cannot start a thread");
    }
    pthread_attr_destroy(&attributes);
    *worker = status == WEIR_OK ? self : NULL;
    if (status == WEIR_OK) return status;
    weir_group_leave(&self->group, false);
    destroy(self);
    return status;
}

void weir_worker_stop(weir_worker *worker)
{
    if (!worker) return;
    pthread_join(worker->thread, NULL);
    destroy(worker);
}

void weir_worker_pause(weir_worker *worker, weir_work *work)
{
    weir_lock_as_owner(&worker->lock);
    *work = worker->work;
    WEIR_EACH (each, &worker->partitions) work->engines[work->engine_count++] = (*each)->engine;
}

void weir_worker_resume(weir_worker *worker)
{
    weir_unlock(&worker->lock);
}
