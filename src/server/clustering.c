#include "server/clustering.h"

static void on_settled(void *context, const weir_error *fault)
{
    weir_server *server = context;
    WEIR_EACH (request, &server->sent) {
        if (fault) {
            (*request)->error = *fault;
            weir_error_prefix(&(*request)->error, "the message may or may not have been taken");
            weir_reply_problem(*request, MHD_HTTP_SERVICE_UNAVAILABLE);
            server->refusal_count++;
        }
        weir_request_release(*request, false);
    }
    server->sent.count = 0;
    weir_send_to_cluster(server);
}

void weir_send_to_cluster(weir_server *server)
{
    weir_cluster *cluster = server->options.cluster;
    if ((!server->unsent.count && !weir_cluster_is_loaded(cluster)) ||
        !weir_cluster_send(cluster)) {
        return;
    }
    WEIR_EACH (request, &server->unsent) WEIR_PUSH(&server->sent, *request);
    server->unsent.count = 0;
}

static void on_turning_over(void *server)
{
    weir_feeds_wake_all(server, false);
}

static void on_stirred(void *server)
{
    if (((weir_server *)server)->starting.count) {
        event_active(((weir_server *)server)->timeout, EV_TIMEOUT, 0);
    }
}

weir_status weir_join_cluster(weir_server *server, weir_error *error)
{
    const weir_cluster_handlers handlers = {{weir_feeds_wake, on_turning_over, on_stirred, server},
                                            on_settled};
    return weir_cluster_attach(server->options.cluster, server->loop, handlers, error);
}

weir_status weir_refuse_in_cluster(weir_request *request, const char *what)
{
    if (!request->server->options.cluster) return WEIR_OK;
    return weir_fail(&request->error, WEIR_NOT_SERVED, "a cluster does not serve %s", what);
}

weir_status weir_prepare_in_cluster(weir_request *request, weir_handler *handler)
{
    static const struct {
        const char *what;
        weir_handler *handlers[6];
    } unserved[] = {
        {"`why`, `why-not` or backtests, which need the past in one log",
         {weir_handle_why, weir_handle_why_not, weir_handle_backtest}},
        {"lists of twins or standings, which are spread over its partitions",
         {weir_handle_list_twins, weir_handle_standings}},
        {"TRS, which needs all changes in one order",
         {weir_handle_trs, weir_handle_trs_base, weir_handle_trs_log}},
        {"inboxes, which need all notifications in one order",
         {weir_handle_get_inbox, weir_handle_post_command, weir_handle_get_command,
          weir_handle_get_stream_inbox, weir_handle_post_notification,
          weir_handle_get_notification}},
        {"sources, sinks or peers; a single broker can bridge to its topics",
         {weir_handle_put_connector, weir_handle_link_push, weir_handle_link_poll}},
    };
    for (size_t i = 0; i < WEIR_COUNT(unserved); i++) {
        for (size_t k = 0; k < WEIR_COUNT(unserved[i].handlers); k++) {
            if (unserved[i].handlers[k] == handler) {
                return weir_refuse_in_cluster(request, unserved[i].what);
            }
        }
    }
    weir_cluster *cluster = request->server->options.cluster;
    /* Once for all the requests that a turn has found waiting. */
    if (handler != weir_handle_metrics && !request->server->has_caught_up) {
        weir_cluster_catch_up(cluster);
        request->server->has_caught_up = true;
    }
    const bool reads_twins =
        handler == weir_handle_get_twin || handler == weir_handle_sparql ||
        (handler == weir_handle_graph && weir_slice_is(request->method, "GET"));
    return reads_twins ? weir_cluster_view_twins(cluster, &request->error) : WEIR_OK;
}

void weir_note_omissions(weir_request *request)
{
    enum { LENGTH_MAX = 2000 };
    const weir_streams all = weir_catalog_list(&weir_request_engine(request)->catalog);
    weir_buffer names = {.arena = &request->arena};
    WEIR_EACH (stream, &all) {
        const weir_definition *definition = (*stream)->definition;
        if (definition && definition->kind == WEIR_REASONER &&
            definition->reasoning->core.shows_facts && names.length < LENGTH_MAX &&
            weir_token_may(request->token, WEIR_TO_READ, definition->name)) {
            weir_put_format(&names, "%s%s", names.length ? ", " : "", definition->name.data);
        }
    }
    if (names.length) {
        weir_reply_header(request, "Weir-Warning",
                          weir_arena_format(&request->arena,
                                            "a cluster's queries do not see the facts of %s",
                                            weir_buffer_string(&names))
                              .data);
    }
    free(all.items);
}
