#include "server/guards.h"

/* ---- Who is asking */

/* Listening on loopback does not keep out a web page in the user's own browser. This does. A page
 * has no token unless it was given one, so a broker with tokens has no need of it. */
static bool is_from_this_machine(const weir_request *request)
{
    const weir_slice host = weir_request_header(request, "Host");
    const weir_slice origin = weir_request_header(request, "Origin");
    const weir_slice scheme = weir_server_scheme(request->server);
    return (host.length == 0 || weir_is_loopback(host)) &&
           (origin.length == 0 ||
            (weir_slice_starts_with(origin, scheme) &&
             weir_slice_equal(weir_slice_after(origin, scheme.length), host)));
}

unsigned weir_authenticate(weir_request *request)
{
    static const weir_token nobody = {.name = {"nobody", 6}};
    const weir_access *access = request->settings->access;
    if (access->tokens.count == 0) {
        if (is_from_this_machine(request)) return 0;
        weir_error_set(
            &request->error, WEIR_NOWHERE, WEIR_FORBIDDEN,
            "weir answers only to a loopback Host, and not to pages from another Origin");
        return MHD_HTTP_FORBIDDEN;
    }
    weir_slice secret = weir_request_header(request, "Authorization");
    const bool is_bearer = weir_slice_is_folded(weir_slice_split(&secret, ' '), "Bearer");
    request->token = is_bearer ? weir_access_find(access, weir_slice_trim(secret)) : NULL;
    if (request->token) return 0;
    request->token = &nobody;
    weir_error_set(&request->error, WEIR_NOWHERE, WEIR_FORBIDDEN, "%s",
                   is_bearer ? "this broker has no such token"
                             : "this broker needs a token; send `Authorization: Bearer TOKEN`, or "
                               "set WEIR_TOKEN for weir's commands");
    return MHD_HTTP_UNAUTHORIZED;
}

/* ---- Rights */

static const char *const right_names[WEIR_RIGHT_COUNT] = {"read", "write", "admin"};

static weir_status need(weir_request *request, weir_right right, weir_slice name)
{
    if (weir_token_may(request->token, right, name)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_FORBIDDEN, "the token `%.*s` lacks `%s` on `%.*s`",
                     WEIR_SHOW(request->token->name), right_names[right], WEIR_SHOW(name));
}

/* `key` is empty for what spans all keys. */
static weir_status need_key(weir_request *request, weir_slice key)
{
    const weir_slice own = weir_token_key(request->token);
    if (own.length == 0 || weir_slice_equal(own, key)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_FORBIDDEN,
                     "the token `%.*s` is limited to the key `%.*s`",
                     WEIR_SHOW(request->token->name), WEIR_SHOW(own));
}

static weir_status need_all(weir_request *request, weir_right right)
{
    WEIR_TRY(need_key(request, (weir_slice){0}));
    return weir_token_may_all(request->token, right) ? WEIR_OK
                                                     : need(request, right, WEIR_SLICE("*"));
}

weir_status weir_for_anyone(weir_request *request)
{
    (void)request;
    return WEIR_OK;
}

weir_status weir_for_readers_of_all(weir_request *request)
{
    return need_all(request, WEIR_TO_READ);
}

weir_status weir_for_admins_of_all(weir_request *request)
{
    return need_all(request, WEIR_TO_ADMINISTER);
}

weir_status weir_for_peers(weir_request *request)
{
    WEIR_TRY(need_all(request, WEIR_TO_READ));
    return need_all(request, WEIR_TO_WRITE);
}

weir_status weir_for_users(weir_request *request)
{
    return weir_token_may(request->token, WEIR_TO_WRITE, request->segments[1])
               ? WEIR_OK
               : weir_for_readers(request);
}

weir_status weir_for_readers(weir_request *request)
{
    return need(request, WEIR_TO_READ, request->segments[1]);
}

weir_status weir_for_writers(weir_request *request)
{
    return need(request, WEIR_TO_WRITE, request->segments[1]);
}

weir_status weir_for_whole_readers(weir_request *request)
{
    WEIR_TRY(need_key(request, (weir_slice){0}));
    return weir_for_readers(request);
}

weir_status weir_for_admins(weir_request *request)
{
    return need(request, WEIR_TO_ADMINISTER, request->segments[1]);
}

weir_status weir_for_twin_readers(weir_request *request)
{
    WEIR_TRY(need_key(request, request->segments[3]));
    return weir_for_readers(request);
}

weir_status weir_for_twin_writers(weir_request *request)
{
    WEIR_TRY(need_key(request, request->segments[3]));
    return weir_for_writers(request);
}

static weir_status need_commands(weir_request *request, weir_right right)
{
    WEIR_TRY(need_key(request, request->segments[3]));
    weir_buffer name = {.arena = &request->arena};
    weir_put(&name, request->segments[1]);
    weir_put_text(&name, WEIR_COMMANDS);
    return need(request, right, weir_buffer_slice(&name));
}

weir_status weir_for_command_readers(weir_request *request)
{
    return need_commands(request, WEIR_TO_READ);
}

weir_status weir_for_command_writers(weir_request *request)
{
    return need_commands(request, WEIR_TO_WRITE);
}

weir_status weir_for_askers(weir_request *request)
{
    return need_key(request, (weir_slice){0});
}

weir_status weir_for_loaders(weir_request *request)
{
    WEIR_TRY(need_key(request, (weir_slice){0}));
    WEIR_TRY(need(request, WEIR_TO_WRITE, WEIR_SLICE(WEIR_LOADED_KNOWLEDGE)));
    return need(request, WEIR_TO_READ, WEIR_SLICE(WEIR_LOADED_KNOWLEDGE));
}

/* ---- Definitions */

static bool names_places(const weir_definition *definition)
{
    const weir_targets *areas = weir_definition_areas(definition);
    for (size_t i = 0; areas && i < areas->count; i++) {
        if (!areas->items[i].geometry) return true;
    }
    return false;
}

/* The engine judges for all at once, in a knowledge base that has every stream's twins. */
static bool reads_knowledge(const weir_definition *definition)
{
    if (definition->kind != WEIR_SUBSCRIPTION) return definition->kind == WEIR_REASONER;
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    return weir_definition_query(definition) || weir_filter_reads_knowledge(definition->filter) ||
           weir_definition_is_network(definition) || names_places(definition) ||
           definition->filter->facets ||
           (monitor && monitor->near && monitor->near->watchers.types.count);
}

/* A monitor judges and sends the whole twin, whatever the subscriptions on the way let through; and
 * any subscription may come to have a monitor downstream. */
static weir_status check_source(weir_request *request, weir_slice name)
{
    const weir_catalog *catalog = &weir_request_engine(request)->catalog;
    const weir_stream *source = weir_catalog_find(catalog, name);
    WEIR_TRY(need(request, WEIR_TO_READ, name));
    if (!source) return WEIR_OK;
    const weir_streams all = weir_stream_ancestry(catalog, &request->arena, source);
    WEIR_EACH (each, &all) WEIR_TRY(need(request, WEIR_TO_READ, (*each)->name));
    return WEIR_OK;
}

weir_status weir_check_definer(weir_request *request, const weir_definition *definition)
{
    if (!request->token) return WEIR_OK;
    WEIR_TRY(need(request, WEIR_TO_ADMINISTER, definition->name));
    if (definition->output && definition->output->to.name.length) {
        WEIR_TRY(need(request, WEIR_TO_WRITE, definition->output->to.name));
    }
    if (weir_token_may_all(request->token, WEIR_TO_READ)) return WEIR_OK;
    WEIR_EACH (source, &definition->from) WEIR_TRY(check_source(request, source->name));
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    if (monitor && weir_monitor_is_silence(monitor)) { /* It tells of the twins that are listed. */
        WEIR_TRY(need(request, WEIR_TO_READ, WEIR_SLICE(WEIR_LOADED_KNOWLEDGE)));
    }
    if (!reads_knowledge(definition)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_FORBIDDEN, "`%s` reads %s, and so needs `read` on \"*\"",
                     definition->name.data,
                     weir_definition_is_network(definition)
                         ? "other brokers' streams"
                         : "the knowledge base, which has every stream's twins");
}
