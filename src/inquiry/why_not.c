/* Judges one key by one subscription, aloud. */
#include "engine/explanation.h"
#include "engine/review.h"
#include "engine/standings.h"
#include "inquiry/history.h"
#include "inquiry/inquiry.h"
#include "syntax/json.h"
#include "syntax/names.h"

typedef struct {
    const weir_inquiry *inquiry;
    weir_buffer *out;
    weir_flow flow;
    const weir_stream *subscription;
    weir_sieve sieve;
    weir_streams sources;
    weir_explainer explainer;
    weir_slice key;
    weir_buffer reason;
    bool holds;
} examiner;

static void add_sources(examiner *self, const weir_sieve *sieve)
{
    if (!sieve->inputs.count) {
        WEIR_ARENA_PUSH(self->flow.arena, &self->sources, (weir_stream *)sieve->stream);
    }
    WEIR_EACH (input, &sieve->inputs) add_sources(self, input);
}

/* A key may be a literal or an IRI, so one that could be a short IRI is tried both ways. */
static weir_slice resolve_key(const examiner *self, weir_slice key)
{
    WEIR_EACH (source, &self->sources) {
        const weir_twins *twins = weir_stream_twins(*source);
        if (twins && weir_twins_times(twins, key)) return key;
    }
    const weir_term iri = weir_expand_prefixed(self->flow.arena, self->inquiry->prefixes, key);
    return iri ? weir_node_text(iri) : weir_without_brackets(key);
}

static void tell_unknown(examiner *self)
{
    weir_suggestion suggestion = {.typed = self->key};
    weir_put_text(&self->reason, "no event with this key is known on ");
    WEIR_EACH (source, &self->sources) {
        weir_put_format(&self->reason, "%s`%s`", source > self->sources.items ? " or " : "",
                        (*source)->name.data);
        const weir_twins *twins = weir_stream_twins(*source);
        size_t cursor = 0;
        for (weir_slice key; twins && (key = weir_twins_next(twins, &cursor)).length;) {
            if (!weir_slice_equal(key, self->key)) weir_suggestion_offer(&suggestion, key);
        }
    }
    weir_put_text(&self->reason, weir_suggestion_phrase(&suggestion));
}

/* ---- Subscriptions that judge events */

static bool would_state_match(examiner *self, const weir_stream *source)
{
    const weir_twins *twins = weir_stream_twins(source);
    weir_portrait portrait;
    if (!twins || !weir_twins_portray(twins, self->key, self->flow.arena, &portrait)) return false;
    weir_sample sample = weir_flow_sample(&self->flow, &portrait.event);
    weir_explainer explainer = self->explainer;
    weir_buffer unused = {.arena = self->flow.arena};
    weir_put_char(&unused, '{');
    return weir_explain(&explainer, &unused, &self->sieve, &sample);
}

static weir_status examine_event(examiner *self)
{
    const weir_inquiry *inquiry = self->inquiry;
    weir_sighted found;
    WEIR_TRY(weir_history_find(inquiry->store, &self->sources, self->flow.engine->sequence + 1,
                               (weir_slice){0}, self->key, &found, inquiry->error));
    if (!found.stream) {
        tell_unknown(self);
        return WEIR_OK;
    }
    weir_event event;
    WEIR_TRY(weir_history_read(inquiry->store, found, inquiry->arena, &event, inquiry->error));
    weir_put_text(self->out, ",\"event\":");
    weir_inquiry_put_event(inquiry, self->out, found.stream->name, &event);
    if (event.origin.broker != self->flow.engine->broker &&
        weir_definition_verdict(self->subscription->definition)) {
        weir_put_text(&self->reason, "its last event was judged at the broker where it began, by "
                                     "the knowledge there; ask that one, with the same conditions");
        return WEIR_OK;
    }
    weir_sample sample = weir_flow_sample(&self->flow, &event);
    self->holds = weir_explain(&self->explainer, self->out, &self->sieve, &sample);
    if (!self->holds) {
        weir_put(&self->reason, self->explainer.failure);
        if (would_state_match(self, found.stream)) {
            weir_put_text(&self->reason, ". That is in its last event; its whole state does match, "
                                         "and `notify: changes` judges that");
        }
        return WEIR_OK;
    }
    weir_log_places places = {0};
    const weir_status status = weir_tracks_find(&inquiry->store->log.tracks, self->subscription->id,
                                                event.sequence - 1, 1, &places, inquiry->error);
    const bool is_sent = places.count && (places.items[0].sequence == event.sequence ||
                                          self->subscription->definition->output);
    weir_put_text(&self->reason,
                  is_sent
                      ? "its last event matches"
                      : "its last event matches now, but was not sent: the subscription or the "
                        "knowledge is newer than it, or it had passed this subscription already");
    free(places.items);
    return status;
}

/* ---- Monitors */

static void tell_standing(examiner *self, const weir_review *review, const weir_stand *stand,
                          weir_time deadline)
{
    const weir_monitor_spec *spec = self->subscription->monitor->spec;
    weir_buffer *reason = &self->reason;
    const bool is_silence = spec->silence && stand->phase == WEIR_PENDING;
    weir_put_text(reason, reason->length ? "; " : "");
    if (stand->area.length) weir_put_format(reason, "in <%.*s>, ", WEIR_SHOW(stand->area));
    if (stand->watcher.length) weir_put_format(reason, "for `%.*s`, ", WEIR_SHOW(stand->watcher));
    weir_put_text(reason, is_silence                     ? (review->has_state
                                                                ? "it was last heard at "
                                                                : "it has not reported, and has been waited for since ")
                          : stand->phase == WEIR_PENDING ? "the conditions have held since "
                          : stand->phase == WEIR_LEAVING ? "it has been clear since "
                          : self->holds ? "nothing has changed since it entered at "
                                        : "`clear` does not hold, so it stays as it entered at ");
    weir_put_time(reason, is_silence && review->has_state
                              ? review->portrait.times.heard.clock + review->lead
                              : stand->since);
    if (deadline > WEIR_TIME_MAX) return;
    weir_put_format(reason, ", and the timer of `%s` runs until ",
                    is_silence                     ? "silent"
                    : stand->phase == WEIR_PENDING ? "for"
                                                   : "clear");
    weir_put_time(reason, deadline);
    weir_put_format(reason, ", which is in %.1f s",
                    deadline > review->moment ? (double)(deadline - review->moment) / WEIR_SECOND
                                              : 0);
}

static void examine_standings(examiner *self, const weir_review *review)
{
    const weir_monitor *monitor = self->subscription->monitor;
    const weir_standings standings = weir_dossier_standings(review->dossier, monitor);
    weir_put_text(self->out, ",\"standings\":[");
    WEIR_EACH (each, &standings) {
        const weir_stand *stand = &(*each)->stand;
        const weir_time deadline = weir_review_deadline(review, monitor->spec, stand);
        weir_put_json_comma(self->out);
        weir_put_char(self->out, '{');
        weir_put_stand(self->out, stand, deadline);
        weir_put_char(self->out, '}');
        if (each < standings.items + 3) tell_standing(self, review, stand, deadline);
    }
    weir_put_char(self->out, ']');
}

static const weir_stand *stand_of(const weir_monitor *monitor, weir_slice key)
{
    static const weir_stand absent;
    const weir_standings standings = weir_monitor_standings(monitor, key);
    return standings.count ? &standings.items[0]->stand : &absent;
}

static void examine_pair(examiner *self, const weir_stand *seen, weir_slice key)
{
    const weir_monitor *monitor = self->subscription->monitor;
    const weir_stand *watcher = stand_of(monitor, key);
    const bool is_measurable =
        watcher->watches && weir_locations_are_comparable(&seen->location, &watcher->location);
    const weir_distance distance =
        is_measurable
            ? weir_distance_between(monitor->seen.metric, seen->location.at, watcher->location.at)
            : WEIR_NO_DISTANCE;
    self->holds = distance <= monitor->seen.reach;
    if (!is_measurable) {
        weir_put_format(&self->reason, "; `%.*s` is %s", WEIR_SHOW(key),
                        watcher->watches ? "in another frame"
                        : watcher->phase ? "not among the watchers"
                                         : "unknown, or has no position");
        return;
    }
    weir_put_format(&self->reason, "; `%.*s` is at a distance of ", WEIR_SHOW(key));
    weir_put_distance(&self->reason, distance);
    weir_put_text(&self->reason, ", and `within` is ");
    weir_put_distance(&self->reason, monitor->seen.reach);
}

static void examine_neighbour(examiner *self, const weir_review *review, weir_slice watcher)
{
    const weir_monitor *monitor = self->subscription->monitor;
    const weir_stand *stand = stand_of(monitor, self->key);
    if (!self->holds) return;
    self->holds = stand->phase == WEIR_ENTERED;
    if (!self->holds) {
        weir_put_text(&self->reason,
                      !weir_near_location(monitor, &review->portrait.event.location).surface
                          ? "it has no position that could be used"
                      : stand->phase == WEIR_LEAVING ? "it has been silent for longer than `expire`"
                                                     : "it was left out; see `rejects`");
        return;
    }
    const weir_standing *own = weir_dossier_standings(review->dossier, monitor).items[0];
    const weir_encounters near =
        weir_grid_search(&monitor->watchers, self->flow.arena, &own->as_watcher,
                         &(weir_location){0}, &stand->location);
    weir_put_json_count_field(self->out, "watchers", near.count);
    weir_put_text(&self->reason, "it is at ");
    weir_put_location(&self->reason, &stand->location);
    weir_put_format(&self->reason, ", near %zu watcher%s%s", near.count, near.count == 1 ? "" : "s",
                    stand->watches ? "" : ", and is none itself");
    self->holds = near.count > 0;
    if (watcher.length) examine_pair(self, stand, resolve_key(self, watcher));
}

static void examine_state(examiner *self, weir_slice watcher)
{
    const weir_monitor *monitor = self->subscription->monitor;
    weir_review review;
    weir_review_begin(&review, &self->flow, monitor->panel, self->key);
    if (!review.has_state && !weir_review_has_subject(&review, monitor)) {
        tell_unknown(self);
        return;
    }
    const size_t start = self->out->length;
    const bool has_nothing = !weir_review_has_subject(&review, monitor);
    for (size_t i = review.samples.count; i-- > 0 && !self->holds && !has_nothing;) {
        self->out->length = start;
        self->holds =
            weir_explain(&self->explainer, self->out, &self->sieve, &review.samples.items[i]);
    }
    weir_put(&self->reason, has_nothing ? WEIR_SLICE("nothing followed from its last event")
                                        : self->explainer.failure);
    if (monitor->spec->near) {
        examine_neighbour(self, &review, watcher);
        return;
    }
    examine_standings(self, &review);
    if (!self->reason.length) {
        weir_put_text(&self->reason, "the conditions hold, but it has not been judged so; see "
                                     "`rejects`, and the counter `loops`");
    }
}

weir_status weir_why_not(const weir_inquiry *inquiry, weir_slice subscription, weir_slice key,
                         weir_slice watcher)
{
    weir_engine *engine = inquiry->store->engine;
    weir_stream *stream;
    WEIR_TRY(weir_catalog_get(&engine->catalog, subscription, &stream, inquiry->error));
    if (stream->definition->kind != WEIR_SUBSCRIPTION || stream->windows) {
        return weir_fail(inquiry->error, WEIR_BAD_INPUT,
                         "`%s` is a %s, and has no conditions to put to a key", stream->name.data,
                         stream->windows ? "query" : weir_kind_name(stream->definition->kind));
    }
    if (watcher.length && !(stream->monitor && stream->monitor->spec->near)) {
        return weir_fail(inquiry->error, WEIR_BAD_INPUT,
                         "`watcher` is for a subscription with `near`");
    }
    examiner self = {.inquiry = inquiry,
                     .out = inquiry->out,
                     .flow = {.engine = engine, .arena = inquiry->arena},
                     .subscription = stream,
                     .sieve = weir_sieve_of(&engine->catalog, inquiry->arena, stream),
                     .explainer = {.arena = inquiry->arena,
                                   .prefixes = inquiry->prefixes,
                                   .work = engine->limits.work},
                     .reason = {.arena = inquiry->arena}};
    add_sources(&self, &self.sieve);
    self.key = resolve_key(&self, key);
    weir_put_char(self.out, '{');
    weir_put_json_text_field(self.out, "subscription", stream->name);
    weir_put_json_text_field(self.out, "key", self.key);
    if (stream->monitor) examine_state(&self, watcher);
    if (!stream->monitor) WEIR_TRY(examine_event(&self));
    weir_put_format(self.out, ",\"holds\":%s", self.holds ? "true" : "false");
    weir_put_json_text_field(self.out, "reason", weir_buffer_slice(&self.reason));
    weir_put_char(self.out, '}');
    return WEIR_OK;
}
