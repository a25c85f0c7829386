#include "reason/pool.h"

static inline weir_node *find_node(const weir_table *table, const weir_node *wanted)
{
    weir_probe probe = weir_table_probe(table, wanted->hash);
    weir_node *node = weir_probe_next(&probe);
    while (node && node != wanted && !weir_node_equal(node, wanted)) node = weir_probe_next(&probe);
    return node;
}

weir_term weir_commons_add(weir_commons *commons, weir_term term)
{
    if (!term || weir_term_is_inline(term)) return term;
    const weir_node *known = find_node(&commons->nodes, weir_term_node(term));
    if (known) return (weir_term)(uintptr_t)known;
    term = weir_hold(commons->dictionary, term);
    weir_table_add(&commons->nodes, weir_term_hash(term), weir_term_node(term));
    WEIR_PUSH(&commons->terms, term);
    commons->generation++;
    return term;
}

void weir_commons_truncate(weir_commons *commons, size_t count)
{
    while (commons->terms.count > count) {
        const weir_term term = commons->terms.items[--commons->terms.count];
        weir_table_remove(&commons->nodes, weir_term_hash(term), weir_term_node(term));
        weir_release(commons->dictionary, term);
        commons->generation++;
    }
}

void weir_commons_free(weir_commons *commons)
{
    weir_commons_truncate(commons, 0);
    weir_table_free(&commons->nodes);
    free(commons->terms.items);
}

weir_term weir_pool_add_node(weir_pool *pool, weir_commons *commons, weir_term term)
{
    if (pool->is_common) return weir_commons_add(commons, term);
    const weir_node *wanted = weir_term_node(term);
    weir_node *node = find_node(&pool->own, wanted);
    if (node) return (weir_term)(uintptr_t)node | WEIR_TAG_LOOSE;
    node = find_node(&commons->nodes, wanted);
    if (node) return (weir_term)(uintptr_t)node;

    const size_t row_size = wanted->kind <= WEIR_BLANK ? commons->row_size : 0;
    char *row = weir_arena_allocate(&pool->arena, row_size + weir_node_size(wanted));
    memset(row, 0, row_size);
    node = memcpy(row + row_size, wanted, weir_node_size(wanted));
    node->roles = node->references = 0;
    weir_table_add(&pool->own, node->hash, node);
    return (weir_term)(uintptr_t)node | WEIR_TAG_LOOSE;
}

weir_term weir_pool_move(weir_pool *to, weir_commons *commons, weir_term term)
{
    if (!weir_term_is_own(term)) return weir_pool_add(to, commons, term);
    /* A node that has moved says so in `references`, and where to in `roles`. */
    weir_node *node = weir_term_node(term);
    if (!node->references) {
        node->roles = weir_pool_add_node(to, commons, term);
        node->references = 1;
    }
    return node->roles;
}

static void release_held(weir_pool *pool, weir_commons *commons)
{
    WEIR_EACH (term, &pool->held) weir_release(commons->dictionary, *term);
    pool->held.count = 0;
}

void weir_pool_clear(weir_pool *pool, weir_commons *commons)
{
    release_held(pool, commons);
    weir_table_clear(&pool->own);
    weir_arena_reset(&pool->arena);
}

void weir_pool_free(weir_pool *pool, weir_commons *commons)
{
    release_held(pool, commons);
    free(pool->held.items);
    weir_table_free(&pool->own);
    weir_arena_free(&pool->arena);
    *pool = (weir_pool){0};
}
