#include "knowledge/view.h"

#include "base/text.h"

typedef struct {
    weir_arena *arena;
    weir_place place;
    weir_term_set *terms;
} collector;

static bool collect(void *context, const weir_quad *triple)
{
    const collector *self = context;
    weir_term_set_add(self->arena, self->terms, triple->at[self->place]);
    return true;
}

void weir_view_collect(weir_view *view, weir_effort effort, weir_quad like, weir_place place,
                       weir_term_set *terms)
{
    view->scan(view, effort, like,
               (weir_visitor){collect, &(collector){effort.arena, place, terms}});
}

static bool note_and_stop(void *is_found, const weir_quad *triple)
{
    (void)triple;
    *(bool *)is_found = true;
    return false;
}

bool weir_view_has(weir_view *view, weir_effort effort, weir_quad like)
{
    bool is_found = false;
    view->scan(view, effort, like, (weir_visitor){note_and_stop, &is_found});
    return is_found;
}

/* ---- A small graph */

typedef struct {
    weir_view view;
    weir_arena *arena;
    const weir_graph *graph;
    weir_graph_index *indexes[WEIR_SPO + 1]; /* By the places that are known. */
} graph_view;

static const weir_graph_index *index_by(graph_view *self, weir_places places)
{
    if (!self->indexes[places]) {
        self->indexes[places] = WEIR_ARENA_NEW(self->arena, weir_graph_index);
        *self->indexes[places] = weir_graph_index_create(self->arena, self->graph, places);
    }
    return self->indexes[places];
}

static bool scan_graph(weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor)
{
    graph_view *self = (graph_view *)view;
    const weir_graph_index *index = index_by(self, weir_quad_places(&like));
    for (const weir_quad *quad = weir_graph_first(index, like); quad;
         quad = weir_graph_next(index, quad)) {
        if (!weir_spend(effort.budget, 1)) return false;
        const bool is_repeat = weir_graph_first(index_by(self, WEIR_SPO), *quad) != quad;
        if (!is_repeat && !visitor.visit(visitor.context, quad)) return false;
    }
    return weir_spend(effort.budget, 1);
}

static size_t estimate_graph(weir_view *view, weir_quad like)
{
    enum { COUNTED_MAX = 16 };
    graph_view *self = (graph_view *)view;
    const weir_graph_index *index = index_by(self, weir_quad_places(&like));
    size_t count = 0;
    for (const weir_quad *quad = weir_graph_first(index, like); quad;
         quad = weir_graph_next(index, quad)) {
        if (++count > COUNTED_MAX) return self->graph->count;
    }
    return count;
}

weir_view *weir_view_of_graph(weir_arena *arena, const weir_graph *graph)
{
    const graph_view view = {{scan_graph, estimate_graph}, arena, graph, {0}};
    return weir_arena_duplicate(arena, &view, sizeof view);
}

/* ---- A bag */

typedef struct {
    graph_view graph;
    weir_view *wider;
    WEIR_VECTOR(uint32_t) trail; /* The places in the graph of the triples being visited. */
} bag_view;

typedef struct {
    bag_view *bag;
    weir_visitor visitor;
} further_visit;

static bool visit_if_further(void *context, const weir_quad *triple)
{
    const further_visit *self = context;
    return weir_graph_first(index_by(&self->bag->graph, WEIR_SPO), *triple) ||
           self->visitor.visit(self->visitor.context, triple);
}

static bool scan_bag(weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor)
{
    bag_view *self = (bag_view *)view;
    const weir_graph_index *index = index_by(&self->graph, weir_quad_places(&like));
    for (const weir_quad *quad = weir_graph_first(index, like); quad;
         quad = weir_graph_next(index, quad)) {
        if (!weir_spend(effort.budget, 1)) return false;
        WEIR_ARENA_PUSH(self->graph.arena, &self->trail,
                        (uint32_t)(quad - self->graph.graph->items));
        const bool goes_on = visitor.visit(visitor.context, quad);
        self->trail.count--;
        if (!goes_on) return false;
    }
    if (!self->wider) return weir_spend(effort.budget, 1);
    return self->wider->scan(self->wider, effort, like,
                             (weir_visitor){visit_if_further, &(further_visit){self, visitor}});
}

weir_view *weir_view_of_bag(weir_arena *arena, const weir_graph *graph, weir_view *wider)
{
    const bag_view view = {{{scan_bag, estimate_graph}, arena, graph, {0}}, wider, {0}};
    return weir_arena_duplicate(arena, &view, sizeof view);
}

static int compare_places(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

weir_term weir_bag_whereabouts(weir_view *bag, weir_arena *arena)
{
    const bag_view *self = (bag_view *)bag;
    WEIR_VECTOR(uint32_t) places = {0};
    WEIR_EACH (place, &self->trail) WEIR_ARENA_PUSH(arena, &places, *place);
    WEIR_SORT(&places, compare_places);
    weir_buffer text = {.arena = arena};
    WEIR_EACH (place, &places) weir_put_hex(&text, *place, 8);
    return weir_term_string(arena, weir_buffer_slice(&text));
}
