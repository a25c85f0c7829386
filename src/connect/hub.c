#include <inttypes.h>
#include <mosquitto.h>
#include <stdio.h>

#include "connect/http.h"
#include "connect/peer.h"
#include "connect/sink.h"
#include "connect/source.h"
#include "syntax/json.h"

enum { CONNECTORS_MAX = 10000 };

static const weir_driver *const drivers[WEIR_ROLE_COUNT][WEIR_PROTOCOL_COUNT] = {
    {[WEIR_OVER_MQTT] = &weir_mqtt_source,
     [WEIR_OVER_KAFKA] = &weir_kafka_source,
     [WEIR_OVER_TRS] = &weir_trs_source,
     [WEIR_OVER_LDN] = &weir_ldn_source},
    {[WEIR_OVER_MQTT] = &weir_mqtt_sink,
     [WEIR_OVER_KAFKA] = &weir_kafka_sink,
     [WEIR_OVER_LDN] = &weir_ldn_sink,
     [WEIR_OVER_WEBHOOK] = &weir_webhook_sink,
     [WEIR_OVER_SPARQL] = &weir_sparql_sink},
    {[WEIR_OVER_WEIR] = &weir_peer},
};

/* The first two may be NULL. */
static const struct {
    void (*open)(weir_connector *connector);
    void (*close)(weir_connector *connector);
    void (*turn)(weir_connector *connector);
    void (*describe)(weir_connector *connector, weir_connector_report *report);
} roles[WEIR_ROLE_COUNT] = {
    {weir_source_open, weir_source_close, weir_source_turn, weir_source_describe},
    {weir_sink_open, weir_sink_close, weir_sink_turn, weir_sink_describe},
    {NULL, NULL, weir_peer_turn, weir_peer_describe},
};

/* The commit that is due stirs it again. */
static void turn_network(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    const weir_hub *hub = context;
    if (!hub->network || hub->is_winding_down) return;
    if (weir_store_has_pending(hub->options.store)) {
        hub->options.commit_soon(hub->options.context);
    } else {
        weir_network_turn(hub->network);
    }
}

void weir_hub_stir_network(weir_hub *hub)
{
    if (hub->network && !weir_network_is_alone(hub->network)) {
        event_active(hub->network_turn, EV_TIMEOUT, 0);
    }
}

weir_network *weir_hub_network(const weir_hub *hub)
{
    return hub->network;
}

weir_hub *weir_hub_create(const weir_hub_options *options)
{
    weir_hub *hub = WEIR_NEW(weir_hub);
    hub->options = *options;
    hub->http = weir_http_create(options->loop);
    hub->network_turn = weir_allocated(evtimer_new(options->loop, turn_network, hub));
    mosquitto_lib_init();
    return hub;
}

void weir_hub_destroy(weir_hub *hub)
{
    weir_hub_unload(hub);
    weir_http_destroy(hub->http);
    event_free(hub->network_turn);
    weir_dedupe_free(&hub->echoes);
    weir_shapes_free(&hub->shapes);
    weir_table_free(&hub->sinks_by_stream);
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) free(hub->all[role].items);
    free(hub->blockages.items);
    free(hub);
}

/* ---- The lists */

static size_t place_for(const weir_connectors *all, weir_slice name)
{
    WEIR_BISECT(place, all, weir_slice_compare(all->items[place]->spec->name, name) < 0);
    return place;
}

weir_connector *weir_hub_find(const weir_hub *hub, weir_role role, weir_slice name)
{
    const weir_connectors *all = &hub->all[role];
    const size_t place = place_for(all, name);
    return place < all->count && weir_slice_equal(all->items[place]->spec->name, name)
               ? all->items[place]
               : NULL;
}

const weir_connectors *weir_hub_list(const weir_hub *hub, weir_role role)
{
    return &hub->all[role];
}

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_connector *connector = context;
    if (connector->hub->is_winding_down) return;
    roles[connector->spec->role].turn(connector);
}

/* It takes the spec. If its stream is missing, it says so itself when it tries to work. */
static void open_connector(weir_hub *hub, weir_connector_spec *spec)
{
    weir_store_imply(hub->options.store, spec->stream, &(weir_error){0});
    weir_connector *connector = WEIR_NEW(weir_connector);
    connector->hub = hub;
    connector->spec = spec;
    connector->driver = drivers[spec->role][spec->protocol];
    connector->state = weir_allocate_zeroed(1, connector->driver->state_size + 1);
    connector->timer = weir_allocated(evtimer_new(hub->options.loop, on_timer, connector));
    weir_connectors *all = &hub->all[spec->role];
    const size_t place = place_for(all, spec->name);
    WEIR_PUSH(all, NULL);
    memmove(all->items + place + 1, all->items + place,
            (all->count - 1 - place) * sizeof *all->items);
    all->items[place] = connector;
    weir_connector_wait(connector, 0);
    if (roles[spec->role].open) roles[spec->role].open(connector);
}

static void close_connector(weir_connector *connector)
{
    weir_connector_spec *spec = connector->spec;
    weir_connectors *all = &connector->hub->all[spec->role];
    const size_t place = place_for(all, spec->name);
    memmove(all->items + place, all->items + place + 1,
            (--all->count - place) * sizeof *all->items);
    weir_connector_stop(connector);
    if (roles[spec->role].close) roles[spec->role].close(connector);
    event_free(connector->timer);
    free(connector->state);
    free(connector);
    weir_connector_spec_free(spec);
}

/* ---- Loading */

static weir_slice memo_name(weir_arena *arena, weir_role role, weir_slice name)
{
    return weir_arena_format(arena, "defined/%s/%.*s", weir_role_plural(role), (int)name.length,
                             name.data);
}

static weir_status load_role(weir_hub *hub, weir_role role, weir_arena *arena, weir_error *error)
{
    const weir_slice start = memo_name(arena, role, WEIR_SLICE(""));
    const weir_memos memos = weir_ledger_list(&hub->options.store->engine->ledger, arena, start);
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    WEIR_EACH (memo, &memos) {
        weir_decoder in = {.rest = memo->value};
        const bool is_from_config = weir_decode_count(&in);
        weir_tree *fields;
        weir_connector_spec *spec;
        WEIR_TRY(weir_json_parse(&reading, in.rest, &fields));
        fields->name = weir_slice_after(memo->name, start.length);
        WEIR_TRY(weir_connector_compile(role, fields, is_from_config ? "" : NULL,
                                        hub->options.prefixes, &spec, error));
        spec->stream_position = WEIR_NOWHERE;
        open_connector(hub, spec);
    }
    return WEIR_OK;
}

weir_status weir_hub_load(weir_hub *hub, weir_error *error)
{
    if (hub->is_loaded) return WEIR_OK;
    const weir_hub_options *options = &hub->options;
    hub->network = weir_network_create(&(weir_network_options){
        options->store, options->may_create, options->clock, options->apply, options->context});
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    for (weir_role role = 0; role < WEIR_ROLE_COUNT && status == WEIR_OK; role++) {
        status = load_role(hub, role, &arena, error);
    }
    weir_arena_free(&arena);
    if (status != WEIR_OK) {
        weir_hub_unload(hub);
        weir_error_prefix(error, "a stored source, sink or peer cannot be started");
        error->position = WEIR_NOWHERE;
        return error->status = WEIR_DAMAGED;
    }
    hub->is_loaded = hub->has_orphans = hub->has_source_changed = true;
    return WEIR_OK;
}

void weir_hub_unload(weir_hub *hub)
{
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        const weir_connectors *all = &hub->all[role];
        while (all->count) close_connector(all->items[all->count - 1]);
    }
    weir_network_destroy(hub->network);
    hub->network = NULL;
    weir_buffer_free(&hub->cut_off);
    hub->blockages.count = 0;
    hub->is_loaded = false;
}

void weir_hub_wind_down(weir_hub *hub)
{
    hub->is_winding_down = true;
    weir_hub_note_commit(hub);
}

/* ---- Definitions */

/* Drops its position. A sink's waiting events go with that, which an operator must hear of. */
static void forget(weir_connector *connector)
{
    weir_hub *hub = connector->hub;
    if (connector->driver == &weir_mqtt_source) return; /* Its session lives on at the broker. */
    const uint64_t waiting = weir_connector_describe(connector).figures[WEIR_FIGURE_WAITING];
    if (waiting) {
        fprintf(stderr,
                "weir: the sink `%s` no longer sends `%s`, and drops the %" PRIu64
                " events that were waiting\n",
                connector->spec->name.data, connector->spec->stream.data, waiting);
    }
    weir_arena arena = {0};
    const weir_memos memos =
        weir_ledger_list(&weir_connector_engine(connector)->ledger, &arena,
                         weir_connector_memo_name(connector, &arena, WEIR_SLICE("")));
    WEIR_EACH (memo, &memos) weir_hub_remember(hub, memo->name, (weir_slice){0});
    weir_arena_free(&arena);
    hub->has_orphans = true;
}

/* A sink goes on from where it was at whatever URL; a source's place is in one set or inbox. */
static bool keeps_position(const weir_connector_spec *old, const weir_connector_spec *new)
{
    return weir_slice_equal(old->stream, new->stream) &&
           (old->role == WEIR_SINK_ROLE ||
            (old->protocol == new->protocol &&weir_slice_equal(old->url, new->url)));
}

static weir_status refuse_locked(const weir_connector_spec *spec, weir_error *error)
{
    return weir_fail(error, WEIR_CONFLICT,
                     "the %s `%s` comes from the config file; change it there",
                     weir_role_name(spec->role), spec->name.data);
}

static weir_status check_definition(const weir_hub *hub, const weir_connector_spec *spec,
                                    const weir_catalog *catalog, weir_error *error)
{
    const weir_connector *old = weir_hub_find(hub, spec->role, spec->name);
    if (old && old->spec->is_from_config && !spec->is_from_config) {
        return refuse_locked(old->spec, error);
    }
    if (!old && hub->all[spec->role].count == CONNECTORS_MAX) {
        return weir_fail(error, WEIR_TOO_LARGE, "a broker may have %d %s", CONNECTORS_MAX,
                         weir_role_plural(spec->role));
    }
    if (!spec->is_from_config) WEIR_TRY(weir_hosts_check(hub->options.hosts, &spec->site, error));
    for (weir_role role = 0; role < WEIR_ROLE_COUNT && spec->client_id.length; role++) {
        WEIR_EACH (other, &hub->all[role]) {
            /* The config's have been checked against one another, and these may be its former. */
            if (*other == old || (spec->is_from_config && (*other)->spec->is_from_config)) continue;
            WEIR_TRY(weir_connector_check_rival(spec, (*other)->spec, error));
        }
    }
    WEIR_TRY(weir_connector_check_stream(spec, catalog, error));
    return weir_connector_check_secrets(spec, error);
}

weir_status weir_hub_define(weir_hub *hub, weir_connector_spec *spec, weir_error *error)
{
    weir_connector *old = weir_hub_find(hub, spec->role, spec->name);
    const weir_status status =
        check_definition(hub, spec, &hub->options.store->engine->catalog, error);
    if (status != WEIR_OK || (old && old->spec->is_from_config == spec->is_from_config &&
                              weir_slice_equal(old->spec->text, spec->text))) {
        weir_connector_spec_free(spec);
        return status;
    }
    if (old && spec->role == WEIR_SINK_ROLE) weir_sink_save(old);
    if (old && !keeps_position(old->spec, spec)) forget(old);
    if (old) close_connector(old);
    weir_arena arena = {0};
    weir_buffer value = {.arena = &arena};
    weir_encode_count(&value, spec->is_from_config);
    weir_put(&value, spec->text);
    weir_hub_remember(hub, memo_name(&arena, spec->role, spec->name), weir_buffer_slice(&value));
    weir_arena_free(&arena);
    spec->stream_position = WEIR_NOWHERE;
    open_connector(hub, spec);
    return WEIR_OK;
}

static void remove_connector(weir_connector *connector)
{
    weir_arena arena = {0};
    forget(connector);
    weir_hub_remember(connector->hub,
                      memo_name(&arena, connector->spec->role, connector->spec->name),
                      (weir_slice){0});
    weir_arena_free(&arena);
    close_connector(connector);
}

weir_status weir_connector_remove(weir_connector *connector, weir_error *error)
{
    if (connector->spec->is_from_config) return refuse_locked(connector->spec, error);
    remove_connector(connector);
    return WEIR_OK;
}

weir_status weir_hub_configure(weir_hub *hub, weir_connector_specs *specs, weir_error *error)
{
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        weir_table wanted = {0};
        WEIR_EACH (spec, specs) {
            if ((*spec)->role == role) weir_table_add_named(&wanted, *spec);
        }
        for (size_t i = hub->all[role].count; i-- > 0;) {
            weir_connector *old = hub->all[role].items[i];
            if (old->spec->is_from_config && !weir_table_find_named(&wanted, old->spec->name)) {
                remove_connector(old);
            }
        }
        weir_table_free(&wanted);
    }
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < specs->count && status == WEIR_OK; i++) {
        status = weir_hub_define(hub, specs->items[i], error);
        specs->items[i] = NULL;
    }
    weir_connector_specs_free(specs);
    return status;
}

weir_status weir_hub_check_config(const weir_hub *hub, const weir_connector_specs *specs,
                                  const weir_catalog *catalog, weir_error *error)
{
    WEIR_EACH (spec, specs) WEIR_TRY(check_definition(hub, *spec, catalog, error));
    return WEIR_OK;
}

void weir_hub_adopt(weir_hub *hub, weir_prefixes *prefixes, const weir_hosts *hosts,
                    bool may_create)
{
    hub->options.prefixes = prefixes;
    hub->options.hosts = hosts;
    hub->options.may_create = may_create;
    if (hub->network) weir_network_allow_creating(hub->network, may_create);
}

weir_connector_report weir_connector_describe(weir_connector *connector)
{
    weir_connector_report report = {.figures = {[WEIR_FIGURE_FAILURES] = connector->failure_count}};
    roles[connector->spec->role].describe(connector, &report);
    if (connector->problem.status != WEIR_OK) report.problem = connector->problem.message;
    return report;
}
