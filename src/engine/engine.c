#include "engine/engine.h"

#include "engine/arrivals.h"
#include "engine/cascade.h"
#include "engine/early.h"
#include "engine/errands.h"
#include "engine/expiry.h"
#include "engine/loading.h"
#include "engine/monitoring.h"
#include "engine/outages.h"
#include "engine/publishing.h"
#include "engine/rejects.h"
#include "engine/timeouts.h"

weir_engine *weir_engine_create(void)
{
    weir_engine *engine = WEIR_NEW(weir_engine);
    engine->limits = WEIR_DEFAULT_LIMITS;
    weir_catalog_init(&engine->catalog);
    return engine;
}

void weir_engine_set_name(weir_engine *engine, weir_slice iri)
{
    weir_dictionary *dictionary = &engine->catalog.dictionary;
    if (engine->name) weir_release(dictionary, engine->name);
    engine->name =
        iri.length ? weir_hold(dictionary, weir_term_iri(&engine->scratch, iri)) : WEIR_NO_TERM;
}

void weir_engine_destroy(weir_engine *engine)
{
    if (!engine) return;
    weir_engine_set_name(engine, (weir_slice){0});
    weir_catalog_free(&engine->catalog);
    weir_buffer_free(&engine->knowledge);
    weir_contexts_free(&engine->contexts);
    weir_ledger_free(&engine->ledger);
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

void weir_engine_accept(weir_engine *engine, const weir_entry *entry, const weir_sink *sink)
{
    engine->clock = entry->clock;
    if (sink->record) sink->record(sink->context, entry);
}

static void accept(const step *self)
{
    weir_engine_accept(self->engine, self->entry, self->sink);
}

weir_status weir_engine_define(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                               weir_error *error)
{
    bool changes;
    weir_status status = weir_define_check(&engine->catalog, &entry->define, &changes, error);
    if (changes && !entry->define.is_stored) {
        status = weir_define_check_room(&engine->catalog, &entry->define.definitions,
                                        &engine->limits, error);
    }
    if (changes && status == WEIR_OK) {
        weir_engine_accept(engine, entry, sink);
        weir_define_apply(&engine->catalog, &entry->define,
                          engine->sequence > 0 && !entry->define.is_stored);
    }
    weir_definitions_free(&entry->define.definitions);
    return status;
}

static void start(const step *self)
{
    weir_engine *engine = self->engine;
    if (engine->clock) engine->downtime += self->entry->clock - engine->clock;
    accept(self);
    engine->broker = self->entry->start.broker;
    engine->limits = self->entry->start.limits;
    weir_engine_set_name(engine, self->entry->start.name);
    weir_restart_parts(engine);
    WEIR_EACH (each, &engine->catalog.with_windows) {
        weir_query_windows_restart((*each)->windows, engine->clock);
    }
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

static void forget(const step *self)
{
    accept(self);
    size_t cursor = 0;
    for (weir_stream *stream;
         (stream = weir_table_next(&self->engine->catalog.by_name, &cursor));) {
        if (stream->state) weir_twins_forget(&stream->state->twins, self->entry->forget_before);
    }
}

/* Other brokers may have events with the numbers in between, so no origin may claim those unused.
 */
static void leap(const step *self)
{
    weir_engine *engine = self->engine;
    accept(self);
    engine->sequence = self->entry->leap_to;
    size_t cursor = 0;
    for (weir_stream *each; (each = weir_table_next(&engine->catalog.by_name, &cursor));) {
        each->last_own = 0;
    }
}

static weir_status check_contexts(const step *self, const weir_context_documents *old,
                                  bool *changes)
{
    const bool is_config = self->entry->contexts.is_config;
    size_t count = old->count;
    size_t size = 0;
    size_t from_config_count = 0;
    WEIR_EACH (document, old) {
        from_config_count += document->is_from_config;
        size += document->text.length;
    }
    *changes = is_config && from_config_count != self->entry->contexts.documents.count;
    WEIR_EACH (document, &self->entry->contexts.documents) {
        const weir_context_document *known =
            weir_contexts_find(&self->engine->contexts, document->url);
        const weir_slice text = known ? known->text : (weir_slice){0};
        const bool differs = !weir_slice_equal(text, document->text);
        if (known && known->is_from_config && !is_config && differs) {
            return weir_fail(self->error, WEIR_CONFLICT,
                             "this context comes from the config file; change it there");
        }
        *changes |= differs || (is_config && known && !known->is_from_config);
        count += !known;
        size += document->text.length - text.length;
        if (!is_config && document->text.length > text.length &&
            (count > WEIR_CONTEXTS_MAX || size > WEIR_CONTEXTS_SIZE_MAX)) {
            return weir_fail(self->error, WEIR_TOO_LARGE,
                             "a broker may be given %d contexts, of 64 MB in all",
                             WEIR_CONTEXTS_MAX);
        }
    }
    return WEIR_OK;
}

static weir_status change_contexts(const step *self)
{
    weir_contexts *contexts = &self->engine->contexts;
    const weir_context_documents old = weir_contexts_list(contexts, &self->engine->scratch);
    bool changes;
    WEIR_TRY(check_contexts(self, &old, &changes));
    if (!changes) return WEIR_OK;
    accept(self);
    WEIR_EACH (document, &old) {
        if (document->is_from_config && self->entry->contexts.is_config) {
            weir_contexts_set(contexts, (weir_context_document){.url = document->url});
        }
    }
    WEIR_EACH (document, &self->entry->contexts.documents) weir_contexts_set(contexts, *document);
    return WEIR_OK;
}

static void reject(const step *self)
{
    weir_engine *engine = self->engine;
    engine->clock = self->entry->clock;
    weir_event event = weir_reject_input(&engine->scratch, self->entry);
    weir_cascade(engine, self->sink, engine->catalog.rejects, &event);
}

static weir_status bury(const step *self)
{
    weir_engine *engine = self->engine;
    weir_stream *letters;
    WEIR_TRY(
        weir_catalog_get(&engine->catalog, WEIR_SLICE(WEIR_DEAD_LETTERS), &letters, self->error));
    engine->clock = self->entry->clock;
    weir_event letter = weir_dead_letter(&engine->scratch, self->entry);
    weir_cascade(engine, self->sink, letters, &letter);
    return WEIR_OK;
}

/* The kinds that only keep what they are given. */
static void keep(const step *self)
{
    weir_engine *engine = self->engine;
    const weir_entry *entry = self->entry;
    accept(self);
    if (entry->kind == WEIR_ENTRY_PULSE) {
        engine->downtime += entry->downtime;
    } else if (entry->kind == WEIR_ENTRY_MEMO) {
        weir_ledger_set(&engine->ledger, entry->memo);
    } else {
        weir_outage_apply(&engine->catalog, &engine->scratch, entry);
    }
}

static weir_status change_interests(const step *self)
{
    WEIR_TRY(weir_interests_change(&self->engine->catalog, self->entry->interests, self->error));
    accept(self);
    return WEIR_OK;
}

static void tick(const step *self)
{
    const weir_entry *entry = self->entry;
    /* Replicas change between steps. What follows from that happens now, not at the last step. */
    if (self->engine->share.count && weir_monitors_are_unsettled(self->engine)) {
        self->engine->clock = entry->clock;
    }
    weir_expire_twins(self->engine, self->sink, entry->clock - entry->lag);
    weir_monitors_advance(self->engine, self->sink, entry->clock - entry->lag, entry->is_final);
    weir_expire_parts(self->engine, self->sink, entry->clock);
    weir_close_windows(self->engine, self->sink, entry->clock);
}

/* Not while a start's entries go in, since the definitions come before their knowledge. */
static bool can_settle_after(const weir_entry *entry)
{
    return entry->kind != WEIR_ENTRY_START && entry->kind != WEIR_ENTRY_KNOWLEDGE &&
           entry->kind != WEIR_ENTRY_CONTEXTS && entry->kind != WEIR_ENTRY_MEMO &&
           entry->kind != WEIR_ENTRY_OUTAGE && entry->kind != WEIR_ENTRY_LEAP &&
           !(entry->kind == WEIR_ENTRY_DEFINE && entry->define.is_config);
}

weir_status weir_engine_step(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                             weir_receipt *receipt, weir_error *error)
{
    static const weir_sink no_sink;
    const step self = {engine, entry, sink ? sink : &no_sink, error};
    weir_receipt counts = {0};
    weir_status status = WEIR_OK;
    if (entry->clock < engine->clock) entry->clock = engine->clock;
    engine->closing_budget = weir_budget_of(engine->limits.work);
    engine->has_backlog = false;
    if (sink && entry->kind == WEIR_ENTRY_CHANGE) {
        weir_monitors_advance(engine, sink, entry->clock, false);
    }
    switch (entry->kind) {
    case WEIR_ENTRY_START: start(&self); break;
    case WEIR_ENTRY_DEFINE: status = weir_engine_define(engine, entry, self.sink, error); break;
    case WEIR_ENTRY_REMOVE: status = remove_definition(&self); break;
    case WEIR_ENTRY_KNOWLEDGE:
        status = weir_load_from_config(engine, entry, self.sink, error);
        break;
    case WEIR_ENTRY_CHANGE: weir_load_change(engine, entry, self.sink); break;
    case WEIR_ENTRY_CLOSING: status = weir_replay_closing(engine, entry, error); break;
    case WEIR_ENTRY_FIRING: status = weir_replay_firing(engine, entry, error); break;
    case WEIR_ENTRY_REVISIT:
    case WEIR_ENTRY_PROGRESS: status = weir_revisit(engine, entry, self.sink, error); break;
    case WEIR_ENTRY_LEAP: leap(&self); break;
    case WEIR_ENTRY_FORGET: forget(&self); break;
    case WEIR_ENTRY_EVENT: status = weir_cascade_replay(engine, entry, error); break;
    case WEIR_ENTRY_CONTEXTS: status = change_contexts(&self); break;
    case WEIR_ENTRY_TEMPLATES:
    case WEIR_ENTRY_PARTS: status = weir_replay_intake(engine, entry, error); break;
    case WEIR_ENTRY_EXPIRY: weir_expire_parts(engine, NULL, entry->clock); break;
    case WEIR_ENTRY_STANDING: status = weir_replay_standing(engine, entry, error); break;
    case WEIR_ENTRY_PULSE:
    case WEIR_ENTRY_MEMO:
    case WEIR_ENTRY_OUTAGE: keep(&self); break;
    case WEIR_ENTRY_DEAD_LETTER: status = bury(&self); break;
    case WEIR_ENTRY_INTERESTS: status = change_interests(&self); break;
    case WEIR_ENTRY_ARRIVAL: status = weir_arrive(engine, entry, self.sink, &counts, error); break;
    case WEIR_ENTRY_PASSING: status = weir_note_passing(engine, entry, self.sink, error); break;
    case WEIR_ENTRY_ERRAND: status = weir_run_errand(engine, entry, sink, error); break;
    case WEIR_ENTRY_TICK: tick(&self); break;
    case WEIR_ENTRY_PUBLISH: status = weir_publish(engine, entry, self.sink, &counts, error); break;
    case WEIR_ENTRY_REPEAT: status = weir_repeat(engine, entry, self.sink, error); break;
    case WEIR_ENTRY_REJECT: reject(&self); break;
    }
    if (sink && status == WEIR_OK && can_settle_after(entry)) weir_monitors_settle(engine, sink);
    weir_arena_reset(&engine->scratch);
    if (receipt) *receipt = counts;
    return status;
}
