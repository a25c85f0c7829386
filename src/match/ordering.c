#include "match/ordering.h"

#include "base/limits.h"
#include "knowledge/schema.h"

/* WEIR_NO_TERM among them means that any will do. */
static weir_term_set needed_properties(weir_arena *arena, const weir_filter *filter,
                                       const weir_path *key, weir_schema *schema)
{
    const weir_filter by_key = {
        .condition = {.slots = {&(weir_slot){.path = key}, key != NULL, 1}}};
    const weir_filter *const filters[] = {filter, &by_key};
    weir_budget budget = weir_budget_of(WEIR_DEFAULT_LIMITS.work);
    weir_term_set needed = {0};
    for (size_t i = 0; i < WEIR_COUNT(filters); i++) {
        const weir_filter_names names = weir_filter_list_names(arena, filters[i]);
        WEIR_EACH (name, &names) {
            if (name->is_class || !name->is_in_event) continue;
            weir_term_set_add(arena, &needed, name->term);
            const weir_relatives below =
                name->term ? weir_schema_kin(schema, (weir_effort){arena, &budget},
                                             WEIR_SUBPROPERTIES, name->term)
                           : (weir_relatives){0};
            WEIR_EACH (property, &below) weir_term_set_add(arena, &needed, property->term);
        }
    }
    return needed;
}

/* The graph's triples as the root reaches them, and then the rest. `links` has, for each, the place
 * of the triple by which its subject was reached, or else its own. */
static weir_graph walk(weir_arena *arena, const weir_graph *graph, weir_term root, size_t *links)
{
    const weir_graph_index by_subject = weir_graph_index_create(arena, graph, WEIR_S);
    weir_term_set seen = {0};
    weir_graph walked = {0};
    for (size_t start = 0, done = 0; start <= graph->count; start++) {
        weir_term node = start ? graph->items[start - 1].subject : root;
        for (size_t link = SIZE_MAX;; link = done++, node = walked.items[link].object) {
            const weir_quad *quad = weir_term_set_add(arena, &seen, node)
                                        ? weir_graph_first(&by_subject, weir_triple(node, 0, 0))
                                        : NULL;
            for (; quad; quad = weir_graph_next(&by_subject, quad)) {
                links[walked.count] = link == SIZE_MAX ? walked.count : link;
                WEIR_ARENA_PUSH(arena, &walked, *quad);
            }
            if (done == walked.count) break;
        }
    }
    return walked;
}

size_t weir_order_for(weir_arena *arena, const weir_filter *filter, const weir_path *key,
                      const weir_quad_store *knowledge, weir_event *event)
{
    const weir_draft draft = {.store = knowledge, .commit = WEIR_PRESENT};
    weir_stored_view all = weir_draft_view(&draft, WEIR_NO_TERM);
    weir_schema schema = weir_schema_of(arena, &all.view, NULL);
    const weir_term_set needed = needed_properties(arena, filter, key, &schema);
    const bool needs_all = weir_term_set_has(&needed, WEIR_NO_TERM);
    size_t *links = weir_arena_allocate(arena, event->graph.count * sizeof *links);
    bool *leads = weir_arena_zeroed(arena, event->graph.count, sizeof *leads);
    const weir_graph walked = walk(arena, &event->graph, event->root, links);
    bool has_root = false;
    for (size_t i = walked.count; i-- > 0;) {
        /* A reader takes the first subject for the root, so that must lead in any case. */
        leads[i] |= needs_all || weir_term_set_has(&needed, walked.items[i].predicate) ||
                    (i == 0 && !has_root);
        leads[links[i]] |= leads[i];
        has_root |= leads[i] && weir_term_equal(walked.items[i].subject, event->root);
    }
    size_t count = 0;
    size_t leading_count = 0;
    for (int pass = 0; pass < 2; pass++) {
        leading_count = count;
        for (size_t i = 0; i < walked.count; i++) {
            if (leads[i] != pass) event->graph.items[count++] = walked.items[i];
        }
    }
    return leading_count;
}
