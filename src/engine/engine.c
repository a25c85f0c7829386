#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/cascade.h"
#include "engine/defining.h"
#include "engine/rejects.h"
#include "rdf/encoding.h"

weir_engine *weir_engine_create(void)
{
    weir_engine *engine = WEIR_NEW(weir_engine);
    engine->limits = WEIR_DEFAULT_LIMITS;
    weir_catalog_init(&engine->catalog);
    return engine;
}

void weir_engine_destroy(weir_engine *engine)
{
    if (!engine) return;
    weir_catalog_free(&engine->catalog);
    weir_buffer_free(&engine->knowledge);
    weir_arena_free(&engine->scratch);
    weir_arena_free(&engine->cascade_scratch);
    free(engine);
}

typedef struct {
    weir_engine *engine;
    weir_entry *entry;
    const weir_sink *sink;
    weir_error *error;
} step;

/* From here on the entry cannot fail. */
static void accept(const step *self)
{
    self->engine->clock = self->entry->clock;
    if (self->sink->record) self->sink->record(self->sink->context, self->entry);
}

static weir_status define(const step *self)
{
    weir_catalog *catalog = &self->engine->catalog;
    weir_definitions *definitions = &self->entry->define.definitions;
    const bool is_config = self->entry->define.is_config;
    bool changes;
    const weir_status status =
        weir_define_check(catalog, definitions, is_config, &changes, self->error);
    if (changes) {
        accept(self);
        weir_define_apply(catalog, definitions, is_config);
    }
    weir_definitions_free(definitions);
    return status;
}

static weir_status remove_definition(const step *self)
{
    weir_catalog *catalog = &self->engine->catalog;
    weir_stream *stream;
    WEIR_TRY(weir_catalog_get(catalog, self->entry->removed, &stream, self->error));
    WEIR_TRY(weir_remove_check(catalog, stream, self->error));
    accept(self);
    weir_catalog_stop(catalog, stream);
    weir_catalog_erase(catalog, stream);
    return WEIR_OK;
}

static weir_status replace_knowledge(const step *self)
{
    weir_engine *engine = self->engine;
    weir_decoder old_bytes = {.rest = weir_buffer_slice(&engine->knowledge)};
    weir_decoder new_bytes = {.rest = self->entry->knowledge};
    if (weir_slice_equal(old_bytes.rest, new_bytes.rest)) return WEIR_OK;
    const weir_graph old = weir_decode_graph(&old_bytes, &engine->scratch);
    const weir_graph new = weir_decode_graph(&new_bytes, &engine->scratch);
    if (new_bytes.failed && self->entry->knowledge.length) {
        return weir_fail(self->error, WEIR_DAMAGED, "the stored knowledge cannot be read");
    }
    accept(self);
    WEIR_EACH (quad, &new) weir_quad_store_add(engine->catalog.knowledge, WEIR_LOADED, quad);
    WEIR_EACH (quad, &old) weir_quad_store_remove(engine->catalog.knowledge, WEIR_LOADED, quad);
    engine->knowledge.length = 0;
    weir_put(&engine->knowledge, self->entry->knowledge);
    return WEIR_OK;
}

static void forget(const step *self)
{
    accept(self);
    size_t cursor = 0;
    for (weir_stream *stream;
         (stream = weir_table_next(&self->engine->catalog.by_name, &cursor));) {
        if (stream->state) weir_twins_forget(&stream->state->twins, self->entry->forget_before);
    }
}

/* ---- Publishing */

static weir_status admit_all(const step *self, weir_arena *arena, const weir_stream_spec *spec)
{
    weir_entry *entry = self->entry;
    weir_delivery delivery = {
        .arrival = entry->clock,
        .latest = entry->publish.is_historic ? WEIR_TIME_MAX : entry->clock + WEIR_HOUR,
        .source = entry->publish.source,
        .idempotency_key = entry->publish.idempotency_key,
        .work = self->engine->limits.work,
    };
    for (size_t i = 0; i < entry->publish.count; i++) {
        weir_event *event = &entry->publish.events[i];
        WEIR_TRY(weir_admit(arena, spec, &delivery, i, entry->publish.count, event, self->error));
        if (entry->publish.is_historic && event->time > entry->clock) {
            entry->clock = delivery.arrival = event->time;
        }
    }
    return WEIR_OK;
}

/* Marks the events that the stream, or this same message, has had already. */
static weir_status find_repeats(const step *self, const weir_dedupe *seen, weir_time since,
                                bool *is_repeat)
{
    weir_dedupe in_message = {0};
    weir_status status = WEIR_OK;
    const size_t count = self->entry->publish.count;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        const weir_event *event = &self->entry->publish.events[i];
        if (!event->is_remembered) continue;
        const weir_sighting *earlier = weir_dedupe_find(seen, event->identity, since);
        if (!earlier) earlier = weir_dedupe_find(&in_message, event->identity, since);
        is_repeat[i] = earlier != NULL;
        if (!earlier && i + 1 < count) {
            weir_dedupe_add(&in_message,
                            (weir_sighting){event->identity, event->content, INT64_MAX, NULL});
        } else if (earlier && earlier->content != event->content) {
            status = weir_fail_at(self->error, event->position, WEIR_CONFLICT,
                                  "the id `%.*s` was already used for an event with other content; "
                                  "give each event its own",
                                  WEIR_SHOW(event->id));
        }
    }
    weir_dedupe_free(&in_message);
    return status;
}

static weir_status check_batch(const step *self, weir_arena *arena,
                               const weir_definition *definition, const weir_dedupe *seen,
                               bool *is_repeat)
{
    WEIR_TRY(admit_all(self, arena, definition->stream));
    return find_repeats(self, seen, self->entry->clock - definition->stream->dedupe_for, is_repeat);
}

/* The stream comes to be only if the batch is good. */
static weir_status create_for_batch(const step *self, weir_arena *arena, bool *is_repeat)
{
    weir_entry creation = {.kind = WEIR_ENTRY_DEFINE, .clock = self->entry->clock};
    weir_definition *definition;
    WEIR_TRY(weir_definition_plain_stream(self->entry->publish.stream, &definition, self->error));
    const weir_status status = check_batch(self, arena, definition, &(weir_dedupe){0}, is_repeat);
    if (status != WEIR_OK) {
        weir_definition_free(definition);
        return status;
    }
    creation.define.definitions = (weir_definitions){0};
    creation.define.is_config = false;
    WEIR_PUSH(&creation.define.definitions, definition);
    return define(&(step){self->engine, &creation, self->sink, self->error});
}

static weir_status publish(const step *self, weir_receipt *receipt)
{
    weir_engine *engine = self->engine;
    const weir_entry *entry = self->entry;
    bool *is_repeat = weir_arena_zeroed(&engine->scratch, entry->publish.count, sizeof *is_repeat);
    const bool creates =
        entry->publish.may_create && !weir_catalog_find(&engine->catalog, entry->publish.stream);
    if (creates) WEIR_TRY(create_for_batch(self, &engine->scratch, is_repeat));

    weir_stream *stream;
    WEIR_TRY(weir_catalog_get(&engine->catalog, entry->publish.stream, &stream, self->error));
    WEIR_TRY(weir_stream_check_publishable(&engine->catalog, stream, self->error));
    if (!creates) {
        WEIR_TRY(check_batch(self, &engine->scratch, stream->definition, &stream->state->dedupe,
                             is_repeat));
    }

    for (size_t i = 0; i < entry->publish.count; i++) {
        if (is_repeat[i]) {
            stream->counters[WEIR_COUNT_DUPLICATES]++;
            receipt->duplicates++;
            continue;
        }
        engine->clock = entry->clock;
        weir_cascade(engine, self->sink, stream, &entry->publish.events[i]);
        receipt->accepted++;
    }
    return WEIR_OK;
}

static void reject(const step *self)
{
    weir_engine *engine = self->engine;
    engine->clock = self->entry->clock;
    weir_event event = weir_reject_input(&engine->scratch, self->entry);
    weir_cascade(engine, self->sink, engine->catalog.rejects, &event);
}

weir_status weir_engine_step(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                             weir_receipt *receipt, weir_error *error)
{
    static const weir_sink no_sink;
    const step self = {engine, entry, sink ? sink : &no_sink, error};
    weir_receipt counts = {0};
    weir_status status = WEIR_OK;
    if (entry->clock < engine->clock) entry->clock = engine->clock;
    switch (entry->kind) {
    case WEIR_ENTRY_START:
        accept(&self);
        engine->broker = entry->start.broker;
        engine->limits = entry->start.limits;
        break;
    case WEIR_ENTRY_DEFINE: status = define(&self); break;
    case WEIR_ENTRY_REMOVE: status = remove_definition(&self); break;
    case WEIR_ENTRY_KNOWLEDGE: status = replace_knowledge(&self); break;
    case WEIR_ENTRY_FORGET: forget(&self); break;
    case WEIR_ENTRY_EVENT: status = weir_cascade_replay(engine, entry, error); break;
    case WEIR_ENTRY_PUBLISH: status = publish(&self, &counts); break;
    case WEIR_ENTRY_REJECT: reject(&self); break;
    }
    weir_arena_reset(&engine->scratch);
    if (receipt) *receipt = counts;
    return status;
}
