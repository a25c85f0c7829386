#include "knowledge/draft.h"

#include "rdf/vocabulary.h"

void weir_draft_free(weir_draft *draft)
{
    weir_quad_store_destroy(draft->added);
    weir_quad_store_destroy(draft->removed);
    draft->added = draft->removed = NULL;
}

static weir_quad_search find_stored(const weir_draft *draft, weir_quad like)
{
    return weir_quad_store_find(draft->store, draft->is_loaded_only ? WEIR_LOADED : WEIR_ALL_LAYERS,
                                draft->commit, like);
}

static weir_quad_search find_changed(const weir_quad_store *changes, weir_quad like)
{
    return changes ? weir_quad_store_find(changes, WEIR_LOADED, WEIR_PRESENT, like)
                   : (weir_quad_search){0};
}

static bool finds_any(weir_quad_search search)
{
    return weir_quad_search_next(&search) != NULL;
}

static bool is_visible(const weir_draft *draft, const weir_quad *quad)
{
    return !draft->shows || draft->shows(draft->viewer, quad->graph);
}

/* Whether the store has a quad like this that the draft has not removed. */
static bool survives(const weir_draft *draft, weir_quad like)
{
    weir_quad_search search = find_stored(draft, like);
    for (const weir_quad *copy; (copy = weir_quad_search_next(&search));) {
        if (is_visible(draft, copy) && !finds_any(find_changed(draft->removed, *copy))) return true;
    }
    return false;
}

static bool is_shown(const weir_draft *draft, const weir_quad_search *search, weir_quad quad)
{
    if (!draft->added && !draft->shows) return true;
    if (search->is_distinct) quad.graph = WEIR_NO_TERM;
    return search->store == draft->store ? survives(draft, quad)
                                         : !search->is_distinct || !survives(draft, quad);
}

bool weir_draft_scan(const weir_draft *draft, weir_budget *budget, weir_quad like, bool is_distinct,
                     weir_visitor visitor)
{
    enum { AT_ONCE = 16 };
    weir_reads_note(draft->reads, like);
    for (int pass = 0; pass < 2; pass++) {
        weir_quad_search search =
            pass ? find_changed(draft->added, like) : find_stored(draft, like);
        search.is_distinct = is_distinct && !like.graph;
        while (search.next) {
            const weir_quad *found[AT_ONCE];
            const size_t count = weir_quad_search_take(&search, found, AT_ONCE);
            if (!weir_spend(budget, search.next ? AT_ONCE : count)) return false;
            for (size_t i = 0; i < count; i++) {
                if (is_shown(draft, &search, *found[i]) &&
                    !visitor.visit(visitor.context, found[i])) {
                    return false;
                }
            }
        }
    }
    return weir_spend(budget, 1);
}

/* ---- Changes */

weir_status weir_graph_check_writable(weir_term name, weir_error *error)
{
    const weir_slice iri = weir_node_text(name);
    if (weir_term_equal(name, weir_vocabulary->knowledge)) {
        return weir_fail(error, WEIR_CONFLICT,
                         "weir:knowledge is the union of all graphs; write to one of them");
    }
    if (!weir_slice_starts_with(iri, WEIR_SLICE(WEIR_STREAM_GRAPH))) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "this would change <%.*s>, which only events change; publish one, or write "
                     "to the twin under /streams",
                     WEIR_SHOW(iri));
}

weir_status weir_draft_set(weir_draft *draft, const weir_quad *quad, bool is_present,
                           weir_error *error)
{
    WEIR_TRY(weir_graph_check_writable(quad->graph, error));
    if (!draft->added) {
        draft->added = weir_quad_store_create(NULL);
        draft->removed = weir_quad_store_create(NULL);
    }
    const bool is_stored =
        finds_any(weir_quad_store_find(draft->store, WEIR_LOADED, draft->commit, *quad));
    weir_quad_store_set(is_stored ? draft->removed : draft->added, WEIR_LOADED, quad,
                        is_present != is_stored);
    return WEIR_OK;
}

static weir_graph list_changes(const weir_quad_store *changes, weir_arena *arena)
{
    weir_quad_search search = find_changed(changes, (weir_quad){0});
    weir_graph all = {weir_arena_allocate(arena, search.most * sizeof(weir_quad)), 0, search.most};
    for (const weir_quad *quad; (quad = weir_quad_search_next(&search));) {
        all.items[all.count++] = *quad;
    }
    return all;
}

weir_change weir_draft_change(const weir_draft *draft, weir_arena *arena)
{
    return (weir_change){list_changes(draft->removed, arena), list_changes(draft->added, arena)};
}

size_t weir_draft_size(const weir_draft *draft)
{
    enum { BYTES_A_QUAD = 200 };
    if (!draft->added) return 0;
    return BYTES_A_QUAD * (weir_quad_store_count(draft->added, WEIR_LOADED) +
                           weir_quad_store_count(draft->removed, WEIR_LOADED));
}

/* ---- Views */

static bool scan_stored(weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor)
{
    const weir_stored_view *self = (weir_stored_view *)view;
    like.graph = self->name;
    return weir_draft_scan(self->draft, effort.budget, like, true, visitor);
}

static size_t estimate_stored(weir_view *view, weir_quad like)
{
    const weir_stored_view *self = (weir_stored_view *)view;
    like.graph = self->name;
    return find_stored(self->draft, like).most + find_changed(self->draft->added, like).most;
}

weir_stored_view weir_draft_view(const weir_draft *draft, weir_term name)
{
    const bool is_union = weir_term_equal(name, weir_vocabulary->knowledge);
    return (weir_stored_view){
        {scan_stored, estimate_stored}, draft, is_union ? WEIR_NO_TERM : name};
}
