/* Events that enter a stream much as if they had been published: by a subscription's `to`, or again
 * in a backtest. */
#include "engine/arrivals.h"
#include "engine/errands.h"
#include "syntax/turtle_writer.h"

static weir_graph copy_of(weir_arena *arena, const weir_graph *graph)
{
    return (weir_graph){
        weir_arena_duplicate(arena, graph->items, graph->count * sizeof *graph->items),
        graph->count, graph->count};
}

void weir_flow_send(weir_flow *flow, weir_stream *subscription, const weir_event *event,
                    weir_event copy)
{
    const weir_output_spec *output = subscription->definition->output;
    if (event->kind == WEIR_UPDATE && event->graph.count == 0 && !event->is_raw) {
        weir_flow_count(flow, subscription, WEIR_COUNT_EMPTY, 1);
        return;
    }
    if (!weir_flow_has_room(flow, subscription, &copy)) return;
    copy.graph = copy_of(flow->arena, &event->graph);
    copy.cleared = copy_of(flow->arena, &event->cleared);
    copy.root = event->root;
    copy.json = copy.bytes = event->json;
    copy.is_record = event->is_record;
    copy.write = event->write;
    copy.is_epcis = event->is_epcis;
    copy.is_raw = event->is_raw;
    copy.raw = event->raw;
    copy.attributes = event->attributes;
    WEIR_ARENA_PUSH(flow->arena, &flow->waiting,
                    (weir_waiting_event){copy,
                                         weir_catalog_find(&flow->engine->catalog, output->to.name),
                                         subscription, output->shape || output->query});
}

/* What enters a raw stream must have bytes to be sent on as. */
static void give_bytes(weir_arena *arena, weir_event *event)
{
    weir_buffer triples = {.arena = arena};
    if (!event->json.length) {
        weir_turtle_write(&triples, arena, WEIR_NTRIPLES, &event->graph, NULL, false);
    }
    event->raw = event->json.length ? event->json : weir_buffer_slice(&triples);
    event->is_raw = true;
}

/* The stream's paths count where they find something. Otherwise the event keeps its key, unless it
 * is about something else than its twin, and keeps its time and its id. */
static weir_status admit(weir_flow *flow, weir_event *event, const weir_stream_spec *spec,
                         bool rereads, weir_error *error)
{
    const weir_event sent = *event;
    if (sent.json.length && rereads) {
        WEIR_TRY(weir_flow_read_json(flow, sent.json, spec->mapping, event, error));
    }
    /* Over files the clock follows the events, so none is ahead of it. */
    const weir_time latest =
        flow->engine->is_historic ? WEIR_TIME_MAX : flow->engine->clock + WEIR_HOUR;
    const weir_delivery delivery = {.arrival = sent.time,
                                    .latest = sent.time > latest ? sent.time : latest,
                                    .source = sent.source,
                                    .key = sent.key,
                                    .attributes = sent.attributes,
                                    .work = flow->engine->limits.work};
    if (sent.kind == WEIR_UPDATE) {
        event->key = (weir_slice){0};
        event->twin = WEIR_NO_TERM;
    }
    if (spec->is_raw && !event->is_raw && event->kind == WEIR_UPDATE) {
        give_bytes(flow->arena, event);
    }
    event->is_raw &= spec->is_raw || event->graph.count == 0;
    WEIR_TRY(weir_admit(flow->arena, spec, &delivery, 0, 1, event, error));
    if ((!spec->key || event->lacks_key) && sent.twin && weir_term_equal(event->root, sent.twin)) {
        event->key = sent.key;
    }
    if (!event->id.length) event->id = sent.id;
    return WEIR_OK;
}

weir_status weir_flow_check_repeat(const weir_flow *flow, const weir_stream *home,
                                   const weir_event *event, bool *is_repeat, weir_error *error)
{
    const weir_sighting *earlier =
        event->is_remembered
            ? weir_dedupe_find(&home->state->dedupe, event->identity,
                               flow->engine->clock - home->definition->stream->dedupe_for)
            : NULL;
    *is_repeat = earlier && weir_sighting_agrees(earlier, event->content);
    if (!earlier || *is_repeat) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "the id `%.*s` was already used for an event with other content",
                     WEIR_SHOW(event->id));
}

bool weir_flow_admit(weir_flow *flow, weir_waiting_event *waiting)
{
    const weir_stream_spec *spec = weir_stream_spec_of(waiting->home);
    const weir_event *event = &waiting->event;
    const weir_event cause = weir_cause_of(event);
    weir_error error;
    weir_status status = weir_fail(&error, WEIR_CONFLICT, "it is no longer a plain stream");
    bool is_repeat = false;
    if (spec) {
        status = admit(flow, &waiting->event, spec, spec->mapping || waiting->is_shaped, &error);
    }
    if (status == WEIR_OK && weir_flow_hand_admitted(flow, waiting->home, event, cause.key)) {
        return false;
    }
    if (status == WEIR_OK) {
        status = weir_flow_check_repeat(flow, waiting->home, event, &is_repeat, &error);
    }
    if (status == WEIR_OK && spec->dedupe == WEIR_DEDUPE_ID && !event->is_remembered &&
        (flow->engine->is_linked || waiting->home->marks)) {
        is_repeat = weir_is_made_twice(waiting->home, flow->engine->clock, flow->engine->broker,
                                       &waiting->event);
    }
    weir_flow_count(flow, waiting->home, WEIR_COUNT_DUPLICATES, is_repeat);
    if (status != WEIR_OK) {
        weir_flow_report(flow, waiting->sender, &cause, "`%s` refused the result: %s",
                         waiting->sender->definition->output->to.name.data, error.message);
    }
    return status == WEIR_OK && !is_repeat;
}

weir_status weir_repeat(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                        weir_error *error)
{
    weir_stream *stream = weir_catalog_find_id(&engine->catalog, entry->repeat.stream);
    weir_flow flow = {.engine = engine, .arena = &engine->scratch, .sink = sink};
    weir_event event = *entry->repeat.event;
    event.graph = copy_of(flow.arena, &event.graph);
    event.cleared = copy_of(flow.arena, &event.cleared);
    event.bytes = event.json;
    engine->clock = entry->clock;
    event.is_relayed = event.origin.broker != engine->broker;
    bool is_repeat = false;
    if (entry->repeat.readmits && !event.is_relayed && !event.write) {
        event.is_remembered = false;
        WEIR_TRY(admit(&flow, &event, stream->definition->stream, entry->repeat.remaps, error));
        WEIR_TRY(weir_flow_check_repeat(&flow, stream, &event, &is_repeat, error));
    }
    if (is_repeat) return WEIR_OK;
    weir_cascade_prepare(engine, sink, stream, &event);
    weir_cascade(engine, sink, stream, &event);
    return WEIR_OK;
}
