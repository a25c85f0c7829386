#include "engine/batch.h"

#include <inttypes.h>

#include "engine/errands.h"
#include "engine/expiry.h"
#include "engine/monitoring.h"
#include "engine/rejects.h"
#include "knowledge/schema.h"
#include "syntax/turtle_writer.h"

typedef struct weir_judgement {
    bool may_fail; /* By itself, to `rejects`. */
    bool is_repeat;
    const weir_error *failure;
} verdict;

/* ---- Judging */

static weir_status fail_event(weir_batch *self, size_t index, weir_status status)
{
    verdict *judged = &self->verdicts[index];
    if (status == WEIR_OK || !judged->may_fail) return status;
    self->error->position = WEIR_NOWHERE;
    judged->failure =
        weir_arena_duplicate(&self->engine->scratch, self->error, sizeof *self->error);
    return WEIR_OK;
}

static bool is_within(weir_slice iri, weir_slice own)
{
    return own.length && weir_slice_starts_with(iri, own) &&
           (iri.length == own.length || iri.data[own.length] == '/' || iri.data[own.length] == '#');
}

/* All twins share one knowledge base, so what is said of another there is as good as a write. Any
 * IRI may be another's, or come to be. */
static weir_term find_trespass(const weir_batch *self, const weir_event *event)
{
    const weir_slice twin = weir_term_text_in(&self->engine->scratch, event->twin);
    WEIR_EACH (quad, &event->graph) {
        if (weir_is_axiom(quad)) return quad->predicate;
        if (weir_term_is(quad->subject, WEIR_IRI) &&
            !is_within(weir_node_text(quad->subject), twin) &&
            !is_within(weir_node_text(quad->subject), self->delivery.address)) {
            return quad->subject;
        }
    }
    return WEIR_NO_TERM;
}

static weir_status check_sender(const weir_batch *self, const weir_event *event)
{
    const weir_slice own = self->delivery.only_key;
    if (own.length == 0) return WEIR_OK;
    if (!weir_slice_equal(event->key, own)) {
        return weir_fail_at(self->error, event->position, WEIR_FORBIDDEN,
                            "this token may write only the key `%.*s`, and the event has %s",
                            WEIR_SHOW(own), event->key.length ? "another" : "none");
    }
    const weir_term trespass = find_trespass(self, event);
    if (!trespass) return WEIR_OK;
    return weir_fail_at(self->error, event->position, WEIR_FORBIDDEN,
                        "a token that is limited by key may state no axiom and describe only its "
                        "own twin, <%.*s>; this has <%.*s>",
                        WEIR_SHOW(weir_node_text(event->twin)),
                        WEIR_SHOW(weir_node_text(trespass)));
}

/* A raw stream keeps even what its paths cannot make sense of. */
static weir_status admit(const weir_batch *self, size_t index, weir_event *event)
{
    weir_arena *arena = &self->engine->scratch;
    const size_t count = self->events.count;
    const weir_status status =
        weir_admit(arena, self->spec, &self->delivery, index, count, event, self->error);
    if (status == WEIR_OK || !event->is_raw) return status;
    *event = weir_event_unread(event->raw);
    return weir_admit(arena, self->spec, &self->delivery, index, count, event, self->error);
}

static weir_status admit_all(weir_batch *self)
{
    for (size_t i = 0; i < self->events.count; i++) {
        weir_event *event = &self->events.items[i];
        if (self->verdicts[i].failure) continue;
        WEIR_TRY(fail_event(self, i, admit(self, i, event)));
        WEIR_TRY(check_sender(self, event));
        if (self->is_historic && event->time > self->delivery.arrival) {
            self->delivery.arrival = event->time;
        }
    }
    return WEIR_OK;
}

const weir_sighting *weir_batch_find_sighting(const weir_batch *self, weir_digest identity)
{
    const weir_stream_state *state = self->stream ? self->stream->state : NULL;
    /* Where there are shares, each event's own engine looks for it. */
    return state && self->spec && !self->engine->share.count
               ? weir_dedupe_find(&state->dedupe, identity,
                                  self->delivery.arrival - self->spec->dedupe_for)
               : NULL;
}

weir_status weir_batch_refuse_reuse(const weir_batch *self, weir_slice id, weir_position position)
{
    return weir_fail_at(
        self->error, position, WEIR_CONFLICT,
        "the id `%.*s` was already used for an event with other content; give each event its own",
        WEIR_SHOW(id));
}

/* Marks the events that the stream, or this same message, has had already. */
static weir_status find_repeats(weir_batch *self)
{
    weir_dedupe in_message = {0};
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < self->events.count && status == WEIR_OK; i++) {
        const weir_event *event = &self->events.items[i];
        if (!event->is_remembered || self->verdicts[i].failure) continue;
        const weir_sighting *earlier = weir_batch_find_sighting(self, event->identity);
        if (!earlier) earlier = weir_dedupe_find(&in_message, event->identity, 0);
        self->verdicts[i].is_repeat = earlier != NULL;
        if (!earlier && i + 1 < self->events.count) {
            weir_dedupe_add(&in_message,
                            (weir_sighting){event->identity, event->content, INT64_MAX, NULL});
        } else if (earlier && !weir_sighting_agrees(earlier, event->content)) {
            status = fail_event(self, i, weir_batch_refuse_reuse(self, event->id, event->position));
        }
    }
    weir_dedupe_free(&in_message);
    return status;
}

/* Where there are shares, each event's own engine has to say. */
static weir_status check_keys(weir_batch *self)
{
    static const weir_twins none;
    const weir_twins *twins =
        self->stream && self->stream->state ? weir_stream_twins(self->stream) : &none;
    const uint64_t limit = self->engine->limits.keys;
    if (!twins || self->engine->share.count || twins->by_key.count + self->events.count <= limit) {
        return WEIR_OK;
    }
    weir_table added = {.arena = &self->engine->scratch};
    for (size_t i = 0; i < self->events.count; i++) {
        weir_event *event = &self->events.items[i];
        if (self->verdicts[i].failure || self->verdicts[i].is_repeat || !event->key.length ||
            event->kind == WEIR_DELETE || weir_twins_times(twins, event->key) ||
            weir_table_find_named(&added, event->key)) {
            continue;
        }
        if (twins->by_key.count + added.count < limit) {
            weir_table_add_named(&added, &event->key);
            continue;
        }
        WEIR_TRY(fail_event(self, i,
                            weir_fail_at(self->error, event->position, WEIR_TOO_LARGE,
                                         "the key `%.*s` would make over %" PRIu64
                                         " twins; raise `limits.keys`, or give the stream `expire` "
                                         "or `state: none`, which starts its twins afresh",
                                         WEIR_SHOW(event->key), limit)));
    }
    return WEIR_OK;
}

static weir_status judge_all(weir_batch *self)
{
    WEIR_TRY(admit_all(self));
    WEIR_TRY(find_repeats(self));
    return check_keys(self);
}

weir_status weir_batch_judge(weir_batch *self, weir_events events)
{
    self->events = events;
    self->verdicts =
        weir_arena_zeroed(&self->engine->scratch, events.count, sizeof *self->verdicts);
    return judge_all(self);
}

weir_status weir_batch_judge_cuts(weir_batch *self, const weir_cuts *cuts)
{
    weir_arena *arena = &self->engine->scratch;
    weir_reading reading = {.arena = arena, .limits = &self->engine->limits, .error = self->error};
    self->verdicts = weir_arena_zeroed(arena, cuts->count, sizeof *self->verdicts);
    for (size_t i = 0; i < cuts->count; i++) {
        const weir_cut *cut = &cuts->items[i];
        self->verdicts[i].may_fail = cut->has_earlier_parts;
        if (cut->has_earlier_parts) {
            WEIR_ARENA_PUSH(arena, &self->events, cut->event);
        } else {
            WEIR_TRY(weir_reading_locate(
                &reading, weir_reading_add_event(&reading, &self->events, &cut->event),
                cut->event.position));
        }
        const char *fault =
            cut->fault || self->spec ? cut->fault : "the stream has left the config";
        if (fault) {
            WEIR_TRY(fail_event(
                self, i,
                weir_fail_at(self->error, cut->event.position, WEIR_BAD_INPUT, "%s", fault)));
        }
    }
    return judge_all(self);
}

/* ---- Applying, which cannot fail */

static void reject(const weir_batch *self, const weir_event *event, const weir_error *why)
{
    weir_engine *engine = self->engine;
    weir_buffer triples = {.arena = &engine->scratch};
    weir_turtle_write(&triples, &engine->scratch, WEIR_NTRIPLES, &event->graph, NULL, false);
    const weir_entry entry = {.clock = engine->clock,
                              .reject = {.stream = self->stream->name,
                                         .source = self->delivery.source,
                                         .bytes = weir_buffer_slice(&triples),
                                         .why = why,
                                         .link = self->delivery.link}};
    weir_event report = weir_reject_input(&engine->scratch, &entry);
    weir_stream_count(self->stream, WEIR_COUNT_REJECTED, 1);
    weir_cascade(engine, self->sink, engine->catalog.rejects, &report);
}

/* Even one of its own share, so that its driver can take a message's events a few at a time. */
static void hand_over(const weir_batch *self, const weir_event *event)
{
    weir_arena *arena = &self->engine->scratch;
    const weir_arena mark = *arena;
    weir_buffer errand = {.arena = arena};
    weir_errand_admit(&errand, self->stream, event);
    self->sink->hand(self->sink->context, weir_share_of(event->key, self->engine->share.count),
                     weir_buffer_slice(&errand));
    weir_arena_rewind(arena, mark);
}

void weir_batch_deliver(const weir_batch *self, weir_receipt *receipt)
{
    const weir_share share = self->engine->share;
    if (!share.count) {
        weir_expire_twins(self->engine, self->sink, self->delivery.arrival);
        weir_monitors_advance(self->engine, self->sink, self->delivery.arrival, false);
    }
    for (size_t i = 0; i < self->events.count; i++) {
        const verdict *judged = &self->verdicts[i];
        if (judged->is_repeat && !judged->failure) {
            weir_stream_count(self->stream, WEIR_COUNT_DUPLICATES, 1);
            receipt->duplicates++;
            continue;
        }
        self->engine->clock = self->delivery.arrival;
        if (judged->failure) {
            reject(self, &self->events.items[i], judged->failure);
        } else if (share.count) {
            hand_over(self, &self->events.items[i]);
        } else {
            weir_cascade_prepare(self->engine, self->sink, self->stream, &self->events.items[i]);
            receipt->last_sequence = self->engine->sequence + 1;
            weir_cascade(self->engine, self->sink, self->stream, &self->events.items[i]);
        }
        ++*(judged->failure ? &receipt->rejected : &receipt->accepted);
    }
}
