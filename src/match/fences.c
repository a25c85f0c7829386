#include "match/fences.h"

#include <assert.h>

#include "rdf/vocabulary.h"

static uint64_t hash_of(weir_term node, weir_term text)
{
    return weir_hash_pair(weir_term_hash(node), weir_term_hash(text));
}

static weir_fence *create(weir_fences *fences, weir_term node, weir_term text)
{
    weir_fence *fence = WEIR_NEW(weir_fence);
    *fence = (weir_fence){.node = node, .text = text};
    weir_table_add(&fences->all, hash_of(node, text), fence);
    if (weir_geometry_read(weir_node_text(text), &fence->geometry, &(weir_error){0}) == WEIR_OK) {
        weir_boxes_add(&fences->boxes, weir_geometry_box(fence->geometry), fence);
    } else {
        fences->unreadable_count++;
    }
    return fence;
}

static void erase(weir_fences *fences, weir_fence *fence)
{
    if (fence->geometry) {
        weir_boxes_remove(&fences->boxes, weir_geometry_box(fence->geometry), fence);
    } else {
        fences->unreadable_count--;
    }
    weir_table_remove(&fences->all, hash_of(fence->node, fence->text), fence);
    weir_geometry_free(fence->geometry);
    free(fence);
}

void weir_fences_hear(weir_fences *fences, const weir_quad *quad, bool is_added)
{
    const bool is_untyped = weir_term_is(quad->object, WEIR_STRING) &&
                            weir_term_equal(quad->predicate, weir_vocabulary->as_wkt);
    if (!fences->has_started || !(is_untyped || weir_term_is_wkt(quad->object))) return;
    weir_probe probe = weir_table_probe(&fences->all, hash_of(quad->subject, quad->object));
    weir_fence *fence = weir_probe_next(&probe);
    while (fence && (fence->node != quad->subject || fence->text != quad->object)) {
        fence = weir_probe_next(&probe);
    }
    assert(fence || is_added);
    if (!fence) fence = create(fences, quad->subject, quad->object);
    fence->quad_count += is_added ? 1 : SIZE_MAX;
    if (fence->geometry && fence->quad_count == (size_t)is_added) {
        WEIR_PUSH(&fences->changes, weir_geometry_box(fence->geometry));
    }
    if (fence->quad_count == 0) erase(fences, fence);
}

void weir_fences_start(weir_fences *fences, const weir_quad_store *store)
{
    if (fences->has_started) return;
    fences->has_started = true;
    weir_quad_search search =
        weir_quad_store_find(store, WEIR_LOADED, WEIR_PRESENT, (weir_quad){0});
    for (const weir_quad *quad; (quad = weir_quad_search_next(&search));) {
        weir_fences_hear(fences, quad, true);
    }
    fences->changes.count = 0;
}

void weir_fences_free(weir_fences *fences)
{
    size_t cursor = 0;
    for (weir_fence *each; (each = weir_table_next(&fences->all, &cursor));) {
        weir_geometry_free(each->geometry);
    }
    weir_table_free_all(&fences->all);
    weir_boxes_free(&fences->boxes);
    free(fences->changes.items);
}

const weir_fence *weir_fences_find_unreadable(const weir_fences *fences, weir_error *why)
{
    const weir_fence *first = NULL;
    size_t cursor = 0;
    for (const weir_fence *each;
         fences->unreadable_count && (each = weir_table_next(&fences->all, &cursor));) {
        if (!each->geometry && (!first || weir_term_order(each->node, first->node) < 0)) {
            first = each;
        }
    }
    if (first) weir_geometry_read(weir_node_text(first->text), &(weir_geometry *){0}, why);
    return first;
}
