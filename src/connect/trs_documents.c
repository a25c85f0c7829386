#include "connect/trs_documents.h"

#include "rdf/vocabulary.h"

static weir_slice link_in(weir_arena *arena, weir_term term)
{
    if (!weir_term_is(term, WEIR_IRI) || weir_term_equal(term, weir_vocabulary->nil)) {
        return (weir_slice){0};
    }
    return weir_arena_copy(arena, weir_node_text(term));
}

static weir_term value_of(weir_arena *arena, const weir_graph_index *index, weir_term subject,
                          const char *property)
{
    const weir_quad *found = weir_graph_first(
        index, weir_triple(subject, weir_term_iri(arena, weir_slice_of(property)), 0));
    return found ? weir_term_copy(arena, found->object) : WEIR_NO_TERM;
}

weir_status weir_trs_read_segment(weir_arena *arena, const weir_graph *graph,
                                  weir_trs_changes *changes, weir_slice *previous,
                                  weir_error *error)
{
    const weir_graph_index index = weir_graph_index_create(arena, graph, WEIR_S | WEIR_P);
    const weir_term log = weir_graph_object(graph, WEIR_NO_TERM, WEIR_TRS "changeLog");
    bool is_inline = !log;
    WEIR_EACH (triple, graph) {
        weir_trs_change change;
        is_inline |= weir_term_equal(triple->subject, log);
        if (!weir_trs_is_change(triple, &change.is_deletion)) continue;
        change.name = weir_term_copy(arena, triple->subject);
        change.changed = value_of(arena, &index, change.name, WEIR_TRS "changed");
        const weir_term order = value_of(arena, &index, change.name, WEIR_TRS "order");
        if (!weir_term_is(change.name, WEIR_IRI) || !weir_term_is(change.changed, WEIR_IRI) ||
            !order ||
            !weir_slice_to_count(weir_slice_trim(weir_term_text_in(arena, order)), &change.order)) {
            return weir_fail(error, WEIR_BAD_INPUT,
                             "the change event <%.*s> needs an IRI, a trs:changed, and a trs:order "
                             "from 0 to 2^64 - 1",
                             WEIR_SHOW(weir_node_text(change.name)));
        }
        WEIR_ARENA_PUSH(arena, changes, change);
    }
    *previous = link_in(
        arena, is_inline ? weir_graph_object(graph, WEIR_NO_TERM, WEIR_TRS "previous") : log);
    return WEIR_OK;
}

static int compare_orders(const void *a, const void *b)
{
    const weir_trs_change *x = a;
    const weir_trs_change *y = b;
    return x->order != y->order ? (x->order > y->order) - (x->order < y->order)
                                : weir_term_order(x->name, y->name);
}

weir_trs_changes weir_trs_last_changes(weir_arena *arena, weir_trs_changes *changes,
                                       const weir_trs_change *after)
{
    WEIR_SORT(changes, compare_orders);
    weir_term_set resources = {0};
    weir_trs_changes last = {0};
    for (size_t i = changes->count;
         i-- > 0 && (!after || compare_orders(&changes->items[i], after) > 0);) {
        if (weir_term_set_add(arena, &resources, changes->items[i].changed)) {
            WEIR_ARENA_PUSH(arena, &last, changes->items[i]);
        }
    }
    WEIR_SORT(&last, compare_orders);
    return last;
}

weir_trs_page weir_trs_read_page(weir_arena *arena, const weir_response *response,
                                 const weir_graph *graph)
{
    const weir_term cutoff = weir_graph_object(graph, WEIR_NO_TERM, WEIR_TRS "cutoffEvent");
    const weir_term relation = weir_graph_object(graph, WEIR_NO_TERM, WEIR_LDP "hasMemberRelation");
    weir_term_set members = {0};
    WEIR_EACH (triple, graph) {
        const bool is_member = weir_term_equal(triple->predicate, relation) ||
                               weir_term_is_named(triple->predicate, WEIR_LDP "member") ||
                               weir_term_is_named(triple->predicate, WEIR_RDFS "member");
        if (is_member && weir_term_is(triple->object, WEIR_IRI)) {
            weir_term_set_add(arena, &members, weir_term_copy(arena, triple->object));
        }
    }
    const weir_slice linked = weir_response_link(response, arena, "next");
    weir_term next = linked.length ? weir_term_iri(arena, linked)
                                   : weir_graph_object(graph, WEIR_NO_TERM, WEIR_LDP "nextPage");
    if (!next) {
        next = weir_graph_object(graph, WEIR_NO_TERM, "http://open-services.net/ns/core#nextPage");
    }
    return (weir_trs_page){weir_term_is(cutoff, WEIR_IRI) ? weir_term_copy(arena, cutoff)
                                                          : WEIR_NO_TERM,
                           members.terms, link_in(arena, next)};
}
