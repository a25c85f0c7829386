/* A sink that produces to Kafka. It connects when it first has something to send. */
#include <inttypes.h>
#include <stdio.h>

#include "connect/kafka_link.h"
#include "connect/payload.h"
#include "connect/placeholders.h"
#include "connect/sink.h"

enum { BATCH_SIZE = 1000 };

typedef struct {
    weir_kafka_link *link;
    const weir_parcels *parcels; /* NULL between batches. */
    bool is_written[BATCH_SIZE];
    size_t waiting_count;
    size_t first_failed; /* The count of parcels if none has. */
    rd_kafka_resp_err_t failure;
} producer;

static void stop(weir_connector *sink)
{
    weir_kafka_close(((producer *)sink->state)->link);
}

/* A delete that the format cannot say is a tombstone, which has no value at all. */
static weir_status pack(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error)
{
    WEIR_TRY(weir_fill_placeholders(arena, sink->spec->topics.items[0], WEIR_IN_URL, &parcel->event,
                                    &parcel->address, error));
    if (!weir_kafka_topic_is_valid(parcel->address)) {
        return weir_fail(error, WEIR_UNSUPPORTED, "`%.*s` cannot be the name of a Kafka topic",
                         WEIR_SHOW(parcel->address));
    }
    if (!weir_payload_can_carry(sink->spec, &parcel->event)) return WEIR_OK;
    return weir_payload_write(sink, arena, &parcel->event, &parcel->body, error);
}

static size_t count_written(const producer *self)
{
    size_t count = 0;
    while (count < self->parcels->count && self->is_written[count]) count++;
    return count;
}

/* It hangs up, so that nothing of this batch can be written after the next. */
static void give_up(weir_connector *sink, weir_fate fate, const weir_error *error)
{
    const producer *self = sink->state;
    const bool is_sending = self->parcels;
    const weir_outcome outcome = {is_sending ? count_written(self) : 0, fate, error, 0};
    weir_connector_stop(sink);
    if (is_sending) weir_sink_conclude(sink, outcome);
}

static void on_lost(weir_connector *sink, const weir_error *error)
{
    give_up(sink, WEIR_UNREACHABLE, error);
}

static weir_fate fate_of(rd_kafka_resp_err_t failure)
{
    switch (failure) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION: return WEIR_REFUSED;
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TRANSPORT: return WEIR_UNREACHABLE;
    default: return WEIR_DECLINED;
    }
}

static void conclude_if_done(weir_connector *sink)
{
    producer *self = sink->state;
    if (self->waiting_count) return;
    const size_t count = self->parcels->count;
    if (self->first_failed == count) {
        self->parcels = NULL;
        weir_sink_conclude(sink, (weir_outcome){.delivered_count = count, .fate = WEIR_DELIVERED});
        return;
    }
    weir_error error;
    weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "cannot write to the topic `%s`: %s",
                   self->parcels->items[self->first_failed].address.data,
                   rd_kafka_err2str(self->failure));
    give_up(sink, fate_of(self->failure), &error);
}

static void note_failure(producer *self, size_t index, rd_kafka_resp_err_t failure)
{
    if (index >= self->first_failed) return;
    self->first_failed = index;
    self->failure = failure;
}

static void on_delivered(weir_connector *sink, const rd_kafka_message_t *report)
{
    producer *self = sink->state;
    bool *is_written = report->_private;
    *is_written = !report->err;
    if (report->err) note_failure(self, (size_t)(is_written - self->is_written), report->err);
    self->waiting_count--;
    conclude_if_done(sink);
}

/* Its key decides its partition, and so what it stays in order with. */
static rd_kafka_resp_err_t produce(weir_connector *sink, size_t index)
{
    producer *self = sink->state;
    const weir_parcel *parcel = &self->parcels->items[index];
    const weir_event *event = &parcel->event;
    const weir_slice watcher =
        event->notices.count ? event->notices.items[0].watcher : (weir_slice){0};
    const weir_slice key = watcher.length ? watcher : event->key;
    const bool is_tombstone = !weir_payload_can_carry(sink->spec, event);
    const char *value = is_tombstone ? NULL : parcel->body.length ? parcel->body.data : "";
    return rd_kafka_producev(
        weir_kafka_client(self->link), RD_KAFKA_V_TOPIC(parcel->address.data),
        RD_KAFKA_V_KEY(key.length ? key.data : NULL, key.length),
        RD_KAFKA_V_VALUE((void *)value, parcel->body.length),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_HEADER(WEIR_KAFKA_ID, event->id.data, (ssize_t)event->id.length),
        RD_KAFKA_V_HEADER("content-type", weir_payload_media_type(sink->spec, event), -1),
        RD_KAFKA_V_OPAQUE(&self->is_written[index]), RD_KAFKA_V_END);
}

static weir_status connect_sink(weir_connector *sink, weir_error *error)
{
    static const weir_kafka_handlers handlers = {.lost = on_lost, .delivered = on_delivered};
    char timeout[24];
    snprintf(timeout, sizeof timeout, "%" PRId64, sink->spec->timeout / 1000);
    const char *const settings[] = {"enable.idempotence",
                                    "true",
                                    "partitioner",
                                    "murmur2_random", /* As Java's clients do. */
                                    "linger.ms",
                                    "1",
                                    "message.max.bytes",
                                    "1000000000", /* The topic has its own limit. */
                                    "batch.size",
                                    "500000",
                                    "message.timeout.ms",
                                    timeout,
                                    NULL};
    return weir_kafka_open(sink, &handlers, settings, &((producer *)sink->state)->link, error);
}

static void send_batch(weir_connector *sink, const weir_parcels *parcels)
{
    producer *self = sink->state;
    weir_error error;
    self->parcels = parcels;
    self->first_failed = parcels->count;
    memset(self->is_written, 0, sizeof self->is_written);
    if (!self->link && connect_sink(sink, &error) != WEIR_OK) {
        give_up(sink, WEIR_UNREACHABLE, &error);
        return;
    }
    for (size_t i = 0; i < self->first_failed; i++) {
        const rd_kafka_resp_err_t failure = produce(sink, i);
        if (failure) note_failure(self, i, failure);
        self->waiting_count += !failure;
    }
    conclude_if_done(sink);
}

const weir_driver weir_kafka_sink = {.state_size = sizeof(producer),
                                     .stop = stop,
                                     .batch_size = BATCH_SIZE,
                                     .has_tombstones = true,
                                     .pack = pack,
                                     .send = send_batch};
