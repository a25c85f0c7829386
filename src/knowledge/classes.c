#include "knowledge/classes.h"

#include "rdf/vocabulary.h"

static void add_objects(weir_arena *arena, const weir_quad_store *store,
                        const weir_graph_index *index, weir_quad like, weir_term_set *objects)
{
    for (const weir_quad *quad = weir_graph_first(index, like); quad;
         quad = weir_graph_next(index, quad)) {
        weir_term_set_add(arena, objects, quad->object);
    }
    weir_quad_search search = weir_quad_store_find(store, WEIR_ALL_LAYERS, WEIR_PRESENT, like);
    for (const weir_quad *quad; (quad = weir_quad_search_next(&search));) {
        weir_term_set_add(arena, objects, quad->object);
    }
}

weir_term_set weir_classes_of(weir_arena *arena, const weir_quad_store *store,
                              const weir_graph *graph, const weir_term *things, size_t thing_count)
{
    const weir_graph_index index = weir_graph_index_create(arena, graph, WEIR_S | WEIR_P);
    weir_term_set classes = {0};
    for (size_t i = 0; i < thing_count; i++) {
        const weir_quad like = {.subject = things[i], .predicate = weir_vocabulary->type};
        if (things[i]) add_objects(arena, store, &index, like, &classes);
    }
    /* The set is its own queue, and takes each class once, so a cycle ends too. */
    for (size_t i = 0; i < classes.terms.count; i++) {
        const weir_quad like = {.subject = classes.terms.items[i],
                                .predicate = weir_vocabulary->sub_class_of};
        add_objects(arena, store, &index, like, &classes);
    }
    return classes;
}
