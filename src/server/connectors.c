/* The routes for sources, sinks and peers, and their figures. */
#include <inttypes.h>

#include "server/request.h"
#include "syntax/cursor.h"
#include "syntax/json.h"
#include "syntax/yaml.h"

static weir_role role_of(const weir_request *request)
{
    return weir_role_of_plural(request->segments[0]);
}

/* After a failed write they may not have been started again yet. */
static weir_status find(weir_request *request, weir_connector **connector)
{
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    *connector = weir_hub_find(request->server->hub, role_of(request), request->segments[1]);
    if (*connector) return WEIR_OK;
    return weir_fail(&request->error, WEIR_NOT_FOUND, "there is no %s `%.*s`",
                     weir_role_name(role_of(request)), WEIR_SHOW(request->segments[1]));
}

/* ---- Definitions */

static weir_status reply_definition(weir_request *request, unsigned status)
{
    weir_connector *connector;
    WEIR_TRY(find(request, &connector));
    weir_buffer body = {0};
    weir_put_definition(&body, request->segments[1], weir_connector_spec_of(connector)->text);
    return weir_reply(request, status, "application/json", &body);
}

weir_status weir_handle_get_connector(weir_request *request)
{
    return reply_definition(request, MHD_HTTP_OK);
}

weir_status weir_handle_list_connectors(weir_request *request)
{
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    weir_buffer body = {0};
    WEIR_EACH (connector, weir_hub_list(request->server->hub, role_of(request))) {
        const weir_connector_spec *spec = weir_connector_spec_of(*connector);
        weir_put_definition(&body, spec->name, spec->text);
    }
    return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_NDJSON), &body);
}

weir_status weir_handle_put_connector(weir_request *request)
{
    weir_server *server = request->server;
    weir_error *error = &request->error;
    weir_tree *tree;
    weir_connector_spec *spec;
    WEIR_TRY(weir_hub_load(server->hub, error));
    WEIR_TRY(weir_store_check_room(server->options.store, error));
    WEIR_TRY(weir_yaml_parse(&request->arena, request->text, &tree, error));
    WEIR_TRY(weir_request_name_definition(request, tree));
    const bool existed = weir_hub_find(server->hub, role_of(request), tree->name);
    WEIR_TRY(weir_connector_compile(role_of(request), tree, NULL, request->settings->prefixes,
                                    &spec, error));
    WEIR_TRY(weir_hub_define(server->hub, spec, error));
    return reply_definition(request, existed ? MHD_HTTP_OK : MHD_HTTP_CREATED);
}

weir_status weir_handle_delete_connector(weir_request *request)
{
    weir_connector *connector;
    WEIR_TRY(find(request, &connector));
    WEIR_TRY(weir_connector_remove(connector, &request->error));
    return weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL);
}

weir_status weir_check_unconnected(weir_request *request, weir_slice stream)
{
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        WEIR_EACH (connector, weir_hub_list(request->server->hub, role)) {
            const weir_connector_spec *spec = weir_connector_spec_of(*connector);
            if (!weir_slice_equal(spec->stream, stream) &&
                !weir_slices_have(&spec->reflected, stream)) {
                continue;
            }
            return weir_fail(&request->error, WEIR_CONFLICT,
                             "the %s `%s` %s `%.*s`; remove that first", weir_role_name(role),
                             spec->name.data,
                             role == WEIR_SINK_ROLE   ? "reads"
                             : role == WEIR_PEER_ROLE ? "reflects"
                                                      : "sends to",
                             WEIR_SHOW(stream));
        }
    }
    return WEIR_OK;
}

weir_status weir_handle_resend(weir_request *request)
{
    weir_connector *sink;
    uint64_t count;
    bool has_more;
    WEIR_TRY(find(request, &sink));
    WEIR_TRY(weir_sink_resend(sink, &count, &has_more, &request->error));
    weir_buffer body = {0};
    weir_put_format(&body, "{\"queued\":%" PRIu64 ",\"more\":%s}\n", count,
                    has_more ? "true" : "false");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

/* ---- Figures */

enum { SOURCES = 1 << WEIR_SOURCE_ROLE, SINKS = 1 << WEIR_SINK_ROLE, PEERS = 1 << WEIR_PEER_ROLE };

static const struct {
    const char *name, *help;
    bool is_gauge;
    unsigned roles;
} figures[WEIR_FIGURE_COUNT] = {
    {"up", "Whether it is working", true, SOURCES | SINKS | PEERS},
    {"failures", "Attempts that failed", false, SOURCES | SINKS | PEERS},
    {"messages", "Messages that it has read", false, SOURCES},
    {"rejected", "Those that went to `rejects`", false, SOURCES},
    {"repeated", "Those that were dropped as repeats", false, SOURCES},
    {"matched", "Events of its stream since it was made", false, SINKS},
    {"delivered", "Those that have been delivered", false, SINKS},
    {"waiting", "Those that are yet to be", true, SINKS},
    {"dead", "Those that went to `dead-letters`, and have not been sent again", true, SINKS},
    {"skipped", "Those that it had no need to send", false, SINKS},
    {"lost", "Those whose spill files have gone from the data folder", true, SINKS},
    {"lag_seconds", "How long the oldest has waited", true, SINKS},
    {"spilled_bytes", "Size of its spill files", true, SINKS},
};

static void put_status(weir_buffer *out, const weir_server *server, weir_connector *connector)
{
    const weir_connector_spec *spec = weir_connector_spec_of(connector);
    const weir_connector_report report = weir_connector_describe(connector);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "name", spec->name);
    weir_put_json_text_field(out, "type", weir_slice_of(weir_protocol_name(spec->protocol)));
    if (spec->stream.length) {
        weir_put_json_text_field(out, spec->role == WEIR_SINK_ROLE ? "from" : "into", spec->stream);
    }
    for (size_t i = 0; i < WEIR_FIGURE_COUNT; i++) {
        if (figures[i].roles >> spec->role & 1) {
            weir_put_json_count_field(out, figures[i].name, report.figures[i]);
        }
    }
    if (spec->role == WEIR_SINK_ROLE) {
        weir_put_text(out, ",\"cursor\":\"");
        weir_put_cursor(out, (weir_cursor){server->options.store->engine->broker, report.cursor});
        weir_put_char(out, '"');
    }
    if (report.problem) weir_put_json_text_field(out, "problem", weir_slice_of(report.problem));
    weir_put_char(out, '}');
}

weir_status weir_handle_connector_status(weir_request *request)
{
    weir_connector *connector;
    WEIR_TRY(find(request, &connector));
    weir_buffer body = {0};
    put_status(&body, request->server, connector);
    weir_put_char(&body, '\n');
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

void weir_put_connector_status(weir_buffer *out, const weir_server *server)
{
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        weir_put_format(out, ",\"%s\":[", weir_role_plural(role));
        WEIR_EACH (connector, weir_hub_list(server->hub, role)) {
            weir_put_json_comma(out);
            put_status(out, server, *connector);
        }
        weir_put_char(out, ']');
    }
}

void weir_put_connector_metrics(weir_buffer *out, const weir_server *server)
{
    weir_arena arena = {0};
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        const weir_connectors *all = weir_hub_list(server->hub, role);
        weir_connector_report *reports = weir_arena_zeroed(&arena, all->count, sizeof *reports);
        for (size_t i = 0; i < all->count; i++) reports[i] = weir_connector_describe(all->items[i]);
        for (size_t figure = 0; all->count && figure < WEIR_FIGURE_COUNT; figure++) {
            if (!(figures[figure].roles >> role & 1)) continue;
            const char *name = weir_introduce_metric(
                out, &arena,
                weir_arena_format(&arena, "%s_%s", weir_role_name(role), figures[figure].name).data,
                figures[figure].help, figures[figure].is_gauge);
            for (size_t i = 0; i < all->count; i++) {
                weir_put_format(out, "%s{%s=\"%s\"} %" PRIu64 "\n", name, weir_role_name(role),
                                weir_connector_spec_of(all->items[i])->name.data,
                                reports[i].figures[figure]);
            }
        }
    }
    weir_arena_free(&arena);
}
