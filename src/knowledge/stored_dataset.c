/* The graphs of a draft that a query has chosen. */
#include "knowledge/draft.h"
#include "rdf/vocabulary.h"

typedef struct {
    weir_view view;
    const weir_draft *draft;
    weir_terms names;
} merged_view;

typedef struct {
    const merged_view *merged;
    size_t index;
    weir_effort effort;
    weir_visitor visitor;
} merged_scan;

static bool visit_unless_earlier(void *context, const weir_quad *quad)
{
    const merged_scan *self = context;
    const weir_quad triple = weir_triple(quad->subject, quad->predicate, quad->object);
    for (size_t i = 0; i < self->index; i++) {
        weir_stored_view earlier =
            weir_draft_view(self->merged->draft, self->merged->names.items[i]);
        if (weir_view_has(&earlier.view, self->effort, triple)) return true;
    }
    return self->visitor.visit(self->visitor.context, quad);
}

static bool scan_merged(weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor)
{
    merged_scan self = {(merged_view *)view, 0, effort, visitor};
    for (; self.index < self.merged->names.count; self.index++) {
        weir_stored_view one =
            weir_draft_view(self.merged->draft, self.merged->names.items[self.index]);
        if (!one.view.scan(&one.view, effort, like, (weir_visitor){visit_unless_earlier, &self})) {
            return false;
        }
    }
    return true;
}

static size_t estimate_in(const weir_draft *draft, weir_term name, weir_quad like)
{
    weir_stored_view one = weir_draft_view(draft, name);
    return one.view.estimate(&one.view, like);
}

static size_t estimate_merged(weir_view *view, weir_quad like)
{
    const merged_view *self = (merged_view *)view;
    size_t sum = 0;
    WEIR_EACH (name, &self->names) sum += estimate_in(self->draft, *name, like);
    return sum;
}

typedef struct {
    weir_dataset dataset;
    const weir_draft *draft;
    weir_arena *arena;
    weir_stored_view all;
    merged_view merged;
    bool is_listed, knows_names;
    weir_term_set names;
} stored_dataset;

static const weir_term_set *names_of(stored_dataset *self)
{
    if (self->knows_names) return &self->names;
    const weir_draft *draft = self->draft;
    weir_quad_store_list_graphs(draft->store, WEIR_ALL_LAYERS, draft->commit, self->arena,
                                &self->names);
    if (draft->added) {
        weir_quad_store_list_graphs(draft->added, WEIR_LOADED, WEIR_PRESENT, self->arena,
                                    &self->names);
    }
    self->knows_names = true;
    return &self->names;
}

static bool visit_named(stored_dataset *self, weir_effort effort, weir_term name,
                        weir_graph_visitor visitor)
{
    weir_stored_view graph = weir_draft_view(self->draft, name);
    if (!weir_spend(effort.budget, 1)) return false;
    const bool exists = self->is_listed
                            ? weir_term_set_has(&self->names, name)
                            : !graph.name || weir_view_has(&graph.view, effort, (weir_quad){0});
    return !exists || visitor.visit(visitor.context, name, &graph.view);
}

typedef struct {
    weir_arena *arena;
    weir_term_set names;
} name_collector;

static bool collect_name(void *context, const weir_quad *quad)
{
    name_collector *self = context;
    weir_term_set_add(self->arena, &self->names, quad->graph);
    return true;
}

static bool each_graph(weir_dataset *dataset, weir_effort effort, weir_term name, weir_quad hint,
                       weir_graph_visitor visitor)
{
    enum { HINTED_MAX = 1000 };
    stored_dataset *self = (stored_dataset *)dataset;
    if (name) return visit_named(self, effort, name, visitor);
    weir_reads_note(self->draft->reads, hint);
    name_collector hinted = {.arena = effort.arena};
    const bool is_hinted =
        weir_quad_places(&hint) && estimate_in(self->draft, 0, hint) <= HINTED_MAX;
    if (is_hinted && !weir_draft_scan(self->draft, effort.budget, hint, false,
                                      (weir_visitor){collect_name, &hinted})) {
        return false;
    }
    const weir_terms names = is_hinted ? hinted.names.terms : names_of(self)->terms;
    WEIR_EACH (each, &names) {
        if (!self->is_listed && weir_term_equal(*each, weir_vocabulary->default_graph)) continue;
        if (!visit_named(self, effort, *each, visitor)) return false;
    }
    return true;
}

static size_t estimate_named(weir_dataset *dataset, weir_term name, weir_quad like)
{
    return estimate_in(((stored_dataset *)dataset)->draft, name, like);
}

weir_dataset *weir_draft_dataset(const weir_draft *draft, weir_arena *arena,
                                 weir_graph_choice choice)
{
    stored_dataset *self = weir_arena_allocate(arena, sizeof *self);
    *self = (stored_dataset){.dataset = {&self->merged.view, each_graph, estimate_named},
                             .draft = draft,
                             .arena = arena,
                             .all = weir_draft_view(draft, WEIR_NO_TERM),
                             .merged = {{scan_merged, estimate_merged}, draft, choice.defaults},
                             .is_listed = choice.is_listed,
                             .knows_names = choice.is_listed};
    if (!choice.is_listed && choice.defaults.count == 0) {
        self->dataset.default_graph = &self->all.view;
    }
    WEIR_EACH (name, &choice.named) weir_term_set_add(arena, &self->names, *name);
    return &self->dataset;
}
