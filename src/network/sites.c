#include "network/sites.h"

#include "match/resolution.h"
#include "network/wishes.h"
#include "rdf/vocabulary.h"
#include "space/wkt.h"
#include "syntax/json.h"

typedef struct {
    weir_slice question;
    weir_listing *by_remote;
} answer;

typedef struct {
    weir_arena *arena;
    weir_gazetteer *gazetteer;
    const weir_ontology *ontology;
    weir_resolution resolution;
    bool is_located, is_epcis; /* Some stream that it reads. */
    weir_listing common;       /* What any broker may report: fences, and readers of no broker. */
    weir_listing whole;        /* For a broker that the knowledge does not know. */
    bool knows_whole;
} planner;

void weir_list_text(weir_arena *arena, weir_listing *self, weir_slice text)
{
    self->size += text.length;
    self->is_too_long |= self->texts.count == WEIR_LISTED_MAX || self->size > WEIR_LISTED_BYTES_MAX;
    if (!self->is_too_long) WEIR_ARENA_PUSH(arena, &self->texts, weir_arena_copy(arena, text));
}

void weir_list_iri(weir_arena *arena, weir_listing *self, weir_term term)
{
    if (!weir_term_is(term, WEIR_IRI) || self->is_too_long) return;
    const weir_slice iri = weir_node_text(term);
    weir_list_text(arena, self, weir_arena_format(arena, "<%.*s>", (int)iri.length, iri.data));
}

/* A read may give its reader by any of its names. One that `area` would take for an IRI or a
 * geometry cannot be listed. */
static void list_readers(const planner *self, weir_listing *into, const weir_terms *readers)
{
    for (size_t i = 0; i < readers->count && !into->is_too_long; i++) {
        weir_profile profile = {0};
        weir_list_iri(self->arena, into, readers->items[i]);
        weir_term_set_add(self->gazetteer->arena, &profile.kinds, readers->items[i]);
        const weir_slices *names = weir_profile_names(self->ontology, &profile);
        WEIR_EACH (name, names) {
            into->is_too_long |=
                weir_looks_like_wkt(*name) ||
                (memchr(name->data, ':', name->length) && !memchr(name->data, ' ', name->length));
            weir_list_text(self->arena, into, *name);
        }
    }
}

static void list_fence(const planner *self, weir_listing *into, weir_slice wkt)
{
    weir_geometry *geometry;
    if (weir_geometry_read(wkt, &geometry, &(weir_error){0}) != WEIR_OK) return;
    const weir_box box = weir_geometry_box(geometry);
    into->is_too_long |=
        box.low.x >= box.high.x || box.low.y >= box.high.y || !weir_looks_like_wkt(wkt);
    weir_list_text(self->arena, into, wkt);
    weir_geometry_free(geometry);
}

static void list_fences(planner *self, const weir_tree *area)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_terms *places = &self->resolution.within.terms;
    WEIR_EACH_ITEM (item, area) {
        if (weir_looks_like_wkt(item->text)) list_fence(self, &self->common, item->text);
    }
    for (size_t i = 0; i < places->count && !self->common.is_too_long; i++) {
        weir_term_set nodes = {0};
        const weir_term place = places->items[i];
        weir_term_set_add(self->gazetteer->arena, &nodes, place);
        weir_ontology_collect(self->ontology, weir_triple(place, known->has_geometry, 0), &nodes);
        weir_ontology_collect(self->ontology, weir_triple(place, known->has_default_geometry, 0),
                              &nodes);
        WEIR_EACH (node, &nodes.terms) {
            const weir_terms texts =
                weir_ontology_find(self->ontology, weir_triple(*node, known->as_wkt, 0));
            WEIR_EACH (text, &texts) {
                list_fence(self, &self->common, weir_term_text_in(self->arena, *text));
            }
        }
    }
}

/* A broker's own readers among those that are sought, from whichever list is the shorter. */
static weir_terms readers_at(const planner *self, weir_term broker)
{
    const weir_terms *sought = &self->resolution.readers;
    const weir_quad like = weir_triple(broker, weir_vocabulary->has_reader, 0);
    weir_view *view = self->ontology->knowledge;
    const bool is_by_broker = view->estimate(view, like) < sought->count;
    const weir_terms tried = is_by_broker ? weir_ontology_find(self->ontology, like) : *sought;
    weir_terms own = {0};
    WEIR_EACH (each, &tried) {
        if (is_by_broker ? bsearch(each, sought->items, sought->count, sizeof *each,
                                   weir_term_compare) != NULL
                         : weir_ontology_has(self->ontology, broker, like.predicate, *each)) {
            WEIR_ARENA_PUSH(self->gazetteer->arena, &own, *each);
        }
    }
    WEIR_SORT(&own, weir_term_compare);
    return own;
}

static weir_listing places_at(planner *self, const weir_remote *remote)
{
    const weir_resolution *resolution = &self->resolution;
    const weir_term broker = weir_term_iri(self->gazetteer->arena, remote->name);
    if (!resolution->has_action &&
        (!resolution->has_area || weir_term_set_has(&resolution->within, broker))) {
        return (weir_listing){.is_too_long = true};
    }
    const bool is_known =
        weir_ontology_has(self->ontology, broker, weir_vocabulary->has_reader, 0) ||
        (!self->is_epcis &&
         weir_ontology_has(self->ontology, broker, weir_vocabulary->located_in, 0));
    if (!is_known && !self->knows_whole) {
        self->knows_whole = true;
        list_readers(self, &self->whole,
                     resolution->has_action ? &resolution->readers : &resolution->within.terms);
    }
    weir_listing places = {.is_too_long =
                               self->common.is_too_long || (!is_known && self->whole.is_too_long)};
    WEIR_EACH (text, &self->common.texts) weir_list_text(self->arena, &places, *text);
    for (size_t i = 0; !is_known && i < self->whole.texts.count; i++) {
        weir_list_text(self->arena, &places, self->whole.texts.items[i]);
    }
    const weir_terms own = is_known ? readers_at(self, broker) : (weir_terms){0};
    list_readers(self, &places, &own);
    WEIR_SORT(&places.texts, weir_slice_order);
    return places;
}

static void note_traits(planner *self, const weir_network *network, const weir_stream *subscription)
{
    const weir_streams upstream =
        weir_stream_ancestry(&network->engine->catalog, self->gazetteer->arena, subscription);
    WEIR_EACH (each, &upstream) {
        const weir_stream_spec *spec = weir_stream_spec_of(*each);
        self->is_located |= spec && spec->position;
        self->is_epcis |= spec && spec->framing.is_epcis;
    }
    WEIR_EACH (source, &subscription->definition->from) {
        self->is_located |= weir_remotes_have_trait(network, source->name, WEIR_HAS_POSITIONS);
        self->is_epcis |= weir_remotes_have_trait(network, source->name, WEIR_HAS_STEPS);
    }
}

/* An action narrows nothing where an event can say its own, or where the area may be a position's.
 */
static void resolve(planner *self, const weir_filter *whole, const weir_tree *fields)
{
    weir_targets facets[WEIR_FACET_COUNT] = {[WEIR_ITS_ACTIONS] =
                                                 *weir_filter_targets(whole, WEIR_CHECK_ACTION)};
    weir_filter filter = {.areas = whole->areas, .facets = facets};
    weir_resolution *found = &self->resolution;
    *found = weir_resolve_targets(self->gazetteer, &filter);
    if (found->has_action &&
        (found->has_step || self->is_epcis || (self->is_located && found->has_area))) {
        filter.facets = NULL;
        *found = weir_resolve_targets(self->gazetteer, &filter);
    }
    list_readers(self, &self->common, &found->strays);
    if (self->is_located && found->has_area) list_fences(self, weir_tree_get(fields, "area"));
}

static weir_slice question_of(const planner *self, const weir_stream *subscription,
                              const weir_tree *fields)
{
    const weir_tree *const parts[] = {weir_tree_get(fields, "area"),
                                      weir_tree_get(fields, "action")};
    weir_buffer question = {.arena = self->gazetteer->arena};
    weir_put_format(&question, "%d%d", self->is_located, self->is_epcis);
    for (size_t i = 0; !subscription->monitor && i < WEIR_COUNT(parts); i++) {
        if (parts[i]) weir_put_tree(&question, parts[i]);
        weir_put_char(&question, ',');
    }
    weir_put(&question, subscription->definition->prefixes);
    return weir_buffer_slice(&question);
}

const weir_listing *weir_sites_of(weir_network *network, weir_gazetteer *gazetteer,
                                  const weir_stream *subscription, const weir_tree *fields)
{
    weir_arena *arena = &network->sites_arena;
    planner self = {
        .arena = arena, .gazetteer = gazetteer, .ontology = weir_gazetteer_ontology(gazetteer)};
    note_traits(&self, network, subscription);
    const weir_slice question = question_of(&self, subscription, fields);
    answer *known = weir_table_find_named(&network->sites, question);
    if (known) return known->by_remote;
    known = weir_table_create_named(&network->sites, question, sizeof *known);
    known->by_remote = weir_arena_zeroed(arena, network->remotes.count, sizeof *known->by_remote);
    resolve(&self, subscription->monitor ? &(weir_filter){0} : subscription->definition->filter,
            fields);
    for (size_t i = 0; i < network->remotes.count; i++) {
        known->by_remote[i] = places_at(&self, network->remotes.items[i]);
    }
    return known->by_remote;
}

void weir_sites_forget(weir_network *network)
{
    weir_table_free_all(&network->sites);
    network->sites = (weir_table){0};
    weir_arena_free(&network->sites_arena);
}
