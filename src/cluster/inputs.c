/* Gives a partition's engine the records of its topics: weir's parcels, and other producers'
 * messages. */
#include "cluster/partition.h"
#include "cluster/sorting.h"
#include "engine/errands.h"
#include "engine/present.h"

typedef struct {
    weir_partition *partition;
    weir_slice stream; /* Empty for the exchange. */
    weir_arrival arrival;
    weir_time now;
    weir_input *input;
    uint64_t item_count; /* Of the record, so far. */
    bool has_stopped;
} taker;

static void reject(const taker *self, weir_slice bytes, const weir_error *why)
{
    weir_entry entry = {.kind = WEIR_ENTRY_REJECT,
                        .clock = self->now,
                        .reject = {.stream = self->stream,
                                   .source = WEIR_SLICE("kafka"),
                                   .bytes = bytes,
                                   .why = why,
                                   .topic = self->arrival.topic}};
    weir_partition_step(self->partition, &entry);
}

/* Whether the record's next item is to be taken now. One record can lead to more than a transaction
 * should hold, so it may take several. */
static bool is_next_due(taker *self)
{
    if (self->item_count++ < self->input->passed) return false;
    self->has_stopped |= self->partition->mail->size > WEIR_MAIL_SIZE_MAX;
    self->input->passed += !self->has_stopped;
    return !self->has_stopped;
}

/* An input's ranks rise, whatever the clocks of its publishers, so that each key keeps its order.
 */
static void run_event(taker *self, uint64_t rank, weir_slice errand)
{
    self->input->last_rank = rank > self->input->last_rank ? rank : self->input->last_rank + 1;
    weir_partition_run(self->partition,
                       &(weir_dispatch){.rank = self->input->last_rank, .errand = errand}, 0,
                       self->now);
}

/* ---- Parcels */

typedef struct {
    weir_partition *partition;
    uint64_t number;
    weir_stream_id stream;
} answerer;

/* `event` is NULL after the last. */
static weir_status log_answer(void *context, const weir_event *event)
{
    answerer *self = context;
    weir_buffer *bytes = &self->partition->bytes;
    bytes->length = 0;
    weir_encode_word(bytes, self->number);
    if (event) {
        weir_event copy = *event;
        weir_encode_entry(
            bytes, &(weir_entry){.kind = WEIR_ENTRY_EVENT,
                                 .logged = {&copy, {&self->stream, 1, 1}, {&copy.notes, 1, 1}}});
    }
    weir_partition_log(self->partition, WEIR_ITEM_ANSWER, weir_buffer_slice(bytes));
    return WEIR_OK;
}

static void answer(weir_partition *partition, weir_decoder question)
{
    answerer self = {.partition = partition, .number = weir_decode_word(&question)};
    self.stream = weir_decode_count(&question);
    const weir_stream *stream = weir_catalog_find_id(&partition->engine->catalog, self.stream);
    if (stream && stream->monitor) {
        weir_monitor_list_present(partition->engine, stream->monitor, weir_decode_bytes(&question),
                                  log_answer, &self);
    }
    log_answer(&self, NULL);
}

/* Whoever may write to a stream's topic may write to that stream alone. */
static void take_event(taker *self, weir_decoder *in)
{
    const uint64_t rank = weir_decode_count(in);
    const weir_stream_id id = weir_errand_admits_to(in->rest);
    const weir_stream *stream = weir_catalog_find_id(&self->partition->engine->catalog, id);
    if (!id || (stream && !weir_slice_equal(stream->name, self->stream))) weir_decoder_fail(in);
    if (!in->failed) run_event(self, rank, in->rest);
}

static void take_errand(const taker *self, weir_decoder *in)
{
    weir_partition *partition = self->partition;
    const weir_slice item = in->rest;
    const weir_dispatch dispatch = weir_decode_dispatch(in);
    if (in->failed) return;
    if ((partition->crosses_keys || partition->sequencer.size) &&
        weir_errand_needs_order(dispatch.errand)) {
        weir_sequencer_hold(&partition->sequencer, &dispatch);
        weir_partition_log(partition, WEIR_ITEM_HELD, item);
    } else {
        weir_partition_run(partition, &dispatch, dispatch.hop, self->now);
    }
}

static void take_heartbeat(weir_partition *partition, weir_decoder *in)
{
    const uint64_t sender = weir_decode_count(in);
    if (sender >= partition->engine->share.count) weir_decoder_fail(in);
    for (unsigned hop = 0; hop < WEIR_HOP_COUNT && !in->failed; hop++) {
        partition->sequencer.heard[sender][hop] = weir_decode_signed(in);
    }
}

static bool take_item(taker *self, uint64_t kind, weir_decoder in)
{
    if ((kind == WEIR_ITEM_EVENT) != (self->stream.length > 0)) return false;
    if (kind != WEIR_ITEM_EVENT) weir_decode_count(&in); /* See weir_partition_must_wait. */
    self->partition->is_touched |= kind != WEIR_ITEM_HEARTBEAT;
    switch (kind) {
    case WEIR_ITEM_EVENT: take_event(self, &in); break;
    case WEIR_ITEM_ERRAND: take_errand(self, &in); break;
    case WEIR_ITEM_HEARTBEAT: take_heartbeat(self->partition, &in); break;
    case WEIR_ITEM_QUESTION: answer(self->partition, in); break;
    default: return false;
    }
    return !in.failed;
}

static weir_status take_parcel(taker *self, weir_error *error)
{
    weir_decoder in = {.rest = self->arrival.bytes};
    uint64_t kind;
    for (weir_slice item; !self->has_stopped && weir_parcel_next(&in, &kind, &item);) {
        if (is_next_due(self) && !take_item(self, kind, (weir_decoder){.rest = item})) {
            weir_decoder_fail(&in);
        }
    }
    return in.failed
               ? weir_fail(error, WEIR_DAMAGED, "a record in weir's own format cannot be read")
               : WEIR_OK;
}

/* ---- Other producers' records, which are read as a Kafka source reads them */

/* A producer may stamp a record with any time. One that cannot be that of its sending must not hold
 * back the heartbeats. */
static weir_time sending_time(const weir_partition *partition, const rd_kafka_message_t *record,
                              weir_time now)
{
    const int64_t stamp = rd_kafka_message_timestamp(record, NULL);
    if (stamp <= 0 || stamp >= now / 1000) return now;
    return stamp * 1000 < partition->heard_at - WEIR_MINUTE ? partition->heard_at : stamp * 1000;
}

static weir_status take_message(taker *self, weir_time sent_at, weir_arena *arena,
                                weir_error *error)
{
    weir_partition *partition = self->partition;
    const weir_arrival *arrival = &self->arrival;
    weir_event end = {.kind = WEIR_DELETE, .key = arrival->key, .position = {1, 1}};
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH, .publish.message.events = {&end, 1, 1}};
    const weir_reception reception = {
        .arena = arena,
        .shapes = &partition->shapes,
        .stream = weir_catalog_find(&partition->engine->catalog, self->stream)};
    if (!self->stream.length) {
        return weir_fail(error, WEIR_BAD_INPUT, "only weir may write to this topic");
    }
    if (arrival->bytes.data || !arrival->key.length) {
        WEIR_TRY(weir_arrival_read(partition->engine, reception, arrival, &entry, error));
    }
    entry.clock = self->now;
    entry.publish.stream = self->stream;
    entry.publish.delivery.source = WEIR_SLICE("kafka");
    entry.publish.delivery.idempotency_key = arrival->idempotency_key;
    entry.publish.delivery.key_scope = arrival->topic;
    entry.publish.delivery.key = arrival->key;
    weir_letters errands = {0};
    partition->is_touched = true;
    WEIR_TRY(weir_sort_message(partition->engine, &entry, arena, &errands, NULL, error));
    WEIR_EACH (errand, &errands) {
        if (is_next_due(self)) run_event(self, weir_rank_after(0, sent_at), errand->value);
    }
    return WEIR_OK;
}

/* ---- Either */

static taker taker_for(weir_partition *partition, const rd_kafka_message_t *message, weir_time now)
{
    taker self = {.partition = partition, .arrival = weir_kafka_arrival(message), .now = now};
    self.input = weir_partition_input(partition, self.arrival.topic);
    self.stream = weir_input_stream(partition, self.input);
    return self;
}

bool weir_partition_take(weir_partition *partition, const rd_kafka_message_t *record, weir_time now)
{
    taker self = taker_for(partition, record, now);
    weir_input *input = self.input;
    weir_arena arena = {0};
    weir_error error;
    bool is_parcel;
    if (input->taken != record->offset) input->passed = 0;
    weir_status status = weir_record_is_parcel(record, &is_parcel, &error);
    if (status == WEIR_OK) {
        status = is_parcel
                     ? take_parcel(&self, &error)
                     : take_message(&self, sending_time(partition, record, now), &arena, &error);
    }
    if (status != WEIR_OK) reject(&self, self.arrival.bytes, &error);
    weir_arena_free(&arena);
    input->taken = record->offset + !self.has_stopped;
    if (!self.has_stopped) input->passed = 0;
    input->is_unlogged = true;
    return !self.has_stopped;
}

bool weir_partition_pass(weir_partition *partition, const rd_kafka_message_t *message,
                         weir_courier *reader, rd_kafka_queue_t *queue, weir_time now)
{
    weir_input *input =
        weir_partition_input(partition, weir_slice_of(rd_kafka_topic_name(message->rkt)));
    weir_error error;
    bool is_record;
    if (weir_tap_pass(&input->tap, message, &is_record, &error) != WEIR_OK) {
        const taker self = taker_for(partition, message, now);
        weir_error_prefix(&error, "records that had not been read are gone");
        reject(&self, (weir_slice){0}, &error);
        weir_tap_shut(&input->tap);
        input->cut = input->goal = 0;
        weir_tap_open(&input->tap, reader, input->topic, partition->index,
                      RD_KAFKA_OFFSET_BEGINNING, queue);
    }
    return is_record;
}
