#include "engine/holdings.h"

#include "rdf/tags.h"
#include "rdf/vocabulary.h"

weir_holdings weir_holdings_of(weir_arena *arena, weir_quad_store *store, weir_slice stream)
{
    const weir_slice name = weir_arena_format(arena, WEIR_STREAM_GRAPH "%.*s" WEIR_HOLDINGS,
                                              (int)stream.length, stream.data);
    return (weir_holdings){store, weir_term_iri(arena, name)};
}

static weir_graph find(const weir_holdings *holdings, weir_arena *arena, weir_term parent,
                       weir_term child)
{
    weir_graph found = {0};
    weir_quad_search search =
        weir_quad_store_find(holdings->store, WEIR_LIVE, WEIR_PRESENT,
                             (weir_quad){{parent, WEIR_NO_TERM, child, holdings->graph}});
    for (const weir_quad *quad; (quad = weir_quad_search_next(&search));) {
        WEIR_ARENA_PUSH(arena, &found, weir_triple(quad->subject, quad->predicate, quad->object));
    }
    return weir_graph_copy(arena, &found);
}

weir_graph weir_holdings_list(const weir_holdings *holdings, weir_arena *arena)
{
    return find(holdings, arena, WEIR_NO_TERM, WEIR_NO_TERM);
}

void weir_holdings_set(const weir_holdings *holdings, const weir_graph *triples, bool is_present)
{
    WEIR_EACH (triple, triples) {
        weir_quad_store_set(
            holdings->store, WEIR_LIVE,
            &(weir_quad){{triple->subject, triple->predicate, triple->object, holdings->graph}},
            is_present);
    }
}

/* The triples that packing would add: first for the things, and then for the classes of things. */
static weir_graph read_children(weir_arena *arena, const weir_event *event, weir_term parent,
                                size_t *thing_count)
{
    const char *const properties[] = {WEIR_EPCIS "childEPCs", WEIR_EPCIS "epcClass"};
    weir_graph links = {0};
    for (size_t i = 0; i < WEIR_COUNT(properties); i++) {
        *thing_count = links.count;
        WEIR_EACH (quad, &event->graph) {
            if (!weir_term_is_named(quad->predicate, properties[i]) ||
                weir_term_is(quad->object, WEIR_BLANK)) {
                continue;
            }
            WEIR_ARENA_PUSH(arena, &links,
                            weir_triple(parent, weir_vocabulary->contains,
                                        weir_rfid_tag_of(arena, quad->object).iri));
        }
    }
    return links;
}

/* A thing is in one parent at a time. An error declaration takes back an ADD, or puts back what a
 * DELETE took out and nothing has taken since. */
void weir_holdings_take(const weir_holdings *holdings, weir_arena *arena, const weir_event *event)
{
    const weir_graph *graph = &event->graph;
    const weir_term named = weir_graph_object(graph, event->root, WEIR_EPCIS "parentID");
    const weir_term action = weir_graph_object(graph, event->root, WEIR_EPCIS "action");
    if (!weir_term_is(named, WEIR_IRI) || !weir_term_is(action, WEIR_STRING) ||
        !weir_term_is_named(weir_graph_object(graph, event->root, WEIR_RDF "type"),
                            WEIR_EPCIS "AggregationEvent")) {
        return;
    }
    const weir_term parent = weir_rfid_tag_of(arena, named).iri;
    const bool is_error = weir_graph_object(graph, event->root, WEIR_EPCIS "errorDeclaration");
    const bool is_delete = weir_slice_is(weir_node_text(action), "DELETE");
    size_t thing_count;
    weir_graph links = read_children(arena, event, parent, &thing_count);
    if (is_error && !is_delete && !weir_slice_is(weir_node_text(action), "ADD")) return;
    if (is_delete && !is_error && links.count == 0) links = find(holdings, arena, parent, 0);
    if (is_delete != is_error) {
        weir_holdings_set(holdings, &links, false);
        return;
    }
    for (size_t i = 0; i < links.count; i++) {
        const weir_graph before =
            i < thing_count ? find(holdings, arena, 0, links.items[i].object) : (weir_graph){0};
        if (before.count && (is_error || weir_term_equal(before.items[0].subject, parent))) {
            continue;
        }
        weir_holdings_set(holdings, &before, false);
        weir_holdings_set(holdings, &(weir_graph){&links.items[i], 1, 1}, true);
    }
}
