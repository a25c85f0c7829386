/* Graphs that belong in the knowledge base, but enter its indexes only when someone reads it.
 *
 * A twin's state is overwritten far more often than it is asked for. Kept as bytes, an update costs
 * one pass over the event, or one copy of its values, and the indexes see only the latest of many.
 */
#pragma once

#include "base/buffer.h"
#include "knowledge/quad_store.h"
#include "rdf/event.h"
#include "syntax/stencil.h"

/* Many readers ask only what kind of thing something is, which seldom changes. So the triples with
 * rdf:type are brought up to date apart from the rest. */
typedef enum { WEIR_CLASSES, WEIR_OTHER_TRIPLES, WEIR_GRAPH_PART_COUNT } weir_graph_part;

/* Starts zeroed but for `name`, and must not move. */
typedef struct {
    weir_term name; /* The graph that its triples have in the store. */
    weir_buffer
        content; /* The stencil's values; else weir_encode_graph's, perhaps several times. */
    weir_stencil *stencil;
    struct {
        weir_buffer indexed; /* What the store has now, encoded. */
        size_t stale_place;  /* From 1, in the owner's `stale`; 0 if the store is up to date. */
    } parts[WEIR_GRAPH_PART_COUNT];
} weir_lazy_graph;

typedef struct {
    weir_quad_store *store;
    WEIR_VECTOR(weir_lazy_graph *) stale[WEIR_GRAPH_PART_COUNT];
    weir_arena scratch;
    size_t stencils_size;
} weir_lazy_graphs;

/* `all` may be NULL, for a graph that the store is not to have.
 *
 * Quads that lack an object are kept, but left out of the store, and so is each quad's own graph
 * term. The owner can use both for notes of its own. */
void weir_lazy_graph_set(weir_lazy_graphs *all, weir_lazy_graph *lazy, const weir_graph *graph);
void weir_lazy_graph_set_encoded(weir_lazy_graphs *all, weir_lazy_graph *lazy, weir_slice content);

/* The same as setting the event's graph. */
void weir_lazy_graph_set_event(weir_lazy_graphs *all, weir_lazy_graph *lazy,
                               const weir_event *event);

/* Appends the content as weir_encode_graph would. */
void weir_lazy_graph_encode(const weir_lazy_graph *lazy, weir_buffer *out);

weir_graph weir_lazy_graph_get(const weir_lazy_graph *lazy, weir_arena *arena);

/* Takes its triples out of the store, and frees its content. */
void weir_lazy_graph_drop(weir_lazy_graphs *all, weir_lazy_graph *lazy);

/* Brings the store up to date: wholly, or else at least with every graph's classes. */
void weir_lazy_graphs_flush(weir_lazy_graphs *all, bool only_classes);
void weir_lazy_graphs_free(weir_lazy_graphs *all);
