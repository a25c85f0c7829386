#include "engine/monitoring.h"

#include "engine/outages.h"
#include "engine/review.h"

enum { ROUNDS_MAX = 32 };

void weir_flow_refresh_for_monitors(const weir_flow *flow)
{
    weir_catalog *catalog = &flow->engine->catalog;
    if (catalog->monitors.twin_reader_count || catalog->census.has_met_axiom) {
        weir_catalog_refresh_knowledge(catalog);
    }
}

/* An event's moment is its own time, unless the key has had a later one, or this one a while ago.
 */
static void set_occasion(weir_review *review, weir_occasion occasion)
{
    const weir_twin_times *times = &review->portrait.times;
    weir_dossier *dossier = review->dossier;
    review->occasion = occasion;
    review->news = dossier->prompt == occasion ? dossier->news : NULL;
    review->has_spoken = dossier->has_spoken;
    if (review->event &&
        (!review->has_state || review->event->time > times->time ||
         (review->event->time == times->time && review->moment - times->time <= WEIR_SECOND))) {
        review->moment = review->event->time;
    }
    dossier->prompt = WEIR_UNPROMPTED;
    dossier->has_spoken = false;
}

/* `speaks_at` is the time of the key's event that is about to be taken, or else WEIR_NEVER. */
static void fire(weir_flow *flow, const weir_dossier *dossier, weir_time deadline,
                 weir_time speaks_at)
{
    weir_review review;
    weir_review_begin(&review, flow, dossier->panel, dossier->key);
    review.occasion = WEIR_BY_TIMER;
    review.moment = deadline;
    review.is_about_to_speak = deadline == speaks_at;
    weir_review_finish(&review);
}

/* ---- Events */

static weir_time first_deadline(const weir_audience *audience, weir_slice key)
{
    weir_time first = WEIR_NEVER;
    WEIR_EACH (panel, &audience->panels) {
        const weir_dossier *dossier = weir_table_find_named(&(*panel)->dossiers, key);
        if (dossier && dossier->timer_place && dossier->deadline < first) first = dossier->deadline;
    }
    return first;
}

/* What is behind a gate that opens or shuts is judged at that moment too, and not after the event.
 */
void weir_flow_run_timers(weir_flow *flow, const weir_stream *stream, const weir_event *event)
{
    if (!flow->sink || !stream->audience || event->late ||
        !flow->engine->catalog.monitors.timers.count) {
        return;
    }
    for (weir_time deadline;
         (deadline = first_deadline(stream->audience, event->key)) <= event->time;) {
        WEIR_EACH (panel, &stream->audience->panels) {
            const weir_dossier *dossier = weir_table_find_named(&(*panel)->dossiers, event->key);
            if (dossier && ((dossier->timer_place && dossier->deadline == deadline) ||
                            ((*panel)->gate_count && dossier->prompt == WEIR_AT_START))) {
                fire(flow, dossier, deadline, event->time);
            }
        }
    }
}

static void prompt(const weir_flow *flow, const weir_stream *stream, weir_slice key,
                   bool has_spoken)
{
    for (size_t i = 0; flow->sink && i < stream->audience->panels.count; i++) {
        weir_dossier *dossier = weir_dossier_open(stream->audience->panels.items[i], key);
        weir_dossier_prompt(&flow->engine->catalog.monitors, dossier, WEIR_BY_EVENT, NULL);
        dossier->has_spoken |= has_spoken;
    }
}

/* Its monitors wait until the cascade is over, and then judge all its results at once. */
void weir_flow_gather(weir_flow *flow, weir_stream *reasoner, const weir_event *event)
{
    if (!reasoner->audience || event->late || !event->key.length) return;
    weir_flow_run_timers(flow, reasoner, event);
    if (event->kind == WEIR_DELETE) {
        weir_twins_delete(&reasoner->audience->kept, event->key);
    } else if (weir_flow_has_room_for_key(flow, reasoner, &reasoner->audience->kept, event)) {
        weir_twins_gather(&reasoner->audience->kept, event, flow->engine->cascade,
                          weir_engine_instant(flow->engine, reasoner));
    }
    prompt(flow, reasoner, event->key, event->graph.count > 0);
}

/* To those who read a monitor, a key is gone once it has no alert left open there. */
static bool ends_key(const weir_stream *stream, const weir_event *event)
{
    if (event->kind == WEIR_DELETE) return true;
    if (!event->notices.count || event->notices.items[0].change != WEIR_EXITS) return false;
    return !stream->monitor || stream->monitor->spec->near ||
           !weir_monitor_has_open(stream->monitor, event->key);
}

/* For a stream that has no twins of its own. False if the event changes nothing. */
static bool keep(weir_flow *flow, weir_stream *stream, const weir_event *event)
{
    weir_twins *kept = &stream->audience->kept;
    const weir_twin_times *times = weir_twins_times(kept, event->key);
    const bool ends = ends_key(stream, event);
    if (!ends && times && event->time < times->time && weir_stream_spec_of(stream)) return false;
    if (!ends && !weir_flow_has_room_for_key(flow, stream, kept, event)) return false;
    weir_flow_run_timers(flow, stream, event);
    if (ends) {
        weir_twins_delete(kept, event->key);
    } else {
        weir_twins_set(kept, flow->arena, event, &(weir_twin_state){.graph = event->graph},
                       weir_engine_instant(flow->engine, stream));
    }
    return true;
}

void weir_flow_review(weir_flow *flow, weir_panel *panel, weir_stream *home,
                      const weir_event *event)
{
    weir_review review;
    weir_review_begin(&review, flow, panel, event->key);
    review.event = event;
    review.dossier->has_spoken = true;
    set_occasion(&review, WEIR_BY_EVENT);
    weir_review_finish(&review);
    WEIR_EACH (sample, &review.samples) {
        weir_stream_count(home, WEIR_COUNT_MISMATCHES, sample->mismatched && !flow->has_mismatched);
        flow->has_mismatched |= sample->mismatched;
    }
}

static bool passes_on_keys_of(const weir_flow *flow, const weir_stream *stream,
                              const weir_stream *home)
{
    const weir_definition *definition = stream->definition;
    if (definition->kind == WEIR_REASONER ? definition->reasoning->key != NULL
                                          : !weir_definition_only_filters(definition)) {
        return false;
    }
    const weir_streams upstream = weir_stream_ancestry(&flow->engine->catalog, flow->arena, stream);
    WEIR_EACH (each, &upstream) {
        if (*each == home) return true;
    }
    return false;
}

/* A delete passes no filter on values and no reasoner, but ends the twin behind those too. */
static void forget_downstream(weir_flow *flow, const weir_stream *home, weir_slice key)
{
    size_t cursor = 0;
    for (const weir_panel *panel;
         (panel = weir_table_next(&flow->engine->catalog.monitors.panels, &cursor));) {
        WEIR_EACH (source, &panel->sources) {
            if (!weir_twins_times(&(*source)->audience->kept, key) ||
                !passes_on_keys_of(flow, *source, home)) {
                continue;
            }
            weir_twins_delete(&(*source)->audience->kept, key);
            prompt(flow, *source, key, true);
        }
    }
}

void weir_flow_monitor(weir_flow *flow, const weir_passages *route, const weir_event *event)
{
    if (event->late || event->is_partial || !event->key.length) return;
    WEIR_VECTOR(weir_panel *) panels = {0};
    WEIR_EACH (passage, route) {
        weir_stream *stream = passage->stream;
        if (!stream->audience) continue;
        if (stream->definition->kind == WEIR_REASONER) {
            weir_flow_gather(flow, stream, event);
        } else if (weir_stream_twins(stream) != &stream->audience->kept ||
                   keep(flow, stream, event)) {
            WEIR_EACH (panel, &stream->audience->panels) {
                if ((*panel)->past) continue;
                if (flow->sink && (*panel)->last_seen != event->sequence) {
                    WEIR_ARENA_PUSH(flow->arena, &panels, *panel);
                }
                (*panel)->last_seen = event->sequence;
            }
        }
    }
    WEIR_SORT(&panels, weir_panel_compare);
    WEIR_EACH (panel, &panels) weir_flow_review(flow, *panel, route->items[0].stream, event);
    if (event->kind == WEIR_DELETE) forget_downstream(flow, route->items[0].stream, event->key);
}

/* ---- Knowledge and the clock */

static void review_prompted(weir_engine *engine, const weir_sink *sink, weir_dossier *dossier)
{
    weir_flow flow = weir_flow_begin(engine, sink);
    weir_review review;
    weir_review_begin(&review, &flow, dossier->panel, dossier->key);
    dossier->is_queued = false;
    set_occasion(&review, dossier->prompt);
    weir_review_finish(&review);
    /* All that follows from a reasoner's event is one cascade, with one budget. */
    weir_flow_drain(&flow, review.occasion == WEIR_BY_EVENT);
}

static void give_up(weir_engine *engine, const weir_sink *sink, weir_dossier *dossier)
{
    weir_flow flow = weir_flow_begin(engine, sink);
    const weir_event cause = {.key = weir_arena_copy(flow.arena, dossier->key),
                              .time = engine->clock};
    weir_flow_report(
        &flow, dossier->panel->sources.items[0], &cause,
        "changes of this key still set off others after %d rounds, so it stands as it is until its "
        "next event; do subscriptions undo each other's work through `to`?",
        ROUNDS_MAX);
    dossier->prompt = WEIR_UNPROMPTED;
    dossier->is_queued = false;
    weir_dossier_tidy(&engine->catalog.monitors, dossier);
    weir_flow_finish(&flow);
}

bool weir_monitors_are_unsettled(weir_engine *engine)
{
    const weir_monitors *monitors = &engine->catalog.monitors;
    if (monitors->panels.count) weir_flow_refresh_for_monitors(&(weir_flow){.engine = engine});
    weir_monitors_gather(&engine->catalog);
    return monitors->queue.count > 0;
}

void weir_monitors_settle(weir_engine *engine, const weir_sink *sink)
{
    weir_monitors *monitors = &engine->catalog.monitors;
    for (int round = 0; round <= ROUNDS_MAX && weir_monitors_are_unsettled(engine); round++) {
        weir_dossiers turn = monitors->queue;
        monitors->queue = (weir_dossiers){0};
        WEIR_SORT(&turn, weir_dossier_compare);
        WEIR_EACH (dossier, &turn) {
            if ((*dossier)->prompt && !(*dossier)->panel->past) {
                (round < ROUNDS_MAX ? review_prompted : give_up)(engine, sink, *dossier);
            } else {
                (*dossier)->is_queued = false;
                (*dossier)->prompt = WEIR_UNPROMPTED;
                weir_dossier_tidy(monitors, *dossier);
            }
        }
        free(turn.items);
    }
    if (monitors->queue.count == 0 && monitors->news.block) weir_arena_reset(&monitors->news);
}

void weir_monitors_advance(weir_engine *engine, const weir_sink *sink, weir_time clock,
                           bool is_final)
{
    weir_monitors *monitors = &engine->catalog.monitors;
    if (monitors->panels.count && engine->clock == 0) {
        engine->clock = clock; /* A file's first event. */
    }
    weir_monitors_settle(engine, sink);
    for (weir_dossier *dossier; (dossier = weir_monitors_next_due(monitors, clock - !is_final));) {
        if (weir_panel_is_cut_off(&engine->catalog, dossier->panel)) {
            weir_dossier_arm(monitors, dossier, dossier->deadline, clock + WEIR_SECOND);
            continue;
        }
        if (dossier->due > engine->clock) engine->clock = dossier->due;
        weir_flow flow = weir_flow_begin(engine, sink);
        fire(&flow, dossier, dossier->deadline, WEIR_NEVER);
        weir_flow_finish(&flow);
        weir_monitors_settle(engine, sink);
    }
}

weir_status weir_replay_standing(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    const weir_stream *stream = weir_catalog_find_id(&engine->catalog, entry->standing.stream);
    if (!stream || !stream->monitor) {
        return weir_fail(error, WEIR_DAMAGED, "a stored standing belongs to no subscription");
    }
    engine->clock = entry->clock;
    engine->standing_count++;
    weir_dossier *dossier = weir_dossier_open(stream->monitor->panel, entry->standing.key);
    weir_dossier_set(dossier, stream->monitor, &entry->standing.stand);
    weir_dossier_tidy(&engine->catalog.monitors, dossier);
    return WEIR_OK;
}
