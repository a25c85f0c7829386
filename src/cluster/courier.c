#include "cluster/courier.h"

#include <stdio.h>

typedef struct {
    weir_slice name;
    rd_kafka_topic_t *handle;
} topic;

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *context)
{
    (void)handle;
    weir_courier *client = context;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || !client->fault[0]) {
        snprintf(client->fault, sizeof client->fault, "%s", reason);
    }
}

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    (void)handle, (void)level, (void)facility, (void)text; /* What matters comes as an error. */
}

static void on_delivered(rd_kafka_t *handle, const rd_kafka_message_t *report, void *context)
{
    (void)handle;
    weir_courier *client = context;
    int64_t *end = report->_private;
    if (report->err) {
        client->undelivered = report->err;
    } else if (end && report->offset >= *end) {
        *end = report->offset + 1;
    }
}

weir_status weir_courier_open(weir_courier *client, const weir_member *node, rd_kafka_type_t type,
                              const char *const *settings, void (*prepare)(rd_kafka_conf_t *conf),
                              weir_error *error)
{
    static const char *const common[] = {"statistics.interval.ms",
                                         "0",
                                         "log.queue",
                                         "false",
                                         "message.max.bytes",
                                         "67108864",
                                         "allow.auto.create.topics",
                                         "false",
                                         "reconnect.backoff.max.ms",
                                         "1000",
                                         "retry.backoff.ms",
                                         "10",
                                         "compression.type",
                                         "lz4",
                                         "enable.idempotence",
                                         "true",
                                         NULL};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    *client = (weir_courier){.node = node, .patience = weir_member_patience(node)};
    weir_status status = weir_kafka_configure(node->spec->kafka, common, conf, error);
    if (status == WEIR_OK) status = weir_kafka_set(conf, settings, error);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_log_cb(conf, on_log);
    if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf, on_delivered);
    if (prepare) prepare(conf);
    char fault[256];
    if (status == WEIR_OK) {
        client->handle = rd_kafka_new(type, conf, fault, sizeof fault);
        if (client->handle) return WEIR_OK;
        status = weir_fail(error, WEIR_IO_FAILED, "cannot make a Kafka client: %s", fault);
    }
    rd_kafka_conf_destroy(conf);
    return status;
}

weir_status weir_courier_open_plain(weir_courier *client, const weir_member *node,
                                    weir_error *error)
{
    char timeout[24];
    snprintf(timeout, sizeof timeout, "%d", weir_milliseconds(weir_member_patience(node)));
    const char *const settings[] = {"isolation.level",
                                    "read_uncommitted",
                                    "linger.ms",
                                    "0",
                                    "message.timeout.ms",
                                    timeout,
                                    NULL};
    return weir_courier_open(client, node, RD_KAFKA_PRODUCER, settings, NULL, error);
}

weir_status weir_courier_open_reader(weir_courier *client, const weir_member *node,
                                     const char *wait_milliseconds, weir_error *error)
{
    const char *const settings[] = {"isolation.level",
                                    "read_committed",
                                    "enable.partition.eof",
                                    "true",
                                    "auto.offset.reset",
                                    "error",
                                    "enable.auto.commit",
                                    "false",
                                    "auto.commit.enable",
                                    "false",
                                    "check.crcs",
                                    "true",
                                    "fetch.error.backoff.ms",
                                    "100",
                                    "fetch.wait.max.ms",
                                    wait_milliseconds,
                                    NULL};
    return weir_courier_open(client, node, RD_KAFKA_CONSUMER, settings, NULL, error);
}

void weir_courier_close(weir_courier *client)
{
    if (!client->handle) return;
    if (rd_kafka_type(client->handle) == RD_KAFKA_PRODUCER) {
        rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(client->handle, 0);
    }
    size_t cursor = 0;
    for (const topic *each; (each = weir_table_next(&client->topics, &cursor));) {
        rd_kafka_topic_destroy(each->handle);
    }
    weir_table_free_all(&client->topics);
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    *client = (weir_courier){0};
}

rd_kafka_topic_t *weir_courier_topic(weir_courier *client, weir_slice name)
{
    topic *found = weir_table_find_named(&client->topics, name);
    if (found) return found->handle;
    weir_arena arena = {0};
    found = weir_table_create_named(&client->topics, name, sizeof *found);
    found->handle = weir_allocated(
        rd_kafka_topic_new(client->handle, weir_arena_copy(&arena, name).data, NULL));
    weir_arena_free(&arena);
    return found->handle;
}

weir_status weir_courier_fail(weir_courier *client, weir_error *error, const char *what,
                              const char *why)
{
    const weir_site *site = &client->node->spec->kafka->site;
    weir_error_set(error, WEIR_NOWHERE, WEIR_IO_FAILED, "cannot %s, with Kafka at %s:%u: %s%s%s",
                   what, site->host.data, site->port, why, client->fault[0] ? "; " : "",
                   client->fault);
    client->fault[0] = '\0';
    return WEIR_IO_FAILED;
}

static rd_kafka_headers_t *headers_of(const weir_letter *letter)
{
    if (!letter->is_parcel && !letter->id.length) return NULL;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(2);
    if (letter->is_parcel) {
        rd_kafka_header_add(headers, WEIR_PARCEL_HEADER, -1, WEIR_PARCEL_VERSION, -1);
    } else {
        rd_kafka_header_add(headers, "weir-stream", -1, letter->stream.data,
                            (ssize_t)letter->stream.length);
        rd_kafka_header_add(headers, WEIR_KAFKA_ID, -1, letter->id.data,
                            (ssize_t)letter->id.length);
    }
    return headers;
}

weir_status weir_courier_send(weir_courier *client, const weir_letter *letter, weir_error *error)
{
    rd_kafka_headers_t *headers = headers_of(letter);
    rd_kafka_resp_err_t code;
    /* A full queue empties, since each record in it has a timeout. */
    while ((code = rd_kafka_producev(
                client->handle, RD_KAFKA_V_RKT(weir_courier_topic(client, letter->topic)),
                RD_KAFKA_V_PARTITION((int32_t)letter->partition),
                RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                RD_KAFKA_V_KEY(letter->key.length ? letter->key.data : NULL, letter->key.length),
                RD_KAFKA_V_VALUE((void *)letter->value.data, letter->value.length),
                RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(letter->end), RD_KAFKA_V_END)) ==
           RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        rd_kafka_poll(client->handle, 10);
    }
    if (!code) return WEIR_OK;
    if (headers) rd_kafka_headers_destroy(headers);
    return weir_courier_fail(client, error, "write", rd_kafka_err2str(code));
}

weir_status weir_courier_flush(weir_courier *client, weir_error *error)
{
    rd_kafka_resp_err_t code = rd_kafka_flush(client->handle, weir_milliseconds(client->patience));
    if (code) {
        rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(client->handle, 0);
    }
    if (!code) code = client->undelivered;
    client->undelivered = 0;
    return code ? weir_courier_fail(client, error, "write", rd_kafka_err2str(code)) : WEIR_OK;
}

/* Not by rd_kafka_query_watermark_offsets, which before 2.3 can wait for ever. */
static rd_kafka_resp_err_t try_to_locate(const weir_courier *client,
                                         rd_kafka_topic_partition_list_t *list, int64_t which)
{
    for (int i = 0; i < list->cnt; i++) {
        list->elems[i].offset = which;
        list->elems[i].err = 0;
    }
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(client->handle, list, weir_milliseconds(WEIR_SECOND));
    for (int i = 0; i < list->cnt && !code; i++) {
        code = list->elems[i].err;
        if (!code && list->elems[i].offset < 0) code = RD_KAFKA_RESP_ERR__NO_OFFSET;
    }
    return code;
}

weir_status weir_courier_locate_all(weir_courier *client, rd_kafka_topic_partition_list_t *list,
                                    int64_t which, weir_error *error)
{
    if (!list->cnt) return WEIR_OK;
    const weir_time deadline = weir_steady_clock() + client->patience;
    for (int i = 0; i < list->cnt;
         i++) { /* librdkafka keeps track only of the topics that are held. */
        weir_courier_topic(client, weir_slice_of(list->elems[i].topic));
    }
    rd_kafka_resp_err_t code;
    do { /* A topic that is new, or has a new leader, is refused for a moment. */
        code = try_to_locate(client, list, which);
        rd_kafka_poll(client->handle, code ? 20 : 0);
    } while (code && weir_steady_clock() < deadline);
    if (code) return weir_courier_fail(client, error, "get an answer", rd_kafka_err2str(code));
    client->fault[0] = '\0';
    return WEIR_OK;
}

weir_status weir_courier_locate(weir_courier *client, weir_slice topic_name, uint32_t partition,
                                int64_t which, int64_t *offset, weir_error *error)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(
        list, rd_kafka_topic_name(weir_courier_topic(client, topic_name)), (int32_t)partition);
    const weir_status status = weir_courier_locate_all(client, list, which, error);
    *offset = list->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(list);
    return status;
}

weir_status weir_courier_measure(weir_courier *client, weir_slice topic_name, uint32_t partition,
                                 weir_extent *extent, weir_error *error)
{
    WEIR_TRY(weir_courier_locate(client, topic_name, partition, RD_KAFKA_OFFSET_BEGINNING,
                                 &extent->oldest, error));
    return weir_courier_locate(client, topic_name, partition, RD_KAFKA_OFFSET_END, &extent->end,
                               error);
}
