#include "knowledge/quad_store.h"

#include <assert.h>

/* A quad is on one doubly linked chain for each of these keys. A search walks the shortest chain
 * whose key it knows. */
static const weir_places chain_keys[] = {
    0, WEIR_S, WEIR_P, WEIR_O, WEIR_G, WEIR_S | WEIR_P, WEIR_P | WEIR_O,
};
enum { CHAIN_COUNT = WEIR_COUNT(chain_keys) };

#define NEVER UINT64_MAX

typedef struct weir_stored_quad {
    weir_quad quad;
    uint64_t added, removed;
    uint32_t holders;
    weir_layer layer;
    struct {
        struct weir_stored_quad *previous, *next;
    } links[CHAIN_COUNT];
} stored_quad;

typedef struct {
    stored_quad *first; /* Its terms are the chain's key. */
    size_t length;
} chain;

struct weir_quad_store {
    weir_dictionary *dictionary;
    weir_table present; /* The quads that have not been removed. */
    weir_table chains[CHAIN_COUNT];
    size_t loaded_count;
    uint64_t loaded_version, commit;
    WEIR_VECTOR(uint64_t) pins;
    WEIR_VECTOR(stored_quad *) removed; /* Those that a pin may still see. */
};

weir_quad_store *weir_quad_store_create(weir_dictionary *dictionary)
{
    weir_quad_store *store = WEIR_NEW(weir_quad_store);
    store->dictionary = dictionary;
    return store;
}

static chain *find_chain(const weir_quad_store *store, unsigned index, const weir_quad *quad)
{
    weir_probe probe =
        weir_table_probe(&store->chains[index], weir_quad_hash(quad, chain_keys[index]));
    chain *found = weir_probe_next(&probe);
    while (found && !weir_quad_agrees(&found->first->quad, quad, chain_keys[index])) {
        found = weir_probe_next(&probe);
    }
    return found;
}

static void link_quad(weir_quad_store *store, unsigned index, stored_quad *stored)
{
    chain *joined = find_chain(store, index, &stored->quad);
    if (joined) {
        joined->first->links[index].previous = stored;
    } else {
        joined = WEIR_NEW(chain);
        weir_table_add(&store->chains[index], weir_quad_hash(&stored->quad, chain_keys[index]),
                       joined);
    }
    stored->links[index].next = joined->first;
    joined->first = stored;
    joined->length++;
}

static void unlink_quad(weir_quad_store *store, unsigned index, stored_quad *stored)
{
    chain *left = find_chain(store, index, &stored->quad);
    stored_quad *previous = stored->links[index].previous;
    stored_quad *next = stored->links[index].next;
    *(previous ? &previous->links[index].next : &left->first) = next;
    if (next) next->links[index].previous = previous;
    if (--left->length > 0) return;
    weir_table_remove(&store->chains[index], weir_quad_hash(&stored->quad, chain_keys[index]),
                      left);
    free(left);
}

static void free_quad(weir_quad_store *store, stored_quad *stored)
{
    for (size_t place = 0; place < 4; place++) {
        weir_release(store->dictionary, stored->quad.at[place]);
    }
    free(stored);
}

static void erase(weir_quad_store *store, stored_quad *stored)
{
    for (unsigned index = 0; index < CHAIN_COUNT; index++) unlink_quad(store, index, stored);
    free_quad(store, stored);
}

void weir_quad_store_destroy(weir_quad_store *store)
{
    const chain *all = find_chain(store, 0, &(weir_quad){0});
    for (stored_quad *stored = all ? all->first : NULL, *next; stored; stored = next) {
        next = stored->links[0].next;
        free_quad(store, stored);
    }
    for (unsigned index = 0; index < CHAIN_COUNT; index++) {
        weir_table_free_all(&store->chains[index]);
    }
    weir_table_free(&store->present);
    free(store->pins.items);
    free(store->removed.items);
    free(store);
}

static stored_quad *find_present(const weir_quad_store *store, weir_layer layer,
                                 const weir_quad *quad, uint64_t hash)
{
    weir_probe probe = weir_table_probe(&store->present, hash);
    stored_quad *stored = weir_probe_next(&probe);
    while (stored &&
           (stored->layer != layer || !weir_quad_agrees(&stored->quad, quad, WEIR_SPOG))) {
        stored = weir_probe_next(&probe);
    }
    return stored;
}

void weir_quad_store_add(weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    const uint64_t hash = weir_quad_hash(quad, WEIR_SPOG);
    stored_quad *stored = find_present(store, layer, quad, hash);
    if (stored) {
        stored->holders++;
        return;
    }
    stored = weir_allocate(sizeof *stored);
    *stored = (stored_quad){.added = store->commit, .removed = NEVER, .holders = 1, .layer = layer};
    for (size_t place = 0; place < 4; place++) {
        stored->quad.at[place] = weir_hold(store->dictionary, quad->at[place]);
    }
    weir_table_add(&store->present, hash, stored);
    for (unsigned index = 0; index < CHAIN_COUNT; index++) link_quad(store, index, stored);
    store->loaded_count += layer == WEIR_LOADED;
    store->loaded_version += layer == WEIR_LOADED;
}

static bool is_visible(const stored_quad *stored, uint64_t commit)
{
    return stored->added <= commit && commit < stored->removed;
}

/* The pins are in order, so the first says whether any was taken before the removal. */
static bool is_pinned(const weir_quad_store *store, const stored_quad *stored)
{
    return store->pins.count > 0 && store->pins.items[0] < stored->removed;
}

void weir_quad_store_remove(weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    const uint64_t hash = weir_quad_hash(quad, WEIR_SPOG);
    stored_quad *stored = find_present(store, layer, quad, hash);
    assert(stored != NULL);
    if (--stored->holders > 0) return;
    weir_table_remove(&store->present, hash, stored);
    store->loaded_count -= layer == WEIR_LOADED;
    store->loaded_version += layer == WEIR_LOADED;
    stored->removed = store->commit;
    if (is_pinned(store, stored)) {
        WEIR_PUSH(&store->removed, stored);
    } else {
        erase(store, stored);
    }
}

size_t weir_quad_store_count(const weir_quad_store *store, weir_layer layers)
{
    return (layers & WEIR_LOADED ? store->loaded_count : 0) +
           (layers & WEIR_LIVE ? store->present.count - store->loaded_count : 0);
}

uint64_t weir_quad_store_loaded_version(const weir_quad_store *store)
{
    return store->loaded_version;
}

uint64_t weir_quad_store_pin(weir_quad_store *store)
{
    WEIR_PUSH(&store->pins, store->commit);
    return store->commit++;
}

void weir_quad_store_unpin(weir_quad_store *store, uint64_t commit)
{
    size_t kept = 0;
    WEIR_EACH (pin, &store->pins) {
        if (*pin != commit) store->pins.items[kept++] = *pin;
    }
    store->pins.count = kept;
    kept = 0;
    WEIR_EACH (stored, &store->removed) {
        if (is_pinned(store, *stored)) {
            store->removed.items[kept++] = *stored;
        } else {
            erase(store, *stored);
        }
    }
    store->removed.count = kept;
}

/* Leaves the search resting on a quad that it can see, which therefore cannot be freed. */
static void settle(weir_quad_search *search, const stored_quad *stored)
{
    while (stored && !(stored->layer & search->layers && is_visible(stored, search->commit) &&
                       weir_quad_agrees(&stored->quad, &search->like, search->places))) {
        stored = stored->links[search->chain].next;
    }
    search->next = stored;
}

weir_quad_search weir_quad_store_find(const weir_quad_store *store, weir_layer layers,
                                      uint64_t commit, weir_quad like)
{
    weir_quad_search search = {.like = like, .layers = layers, .commit = commit};
    for (unsigned place = 0; place < 4; place++) search.places |= like.at[place] ? 1U << place : 0;
    const chain *shortest = NULL;
    for (unsigned index = CHAIN_COUNT; index-- > 0 && !(shortest && shortest->length <= 4);) {
        if (chain_keys[index] & ~search.places) continue;
        const chain *candidate = find_chain(store, index, &like);
        if (!candidate) return search;
        if (shortest && shortest->length <= candidate->length) continue;
        shortest = candidate;
        search.chain = index;
    }
    settle(&search, shortest ? shortest->first : NULL);
    return search;
}

const weir_quad *weir_quad_search_next(weir_quad_search *search)
{
    const stored_quad *found = search->next;
    if (!found) return NULL;
    settle(search, found->links[search->chain].next);
    return &found->quad;
}
