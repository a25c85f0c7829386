#include "cluster/fitness.h"

#include "rdf/vocabulary.h"

typedef struct {
    weir_arena arena;
    weir_table all; /* The definitions as they would be, by name. */
    weir_definitions reasoners;
    weir_error *error;
} checker;

weir_need weir_definition_need(const weir_definition *definition)
{
    if (definition->kind != WEIR_SUBSCRIPTION) return WEIR_NEEDS_NOTHING;
    const weir_filter *filter = definition->filter;
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    if ((filter->where && filter->where->reads_graphs) ||
        weir_filter_targets(filter, WEIR_CHECK_CONTAINING)->count) {
        return WEIR_NEEDS_TWINS;
    }
    return filter->types.count || (monitor && monitor->near && monitor->near->watchers.types.count)
               ? WEIR_NEEDS_CLASSES
               : WEIR_NEEDS_NOTHING;
}

bool weir_definition_crosses_keys(const weir_definition *definition)
{
    if (definition->kind != WEIR_REASONER) {
        return definition->output && definition->output->to.name.length;
    }
    const weir_reasoning_spec *spec = definition->reasoning;
    return spec->by || spec->has_one_group || spec->key;
}

static weir_status refuse(const checker *self, const weir_definition *definition, const char *why)
{
    return weir_fail_at(self->error, definition->position, WEIR_BAD_INPUT,
                        "the %s `%s` cannot run in a cluster: %s", weir_kind_name(definition->kind),
                        definition->name.data, why);
}

/* ---- By itself */

static const char *fault_of(const weir_definition *definition)
{
    static const char *const keeps_all = "with `state: all`, each node would have only a part";
    if (definition->kind == WEIR_REASONER) {
        return definition->reasoning->keeps_all ? keeps_all : NULL;
    }
    if (definition->kind == WEIR_STREAM) {
        const weir_stream_spec *spec = definition->stream;
        return spec->state == WEIR_STATE_ALL ? keeps_all
               : weir_boundary_cuts_triples(spec->framing.boundary)
                   ? "its `boundary` runs across messages, which may come to different nodes"
               : spec->framing.is_epcis ? "with `format: epcis`, each node would know only a part "
                                          "of what is packed in what"
                                        : NULL;
    }
    const weir_output_spec *output = definition->output;
    return !output               ? NULL
           : output->query       ? "the windows of a `query` need all keys in one order"
           : output->has_since   ? "`since` needs the past in one log"
           : output->is_early    ? "`early` needs the parts of an event on one node"
           : output->home_filter ? "`scope: network` needs peers, which a cluster cannot have"
                                 : NULL;
}

/* ---- With the reasoners */

/* Itself and what it reads, each once. With `for_states`, only as far as its events come as they
 * are, or as the changes of a monitor. */
static weir_definitions upstream_of(checker *self, weir_definition *start, bool for_states)
{
    weir_definitions found = {0};
    weir_table seen = {.arena = &self->arena};
    WEIR_ARENA_PUSH(&self->arena, &found, start);
    for (size_t i = 0; i < found.count; i++) {
        const weir_definition *each = found.items[i];
        if (i && for_states &&
            (each->kind != WEIR_SUBSCRIPTION || weir_definition_translates(each))) {
            continue;
        }
        WEIR_EACH (name, &each->from) {
            weir_definition *source = weir_table_find_named(&self->all, name->name);
            if (!source || weir_table_find_named(&seen, source->name)) continue;
            weir_table_add_named(&seen, source);
            WEIR_ARENA_PUSH(&self->arena, &found, source);
        }
    }
    return found;
}

static bool may_derive(const weir_definition *reasoner, const weir_filter_name *name)
{
    const weir_term type = weir_vocabulary->type;
    if (!name->is_class && weir_term_equal(name->term, type)) {
        return false; /* Its classes follow. */
    }
    WEIR_EACH (rule, &reasoner->reasoning->core.rules.rules) {
        WEIR_EACH (head, &rule->heads) {
            const weir_term predicate = head->at[WEIR_PREDICATE].constant;
            const weir_term object = head->at[WEIR_OBJECT].constant;
            if (!predicate || !name->term ||
                (name->is_class ? weir_term_equal(predicate, type) &&
                                      (!object || weir_term_equal(object, name->term))
                                : weir_term_equal(predicate, name->term))) {
                return true;
            }
        }
    }
    return false;
}

static bool is_among(const weir_definitions *all, const weir_definition *wanted)
{
    WEIR_EACH (each, all) {
        if (*each == wanted) return true;
    }
    return false;
}

static bool may_derive_any(const weir_definition *reasoner, const weir_terms *classes)
{
    WEIR_EACH (each, classes) {
        if (may_derive(reasoner, &(weir_filter_name){*each, true, true})) return true;
    }
    return false;
}

/* A twin's own facts are with it if they follow from its own events, by its own key; others' never
 * are. */
static bool looks_for_facts(checker *self, weir_definition *subscription,
                            const weir_definition *reasoner)
{
    const weir_filter *filter = subscription->filter;
    const weir_monitor_spec *monitor = weir_definition_monitor(subscription);
    if (!reasoner->reasoning->core.shows_facts) return false;
    const weir_filter_names names = weir_definition_need(subscription) == WEIR_NEEDS_TWINS
                                        ? weir_filter_list_names(&self->arena, filter)
                                        : (weir_filter_names){0};
    WEIR_EACH (name, &names) {
        if (!name->is_in_event && may_derive(reasoner, name)) return true;
    }
    if (!may_derive_any(reasoner, &filter->types) &&
        !(monitor && monitor->near && may_derive_any(reasoner, &monitor->near->watchers.types))) {
        return false;
    }
    const weir_definitions upstream = upstream_of(self, subscription, false);
    bool has_same_keys = !weir_definition_crosses_keys(reasoner);
    WEIR_EACH (name, &reasoner->from) {
        has_same_keys &= is_among(&upstream, weir_table_find_named(&self->all, name->name));
    }
    return !has_same_keys && !is_among(&upstream, reasoner);
}

static weir_status check_subscription(checker *self, weir_definition *subscription)
{
    if (subscription->kind != WEIR_SUBSCRIPTION || !self->reasoners.count) return WEIR_OK;
    const weir_definitions judged = weir_definition_monitor(subscription)
                                        ? upstream_of(self, subscription, true)
                                        : (weir_definitions){0};
    WEIR_EACH (each, &self->reasoners) {
        const char *name = (*each)->name.data;
        if (weir_definition_crosses_keys(*each) && is_among(&judged, *each)) {
            return refuse(
                self, subscription,
                weir_arena_format(&self->arena,
                                  "it follows the keys of `%s`, whose `by` or `key` spreads each "
                                  "over several nodes; send that `to` a stream, and follow that",
                                  name)
                    .data);
        }
        if (looks_for_facts(self, subscription, *each)) {
            return refuse(
                self, subscription,
                weir_arena_format(&self->arena,
                                  "it seeks in the knowledge what `%s` derives, of which each node "
                                  "has only a part; send that `to` a stream, and give the reasoner "
                                  "`state: none`",
                                  name)
                    .data);
        }
    }
    return WEIR_OK;
}

static void add(checker *self, weir_definition *definition)
{
    if (!definition || weir_table_find_named(&self->all, definition->name)) return;
    weir_table_add_named(&self->all, definition);
    if (definition->kind == WEIR_REASONER) {
        WEIR_ARENA_PUSH(&self->arena, &self->reasoners, definition);
    }
}

/* Most subscriptions need no look at the other definitions, of which there may be very many. */
static weir_status check(checker *self, const weir_catalog *catalog, const weir_defining *defining)
{
    bool is_read = defining->is_config;
    bool reads = false;
    WEIR_EACH (each, &defining->definitions) {
        if (fault_of(*each)) return refuse(self, *each, fault_of(*each));
        const weir_stream *old = weir_catalog_find(catalog, (*each)->name);
        is_read |= (*each)->kind == WEIR_REASONER || (old && old->reader_count);
        reads |= (*each)->kind == WEIR_SUBSCRIPTION &&
                 (weir_definition_monitor(*each) || weir_definition_need(*each));
    }
    if (!is_read && !reads) return WEIR_OK;
    WEIR_EACH (each, &defining->definitions) add(self, *each);
    size_t cursor = 0;
    for (const weir_stream *stream; (stream = weir_table_next(&catalog->by_name, &cursor));) {
        if (!defining->is_config || !stream->is_from_config) add(self, stream->definition);
    }
    WEIR_EACH (each, &defining->definitions) WEIR_TRY(check_subscription(self, *each));
    cursor = 0;
    for (weir_definition *each; is_read && (each = weir_table_next(&self->all, &cursor));) {
        WEIR_TRY(check_subscription(self, each));
    }
    return WEIR_OK;
}

weir_status weir_check_fit_for_cluster(const weir_catalog *catalog, const weir_defining *defining,
                                       weir_error *error)
{
    checker self = {.error = error};
    self.all.arena = &self.arena;
    const weir_status status = check(&self, catalog, defining);
    weir_arena_free(&self.arena);
    return status;
}
