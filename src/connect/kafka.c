#include "connect/kafka.h"

#include "base/text.h"

bool weir_kafka_topic_is_valid(weir_slice topic)
{
    enum { LENGTH_MAX = 249 };
    for (size_t i = 0; i < topic.length; i++) {
        if (!weir_is_alphanumeric(topic.data[i]) && !weir_is_one_of(topic.data[i], "._-")) {
            return false;
        }
    }
    return topic.length && topic.length <= LENGTH_MAX && !weir_slice_is(topic, ".") &&
           !weir_slice_is(topic, "..");
}

weir_status weir_kafka_set(rd_kafka_conf_t *conf, const char *const *settings, weir_error *error)
{
    char fault[256];
    for (; *settings; settings += 2) {
        if (settings[1] && rd_kafka_conf_set(conf, settings[0], settings[1], fault, sizeof fault) !=
                               RD_KAFKA_CONF_OK) {
            return weir_fail(error, WEIR_IO_FAILED, "%s", fault);
        }
    }
    return WEIR_OK;
}

static weir_status configure(const weir_connector_spec *spec, weir_arena *arena,
                             rd_kafka_conf_t *conf, weir_error *error)
{
    static const char *const protocols[2][2] = {{"plaintext", "ssl"},
                                                {"sasl_plaintext", "sasl_ssl"}};
    const bool has_user = spec->username.length > 0;
    weir_slice password;
    WEIR_TRY(weir_secret_reveal(spec->password, arena, &password, error));
    weir_buffer servers = {.arena = arena};
    weir_put_format(&servers, "%s:%u", spec->site.host.data, spec->site.port);
    WEIR_EACH (site, &spec->other_sites) {
        weir_put_format(&servers, ",%s:%u", site->host.data, site->port);
    }
    const char *const settings[][2] = {
        {"bootstrap.servers", weir_buffer_string(&servers)},
        {"client.id", spec->client_id.length ? spec->client_id.data : "weir"},
        {"security.protocol", protocols[has_user][weir_slice_is(spec->site.scheme, "kafkas")]},
        {"sasl.mechanism", has_user ? spec->sasl : NULL},
        {"sasl.username", has_user ? spec->username.data : NULL},
        {"sasl.password", has_user ? password.data : NULL},
        {"ssl.ca.location", spec->ca_file},
        {"ssl.certificate.location", spec->certificate_file},
        {"ssl.key.location", spec->key_file},
        {"ssl.endpoint.identification.algorithm", "https"},
        {"socket.keepalive.enable", "true"},
        {"socket.nagle.disable", "true"},
        {"statistics.interval.ms", "1000"},
        {"log.queue", "true"},
        {"log.thread.name", "false"},
    };
    for (size_t i = 0; i < WEIR_COUNT(settings); i++) {
        WEIR_TRY(weir_kafka_set(conf, (const char *const[]){settings[i][0], settings[i][1], NULL},
                                error));
    }
    return WEIR_OK;
}

weir_status weir_kafka_configure(const weir_connector_spec *spec, const char *const *settings,
                                 rd_kafka_conf_t *conf, weir_error *error)
{
    weir_arena arena = {0};
    const weir_status status = configure(spec, &arena, conf, error);
    weir_arena_free(&arena);
    return status == WEIR_OK ? weir_kafka_set(conf, settings, error) : status;
}

/* Empty unless it is text. */
static weir_slice text_of(const void *bytes, size_t length)
{
    const weir_slice text = {bytes, length};
    for (size_t i = 0; i < length; i++) {
        if ((uint8_t)text.data[i] < ' ') return (weir_slice){0};
    }
    return weir_utf8_valid_length(text) == length ? text : (weir_slice){0};
}

weir_slice weir_kafka_header(const rd_kafka_message_t *message, const char *name)
{
    rd_kafka_headers_t *headers;
    const void *value;
    size_t length;
    return rd_kafka_message_headers(message, &headers) ||
                   rd_kafka_header_get_last(headers, name, &value, &length)
               ? (weir_slice){0}
               : text_of(value, length);
}

weir_arrival weir_kafka_arrival(const rd_kafka_message_t *message)
{
    return (weir_arrival){.bytes = {message->payload, message->len},
                          .media_type = weir_kafka_header(message, "content-type"),
                          .topic = weir_slice_of(rd_kafka_topic_name(message->rkt)),
                          .idempotency_key = weir_kafka_header(message, WEIR_KAFKA_ID),
                          .key = text_of(message->key, message->key_len)};
}
