#include <errno.h>
#include <gnutls/gnutls.h>
#include <unistd.h>

#include "connect/placeholders.h"
#include "connect/spec_fields.h"
#include "engine/fields.h"
#include "rdf/iri.h"
#include "syntax/names.h"

const char *weir_role_name(weir_role role)
{
    return role == WEIR_SOURCE_ROLE ? "source" : role == WEIR_SINK_ROLE ? "sink" : "peer";
}

const char *weir_role_plural(weir_role role)
{
    return role == WEIR_SOURCE_ROLE ? "sources" : role == WEIR_SINK_ROLE ? "sinks" : "peers";
}

weir_role weir_role_of_plural(weir_slice word)
{
    weir_role role = 0;
    while (role < WEIR_ROLE_COUNT && !weir_slice_is(word, weir_role_plural(role))) role++;
    return role;
}

#define REMOTE "type url username password tls timeout "
#define HTTP REMOTE "token headers "
#define MQTT REMOTE "topic version client_id "
#define KAFKA REMOTE "topic sasl client_id "
#define SINK "from retry expire mode since spill "

/* The fields are by role, and NULL where the protocol cannot have that role. */
static const struct {
    const char *name, *fields[WEIR_ROLE_COUNT];
} protocols[WEIR_PROTOCOL_COUNT] = {
    {"mqtt", {MQTT "into fetch " WEIR_FRAMING_OPTIONS, MQTT SINK "format qos retain"}},
    {"kafka", {KAFKA "into fetch group " WEIR_FRAMING_OPTIONS, KAFKA SINK "format"}},
    {"trs", {HTTP "into poll fetch", NULL}},
    {"ldn", {HTTP "into poll fetch inbox format", HTTP SINK "format inbox"}},
    {"webhook", {NULL, HTTP SINK "format batch secret"}},
    {"sparql", {NULL, HTTP SINK "batch graph"}},
    {"weir", {NULL, NULL, "url tls timeout token headers reflect"}},
};

const char *weir_protocol_name(weir_protocol protocol)
{
    return protocols[protocol].name;
}

static weir_status read_type(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    WEIR_TRY(weir_tree_check_map(fields->tree, fields->error));
    const weir_tree *type = weir_tree_get(fields->tree, "type");
    for (; type && spec->protocol < WEIR_PROTOCOL_COUNT; spec->protocol++) {
        const char *known = protocols[spec->protocol].fields[spec->role];
        if (known && weir_slice_is(type->text, protocols[spec->protocol].name)) {
            return weir_tree_check_fields(fields->tree, known, fields->error);
        }
    }
    return weir_tree_fail(type ? type : fields->tree, fields->error, "a %s's `type` must be %s",
                          weir_role_name(spec->role),
                          spec->role == WEIR_SOURCE_ROLE ? "mqtt, kafka, trs or ldn"
                                                         : "mqtt, kafka, webhook, ldn or sparql");
}

static weir_status read_stream(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    const char *name = spec->role == WEIR_SOURCE_ROLE ? "into" : "from";
    const weir_tree *field = weir_tree_get(fields->tree, name);
    if (field && field->kind == WEIR_TREE_LIST && field->first && !field->first->next) {
        field = field->first;
    }
    if (!field || field->kind == WEIR_TREE_LIST) {
        return weir_tree_fail(field ? field : fields->tree, fields->error,
                              "the %s `%s` needs `%s`: one stream%s", weir_role_name(spec->role),
                              spec->name.data, name,
                              field && spec->role == WEIR_SINK_ROLE
                                  ? "; to send several, make a subscription from them"
                                  : "");
    }
    spec->stream_position = field->position;
    return weir_read_copy(fields, field, &spec->stream);
}

/* ---- Sources */

/* A property is kept in full, so that the definition does not depend on the prefixes. */
static weir_status read_fetch(weir_spec_fields *fields, weir_tree *field)
{
    weir_connector_spec *spec = fields->spec;
    weir_error *error = fields->error;
    if (!field) return WEIR_OK;
    spec->fetches = field->kind != WEIR_TREE_BOOLEAN;
    if (!spec->fetches) WEIR_TRY(weir_tree_boolean(field, &spec->fetches, error));
    if (spec->protocol == WEIR_OVER_TRS && (field->kind != WEIR_TREE_BOOLEAN || !spec->fetches)) {
        return weir_tree_fail(field, error,
                              "a TRS source always fetches its members; leave this out");
    }
    if (field->kind == WEIR_TREE_BOOLEAN) return WEIR_OK;
    weir_slice name;
    WEIR_TRY(weir_tree_text(field, &name, error));
    WEIR_TRY(weir_tree_locate(
        field, weir_name_read(&spec->arena, fields->prefixes, name, &spec->fetched_property, error),
        error));
    const weir_slice iri = weir_node_text(spec->fetched_property);
    field->text = weir_arena_format(&spec->arena, "<%.*s>", (int)iri.length, iri.data);
    return WEIR_OK;
}

static weir_status read_source(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    spec->poll = WEIR_SECOND;
    WEIR_TRY(weir_tree_duration(weir_tree_get(fields->tree, "poll"), &spec->poll, fields->error));
    WEIR_TRY(weir_read_framing(&spec->arena, fields->tree, &spec->framing, fields->error));
    return read_fetch(fields, weir_tree_get(fields->tree, "fetch"));
}

/* ---- Sinks */

static weir_status read_format(weir_spec_fields *fields, const weir_tree *field)
{
    weir_connector_spec *spec = fields->spec;
    const bool is_ldn = spec->protocol == WEIR_OVER_LDN;
    weir_slice name = is_ldn ? WEIR_SLICE("jsonld") : WEIR_SLICE("ndjson");
    WEIR_TRY(weir_tree_text(field, &name, fields->error));
    spec->sends_raw = !field && !is_ldn && !weir_tree_get(fields->tree, "batch");
    if (weir_slice_is(name, "trs")) {
        spec->payload = WEIR_AS_CHANGE;
        spec->format = is_ldn ? WEIR_JSONLD : WEIR_TURTLE;
    } else if (weir_slice_is(name, "json")) {
        spec->payload = WEIR_AS_DATA;
        spec->format = WEIR_NDJSON;
    } else if (weir_output_format_named(name, &spec->format, fields->error) != WEIR_OK && field) {
        return weir_tree_fail(
            field, fields->error,
            "a sink's `format` must be one of ndjson, json, trs, " WEIR_RDF_FORMATS);
    }
    if (!is_ldn || spec->format != WEIR_NDJSON) return WEIR_OK;
    return weir_tree_fail(field, fields->error, "an inbox takes RDF; use jsonld, turtle or trs");
}

static weir_status read_batch(weir_spec_fields *fields, const weir_tree *field)
{
    enum { BATCH_MAX = 10000 };
    weir_connector_spec *spec = fields->spec;
    WEIR_TRY(weir_tree_count(field, BATCH_MAX, &spec->batch, fields->error));
    if (!field || spec->protocol != WEIR_OVER_WEBHOOK) return WEIR_OK;
    bool has_placeholders = weir_has_placeholders(spec->url);
    WEIR_EACH (header, &spec->headers) has_placeholders |= weir_has_placeholders(header->text);
    if (has_placeholders) {
        return weir_tree_fail(field, fields->error,
                              "a batch has many keys, so it cannot go with {key} or {watcher}");
    }
    if (spec->format == WEIR_NDJSON || spec->format == WEIR_TRIG || spec->format == WEIR_NQUADS) {
        return WEIR_OK;
    }
    return weir_tree_fail(
        field, fields->error,
        "a batch needs a format that keeps events apart: ndjson, json, trig or nquads");
}

static weir_status read_graph(weir_spec_fields *fields, const weir_tree *field)
{
    weir_connector_spec *spec = fields->spec;
    weir_slice sample;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_read_copy(fields, field, &spec->graph));
    WEIR_TRY(weir_tree_locate(
        field, weir_try_placeholders(&spec->arena, spec->graph, &sample, fields->error),
        fields->error));
    if (weir_slice_is(sample, "default") ||
        (weir_iri_is_valid(sample) && weir_iri_is_evident(sample))) {
        return WEIR_OK;
    }
    return weir_tree_fail(field, fields->error,
                          "`graph` must be `default`, or an IRI in full, such as "
                          "\"https://example.org/twins/{key}\"");
}

static weir_status read_sink(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    const weir_tree *tree = fields->tree;
    weir_error *error = fields->error;
    unsigned mode = 0;
    unsigned since = spec->protocol == WEIR_OVER_SPARQL;
    unsigned qos = 1;
    spec->retry = 24 * WEIR_HOUR;
    spec->spill = 1 << 30;
    WEIR_TRY(weir_tree_duration(weir_tree_get(tree, "retry"), &spec->retry, error));
    WEIR_TRY(weir_tree_duration(weir_tree_get(tree, "expire"), &spec->expire, error));
    WEIR_TRY(weir_tree_count(weir_tree_get(tree, "spill"), INT64_MAX, &spec->spill, error));
    WEIR_TRY(weir_tree_choice(weir_tree_get(tree, "mode"), "all latest", &mode, error));
    WEIR_TRY(weir_tree_choice(weir_tree_get(tree, "since"), "now start", &since, error));
    WEIR_TRY(weir_tree_choice(weir_tree_get(tree, "qos"), "0 1", &qos, error));
    WEIR_TRY(weir_tree_boolean(weir_tree_get(tree, "retain"), &spec->retains, error));
    spec->sends_latest = mode == 1;
    spec->takes_past = since == 1;
    spec->qos = (int)qos;
    WEIR_TRY(weir_read_secret(&fields->from, weir_tree_get(tree, "secret"), &spec->signing_key));
    WEIR_TRY(read_format(fields, weir_tree_get(tree, "format")));
    WEIR_TRY(read_batch(fields, weir_tree_get(tree, "batch")));
    return read_graph(fields, weir_tree_get(tree, "graph"));
}

/* ---- Peers */

static weir_status read_peer(weir_spec_fields *fields)
{
    enum { REFLECTED_MAX = 1000 };
    weir_connector_spec *spec = fields->spec;
    weir_tree *reflect = weir_tree_get(fields->tree, "reflect");
    spec->protocol = WEIR_OVER_WEIR;
    WEIR_TRY(weir_tree_check_fields(fields->tree, protocols[spec->protocol].fields[spec->role],
                                    fields->error));
    WEIR_TRY(weir_read_remote_fields(fields));
    if (spec->timeout < WEIR_SECOND || strpbrk(spec->url.data, "?#")) {
        return weir_tree_fail(
            fields->tree, fields->error,
            "a peer needs a `url` without a query, and a `timeout` of a second or more");
    }
    if (reflect) spec->stream_position = reflect->position;
    WEIR_EACH_ITEM (item, reflect) {
        weir_slice name;
        WEIR_TRY(weir_read_copy(fields, item, &name));
        WEIR_TRY(weir_check_name(&(weir_tree){.name = name, .name_position = item->position},
                                 fields->error));
        if (spec->reflected.count == REFLECTED_MAX || weir_name_is_reserved(name)) {
            return weir_tree_fail(
                item, fields->error,
                "a peer may reflect up to %d streams, and neither `rejects` nor `dead-letters`",
                REFLECTED_MAX);
        }
        WEIR_ARENA_PUSH(&spec->arena, &spec->reflected, name);
    }
    return WEIR_OK;
}

/* ---- The whole */

static weir_status read_source_or_sink(weir_spec_fields *fields)
{
    WEIR_TRY(read_type(fields));
    WEIR_TRY(read_stream(fields));
    WEIR_TRY(weir_read_remote_fields(fields));
    return (fields->spec->role == WEIR_SOURCE_ROLE ? read_source : read_sink)(fields);
}

static weir_status read_fields(weir_spec_fields *fields)
{
    weir_connector_spec *spec = fields->spec;
    WEIR_TRY(weir_check_name(fields->tree, fields->error));
    WEIR_TRY((spec->role == WEIR_PEER_ROLE ? read_peer : read_source_or_sink)(fields));
    weir_buffer text = {.arena = &spec->arena};
    weir_put_tree(&text, fields->tree);
    weir_buffer_string(&text);
    spec->text = weir_buffer_slice(&text);
    return WEIR_OK;
}

weir_status weir_connector_compile(weir_role role, weir_tree *tree, const char *folder,
                                   weir_prefixes *prefixes, weir_connector_spec **result,
                                   weir_error *error)
{
    weir_arena arena = {0};
    weir_connector_spec *spec = WEIR_ARENA_NEW(&arena, weir_connector_spec);
    spec->name = weir_arena_copy(&arena, tree->name);
    spec->arena = arena;
    spec->role = role;
    spec->is_from_config = folder != NULL;
    const weir_status status = read_fields(
        &(weir_spec_fields){spec, tree, {&spec->arena, folder, error}, prefixes, error});
    *result = status == WEIR_OK ? spec : NULL;
    if (status != WEIR_OK) weir_connector_spec_free(spec);
    return status;
}

void weir_connector_spec_free(weir_connector_spec *spec)
{
    if (!spec) return;
    weir_arena arena = spec->arena;
    weir_arena_free(&arena);
}

void weir_connector_specs_free(weir_connector_specs *specs)
{
    WEIR_EACH (spec, specs) weir_connector_spec_free(*spec);
    free(specs->items);
    *specs = (weir_connector_specs){0};
}

/* ---- Checks against the world */

static weir_status check_stream(const weir_connector_spec *spec, const weir_catalog *catalog,
                                weir_error *error)
{
    weir_stream *stream;
    WEIR_EACH (name, &spec->reflected) WEIR_TRY(weir_catalog_get(catalog, *name, &stream, error));
    if (spec->role == WEIR_PEER_ROLE) return WEIR_OK;
    if (weir_name_is_own(spec->stream)) {
        return weir_fail(error, WEIR_BAD_INPUT, "`%s` is weir's own", spec->stream.data);
    }
    if (weir_catalog_implies(catalog, spec->stream) &&
        (spec->role == WEIR_SINK_ROLE || !weir_name_is_reserved(spec->stream))) {
        return WEIR_OK;
    }
    WEIR_TRY(weir_catalog_get(catalog, spec->stream, &stream, error));
    if (spec->role == WEIR_SINK_ROLE) {
        const bool needs_watcher = weir_slice_find(spec->text, WEIR_SLICE("{watcher}")) != SIZE_MAX;
        if (!needs_watcher || weir_name_is_reserved(stream->name) ||
            weir_stream_may_have_watchers(catalog, stream)) {
            return WEIR_OK;
        }
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "`%s` has no watchers to put in {watcher}; they come from `near` or `watcher`",
            stream->name.data);
    }
    WEIR_TRY(weir_stream_check_publishable(stream, error));
    if (spec->protocol != WEIR_OVER_TRS || !stream->definition->stream->key) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "a TRS member's key is its IRI, so `%s` cannot have `key`", stream->name.data);
}

weir_status weir_connector_check_stream(const weir_connector_spec *spec,
                                        const weir_catalog *catalog, weir_error *error)
{
    if (check_stream(spec, catalog, error) == WEIR_OK) return WEIR_OK;
    error->position = spec->stream_position;
    return error->status = WEIR_BAD_INPUT;
}

weir_status weir_connector_check_rival(const weir_connector_spec *spec,
                                       const weir_connector_spec *other, weir_error *error)
{
    if (spec->protocol != WEIR_OVER_MQTT || !spec->client_id.length ||
        !weir_slice_equal(spec->client_id, other->client_id) ||
        !weir_site_equal(&spec->site, &other->site)) {
        return WEIR_OK;
    }
    return weir_fail_at(error, spec->stream_position, WEIR_CONFLICT,
                        "`%s` has the same `client_id` as the %s `%s`, so each would cut the other "
                        "off; give each its own",
                        spec->name.data, weir_role_name(other->role), other->name.data);
}

weir_status weir_connector_signing_key(const weir_connector_spec *spec, weir_arena *arena,
                                       weir_slice *key, weir_error *error)
{
    const weir_slice prefix = WEIR_SLICE("whsec_");
    WEIR_TRY(weir_secret_reveal(spec->signing_key, arena, key, error));
    if (key->length == 0) return WEIR_OK;
    const weir_slice text =
        weir_slice_after(*key, weir_slice_starts_with(*key, prefix) ? prefix.length : 0);
    gnutls_datum_t decoded = {0};
    const bool is_valid =
        gnutls_base64_decode2(&(gnutls_datum_t){(unsigned char *)text.data, (unsigned)text.length},
                              &decoded) == 0;
    *key = weir_arena_copy(arena, (weir_slice){(char *)decoded.data, is_valid ? decoded.size : 0});
    if (is_valid) gnutls_free(decoded.data);
    if (key->length) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "a webhook's secret must be base64, perhaps after whsec_; `openssl rand "
                     "-base64 32` makes one");
}

static weir_status check_secrets(const weir_connector_spec *spec, weir_arena *arena,
                                 weir_error *error)
{
    weir_slice value;
    WEIR_TRY(weir_secret_reveal(spec->password, arena, &value, error));
    WEIR_TRY(weir_secret_reveal(spec->token, arena, &value, error));
    WEIR_EACH (header, &spec->headers) {
        WEIR_TRY(weir_secret_reveal(header->secret, arena, &value, error));
    }
    const char *const files[] = {spec->ca_file, spec->certificate_file, spec->key_file};
    for (size_t i = 0; i < WEIR_COUNT(files); i++) {
        if (!files[i] || access(files[i], R_OK) == 0) continue;
        return weir_fail(error, WEIR_BAD_INPUT, "cannot read %s: %s", files[i], strerror(errno));
    }
    return weir_connector_signing_key(spec, arena, &value, error);
}

weir_status weir_connector_check_secrets(const weir_connector_spec *spec, weir_error *error)
{
    weir_arena arena = {0};
    const weir_status status = check_secrets(spec, &arena, error);
    weir_arena_free(&arena);
    if (status != WEIR_OK) {
        weir_error_prefix(error, "the %s `%s`", weir_role_name(spec->role), spec->name.data);
    }
    return status;
}
