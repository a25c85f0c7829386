#include <inttypes.h>
#include <stdio.h>

#include "engine/errands.h"
#include "engine/holdings.h"
#include "engine/monitoring.h"
#include "engine/rejects.h"

weir_flow weir_flow_begin(weir_engine *engine, const weir_sink *sink)
{
    return (weir_flow){.engine = engine, .arena = &engine->cascade_scratch, .sink = sink};
}

void weir_flow_queue(weir_flow *flow, weir_stream *home, const weir_event *event)
{
    WEIR_ARENA_PUSH(flow->arena, &flow->waiting,
                    (weir_waiting_event){.event = *event, .home = home});
}

void weir_flow_tell(weir_flow *flow, weir_stream *stream, const weir_event *cause,
                    const char *reason)
{
    if (!flow->sink || weir_follows_from_reject(cause)) return;
    const weir_event reject = weir_reject_work(flow->arena, stream, cause, NULL, reason);
    weir_flow_queue(flow, flow->engine->catalog.rejects, &reject);
}

void weir_flow_report(weir_flow *flow, weir_stream *stream, const weir_event *cause,
                      const char *format, ...)
{
    weir_flow_count(flow, stream, WEIR_COUNT_OVERRUNS, 1);
    char reason[640];
    va_list list;
    va_start(list, format);
    vsnprintf(reason, sizeof reason, format, list);
    va_end(list);
    weir_flow_tell(flow, stream, cause, reason);
}

static void absorb(weir_flow *flow, weir_stream *stream, weir_event *event)
{
    weir_engine *engine = flow->engine;
    weir_stream_state *state = stream->state;
    engine->cascade += event->cause.length == 0 || event->leads;
    weir_census_note_event(&engine->catalog.census, &event->graph);
    if (stream->definition->kind == WEIR_REASONER && stream->definition->reasoning->keeps_all) {
        weir_twins_keep(&state->twins, &event->graph, engine->clock);
    }
    const weir_stream_spec *spec = weir_stream_spec_of(stream);
    const bool is_own = event->origin.broker == engine->broker;
    if (is_own && event->origin.sequence == event->sequence) stream->last_own = engine->sequence;
    if (!spec) return;
    /* What a subscription has drawn from other brokers is only a part of their streams. */
    const bool is_whole = is_own || !weir_name_is_own(stream->name);
    if (!is_own && is_whole) weir_marks_add(weir_stream_marks(stream), event->origin);
    weir_dedupe_forget(&state->dedupe, engine->clock - spec->dedupe_for);
    if (event->is_remembered) {
        weir_dedupe_add(&state->dedupe,
                        (weir_sighting){event->identity, event->content, engine->clock, NULL});
    }
    if (spec->state == WEIR_STATE_ALL && is_whole) {
        weir_twins_keep(&state->twins, &event->graph, engine->clock);
    }
    if (event->is_epcis && is_whole) {
        const weir_holdings holdings =
            weir_holdings_of(flow->arena, engine->catalog.knowledge, stream->name);
        weir_holdings_take(&holdings, flow->arena, event);
        state->has_holdings = true;
    }
    weir_flow_update_twin(flow, stream, event);
}

/* All that comes after an event has been put out, or read back. */
static void pass_on(weir_flow *flow, const weir_passages *route, const weir_event *event)
{
    weir_stream *home = route->items[0].stream;
    WEIR_EACH (passage, route) {
        passage->stream->event_count += weir_event_span(event);
        WEIR_EACH (reader, &passage->stream->window_readers) {
            if (!weir_flow_offers(flow, *reader, event)) continue;
            if ((*reader)->windows) {
                weir_flow_window(flow, *reader, route, event);
            } else {
                weir_flow_reason(flow, *reader, home, event);
            }
        }
    }
    /* Only now, so that a subscription by `type` still hears of the twin's end. */
    if (event->kind == WEIR_DELETE && home->state) {
        weir_twins_delete(&home->state->twins, event->key);
    }
    weir_flow_monitor(flow, route, event);
}

static void put_out(weir_flow *flow, const weir_passages *route, weir_event *event)
{
    weir_entry entry = {
        .kind = WEIR_ENTRY_EVENT, .clock = flow->engine->clock, .logged = {.event = event}};
    bool has_notes = false;
    WEIR_EACH (passage, route) {
        WEIR_ARENA_PUSH(flow->arena, &entry.logged.streams, passage->stream->id);
        has_notes |= passage->notes.length > 0;
    }
    for (size_t i = 0; has_notes && i < route->count; i++) {
        WEIR_ARENA_PUSH(flow->arena, &entry.logged.notes, route->items[i].notes);
    }
    flow->sink->record(flow->sink->context, &entry);
}

static void deliver(weir_flow *flow, weir_stream *home, weir_event *event)
{
    weir_engine *engine = flow->engine;
    const weir_origin origin = {engine->broker, engine->sequence + 1,
                                home->last_own ? engine->sequence - home->last_own : 0};
    engine->sequence += weir_event_span(event);
    flow->has_mismatched = false;
    if (home->definition->kind == WEIR_STREAM) {
        if (!event->is_relayed) weir_seal(flow->arena, origin, event);
        event->sequence = origin.sequence;
        event->late =
            weir_twins_is_late(&home->state->twins, home->definition->stream, flow->arena, event);
        weir_flow_count(flow, home, WEIR_COUNT_LATE, event->late);
        weir_flow_count(flow, home, WEIR_COUNT_NO_KEY, event->lacks_key);
        weir_flow_count(flow, home, WEIR_COUNT_NO_TIME, event->lacks_time);
        weir_flow_count(flow, home, WEIR_COUNT_UNREAD, event->is_raw && !event->graph.count);
        weir_flow_run_timers(flow, home, event);
    } else { /* It has its id, and its blank nodes are those of the events that it follows from. */
        if (!event->origin.sequence) event->origin = origin;
        event->sequence = origin.sequence;
    }
    absorb(flow, home, event);
    const weir_passages route = weir_flow_route(flow, home, event);
    if (flow->sink->record) put_out(flow, &route, event);
    pass_on(flow, &route, event);
    WEIR_EACH (query, &flow->fed_queries) weir_flow_close_windows(flow, *query, WEIR_TIME_MIN);
    flow->fed_queries.count = 0;
}

void weir_flow_drain(weir_flow *flow, bool has_leader)
{
    for (size_t i = 0; i < flow->waiting.count; i++) {
        weir_waiting_event next = flow->waiting.items[i];
        if (next.sender ? !weir_flow_admit(flow, &next)
                        : weir_flow_hand_derived(flow, next.home, &next.event)) {
            continue;
        }
        next.event.leads = !has_leader && next.event.cause.length;
        has_leader = true;
        deliver(flow, next.home, &next.event);
    }
    weir_arena_reset(flow->arena);
}

void weir_flow_finish(weir_flow *flow)
{
    weir_flow_drain(flow, false);
}

void weir_cascade_prepare(weir_engine *engine, const weir_sink *sink, const weir_stream *stream,
                          const weir_event *event)
{
    WEIR_EACH (reader, &stream->window_readers) {
        if (event->kind == WEIR_DELETE) continue;
        if (!(*reader)->windows) {
            if ((*reader)->definition->reasoning->by) continue;
            weir_reasoner_expect((*reader)->state->reasoner, event->key, &event->graph);
            continue;
        }
        weir_flow flow = weir_flow_begin(engine, sink);
        weir_flow_close_windows(&flow, *reader, event->time);
        weir_flow_finish(&flow);
    }
}

void weir_cascade(weir_engine *engine, const weir_sink *sink, weir_stream *stream,
                  weir_event *event)
{
    weir_flow flow = weir_flow_begin(engine, sink);
    deliver(&flow, stream, event);
    weir_flow_drain(&flow, true);
    weir_monitors_settle(engine, sink);
}

weir_status weir_cascade_replay(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    weir_flow flow = {.engine = engine, .arena = &engine->scratch};
    weir_event *event = entry->logged.event;
    weir_passages route = {0};
    WEIR_EACH (id, &entry->logged.streams) {
        weir_stream *stream = weir_catalog_find_id(&engine->catalog, *id);
        if (stream && stream->definition) {
            WEIR_ARENA_PUSH(flow.arena, &route, (weir_passage){.stream = stream});
        }
    }
    if (route.count == 0 || route.count < entry->logged.streams.count ||
        event->sequence != engine->sequence + 1) {
        return weir_fail(error, WEIR_DAMAGED,
                         "event %" PRIu64 " does not follow from what is stored before it",
                         event->sequence);
    }
    engine->sequence += weir_event_span(event);
    engine->clock = entry->clock;
    absorb(&flow, route.items[0].stream, event);
    pass_on(&flow, &route, event);
    return WEIR_OK;
}
