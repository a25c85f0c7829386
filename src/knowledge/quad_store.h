/* The knowledge base: quads, indexed for any pattern.
 *
 * Every quad carries the commits that added and removed it. A reader that pins a commit goes on
 * seeing the store as it was then, whatever changes; a removed quad is freed once no pin can see
 * it. One thread owns the store. Others may search it, each at a commit that is pinned for them. */
#pragma once

#include "rdf/dictionary.h"
#include "rdf/graph.h"

typedef struct weir_quad_store weir_quad_store;

/* Rules see only what was loaded; subscriptions also see the twins and what reasoners derive. */
typedef enum { WEIR_LOADED = 1, WEIR_LIVE = 2, WEIR_ALL_LAYERS = 3 } weir_layer;

#define WEIR_PRESENT (UINT64_MAX - 1)

/* The dictionary must outlive the store. Without one, the terms that are added must do so. */
weir_quad_store *weir_quad_store_create(weir_dictionary *dictionary);
void weir_quad_store_destroy(weir_quad_store *store);

/* Additions are counted: a quad stays until it has been removed as often as it was added.
 * Removing one that is not there is a bug. Every quad has a graph. */
void weir_quad_store_add(weir_quad_store *store, weir_layer layer, const weir_quad *quad);
void weir_quad_store_remove(weir_quad_store *store, weir_layer layer, const weir_quad *quad);

/* For a layer that is used as a set: makes the quad present or absent. False if it was already. */
bool weir_quad_store_set(weir_quad_store *store, weir_layer layer, const weir_quad *quad,
                         bool is_present);

/* Hears of each quad that comes or goes, and must leave the store as it is. */
typedef struct {
    void (*hear)(void *context, weir_layer layer, const weir_quad *quad, bool is_added);
    void *context;
} weir_quad_listener;

void weir_quad_store_listen(weir_quad_store *store, weir_quad_listener listener);

/* Distinct quads at present. */
size_t weir_quad_store_count(const weir_quad_store *store, weir_layer layers);

/* Changes whenever the loaded layer does. */
uint64_t weir_quad_store_loaded_version(const weir_quad_store *store);

/* Closes the current commit and returns it, to be read until it is unpinned. */
uint64_t weir_quad_store_pin(weir_quad_store *store);
void weir_quad_store_unpin(weir_quad_store *store, uint64_t commit);

typedef struct {
    const weir_quad_store *store;
    weir_quad like;
    weir_places places;
    weir_layer layers;
    uint64_t commit;
    unsigned chain;
    uint32_t next;
    size_t most;      /* No more than this many will be found. */
    bool is_distinct; /* Set it to get a triple once, however many graphs have it. */
} weir_quad_search;

/* Starts a search for the quads that have each of `like`'s terms; WEIR_NO_TERM matches any. It
 * reads a pinned commit, or WEIR_PRESENT, and then the store must not change until it is done.
 * Quads come in the order they were added, with terms that the store holds. */
weir_quad_search weir_quad_store_find(const weir_quad_store *store, weir_layer layers,
                                      uint64_t commit, weir_quad like);

/* The next quad, then NULL. */
const weir_quad *weir_quad_search_next(weir_quad_search *search);

/* Goes on for a bounded while, and gives up to `room` quads: perhaps none. The search is done once
 * its `next` is 0. */
size_t weir_quad_search_take(weir_quad_search *search, const weir_quad **found, size_t room);

/* Adds the name of each graph whose first quad is in those layers. */
void weir_quad_store_list_graphs(const weir_quad_store *store, weir_layer layers, uint64_t commit,
                                 weir_arena *arena, weir_term_set *names);

/* A hint, for the owner alone, that it will soon search by this property and one of its ends. */
void weir_quad_store_expect(const weir_quad_store *store, weir_quad like);
