/* Offers an event that began here to the subscriptions of other brokers. */
#include <inttypes.h>

#include "engine/flow.h"

typedef struct {
    weir_stream *outbox;
    weir_buffer verdicts;
    size_t last_place; /* On the route, from 1: where it last met an interest with no verdict. */
} parcel;

typedef struct {
    weir_flow *flow;
    weir_sample *sample;
    WEIR_VECTOR(parcel) parcels;
} offer;

static parcel *parcel_for(offer *self, weir_stream *outbox)
{
    WEIR_EACH (each, &self->parcels) {
        if (each->outbox == outbox) return each;
    }
    weir_arena *arena = self->flow->arena;
    WEIR_ARENA_PUSH(arena, &self->parcels, (parcel){outbox, {.arena = arena}, 0});
    return &self->parcels.items[self->parcels.count - 1];
}

static int compare_forms(const void *left, const void *right)
{
    const weir_interest *a = (*(weir_interest_form *const *)left)->interest;
    const weir_interest *b = (*(weir_interest_form *const *)right)->interest;
    const int order = weir_stream_compare(&a->subscriber->outbox, &b->subscriber->outbox);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* What cannot be judged is sent, if the subscriber is to judge it again. */
static void try_form(offer *self, const weir_interest_form *form, size_t place)
{
    weir_interest *interest = form->interest;
    const weir_event *event = self->sample->event;
    const weir_filter *filter = form->definition->filter;
    if (interest->last_met == event->sequence) return;
    const uint64_t work = self->flow->engine->limits.work;
    weir_budget budget = weir_budget_of(work);
    weir_rows rows;
    const bool matches = weir_filter_matches(filter, self->sample, &budget, &rows);
    if (weir_budget_overrun(&budget) && interest->verdict) {
        weir_flow_report(self->flow, interest->subscriber->outbox, event,
                         "another broker's subscription ran past its work budget of %" PRIu64
                         " steps, so the event was not judged; raise `limits.work`",
                         work);
        return;
    }
    if (!matches && !weir_budget_overrun(&budget)) return;
    interest->last_met = event->sequence;
    parcel *own = parcel_for(self, interest->subscriber->outbox);
    if (!interest->verdict && own->last_place == place + 1) return;
    if (!interest->verdict) own->last_place = place + 1;
    weir_encode_verdict(&own->verdicts, form->definition->from.items[0].name, interest->verdict,
                        &rows, interest->verdict ? weir_filter_verdict_width(filter) : 0);
}

void weir_flow_offer(weir_flow *flow, weir_sample *sample, weir_passages *route)
{
    weir_catalog *catalog = &flow->engine->catalog;
    offer self = {.flow = flow, .sample = sample};
    for (size_t place = 0; place < route->count; place++) {
        weir_index *index =
            weir_interests_on(&catalog->interests, route->items[place].stream->name);
        if (!index) continue;
        if (weir_index_needs_knowledge(index) || catalog->census.has_met_axiom) {
            weir_catalog_refresh_knowledge(catalog);
        }
        weir_candidates forms = weir_index_search(index, sample, flow->engine->limits.work);
        WEIR_SORT(&forms, compare_forms);
        WEIR_EACH (form, &forms) try_form(&self, *form, place);
    }
    WEIR_EACH (each, &self.parcels) {
        const weir_slice note =
            weir_verdicts_as_note(flow->arena, weir_buffer_slice(&each->verdicts));
        WEIR_ARENA_PUSH(flow->arena, route, (weir_passage){.stream = each->outbox, .notes = note});
    }
}
