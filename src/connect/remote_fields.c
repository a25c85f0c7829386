/* The fields that say where the other side is, and how to be let in. */
#include <mosquitto.h>

#include "base/text.h"
#include "connect/kafka.h"
#include "connect/placeholders.h"
#include "connect/spec_fields.h"

enum { TOPICS_MAX = 256, HEADERS_MAX = 64 };

weir_status weir_read_copy(const weir_spec_fields *fields, const weir_tree *field, weir_slice *text)
{
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, text, fields->error));
    *text = weir_arena_copy(&fields->spec->arena, *text);
    for (size_t i = 0; i < text->length; i++) {
        if ((uint8_t)text->data[i] >= ' ' && text->data[i] != 0x7F) continue;
        return weir_tree_fail(field, fields->error,
                              "this must not hold a line break or another control character");
    }
    return WEIR_OK;
}

static weir_status read_url(weir_spec_fields *fields, const weir_tree *field, weir_slice *url,
                            weir_site *site)
{
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    const char *schemes = spec->protocol == WEIR_OVER_MQTT    ? "mqtt mqtts"
                          : spec->protocol == WEIR_OVER_KAFKA ? "kafka kafkas"
                                                              : NULL;
    WEIR_TRY(weir_read_copy(fields, field, url));
    weir_slice sample = *url;
    if (spec->protocol == WEIR_OVER_WEBHOOK) {
        WEIR_TRY(weir_tree_locate(field, weir_try_placeholders(&spec->arena, *url, &sample, error),
                                  error));
    }
    WEIR_TRY(weir_tree_locate(
        field, weir_site_of(&spec->arena, sample, schemes ? schemes : "http https", site, error),
        error));
    const char *authority = url->data + site->scheme.length;
    authority += strspn(authority, ":/");
    const char *path = authority + strcspn(authority, "/?#");
    if (weir_has_placeholders(
            spec->protocol == WEIR_OVER_WEBHOOK ? weir_slice_between(authority, path) : *url)) {
        return weir_tree_fail(
            field, error,
            "only the path and the query of a webhook's URL may have {key} or {watcher}");
    }
    if (!schemes || strlen(path) <= 1) return WEIR_OK;
    return weir_tree_fail(field, error, "a broker's URL has no path; give the `topic` apart");
}

static bool is_among(weir_slice name, const char *words)
{
    for (weir_slice rest = weir_slice_of(words); rest.length;) {
        const weir_slice word = weir_slice_split(&rest, ' ');
        if (word.length == name.length && strncasecmp(word.data, name.data, name.length) == 0) {
            return true;
        }
    }
    return false;
}

static weir_status read_header(weir_spec_fields *fields, weir_tree *field, weir_header_spec *header)
{
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    const weir_slice name = header->name = weir_arena_copy(&spec->arena, field->name);
    bool is_valid = name.length > 0;
    for (size_t i = 0; i < name.length; i++) {
        is_valid &= weir_is_alphanumeric(name.data[i]) || weir_is_one_of(name.data[i], "-_.");
    }
    if (!is_valid ||
        is_among(name,
                 "host content-length content-type transfer-encoding connection expect upgrade "
                 "webhook-id webhook-timestamp webhook-signature")) {
        return weir_fail_at(error, field->name_position, WEIR_BAD_INPUT,
                            "`%.*s` is not a header that can be set", WEIR_SHOW(name));
    }
    if (field->kind == WEIR_TREE_MAP ||
        is_among(name, "authorization proxy-authorization cookie x-api-key")) {
        return weir_read_secret(&fields->from, field, &header->secret);
    }
    WEIR_TRY(weir_read_copy(fields, field, &header->text));
    if (!weir_has_placeholders(header->text)) return WEIR_OK;
    if (spec->protocol != WEIR_OVER_WEBHOOK) {
        return weir_tree_fail(field, error, "only a webhook's headers may have {key} or {watcher}");
    }
    return weir_tree_locate(
        field, weir_try_placeholders(&spec->arena, header->text, &(weir_slice){0}, error), error);
}

static weir_status read_credentials(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    weir_tree *password = weir_tree_get(fields->tree, "password");
    weir_tree *token = weir_tree_get(fields->tree, "token");
    weir_tree *headers = weir_tree_get(fields->tree, "headers");
    WEIR_TRY(weir_read_copy(fields, weir_tree_get(fields->tree, "username"), &spec->username));
    WEIR_TRY(weir_read_secret(&fields->from, password, &spec->password));
    WEIR_TRY(weir_read_secret(&fields->from, token, &spec->token));
    if (password && !spec->username.length) {
        return weir_tree_fail(password, error, "`password` needs a `username`");
    }
    if (token && spec->username.length) {
        return weir_tree_fail(token, error, "give a `token` or a `username`, not both");
    }
    WEIR_TRY(weir_tree_check_map(headers, error));
    WEIR_EACH_CHILD (field, headers) {
        weir_header_spec header = {0};
        if (spec->headers.count == HEADERS_MAX) {
            return weir_tree_fail(field, error, "there may be %d headers", HEADERS_MAX);
        }
        if ((token || spec->username.length) && is_among(field->name, "authorization")) {
            return weir_tree_fail(field, error, "`%s` is sent as this header; give only one",
                                  token ? "token" : "username");
        }
        WEIR_TRY(read_header(fields, field, &header));
        WEIR_ARENA_PUSH(&spec->arena, &spec->headers, header);
    }
    return WEIR_OK;
}

static weir_status read_tls(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    const weir_tree *tls = weir_tree_get(fields->tree, "tls");
    if (!tls) return WEIR_OK;
    WEIR_TRY(weir_tree_check_fields(tls, "ca cert key", fields->error));
    WEIR_TRY(weir_read_path(&fields->from, weir_tree_get(tls, "ca"), &spec->ca_file));
    WEIR_TRY(weir_read_path(&fields->from, weir_tree_get(tls, "cert"), &spec->certificate_file));
    WEIR_TRY(weir_read_path(&fields->from, weir_tree_get(tls, "key"), &spec->key_file));
    if (!spec->certificate_file != !spec->key_file) {
        return weir_tree_fail(tls, fields->error, "`cert` and `key` go together");
    }
    if (weir_slice_ends_with(spec->site.scheme, WEIR_SLICE("s"))) return WEIR_OK;
    return weir_tree_fail(tls, fields->error, "`tls` needs a URL that starts with %ss://",
                          spec->site.scheme.data);
}

static weir_status read_topic(weir_spec_fields *fields, const weir_tree *field)
{
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    const bool is_source = spec->role == WEIR_SOURCE_ROLE;
    weir_slice topic;
    if (spec->topics.count == (is_source ? TOPICS_MAX : 1)) {
        return weir_tree_fail(field, error, "a sink has one topic, and a source up to %d",
                              TOPICS_MAX);
    }
    WEIR_TRY(weir_read_copy(fields, field, &topic));
    WEIR_ARENA_PUSH(&spec->arena, &spec->topics, topic);
    if (!is_source) {
        WEIR_TRY(weir_tree_locate(field, weir_try_placeholders(&spec->arena, topic, &topic, error),
                                  error));
    }
    if (spec->protocol == WEIR_OVER_KAFKA) {
        return weir_kafka_topic_is_valid(topic)
                   ? WEIR_OK
                   : weir_tree_fail(
                         field, error,
                         "a Kafka topic has up to 249 letters, digits, `.`, `_` and `-`");
    }
    if (topic.length && !(is_source && weir_has_placeholders(topic)) &&
        (is_source ? mosquitto_sub_topic_check : mosquitto_pub_topic_check)(topic.data) ==
            MOSQ_ERR_SUCCESS &&
        mosquitto_validate_utf8(topic.data, (int)topic.length) == MOSQ_ERR_SUCCESS) {
        return WEIR_OK;
    }
    return weir_tree_fail(
        field, error, "%s",
        is_source
            ? "this is no topic filter; `+` stands for one whole level, and a last `#` for the rest"
            : "a sink's topic cannot have `+` or `#`; use {key} or {watcher}");
}

static weir_status read_topics(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    weir_tree *topics = weir_tree_get(fields->tree, "topic");
    WEIR_EACH_ITEM (topic, topics) WEIR_TRY(read_topic(fields, topic));
    if (spec->topics.count == 0) {
        return weir_tree_fail(fields->tree, fields->error, "%s needs a `topic`",
                              spec->protocol == WEIR_OVER_MQTT ? "MQTT" : "Kafka");
    }
    return weir_read_copy(fields, weir_tree_get(fields->tree, "client_id"), &spec->client_id);
}

static weir_status read_mqtt(weir_spec_fields *fields)
{
    unsigned version = 0;
    WEIR_TRY(weir_tree_choice(weir_tree_get(fields->tree, "version"), "3.1.1 5", &version,
                              fields->error));
    fields->spec->speaks_mqtt5 = version == 1;
    return read_topics(fields);
}

static weir_status read_kafka(weir_spec_fields *fields, const weir_tree *other_url)
{
    static const char *const mechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    const weir_tree *sasl = weir_tree_get(fields->tree, "sasl");
    unsigned mechanism = 0;
    for (; other_url; other_url = other_url->next) {
        weir_site site;
        WEIR_TRY(read_url(fields, other_url, &(weir_slice){0}, &site));
        if (!weir_slice_equal(site.scheme, spec->site.scheme)) {
            return weir_tree_fail(other_url, error, "all of a cluster's URLs must start alike");
        }
        WEIR_ARENA_PUSH(&spec->arena, &spec->other_sites, site);
    }
    WEIR_TRY(weir_tree_choice(sasl, "plain scram-sha-256 scram-sha-512", &mechanism, error));
    spec->sasl = mechanisms[mechanism];
    if ((sasl || spec->username.length) && !weir_tree_get(fields->tree, "password")) {
        return weir_tree_fail(fields->tree, error, "SASL needs a `username` and a `password`");
    }
    if (spec->timeout < 6 * WEIR_SECOND || spec->timeout > 30 * WEIR_MINUTE) {
        return weir_tree_fail(weir_tree_get(fields->tree, "timeout"), error,
                              "Kafka takes a `timeout` from 6s to 30m");
    }
    WEIR_TRY(weir_read_copy(fields, weir_tree_get(fields->tree, "group"), &spec->group));
    return read_topics(fields);
}

weir_status weir_read_remote_fields(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    const weir_tree *url = weir_tree_get(fields->tree, "url");
    const weir_tree *inbox = weir_tree_get(fields->tree, "inbox");
    if (url && inbox) {
        return weir_tree_fail(inbox, fields->error,
                              "give the `inbox`, or the `url` at which to discover it, not both");
    }
    if (!url && !inbox) {
        return weir_tree_fail(fields->tree, fields->error, "the %s `%s` needs a `url`",
                              weir_role_name(spec->role), spec->name.data);
    }
    const bool has_several =
        spec->protocol == WEIR_OVER_KAFKA && url && url->kind == WEIR_TREE_LIST && url->first;
    WEIR_TRY(read_url(fields,
                      has_several ? url->first
                      : url       ? url
                                  : inbox,
                      &spec->url, &spec->site));
    spec->is_inbox = inbox != NULL;
    spec->timeout = 30 * WEIR_SECOND;
    WEIR_TRY(
        weir_tree_duration(weir_tree_get(fields->tree, "timeout"), &spec->timeout, fields->error));
    WEIR_TRY(read_credentials(fields));
    WEIR_TRY(read_tls(fields));
    if (spec->protocol == WEIR_OVER_KAFKA) {
        return read_kafka(fields, has_several ? url->first->next : NULL);
    }
    return spec->protocol == WEIR_OVER_MQTT ? read_mqtt(fields) : WEIR_OK;
}
