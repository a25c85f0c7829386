/* A sink that publishes to an MQTT broker. It connects when it first has something to send. */
#include <mqtt_protocol.h>

#include "connect/mqtt_link.h"
#include "connect/payload.h"
#include "connect/placeholders.h"
#include "connect/sink.h"

enum { BATCH_SIZE = 200 };

typedef struct {
    weir_mqtt_link *link;
    bool is_connected;
    const weir_parcels *parcels; /* NULL between batches. */
    int ids[BATCH_SIZE];         /* Each becomes 0 when it is acknowledged. */
    size_t sent_count, done_count;
    int refusal; /* Of the one after those that were sent. */
    weir_time heard_at;
} publisher;

static void stop(weir_connector *sink)
{
    weir_mqtt_close(((publisher *)sink->state)->link);
}

static weir_status pack(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error)
{
    WEIR_TRY(weir_fill_placeholders(arena, sink->spec->topics.items[0], WEIR_IN_TOPIC,
                                    &parcel->event, &parcel->address, error));
    return weir_payload_write(sink, arena, &parcel->event, &parcel->body, error);
}

/* It hangs up, so that no answer to this batch is taken for one to the next. */
static void give_up(weir_connector *sink, weir_fate fate, const weir_error *error)
{
    const publisher *self = sink->state;
    const weir_outcome outcome = {self->done_count, fate, error, 0};
    const bool is_sending = self->parcels;
    weir_connector_stop(sink);
    if (is_sending) weir_sink_conclude(sink, outcome);
}

/* A broker of 3.1.1 has no other way to refuse a message. */
static void on_lost(weir_connector *sink, const weir_error *error)
{
    give_up(sink, ((publisher *)sink->state)->is_connected ? WEIR_DECLINED : WEIR_UNREACHABLE,
            error);
}

static void conclude_if_done(weir_connector *sink)
{
    publisher *self = sink->state;
    if (self->done_count < self->sent_count) return;
    weir_error error;
    weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "the message cannot be published: %s",
                   mosquitto_strerror(self->refusal));
    const bool is_too_large = self->refusal == MOSQ_ERR_OVERSIZE_PACKET ||
                              self->refusal == MOSQ_ERR_PAYLOAD_SIZE ||
                              self->refusal == MOSQ_ERR_INVAL;
    self->parcels = NULL;
    weir_sink_conclude(sink, (weir_outcome){self->done_count,
                                            !self->refusal ? WEIR_DELIVERED
                                            : is_too_large ? WEIR_REFUSED
                                                           : WEIR_DECLINED,
                                            &error, 0});
}

static void on_published(weir_connector *sink, int id, int reason)
{
    publisher *self = sink->state;
    if (!self->parcels) return;
    if (reason >= 0x80) {
        weir_error error;
        weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s:%u refuses the message: %s",
                       sink->spec->site.host.data, sink->spec->site.port,
                       mosquitto_reason_string(reason));
        give_up(sink,
                reason == MQTT_RC_TOPIC_NAME_INVALID || reason == MQTT_RC_PAYLOAD_FORMAT_INVALID
                    ? WEIR_REFUSED
                    : WEIR_DECLINED,
                &error);
        return;
    }
    size_t index = self->done_count;
    while (index < self->sent_count && self->ids[index] != id) index++;
    if (index < self->sent_count) self->ids[index] = 0;
    while (self->done_count < self->sent_count && self->ids[self->done_count] == 0) {
        self->done_count++;
    }
    self->heard_at = weir_steady_clock();
    conclude_if_done(sink);
}

static int publish(weir_connector *sink, weir_parcel *parcel, int *id)
{
    const weir_connector_spec *spec = sink->spec;
    mosquitto_property *properties = NULL;
    if (spec->speaks_mqtt5) {
        weir_arena arena = {0};
        mosquitto_property_add_string(&properties, MQTT_PROP_CONTENT_TYPE,
                                      weir_payload_media_type(spec, &parcel->event));
        mosquitto_property_add_string_pair(
            &properties, MQTT_PROP_USER_PROPERTY, WEIR_MQTT_ID,
            weir_sink_batch_id(sink, &arena, &(weir_parcels){parcel, 1, 1}).data);
        weir_arena_free(&arena);
    }
    if (parcel->event.is_raw) {
        const weir_time now = weir_steady_clock();
        weir_dedupe_forget(&sink->hub->echoes, now - WEIR_ECHO_PATIENCE);
        weir_dedupe_add(&sink->hub->echoes, (weir_sighting){.identity = weir_connector_echo(
                                                                sink, parcel->event.home,
                                                                parcel->address, parcel->body),
                                                            .arrival = now});
    }
    const int result = mosquitto_publish_v5(
        weir_mqtt_client(((publisher *)sink->state)->link), id, parcel->address.data,
        (int)parcel->body.length, parcel->body.data, spec->qos, spec->retains, properties);
    mosquitto_property_free_all(&properties);
    return result;
}

static void publish_all(weir_connector *sink)
{
    publisher *self = sink->state;
    while (!self->refusal && self->sent_count < self->parcels->count) {
        self->refusal =
            publish(sink, &self->parcels->items[self->sent_count], &self->ids[self->sent_count]);
        self->sent_count += !self->refusal;
    }
    self->heard_at = weir_steady_clock();
    weir_mqtt_flush(self->link);
    conclude_if_done(sink);
}

static void on_connected(weir_connector *sink, bool has_session)
{
    (void)has_session;
    publisher *self = sink->state;
    self->is_connected = true;
    if (self->parcels) publish_all(sink);
}

static void on_tick(weir_connector *sink)
{
    const publisher *self = sink->state;
    if (!self->parcels || weir_steady_clock() - self->heard_at <= sink->spec->timeout) return;
    weir_error error;
    weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s:%u does not acknowledge",
                   sink->spec->site.host.data, sink->spec->site.port);
    give_up(sink, WEIR_UNREACHABLE, &error);
}

static void send_batch(weir_connector *sink, const weir_parcels *parcels)
{
    static const weir_mqtt_handlers handlers = {
        .connected = on_connected, .published = on_published, .tick = on_tick, .lost = on_lost};
    publisher *self = sink->state;
    weir_error error;
    self->parcels = parcels;
    self->sent_count = self->done_count = 0;
    self->refusal = 0;
    if (self->is_connected) {
        publish_all(sink);
    } else if (weir_mqtt_open(sink, &handlers, &self->link, &error) != WEIR_OK) {
        give_up(sink, WEIR_UNREACHABLE, &error);
    }
}

const weir_driver weir_mqtt_sink = {.state_size = sizeof(publisher),
                                    .stop = stop,
                                    .batch_size = BATCH_SIZE,
                                    .pack = pack,
                                    .send = send_batch};
