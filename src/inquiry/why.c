/* Follows an event back to those that were published. Each on the way is a step of the answer. */
#include "engine/explanation.h"
#include "engine/flow.h"
#include "inquiry/derivation.h"
#include "syntax/event_writer.h"
#include "syntax/json.h"

enum { STEPS_MAX = 100 };

typedef struct {
    const weir_inquiry *inquiry;
    weir_engine *engine;
    weir_buffer *out;
    weir_witnesses steps;
    const weir_stream *stream; /* Of the step at hand. */
    weir_event event;
} tracer;

void weir_inquiry_put_event(const weir_inquiry *inquiry, weir_buffer *out, weir_slice stream,
                            const weir_event *event)
{
    weir_event_writer writer = {.format = WEIR_NDJSON,
                                .prefixes = inquiry->prefixes,
                                .broker = inquiry->store->engine->broker};
    weir_arena scratch = {0};
    weir_event_write(&writer, out, &scratch, stream, event, inquiry->error);
    weir_arena_free(&scratch);
    out->length--;
}

static void add_step(tracer *self, weir_sighted next)
{
    WEIR_EACH (step, &self->steps) {
        if (step->stream == next.stream && step->place.sequence == next.place.sequence) return;
    }
    if (self->steps.count <= STEPS_MAX) WEIR_ARENA_PUSH(self->inquiry->arena, &self->steps, next);
}

/* Makes a step of the event with that id, or says that it is missing. */
static weir_status follow(tracer *self, const weir_streams *streams, weir_slice id,
                          const char *role, weir_sighted *found)
{
    *found = (weir_sighted){0};
    if (id.length == 0) return WEIR_OK;
    WEIR_TRY(weir_history_find(self->inquiry->store, streams, self->event.sequence + 1, id,
                               (weir_slice){0}, found, self->inquiry->error));
    if (found->stream) add_step(self, *found);
    if (!found->stream) weir_put_json_text_field(self->out, role, id);
    return WEIR_OK;
}

static void put_reason(const tracer *self, const char *reason)
{
    weir_put_json_text_field(self->out, "reason", weir_slice_of(reason));
}

static weir_status trace_match(tracer *self)
{
    const weir_inquiry *inquiry = self->inquiry;
    const bool translates = weir_definition_translates(self->stream->definition);
    const weir_streams sources = weir_history_sources(inquiry->store, inquiry->arena, self->stream);
    weir_sighted found;
    WEIR_TRY(
        follow(self, &sources, translates ? self->event.cause : self->event.id, "missing", &found));
    weir_event judged = self->event;
    if (found.stream) {
        WEIR_TRY(weir_history_read(inquiry->store, found, inquiry->arena, &judged, inquiry->error));
    }
    if (judged.origin.broker != self->engine->broker &&
        weir_definition_verdict(self->stream->definition)) {
        put_reason(self, "it matched at the broker where it began, by the knowledge there");
        return WEIR_OK;
    }
    bool holds = true;
    if (found.stream || !translates) {
        weir_sample sample = weir_flow_sample(
            &(weir_flow){.engine = self->engine, .arena = inquiry->arena}, &judged);
        weir_explainer explainer = {.arena = inquiry->arena,
                                    .prefixes = inquiry->prefixes,
                                    .work = self->engine->limits.work};
        holds = weir_explain(&explainer, self->out,
                             &(weir_sieve){self->stream, {&(weir_sieve){0}, 1, 1}}, &sample);
    }
    put_reason(
        self,
        !holds ? "it matched then, but would not now: the knowledge or the subscription has changed"
        : translates ? "the subscription made it of an event that matched"
                     : "it matched");
    return WEIR_OK;
}

static void put_nearness(const tracer *self)
{
    const weir_notice *notice = self->event.notices.items;
    weir_buffer text = {.arena = self->inquiry->arena};
    weir_put_format(&text, "`%.*s` was ", WEIR_SHOW(self->event.key));
    if (notice->distance == WEIR_NO_DISTANCE) {
        weir_put_format(&text,
                        "no longer to be seen by `%.*s`: one of them had changed its frame, "
                        "expired, lost its position, "
                        "stopped matching or been deleted",
                        WEIR_SHOW(notice->watcher));
    } else {
        weir_put_distance(&text, notice->distance);
        weir_put_format(&text, " from `%.*s`, at ", WEIR_SHOW(notice->watcher));
        weir_put_location(&text, &self->event.location);
    }
    put_reason(self, weir_buffer_string(&text));
}

static weir_status trace_change(tracer *self)
{
    const weir_inquiry *inquiry = self->inquiry;
    const weir_slice account = self->event.account;
    weir_tree *fields = NULL;
    if (account.length) {
        WEIR_TRY(weir_json_parse(&(weir_reading){.arena = inquiry->arena,
                                                 .limits = &WEIR_DOCUMENT_LIMITS,
                                                 .error = inquiry->error},
                                 account, &fields));
        weir_put_char(self->out, ',');
        weir_put(self->out, (weir_slice){account.data + 1, account.length - 2});
    } else {
        put_nearness(self);
    }
    /* An event that gave a reasoner no result is only on the stream that it reads. */
    weir_streams sources = {0};
    const weir_streams own =
        self->stream->monitor ? self->stream->monitor->panel->sources
                              : weir_history_sources(inquiry->store, inquiry->arena, self->stream);
    WEIR_EACH (source, &own) {
        WEIR_ARENA_PUSH(inquiry->arena, &sources, *source);
        const weir_streams further = weir_history_sources(inquiry->store, inquiry->arena, *source);
        WEIR_EACH (each, &further) {
            if ((*source)->definition->kind == WEIR_REASONER) {
                WEIR_ARENA_PUSH(inquiry->arena, &sources, *each);
            }
        }
    }
    const weir_tree *began = weir_tree_get(fields, "began");
    WEIR_TRY(follow(self, &sources, self->event.cause, "missing", &(weir_sighted){0}));
    if (!began || weir_slice_equal(began->text, self->event.cause)) return WEIR_OK;
    return follow(self, &sources, began->text, "missing_start", &(weir_sighted){0});
}

static weir_status trace_result(tracer *self)
{
    const weir_inquiry *inquiry = self->inquiry;
    const weir_streams sources = weir_history_sources(inquiry->store, inquiry->arena, self->stream);
    weir_sighted cause;
    WEIR_TRY(follow(self, &sources, self->event.cause, "missing", &cause));
    if (!cause.stream) {
        put_reason(self, "the rules derived it");
        return WEIR_OK;
    }
    weir_witnesses witnesses = {0};
    WEIR_TRY(weir_put_derivation(inquiry, self->stream, &self->event, cause, &witnesses));
    WEIR_EACH (each, &witnesses) add_step(self, *each);
    return WEIR_OK;
}

static weir_status trace_step(tracer *self)
{
    const weir_definition *definition = self->stream->definition;
    const weir_event *event = &self->event;
    const bool is_own =
        event->home == self->stream->id && weir_slice_equal(event->source, self->stream->name);
    if (is_own && event->kind == WEIR_DELETE && definition->kind != WEIR_SUBSCRIPTION &&
        weir_event_is_made(event)) {
        put_reason(self, "its key had been silent for as long as `expire`");
        return WEIR_OK;
    }
    if (definition->kind == WEIR_REASONER) return trace_result(self);
    if (is_own && (event->account.length ||
                   (event->notices.count && !weir_definition_translates(definition)))) {
        return trace_change(self);
    }
    if (definition->kind == WEIR_SUBSCRIPTION && !weir_definition_query(definition)) {
        return trace_match(self);
    }
    weir_stream *sender = weir_catalog_find(&self->engine->catalog, event->source);
    const bool is_sent = definition->kind == WEIR_STREAM && weir_event_is_made(event) &&
                         !weir_name_is_reserved(definition->name);
    put_reason(self, definition->kind != WEIR_STREAM ? "a window of the query closed"
                     : is_sent                       ? "a subscription sent it on"
                     : weir_event_is_made(event)     ? "weir reported it"
                                                     : "it was published");
    return is_sent && sender ? follow(self, &(weir_streams){&sender, 1, 1}, event->cause, "missing",
                                      &(weir_sighted){0})
                             : WEIR_OK;
}

weir_status weir_why(const weir_inquiry *inquiry, weir_slice stream, weir_slice id)
{
    tracer self = {.inquiry = inquiry, .engine = inquiry->store->engine, .out = inquiry->out};
    weir_stream *first;
    weir_sighted found;
    WEIR_TRY(weir_catalog_get(&self.engine->catalog, stream, &first, inquiry->error));
    WEIR_TRY(weir_history_find(inquiry->store, &(weir_streams){&first, 1, 1},
                               self.engine->sequence + 1, id, (weir_slice){0}, &found,
                               inquiry->error));
    if (!found.stream) {
        return weir_fail(inquiry->error, WEIR_NOT_FOUND,
                         "`%s` has no event with the `id` `%.*s`, or retention has dropped it",
                         first->name.data, WEIR_SHOW(id));
    }
    add_step(&self, found);
    weir_put_text(self.out, "{\"steps\":[");
    for (size_t i = 0; i < self.steps.count && i < STEPS_MAX; i++) {
        self.stream = self.steps.items[i].stream;
        WEIR_TRY(weir_history_read(inquiry->store, self.steps.items[i], inquiry->arena, &self.event,
                                   inquiry->error));
        weir_put_json_comma(self.out);
        weir_put_text(self.out, "{\"event\":");
        weir_inquiry_put_event(inquiry, self.out, self.stream->name, &self.event);
        WEIR_TRY(trace_step(&self));
        weir_put_char(self.out, '}');
    }
    weir_put_text(self.out, self.steps.count > STEPS_MAX ? "],\"truncated\":true}" : "]}");
    return WEIR_OK;
}
