/* The routes that tell how the broker is doing: health, Prometheus metrics and status. */
#include <inttypes.h>

#include "server/request.h"
#include "syntax/json.h"

typedef struct {
    const char *name, *help;
    bool is_gauge;
} figure;

/* The counters of weir_counter, in order, and then these. */
enum { TWINS = WEIR_COUNTER_COUNT, WINDOWS, PENDING, OPEN, TIMERS, STREAM_FIGURE_COUNT };
enum {
    STREAMS = 1 << WEIR_STREAM,
    SUBSCRIPTIONS = 1 << WEIR_SUBSCRIPTION,
    REASONERS = 1 << WEIR_REASONER,
    ALL = (1 << WEIR_KIND_COUNT) - 1
};

static const struct {
    figure figure;
    unsigned kinds;
} stream_figures[STREAM_FIGURE_COUNT] = {
    {{"events", "Events that have entered the stream", false}, ALL},
    {{"duplicates", "Repeats that were dropped", false}, STREAMS},
    {{"late", "Events that were older than their twin's state", false}, STREAMS},
    {{"no_key", "Events in which the path `key`, or a reasoner's `by`, found nothing", false},
     STREAMS | REASONERS},
    {{"no_time", "Events in which the path `time` found nothing", false}, STREAMS},
    {{"type_mismatches", "Events in which a subscription met a value of the wrong type", false},
     ALL},
    {{"missed_window", "Events that were too old for their window", false},
     REASONERS | SUBSCRIPTIONS},
    {{"rule_faults",
      "Builtin calls that met a wrong type or divided by zero, and results that are not RDF",
      false},
     REASONERS},
    {{"overruns", "Events on which the definition passed a limit, as reported to `rejects`", false},
     ALL},
    {{"rejected", "Events that went to `rejects` after parts of them had been taken", false},
     STREAMS},
    {{"ignored",
      "Values that their format gives no meaning, such as fields that a JSON-LD context lacks",
      false},
     STREAMS},
    {{"loops", "Events that it was not offered, since they had passed it or its inverse", false},
     REASONERS | SUBSCRIPTIONS},
    {{"empty", "Results that had no triple, and so made no event", false}, SUBSCRIPTIONS},
    {{"no_position", "Events after which `position` found nothing in the twin", false}, STREAMS},
    {{"bad_positions", "Events whose position could not be used, as reported to `rejects`", false},
     STREAMS},
    {{"rejudged", "Keys that were judged again because the knowledge changed", false},
     SUBSCRIPTIONS},
    {{"unknown_readers",
      "Reads whose reader a subscription looked for, and the knowledge did not have by that name",
      false},
     STREAMS},
    {{"unread", "Messages that a raw stream kept without understanding them", false}, STREAMS},
    {{"twins", "Twins that have a state", true}, STREAMS},
    {{"windows", "Groups that have a window", true}, REASONERS},
    {{"pending", "Triples that wait for the rest of their event", true}, STREAMS},
    {{"open", "Changes that have entered and not yet exited; for `near`, the keys that can be seen",
      true},
     SUBSCRIPTIONS},
    {{"timers", "Timers that run", true}, SUBSCRIPTIONS},
};

/* The others are replicas. */
static uint64_t count_own_twins(const weir_engine *engine, const weir_twins *twins)
{
    if (!engine->share.count) return twins->by_key.count;
    uint64_t count = 0;
    size_t cursor = 0;
    for (weir_slice key; (key = weir_twins_next(twins, &cursor)).length;) {
        count += weir_share_has(engine->share, key);
    }
    return count;
}

/* False if the figure does not apply to the stream. */
static bool add_figure(const weir_engine *engine, const weir_stream *stream, size_t index,
                       uint64_t *value)
{
    if (!stream || !stream->definition ||
        !(stream_figures[index].kinds >> stream->definition->kind & 1)) {
        return false;
    }
    if (index >= OPEN && !stream->monitor) return false;
    *value += index == OPEN      ? weir_monitor_count_open(stream->monitor)
              : index == TIMERS  ? weir_monitor_count_timers(stream->monitor)
              : index == TWINS   ? count_own_twins(engine, &stream->state->twins)
              : index == WINDOWS ? weir_reasoner_group_count(stream->state->reasoner)
              : index == PENDING ? (stream->inlet ? stream->inlet->load.count : 0)
                                 : weir_stream_counter(stream, (weir_counter)index);
    return true;
}

/* The server's engine, and in a cluster the node's partitions, which stand still while it is open.
 */
typedef struct {
    const weir_server *server;
    weir_work work;
} survey;

static void open_survey(survey *self, const weir_server *server)
{
    *self = (survey){.server = server};
    if (server->options.cluster) {
        weir_worker_pause(weir_cluster_worker(server->options.cluster), &self->work);
    }
}

static void close_survey(const survey *self)
{
    if (self->server->options.cluster) {
        weir_worker_resume(weir_cluster_worker(self->server->options.cluster));
    }
}

static bool read_figure(const survey *self, const weir_stream *stream, size_t index,
                        uint64_t *value)
{
    *value = 0;
    if (!add_figure(self->server->options.store->engine, stream, index, value)) return false;
    for (size_t i = 0; i < self->work.engine_count; i++) {
        const weir_engine *engine = self->work.engines[i];
        add_figure(engine, weir_catalog_find_id(&engine->catalog, stream->id), index, value);
    }
    return true;
}

typedef struct {
    figure figure;
    uint64_t value;
} reading;

enum { COMMON_FIGURE_COUNT = 12, BROKER_FIGURE_COUNT = 19 };

/* In place of those of the log. */
static void read_node(const weir_work *work, bool can_publish, reading *readings)
{
    const reading own[BROKER_FIGURE_COUNT - COMMON_FIGURE_COUNT] = {
        {{"kafka_up", "1 if the node can reach Kafka", true}, can_publish},
        {{"partitions", "Partitions that the node runs", true}, work->engine_count},
        {{"records", "Records that the node's partitions have taken from Kafka", false},
         work->record_count},
        {{"commits", "Transactions that the node's partitions have committed", false},
         work->commit_count},
        {{"snapshots", "Snapshots written", false}, work->snapshot_count},
        {{"kafka_failures", "Times that the node's partitions have had to be restored", false},
         work->failure_count},
    };
    memcpy(readings, own, sizeof own);
}

static void read_broker(const survey *self, reading readings[BROKER_FIGURE_COUNT])
{
    const weir_server *server = self->server;
    const weir_store *store = server->options.store;
    const weir_catalog *catalog = &store->engine->catalog;
    const weir_time uptime = weir_wall_clock() - server->started;
    const reading all[BROKER_FIGURE_COUNT] = {
        {{"uptime_seconds", "Time since the start", true},
         uptime > 0 ? (uint64_t)(uptime / WEIR_SECOND) : 0},
        {{"refused_messages", "Messages that a publisher got an error for", false},
         server->refusal_count},
        {{"denied_requests", "Requests that were answered with 401 or 403", false},
         server->denial_count},
        {{"connections", "Connections that are open", true}, server->caller_count},
        {{"refused_connections", "Connections that were past `limits.connections`", false},
         server->turned_away_count},
        {{"slow_requests", "Requests that were cut off at `limits.request_time`", false},
         server->slow_count},
        {{"reloads", "Times that the config was reloaded", false}, server->reload_count},
        {{"failed_reloads", "Times that it could not be, and the old one stayed", false},
         server->failed_reload_count},
        {{"followers", "Clients that follow a stream", true}, server->follower_count},
        {{"backups", "Backups under way, for which retention waits", true}, store->backup_count},
        {{"knowledge_triples", "Triples that have been loaded", true},
         weir_quad_store_count(catalog->knowledge, WEIR_LOADED)},
        {{"terms", "Distinct terms that windows and the knowledge base hold", true},
         catalog->dictionary.nodes.count},
        {{"commits", "Synced writes to the log", false}, store->counters.commits},
        {{"snapshots", "Snapshots written", false}, store->counters.snapshots},
        {{"disk_failures", "Writes that failed", false}, store->counters.failures},
        {{"expired_events", "Events that retention dropped, once for each stream they were on",
          false},
         store->counters.expired},
        {{"log_bytes", "Size of the log", true}, weir_store_log_size(store)},
        {{"log_segments", "Files that the log is in", true}, store->log.segments.count},
        {{"lost_inquiries", "Whys, dry runs and backtests whose process died with no answer",
          false},
         server->lost_fork_count},
    };
    memcpy(readings, all, sizeof all);
    if (!server->options.cluster) return;
    read_node(&self->work, weir_cluster_check(server->options.cluster, &(weir_error){0}) == WEIR_OK,
              readings + COMMON_FIGURE_COUNT);
}

static weir_status check_node(const survey *self, weir_error *error)
{
    if (!self->server->options.cluster) return WEIR_OK;
    WEIR_TRY(weir_cluster_check(self->server->options.cluster, error));
    if (self->work.fault.status != WEIR_OK) return (*error = self->work.fault).status;
    return self->work.has_worked
               ? WEIR_OK
               : weir_fail(error, WEIR_IO_FAILED, "the node has yet to be given its partitions");
}

weir_status weir_handle_health(weir_request *request)
{
    weir_error *error = &request->error;
    survey surveyed;
    open_survey(&surveyed, request->server);
    close_survey(&surveyed);
    if (weir_store_check_room(request->server->options.store, error) != WEIR_OK ||
        check_node(&surveyed, error) != WEIR_OK ||
        weir_hub_check_health(request->server->hub, error) != WEIR_OK) {
        if (weir_token_may_all(request->token, WEIR_TO_READ)) return error->status = WEIR_IO_FAILED;
        return weir_fail(error, WEIR_IO_FAILED,
                         "the broker is not well; a token that may read \"*\" is told why");
    }
    weir_buffer body = {0};
    weir_put_text(&body, "{\"status\":\"ok\"}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

const char *weir_introduce_metric(weir_buffer *out, weir_arena *arena, const char *name,
                                  const char *help, bool is_gauge)
{
    name = weir_arena_format(arena, "weir_%s%s", name, is_gauge ? "" : "_total").data;
    weir_put_format(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name,
                    is_gauge ? "gauge" : "counter");
    return name;
}

static const char *introduce(weir_buffer *out, weir_arena *arena, const figure *shown)
{
    return weir_introduce_metric(out, arena, shown->name, shown->help, shown->is_gauge);
}

weir_status weir_handle_metrics(weir_request *request)
{
    weir_buffer body = {0};
    survey surveyed;
    reading readings[BROKER_FIGURE_COUNT];
    open_survey(&surveyed, request->server);
    read_broker(&surveyed, readings);
    for (size_t i = 0; i < BROKER_FIGURE_COUNT; i++) {
        const char *name = introduce(&body, &request->arena, &readings[i].figure);
        weir_put_format(&body, "%s %" PRIu64 "\n", name, readings[i].value);
    }
    const weir_streams all = weir_catalog_list(&weir_request_engine(request)->catalog);
    for (size_t i = 0; i < STREAM_FIGURE_COUNT; i++) {
        const char *name = introduce(&body, &request->arena, &stream_figures[i].figure);
        WEIR_EACH (stream, &all) {
            uint64_t value;
            /* There can be a million subscriptions, so theirs appear only once they have counted.
             */
            if (!read_figure(&surveyed, *stream, i, &value) || (value == 0 && !(*stream)->state)) {
                continue;
            }
            weir_put_format(&body, "%s{stream=\"%s\"} %" PRIu64 "\n", name, (*stream)->name.data,
                            value);
        }
    }
    free(all.items);
    close_survey(&surveyed);
    weir_put_connector_metrics(&body, request->server);
    weir_put_network_metrics(&body, request->server);
    return weir_reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}

static void put_stream(weir_buffer *out, const survey *surveyed, const weir_stream *stream)
{
    weir_put_json_comma(out);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "name", stream->name);
    weir_put_json_text_field(out, "kind", weir_slice_of(weir_kind_name(stream->definition->kind)));
    weir_put_text(out, ",\"from\":[");
    WEIR_EACH (source, &stream->definition->from) {
        weir_put_json_comma(out);
        weir_put_json_string(out, source->name);
    }
    weir_put_char(out, ']');
    const weir_output_spec *output = stream->definition->output;
    if (output && output->to.name.length) weir_put_json_text_field(out, "to", output->to.name);
    for (size_t i = 0; i < STREAM_FIGURE_COUNT; i++) {
        uint64_t value;
        if (read_figure(surveyed, stream, i, &value)) {
            weir_put_json_count_field(out, stream_figures[i].figure.name, value);
        }
    }
    weir_put_char(out, '}');
}

static void put_cluster(weir_buffer *out, const survey *surveyed)
{
    const weir_cluster_spec *spec = weir_cluster_node(surveyed->server->options.cluster)->spec;
    weir_error problem;
    weir_put_text(out, ",\"cluster\":{");
    weir_put_json_text_field(out, "name", spec->name);
    weir_put_json_count_field(out, "partitions", spec->partition_count);
    if (check_node(surveyed, &problem) != WEIR_OK) {
        weir_put_json_text_field(out, "problem", weir_slice_of(problem.message));
    }
    weir_put_text(out, ",\"own\":[");
    for (size_t i = 0; i < surveyed->work.engine_count; i++) {
        weir_put_json_comma(out);
        weir_put_count(out, surveyed->work.engines[i]->share.index);
    }
    weir_put_text(out, "]}");
}

weir_status weir_handle_status(weir_request *request)
{
    const weir_engine *engine = weir_request_engine(request);
    weir_buffer body = {0};
    weir_put_text(&body, "{\"version\":\"" WEIR_VERSION "\"");
    weir_put_last_cursor(&body, request->server);
    if (request->settings->name.length) {
        weir_put_json_text_field(&body, "name", request->settings->name);
    }
    survey surveyed;
    reading readings[BROKER_FIGURE_COUNT];
    open_survey(&surveyed, request->server);
    read_broker(&surveyed, readings);
    for (size_t i = 0; i < BROKER_FIGURE_COUNT; i++) {
        weir_put_json_count_field(&body, readings[i].figure.name, readings[i].value);
    }

    weir_put_text(&body, ",\"streams\":[");
    const weir_streams all = weir_catalog_list(&engine->catalog);
    WEIR_EACH (stream, &all) {
        if ((*stream)->definition) put_stream(&body, &surveyed, *stream);
    }
    free(all.items);
    weir_put_char(&body, ']');
    if (request->server->options.cluster) put_cluster(&body, &surveyed);
    close_survey(&surveyed);
    weir_put_connector_status(&body, request->server);
    weir_put_network_status(&body, request->server);
    weir_put_text(&body, "}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}
