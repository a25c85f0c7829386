#include "engine/catalog.h"

#include <assert.h>

#include "engine/holdings.h"
#include "engine/monitoring.h"
#include "rdf/vocabulary.h"

void weir_catalog_init(weir_catalog *catalog)
{
    *catalog = (weir_catalog){0};
    catalog->knowledge = catalog->lazy.store = weir_quad_store_create(&catalog->dictionary);
    catalog->lexicon = weir_lexicon_create(catalog->knowledge);
    weir_quad_store_listen(catalog->knowledge, (weir_quad_listener){weir_monitors_hear, catalog});

    weir_error error;
    weir_definition *definition;
    const weir_status status = weir_definition_plain_stream(WEIR_SLICE("_"), &definition, &error);
    assert(status == WEIR_OK);
    (void)status;
    definition->name = WEIR_SLICE(WEIR_REJECTS);
    definition->stream->state = WEIR_STATE_NONE;
    catalog->rejects = weir_catalog_create(catalog, definition->name, ++catalog->last_id);
    catalog->rejects->definition = definition;
    weir_catalog_start(catalog, catalog->rejects);
}

void weir_catalog_free(weir_catalog *catalog)
{
    const weir_streams all = weir_catalog_list(catalog);
    weir_quad_store_listen(catalog->knowledge, (weir_quad_listener){0});
    weir_interests_free(&catalog->interests);
    catalog->in_network.count = catalog->expiring.count = 0;
    WEIR_EACH (stream, &all) weir_catalog_stop(catalog, *stream);
    WEIR_EACH (stream, &all) weir_catalog_erase(catalog, *stream);
    free(all.items);
    weir_table_free(&catalog->by_name);
    weir_table_free(&catalog->by_id);
    free(catalog->with_inlets.items);
    free(catalog->with_windows.items);
    free(catalog->catching_up.items);
    free(catalog->in_network.items);
    free(catalog->expiring.items);
    weir_census_free(&catalog->census);
    weir_fences_free(&catalog->fences);
    weir_lexicon_destroy(catalog->lexicon);
    weir_monitors_free(&catalog->monitors);
    weir_lazy_graphs_free(&catalog->lazy);
    weir_quad_store_destroy(catalog->knowledge);
    weir_dictionary_free(&catalog->dictionary);
}

weir_stream *weir_catalog_find(const weir_catalog *catalog, weir_slice name)
{
    weir_stream *stream = weir_table_find_named(&catalog->by_name, name);
    return stream && stream->definition ? stream : NULL;
}

bool weir_catalog_implies(const weir_catalog *catalog, weir_slice name)
{
    const weir_slice ending = WEIR_SLICE(WEIR_COMMANDS);
    const bool is_commands = weir_slice_ends_with(name, ending) &&
                             weir_stream_spec_of(weir_catalog_find(
                                 catalog, (weir_slice){name.data, name.length - ending.length}));
    return (is_commands || weir_slice_is(name, WEIR_DEAD_LETTERS)) &&
           !weir_catalog_find(catalog, name);
}

weir_stream *weir_catalog_find_id(const weir_catalog *catalog, weir_stream_id id)
{
    weir_probe probe = weir_table_probe(&catalog->by_id, weir_hash_word(id));
    weir_stream *stream = weir_probe_next(&probe);
    while (stream && stream->id != id) stream = weir_probe_next(&probe);
    return stream;
}

weir_status weir_catalog_get(const weir_catalog *catalog, weir_slice name, weir_stream **stream,
                             weir_error *error)
{
    enum { OFFERED_MAX = 1000 };
    *stream = weir_catalog_find(catalog, name);
    if (*stream) return WEIR_OK;
    weir_suggestion suggestion = {.typed = name};
    size_t cursor = 0;
    for (const weir_stream *other; catalog->by_name.count <= OFFERED_MAX &&
                                   (other = weir_table_next(&catalog->by_name, &cursor));) {
        if (other->definition) weir_suggestion_offer(&suggestion, other->name);
    }
    return weir_fail(error, WEIR_NOT_FOUND, "there is no stream `%.*s`%s", WEIR_SHOW(name),
                     weir_suggestion_phrase(&suggestion));
}

weir_status weir_stream_check_publishable(const weir_stream *stream, weir_error *error)
{
    const weir_definition *definition = stream->definition;
    if (!weir_name_is_users(stream->name)) {
        return weir_fail(error, WEIR_CONFLICT, "only weir itself publishes to `%s`",
                         stream->name.data);
    }
    if (definition->kind == WEIR_STREAM) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "`%s` is a %s; publish to the stream that it reads, `%s`", stream->name.data,
                     weir_kind_name(definition->kind), definition->from.items[0].name.data);
}

typedef struct {
    weir_arena *arena;
    weir_table seen;
    weir_streams found;
} upstream;

static void reach(upstream *self, weir_stream *stream)
{
    if (weir_table_find_named(&self->seen, stream->name)) return;
    weir_table_add_named(&self->seen, stream);
    WEIR_ARENA_PUSH(self->arena, &self->found, stream);
}

static void reach_senders(upstream *self, const weir_catalog *catalog, const weir_stream *target)
{
    size_t cursor = 0;
    for (weir_stream *other;
         target->sender_count && (other = weir_table_next(&catalog->by_name, &cursor));) {
        const weir_output_spec *output = other->definition ? other->definition->output : NULL;
        if (output && weir_slice_equal(output->to.name, target->name)) reach(self, other);
    }
}

static weir_streams walk_upstream(const weir_catalog *catalog, weir_arena *arena,
                                  const weir_stream *stream, bool takes_senders)
{
    upstream self = {.arena = arena, .seen = {.arena = arena}};
    reach(&self, (weir_stream *)stream);
    for (size_t i = 0; i < self.found.count; i++) {
        const weir_stream *at = self.found.items[i];
        WEIR_EACH (name, &at->definition->from) {
            reach(&self, weir_table_find_named(&catalog->by_name, name->name));
        }
        if (takes_senders) reach_senders(&self, catalog, at);
    }
    return self.found;
}

weir_streams weir_stream_ancestry(const weir_catalog *catalog, weir_arena *arena,
                                  const weir_stream *stream)
{
    return walk_upstream(catalog, arena, stream, false);
}

weir_streams weir_stream_feeders(const weir_catalog *catalog, weir_arena *arena,
                                 const weir_stream *stream)
{
    return walk_upstream(catalog, arena, stream, true);
}

bool weir_stream_tracks_twins(const weir_catalog *catalog, const weir_stream *stream)
{
    weir_arena arena = {0};
    const weir_streams all = weir_stream_ancestry(catalog, &arena, stream);
    bool tracks = true;
    WEIR_EACH (each, &all) {
        const weir_definition *definition = (*each)->definition;
        const weir_monitor_spec *monitor = weir_definition_monitor(definition);
        tracks &= definition->kind == WEIR_STREAM
                      ? definition->stream->state != WEIR_STATE_NONE
                      : definition->kind == WEIR_SUBSCRIPTION &&
                            !weir_definition_query(definition) &&
                            !(monitor && (monitor->near || monitor->has_watcher));
    }
    weir_arena_free(&arena);
    return tracks;
}

weir_surface weir_stream_surface(const weir_catalog *catalog, const weir_stream *stream)
{
    weir_arena arena = {0};
    const weir_streams all = weir_stream_ancestry(catalog, &arena, stream);
    weir_surface surface = WEIR_UNLOCATED;
    WEIR_EACH (each, &all) {
        const weir_stream_spec *spec = weir_stream_spec_of(*each);
        if (!surface && spec && spec->position) surface = spec->position->surface;
    }
    weir_arena_free(&arena);
    return surface;
}

bool weir_stream_may_have_watchers(const weir_catalog *catalog, const weir_stream *stream)
{
    enum { FOLLOWED_MAX = 64 };
    const weir_stream *found[FOLLOWED_MAX] = {stream};
    for (size_t i = 0, count = 1; i < count; i++) {
        const weir_monitor *monitor = found[i]->monitor;
        if (found[i]->sender_count ||
            (monitor && (monitor->spec->near || monitor->spec->has_watcher))) {
            return true;
        }
        for (size_t k = 0; found[i]->entries && k < found[i]->definition->from.count; k++) {
            if (count == FOLLOWED_MAX) return true;
            found[count++] =
                weir_table_find_named(&catalog->by_name, found[i]->definition->from.items[k].name);
        }
    }
    return false;
}

weir_inlet *weir_catalog_inlet(weir_catalog *catalog, weir_stream *stream)
{
    if (stream->inlet) return stream->inlet;
    WEIR_PUSH(&catalog->with_inlets, stream);
    return stream->inlet = WEIR_NEW(weir_inlet);
}

weir_marks *weir_stream_marks(weir_stream *stream)
{
    if (!stream->marks) stream->marks = WEIR_NEW(weir_marks);
    return stream->marks;
}

void weir_streams_remove(weir_streams *streams, weir_stream *stream)
{
    size_t kept = 0;
    WEIR_EACH (each, streams) {
        if (*each != stream) streams->items[kept++] = *each;
    }
    streams->count = kept;
}

void weir_streams_add(weir_streams *streams, weir_stream *stream)
{
    WEIR_PUSH(streams, stream);
    size_t at = streams->count - 1;
    for (; at > 0 && streams->items[at - 1]->id > stream->id; at--) {
        streams->items[at] = streams->items[at - 1];
    }
    streams->items[at] = stream;
}

void weir_catalog_set_progress(weir_catalog *catalog, weir_stream *stream, uint64_t sequence,
                               bool is_done)
{
    if (is_done == stream->is_catching_up) {
        (is_done ? weir_streams_remove : weir_streams_add)(&catalog->catching_up, stream);
    }
    stream->is_catching_up = !is_done;
    stream->progress = sequence;
    if (stream->monitor) {
        weir_monitor_set_catching_up(&catalog->monitors, stream->monitor, !is_done);
    }
}

static void refresh(weir_catalog *catalog, bool only_classes)
{
    weir_lazy_graphs_flush(&catalog->lazy, only_classes);
    size_t cursor = 0;
    for (const weir_stream *stream;
         catalog->has_unshown_facts && (stream = weir_table_next(&catalog->by_name, &cursor));) {
        if (stream->state && stream->state->reasoner) {
            weir_reasoner_show_facts(stream->state->reasoner);
        }
    }
    catalog->has_unshown_facts = false;
}

void weir_catalog_refresh_knowledge(weir_catalog *catalog)
{
    refresh(catalog, false);
}

void weir_catalog_refresh_classes(weir_catalog *catalog)
{
    const uint64_t version = weir_quad_store_loaded_version(catalog->knowledge);
    if (catalog->classes_version != version) {
        weir_arena arena = {0};
        weir_draft draft = {.store = catalog->knowledge, .commit = WEIR_PRESENT};
        weir_stored_view stored = weir_draft_view(&draft, WEIR_NO_TERM);
        weir_schema schema = weir_schema_of(&arena, &stored.view, NULL);
        catalog->has_implied_classes = weir_schema_implies_classes(&schema);
        catalog->classes_version = version;
        weir_arena_free(&arena);
    }
    refresh(catalog, !catalog->has_implied_classes && !catalog->census.has_met_axiom);
}

int weir_stream_compare(const void *a, const void *b)
{
    const weir_stream_id x = (*(weir_stream *const *)a)->id;
    const weir_stream_id y = (*(weir_stream *const *)b)->id;
    return (x > y) - (x < y);
}

typedef struct {
    weir_stream_id id;
    weir_stream *stream;
} listed;

static int compare_listed(const void *a, const void *b)
{
    const weir_stream_id x = ((const listed *)a)->id;
    const weir_stream_id y = ((const listed *)b)->id;
    return (x > y) - (x < y);
}

/* The ids are copied out, or among a million streams each comparison would wait for memory. */
weir_streams weir_catalog_list(const weir_catalog *catalog)
{
    WEIR_VECTOR(listed) order = {0};
    size_t cursor = 0;
    for (weir_stream *stream; (stream = weir_table_next(&catalog->by_name, &cursor));) {
        WEIR_PUSH(&order, (listed){stream->id, stream});
    }
    WEIR_SORT(&order, compare_listed);
    weir_streams all = {0};
    WEIR_EACH (each, &order) WEIR_PUSH(&all, each->stream);
    free(order.items);
    return all;
}

weir_stream *weir_catalog_create(weir_catalog *catalog, weir_slice name, weir_stream_id id)
{
    weir_stream *stream = weir_table_create_named(&catalog->by_name, name, sizeof *stream);
    stream->id = id;
    weir_table_add(&catalog->by_id, weir_hash_word(id), stream);
    return stream;
}

static weir_stream_state *create_state(weir_catalog *catalog, const weir_definition *definition)
{
    weir_stream_state *state = WEIR_NEW(weir_stream_state);
    weir_arena arena = {0};
    const weir_term name =
        weir_term_joined(&arena, WEIR_IRI, WEIR_SLICE(WEIR_STREAM_GRAPH), definition->name);
    state->twins =
        (weir_twins){.graphs = weir_name_is_own(definition->name) ? NULL : &catalog->lazy,
                     .graph_name = weir_hold(&catalog->dictionary, name)};
    weir_arena_free(&arena);
    if (definition->kind == WEIR_REASONER) {
        catalog->has_unshown_facts = true;
        state->reasoner = weir_reasoner_create(&definition->reasoning->core, &catalog->dictionary,
                                               catalog->knowledge, state->twins.graph_name);
    }
    return state;
}

static void free_state(weir_catalog *catalog, weir_stream_state *state)
{
    if (!state) return;
    weir_reasoner_destroy(state->reasoner);
    weir_twins_free(&state->twins);
    weir_dedupe_free(&state->dedupe);
    weir_release(&catalog->dictionary, state->twins.graph_name);
    free(state);
}

static void drop_holdings(weir_catalog *catalog, const weir_stream *stream)
{
    weir_arena arena = {0};
    const weir_holdings holdings = weir_holdings_of(&arena, catalog->knowledge, stream->name);
    const weir_graph all = weir_holdings_list(&holdings, &arena);
    weir_holdings_set(&holdings, &all, false);
    weir_arena_free(&arena);
}

/* The stream that its `to` names, or NULL. */
static weir_stream *target_of(const weir_catalog *catalog, const weir_definition *definition)
{
    return definition->output
               ? weir_table_find_named(&catalog->by_name, definition->output->to.name)
               : NULL;
}

static void note_change(weir_catalog *catalog, weir_stream *stream, bool is_started)
{
    const weir_definition *definition = stream->definition;
    const bool is_network = weir_definition_is_network(definition);
    catalog->version++;
    catalog->network_version += is_network || (stream->reader_count && catalog->in_network.count);
    if (is_network) {
        (is_started ? weir_streams_add : weir_streams_remove)(&catalog->in_network, stream);
    }
    if (weir_definition_expire(definition)) {
        (is_started ? weir_streams_add : weir_streams_remove)(&catalog->expiring, stream);
        catalog->next_expiry = 0;
    }
    if (weir_name_is_users(stream->name)) {
        catalog->counts[definition->kind] += is_started ? 1 : SIZE_MAX;
    }
}

void weir_catalog_start(weir_catalog *catalog, weir_stream *stream)
{
    const weir_definition *definition = stream->definition;
    note_change(catalog, stream, true);
    stream->generation = catalog->generation;
    if (weir_definition_query(definition)) {
        stream->windows =
            weir_query_windows_create(weir_definition_query(definition), &catalog->dictionary);
        weir_streams_add(&catalog->with_windows, stream);
    } else if (weir_definition_monitor(definition)) {
        weir_monitor_start(catalog, stream);
    } else if (definition->kind == WEIR_SUBSCRIPTION) {
        stream->entries = weir_allocate_zeroed(definition->from.count, sizeof *stream->entries);
    } else {
        stream->state = create_state(catalog, definition);
    }
    for (size_t i = 0; i < definition->from.count; i++) {
        weir_stream *source =
            weir_table_find_named(&catalog->by_name, definition->from.items[i].name);
        source->reader_count++;
        if (weir_definition_is_early(definition)) weir_streams_add(&source->early_readers, stream);
        if (stream->entries) {
            if (!source->subscriptions) source->subscriptions = weir_index_create();
            stream->entries[i] =
                weir_index_add(source->subscriptions,
                               weir_name_is_own(source->name) ? definition->output->home_filter
                                                              : definition->filter,
                               stream);
        } else if (!stream->monitor) {
            weir_streams_add(&source->window_readers, stream);
        }
    }
    weir_stream *target = target_of(catalog, definition);
    if (target) target->sender_count++;
    if (weir_definition_areas(definition)) weir_fences_start(&catalog->fences, catalog->knowledge);
}

void weir_catalog_stop(weir_catalog *catalog, weir_stream *stream)
{
    if (!stream->definition) return;
    note_change(catalog, stream, false);
    for (size_t i = 0; i < stream->definition->from.count; i++) {
        weir_stream *source =
            weir_table_find_named(&catalog->by_name, stream->definition->from.items[i].name);
        source->reader_count--;
        if (stream->entries) weir_index_remove(source->subscriptions, stream->entries[i]);
        if (!stream->entries) weir_streams_remove(&source->window_readers, stream);
        if (weir_definition_is_early(stream->definition)) {
            weir_streams_remove(&source->early_readers, stream);
        }
    }
    weir_stream *target = target_of(catalog, stream->definition);
    if (target) target->sender_count--;
    if (stream->monitor) weir_monitor_stop(&catalog->monitors, stream);
    if (stream->audience) weir_twins_free(&stream->audience->kept);
    if (stream->windows) weir_streams_remove(&catalog->with_windows, stream);
    weir_catalog_set_progress(catalog, stream, 0, true);
    weir_query_windows_destroy(stream->windows);
    stream->windows = NULL;
    if (stream->state && stream->state->has_holdings) drop_holdings(catalog, stream);
    free_state(catalog, stream->state);
    free(stream->entries);
    weir_definition_free(stream->definition);
    stream->state = NULL;
    stream->entries = NULL;
    stream->definition = NULL;
}

void weir_catalog_erase(weir_catalog *catalog, weir_stream *stream)
{
    assert(!stream->definition && stream->reader_count == 0 && stream->sender_count == 0);
    weir_table_remove_named(&catalog->by_name, stream);
    weir_table_remove(&catalog->by_id, weir_hash_word(stream->id), stream);
    if (stream->inlet) {
        weir_streams_remove(&catalog->with_inlets, stream);
        weir_inlet_free(stream->inlet);
        free(stream->inlet);
    }
    if (stream->marks) weir_marks_free(stream->marks);
    free(stream->marks);
    free(stream->mishaps);
    weir_index_destroy(stream->subscriptions);
    free(stream->window_readers.items);
    free(stream->early_readers.items);
    free(stream);
}
