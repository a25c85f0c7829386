#include "engine/defining.h"

/* A definition as it would be after the change, and its place in the search for a cycle. */
typedef struct node {
    weir_slice name;
    const weir_definition *definition;
    size_t next_source;
    struct node *parent;
    enum { UNSEEN, ON_PATH, DONE } mark;
} node;

typedef struct {
    const weir_catalog *catalog;
    bool is_config;
    weir_arena arena;
    weir_table nodes;
    weir_error *error;
} checker;

static node *add_node(checker *self, const weir_definition *definition)
{
    node *added = WEIR_ARENA_NEW(&self->arena, node);
    added->name = definition->name;
    added->definition = definition;
    weir_table_add_named(&self->nodes, added);
    return added;
}

static weir_status refuse_locked(const weir_stream *stream, weir_error *error)
{
    return weir_fail(error, WEIR_CONFLICT,
                     "the %s `%s` comes from the config file; change it there",
                     weir_kind_name(stream->definition->kind), stream->name.data);
}

static weir_status check_name(checker *self, const weir_definition *definition)
{
    const node *twin = weir_table_find_named(&self->nodes, definition->name);
    const weir_stream *old =
        self->is_config ? NULL : weir_catalog_find(self->catalog, definition->name);
    const weir_definition *rival = twin ? twin->definition : old ? old->definition : NULL;
    if (old && old->is_from_config) return refuse_locked(old, self->error);
    if (twin || (rival && rival->kind != definition->kind)) {
        return weir_fail_at(
            self->error, definition->position, WEIR_CONFLICT,
            "`%s` is already the name of a %s; streams, subscriptions and reasoners "
            "share one set of names",
            definition->name.data, weir_kind_name(rival->kind));
    }
    add_node(self, definition);
    return WEIR_OK;
}

static weir_status find_source(checker *self, const weir_source_name *source, node **found)
{
    *found = weir_table_find_named(&self->nodes, source->name);
    if (*found) return WEIR_OK;
    weir_stream *stream;
    if (weir_catalog_get(self->catalog, source->name, &stream, self->error) == WEIR_OK &&
        (!self->is_config || stream == self->catalog->rejects)) {
        *found = add_node(self, stream->definition);
        return WEIR_OK;
    }
    if (self->is_config) {
        weir_suggestion suggestion = {.typed = source->name};
        size_t cursor = 0;
        for (const node *other; (other = weir_table_next(&self->nodes, &cursor));) {
            weir_suggestion_offer(&suggestion, other->name);
        }
        weir_error_set(self->error, WEIR_NOWHERE, WEIR_BAD_INPUT,
                       "the config has no stream `%.*s`%s", WEIR_SHOW(source->name),
                       weir_suggestion_phrase(&suggestion));
    }
    self->error->position = source->position;
    return self->error->status = WEIR_BAD_INPUT;
}

/* Walks from a definition to all that it reads, depth first. */
static weir_status check_sources(checker *self, node *start)
{
    for (node *at = start->mark == UNSEEN ? start : NULL; at;) {
        at->mark = ON_PATH;
        if (at->next_source == at->definition->from.count) {
            at->mark = DONE;
            at = at->parent;
            continue;
        }
        node *source;
        WEIR_TRY(find_source(self, &at->definition->from.items[at->next_source++], &source));
        if (source->mark == ON_PATH) {
            return weir_fail_at(
                self->error, start->definition->from.items[start->next_source - 1].position,
                WEIR_BAD_INPUT,
                "`from` goes round in a cycle: `%s` reads `%s`, which leads back to it",
                at->name.data, source->name.data);
        }
        if (source->mark == DONE) continue;
        source->parent = at;
        at = source;
    }
    return WEIR_OK;
}

static weir_status check_all(checker *self, const weir_definitions *definitions)
{
    WEIR_EACH (definition, definitions) WEIR_TRY(check_name(self, *definition));
    WEIR_EACH (definition, definitions) {
        WEIR_TRY(check_sources(self, weir_table_find_named(&self->nodes, (*definition)->name)));
    }
    return WEIR_OK;
}

static bool would_change(const weir_catalog *catalog, const weir_definitions *definitions,
                         bool is_config)
{
    WEIR_EACH (definition, definitions) {
        const weir_stream *old = weir_catalog_find(catalog, (*definition)->name);
        if (!old || old->is_from_config != is_config ||
            !weir_definition_equal(old->definition, *definition)) {
            return true;
        }
    }
    size_t from_config_count = 0;
    size_t cursor = 0;
    for (const weir_stream *each;
         is_config && (each = weir_table_next(&catalog->by_name, &cursor));) {
        from_config_count += each->is_from_config;
    }
    return from_config_count > definitions->count;
}

weir_status weir_define_check(const weir_catalog *catalog, const weir_definitions *definitions,
                              bool is_config, bool *changes, weir_error *error)
{
    checker self = {.catalog = catalog, .is_config = is_config, .error = error};
    self.nodes.arena = &self.arena;
    const weir_status status = check_all(&self, definitions);
    weir_arena_free(&self.arena);
    *changes = status == WEIR_OK && would_change(catalog, definitions, is_config);
    return status;
}

/* Stopping one may leave its sources unread, so this goes round until none is left to stop. */
static void retire(weir_catalog *catalog, const weir_streams *former)
{
    for (bool stopped_any = true; stopped_any;) {
        stopped_any = false;
        for (size_t i = former->count; i-- > 0;) {
            weir_stream *stream = former->items[i];
            if (stream->is_from_config || !stream->definition || stream->reader_count) continue;
            weir_catalog_stop(catalog, stream);
            stopped_any = true;
        }
    }
}

void weir_define_apply(weir_catalog *catalog, weir_definitions *definitions, bool is_config)
{
    weir_streams former = is_config ? weir_catalog_list(catalog) : (weir_streams){0};
    size_t former_count = 0;
    WEIR_EACH (stream, &former) {
        if ((*stream)->is_from_config) former.items[former_count++] = *stream;
        (*stream)->is_from_config = false;
    }
    former.count = former_count;

    weir_streams changed = {0};
    WEIR_EACH (definition, definitions) {
        weir_stream *stream = weir_table_find_named(&catalog->by_name, (*definition)->name);
        if (!stream) stream = weir_catalog_create(catalog, (*definition)->name, ++catalog->last_id);
        stream->is_from_config = is_config;
        if (stream->definition && weir_definition_equal(stream->definition, *definition)) continue;
        weir_catalog_stop(catalog, stream);
        stream->definition = *definition;
        *definition = NULL;
        WEIR_PUSH(&changed, stream);
    }
    WEIR_EACH (stream, &changed) weir_catalog_start(catalog, *stream);
    retire(catalog, &former);
    free(changed.items);
    free(former.items);
}

weir_status weir_remove_check(const weir_catalog *catalog, const weir_stream *stream,
                              weir_error *error)
{
    if (stream == catalog->rejects) {
        return weir_fail(error, WEIR_CONFLICT, "`" WEIR_REJECTS "` is weir's own");
    }
    if (stream->is_from_config) return refuse_locked(stream, error);
    size_t cursor = 0;
    for (const weir_stream *other;
         stream->reader_count && (other = weir_table_next(&catalog->by_name, &cursor));) {
        if (!other->definition) continue;
        WEIR_EACH (source, &other->definition->from) {
            if (!weir_slice_equal(source->name, stream->name)) continue;
            return weir_fail(error, WEIR_CONFLICT, "the %s `%s` reads `%s`; remove that first",
                             weir_kind_name(other->definition->kind), other->name.data,
                             stream->name.data);
        }
    }
    return WEIR_OK;
}
