/* A partition's state in Kafka: a snapshot, and the log after it.
 *
 *     document (cluster/pieces.h)   count, then that many landmarks, the last of which is its own;
 *                                   then held:bytes (cluster/sequencer.h) and the engine's state
 *     landmark                      clock:signed log_end:count log_size:count taken:bytes
 *
 * A snapshot is of what has been committed, so even one from a node that has since lost the
 * partition is true. Of several, the one that is furthest on counts. */
#include <inttypes.h>

#include "cluster/partition.h"
#include "cluster/topics.h"

enum { LOG_TO_A_SNAPSHOT = 8 << 20, LOG_TO_A_SNAPSHOT_MIN = 16 << 10, SNAPSHOTS_IN_RETENTION = 8 };

typedef struct {
    weir_partition *partition;
    const weir_control *control;
    weir_courier *reader, *plain;
    weir_documents unfinished;
    weir_document best;
    int64_t best_log_end;
    weir_arena arena;
} restorer;

typedef weir_status taker(void *context, const rd_kafka_message_t *record, weir_error *error);

/* A transaction that a dead node has left open holds it up until Kafka ends that. */
static weir_status read_to_end(restorer *self, weir_topic topic, int64_t offset, taker *take,
                               weir_error *error)
{
    const weir_member *node = self->partition->node;
    weir_extent extent;
    WEIR_TRY(weir_courier_measure(self->plain, node->topics[topic], self->partition->index, &extent,
                                  error));
    if (offset == RD_KAFKA_OFFSET_BEGINNING) offset = extent.oldest;
    if (offset == extent.end) return WEIR_OK;
    if (offset > extent.end || offset < extent.oldest) {
        return weir_fail(error, WEIR_DAMAGED, "the topic %s has lost records",
                         node->topics[topic].data);
    }
    weir_tap tap;
    const weir_drain drain = {self->reader, rd_kafka_queue_new(self->reader->handle), &tap, 1, take,
                              self};
    weir_tap_open(&tap, self->reader, node->topics[topic], self->partition->index, offset,
                  drain.queue);
    const weir_status status =
        weir_drain_to(&drain, extent.end, weir_member_longest_wait(node), error);
    weir_tap_shut(&tap);
    rd_kafka_queue_destroy(drain.queue);
    return status;
}

/* ---- Loading */

/* Its `taken` is borrowed. */
static weir_landmark decode_landmark(weir_decoder *in, weir_slice *taken)
{
    weir_landmark landmark = {.clock = weir_decode_signed(in)};
    landmark.log_end = (int64_t)weir_decode_count(in);
    landmark.log_size = weir_decode_count(in);
    *taken = weir_decode_bytes(in);
    return landmark;
}

static weir_status take_piece(void *context, const rd_kafka_message_t *record, weir_error *error)
{
    restorer *self = context;
    weir_document whole;
    WEIR_TRY(weir_documents_take(&self->unfinished, record, &whole, error));
    weir_decoder in = {.rest = weir_buffer_slice(&whole.bytes)};
    int64_t log_end = -1;
    for (size_t count = weir_decode_length(&in); count > 0; count--) {
        log_end = decode_landmark(&in, &(weir_slice){0}).log_end;
    }
    const bool is_better = !in.failed && log_end >= self->best_log_end;
    weir_buffer_free(is_better ? &self->best.bytes : &whole.bytes);
    if (is_better) self->best = whole;
    if (is_better) self->best_log_end = log_end;
    return WEIR_OK;
}

static void note_snapshot(weir_partition *partition, size_t size)
{
    const weir_landmark *own = &partition->landmarks.items[partition->landmarks.count - 1];
    partition->snapshot.clock = own->clock;
    partition->snapshot.log_size = partition->log_size = own->log_size;
    partition->snapshot.size = size;
    partition->snapshot.generation = partition->engine->catalog.generation;
    partition->log_end = own->log_end;
}

static weir_status load(weir_partition *partition, weir_slice bytes, weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    weir_slice taken = {0};
    for (size_t count = weir_decode_length(&in); count > 0; count--) {
        weir_landmark landmark = decode_landmark(&in, &taken);
        weir_put(&landmark.taken, taken);
        WEIR_PUSH(&partition->landmarks, landmark);
    }
    weir_partition_read_taken(partition, &(weir_decoder){.rest = taken});
    weir_decoder held = {.rest = weir_decode_bytes(&in)};
    weir_sequencer_load(&partition->sequencer, &held);
    if (held.failed) return weir_fail(error, WEIR_DAMAGED, "its snapshot cannot be read");
    WEIR_TRY(weir_engine_load(partition->engine, in.rest, error));
    note_snapshot(partition, bytes.length);
    weir_partition_review(partition);
    return WEIR_OK;
}

static void replay_order(weir_sequencer *sequencer, uint64_t kind, weir_decoder *in)
{
    if (kind == WEIR_ITEM_HELD) {
        const weir_dispatch dispatch = weir_decode_dispatch(in);
        if (!in->failed) weir_sequencer_hold(sequencer, &dispatch);
        return;
    }
    const uint64_t hop = weir_decode_count(in);
    const uint64_t count = weir_decode_count(in);
    if (hop < WEIR_HOP_COUNT && count <= weir_sequencer_sort(sequencer, (unsigned)hop, INT64_MAX)) {
        weir_sequencer_drop(sequencer, (unsigned)hop, count);
    } else {
        weir_decoder_fail(in);
    }
}

static weir_status replay_item(restorer *self, uint64_t kind, weir_slice item, weir_error *error)
{
    weir_partition *partition = self->partition;
    weir_decoder in = {.rest = item};
    partition->log_size += item.length;
    if (kind == WEIR_ITEM_ENTRY) {
        weir_entry entry;
        weir_arena_reset(&self->arena);
        WEIR_TRY(weir_decode_entry(item, &self->arena, &entry, error));
        return weir_engine_step(partition->engine, &entry, NULL, NULL, error);
    }
    if (kind == WEIR_ITEM_DECREE) {
        const weir_decree *next =
            weir_control_next(self->control, (int64_t)partition->engine->catalog.generation);
        if (!next || next->document.end_offset != (int64_t)weir_decode_count(&in)) {
            return weir_fail(error, WEIR_DAMAGED,
                             "it follows a change of the definitions that is not there");
        }
        return weir_partition_obey(partition, next, weir_decode_signed(&in), true,
                                   &(weir_ruling){0}, error);
    }
    if (kind == WEIR_ITEM_TAKEN) weir_partition_read_taken(partition, &in);
    if (kind == WEIR_ITEM_HELD || kind == WEIR_ITEM_RELEASED) {
        replay_order(&partition->sequencer, kind, &in);
    }
    if (!in.failed && kind >= WEIR_ITEM_TAKEN && kind <= WEIR_ITEM_RELEASED) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "its log cannot be read");
}

/* What is no parcel was never an engine's. */
static weir_status replay(void *context, const rd_kafka_message_t *record, weir_error *error)
{
    restorer *self = context;
    bool is_parcel;
    WEIR_TRY(weir_record_is_parcel(record, &is_parcel, error));
    weir_decoder in = {.rest = {record->payload, is_parcel ? record->len : 0}};
    uint64_t kind;
    for (weir_slice item; weir_parcel_next(&in, &kind, &item);) {
        WEIR_TRY(replay_item(self, kind, item, error));
    }
    self->partition->log_end = record->offset + 1;
    return in.failed ? weir_fail(error, WEIR_DAMAGED, "its log cannot be read") : WEIR_OK;
}

weir_status weir_partition_restore(weir_partition *partition, const weir_control *control,
                                   weir_courier *reader, weir_courier *plain, weir_error *error)
{
    restorer self = {.partition = partition, .control = control, .reader = reader, .plain = plain};
    weir_status status = WEIR_OK;
    weir_table_free_all(&partition->reported_classes); /* Another node may have reported since. */
    if (!partition->engine->broker) {
        partition->snapshot.clock = partition->node->clock();
        status =
            read_to_end(&self, WEIR_SNAPSHOTS_TOPIC, RD_KAFKA_OFFSET_BEGINNING, take_piece, error);
    }
    if (status == WEIR_OK && self.best.number) {
        status = load(partition, weir_buffer_slice(&self.best.bytes), error);
    }
    weir_buffer_free(&self.best.bytes);
    weir_documents_free(&self.unfinished);
    if (status == WEIR_OK) {
        status = read_to_end(&self, WEIR_LOG_TOPIC, partition->log_end, replay, error);
    }
    weir_arena_free(&self.arena);
    if (partition->listened_at < partition->engine->clock) {
        partition->listened_at = partition->engine->clock;
    }
    if (!partition->listened_at) partition->listened_at = partition->node->clock();
    if (status != WEIR_OK) weir_error_prefix(error, "partition %" PRIu32, partition->index);
    return status;
}

/* ---- Saving and trimming */

static uint64_t size_to_retain(const weir_partition *partition)
{
    return partition->engine->limits.retain_size / partition->engine->share.count;
}

/* As in a single broker, snapshots take at most a third of what is written. */
bool weir_partition_needs_snapshot(const weir_partition *partition, weir_time now)
{
    const uint64_t logged = partition->log_size - partition->snapshot.log_size;
    const uint64_t step = size_to_retain(partition) / SNAPSHOTS_IN_RETENTION;
    if (logged && now - partition->snapshot.clock >=
                      (weir_time)partition->engine->limits.retain_age / SNAPSHOTS_IN_RETENTION) {
        return true;
    }
    return logged >= 2 * partition->snapshot.size &&
           (logged >= LOG_TO_A_SNAPSHOT || (logged >= step && logged >= LOG_TO_A_SNAPSHOT_MIN));
}

weir_status weir_partition_snapshot(weir_partition *partition, weir_courier *plain,
                                    weir_error *error)
{
    weir_landmark own = {partition->node->clock(), partition->log_end, partition->log_size, {0}};
    weir_partition_put_taken(partition, &own.taken, true);
    WEIR_PUSH(&partition->landmarks, own);
    weir_buffer bytes = {0};
    weir_encode_count(&bytes, partition->landmarks.count);
    WEIR_EACH (each, &partition->landmarks) {
        weir_encode_signed(&bytes, each->clock);
        weir_encode_count(&bytes, (uint64_t)each->log_end);
        weir_encode_count(&bytes, each->log_size);
        weir_encode_bytes(&bytes, weir_buffer_slice(&each->taken));
    }
    weir_buffer held = {0};
    weir_sequencer_save(&partition->sequencer, &held);
    weir_encode_bytes(&bytes, weir_buffer_slice(&held));
    weir_buffer_free(&held);
    weir_engine_save(partition->engine, &bytes);
    weir_document sent;
    const weir_status status =
        weir_document_send(plain, partition->node->topics[WEIR_SNAPSHOTS_TOPIC], partition->index,
                           weir_buffer_slice(&bytes), &sent, error);
    if (status == WEIR_OK) {
        note_snapshot(partition, bytes.length);
        partition->snapshot.offset = sent.first_offset;
        partition->is_touched = true;
    } else {
        weir_buffer_free(&partition->landmarks.items[--partition->landmarks.count].taken);
    }
    weir_buffer_free(&bytes);
    return status;
}

static size_t count_expired(const weir_partition *partition, weir_time now)
{
    size_t count = 0;
    WEIR_EACH (each, &partition->landmarks) {
        if (now - each->clock < (weir_time)partition->engine->limits.retain_age &&
            partition->log_size - each->log_size < size_to_retain(partition)) {
            break;
        }
        count++;
    }
    return count;
}

static void add_cut(weir_partition *partition, rd_kafka_topic_partition_list_t *cuts,
                    weir_slice topic, int64_t offset)
{
    if (!offset) return;
    rd_kafka_topic_partition_list_add(cuts, weir_arena_copy(&partition->scratch, topic).data,
                                      (int32_t)partition->index)
        ->offset = offset;
}

weir_status weir_partition_trim(weir_partition *partition, weir_courier *plain, weir_time now,
                                weir_error *error)
{
    const weir_slice *topics = partition->node->topics;
    const size_t count = count_expired(partition, now);
    rd_kafka_topic_partition_list_t *cuts = rd_kafka_topic_partition_list_new(0);
    add_cut(partition, cuts, topics[WEIR_SNAPSHOTS_TOPIC], partition->snapshot.offset);
    if (count) {
        const weir_landmark *last = &partition->landmarks.items[count - 1];
        add_cut(partition, cuts, topics[WEIR_LOG_TOPIC], last->log_end);
        for (weir_decoder in = {.rest = weir_buffer_slice(&last->taken)};
             in.rest.length && !in.failed;) {
            const weir_input input = weir_decode_input(&in);
            add_cut(partition, cuts, input.topic, input.taken);
        }
    }
    const weir_status status = cuts->cnt ? weir_topics_trim(plain, cuts, error) : WEIR_OK;
    rd_kafka_topic_partition_list_destroy(cuts);
    weir_arena_reset(&partition->scratch);
    if (status != WEIR_OK) return status;
    partition->snapshot.offset = 0;
    for (size_t i = 0; i < partition->landmarks.count; i++) {
        if (i < count) weir_buffer_free(&partition->landmarks.items[i].taken);
        if (i >= count) partition->landmarks.items[i - count] = partition->landmarks.items[i];
    }
    partition->landmarks.count -= count;
    return WEIR_OK;
}
