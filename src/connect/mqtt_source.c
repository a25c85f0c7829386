/* A source that subscribes at an MQTT broker.
 *
 * It subscribes after every connection, since a broker that has crashed may have kept the session
 * and not its subscriptions. Its memo `topics` has, as bytes each, the filters under which it has
 * caught up in this session, and `stream` is where it went: their retained messages are then
 * repeats. */
#include <mqtt_protocol.h>

#include "connect/mqtt_link.h"
#include "connect/source.h"

#define TOPICS WEIR_SLICE("topics")
#define STREAM WEIR_SLICE("stream")

enum { CATCHING_UP_SECONDS_MAX = 30 };

typedef struct {
    weir_mqtt_link *link;
    weir_time connected_at;
    bool has_heard; /* Since the last tick. */
} subscriber;

static void stop(weir_connector *source)
{
    weir_mqtt_close(((subscriber *)source->state)->link);
}

static void fail(weir_connector *source, const char *what, const char *topic)
{
    weir_error error;
    weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s:%u %s `%.100s`",
                   source->spec->site.host.data, source->spec->site.port, what, topic);
    weir_source_fail(source, &error);
}

static void on_connected(weir_connector *source, bool has_session)
{
    subscriber *self = source->state;
    struct mosquitto *client = weir_mqtt_client(self->link);
    const weir_slices *topics = &source->spec->topics;
    weir_arena arena = {0};
    if (!has_session) weir_connector_remember(source, TOPICS, (weir_slice){0});
    for (weir_decoder old = {.rest = weir_connector_recall(source, TOPICS)};
         old.rest.length && !old.failed;) {
        const weir_slice topic = weir_decode_bytes(&old);
        if (weir_slices_have(topics, topic)) continue;
        mosquitto_unsubscribe(client, NULL, weir_arena_copy(&arena, topic).data);
    }
    char **filters = weir_arena_zeroed(&arena, topics->count, sizeof *filters);
    for (size_t i = 0; i < topics->count; i++) filters[i] = (char *)topics->items[i].data;
    const int result =
        mosquitto_subscribe_multiple(client, NULL, (int)topics->count, filters, 1, 0, NULL);
    weir_arena_free(&arena);
    self->connected_at = weir_steady_clock();
    if (result != MOSQ_ERR_SUCCESS) fail(source, "cannot be asked for", topics->items[0].data);
}

static void on_subscribed(weir_connector *source, const int *grants, size_t count)
{
    const weir_slices *topics = &source->spec->topics;
    for (size_t i = 0; i < topics->count; i++) {
        if (i < count && grants[i] < 0x80) continue;
        fail(source, "refuses a subscription to", topics->items[i].data);
        return;
    }
    ((subscriber *)source->state)->has_heard = true;
    weir_source_set_state(source, WEIR_SOURCE_CATCHING_UP);
}

/* MQTT does not say where a backlog ends, so that is taken to be the first pause. */
static void on_tick(weir_connector *source)
{
    subscriber *self = source->state;
    const weir_time age = weir_steady_clock() - self->connected_at;
    const bool has_heard = self->has_heard || source->exchanges[0] || source->inflow->is_refetching;
    self->has_heard = false;
    if (source->inflow->state == WEIR_SOURCE_DOWN && age > source->spec->timeout && !has_heard) {
        fail(source, "does not confirm the subscription to", source->spec->topics.items[0].data);
    } else if (source->inflow->state == WEIR_SOURCE_CATCHING_UP &&
               (!has_heard || age > CATCHING_UP_SECONDS_MAX * WEIR_SECOND)) {
        weir_buffer topics = {0};
        WEIR_EACH (topic, &source->spec->topics) weir_encode_bytes(&topics, *topic);
        weir_connector_remember(source, TOPICS, weir_buffer_slice(&topics));
        weir_connector_remember(source, STREAM, source->spec->stream);
        weir_buffer_free(&topics);
        weir_source_set_state(source, WEIR_SOURCE_CURRENT);
    }
}

/* ---- Messages */

static bool has_had_retained(const weir_connector *source, const char *topic)
{
    if (!weir_slice_equal(weir_connector_recall(source, STREAM), source->spec->stream)) {
        return false;
    }
    weir_arena arena = {0};
    bool matches = false;
    for (weir_decoder old = {.rest = weir_connector_recall(source, TOPICS)};
         !matches && old.rest.length && !old.failed;) {
        weir_slice filter = weir_arena_copy(&arena, weir_decode_bytes(&old));
        if (weir_slice_starts_with(filter, WEIR_SLICE("$share/"))) {
            weir_slice_split(&filter, '/');
            weir_slice_split(&filter, '/');
        }
        if (filter.length) mosquitto_topic_matches_sub(filter.data, topic, &matches);
    }
    weir_arena_free(&arena);
    return matches;
}

/* The stream's own memory of it may have run out while it waited to be sent. */
static bool is_echo(const weir_connector *source, const struct mosquitto_message *message)
{
    const weir_stream *stream =
        weir_catalog_find(&weir_connector_engine(source)->catalog, source->spec->stream);
    return weir_stream_is_raw(stream) &&
           weir_dedupe_find(
               &source->hub->echoes,
               weir_connector_echo(source, stream->id, weir_slice_of(message->topic),
                                   (weir_slice){message->payload, (size_t)message->payloadlen}),
               weir_steady_clock() - WEIR_ECHO_PATIENCE);
}

/* The caller frees it. NULL if there is none. */
static char *user_property(const mosquitto_property *properties, const char *wanted)
{
    char *name;
    char *value;
    for (bool is_later = false; (properties = mosquitto_property_read_string_pair(
                                     properties, MQTT_PROP_USER_PROPERTY, &name, &value, is_later));
         is_later = true) {
        const bool is_wanted = weir_slice_is(weir_slice_of(name), wanted);
        free(name);
        if (is_wanted) return value;
        free(value);
    }
    return NULL;
}

static void go_on(weir_connector *source)
{
    weir_mqtt_hold(((subscriber *)source->state)->link, false);
}

static void on_message(weir_connector *source, const struct mosquitto_message *message,
                       const mosquitto_property *properties)
{
    subscriber *self = source->state;
    self->has_heard = true;
    if ((message->retain && has_had_retained(source, message->topic)) || is_echo(source, message)) {
        source->inflow->message_count++;
        source->inflow->repeat_count++;
        return;
    }
    char *media_type = NULL;
    char *id = user_property(properties, WEIR_MQTT_ID);
    mosquitto_property_read_string(properties, MQTT_PROP_CONTENT_TYPE, &media_type, false);
    const weir_arrival arrival = {.bytes = {message->payload, (size_t)message->payloadlen},
                                  .media_type = weir_slice_of(media_type),
                                  .topic = weir_slice_of(message->topic),
                                  .idempotency_key = weir_slice_of(id)};
    weir_mqtt_hold(self->link, true);
    weir_source_take(source, &arrival, go_on);
    free(media_type);
    free(id);
}

static void start(weir_connector *source)
{
    static const weir_mqtt_handlers handlers = {.connected = on_connected,
                                                .subscribed = on_subscribed,
                                                .message = on_message,
                                                .tick = on_tick,
                                                .lost = weir_source_fail};
    weir_error error;
    if (weir_mqtt_open(source, &handlers, &((subscriber *)source->state)->link, &error) !=
        WEIR_OK) {
        weir_source_fail(source, &error);
    }
}

static void committed(weir_connector *source)
{
    const subscriber *self = source->state;
    if (self->link) weir_mqtt_flush(self->link);
}

const weir_driver weir_mqtt_source = {
    .state_size = sizeof(subscriber), .stop = stop, .start = start, .committed = committed};
