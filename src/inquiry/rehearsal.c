#include "inquiry/rehearsal.h"

#include "engine/loading.h"
#include "inquiry/history.h"
#include "syntax/json.h"

typedef struct {
    weir_slice name;
    weir_stream_id target; /* 0 if the rehearsal has no such stream. */
    bool readmits, remaps;
} route;

/* ---- Starting */

static weir_status copy_definitions(weir_engine *engine, const weir_catalog *catalog, bool is_lean,
                                    weir_error *error)
{
    const weir_streams all = weir_catalog_list(catalog);
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_stored = true}};
    weir_status status = WEIR_OK;
    WEIR_EACH (stream, &all) {
        const weir_definition *definition = (*stream)->definition;
        if (status != WEIR_OK || !definition || *stream == catalog->rejects ||
            (is_lean && definition->kind == WEIR_SUBSCRIPTION && !(*stream)->reader_count &&
             !(definition->output && definition->output->to.name.length))) {
            continue;
        }
        weir_definition *copy;
        status = weir_definition_copy(definition, &copy, error);
        if (status == WEIR_OK) WEIR_PUSH(&entry.define.definitions, copy);
    }
    if (status == WEIR_OK) status = weir_engine_step(engine, &entry, NULL, NULL, error);
    WEIR_EACH (stream, &all) {
        weir_stream *copy = weir_catalog_find(&engine->catalog, (*stream)->name);
        if (copy) copy->is_from_config = (*stream)->is_from_config;
    }
    weir_definitions_free(&entry.define.definitions);
    free(all.items);
    return status;
}

static weir_status copy_knowledge(weir_engine *engine, const weir_engine *broker, weir_error *error)
{
    WEIR_TRY(weir_engine_step(engine,
                              &(weir_entry){.kind = WEIR_ENTRY_KNOWLEDGE,
                                            .knowledge = weir_buffer_slice(&broker->knowledge)},
                              NULL, NULL, error));
    if (!broker->is_knowledge_changed) return WEIR_OK;
    weir_buffer bytes = {0};
    weir_loaded_save(broker, &bytes);
    weir_loaded_restore(engine, &(weir_decoder){.rest = weir_buffer_slice(&bytes)});
    weir_buffer_free(&bytes);
    return WEIR_OK;
}

typedef struct {
    weir_arena arena;
    WEIR_VECTOR(weir_change) reversals;
} undoer;

static weir_status note_change(void *context, weir_entry *entry,
                               __attribute__((unused)) weir_error *error)
{
    undoer *self = context;
    const weir_change reversal = {weir_graph_copy(&self->arena, &entry->change.added),
                                  weir_graph_copy(&self->arena, &entry->change.removed)};
    WEIR_ARENA_PUSH(&self->arena, &self->reversals, reversal);
    return WEIR_OK;
}

static weir_status undo_changes(weir_engine *engine, const weir_inquiry *inquiry)
{
    undoer self = {0};
    weir_status status = weir_history_scan(inquiry->store, 1U << WEIR_ENTRY_CHANGE,
                                           (weir_replay){0, note_change, &self}, inquiry->error);
    for (size_t i = self.reversals.count; status == WEIR_OK && i-- > 0;) {
        status = weir_engine_step(
            engine, &(weir_entry){.kind = WEIR_ENTRY_CHANGE, .change = self.reversals.items[i]},
            NULL, NULL, inquiry->error);
    }
    weir_arena_free(&self.arena);
    return status;
}

weir_status weir_rehearsal_start(weir_rehearsal *rehearsal, const weir_inquiry *inquiry,
                                 const weir_proposal *proposal, bool is_lean)
{
    const weir_engine *broker = inquiry->store->engine;
    weir_engine *engine = rehearsal->engine = weir_engine_create();
    engine->broker = broker->broker;
    engine->limits = broker->limits;
    if (broker->name) weir_engine_set_name(engine, weir_node_text(broker->name));
    WEIR_TRY(copy_knowledge(engine, broker, inquiry->error));
    if (!proposal->uses_present_knowledge && broker->is_knowledge_changed) {
        WEIR_TRY(undo_changes(engine, inquiry));
    }
    return copy_definitions(engine, &broker->catalog, is_lean, inquiry->error);
}

weir_status weir_rehearsal_adopt(weir_rehearsal *rehearsal, weir_proposal *proposal,
                                 weir_error *error)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = proposal->defining};
    proposal->defining = (weir_defining){0};
    rehearsal->engine->limits = proposal->limits;
    WEIR_TRY(weir_engine_step(rehearsal->engine, &entry, NULL, NULL, error));
    entry = (weir_entry){.kind = WEIR_ENTRY_KNOWLEDGE, .knowledge = proposal->knowledge};
    return proposal->has_knowledge ? weir_engine_step(rehearsal->engine, &entry, NULL, NULL, error)
                                   : WEIR_OK;
}

void weir_rehearsal_free(weir_rehearsal *rehearsal)
{
    weir_engine_destroy(rehearsal->engine);
    weir_table_free_all(&rehearsal->routes);
}

/* ---- Feeding */

static bool differ_in(const weir_definition *a, const weir_definition *b, const char *names)
{
    weir_arena arena = {0};
    weir_buffer texts[2] = {{.arena = &arena}, {.arena = &arena}};
    for (size_t i = 0; i < 2; i++) {
        const weir_tree *fields = weir_stored_tree(&arena, (i ? a : b)->text);
        for (weir_slice rest = weir_slice_of(names); rest.length;) {
            const weir_tree *field =
                weir_tree_get(fields, weir_arena_copy(&arena, weir_slice_split(&rest, ' ')).data);
            weir_encode_bytes(&texts[i], field ? field->text : (weir_slice){0});
        }
    }
    const bool differ =
        !weir_slice_equal(weir_buffer_slice(&texts[0]), weir_buffer_slice(&texts[1]));
    weir_arena_free(&arena);
    return differ;
}

static const route *route_for(weir_rehearsal *rehearsal, const weir_stream *home)
{
    route *found = weir_table_find_named(&rehearsal->routes, home->name);
    if (found) return found;
    found = weir_table_create_named(&rehearsal->routes, home->name, sizeof *found);
    const weir_stream *target = weir_catalog_find(&rehearsal->engine->catalog, home->name);
    if (!weir_stream_spec_of(target)) return found;
    found->target = target->id;
    found->remaps = home->definition && differ_in(home->definition, target->definition, "mapping");
    found->readmits =
        !home->definition || differ_in(home->definition, target->definition,
                                       "mapping key time id twin dedupe dates reader tag");
    found->remaps |= found->readmits && !target->definition->stream->mapping;
    return found;
}

unsigned weir_rehearsal_kinds(const weir_proposal *proposal)
{
    return 1U << WEIR_ENTRY_EVENT | 1U << WEIR_ENTRY_START | 1U << WEIR_ENTRY_PULSE |
           1U << WEIR_ENTRY_FORGET | 1U << WEIR_ENTRY_OUTAGE |
           (proposal->uses_present_knowledge ? 0 : 1U << WEIR_ENTRY_CHANGE);
}

void weir_rehearsal_advance(weir_rehearsal *rehearsal, weir_time clock)
{
    do {
        weir_engine_step(rehearsal->engine, &(weir_entry){.kind = WEIR_ENTRY_TICK, .clock = clock},
                         &rehearsal->sink, NULL, &(weir_error){0});
    } while (rehearsal->engine->has_backlog);
}

bool weir_rehearsal_take(weir_rehearsal *rehearsal, const weir_engine *broker,
                         const weir_entry *entry)
{
    weir_engine *engine = rehearsal->engine;
    weir_entry input = *entry;
    if (entry->kind == WEIR_ENTRY_START) input.start.limits = engine->limits;
    if (entry->kind == WEIR_ENTRY_EVENT) {
        const weir_event *event = entry->logged.event;
        const weir_stream *home =
            weir_catalog_find_id(&broker->catalog, entry->logged.streams.items[0]);
        /* Whatever weir makes has passed a definition, but for a past event that `since` has
         * copied. */
        const bool is_own = event->origin.broker == broker->broker;
        if (!home ||
            (is_own && (weir_event_is_made(event) || event->origin.sequence != event->sequence))) {
            return false;
        }
        const route *way = route_for(rehearsal, home);
        if (!way->target) return true;
        input = (weir_entry){.kind = WEIR_ENTRY_REPEAT,
                             .clock = entry->clock,
                             .repeat = {way->target, event, way->readmits, way->remaps}};
    }
    const bool follows_downtime = entry->kind == WEIR_ENTRY_START ||
                                  entry->kind == WEIR_ENTRY_OUTAGE ||
                                  (entry->kind == WEIR_ENTRY_PULSE && entry->downtime);
    if (!follows_downtime) weir_rehearsal_advance(rehearsal, entry->clock);
    rehearsal->refused_count +=
        weir_engine_step(engine, &input, &rehearsal->sink, NULL, &(weir_error){0}) != WEIR_OK;
    return entry->kind == WEIR_ENTRY_EVENT;
}
