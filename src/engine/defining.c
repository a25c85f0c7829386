#include "engine/defining.h"

#include <inttypes.h>

/* A definition as it would be after the change, and its place in the search for a cycle. */
typedef struct node {
    weir_slice name;
    const weir_definition *definition;
    size_t next_source;
    struct node *parent;
    enum { UNSEEN, ON_PATH, DONE } mark;
    unsigned positions;   /* The kinds that its events have, once it is done. */
    bool has_pairs;       /* Its events are those of a `near`. */
    bool has_far_events;  /* Some are other brokers', of which only the matches come. */
    bool has_made_events; /* Some of them were made by a definition. */
} node;

enum { PLANAR = 1, IN_DEGREES = 2, AS_WKT = 4 };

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

static void finish_node(const checker *self, node *done)
{
    const weir_definition *definition = done->definition;
    const weir_position_spec *own =
        definition->kind == WEIR_STREAM ? definition->stream->position : NULL;
    if (own) {
        done->positions = own->surface == WEIR_ON_PLANE   ? PLANAR
                          : own->paths[WEIR_POSITION_WKT] ? AS_WKT
                                                          : IN_DEGREES;
    }
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    done->has_pairs = monitor && monitor->near;
    done->has_far_events = weir_definition_is_network(definition) && !monitor &&
                           !weir_definition_translates(definition);
    done->has_made_events =
        definition->kind != WEIR_STREAM && !weir_definition_only_filters(definition);
    WEIR_EACH (name, &definition->from) {
        const node *source = weir_table_find_named(&self->nodes, name->name);
        done->positions |= source->positions;
        done->has_made_events |= source->has_made_events;
        done->has_far_events |= source->has_far_events && weir_definition_only_filters(definition);
        done->has_pairs |= source->has_pairs && weir_definition_only_filters(definition);
    }
    done->mark = DONE;
}

/* Walks from a definition to all that it reads, depth first. */
static weir_status check_sources(checker *self, node *start)
{
    for (node *at = start->mark == UNSEEN ? start : NULL; at;) {
        at->mark = ON_PATH;
        if (at->next_source == at->definition->from.count) {
            finish_node(self, at);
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

static weir_status check_early(checker *self, const weir_definition *definition)
{
    const weir_stream *old =
        self->is_config ? NULL : weir_catalog_find(self->catalog, definition->name);
    if (weir_definition_is_early(definition) && old && old->reader_count) {
        return weir_fail(self->error, WEIR_CONFLICT,
                         "`%s` is read by others, so it cannot be `early`", definition->name.data);
    }
    WEIR_EACH (name, &definition->from) {
        const weir_definition *source =
            ((node *)weir_table_find_named(&self->nodes, name->name))->definition;
        if (weir_definition_is_early(source)) {
            return weir_fail_at(self->error, name->position, WEIR_BAD_INPUT,
                                "`%s` is `early`, and no definition may see a part of an event "
                                "that it has not asked for",
                                source->name.data);
        }
        if (weir_definition_is_early(definition) && source->kind != WEIR_STREAM) {
            return weir_fail_at(
                self->error, name->position, WEIR_BAD_INPUT,
                "`early` needs a plain stream, where the parts arrive, and `%s` is a %s",
                source->name.data, weir_kind_name(source->kind));
        }
    }
    return WEIR_OK;
}

static weir_status check_positions(checker *self, const weir_definition *definition)
{
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    const weir_near_spec *near = monitor ? monitor->near : NULL;
    const weir_targets *areas = weir_definition_areas(definition);
    const unsigned positions =
        ((node *)weir_table_find_named(&self->nodes, definition->name))->positions;
    const weir_target *drawn = NULL; /* Any other area may be that of a reader. */
    for (size_t i = areas ? areas->count : 0; i-- > 0;) {
        if (areas->items[i].geometry) drawn = &areas->items[i];
    }
    if ((near || drawn) && !positions) {
        return weir_fail_at(self->error, near ? near->position : drawn->position, WEIR_BAD_INPUT,
                            "`%s` needs positions, and no stream that this reads has any; give one "
                            "`position: {lat: PATH, lon: PATH}` or `{x: PATH, y: PATH}`",
                            near ? "near" : "area");
    }
    for (size_t i = 0; areas && positions == IN_DEGREES && i < areas->count; i++) {
        const weir_target *area = &areas->items[i];
        if (!area->geometry || weir_geometry_is_in_degrees(area->geometry)) continue;
        return weir_fail_at(self->error, area->position, WEIR_BAD_INPUT,
                            "the positions are in degrees, and this is not; give each longitude "
                            "first, from -180 to 180");
    }
    const char *fault =
        !near ? NULL
        : positions & PLANAR && positions != PLANAR
            ? "`near` cannot measure between positions in degrees and on a plane"
        : !near->has_metric ? NULL
        : near->metric == WEIR_GEODESIC
            ? (positions == PLANAR
                   ? "`geodesic` needs positions in degrees, and these are on a plane"
                   : NULL)
        : positions & IN_DEGREES
            ? "these positions are in degrees, so the metric must be `geodesic`"
            : NULL;
    return fault ? weir_fail_at(self->error, near->position, WEIR_BAD_INPUT, "%s", fault) : WEIR_OK;
}

static weir_status check_monitor(checker *self, const weir_definition *definition)
{
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    if (!monitor || weir_monitor_is_silence(monitor)) return WEIR_OK;
    WEIR_EACH (name, &definition->from) {
        const node *source = weir_table_find_named(&self->nodes, name->name);
        const char *fault =
            source->has_pairs ? "is about pairs of twins, and changes are about one; give the "
                                "conditions to the `near` itself"
            : source->has_far_events
                ? "gets only what matches from other brokers, so a change could never end; give "
                  "this one the conditions and `scope: network`"
            : source->has_made_events && definition->output->has_since
                ? "has no twins whose past changes `since` could go through; use `weir backtest`"
                : NULL;
        if (fault) {
            return weir_fail_at(self->error, name->position, WEIR_BAD_INPUT, "`%s` %s",
                                name->name.data, fault);
        }
    }
    return WEIR_OK;
}

static weir_status check_target(checker *self, const weir_definition *definition)
{
    node *target;
    if (!definition->output || !definition->output->to.name.length) return WEIR_OK;
    WEIR_TRY(find_source(self, &definition->output->to, &target));
    if (target->definition->kind == WEIR_STREAM && weir_name_is_users(target->name)) {
        return WEIR_OK;
    }
    return weir_fail_at(self->error, definition->output->to.position, WEIR_BAD_INPUT,
                        "`to` needs a stream that can be published to, and `%s` is none",
                        target->name.data);
}

static bool is_implied(checker *self, weir_slice name)
{
    const weir_slice ending = WEIR_SLICE(WEIR_COMMANDS);
    if (!weir_slice_ends_with(name, ending)) return weir_slice_is(name, WEIR_DEAD_LETTERS);
    node *owner;
    return find_source(self, &(weir_source_name){.name = {name.data, name.length - ending.length}},
                       &owner) == WEIR_OK &&
           owner->definition->kind == WEIR_STREAM;
}

/* Other brokers' events keep their twins as this one's stream of that name does. */
static weir_definition *define_inflow(checker *self, weir_slice name)
{
    const weir_slice ending = WEIR_SLICE(WEIR_FROM_NETWORK);
    node *own = NULL;
    if (!weir_slice_ends_with(name, ending) ||
        find_source(self, &(weir_source_name){.name = {name.data, name.length - ending.length}},
                    &own) != WEIR_OK) {
        return NULL;
    }
    return weir_definition_own(name, own->definition->kind == WEIR_STREAM
                                         ? own->definition->stream->state
                                         : WEIR_STATE_NONE);
}

/* Any other name that is unknown is refused later, where it stands. */
static weir_status imply(checker *self, weir_slice name, weir_definitions *definitions)
{
    if (weir_table_find_named(&self->nodes, name) ||
        (!self->is_config && weir_catalog_find(self->catalog, name))) {
        return WEIR_OK;
    }
    weir_definition *implied = define_inflow(self, name);
    if (!implied && !is_implied(self, name)) return WEIR_OK;
    if (!implied) WEIR_TRY(weir_definition_implied(name, &implied, self->error));
    WEIR_PUSH(definitions, implied);
    add_node(self, implied);
    return WEIR_OK;
}

static weir_status check_all(checker *self, weir_defining *defining)
{
    weir_definitions *definitions = &defining->definitions;
    WEIR_EACH (definition, definitions) WEIR_TRY(check_name(self, *definition));
    for (size_t i = 0; i < definitions->count; i++) {
        const weir_definition *definition = definitions->items[i];
        WEIR_EACH (source, &definition->from) {
            WEIR_TRY(imply(self, source->name, definitions));
        }
        if (definition->output) {
            WEIR_TRY(imply(self, definition->output->to.name, definitions));
        }
    }
    WEIR_EACH (definition, definitions) {
        WEIR_TRY(check_sources(self, weir_table_find_named(&self->nodes, (*definition)->name)));
        if (defining->is_stored) continue; /* A config may since have changed what it names. */
        WEIR_TRY(check_target(self, *definition));
        WEIR_TRY(check_early(self, *definition));
        WEIR_TRY(check_positions(self, *definition));
        WEIR_TRY(check_monitor(self, *definition));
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

weir_status weir_define_check(const weir_catalog *catalog, weir_defining *defining, bool *changes,
                              weir_error *error)
{
    checker self = {.catalog = catalog, .is_config = defining->is_config, .error = error};
    self.nodes.arena = &self.arena;
    const weir_status status = check_all(&self, defining);
    weir_arena_free(&self.arena);
    *changes =
        status == WEIR_OK && would_change(catalog, &defining->definitions, defining->is_config);
    return status;
}

weir_status weir_define_check_room(const weir_catalog *catalog, const weir_definitions *definitions,
                                   const weir_limits *limits, weir_error *error)
{
    size_t subscription_count = catalog->counts[WEIR_SUBSCRIPTION];
    size_t stream_count = catalog->counts[WEIR_STREAM] + catalog->counts[WEIR_REASONER];
    WEIR_EACH (each, definitions) {
        const weir_slice name = (*each)->name;
        if (!weir_name_is_users(name) || weir_catalog_find(catalog, name)) continue;
        if ((*each)->kind == WEIR_SUBSCRIPTION) {
            if (++subscription_count <= limits->subscriptions) continue;
            return weir_fail_at(error, (*each)->position, WEIR_TOO_LARGE,
                                "`%s` would make over %" PRIu64
                                " subscriptions; remove some, or raise `limits.subscriptions`",
                                name.data, limits->subscriptions);
        }
        if (++stream_count <= limits->streams) continue;
        return weir_fail_at(error, (*each)->position, WEIR_TOO_LARGE,
                            "`%s` would make over %" PRIu64
                            " streams and reasoners; remove some, or raise `limits.streams`",
                            name.data, limits->streams);
    }
    return WEIR_OK;
}

/* Stopping one may leave its sources unread, so this goes round until none is left to stop. */
static void retire(weir_catalog *catalog, const weir_streams *former)
{
    for (bool stopped_any = true; stopped_any;) {
        stopped_any = false;
        for (size_t i = former->count; i-- > 0;) {
            weir_stream *stream = former->items[i];
            if (stream->is_from_config || !stream->definition || stream->reader_count ||
                stream->sender_count) {
                continue;
            }
            weir_catalog_stop(catalog, stream);
            stopped_any = true;
        }
    }
}

void weir_define_apply(weir_catalog *catalog, weir_defining *defining, bool has_past)
{
    const bool is_config = defining->is_config;
    weir_streams former = is_config ? weir_catalog_list(catalog) : (weir_streams){0};
    size_t former_count = 0;
    WEIR_EACH (stream, &former) {
        if ((*stream)->is_from_config) former.items[former_count++] = *stream;
        (*stream)->is_from_config = false;
    }
    former.count = former_count;

    weir_streams changed = {0};
    WEIR_EACH (definition, &defining->definitions) {
        weir_stream *stream = weir_table_find_named(&catalog->by_name, (*definition)->name);
        const bool is_new = !stream || defining->is_stored;
        if (!stream) stream = weir_catalog_create(catalog, (*definition)->name, ++catalog->last_id);
        stream->is_from_config = is_config;
        if (stream->definition && weir_definition_equal(stream->definition, *definition)) continue;
        weir_catalog_stop(catalog, stream);
        stream->definition = *definition;
        *definition = NULL;
        stream->is_changed = true;
        stream->reset_count += !is_new;
        WEIR_PUSH(&changed, stream);
    }
    bool is_any_read = false;
    WEIR_EACH (stream, &changed) is_any_read |= (*stream)->reader_count > 0;
    WEIR_EACH (stream, &changed) {
        const weir_output_spec *output = (*stream)->definition->output;
        weir_catalog_start(catalog, *stream);
        weir_catalog_set_progress(catalog, *stream, 0, !(has_past && output && output->has_since));
    }
    if (is_any_read) weir_monitors_rewire(catalog);
    WEIR_EACH (stream, &changed) (*stream)->is_changed = false;
    retire(catalog, &former);
    free(changed.items);
    free(former.items);
}

weir_status weir_remove_check(const weir_catalog *catalog, const weir_stream *stream,
                              weir_error *error)
{
    if (weir_name_is_reserved(stream->name) ||
        weir_slice_starts_with(stream->name, WEIR_SLICE(WEIR_OUTBOX))) {
        return weir_fail(error, WEIR_CONFLICT, "`%s` is weir's own", stream->name.data);
    }
    if (stream->is_from_config) return refuse_locked(stream, error);
    size_t cursor = 0;
    for (const weir_stream *other; (stream->reader_count || stream->sender_count) &&
                                   (other = weir_table_next(&catalog->by_name, &cursor));) {
        const weir_definition *definition = other->definition;
        if (!definition) continue;
        const bool sends =
            definition->output && weir_slice_equal(definition->output->to.name, stream->name);
        if (!sends && !weir_definition_reads(definition, stream->name)) continue;
        return weir_fail(error, WEIR_CONFLICT, "the %s `%s` %s `%s`; remove that first",
                         weir_kind_name(definition->kind), other->name.data,
                         sends ? "sends to" : "reads", stream->name.data);
    }
    return WEIR_OK;
}
