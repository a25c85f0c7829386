#include "syntax/trs.h"

#include <inttypes.h>

#include "rdf/vocabulary.h"

bool weir_trs_is_change(const weir_quad *triple, bool *is_deletion)
{
    if (!weir_term_equal(triple->predicate, weir_vocabulary->type)) return false;
    *is_deletion = weir_term_is_named(triple->object, WEIR_TRS "Deletion");
    return *is_deletion || weir_term_is_named(triple->object, WEIR_TRS "Creation") ||
           weir_term_is_named(triple->object, WEIR_TRS "Modification");
}

weir_trs_change weir_trs_change_of(weir_arena *arena, uint64_t broker, const weir_event *event)
{
    const weir_slice name = weir_arena_format(
        arena, WEIR_OWN "change:%016" PRIx64 ":%" PRIu64,
        weir_checksum(event->id, broker + (uint64_t)event->arrival), event->sequence);
    return (weir_trs_change){.name = weir_term_iri(arena, name),
                             .order = event->sequence,
                             .is_deletion = weir_event_is_ending(event)};
}

void weir_trs_describe(weir_arena *arena, const weir_trs_change *change, weir_graph *graph)
{
    weir_graph_link(arena, graph, change->name, WEIR_RDF "type",
                    change->is_deletion ? WEIR_SLICE(WEIR_TRS "Deletion")
                                        : WEIR_SLICE(WEIR_TRS "Modification"));
    weir_graph_link(arena, graph, change->name, WEIR_TRS "changed",
                    weir_node_text(change->changed));
    WEIR_ARENA_PUSH(arena, graph,
                    weir_triple(change->name, weir_term_iri(arena, WEIR_SLICE(WEIR_TRS "order")),
                                weir_term_integer((int64_t)change->order)));
}

static weir_status find_change(const weir_graph *graph, weir_trs_change *change, weir_error *error)
{
    WEIR_EACH (triple, graph) {
        bool is_deletion;
        if (!weir_trs_is_change(triple, &is_deletion)) continue;
        if (change->name && !weir_term_equal(change->name, triple->subject)) {
            return weir_fail(error, WEIR_BAD_INPUT,
                             "in the format trs a message has one change event, and this has more");
        }
        change->name = triple->subject;
        change->is_deletion |= is_deletion;
    }
    if (change->name) change->changed = weir_graph_object(graph, change->name, WEIR_TRS "changed");
    if (weir_term_is(change->changed, WEIR_IRI)) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "the format trs needs a trs:Creation, trs:Modification or trs:Deletion, with "
                     "the resource's IRI as its trs:changed");
}

weir_status weir_trs_unwrap(weir_arena *arena, weir_event *event, weir_error *error)
{
    weir_trs_change change = {0};
    WEIR_TRY(find_change(&event->graph, &change, error));
    weir_graph resource = {0};
    bool is_described = false;
    WEIR_EACH (triple, &event->graph) {
        if (weir_term_equal(triple->subject, change.name)) continue;
        is_described |= weir_term_equal(triple->subject, change.changed);
        WEIR_ARENA_PUSH(arena, &resource, *triple);
    }
    event->graph = resource;
    event->root = is_described ? change.changed : weir_graph_root(arena, &resource);
    event->kind = change.is_deletion ? WEIR_DELETE : WEIR_UPDATE;
    event->given_id = weir_term_is(change.name, WEIR_IRI) ? change.name : WEIR_NO_TERM;
    event->resource = change.changed;
    event->stencil = NULL;
    return WEIR_OK;
}
