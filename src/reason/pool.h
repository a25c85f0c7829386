/* The terms of a reasoner's facts, each with one word, so that joins compare words.
 *
 * A term that the rules or the knowledge have is common: the dictionary's, and the same in every
 * window. Any other is a window's own. It is a loose node in that window's arena, so it needs no
 * count of references, lies beside the terms that came with it, and is known to be in no fact of
 * the knowledge. An own IRI or blank node has a row before it, where its chains start
 * (reason/facts.h).
 *
 *     [..., first link of lane 1, of lane 0][node] */
#pragma once

#include "rdf/dictionary.h"

/* Starts zeroed but for the dictionary. */
typedef struct {
    weir_dictionary *dictionary;
    weir_table nodes;
    weir_terms terms;    /* In the order they came. */
    uint64_t generation; /* Rises whenever a term comes or goes. */
    size_t row_size;     /* In bytes, a multiple of 8. */
} weir_commons;

/* Returns the term's common form. */
weir_term weir_commons_add(weir_commons *commons, weir_term term);

/* Drops all but the first `count` terms. */
void weir_commons_truncate(weir_commons *commons, size_t count);
void weir_commons_free(weir_commons *commons);

/* Starts zeroed. */
typedef struct {
    weir_arena arena;
    weir_table own;
    weir_terms held; /* Common terms, which must stay even if they cease to be common. */
    bool is_common;  /* It makes every term common. */
} weir_pool;

weir_term weir_pool_add_node(weir_pool *pool, weir_commons *commons, weir_term term);

/* The word that the pool's facts have for any term. */
static inline weir_term weir_pool_add(weir_pool *pool, weir_commons *commons, weir_term term)
{
    return !term || weir_term_is_inline(term) ? term : weir_pool_add_node(pool, commons, term);
}

/* For a word from weir_pool_add that is being stored. */
static inline void weir_pool_hold(weir_pool *pool, weir_commons *commons, weir_term term)
{
    if (weir_term_tag(term) == WEIR_TAG_INTERNED && term && !pool->is_common) {
        WEIR_PUSH(&pool->held, weir_hold(commons->dictionary, term));
    }
}

/* Asks for what adding the term will read first. */
static inline void weir_pool_prefetch(const weir_pool *pool, weir_term term)
{
    if (!weir_term_is_inline(term)) weir_table_prefetch(&pool->own, weir_term_node(term)->hash);
}

/* Gives `to` a word for a term of another pool, which is fit only to be freed after that. */
weir_term weir_pool_move(weir_pool *to, weir_commons *commons, weir_term term);

/* Drops every term, but keeps the room. */
void weir_pool_clear(weir_pool *pool, weir_commons *commons);
void weir_pool_free(weir_pool *pool, weir_commons *commons);

/* These two are for words from weir_pool_add. */
static inline bool weir_term_is_own(weir_term term)
{
    return weir_term_tag(term) == WEIR_TAG_LOOSE;
}

static inline bool weir_term_has_row(weir_term term)
{
    return weir_term_is_own(term) && weir_term_node(term)->kind <= WEIR_BLANK;
}

/* The lane must be within the commons' `row_size`. */
static inline uint32_t *weir_row_lane(weir_term term, unsigned lane)
{
    return (uint32_t *)weir_term_node(term) - 1 - lane;
}
