#include "query/path.h"

/* The parser bounds a path's depth, and so the recursions here. */

weir_path *weir_path_copy(weir_arena *arena, const weir_path *path)
{
    weir_path *copy = WEIR_ARENA_NEW(arena, weir_path);
    copy->kind = path->kind;
    copy->predicate = weir_term_copy(arena, path->predicate);
    WEIR_EACH (part, &path->parts) {
        WEIR_ARENA_PUSH(arena, &copy->parts, weir_path_copy(arena, *part));
    }
    return copy;
}

void weir_put_path(weir_buffer *out, const weir_path *path)
{
    weir_put_char(out, (char)('a' + path->kind));
    if (path->predicate) weir_put(out, weir_node_text(path->predicate));
    WEIR_EACH (part, &path->parts) weir_put_path(out, *part);
    weir_put_char(out, ' ');
}

typedef struct {
    weir_arena *arena;
    weir_budget *budget;
    weir_focus *focus; /* Used if there is no view. */
    weir_view *view;
} walk;

bool weir_path_allows(const weir_path *step, weir_term predicate)
{
    if (step->kind == WEIR_PATH_STEP) return weir_term_equal(step->predicate, predicate);
    WEIR_EACH (excluded, &step->parts) {
        if (weir_term_equal((*excluded)->predicate, predicate)) return false;
    }
    return true;
}

static void take_step(const walk *self, const weir_path *step, bool backwards, weir_terms from,
                      weir_term_set *to)
{
    weir_focus *focus = self->focus;
    weir_graph_index *index = &focus->indexes[backwards];
    if (!index->graph) {
        *index = weir_graph_index_create(focus->arena, focus->graph, backwards ? WEIR_O : WEIR_S);
    }
    WEIR_EACH (node, &from) {
        size_t seen = 0;
        for (const weir_quad *quad = weir_graph_first(index, weir_triple(*node, 0, *node)); quad;
             quad = weir_graph_next(index, quad), seen++) {
            if (!weir_path_allows(step, quad->predicate)) continue;
            weir_term_set_add(focus->arena, to, backwards ? quad->subject : quad->object);
        }
        if (!weir_spend(self->budget, 1 + seen * (1 + step->parts.count) / 8)) return;
    }
}

typedef struct {
    const walk *walk;
    const weir_path *step;
    weir_place end;
    weir_term_set *to;
} view_step;

static bool add_end(void *context, const weir_quad *triple)
{
    const view_step *self = context;
    if (weir_path_allows(self->step, triple->predicate)) {
        weir_term_set_add(self->walk->arena, self->to, triple->at[self->end]);
    }
    return true;
}

static void take_step_in_view(const walk *self, const weir_path *step, bool backwards,
                              weir_terms from, weir_term_set *to)
{
    view_step context = {self, step, backwards ? WEIR_SUBJECT : WEIR_OBJECT, to};
    WEIR_EACH (node, &from) {
        weir_quad like = {.predicate = step->predicate};
        like.at[backwards ? WEIR_OBJECT : WEIR_SUBJECT] = *node;
        if (!self->view->scan(self->view, (weir_effort){self->arena, self->budget}, like,
                              (weir_visitor){add_end, &context})) {
            return;
        }
    }
}

static void add_all(const walk *self, weir_terms terms, weir_term_set *to)
{
    weir_spend(self->budget, terms.count);
    WEIR_EACH (term, &terms) weir_term_set_add(self->arena, to, *term);
}

static void follow(const walk *self, const weir_path *path, bool backwards, weir_terms from,
                   weir_term_set *to);

static void follow_sequence(const walk *self, const weir_path *path, bool backwards,
                            weir_terms from, weir_term_set *to)
{
    const size_t count = path->parts.count;
    for (size_t i = 0; i < count; i++) {
        weir_term_set between = {0};
        follow(self, path->parts.items[backwards ? count - 1 - i : i], backwards, from,
               i + 1 < count ? &between : to);
        from = between.terms;
    }
}

static void follow_repeatedly(const walk *self, const weir_path *path, bool backwards,
                              weir_terms from, weir_term_set *to)
{
    weir_term_set reached = {0};
    while (from.count) {
        const size_t known = reached.terms.count;
        follow(self, path->parts.items[0], backwards, from, &reached);
        if (path->kind == WEIR_PATH_ZERO_OR_ONE || reached.terms.count == known) break;
        from = (weir_terms){reached.terms.items + known, reached.terms.count - known, 0};
    }
    add_all(self, reached.terms, to);
}

static void follow(const walk *self, const weir_path *path, bool backwards, weir_terms from,
                   weir_term_set *to)
{
    if (weir_budget_overrun(self->budget)) return;
    switch (path->kind) {
    case WEIR_PATH_STEP:
    case WEIR_PATH_OTHER_THAN:
        (self->view ? take_step_in_view : take_step)(self, path, backwards, from, to);
        break;
    case WEIR_PATH_INVERSE: follow(self, path->parts.items[0], !backwards, from, to); break;
    case WEIR_PATH_SEQUENCE: follow_sequence(self, path, backwards, from, to); break;
    case WEIR_PATH_ALTERNATIVE:
        WEIR_EACH (part, &path->parts) follow(self, *part, backwards, from, to);
        break;
    default:
        if (path->kind != WEIR_PATH_ONE_OR_MORE) add_all(self, from, to);
        follow_repeatedly(self, path, backwards, from, to);
        break;
    }
}

/* The first quad from `start` on by which a step leads from the root; else the number of quads. */
static inline size_t find_step(const weir_path *step, const weir_focus *focus, size_t start)
{
    const uint64_t hash = weir_term_hash(step->predicate);
    const weir_quad *quads = focus->graph->items;
    const size_t count = focus->graph->count;
    while (start < count && !(weir_term_node(quads[start].predicate)->hash == hash &&
                              weir_term_equal(quads[start].predicate, step->predicate) &&
                              weir_term_equal(quads[start].subject, focus->root))) {
        start++;
    }
    return start;
}

weir_terms weir_path_values(const weir_path *path, weir_focus *focus, weir_budget *budget)
{
    enum { SEARCHED_MAX = 32 };
    weir_term_set values = {0};
    if (path->kind == WEIR_PATH_STEP && !focus->view && focus->graph->count <= SEARCHED_MAX) {
        weir_spend(budget, 1);
        for (size_t i = 0; (i = find_step(path, focus, i)) < focus->graph->count; i++) {
            weir_term_set_add(focus->arena, &values, focus->graph->items[i].object);
        }
        return values.terms;
    }
    const weir_terms start = {&focus->root, focus->root ? 1 : 0, 0};
    follow(&(walk){focus->arena, budget, focus, focus->view}, path, false, start, &values);
    return values.terms;
}

weir_terms weir_path_reach(const weir_path *path, weir_view *graph, weir_effort effort,
                           weir_term start, bool backwards)
{
    weir_term_set values = {0};
    follow(&(walk){effort.arena, effort.budget, NULL, graph}, path, backwards,
           (weir_terms){&start, 1, 1}, &values);
    return values.terms;
}

weir_term weir_path_value(const weir_path *path, weir_focus *focus, weir_budget *budget)
{
    if (!path) return WEIR_NO_TERM;
    if (path->kind == WEIR_PATH_STEP) {
        const size_t found = find_step(path, focus, 0);
        return found < focus->graph->count ? focus->graph->items[found].object : WEIR_NO_TERM;
    }
    const weir_terms values = weir_path_values(path, focus, budget);
    return values.count ? values.items[0] : WEIR_NO_TERM;
}
