/* Which handler a request goes to, and the checks that come before any. */
#include <inttypes.h>

#include "server/clustering.h"
#include "server/guards.h"
#include "syntax/unpacker.h"

/* In a path, "*" is any one segment and "**" any more; "KINDS" is streams, subscriptions or
 * reasoners, and "ROLES" sources, sinks or peers. */
typedef struct weir_route {
    const char *method, *path;
    weir_guard *guard; /* NULL if any token will do. */
    weir_handler *handle;
    const char *parameters; /* NULL if the handler checks them. */
} route;

#define BODY_OPTIONS "format encoding dates context"

static const route routes[] = {
    {"POST", "streams/*/events", weir_for_writers, weir_handle_publish, WEIR_MESSAGE_OPTIONS},
    {"GET", "streams/*/events", weir_for_readers, weir_handle_read,
     "after limit format boundary watcher present"},
    {"GET", "streams/*/events/*/why", weir_for_readers_of_all, weir_handle_why, ""},
    {"GET", "streams/*/twins", weir_for_whole_readers, weir_handle_list_twins, "limit"},
    {"GET", "streams/*/twins/*", weir_for_twin_readers, weir_handle_get_twin, "format"},
    {"OPTIONS", "streams/*/twins/*", weir_for_twin_readers, weir_handle_get_twin, ""},
    {"PUT", "streams/*/twins/*", weir_for_twin_writers, weir_handle_put_twin, BODY_OPTIONS},
    {"PATCH", "streams/*/twins/*", weir_for_twin_writers, weir_handle_patch_twin, ""},
    {"DELETE", "streams/*/twins/*", weir_for_twin_writers, weir_handle_delete_twin, ""},
    {"GET", "streams/*/twins/*/inbox", weir_for_command_readers, weir_handle_get_inbox, "format"},
    {"OPTIONS", "streams/*/twins/*/inbox", weir_for_command_writers, weir_handle_get_inbox, ""},
    {"POST", "streams/*/twins/*/inbox", weir_for_command_writers, weir_handle_post_command,
     BODY_OPTIONS},
    {"GET", "streams/*/twins/*/inbox/*", weir_for_command_readers, weir_handle_get_command,
     "format"},
    {"GET", "streams/*/inbox", weir_for_whole_readers, weir_handle_get_stream_inbox,
     "format before"},
    {"OPTIONS", "streams/*/inbox", weir_for_users, weir_handle_get_stream_inbox, ""},
    {"POST", "streams/*/inbox", weir_for_writers, weir_handle_post_notification, BODY_OPTIONS},
    {"GET", "streams/*/inbox/*", weir_for_whole_readers, weir_handle_get_notification, "format"},
    {"GET", "streams/*/trs", weir_for_whole_readers, weir_handle_trs, "format"},
    {"GET", "streams/*/trs/base", weir_for_whole_readers, weir_handle_trs_base, "format"},
    {"GET", "streams/*/trs/base/*", weir_for_whole_readers, weir_handle_trs_base, "format"},
    {"GET", "streams/*/trs/log/*", weir_for_whole_readers, weir_handle_trs_log, "format"},
    {"GET", "streams/*", weir_for_users, weir_handle_get, ""},
    {"GET", "sparql", weir_for_askers, weir_handle_sparql, NULL},
    {"POST", "sparql", weir_for_askers, weir_handle_sparql, NULL},
    {"GET", "knowledge/**", weir_for_askers, weir_handle_graph, NULL},
    {"PUT", "knowledge/**", weir_for_loaders, weir_handle_graph, NULL},
    {"POST", "knowledge/**", weir_for_loaders, weir_handle_graph, NULL},
    {"DELETE", "knowledge/**", weir_for_loaders, weir_handle_graph, NULL},
    {"GET", "subscriptions/*/plan", weir_for_whole_readers, weir_handle_plan, ""},
    {"GET", "subscriptions/*/standings", weir_for_whole_readers, weir_handle_standings, "limit"},
    {"GET", "subscriptions/*/why-not/*", weir_for_readers_of_all, weir_handle_why_not, "watcher"},
    {"PUT", "subscriptions/*", weir_for_admins, weir_handle_put_subscription, "dry_run"},
    {"POST", "backtest", weir_for_readers_of_all, weir_handle_backtest, "since limit knowledge"},
    {"GET", "prefixes", NULL, weir_handle_prefixes, ""},
    {"POST", "subscriptions", weir_for_askers, weir_handle_post_many, ""},
    {"GET", "KINDS", weir_for_askers, weir_handle_list, ""},
    {"GET", "KINDS/*", weir_for_whole_readers, weir_handle_get, ""},
    {"PUT", "KINDS/*", weir_for_admins, weir_handle_put, ""},
    {"DELETE", "KINDS/*", weir_for_admins, weir_handle_delete, ""},
    {"GET", "ROLES", weir_for_admins_of_all, weir_handle_list_connectors, ""},
    {"GET", "ROLES/*", weir_for_admins_of_all, weir_handle_get_connector, ""},
    {"PUT", "ROLES/*", weir_for_admins_of_all, weir_handle_put_connector, ""},
    {"DELETE", "ROLES/*", weir_for_admins_of_all, weir_handle_delete_connector, ""},
    {"GET", "ROLES/*/status", weir_for_readers_of_all, weir_handle_connector_status, ""},
    {"POST", "sinks/*/resend", weir_for_admins_of_all, weir_handle_resend, ""},
    {"POST", "links/*", weir_for_peers, weir_handle_link_push, "wait"},
    {"GET", "links/*", weir_for_peers, weir_handle_link_poll, "wait"},
    {"GET", "contexts", NULL, weir_handle_list_contexts, ""},
    {"GET", "contexts/*", NULL, weir_handle_get_context, ""},
    {"PUT", "contexts/*", weir_for_admins_of_all, weir_handle_put_context, ""},
    {"DELETE", "contexts/*", weir_for_admins_of_all, weir_handle_delete_context, ""},
    {"GET", "backup", weir_for_admins_of_all, weir_handle_backup, ""},
    {"GET", "healthz", weir_for_anyone, weir_handle_health, ""},
    {"GET", "metrics", weir_for_readers_of_all, weir_handle_metrics, ""},
    {"GET", "status", weir_for_readers_of_all, weir_handle_status, ""},
    {"GET", "", weir_for_anyone, weir_handle_console, NULL},
    {"GET", "console/*", weir_for_anyone, weir_handle_console, NULL},
    {"GET", "openapi.json", weir_for_anyone, weir_handle_api_description, ""},
    {"GET", "config.schema.json", weir_for_anyone, weir_handle_config_schema, ""},
};

static bool fits(weir_slice wanted, weir_slice segment)
{
    return weir_slice_is(wanted, "KINDS")   ? weir_kind_of_plural(segment) < WEIR_KIND_COUNT
           : weir_slice_is(wanted, "ROLES") ? weir_role_of_plural(segment) < WEIR_ROLE_COUNT
           : weir_slice_is(wanted, "*")     ? segment.length > 0
                                            : weir_slice_equal(wanted, segment);
}

static bool has_path(const route *candidate, const weir_request *request)
{
    weir_slice rest = weir_slice_of(candidate->path);
    size_t count = 0;
    for (; rest.length && !weir_slice_is(rest, "**") && count < request->segment_count; count++) {
        if (!fits(weir_slice_split(&rest, '/'), request->segments[count])) return false;
    }
    return weir_slice_is(rest, "**") || (rest.length == 0 && count == request->segment_count);
}

/* If there is none, `allowed` has the methods that there are. */
static const route *find_route(const weir_request *request, weir_buffer *allowed)
{
    for (const route *candidate = routes; candidate < routes + WEIR_COUNT(routes); candidate++) {
        if (!has_path(candidate, request)) continue;
        if (weir_slice_is(request->method, candidate->method)) return candidate;
        if (strstr(weir_buffer_string(allowed), candidate->method)) continue;
        weir_put_format(allowed, "%s%s", allowed->length ? ", " : "", candidate->method);
    }
    return NULL;
}

static void refuse_route(weir_request *request, weir_buffer *allowed)
{
    if (allowed->length == 0) {
        weir_error_set(
            &request->error, WEIR_NOWHERE, WEIR_NOT_FOUND,
            "there is no such route; try /status or /streams; /openapi.json has them all");
        weir_reply_problem(request, 0);
        return;
    }
    weir_error_set(&request->error, WEIR_NOWHERE, WEIR_BAD_INPUT, "this route takes %s",
                   weir_buffer_string(allowed));
    weir_reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED);
    weir_reply_header(request, "Allow", allowed->data);
}

void weir_route_find(weir_request *request)
{
    weir_buffer allowed = {.arena = &request->arena};
    const route *found = request->has_bad_path ? NULL : find_route(request, &allowed);
    const unsigned refusal = weir_authenticate(request);
    if (refusal &&
        !(refusal == MHD_HTTP_UNAUTHORIZED && found && found->guard == weir_for_anyone)) {
        weir_reply_problem(request, refusal);
    } else if (!found) {
        refuse_route(request, &allowed);
    } else if (found->guard && found->guard(request) != WEIR_OK) {
        weir_reply_problem(request, 0);
    } else {
        request->route = found;
        return;
    }
    request->server->denial_count +=
        request->status == MHD_HTTP_UNAUTHORIZED || request->status == MHD_HTTP_FORBIDDEN;
}

static bool is_load(const weir_request *request)
{
    return weir_slice_is(request->segments[0], "knowledge") ||
           weir_slice_is(request->segments[0], "backtest");
}

static bool is_link(const weir_request *request)
{
    return weir_slice_is(request->segments[0], "links");
}

uint64_t weir_request_body_limit(const weir_request *request)
{
    const weir_limits *limits = &request->server->limits;
    return is_link(request) ? WEIR_LINK_BODY_MAX : is_load(request) ? limits->load : limits->body;
}

static weir_status check_size(weir_request *request, uint64_t size)
{
    const weir_limits *limits = &weir_request_engine(request)->limits;
    if (is_link(request)) {
        return size <= WEIR_LINK_BODY_MAX
                   ? WEIR_OK
                   : weir_fail(&request->error, WEIR_TOO_LARGE, "no weir sends so much at once");
    }
    if (!is_load(request)) {
        return weir_reading_check_size(&(weir_reading){.limits = limits, .error = &request->error},
                                       size);
    }
    if (size <= limits->load) return WEIR_OK;
    return weir_fail(&request->error, WEIR_TOO_LARGE,
                     "the document has over %" PRIu64 " bytes; split it, or raise `limits.load`",
                     limits->load);
}

/* Gives the request its text. The limit is on that as well as on what was sent. */
static weir_status unpack_body(weir_request *request, const route *found)
{
    weir_error *error = &request->error;
    const weir_slice coding = weir_request_header(request, "Content-Encoding");
    const bool is_gzip =
        weir_slice_is_folded(coding, "gzip") || weir_slice_is_folded(coding, "x-gzip");
    request->text = weir_buffer_slice(&request->body);
    WEIR_TRY(check_size(request, request->received_bytes));
    if (coding.length && !is_gzip && !weir_slice_is_folded(coding, "identity")) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "weir does not read the Content-Encoding `%.*s`; use gzip, or none",
                         WEIR_SHOW(coding));
    }
    if (is_gzip && !weir_is_gzip(request->text)) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "the Content-Encoding is gzip, but the body is not");
    }
    weir_slice encoding = weir_request_parameter(request, "encoding");
    if (!encoding.length) {
        encoding = weir_header_parameter(weir_request_header(request, "Content-Type"), "charset");
    }
    const weir_stream_spec *spec =
        found->handle == weir_handle_publish
            ? weir_stream_spec_of(
                  weir_catalog_find(&weir_request_engine(request)->catalog, request->segments[1]))
            : NULL;
    if ((spec && spec->is_raw) || found->handle == weir_handle_link_push) return WEIR_OK;
    if (spec && !encoding.length) encoding = spec->framing.encoding;
    WEIR_TRY(weir_unpack_message(&request->arena, encoding, weir_request_body_limit(request),
                                 &request->text, error));
    return check_size(request, request->text.length);
}

static weir_status handle(weir_request *request, const route *found)
{
    WEIR_TRY(weir_store_check(request->server->options.store, &request->error));
    if (request->server->options.cluster && found->guard != weir_for_anyone) {
        WEIR_TRY(weir_prepare_in_cluster(request, found->handle));
    }
    WEIR_TRY(unpack_body(request, found));
    if (found->parameters) WEIR_TRY(weir_request_check_parameters(request, found->parameters));
    return found->handle(request);
}

void weir_route_follow(weir_request *request)
{
    const route *found = request->route;
    if (request->is_overloaded) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "the bodies on their way in have over 256 MB and twice `limits.body` in "
                       "all; try again shortly");
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
    } else if (handle(request, found) != WEIR_OK) {
        weir_reply_problem(request, 0);
    }
    request->server->refusal_count +=
        (found->handle == weir_handle_publish || found->handle == weir_handle_post_notification) &&
        request->status >= MHD_HTTP_BAD_REQUEST;
    request->server->denial_count += request->status == MHD_HTTP_FORBIDDEN;
}
