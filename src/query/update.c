#include "query/update.h"

#include "rdf/vocabulary.h"

typedef struct {
    weir_draft *draft;
    weir_solving *solving;
    weir_error *error;
} updater;

typedef struct {
    weir_arena *arena;
    weir_graph quads;
} quad_list;

static bool list_quad(void *context, const weir_quad *quad)
{
    quad_list *list = context;
    WEIR_ARENA_PUSH(list->arena, &list->quads, *quad);
    return true;
}

static weir_graph quads_like(const updater *self, weir_quad like)
{
    quad_list list = {.arena = self->solving->arena};
    weir_draft_scan(self->draft, self->solving->budget, like, false,
                    (weir_visitor){list_quad, &list});
    return list.quads;
}

static weir_status set_quad(const updater *self, weir_quad quad, bool is_present)
{
    enum { STEPS = 4 };
    if (!weir_spend(self->solving->budget, STEPS)) return WEIR_OK;
    return weir_draft_set(self->draft, &quad, is_present, self->error);
}

static weir_status remove_like(const updater *self, weir_quad like)
{
    const weir_graph found = quads_like(self, like);
    WEIR_EACH (quad, &found) WEIR_TRY(set_quad(self, *quad, false));
    return WEIR_OK;
}

weir_status weir_update_clear(weir_term graph, weir_draft *draft, weir_solving *solving,
                              weir_error *error)
{
    WEIR_TRY(weir_graph_check_writable(graph, error));
    return remove_like(&(updater){draft, solving, error}, (weir_quad){.graph = graph});
}

static weir_status modify(const updater *self, const weir_update_operation *operation,
                          weir_graph_choice graphs)
{
    weir_solving *solving = self->solving;
    const weir_query *where = operation->where;
    const bool is_union = !graphs.is_listed && graphs.defaults.count == 0;
    weir_term with = operation->to;
    weir_rows rows = {&(const weir_term *){&with}, 1, 1}; /* Data has no variables. */
    if (where && graphs.is_listed && (with || where->graphs.is_listed)) {
        return weir_fail(self->error, WEIR_BAD_INPUT,
                         "the request names its graphs, so the update cannot have USING or WITH");
    }
    if (where) {
        if (with) graphs.defaults = (weir_terms){&with, 1, 1};
        solving->dataset = weir_draft_dataset(self->draft, solving->arena,
                                              where->graphs.is_listed ? where->graphs : graphs);
        rows = weir_solve(where, solving);
        solving->seed++;
    }
    const weir_term usual = with ? with : weir_vocabulary->default_graph;
    const weir_graph deleted = weir_instantiate(&operation->deleted, &rows, solving);
    const weir_graph inserted = weir_instantiate(&operation->inserted, &rows, solving);
    WEIR_EACH (quad, &deleted) {
        if (!quad->graph && (with || !is_union)) quad->graph = usual;
        if (weir_term_equal(quad->graph, weir_vocabulary->knowledge)) quad->graph = WEIR_NO_TERM;
        WEIR_TRY(remove_like(self, *quad));
    }
    WEIR_EACH (quad, &inserted) {
        if (!quad->graph) quad->graph = usual;
        WEIR_TRY(set_quad(self, *quad, true));
    }
    return WEIR_OK;
}

/* The graphs of streams are not the update's to clear, unless it names one, which is an error. */
static weir_status clear(const updater *self, const weir_update_operation *operation)
{
    if (operation->to) {
        return weir_update_clear(operation->to, self->draft, self->solving, self->error);
    }
    weir_arena *arena = self->solving->arena;
    weir_term_set names = {0};
    weir_quad_store_list_graphs(self->draft->store, WEIR_LOADED, self->draft->commit, arena,
                                &names);
    if (self->draft->added) {
        weir_quad_store_list_graphs(self->draft->added, WEIR_LOADED, WEIR_PRESENT, arena, &names);
    }
    WEIR_EACH (name, &names.terms) {
        if (!operation->clears_default && weir_term_equal(*name, weir_vocabulary->default_graph)) {
            continue;
        }
        WEIR_TRY(remove_like(self, (weir_quad){.graph = *name}));
    }
    return WEIR_OK;
}

static weir_status transfer(const updater *self, const weir_update_operation *operation)
{
    if (weir_term_equal(operation->from, operation->to)) return WEIR_OK;
    const weir_graph quads =
        quads_like(self, (weir_quad){.graph = weir_draft_view(self->draft, operation->from).name});
    if (quads.count == 0 && !weir_term_equal(operation->from, weir_vocabulary->default_graph)) {
        return operation->is_silent
                   ? WEIR_OK
                   : weir_fail(self->error, WEIR_CONFLICT, "there is no graph <%.*s>",
                               WEIR_SHOW(weir_node_text(operation->from)));
    }
    if (operation->kind != WEIR_OPERATION_ADD) {
        WEIR_TRY(weir_update_clear(operation->to, self->draft, self->solving, self->error));
    }
    WEIR_EACH (quad, &quads) {
        quad->graph = operation->to;
        WEIR_TRY(set_quad(self, *quad, true));
    }
    return operation->kind == WEIR_OPERATION_MOVE
               ? weir_update_clear(operation->from, self->draft, self->solving, self->error)
               : WEIR_OK;
}

weir_status weir_update_run(const weir_update *update, weir_graph_choice graphs, weir_draft *draft,
                            weir_solving *solving, weir_error *error)
{
    const updater self = {draft, solving, error};
    WEIR_EACH (operation, update) {
        const weir_status status =
            operation->kind == WEIR_OPERATION_MODIFY  ? modify(&self, operation, graphs)
            : operation->kind == WEIR_OPERATION_CLEAR ? clear(&self, operation)
                                                      : transfer(&self, operation);
        if (!weir_spend(solving->budget, 1)) break;
        if (status == WEIR_OK) continue;
        error->position = operation->position;
        return status;
    }
    return WEIR_OK;
}
