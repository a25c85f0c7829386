/* Gives an event to a reasoner, and queues its results. */
#include <inttypes.h>

#include "engine/errands.h"
#include "engine/rejects.h"
#include "engine/results.h"

static void report(weir_flow *self, weir_stream *stream, const weir_event *cause,
                   const weir_rule *rule, weir_slice reason)
{
    weir_flow_count(self, stream, WEIR_COUNT_OVERRUNS, 1);
    if (!self->sink || weir_follows_from_reject(cause)) return;
    const weir_event reject = weir_reject_work(self->arena, stream, cause, rule, reason.data);
    weir_flow_queue(self, self->engine->catalog.rejects, &reject);
}

static weir_slice explain(const weir_flow *self, weir_verdict verdict)
{
    const weir_limits *limits = &self->engine->limits;
    if (verdict == WEIR_NOT_STRATIFIED) {
        return WEIR_SLICE(
            "by way of the schema, a rule's result contradicts a noValue or a count that was "
            "relied on; the event gave no results, and its group's window was reset");
    }
    if (verdict == WEIR_NO_ROOM_FOR_GROUP) {
        return weir_arena_format(self->arena,
                                 "there are %" PRIu64 " windows already, so the event gave no "
                                 "results; raise `limits.keys`, or give the reasoner `expire`, "
                                 "which starts its windows afresh",
                                 limits->keys);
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

/* A fact that holds already is not published again, but for a monitor it has followed from this
 * event too. */
static void gather_renewed(weir_flow *self, weir_stream *stream, weir_derivation derivation,
                           weir_graph *facts)
{
    weir_budget budget = weir_budget_of(self->engine->limits.work);
    weir_events results = {0};
    derivation.budget = &budget;
    weir_results_append(self->arena, &derivation, facts, &results);
    WEIR_EACH (result, &results) {
        result->id = derivation.cause->id;
        weir_flow_gather(self, stream, result);
    }
}

static void reason_in_group(weir_flow *self, weir_stream *stream, const weir_derivation *derivation)
{
    const weir_event *event = derivation->cause;
    const weir_intake intake = {
        .group = derivation->group,
        .graph = &event->graph,
        .followed = {stream->audience ? event->root : WEIR_NO_TERM, event->twin},
        .time = event->time,
        .clock = self->engine->clock,
        .uptime = self->engine->clock - self->engine->downtime,
        .arena = self->arena,
        .budget = &stream->state->budget,
        .limits = &self->engine->limits,
        .printer =
            self->sink ? (weir_printer){self->sink->print, self->sink->context} : (weir_printer){0},
    };
    weir_conclusions conclusions = weir_reasoner_take(stream->state->reasoner, &intake);
    weir_flow_count(self, stream, WEIR_COUNT_RULE_FAULTS, conclusions.fault_count);
    weir_flow_count(self, stream, WEIR_COUNT_MISSED_WINDOW,
                    conclusions.verdict == WEIR_MISSED_WINDOW);
    if (conclusions.renewed.count) gather_renewed(self, stream, *derivation, &conclusions.renewed);
    if (conclusions.verdict >= WEIR_OVERRAN) {
        report(self, stream, event, conclusions.rule, explain(self, conclusions.verdict));
    } else if (self->sink && conclusions.facts.count) {
        weir_events results = {0};
        if (weir_results_append(self->arena, derivation, &conclusions.facts, &results)) {
            WEIR_EACH (result, &results) weir_flow_queue(self, stream, result);
        } else {
            report(self, stream, event, NULL,
                   WEIR_SLICE(
                       "the results, with what they inherit, are too large for the work budget, "
                       "and were not published; use `inherit: false`, or raise `limits.work`"));
        }
    }
}

/* Returns the event's groups. With `does_work`, it has seen to those in the engine's share. */
static weir_slices reason(weir_flow *self, weir_stream *stream, weir_slice home,
                          const weir_event *event, bool does_work)
{
    const weir_engine *engine = self->engine;
    const weir_reasoning_spec *spec = stream->definition->reasoning;
    weir_stream_state *state = stream->state;
    weir_slices groups = {0};
    if (stream->audience && weir_share_has(engine->share, event->key)) {
        weir_budget budget = weir_budget_of(engine->limits.work);
        const weir_event none = weir_results_none(
            self->arena,
            &(weir_derivation){.reasoner = stream->definition, .cause = event, .budget = &budget});
        weir_flow_gather(self, stream, &none);
    }
    if (event->kind == WEIR_DELETE) {
        if (spec->by || spec->has_one_group) return groups;
        weir_reasoner_forget(state->reasoner, event->key);
        WEIR_ARENA_PUSH(self->arena, &groups, event->key);
        return groups;
    }
    if (state->budget_cascade != engine->cascade) {
        state->budget_cascade = engine->cascade;
        state->budget = state->results_budget = weir_budget_of(engine->limits.work);
    }
    weir_derivation derivation = {.reasoner = stream->definition,
                                  .cause = event,
                                  .cause_stream = home,
                                  .budget = &state->results_budget};
    groups = weir_groups_of(self->arena, spec, event, &state->budget);
    WEIR_EACH (group, &groups) {
        if (!does_work || !weir_share_has(engine->share, *group)) continue;
        derivation.group = *group;
        if (spec->by && group->data) weir_spend(&state->budget, event->graph.count);
        reason_in_group(self, stream, &derivation);
        if (weir_budget_overrun(&state->budget)) break;
    }
    return groups;
}

void weir_flow_reason(weir_flow *self, weir_stream *stream, const weir_stream *home,
                      const weir_event *event)
{
    const weir_slices groups =
        reason(self, stream, home->name, event,
               !weir_reasoning_is_handed(self->engine, stream->definition->reasoning));
    weir_flow_count(self, stream, WEIR_COUNT_NO_KEY,
                    stream->definition->reasoning->by && groups.count && !groups.items[0].data);
    weir_flow_hand_to_groups(self, stream, home->name, event, &groups);
}

void weir_flow_reason_here(weir_flow *self, weir_stream *stream, weir_slice home,
                           const weir_event *event)
{
    reason(self, stream, home, event, true);
}
