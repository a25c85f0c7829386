#include "syntax/markers.h"

#include "rdf/vocabulary.h"

static bool has_term(const weir_graph *graph, weir_place place, weir_term term)
{
    WEIR_EACH (quad, graph) {
        if (weir_term_equal(quad->at[place], term)) return true;
    }
    return false;
}

/* NULL if nothing is wrong. */
static const char *arrange(weir_arena *arena, weir_boundary boundary, weir_term root,
                           weir_term marker, weir_graph *body)
{
    const size_t count = body->count;
    if (marker && has_term(body, WEIR_PREDICATE, marker)) {
        return "it has a triple that would be taken for a marker";
    }
    if (boundary.kind == WEIR_BOUNDARY_COUNT) {
        return count == boundary.count ? NULL : "it has another number of triples";
    }
    if (boundary.kind == WEIR_BOUNDARY_HEADER || boundary.kind == WEIR_BOUNDARY_SEPARATOR) {
        return NULL;
    }
    const weir_graph_index by_subject = weir_graph_index_create(arena, body, WEIR_S);
    *body = weir_graph_reach(arena, &by_subject, root, boundary.kind == WEIR_BOUNDARY_TRAILER);
    if (body->count < count) {
        return marker ? "its root does not reach all its triples" : "it has more than one subject";
    }
    return !marker && weir_term_is(root, WEIR_BLANK) && has_term(body, WEIR_OBJECT, root)
               ? "its root is a blank node in a cycle"
               : NULL;
}

weir_status weir_mark(weir_arena *arena, weir_boundary boundary, const weir_event *event,
                      weir_digest *last_subject, weir_graph pieces[WEIR_MARKED_PIECE_COUNT],
                      weir_error *error)
{
    const weir_boundary_kind kind = boundary.kind;
    const weir_term marker = kind == WEIR_BOUNDARY_HEADER  ? weir_vocabulary->triple_count
                             : kind > WEIR_BOUNDARY_HEADER ? weir_vocabulary->end
                                                           : WEIR_NO_TERM;
    weir_graph *body = &pieces[1];
    pieces[0] = pieces[2] = (weir_graph){0};
    *body = weir_graph_arranged(arena, &event->graph);
    if (body->count == 0) return WEIR_OK;
    const weir_digest subject = weir_digest_of(weir_node_text(event->root));
    const char *fault = arrange(arena, boundary, event->root, marker, body);
    if (!fault && kind == WEIR_BOUNDARY_SUBJECT && weir_digest_equal(subject, *last_subject)) {
        fault = "it has the same subject as the event before";
    }
    if (fault) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "the boundary `%s` cannot mark it, since %s; use `header`, or `line`",
                         weir_boundary_name(arena, boundary).data, fault);
    }
    *last_subject = subject;
    const weir_term value = kind == WEIR_BOUNDARY_HEADER ? weir_term_integer((int64_t)body->count)
                                                         : weir_term_boolean(true);
    if (marker) {
        WEIR_ARENA_PUSH(arena, &pieces[kind == WEIR_BOUNDARY_HEADER ? 0 : 2],
                        weir_triple(event->root, marker, value));
    }
    return WEIR_OK;
}
