#include "knowledge/quad_store.h"

#include <assert.h>

#include "base/lock.h"
#include "knowledge/chains.h"

#define NEVER UINT64_MAX

struct weir_quad_store {
    weir_dictionary *dictionary;
    weir_chains chains;
    weir_quad_listener listener;
    size_t count, loaded_count;
    uint64_t loaded_version, commit;
    WEIR_VECTOR(uint64_t) pins;
    WEIR_VECTOR(uint32_t) removed; /* The records that a pin may still see. */
    weir_lock lock;                /* On the chains, while there are pins. */
};

weir_quad_store *weir_quad_store_create(weir_dictionary *dictionary)
{
    weir_quad_store *store = WEIR_NEW(weir_quad_store);
    store->dictionary = dictionary;
    weir_lock_init(&store->lock);
    return store;
}

static void release_terms(weir_quad_store *store, weir_quad quad)
{
    for (size_t place = 0; store->dictionary && place < 4; place++) {
        weir_release(store->dictionary, quad.at[place]);
    }
}

void weir_quad_store_destroy(weir_quad_store *store)
{
    if (!store) return;
    weir_chain_key key;
    const weir_chain all = weir_chains_choose(&store->chains, &(weir_quad){0}, &key);
    for (uint32_t number = all.length ? all.first : 0; number;) {
        const weir_record *record = weir_record_at(&store->chains, number);
        release_terms(store, record->quad);
        number = record->links[key].next;
    }
    weir_chains_free(&store->chains);
    weir_lock_free(&store->lock);
    free(store->pins.items);
    free(store->removed.items);
    free(store);
}

/* ---- The lock. The owner reads without it. */

static void begin_writing(weir_quad_store *store)
{
    if (store->pins.count) weir_lock_as_owner(&store->lock);
}

static void end_writing(weir_quad_store *store)
{
    if (store->pins.count) weir_unlock(&store->lock);
}

static void begin_reading(const weir_quad_store *store, uint64_t commit)
{
    if (commit != WEIR_PRESENT) weir_lock_as_guest((weir_lock *)&store->lock);
}

static void end_reading(const weir_quad_store *store, uint64_t commit)
{
    if (commit != WEIR_PRESENT) weir_unlock((weir_lock *)&store->lock);
}

/* ---- Searching */

static bool can_see(const weir_quad_search *search, const weir_record *record)
{
    return record->layer & search->layers && record->added <= search->commit &&
           search->commit < record->removed;
}

static bool is_first_copy(const weir_quad_search *search, const weir_record *record)
{
    for (;;) {
        record = weir_record_at(&search->store->chains, record->links[WEIR_CHAIN_SPO].previous);
        if (record->links[WEIR_CHAIN_SPO].next == 0) return true;
        if (can_see(search, record)) return false;
    }
}

/* A search rests only on a record that its commit has, which its pin keeps. A chain is in the order
 * of adding, so once a record is too new, all the rest are. */
static uint32_t first_present(const weir_chains *chains, weir_chain_key key, uint64_t commit,
                              uint32_t number)
{
    while (number && weir_record_at(chains, number)->removed <= commit) {
        number = weir_record_at(chains, number)->links[key].next;
    }
    return number && weir_record_at(chains, number)->added <= commit ? number : 0;
}

static void rest_on(weir_quad_search *search, uint32_t number)
{
    search->next = first_present(&search->store->chains, search->chain, search->commit, number);
}

static weir_quad_search start_search(const weir_quad_store *store, weir_layer layers,
                                     uint64_t commit, weir_quad like)
{
    weir_chain_key key;
    const weir_chain chain = weir_chains_choose(&store->chains, &like, &key);
    if (!chain.length) return (weir_quad_search){.store = store, .commit = commit};
    return (weir_quad_search){.store = store,
                              .like = like,
                              .places = weir_quad_places(&like),
                              .layers = layers,
                              .commit = commit,
                              .chain = key,
                              .next = first_present(&store->chains, key, commit, chain.first),
                              .most = chain.length};
}

/* Passes one record, and gives it if it is one of those sought. */
static weir_record *advance(weir_quad_search *search)
{
    weir_record *record = weir_record_at(&search->store->chains, search->next);
    rest_on(search, record->links[search->chain].next);
    return can_see(search, record) &&
                   weir_quad_agrees(&record->quad, &search->like, search->places) &&
                   (!search->is_distinct || is_first_copy(search, record))
               ? record
               : NULL;
}

weir_quad_search weir_quad_store_find(const weir_quad_store *store, weir_layer layers,
                                      uint64_t commit, weir_quad like)
{
    begin_reading(store, commit);
    const weir_quad_search search = start_search(store, layers, commit, like);
    end_reading(store, commit);
    return search;
}

void weir_quad_store_expect(const weir_quad_store *store, weir_quad like)
{
    weir_chains_expect(&store->chains, like.subject ? WEIR_CHAIN_SP : WEIR_CHAIN_PO, &like);
}

size_t weir_quad_search_take(weir_quad_search *search, const weir_quad **found, size_t room)
{
    enum { PASSED_MAX = 64 };
    size_t count = 0;
    begin_reading(search->store, search->commit);
    for (size_t passed = 0; search->next && count < room && passed < PASSED_MAX; passed++) {
        const weir_record *record = advance(search);
        if (record) found[count++] = &record->quad;
    }
    end_reading(search->store, search->commit);
    return count;
}

const weir_quad *weir_quad_search_next(weir_quad_search *search)
{
    const weir_quad *found = NULL;
    while (!found && search->next) weir_quad_search_take(search, &found, 1);
    return found;
}

void weir_quad_store_list_graphs(const weir_quad_store *store, weir_layer layers, uint64_t commit,
                                 weir_arena *arena, weir_term_set *names)
{
    weir_terms found = {0};
    begin_reading(store, commit);
    const weir_chain_table *table = &store->chains.tables[WEIR_CHAIN_G];
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].length == 0) continue;
        weir_quad_search search = {
            .store = store, .layers = layers, .commit = commit, .chain = WEIR_CHAIN_G};
        rest_on(&search, table->slots[i].first);
        const weir_record *first = search.next ? advance(&search) : NULL;
        if (first) WEIR_ARENA_PUSH(arena, &found, first->quad.graph);
    }
    end_reading(store, commit);
    WEIR_SORT(&found, weir_term_compare);
    WEIR_EACH (name, &found) weir_term_set_add(arena, names, *name);
}

/* ---- Changing */

/* 0 if it is not there. */
static uint32_t find_present(const weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    assert(quad->graph != WEIR_NO_TERM);
    weir_quad_search search = start_search(store, layer, WEIR_PRESENT, *quad);
    while (search.next) {
        const uint32_t number = search.next;
        if (advance(&search)) return number;
    }
    return 0;
}

void weir_quad_store_listen(weir_quad_store *store, weir_quad_listener listener)
{
    store->listener = listener;
}

static void note_change(weir_quad_store *store, weir_layer layer, const weir_quad *quad,
                        bool is_added)
{
    if (store->listener.hear) store->listener.hear(store->listener.context, layer, quad, is_added);
    const size_t sign = is_added ? 1 : SIZE_MAX;
    store->count += sign;
    store->loaded_count += layer == WEIR_LOADED ? sign : 0;
    store->loaded_version += layer == WEIR_LOADED;
}

static void insert(weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    weir_record record = {
        .quad = *quad, .added = store->commit, .removed = NEVER, .holders = 1, .layer = layer};
    for (size_t place = 0; store->dictionary && place < 4; place++) {
        record.quad.at[place] = weir_hold(store->dictionary, quad->at[place]);
    }
    begin_writing(store);
    weir_chains_add(&store->chains, &record);
    end_writing(store);
    note_change(store, layer, &record.quad, true);
}

static bool is_pinned(const weir_quad_store *store, const weir_record *record)
{
    WEIR_EACH (pin, &store->pins) {
        if (record->added <= *pin && *pin < record->removed) return true;
    }
    return false;
}

static void erase_unless_pinned(weir_quad_store *store, uint32_t number)
{
    const weir_record record = *weir_record_at(&store->chains, number);
    if (is_pinned(store, &record)) {
        WEIR_PUSH(&store->removed, number);
        return;
    }
    begin_writing(store);
    weir_chains_erase(&store->chains, number);
    end_writing(store);
    release_terms(store, record.quad);
}

static void withdraw(weir_quad_store *store, uint32_t number)
{
    weir_record *record = weir_record_at(&store->chains, number);
    note_change(store, (weir_layer)record->layer, &record->quad, false);
    begin_writing(store);
    record->removed = store->commit;
    end_writing(store);
    erase_unless_pinned(store, number);
}

void weir_quad_store_add(weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    const uint32_t number = find_present(store, layer, quad);
    if (number) {
        weir_record_at(&store->chains, number)->holders++;
    } else {
        insert(store, layer, quad);
    }
}

void weir_quad_store_remove(weir_quad_store *store, weir_layer layer, const weir_quad *quad)
{
    const uint32_t number = find_present(store, layer, quad);
    assert(number != 0);
    if (--weir_record_at(&store->chains, number)->holders == 0) withdraw(store, number);
}

bool weir_quad_store_set(weir_quad_store *store, weir_layer layer, const weir_quad *quad,
                         bool is_present)
{
    const uint32_t number = find_present(store, layer, quad);
    if (is_present && !number) insert(store, layer, quad);
    if (!is_present && number) withdraw(store, number);
    return is_present == !number;
}

size_t weir_quad_store_count(const weir_quad_store *store, weir_layer layers)
{
    return (layers & WEIR_LOADED ? store->loaded_count : 0) +
           (layers & WEIR_LIVE ? store->count - store->loaded_count : 0);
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
    const size_t count = store->removed.count;
    size_t first = count; /* They are in the order of removal, and this pin held none before it. */
    while (first > 0 &&
           weir_record_at(&store->chains, store->removed.items[first - 1])->removed > commit) {
        first--;
    }
    store->removed.count = first;
    for (size_t i = first; i < count; i++) erase_unless_pinned(store, store->removed.items[i]);
}
