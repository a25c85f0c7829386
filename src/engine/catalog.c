#include "engine/catalog.h"

#include <assert.h>

#include "rdf/vocabulary.h"

void weir_catalog_init(weir_catalog *catalog)
{
    *catalog = (weir_catalog){0};
    catalog->knowledge = catalog->lazy.store = weir_quad_store_create(&catalog->dictionary);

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
    WEIR_EACH (stream, &all) weir_catalog_stop(catalog, *stream);
    WEIR_EACH (stream, &all) weir_catalog_erase(catalog, *stream);
    free(all.items);
    weir_table_free(&catalog->by_name);
    weir_table_free(&catalog->by_id);
    free(catalog->lazy.stale.items);
    weir_quad_store_destroy(catalog->knowledge);
    weir_dictionary_free(&catalog->dictionary);
}

weir_stream *weir_catalog_find(const weir_catalog *catalog, weir_slice name)
{
    weir_stream *stream = weir_table_find_named(&catalog->by_name, name);
    return stream && stream->definition ? stream : NULL;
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

weir_status weir_stream_check_publishable(const weir_catalog *catalog, const weir_stream *stream,
                                          weir_error *error)
{
    const weir_definition *definition = stream->definition;
    if (stream == catalog->rejects) {
        return weir_fail(error, WEIR_CONFLICT, "only weir itself publishes to `" WEIR_REJECTS "`");
    }
    if (definition->kind == WEIR_STREAM) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "`%s` is a %s; publish to the stream that it reads, `%s`", stream->name.data,
                     weir_kind_name(definition->kind), definition->from.items[0].name.data);
}

void weir_catalog_refresh_knowledge(weir_catalog *catalog)
{
    weir_lazy_graphs_flush(&catalog->lazy);
    size_t cursor = 0;
    for (const weir_stream *stream;
         catalog->has_unshown_facts && (stream = weir_table_next(&catalog->by_name, &cursor));) {
        if (stream->state && stream->state->reasoner) {
            weir_reasoner_show_facts(stream->state->reasoner);
        }
    }
    catalog->has_unshown_facts = false;
}

int weir_stream_compare(const void *a, const void *b)
{
    const weir_stream_id x = (*(weir_stream *const *)a)->id;
    const weir_stream_id y = (*(weir_stream *const *)b)->id;
    return (x > y) - (x < y);
}

weir_streams weir_catalog_list(const weir_catalog *catalog)
{
    weir_streams all = {0};
    size_t cursor = 0;
    for (weir_stream *stream; (stream = weir_table_next(&catalog->by_name, &cursor));) {
        WEIR_PUSH(&all, stream);
    }
    WEIR_SORT(&all, weir_stream_compare);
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
        weir_term_joined(&arena, WEIR_IRI, WEIR_SLICE(WEIR_OWN "stream:"), definition->name);
    state->twins =
        (weir_twins){.graphs = &catalog->lazy, .graph_name = weir_hold(&catalog->dictionary, name)};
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

void weir_catalog_start(weir_catalog *catalog, weir_stream *stream)
{
    const weir_definition *definition = stream->definition;
    if (definition->kind == WEIR_SUBSCRIPTION) {
        stream->entries = weir_allocate_zeroed(definition->from.count, sizeof *stream->entries);
    } else {
        stream->state = create_state(catalog, definition);
    }
    for (size_t i = 0; i < definition->from.count; i++) {
        weir_stream *source =
            weir_table_find_named(&catalog->by_name, definition->from.items[i].name);
        source->reader_count++;
        if (stream->entries) {
            if (!source->subscriptions) source->subscriptions = weir_index_create();
            stream->entries[i] = weir_index_add(source->subscriptions, definition->filter, stream);
        } else {
            WEIR_PUSH(&source->reasoners, stream);
            WEIR_SORT(&source->reasoners, weir_stream_compare);
        }
    }
}

void weir_catalog_stop(weir_catalog *catalog, weir_stream *stream)
{
    if (!stream->definition) return;
    for (size_t i = 0; i < stream->definition->from.count; i++) {
        weir_stream *source =
            weir_table_find_named(&catalog->by_name, stream->definition->from.items[i].name);
        source->reader_count--;
        if (stream->entries) weir_index_remove(source->subscriptions, stream->entries[i]);
        size_t kept = 0;
        WEIR_EACH (reasoner, &source->reasoners) {
            if (*reasoner != stream) source->reasoners.items[kept++] = *reasoner;
        }
        source->reasoners.count = kept;
    }
    free_state(catalog, stream->state);
    free(stream->entries);
    weir_definition_free(stream->definition);
    stream->state = NULL;
    stream->entries = NULL;
    stream->definition = NULL;
}

void weir_catalog_erase(weir_catalog *catalog, weir_stream *stream)
{
    assert(!stream->definition && stream->reader_count == 0);
    weir_table_remove_named(&catalog->by_name, stream);
    weir_table_remove(&catalog->by_id, weir_hash_word(stream->id), stream);
    weir_index_destroy(stream->subscriptions);
    free(stream->reasoners.items);
    free(stream);
}
