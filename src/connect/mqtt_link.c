#include "connect/mqtt_link.h"

#include <errno.h>
#include <stdio.h>

#include "connect/mqtt_dial.h"

enum { READS_AT_ONCE = 2000, BYTES_AT_ONCE = 8 << 20, TICK_MICROSECONDS = 250000 };

/* What one of libmosquitto's callbacks has said. */
typedef struct {
    enum { CONNECTED, SUBSCRIBED, MESSAGE, PUBLISHED } kind;
    int id, reason;
    bool has_session;
    int *grants;
    size_t grant_count;
    struct mosquitto_message message;
    mosquitto_property *properties;
} news;

struct weir_mqtt_link {
    weir_connector *connector;
    const weir_mqtt_handlers *handlers;
    weir_dial *dial; /* NULL once it has its client. */
    struct mosquitto *client;
    struct event *readable, *writable, *ticker;
    WEIR_VECTOR(news) news;
    size_t read_size;
    weir_time dialled_at;
    bool has_answered, is_connected, is_held;
    bool is_busy, is_closed; /* If it is closed in one of its own events, that frees it. */
    weir_mqtt_detail detail; /* The first error that libmosquitto logged while connecting. */
};

/* ---- libmosquitto's callbacks. They keep errno, by which a read tells that it has had all. */

static void tell(weir_mqtt_link *link, news told, int failure)
{
    WEIR_PUSH(&link->news, told);
    errno = failure;
}

static void on_connect(struct mosquitto *client, void *link, int reason, int flags,
                       const mosquitto_property *properties)
{
    (void)client, (void)properties;
    tell(link, (news){.kind = CONNECTED, .reason = reason, .has_session = flags & 1}, errno);
}

static void on_subscribe(struct mosquitto *client, void *link, int id, int count, const int *grants)
{
    (void)client;
    const int failure = errno;
    const size_t size = (size_t)count * sizeof *grants;
    tell(link,
         (news){.kind = SUBSCRIBED,
                .id = id,
                .grants = memcpy(weir_allocate(size + 1), grants, size),
                .grant_count = (size_t)count},
         failure);
}

static void on_message(struct mosquitto *client, void *link,
                       const struct mosquitto_message *message,
                       const mosquitto_property *properties)
{
    (void)client;
    const int failure = errno;
    news told = {.kind = MESSAGE};
    if (mosquitto_message_copy(&told.message, message) ||
        mosquitto_property_copy_all(&told.properties, properties)) {
        weir_allocated(NULL);
    }
    tell(link, told, failure);
}

static void on_publish(struct mosquitto *client, void *link, int id, int reason,
                       const mosquitto_property *properties)
{
    (void)client, (void)properties;
    tell(link, (news){.kind = PUBLISHED, .id = id, .reason = reason}, errno);
}

static void on_log(struct mosquitto *client, void *context, int level, const char *text)
{
    (void)client;
    weir_mqtt_note(&((weir_mqtt_link *)context)->detail, level, text);
}

/* ---- Telling the connector */

static void lose(weir_mqtt_link *link, const char *reason)
{
    if (link->is_closed) return;
    const weir_site *site = &link->connector->spec->site;
    weir_error error;
    weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s %s:%u: %s%s",
                   link->is_connected ? "lost" : "cannot connect to", site->host.data, site->port,
                   link->detail.text[0] ? link->detail.text : reason,
                   !link->is_connected && link->client && link->connector->spec->speaks_mqtt5 &&
                           !link->has_answered && !link->detail.text[0]
                       ? " (does it speak MQTT 5?)"
                       : "");
    link->handlers->lost(link->connector, &error);
}

static void pass_on(weir_mqtt_link *link, const news *told)
{
    const weir_mqtt_handlers *handlers = link->handlers;
    weir_connector *connector = link->connector;
    link->has_answered = true;
    if (told->kind == CONNECTED && told->reason) {
        lose(link, told->reason < 0x80 ? mosquitto_connack_string(told->reason)
                                       : mosquitto_reason_string(told->reason));
    } else if (told->kind == CONNECTED) {
        link->is_connected = true;
        mosquitto_log_callback_set(link->client, NULL); /* It formats a line for every packet. */
        handlers->connected(connector, told->has_session);
    } else if (told->kind == SUBSCRIBED && handlers->subscribed) {
        handlers->subscribed(connector, told->grants, told->grant_count);
    } else if (told->kind == MESSAGE && handlers->message) {
        link->read_size += (size_t)told->message.payloadlen;
        handlers->message(connector, &told->message, told->properties);
    } else if (told->kind == PUBLISHED && handlers->published) {
        handlers->published(connector, told->id, told->reason);
    }
}

/* After a call into libmosquitto. */
static void settle(weir_mqtt_link *link, int result)
{
    const int failure = errno;
    for (size_t i = 0; i < link->news.count; i++) {
        news told = link->news.items[i];
        if (!link->is_closed) pass_on(link, &told);
        mosquitto_message_free_contents(&told.message);
        mosquitto_property_free_all(&told.properties);
        free(told.grants);
    }
    link->news.count = 0;
    if (result != MOSQ_ERR_SUCCESS) lose(link, weir_mqtt_explain(result, failure));
    if (mosquitto_socket(link->client) < 0) lose(link, "it closed the connection");
}

/* ---- The event loop */

static void destroy(weir_mqtt_link *link)
{
    struct event *const events[] = {link->readable, link->writable, link->ticker};
    for (size_t i = 0; i < WEIR_COUNT(events); i++) {
        if (events[i]) event_free(events[i]);
    }
    if (link->dial) weir_dial_free(link->dial);
    mosquitto_destroy(link->client);
    free(link->news.items);
    free(link);
}

static bool may_write(const weir_mqtt_link *link)
{
    return link->client && !link->is_held && !link->is_closed &&
           (link->connector->spec->role == WEIR_SINK_ROLE ||
            !weir_store_has_pending(weir_connector_store(link->connector)));
}

void weir_mqtt_flush(weir_mqtt_link *link)
{
    if (may_write(link) && mosquitto_want_write(link->client)) {
        event_active(link->writable, EV_WRITE, 0);
    }
}

static void leave(weir_mqtt_link *link)
{
    link->is_busy = false;
    if (link->is_closed) destroy(link);
}

static void on_writable(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_mqtt_link *link = context;
    link->is_busy = true;
    if (may_write(link)) settle(link, mosquitto_loop_write(link->client, 1));
    if (may_write(link) && mosquitto_want_write(link->client)) event_add(link->writable, NULL);
    leave(link);
}

/* TLS may hold bytes that the socket no longer shows, so one that stops early is called again. */
static void on_readable(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_mqtt_link *link = context;
    if (link->connector->hub->is_winding_down && link->connector->spec->role == WEIR_SOURCE_ROLE) {
        return;
    }
    bool has_more = true;
    link->is_busy = true;
    link->read_size = 0;
    /* What is owed goes first, since the next message may hold the link for long. */
    if (may_write(link) && mosquitto_want_write(link->client)) {
        settle(link, mosquitto_loop_write(link->client, 1));
    }
    for (int i = 0; i < READS_AT_ONCE && link->read_size < BYTES_AT_ONCE && has_more &&
                    !link->is_held && !link->is_closed;
         i++) {
        errno = 0;
        const int result = mosquitto_loop_read(link->client, 1);
        has_more = errno != EAGAIN;
        settle(link, result);
    }
    if (!link->is_held && !link->is_closed) {
        event_add(link->readable, has_more ? &(struct timeval){0} : NULL);
    }
    weir_mqtt_flush(link);
    leave(link);
}

static void on_tick(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_mqtt_link *link = context;
    weir_connector *connector = link->connector;
    link->is_busy = true;
    if (!link->is_held) settle(link, mosquitto_loop_misc(link->client));
    if (!link->is_closed && link->is_connected) {
        link->handlers->tick(connector);
    } else if (weir_steady_clock() - link->dialled_at > connector->spec->timeout) {
        lose(link, "it does not answer");
    }
    weir_mqtt_flush(link);
    leave(link);
}

static void take_client(weir_mqtt_link *link)
{
    struct event_base *loop = link->connector->hub->options.loop;
    struct mosquitto *client = link->client;
    mosquitto_user_data_set(client, link);
    mosquitto_connect_v5_callback_set(client, on_connect);
    mosquitto_subscribe_callback_set(client, on_subscribe);
    mosquitto_message_v5_callback_set(client, on_message);
    mosquitto_publish_v5_callback_set(client, on_publish);
    mosquitto_log_callback_set(client, on_log);
    link->dialled_at = weir_steady_clock();
    link->readable =
        weir_allocated(event_new(loop, mosquitto_socket(client), EV_READ, on_readable, link));
    link->writable =
        weir_allocated(event_new(loop, mosquitto_socket(client), EV_WRITE, on_writable, link));
    link->ticker = weir_allocated(event_new(loop, -1, EV_PERSIST, on_tick, link));
    event_add(link->readable, NULL);
    event_add(link->ticker, &(struct timeval){0, TICK_MICROSECONDS});
    weir_mqtt_flush(link);
}

static void on_dialled(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_mqtt_link *link = context;
    weir_error error;
    const weir_status status = weir_dial_finish(link->dial, &link->client, &error);
    event_free(link->readable);
    weir_dial_free(link->dial);
    link->readable = NULL;
    link->dial = NULL;
    if (status == WEIR_OK) {
        take_client(link);
    } else {
        lose(link, error.message);
    }
}

weir_status weir_mqtt_open(weir_connector *connector, const weir_mqtt_handlers *handlers,
                           weir_mqtt_link **link, weir_error *error)
{
    weir_dial *dial;
    WEIR_TRY(weir_dial_start(connector, &dial, error));
    weir_mqtt_link *self = *link = WEIR_NEW(weir_mqtt_link);
    self->connector = connector;
    self->handlers = handlers;
    self->dial = dial;
    self->readable = weir_allocated(
        event_new(connector->hub->options.loop, weir_dial_signal(dial), EV_READ, on_dialled, self));
    event_add(self->readable, NULL);
    return WEIR_OK;
}

void weir_mqtt_close(weir_mqtt_link *link)
{
    if (!link) return;
    link->is_closed = true;
    if (!link->is_busy) destroy(link);
}

struct mosquitto *weir_mqtt_client(const weir_mqtt_link *link)
{
    return link->client;
}

void weir_mqtt_hold(weir_mqtt_link *link, bool is_held)
{
    link->is_held = is_held;
    if (!is_held && !link->is_busy) event_active(link->readable, EV_READ, 0);
}
