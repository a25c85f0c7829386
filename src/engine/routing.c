/* Takes an event through the subscriptions. */
#include <assert.h>
#include <inttypes.h>

#include "engine/arrivals.h"
#include "engine/flow.h"
#include "query/result_writer.h"
#include "syntax/json.h"

static bool has_inverse(const weir_stream *stream, weir_slice name)
{
    const weir_output_spec *output = stream ? stream->definition->output : NULL;
    return output && weir_slices_have(&output->inverses, name);
}

/* Only translators and inverses are known by their names at other brokers too. */
bool weir_flow_would_loop(const weir_flow *flow, weir_stream *reader, const weir_event *event)
{
    const weir_definition *definition = reader->definition;
    for (weir_slice rest = event->via; rest.length;) {
        weir_slice passed = weir_slice_split(&rest, ' ');
        const weir_slice far_name = weir_name_elsewhere(passed);
        const bool is_inverse = weir_slice_starts_with(passed, WEIR_SLICE("^0000000000000000"));
        if (far_name.length && (is_inverse || weir_definition_translates(definition) ||
                                has_inverse(reader, far_name))) {
            passed = far_name;
        }
        if (weir_slice_equal(passed, reader->name) || has_inverse(reader, passed) ||
            has_inverse(weir_catalog_find(&flow->engine->catalog, passed), reader->name)) {
            weir_flow_count(flow, reader, WEIR_COUNT_LOOPS, 1);
            return true;
        }
    }
    return false;
}

bool weir_flow_offers(const weir_flow *flow, weir_stream *reader, const weir_event *event)
{
    const bool is_first = reader->last_seen != event->sequence;
    reader->last_seen = event->sequence;
    return is_first && !event->is_partial && !weir_flow_would_loop(flow, reader, event);
}

typedef struct {
    weir_flow *flow;
    weir_sample sample;
    weir_passages route;
} router;

weir_sample weir_flow_sample(const weir_flow *flow, const weir_event *event)
{
    const weir_engine *engine = flow->engine;
    weir_sample sample =
        weir_sample_of(flow->arena, event, engine->catalog.knowledge, engine->clock);
    sample.fences = &engine->catalog.fences;
    sample.lexicon = engine->catalog.lexicon;
    sample.broker = engine->name;
    sample.work = engine->limits.work;
    sample.may_have_axioms = engine->catalog.census.has_met_axiom;
    return sample;
}

static router router_for(weir_flow *flow, const weir_event *event)
{
    return (router){.flow = flow, .sample = weir_flow_sample(flow, event)};
}

/* The event's own `via`, and then the subscriptions on its way to one place on the route. */
static weir_slice via_at(const router *self, size_t place)
{
    weir_arena *arena = self->flow->arena;
    weir_slices names = {0};
    for (; place > 0; place = self->route.items[place].parent) {
        WEIR_ARENA_PUSH(arena, &names, self->route.items[place].stream->name);
    }
    weir_buffer via = {.arena = arena};
    weir_put(&via, self->sample.event->via);
    while (names.count) weir_put_format(&via, "%s ", names.items[--names.count].data);
    return weir_buffer_slice(&via);
}

/* `area` is the first, for those who expect one. A change has said already which it is about. */
static void put_places(weir_buffer *notes, const weir_filter *filter, weir_sample *sample)
{
    weir_terms places = weir_filter_places(filter, sample);
    if (places.count && !places.items[0]) {
        places = (weir_terms){places.items + 1, places.count - 1, 0};
    }
    if (places.count &&
        !(sample->event->notices.count && sample->event->notices.items[0].area.length)) {
        weir_put_text(notes, ",\"area\":");
        weir_put_json_string(notes, weir_place_name(notes->arena, places.items[0]));
    }
    for (size_t i = 0; places.count > 1 && i < places.count; i++) {
        weir_put_text(notes, i ? "," : ",\"areas\":[");
        weir_put_json_string(notes, weir_place_name(notes->arena, places.items[i]));
    }
    if (places.count > 1) weir_put_char(notes, ']');
}

static weir_slice notes_on(router *self, const weir_filter *filter, const weir_rows *rows,
                           weir_budget *budget)
{
    weir_buffer notes = {.arena = self->flow->arena};
    if (self->sample.event->is_partial) weir_put_text(&notes, ",\"partial\":true");
    if (filter->areas) put_places(&notes, filter, &self->sample);
    if (filter->where && filter->where->shown_count) {
        weir_put_text(&notes, ",\"bindings\":");
        weir_put_bindings(
            &notes,
            (weir_slices){filter->where->selection.names.items, filter->where->shown_count, 0},
            rows, budget);
    }
    return weir_buffer_slice(&notes);
}

/* An event that another broker had on several streams arrives here for each, in this order. */
static bool has_come_before(const router *self, const weir_definition *definition,
                            weir_slice inflow)
{
    const weir_slice stream = weir_slice_split(&inflow, ':');
    for (weir_decoder in = {.rest = self->sample.event->verdicts}; in.rest.length && !in.failed;) {
        const weir_slice earlier = weir_decode_bytes(&in);
        weir_decode_word(&in);
        weir_decode_bytes(&in);
        if (weir_slice_equal(earlier, stream)) break;
        if (weir_definition_reads(definition, earlier)) return true;
    }
    return false;
}

/* One that a reflector has brought comes from its own broker too, and counts only that once. */
static bool matches_from_afar(router *self, const weir_definition *definition, size_t parent,
                              weir_budget *budget, weir_rows *rows)
{
    assert(parent < self->route.count && self->route.items);
    const weir_slice inflow = self->route.items[parent].stream->name;
    if (!weir_name_is_own(inflow) || has_come_before(self, definition, inflow) ||
        !weir_filter_matches(definition->output->home_filter, &self->sample, budget, rows)) {
        return false;
    }
    const uint64_t verdict = weir_definition_verdict(definition);
    const bool lacks_rows = definition->filter->where != definition->output->home_filter->where;
    return !verdict || weir_verdict_find(self->flow->arena, self->sample.event->verdicts, verdict,
                                         weir_filter_verdict_width(definition->filter),
                                         lacks_rows ? rows : &(weir_rows){0});
}

typedef enum { NO_MATCH, PASSES, TRANSLATED } outcome;

static outcome judge(router *self, weir_stream *subscription, size_t parent, weir_slice *notes)
{
    weir_flow *flow = self->flow;
    const weir_definition *definition = subscription->definition;
    const weir_event *event = self->sample.event;
    if (definition->output && definition->output->has_since &&
        event->time < definition->output->since) {
        return NO_MATCH;
    }
    weir_budget budget = weir_budget_of(flow->engine->limits.work);
    weir_rows rows;
    const bool is_afar =
        event->origin.broker != flow->engine->broker && weir_definition_is_network(definition);
    const bool matches =
        is_afar ? matches_from_afar(self, definition, parent, &budget, &rows)
                : weir_filter_matches(definition->filter, &self->sample, &budget, &rows);
    const bool translates = weir_definition_translates(definition);
    if (matches) *notes = notes_on(self, definition->filter, &rows, &budget);
    if (matches && translates && !weir_budget_overrun(&budget)) {
        const weir_stream *home = self->route.count
                                      ? self->route.items[0].stream
                                      : weir_catalog_find_id(&flow->engine->catalog, event->home);
        weir_event model = weir_flow_derive(flow, subscription, home ? home : subscription, event,
                                            via_at(self, parent));
        model.notes = *notes;
        weir_flow_translate(flow, subscription, model, &rows, &budget);
    }
    if (!weir_budget_overrun(&budget)) {
        return !matches ? NO_MATCH : translates ? TRANSLATED : PASSES;
    }
    if (event->is_partial) return NO_MATCH; /* The whole event is yet to be judged. */
    weir_flow_report(flow, subscription, event,
                     "`%s` ran past its work budget of %" PRIu64
                     " steps, so the event was not judged; simplify it, or raise `limits.work`",
                     definition->filter->where ? "where" : "if", flow->engine->limits.work);
    return NO_MATCH;
}

static void refresh_for(const router *self, bool reads_knowledge)
{
    weir_catalog *catalog = &self->flow->engine->catalog;
    if (reads_knowledge || catalog->census.has_met_axiom) weir_catalog_refresh_knowledge(catalog);
}

static bool has_fired(const weir_event *event, const weir_stream *subscription)
{
    WEIR_EACH (id, &event->fired_early) {
        if (*id == subscription->id) return true;
    }
    return false;
}

static void match_readers(router *self, size_t place)
{
    weir_flow *flow = self->flow;
    weir_stream *stream = self->route.items[place].stream;
    const weir_event *event = self->sample.event;
    if (weir_index_needs_only_classes(stream->subscriptions)) {
        weir_catalog_refresh_classes(&flow->engine->catalog);
    } else {
        refresh_for(self, weir_index_needs_knowledge(stream->subscriptions));
    }
    self->sample.mismatched = false;
    weir_candidates candidates =
        weir_index_search(stream->subscriptions, &self->sample, flow->engine->limits.work);
    WEIR_SORT(&candidates, weir_stream_compare);
    WEIR_EACH (candidate, &candidates) {
        weir_passage next = {.stream = *candidate, .parent = place};
        if (next.stream->is_catching_up || has_fired(event, next.stream) ||
            !weir_flow_offers(flow, next.stream, event)) {
            continue;
        }
        if (judge(self, next.stream, place, &next.notes) == PASSES) {
            WEIR_ARENA_PUSH(flow->arena, &self->route, next);
        }
    }
    weir_flow_count(flow, stream, WEIR_COUNT_MISMATCHES, self->sample.mismatched);
    if (place == 0) flow->has_mismatched = self->sample.mismatched;
}

static void report_lack(router *self, weir_stream *stream)
{
    if (!self->sample.lacks_entailments) return;
    weir_flow_report(self->flow, stream, self->sample.event,
                     "what the event entails by the axioms takes over %" PRIu64
                     " steps to work out, so "
                     "subscriptions judged it without; raise `limits.work`",
                     self->flow->engine->limits.work);
}

weir_passages weir_flow_route(weir_flow *flow, weir_stream *home, const weir_event *event)
{
    router self = router_for(flow, event);
    WEIR_ARENA_PUSH(flow->arena, &self.route,
                    (weir_passage){.stream = home, .notes = event->notes});
    for (size_t place = 0; place < self.route.count; place++) {
        weir_stream *stream = self.route.items[place].stream;
        const weir_output_spec *output = stream->definition->output;
        if (stream->subscriptions) match_readers(&self, place);
        if (!output || !output->to.name.length) continue;
        weir_flow_send(flow, stream, event,
                       weir_flow_derive(flow, stream, home, event, via_at(&self, place)));
    }
    if (flow->engine->catalog.interests.indexes.count &&
        event->origin.broker == flow->engine->broker && !event->is_partial) {
        weir_flow_offer(flow, &self.sample, &self.route);
    }
    weir_flow_count(flow, home, WEIR_COUNT_UNKNOWN_READERS, self.sample.has_unknown_reader);
    report_lack(&self, home);
    return self.route;
}

bool weir_flow_judge_apart(weir_flow *flow, weir_stream *subscription, const weir_event *event)
{
    if (weir_flow_would_loop(flow, subscription, event)) return false;
    weir_census_note_event(&flow->engine->catalog.census, &event->graph);
    router self = router_for(flow, event);
    weir_event copy = *event;
    refresh_for(&self, weir_filter_reads_knowledge(subscription->definition->filter));
    const outcome result = judge(&self, subscription, 0, &copy.notes);
    if (result == PASSES) weir_flow_queue(flow, subscription, &copy);
    report_lack(&self, subscription);
    return result != NO_MATCH;
}
