/* The routes that tell how the broker is doing: health, Prometheus metrics and status. */
#include <inttypes.h>

#include "server/request.h"
#include "syntax/event_writer.h"
#include "syntax/json.h"

typedef struct {
    const char *name, *help;
    bool is_gauge;
} figure;

/* The counters of weir_counter, in order, and then these. */
enum { TWINS = WEIR_COUNTER_COUNT, WINDOWS, STREAM_FIGURE_COUNT };
enum {
    STREAMS = 1 << WEIR_STREAM,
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
    {{"type_mismatches", "Events in which a subscription's `if` met a value of the wrong type",
      false},
     ALL},
    {{"missed_window", "Events that were too old for their group's window", false}, REASONERS},
    {{"rule_faults",
      "Builtin calls that met a wrong type or divided by zero, and results that are not RDF",
      false},
     REASONERS},
    {{"overruns", "Events on which the definition passed a limit, as reported to `rejects`", false},
     ALL},
    {{"twins", "Twins that have a state", true}, STREAMS},
    {{"windows", "Groups that have a window", true}, REASONERS},
};

/* False if the figure does not apply to the stream. */
static bool read_figure(const weir_stream *stream, size_t index, uint64_t *value)
{
    if (!stream->definition || !(stream_figures[index].kinds >> stream->definition->kind & 1)) {
        return false;
    }
    *value = index == TWINS     ? stream->state->twins.by_key.count
             : index == WINDOWS ? weir_reasoner_group_count(stream->state->reasoner)
                                : stream->counters[index];
    return true;
}

typedef struct {
    figure figure;
    uint64_t value;
} reading;

enum { BROKER_FIGURE_COUNT = 11 };

static void read_broker(const weir_server *server, reading readings[BROKER_FIGURE_COUNT])
{
    const weir_store *store = server->options.store;
    const weir_catalog *catalog = &store->engine->catalog;
    const weir_time uptime = weir_wall_clock() - server->started;
    const reading all[BROKER_FIGURE_COUNT] = {
        {{"uptime_seconds", "Time since the start", true},
         uptime > 0 ? (uint64_t)(uptime / WEIR_SECOND) : 0},
        {{"refused_messages", "Messages that a publisher got an error for", false},
         server->refusal_count},
        {{"followers", "Clients that follow a stream", true}, server->follower_count},
        {{"knowledge_triples", "Triples loaded from knowledge files", true},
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
    };
    memcpy(readings, all, sizeof all);
}

weir_status weir_handle_health(weir_request *request)
{
    if (weir_store_check_room(request->server->options.store, &request->error) != WEIR_OK) {
        return request->error.status = WEIR_IO_FAILED;
    }
    weir_buffer body = {0};
    weir_put_text(&body, "{\"status\":\"ok\"}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

/* Writes the comments that introduce a metric, and returns its name. */
static const char *introduce(weir_buffer *out, weir_arena *arena, const figure *shown)
{
    const char *name =
        weir_arena_format(arena, "weir_%s%s", shown->name, shown->is_gauge ? "" : "_total").data;
    weir_put_format(out, "# HELP %s %s.\n# TYPE %s %s\n", name, shown->help, name,
                    shown->is_gauge ? "gauge" : "counter");
    return name;
}

weir_status weir_handle_metrics(weir_request *request)
{
    weir_buffer body = {0};
    reading readings[BROKER_FIGURE_COUNT];
    read_broker(request->server, readings);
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
            if (!read_figure(*stream, i, &value) || (value == 0 && !(*stream)->state)) continue;
            weir_put_format(&body, "%s{stream=\"%s\"} %" PRIu64 "\n", name, (*stream)->name.data,
                            value);
        }
    }
    free(all.items);
    return weir_reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}

static void put_stream(weir_buffer *out, const weir_stream *stream)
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
    for (size_t i = 0; i < STREAM_FIGURE_COUNT; i++) {
        uint64_t value;
        if (read_figure(stream, i, &value)) {
            weir_put_json_count_field(out, stream_figures[i].figure.name, value);
        }
    }
    weir_put_char(out, '}');
}

weir_status weir_handle_status(weir_request *request)
{
    const weir_engine *engine = weir_request_engine(request);
    weir_buffer body = {0};
    weir_put_text(&body, "{\"version\":\"" WEIR_VERSION "\",\"cursor\":\"");
    weir_put_cursor(&body, (weir_cursor){engine->broker, engine->sequence});
    weir_put_char(&body, '"');
    if (request->server->options.name.length) {
        weir_put_json_text_field(&body, "name", request->server->options.name);
    }
    reading readings[BROKER_FIGURE_COUNT];
    read_broker(request->server, readings);
    for (size_t i = 0; i < BROKER_FIGURE_COUNT; i++) {
        weir_put_json_count_field(&body, readings[i].figure.name, readings[i].value);
    }

    weir_put_text(&body, ",\"streams\":[");
    const weir_streams all = weir_catalog_list(&engine->catalog);
    WEIR_EACH (stream, &all) {
        if ((*stream)->definition) put_stream(&body, *stream);
    }
    free(all.items);
    weir_put_text(&body, "]}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}
