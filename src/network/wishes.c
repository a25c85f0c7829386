/* Works out what each subscription with `scope: network` asks of each other broker. */
#include "network/wishes.h"

#include "match/resolution.h"
#include "network/sites.h"
#include "syntax/json.h"

/* One subscription. */
typedef struct {
    weir_network *network;
    weir_arena *arena;
    weir_gazetteer *gazetteer;
} planner;

static weir_resolution resolve_things(const planner *self, const weir_targets *things)
{
    weir_targets facets[WEIR_FACET_COUNT] = {[WEIR_ITS_TAGS] = *things};
    return weir_resolve_targets(self->gazetteer, &(weir_filter){.facets = facets});
}

/* As far as it fits, what they stand for here, since the other may have no ontology. */
static void list_contents(const planner *self, const weir_targets *contents, weir_listing *held)
{
    const weir_resolution found = resolve_things(self, contents);
    WEIR_EACH (each, &found.classes) weir_list_iri(self->arena, held, *each);
    WEIR_EACH (each, &found.patterns) weir_list_text(self->arena, held, each->text);
    WEIR_EACH (each, &found.tags) weir_list_iri(self->arena, held, *each);
    WEIR_EACH (each, contents) WEIR_ARENA_PUSH(self->arena, &held->texts, each->text);
}

/* A monitor must see each event of its keys, to know when one no longer matches. */
static weir_slice travelling_conditions(const planner *self, const weir_definition *definition,
                                        const weir_tree *fields)
{
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    const bool gives_rows = weir_filter_verdict_width(definition->filter) > 0;
    weir_buffer rest = {.arena = self->arena};
    weir_slice names = weir_slice_of(!monitor        ? "key source kind type if where shape"
                                     : monitor->near ? ""
                                                     : "key");
    while (names.length) {
        const weir_slice name =
            weir_arena_copy(self->gazetteer->arena, weir_slice_split(&names, ' '));
        const weir_tree *field = weir_tree_get(fields, name.data);
        if (!field || (!gives_rows && weir_slice_is(name, "shape"))) continue;
        weir_put_format(&rest, ",\"%s\":", name.data);
        weir_put_tree(&rest, field);
    }
    const weir_targets *contents = weir_filter_targets(definition->filter, WEIR_CHECK_CONTAINING);
    weir_listing held = {0};
    if (!monitor) list_contents(self, contents, &held);
    WEIR_EACH (text, &held.texts) {
        weir_put_text(&rest, text == held.texts.items ? ",\"containing\":[" : ",");
        weir_put_json_string(&rest, *text);
    }
    if (held.texts.count) weir_put_char(&rest, ']');
    return weir_buffer_slice(&rest);
}

static void set_tags(const planner *self, const weir_resolution *resolution, weir_demand *demand)
{
    weir_listing tags = {.is_too_long = resolution->patterns.count > WEIR_LISTED_MAX};
    WEIR_EACH (each, &resolution->classes) weir_list_iri(self->arena, &tags, *each);
    WEIR_EACH (each, &resolution->tags) weir_list_iri(self->arena, &tags, *each);
    demand->takes_any_tag = !resolution->has_object || tags.is_too_long;
    if (demand->takes_any_tag) return;
    demand->tags = tags.texts;
    WEIR_SORT(&demand->tags, weir_slice_order);
    WEIR_EACH (each, &resolution->patterns) {
        weir_tag_pattern copy;
        weir_tag_pattern_read(self->arena, weir_arena_copy(self->arena, each->text), &copy,
                              &(weir_error){0});
        WEIR_ARENA_PUSH(self->arena, &demand->patterns, copy);
    }
}

static weir_demand *make_demand(const planner *self, const weir_stream *subscription)
{
    const weir_definition *definition = subscription->definition;
    weir_demand *demand = WEIR_ARENA_NEW(self->arena, weir_demand);
    demand->fields = weir_stored_tree(self->arena, weir_arena_copy(self->arena, definition->text));
    demand->subscription = subscription->id;
    demand->prefixes = weir_arena_copy(self->arena, definition->prefixes);
    demand->verdict = weir_definition_verdict(definition);
    demand->rest = travelling_conditions(self, definition, demand->fields);
    const weir_resolution things = resolve_things(
        self, subscription->monitor ? &(weir_targets){0}
                                    : weir_filter_targets(definition->filter, WEIR_CHECK_OBJECT));
    set_tags(self, &things, demand);
    return demand;
}

static void plan(const planner *self, const weir_stream *subscription)
{
    const weir_demand *demand = make_demand(self, subscription);
    if (!demand->takes_any_tag && !demand->tags.count && !demand->patterns.count) return;
    const weir_listing *sites =
        weir_sites_of(self->network, self->gazetteer, subscription, demand->fields);
    for (size_t i = 0; i < self->network->remotes.count; i++) {
        weir_remote *remote = self->network->remotes.items[i];
        if (!sites[i].is_too_long && !sites[i].texts.count) continue;
        WEIR_EACH (source, &subscription->definition->from) {
            if (weir_name_is_own(source->name) || !weir_remote_has_stream(remote, source->name)) {
                continue;
            }
            weir_wish *wish = WEIR_ARENA_NEW(self->arena, weir_wish);
            *wish = (weir_wish){.demand = demand,
                                .stream = weir_arena_copy(self->arena, source->name),
                                .takes_any_place = sites[i].is_too_long,
                                .places = sites[i].texts};
            WEIR_ARENA_PUSH(self->arena, &remote->wishes, wish);
        }
    }
}

bool weir_wishes_renew(weir_network *network)
{
    const weir_catalog *catalog = &network->engine->catalog;
    const uint64_t knowledge = weir_lexicon_version(catalog->lexicon);
    if (!network->must_plan && network->planned_version == catalog->network_version &&
        (network->planned_knowledge == knowledge || !catalog->in_network.count)) {
        return false;
    }
    if (network->must_plan || network->planned_knowledge != knowledge ||
        network->sites.count > 2 * catalog->in_network.count) {
        weir_sites_forget(network);
    }
    network->planned_version = catalog->network_version;
    network->planned_knowledge = knowledge;
    network->must_plan = false;
    network->must_list_feeds = true;
    weir_arena_free(&network->plan);
    WEIR_EACH (remote, &network->remotes) memset(&(*remote)->wishes, 0, sizeof(*remote)->wishes);
    for (size_t i = 0; network->remotes.count && i < catalog->in_network.count; i++) {
        weir_arena scratch = {0};
        weir_gazetteer gazetteer = weir_catalog_gazetteer(catalog, &scratch);
        plan(&(planner){network, &network->plan, &gazetteer}, catalog->in_network.items[i]);
        weir_arena_free(&scratch);
    }
    WEIR_EACH (remote, &network->remotes) weir_wishes_settle(&network->plan, *remote);
    return true;
}
