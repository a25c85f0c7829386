/* Graphs and datasets as a query sees them, whatever holds their triples. */
#pragma once

#include "base/budget.h"
#include "rdf/graph.h"

/* What a piece of reading draws on. Nothing that is put in the arena is needed afterwards. */
typedef struct {
    weir_arena *arena;
    weir_budget *budget;
} weir_effort;

/* `visit` returns false to stop. The triple lasts for the call, and its terms as long as the view.
 */
typedef struct {
    bool (*visit)(void *context, const weir_quad *triple);
    void *context;
} weir_visitor;

/* A set of triples. In `like`, WEIR_NO_TERM matches any term, and the graph is left absent. */
typedef struct weir_view {
    /* Visits each triple that fits, once. False if it was stopped, or the budget ran out. */
    bool (*scan)(struct weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor);
    /* Roughly how many that would be, at small cost. */
    size_t (*estimate)(struct weir_view *view, weir_quad like);
} weir_view;

/* Adds the term in one place of each triple that fits. */
void weir_view_collect(weir_view *view, weir_effort effort, weir_quad like, weir_place place,
                       weir_term_set *terms);

bool weir_view_has(weir_view *view, weir_effort effort, weir_quad like);

/* Over a small graph, which must not change. It makes indexes in `arena` as it needs them. */
weir_view *weir_view_of_graph(weir_arena *arena, const weir_graph *graph);

/* The same, but that it visits a triple as often as the graph has it, as a JSON array may. After
 * those it visits the others that `wider` has, unless that is NULL. */
weir_view *weir_view_of_bag(weir_arena *arena, const weir_graph *graph, weir_view *wider);

/* Says which of a bag's triples are being visited just now. Such texts sort as those stand in it.
 */
weir_term weir_bag_whereabouts(weir_view *bag, weir_arena *arena);

typedef struct {
    bool (*visit)(void *context, weir_term name, weir_view *graph);
    void *context;
} weir_graph_visitor;

typedef struct weir_dataset {
    weir_view *default_graph;
    /* Visits the graph with this name, or every named graph if it is WEIR_NO_TERM. It may pass over
     * those that have no triple like `hint`. Each view lasts for its visit. */
    bool (*each_graph)(struct weir_dataset *dataset, weir_effort effort, weir_term name,
                       weir_quad hint, weir_graph_visitor visitor);
    /* As a view's, over the same graphs. */
    size_t (*estimate)(struct weir_dataset *dataset, weir_term name, weir_quad like);
} weir_dataset;
