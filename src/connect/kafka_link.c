#include "connect/kafka_link.h"

#include <errno.h>
#include <netdb.h>
#include <sys/eventfd.h>
#include <syslog.h>
#include <unistd.h>

#include "connect/chore.h"

enum { TICK_MICROSECONDS = 250000, MESSAGES_AT_ONCE = 1000, BYTES_AT_ONCE = 4 << 20 };

enum { FIRST_WITH_SOUND_SCRAM = 0x02060100 };

struct weir_kafka_link {
    weir_connector *connector;
    const weir_kafka_handlers *handlers;
    weir_arena arena;
    weir_hosts hosts; /* A copy, for librdkafka's threads. */
    rd_kafka_t *client;
    rd_kafka_queue_t *queue;
    int signal;
    struct event *ready, *ticker;
    bool is_busy, is_held, is_closed, was_cut_off;
    weir_error last_fault; /* What was last wrong with some broker. */
};

/* ---- Callbacks */

/* A cluster names its own brokers, so this is where each is checked. It is on librdkafka's thread.
 */
static int resolve_if_allowed(const char *host, const char *port, const struct addrinfo *hints,
                              struct addrinfo **found, void *context)
{
    if (!host && !port && !hints) {
        freeaddrinfo(*found);
        return 0;
    }
    weir_arena arena = {0};
    weir_site site;
    weir_error error;
    const weir_slice url = weir_arena_format(
        &arena, host && strchr(host, ':') ? "kafka://[%s]:%s" : "kafka://%s:%s", host, port);
    const bool is_allowed =
        weir_site_of(&arena, url, "kafka kafkas", &site, &error) == WEIR_OK &&
        weir_hosts_check(&((const weir_kafka_link *)context)->hosts, &site, &error) == WEIR_OK;
    weir_arena_free(&arena);
    return is_allowed ? getaddrinfo(host, port, hints, found) : EAI_BADFLAGS;
}

/* librdkafka mends the loss of one broker by itself. */
static void on_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    weir_kafka_link *link = context;
    if (link->is_closed) return;
    char fatal[256];
    if (code == RD_KAFKA_RESP_ERR__FATAL && rd_kafka_fatal_error(client, fatal, sizeof fatal)) {
        reason = fatal;
    }
    if (code == RD_KAFKA_RESP_ERR__RESOLVE && strstr(reason, gai_strerror(EAI_BADFLAGS))) {
        weir_error_set(&link->last_fault, WEIR_NOWHERE, WEIR_FORBIDDEN,
                       "weir may not reach %.*s; add it to `access.hosts` in the config",
                       (int)strcspn(reason, "/ "), reason);
    } else if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || link->last_fault.status == WEIR_OK) {
        weir_error_set(&link->last_fault, WEIR_NOWHERE, WEIR_IO_FAILED, "%s", reason);
    }
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && strstr(reason, "SCRAM") &&
        rd_kafka_version() < FIRST_WITH_SOUND_SCRAM) {
        weir_error_prefix(&link->last_fault,
                          "Kafka 4 takes SCRAM only from librdkafka 2.6.1 or later, and this is %s",
                          rd_kafka_version_str());
    }
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || code == RD_KAFKA_RESP_ERR__FATAL ||
        code == RD_KAFKA_RESP_ERR__AUTHENTICATION || link->last_fault.status == WEIR_FORBIDDEN) {
        link->handlers->lost(link->connector, &link->last_fault);
    }
}

/* Nor does it say so when the last is lost, if there is one that it has never needed. */
static int on_figures(rd_kafka_t *client, char *json, size_t length, void *context)
{
    (void)client, (void)length;
    weir_kafka_link *link = context;
    const bool is_cut_off = !strstr(json, "\"state\": \"UP\"");
    if (is_cut_off && link->was_cut_off && link->last_fault.status != WEIR_OK && !link->is_closed) {
        link->handlers->lost(link->connector, &link->last_fault);
    }
    link->was_cut_off = is_cut_off;
    if (!is_cut_off) link->last_fault.status = WEIR_OK;
    return 0;
}

static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
    const weir_kafka_link *link = rd_kafka_opaque(client);
    if (!link->is_closed && link->handlers->reset && level <= LOG_WARNING &&
        strcmp(facility, "OFFSET") == 0) {
        link->handlers->reset(link->connector, text);
    }
}

static void on_delivered(rd_kafka_t *client, const rd_kafka_message_t *report, void *context)
{
    (void)client;
    const weir_kafka_link *link = context;
    if (!link->is_closed) link->handlers->delivered(link->connector, report);
}

static void on_rebalance(rd_kafka_t *client, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *partitions, void *context)
{
    const weir_kafka_link *link = context;
    const bool is_assigned = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    rd_kafka_assign(client, is_assigned ? partitions : NULL);
    if (is_assigned && !link->is_closed) link->handlers->assigned(link->connector, partitions);
}

static void on_committed(rd_kafka_t *client, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *offsets, void *context)
{
    (void)client;
    const weir_kafka_link *link = context;
    if (!link->is_closed) link->handlers->committed(link->connector, code ? NULL : offsets);
}

/* ---- The event loop */

static void destroy_client(void *context)
{
    const weir_kafka_link *link = context;
    rd_kafka_destroy_flags(link->client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

static void free_link(void *context)
{
    weir_kafka_link *link = context;
    if (link->signal >= 0) close(link->signal);
    weir_arena_free(&link->arena);
    free(link);
}

static void destroy(weir_kafka_link *link)
{
    event_free(link->ready);
    event_free(link->ticker);
    rd_kafka_queue_io_event_enable(link->queue, -1, NULL, 0);
    rd_kafka_queue_destroy(link->queue);
    weir_chore *chore = weir_chore_start(destroy_client, link);
    if (chore) {
        weir_chore_abandon(chore, free_link);
    } else {
        destroy_client(link);
        free_link(link);
    }
}

/* False if it has left some. */
static bool consume(weir_kafka_link *link)
{
    size_t size = 0;
    for (int i = 0; i < MESSAGES_AT_ONCE && size < BYTES_AT_ONCE; i++) {
        if (link->is_held || link->is_closed) return true;
        rd_kafka_message_t *message = rd_kafka_consumer_poll(link->client, 0);
        if (!message) return true;
        size += message->len;
        if (!link->is_closed) link->handlers->message(link->connector, message);
        rd_kafka_message_destroy(message);
    }
    return false;
}

/* librdkafka signals only a queue that was empty, so one that is not emptied is come back to. */
static void on_ready(evutil_socket_t socket, short what, void *context)
{
    weir_kafka_link *link = context;
    weir_connector *connector = link->connector;
    eventfd_read(link->signal, &(eventfd_t){0});
    link->is_busy = true;
    if (connector->spec->role == WEIR_SINK_ROLE) {
        rd_kafka_poll(link->client, 0);
    } else if (!connector->hub->is_winding_down && !consume(link)) {
        eventfd_write(link->signal, 1);
    }
    if (socket < 0 && (what & EV_TIMEOUT) && link->handlers->tick && !link->is_closed) {
        link->handlers->tick(connector);
    }
    link->is_busy = false;
    if (link->is_closed) destroy(link);
}

void weir_kafka_hold(weir_kafka_link *link, bool is_held)
{
    link->is_held = is_held;
    if (!is_held && !link->is_busy) eventfd_write(link->signal, 1);
}

void weir_kafka_close(weir_kafka_link *link)
{
    if (!link) return;
    link->is_closed = true;
    if (!link->is_busy) destroy(link);
}

rd_kafka_t *weir_kafka_client(const weir_kafka_link *link)
{
    return link->client;
}

/* ---- Opening */

static weir_status make_client(weir_kafka_link *link, const char *const *settings,
                               weir_error *error)
{
    const weir_connector_spec *spec = link->connector->spec;
    const bool is_source = spec->role == WEIR_SOURCE_ROLE;

    if (link->signal < 0) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot make a Kafka client: %s", strerror(errno));
    }
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    weir_status status = weir_kafka_configure(spec, settings, conf, error);
    rd_kafka_conf_set_opaque(conf, link);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_stats_cb(conf, on_figures);
    rd_kafka_conf_set_log_cb(conf, on_log);
    if (!spec->is_from_config) rd_kafka_conf_set_resolve_cb(conf, resolve_if_allowed);
    if (is_source) {
        rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
        rd_kafka_conf_set_offset_commit_cb(conf, on_committed);
    } else {
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivered);
    }
    char fault[256];
    if (status == WEIR_OK) {
        link->client = rd_kafka_new(is_source ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf, fault,
                                    sizeof fault);
        if (link->client) return WEIR_OK;
        status = weir_fail(error, WEIR_IO_FAILED, "cannot make a Kafka client: %s", fault);
    }
    rd_kafka_conf_destroy(conf);
    return status;
}

weir_status weir_kafka_open(weir_connector *connector, const weir_kafka_handlers *handlers,
                            const char *const *settings, weir_kafka_link **link, weir_error *error)
{
    weir_kafka_link *self = WEIR_NEW(weir_kafka_link);
    *self = (weir_kafka_link){.connector = connector,
                              .handlers = handlers,
                              .signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    self->hosts = weir_hosts_copy(&self->arena, connector->hub->options.hosts);
    const weir_status status = make_client(self, settings, error);
    if (status != WEIR_OK) {
        free_link(self);
        return status;
    }
    rd_kafka_set_log_queue(self->client, NULL);
    if (connector->spec->role == WEIR_SOURCE_ROLE) {
        rd_kafka_poll_set_consumer(self->client);
        self->queue = rd_kafka_queue_get_consumer(self->client);
    } else {
        self->queue = rd_kafka_queue_get_main(self->client);
    }
    rd_kafka_queue_io_event_enable(self->queue, self->signal, &(eventfd_t){1}, sizeof(eventfd_t));
    struct event_base *loop = connector->hub->options.loop;
    self->ready =
        weir_allocated(event_new(loop, self->signal, EV_READ | EV_PERSIST, on_ready, self));
    self->ticker = weir_allocated(event_new(loop, -1, EV_PERSIST, on_ready, self));
    event_add(self->ready, NULL);
    event_add(self->ticker, &(struct timeval){0, TICK_MICROSECONDS});
    eventfd_write(self->signal, 1);
    *link = self;
    return WEIR_OK;
}
