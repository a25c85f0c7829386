#include "engine/cascade.h"

#include <inttypes.h>

#include "engine/admission.h"
#include "engine/rejects.h"
#include "engine/results.h"

typedef struct {
    weir_engine *engine;
    weir_arena *arena;
    const weir_sink *sink; /* NULL in a replay. */
    weir_events waiting;   /* Derived events and rejects, in the order they are to go. */
    weir_streams homes;    /* The stream of each. */
} cascade;

/* Counters tell of this process's work, which a replay is not. */
static void count(const cascade *self, weir_stream *stream, weir_counter counter, uint64_t amount)
{
    if (self->sink) stream->counters[counter] += amount;
}

static void send_waiting_to(cascade *self, weir_stream *stream)
{
    while (self->homes.count < self->waiting.count) {
        WEIR_ARENA_PUSH(self->arena, &self->homes, stream);
    }
}

static void report(cascade *self, weir_stream *stream, const weir_event *cause,
                   const weir_rule *rule, weir_slice reason)
{
    count(self, stream, WEIR_COUNT_OVERRUNS, 1);
    if (!self->sink || weir_follows_from_reject(cause)) return;
    WEIR_ARENA_PUSH(self->arena, &self->waiting,
                    weir_reject_work(self->arena, stream, cause, rule, reason.data));
    send_waiting_to(self, self->engine->catalog.rejects);
}

/* An event may reach a definition by several routes, and is offered to it once. */
static bool is_first_offer(weir_stream *reader, const weir_event *event)
{
    const bool is_first = reader->last_seen != event->sequence;
    reader->last_seen = event->sequence;
    return is_first;
}

/* ---- State */

static void absorb(cascade *self, weir_stream *stream, const weir_event *event)
{
    const weir_engine *engine = self->engine;
    weir_stream_state *state = stream->state;
    if (stream->definition->kind == WEIR_REASONER) {
        if (stream->definition->reasoning->keeps_all) {
            weir_twins_keep(&state->twins, &event->graph, engine->clock);
        }
        return;
    }
    const weir_stream_spec *spec = stream->definition->stream;
    weir_dedupe_forget(&state->dedupe, engine->clock - spec->dedupe_for);
    if (event->is_remembered) {
        weir_dedupe_add(&state->dedupe,
                        (weir_sighting){event->identity, event->content, engine->clock, NULL});
    }
    if (spec->state == WEIR_STATE_ALL) weir_twins_keep(&state->twins, &event->graph, engine->clock);
    if (spec->state == WEIR_STATE_NONE || event->late || !event->twin ||
        event->kind == WEIR_DELETE) {
        return;
    }
    if (weir_twins_update(&state->twins, spec, self->arena, event, engine->limits.triples)) return;
    report(self, stream, event, NULL,
           weir_arena_format(self->arena,
                             "the twin's merged state passed %" PRIu64
                             " triples, and starts afresh from "
                             "this event; use `state: replace`, or raise `limits.triples`",
                             engine->limits.triples));
}

/* ---- Subscriptions */

static void match_readers(cascade *self, weir_stream *stream, weir_sample *sample,
                          weir_streams *reached)
{
    weir_engine *engine = self->engine;
    if (weir_index_needs_knowledge(stream->subscriptions)) {
        weir_catalog_refresh_knowledge(&engine->catalog);
    }
    sample->mismatched = false;
    weir_candidates candidates =
        weir_index_search(stream->subscriptions, sample, engine->limits.work);
    WEIR_SORT(&candidates, weir_stream_compare);
    WEIR_EACH (candidate, &candidates) {
        weir_stream *subscription = *candidate;
        weir_budget budget = {(int64_t)engine->limits.work};
        if (!is_first_offer(subscription, sample->event)) continue;
        if (weir_filter_matches(subscription->definition->filter, sample, &budget)) {
            WEIR_ARENA_PUSH(self->arena, reached, subscription);
        } else if (weir_budget_overrun(&budget)) {
            report(self, subscription, sample->event, NULL,
                   weir_arena_format(self->arena,
                                     "`if` ran past its work budget of %" PRIu64 " steps, so the "
                                     "event was not judged; simplify it, or raise `limits.work`",
                                     engine->limits.work));
        }
    }
    count(self, stream, WEIR_COUNT_MISMATCHES, sample->mismatched);
}

static weir_streams route(cascade *self, weir_stream *home, const weir_event *event)
{
    weir_sample sample =
        weir_sample_of(self->arena, event, self->engine->catalog.knowledge, self->engine->clock);
    weir_streams reached = {0};
    WEIR_ARENA_PUSH(self->arena, &reached, home);
    for (size_t i = 0; i < reached.count; i++) {
        if (reached.items[i]->subscriptions) {
            match_readers(self, reached.items[i], &sample, &reached);
        }
    }
    return reached;
}

/* ---- Reasoners */

static weir_slice explain(const cascade *self, weir_verdict verdict)
{
    const weir_limits *limits = &self->engine->limits;
    if (verdict == WEIR_NOT_STRATIFIED) {
        return WEIR_SLICE(
            "by way of the schema, a rule's result contradicts a noValue or a count that was "
            "relied on; the event gave no results, and its group's window was reset");
    }
    if (verdict == WEIR_WINDOW_FULL) {
        return weir_arena_format(
            self->arena,
            "a window passed %" PRIu64 " facts; the event gave no results, and the "
            "window was reset; use a smaller one, or raise `limits.window_facts`",
            limits->window_facts);
    }
    return weir_arena_format(
        self->arena,
        "the rules ran past their work budget of %" PRIu64 " steps%s; look for a "
        "rule that feeds itself, or raise `limits.work`",
        limits->work,
        verdict == WEIR_OVERRAN ? "; the event gave no results, and its group's window was reset"
                                : " on the knowledge alone, so no event gives results");
}

static void reason_in_group(cascade *self, weir_stream *stream, const weir_derivation *derivation)
{
    const weir_event *event = derivation->cause;
    const weir_intake intake = {
        .group = derivation->group,
        .graph = &event->graph,
        .time = event->time,
        .clock = self->engine->clock,
        .arena = self->arena,
        .budget = &stream->state->budget,
        .limits = &self->engine->limits,
        .printer =
            self->sink ? (weir_printer){self->sink->print, self->sink->context} : (weir_printer){0},
    };
    weir_conclusions conclusions = weir_reasoner_take(stream->state->reasoner, &intake);
    count(self, stream, WEIR_COUNT_RULE_FAULTS, conclusions.fault_count);
    count(self, stream, WEIR_COUNT_MISSED_WINDOW, conclusions.verdict == WEIR_MISSED_WINDOW);
    if (conclusions.verdict >= WEIR_OVERRAN) {
        report(self, stream, event, conclusions.rule, explain(self, conclusions.verdict));
    } else if (self->sink && conclusions.facts.count) {
        if (weir_results_append(self->arena, derivation, &conclusions.facts, &self->waiting)) {
            send_waiting_to(self, stream);
        } else {
            report(self, stream, event, NULL,
                   WEIR_SLICE(
                       "the results, with what they inherit, are too large for the work budget, "
                       "and were not published; use `inherit: false`, or raise `limits.work`"));
        }
    }
}

static void reason(cascade *self, weir_stream *stream, const weir_stream *home,
                   const weir_event *event)
{
    const weir_engine *engine = self->engine;
    const weir_reasoning_spec *spec = stream->definition->reasoning;
    weir_stream_state *state = stream->state;
    if (event->kind == WEIR_DELETE) {
        if (!spec->by && !spec->has_one_group) weir_reasoner_forget(state->reasoner, event->key);
        return;
    }
    if (state->budget_cascade != engine->cascade) {
        state->budget_cascade = engine->cascade;
        state->budget = state->results_budget = (weir_budget){(int64_t)engine->limits.work};
    }
    weir_derivation derivation = {.reasoner = stream->definition,
                                  .group = spec->by || spec->has_one_group ? (weir_slice){0}
                                                                           : event->key,
                                  .cause = event,
                                  .cause_stream = home->name,
                                  .budget = &state->results_budget};
    weir_focus focus = {.arena = self->arena, .graph = &event->graph, .root = event->root};
    const weir_terms groups =
        spec->by ? weir_path_values(spec->by, &focus, &state->budget) : (weir_terms){0};
    count(self, stream, WEIR_COUNT_NO_KEY, spec->by && groups.count == 0);
    if (groups.count == 0) reason_in_group(self, stream, &derivation);
    WEIR_EACH (group, &groups) {
        derivation.group = weir_term_text_in(self->arena, *group);
        weir_spend(&state->budget, event->graph.count);
        reason_in_group(self, stream, &derivation);
        if (weir_budget_overrun(&state->budget)) return;
    }
}

/* All that comes after an event has been put out, or read back. */
static void pass_on(cascade *self, const weir_streams *streams, const weir_event *event)
{
    weir_stream *home = streams->items[0];
    WEIR_EACH (stream, streams) {
        (*stream)->counters[WEIR_COUNT_EVENTS]++;
        WEIR_EACH (reasoner, &(*stream)->reasoners) {
            if (is_first_offer(*reasoner, event)) reason(self, *reasoner, home, event);
        }
    }
    /* Last, so that a subscription by `type` still hears of the twin's end. */
    if (event->kind == WEIR_DELETE) weir_twins_delete(&home->state->twins, event->key);
}

static void deliver(cascade *self, weir_stream *home, weir_event *event)
{
    weir_engine *engine = self->engine;
    const weir_origin origin = {engine->broker, ++engine->sequence};
    if (home->definition->kind == WEIR_STREAM) {
        weir_seal(self->arena, origin, event);
        event->late =
            weir_twins_is_late(&home->state->twins, home->definition->stream, self->arena, event);
        count(self, home, WEIR_COUNT_LATE, event->late);
        count(self, home, WEIR_COUNT_NO_KEY, event->lacks_key);
        count(self, home, WEIR_COUNT_NO_TIME, event->lacks_time);
    } else { /* It has its id, and its blank nodes are those of the events that it follows from. */
        event->origin = origin;
        event->sequence = origin.sequence;
    }
    absorb(self, home, event);
    const weir_streams streams = route(self, home, event);
    if (self->sink->record) {
        weir_entry entry = {
            .kind = WEIR_ENTRY_EVENT, .clock = engine->clock, .logged = {.event = event}};
        WEIR_EACH (stream, &streams) {
            WEIR_ARENA_PUSH(self->arena, &entry.logged.streams, (*stream)->id);
        }
        self->sink->record(self->sink->context, &entry);
    }
    pass_on(self, &streams, event);
}

void weir_cascade(weir_engine *engine, const weir_sink *sink, weir_stream *stream,
                  weir_event *event)
{
    cascade self = {.engine = engine, .arena = &engine->cascade_scratch, .sink = sink};
    engine->cascade++;
    deliver(&self, stream, event);
    for (size_t i = 0; i < self.homes.count; i++) {
        weir_event next = self.waiting.items[i];
        deliver(&self, self.homes.items[i], &next);
    }
    weir_arena_reset(self.arena);
}

weir_status weir_cascade_replay(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    cascade self = {.engine = engine, .arena = &engine->scratch};
    const weir_event *event = entry->logged.event;
    weir_streams streams = {0};
    WEIR_EACH (id, &entry->logged.streams) {
        weir_stream *stream = weir_catalog_find_id(&engine->catalog, *id);
        if (stream && stream->definition) WEIR_ARENA_PUSH(self.arena, &streams, stream);
    }
    if (streams.count == 0 || streams.count < entry->logged.streams.count ||
        !streams.items[0]->state || event->sequence != engine->sequence + 1) {
        return weir_fail(error, WEIR_DAMAGED,
                         "event %" PRIu64 " does not follow from what is stored before it",
                         event->sequence);
    }
    engine->sequence++;
    engine->clock = entry->clock;
    engine->cascade += event->cause.length == 0;
    absorb(&self, streams.items[0], event);
    pass_on(&self, &streams, event);
    return WEIR_OK;
}
