/* The knowledge base: quads, indexed for any pattern.
 *
 * Every quad carries the commits that added and removed it. A reader that pins a commit goes on
 * seeing the store as it was then, whatever changes; a removed quad is freed once no pin can see
 * it. One thread at a time may use the store. */
#pragma once

#include "rdf/dictionary.h"
#include "rdf/graph.h"

typedef struct weir_quad_store weir_quad_store;

/* Rules see only what was loaded; subscriptions also see the twins and what reasoners derive. */
typedef enum { WEIR_LOADED = 1, WEIR_LIVE = 2, WEIR_ALL_LAYERS = 3 } weir_layer;

#define WEIR_PRESENT (UINT64_MAX - 1)

/* The dictionary must outlive the store. */
weir_quad_store *weir_quad_store_create(weir_dictionary *dictionary);
void weir_quad_store_destroy(weir_quad_store *store);

/* Additions are counted: a quad stays until it has been removed as often as it was added.
 * Removing one that is not there is a bug. */
void weir_quad_store_add(weir_quad_store *store, weir_layer layer, const weir_quad *quad);
void weir_quad_store_remove(weir_quad_store *store, weir_layer layer, const weir_quad *quad);

/* Distinct quads at present. */
size_t weir_quad_store_count(const weir_quad_store *store, weir_layer layers);

/* Changes whenever the loaded layer does. */
uint64_t weir_quad_store_loaded_version(const weir_quad_store *store);

/* Closes the current commit and returns it, to be read until it is unpinned. */
uint64_t weir_quad_store_pin(weir_quad_store *store);
void weir_quad_store_unpin(weir_quad_store *store, uint64_t commit);

typedef struct {
    const struct weir_stored_quad *next;
    weir_quad like;
    weir_places places;
    weir_layer layers;
    uint64_t commit;
    unsigned chain;
} weir_quad_search;

/* Starts a search for the quads that have each of `like`'s terms; WEIR_NO_TERM matches any. It
 * reads a pinned commit, or WEIR_PRESENT, and then the store must not change until it is done. */
weir_quad_search weir_quad_store_find(const weir_quad_store *store, weir_layer layers,
                                      uint64_t commit, weir_quad like);

/* The next quad, with interned terms that the store holds; then NULL. */
const weir_quad *weir_quad_search_next(weir_quad_search *search);
