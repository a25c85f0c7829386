/* One turn of the worker: records, decrees, replicas and the clock, in the order that they need. */
#include <unistd.h>

#include "cluster/shift.h"

enum {
    RECORDS_AT_ONCE = 20000,
    BYTES_AT_ONCE = 8 << 20,
    BUSY_SIZE = 32 << 10,
    WAITING_SIZE_MAX = 64 << 20,
};

/* ---- Other partitions' twins */

static weir_engine *engine_at(void *context, size_t index)
{
    const weir_worker *self = context;
    return index < self->partitions.count ? self->partitions.items[index]->engine : NULL;
}

static weir_status note_missed(void *context, weir_error *error)
{
    (void)error;
    ((weir_worker *)context)->has_missed_replicas = true;
    return WEIR_OK;
}

void weir_worker_prepare_replicas(weir_worker *self)
{
    self->replicas =
        (weir_replicas){.engine_at = engine_at, .is_ahead = note_missed, .context = self};
}

/* Waits for it to be loaded, if it is not. */
static weir_status read_replicas(weir_worker *self, weir_error *error)
{
    weir_need need = WEIR_NEEDS_NOTHING;
    WEIR_EACH (each, &self->partitions) need = (*each)->need > need ? (*each)->need : need;
    if (need == WEIR_NEEDS_NOTHING) return WEIR_OK;
    const weir_topic topic = need == WEIR_NEEDS_TWINS ? WEIR_TWINS_TOPIC : WEIR_CLASSES_TOPIC;
    if (!self->replicas.drain.queue || self->replicas.topic != topic) {
        WEIR_TRY(weir_replicas_open(&self->replicas, topic, &self->reader, &self->plain, error));
        self->has_missed_replicas = false;
        weir_lock_as_guest(&self->lock);
        weir_replicas_drop(&self->replicas);
        weir_unlock(&self->lock);
    }
    weir_time deadline = weir_steady_clock() + weir_member_longest_wait(self->node);
    for (;;) {
        bool is_empty = false;
        weir_lock_as_guest(&self->lock);
        const weir_status status = weir_drain_some(&self->replicas.drain, &is_empty, error);
        weir_unlock(&self->lock);
        if (status != WEIR_OK || weir_replicas_are_loaded(&self->replicas)) return status;
        if (!is_empty) deadline = weir_steady_clock() + weir_member_longest_wait(self->node);
        if (weir_steady_clock() > deadline || self->node->is_stopping) {
            return weir_courier_fail(&self->reader, error, "read the twins", "they do not come");
        }
        if (is_empty) usleep(10000);
    }
}

/* ---- Decrees */

/* Each is judged by itself, with the replicas that it needs. */
static weir_status obey(weir_worker *self, weir_partition *partition, bool *has_obeyed,
                        weir_error *error)
{
    for (;;) {
        if (partition->has_shut_taps) weir_partition_listen(partition, &self->reader, self->queue);
        const weir_decree *due = weir_partition_due_decree(partition, &self->control);
        if (!due) return WEIR_OK;
        weir_ruling ruling;
        weir_lock_as_guest(&self->lock);
        weir_partition_log_listening(partition);
        const weir_status status =
            weir_partition_obey(partition, due, self->node->clock(), false, &ruling, error);
        weir_unlock(&self->lock);
        WEIR_TRY(status);
        self->has_new_streams |= ruling.touches_inputs;
        WEIR_TRY(read_replicas(self, error));
        weir_lock_as_guest(&self->lock);
        weir_partition_tick(partition, self->node->clock());
        weir_unlock(&self->lock);
        *has_obeyed = true;
    }
}

static weir_status obey_all(weir_worker *self, bool *has_obeyed, weir_error *error)
{
    *has_obeyed = false;
    WEIR_EACH (each, &self->partitions) WEIR_TRY(obey(self, *each, has_obeyed, error));
    const bool must_reload = self->has_new_streams && self->has_missed_replicas;
    self->has_new_streams = false;
    if (!must_reload) return WEIR_OK;
    weir_replicas_close(&self->replicas);
    return read_replicas(self, error);
}

/* ---- Records */

/* Whether any is a record. */
static bool fetch(weir_worker *self, bool may_wait)
{
    bool has_records = false;
    size_t count = 0;
    size_t size = 0;
    for (; count < RECORDS_AT_ONCE && size < BYTES_AT_ONCE; count++) {
        rd_kafka_message_t *message =
            rd_kafka_consume_queue(self->queue, count || !may_wait ? 0 : WEIR_WAIT_MILLISECONDS);
        if (!message) break;
        size += message->len;
        has_records |= !message->err;
        WEIR_PUSH(&self->batch, message);
    }
    self->is_gathering =
        size >= BUSY_SIZE && size < BYTES_AT_ONCE / 2 && count < RECORDS_AT_ONCE / 2;
    rd_kafka_poll(self->reader.handle, 0);
    return has_records;
}

static weir_status take_message(weir_worker *self, weir_partition *partition,
                                const rd_kafka_message_t *message, weir_error *error)
{
    weir_lock_as_guest(&self->lock);
    const bool is_record =
        weir_partition_pass(partition, message, &self->reader, self->queue, self->node->clock());
    self->work.record_count += is_record;
    while (is_record && !weir_partition_take(partition, message, self->node->clock())) {
        weir_unlock(&self->lock);
        WEIR_TRY(weir_worker_commit(self, error));
        weir_lock_as_guest(&self->lock);
    }
    weir_unlock(&self->lock);
    return WEIR_OK;
}

/* With `shuts`, those that have waited are to be read again after the decree. */
static void end_waiting(weir_worker *self, bool shuts)
{
    WEIR_EACH (each, &self->partitions) {
        size_t cursor = 0;
        for (weir_input *input; (input = weir_table_next(&(*each)->inputs, &cursor));) {
            if (shuts && input->is_waiting) weir_tap_shut(&input->tap);
            input->is_waiting = false;
        }
    }
    if (!shuts) return;
    WEIR_EACH (each, &self->batch) rd_kafka_message_destroy(*each);
    self->batch.count = 0;
}

/* It leaves those that must wait for a decree. */
static weir_status take_batch(weir_worker *self, weir_error *error)
{
    weir_status status = WEIR_OK;
    size_t kept = 0;
    size_t kept_size = 0;
    WEIR_EACH (each, &self->batch) {
        rd_kafka_message_t *message = *each;
        weir_partition *partition = message->rkt && status == WEIR_OK
                                        ? weir_worker_partition(self, (uint32_t)message->partition)
                                        : NULL;
        if (partition && weir_partition_must_wait(partition, &self->control, message)) {
            self->batch.items[kept++] = message;
            kept_size += message->len + sizeof *message;
            continue;
        }
        if (partition) status = take_message(self, partition, message, error);
        rd_kafka_message_destroy(message);
    }
    self->batch.count = kept;
    if (kept) end_waiting(self, kept_size > WAITING_SIZE_MAX);
    return status;
}

/* ---- Time */

static weir_status survey(weir_worker *self, weir_error *error)
{
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(0);
    WEIR_EACH (each, &self->partitions) {
        weir_partition_begin_survey(*each, ends, self->node->clock());
    }
    const weir_status status =
        weir_courier_locate_all(&self->plain, ends, RD_KAFKA_OFFSET_END, error);
    for (int i = 0; i < ends->cnt; i++) {
        weir_partition_note_end(weir_worker_partition(self, (uint32_t)ends->elems[i].partition),
                                &ends->elems[i]);
    }
    rd_kafka_topic_partition_list_destroy(ends);
    return status;
}

static void pulse(weir_worker *self)
{
    const weir_time before = self->time_worked;
    self->time_worked = weir_thread_clock();
    weir_lock_as_guest(&self->lock);
    WEIR_EACH (each, &self->partitions) {
        weir_partition_pulse(*each, self->node->clock(), self->time_worked - before);
    }
    weir_unlock(&self->lock);
}

static weir_status pass_time(weir_worker *self, weir_partition *partition, bool is_tick,
                             weir_error *error)
{
    weir_lock_as_guest(&self->lock);
    while (!weir_partition_release(partition, self->node->clock())) {
        weir_unlock(&self->lock);
        WEIR_TRY(weir_worker_commit(self, error));
        weir_lock_as_guest(&self->lock);
    }
    if (is_tick) weir_partition_tick(partition, self->node->clock());
    if (is_tick) weir_partition_send_heartbeats(partition);
    weir_unlock(&self->lock);
    return WEIR_OK;
}

/* The decrees are read after the records, so none is missing that was made before one of those. */
weir_status weir_worker_turn(weir_worker *self, bool is_tick, weir_error *error)
{
    if (fetch(self, !is_tick) || is_tick) {
        WEIR_TRY(weir_control_catch_up(&self->control, &self->plain, error));
    }
    WEIR_TRY(read_replicas(self, error));
    pulse(self);
    bool has_obeyed;
    WEIR_TRY(obey_all(self, &has_obeyed, error));
    do {
        WEIR_TRY(take_batch(self, error));
        WEIR_TRY(obey_all(self, &has_obeyed, error));
    } while (has_obeyed && self->batch.count);
    if (is_tick) WEIR_TRY(survey(self, error));
    WEIR_EACH (each, &self->partitions) WEIR_TRY(pass_time(self, *each, is_tick, error));
    return weir_worker_commit(self, error);
}
