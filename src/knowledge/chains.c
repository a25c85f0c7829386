#include "knowledge/chains.h"

#include <assert.h>

static const weir_places places_of[WEIR_CHAIN_COUNT] = {
    0, WEIR_G, WEIR_P, WEIR_O, WEIR_S, WEIR_P | WEIR_O, WEIR_S | WEIR_P, WEIR_SPO,
};

void weir_chains_free(weir_chains *chains)
{
    WEIR_EACH (block, &chains->blocks) free(*block);
    free(chains->blocks.items);
    for (size_t key = 0; key < WEIR_CHAIN_COUNT; key++) free(chains->tables[key].slots);
}

/* The chain, or else the free slot where it would go. The table must have slots. */
static weir_chain *slot_for(const weir_chains *chains, weir_chain_key key, const weir_quad *quad,
                            uint32_t *hash)
{
    const weir_chain_table *table = &chains->tables[key];
    *hash = (uint32_t)weir_quad_hash(quad, places_of[key]);
    for (size_t at = *hash;; at++) { /* A quarter of the slots is always free. */
        weir_chain *slot = &table->slots[at & (table->capacity - 1)];
        if (slot->length == 0) return slot;
        if (slot->hash != *hash) continue;
        const weir_record *first = weir_record_at(chains, slot->first);
        weir_prefetch(first, sizeof *first);
        if (weir_quad_agrees(&first->quad, quad, places_of[key])) return slot;
    }
}

static void make_room(weir_chain_table *table)
{
    if ((table->count + 1) * 4 <= table->capacity * 3) return;
    const weir_chain_table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 8;
    table->slots = weir_allocate_zeroed(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].length == 0) continue;
        size_t at = old.slots[i].hash;
        while (table->slots[at & (table->capacity - 1)].length) at++;
        table->slots[at & (table->capacity - 1)] = old.slots[i];
    }
    free(old.slots);
}

/* Pulls back each later chain whose probe passes the hole, so that no tombstone is needed. */
static void vacate(weir_chain_table *table, const weir_chain *slot)
{
    const size_t mask = table->capacity - 1;
    size_t hole = (size_t)(slot - table->slots);
    for (size_t next = (hole + 1) & mask; table->slots[next].length; next = (next + 1) & mask) {
        if (((next - table->slots[next].hash) & mask) < ((next - hole) & mask)) continue;
        table->slots[hole] = table->slots[next];
        hole = next;
    }
    table->slots[hole].length = 0;
    table->count--;
}

static uint32_t take_number(weir_chains *chains)
{
    const uint32_t reused = chains->first_free;
    if (reused) {
        chains->first_free = weir_record_at(chains, reused)->links[0].next;
        return reused;
    }
    assert(chains->last_number < UINT32_MAX); /* That many would take 500 GB. */
    if (++chains->last_number / WEIR_RECORDS_IN_BLOCK == chains->blocks.count) {
        WEIR_PUSH(&chains->blocks, weir_allocate(WEIR_RECORDS_IN_BLOCK * sizeof(weir_record)));
    }
    return chains->last_number;
}

void weir_chains_add(weir_chains *chains, const weir_record *record)
{
    const uint32_t number = take_number(chains);
    weir_record *added = weir_record_at(chains, number);
    *added = *record;
    for (weir_chain_key key = 0; key < WEIR_CHAIN_COUNT; key++) {
        uint32_t hash;
        make_room(&chains->tables[key]);
        weir_chain *chain = slot_for(chains, key, &added->quad, &hash);
        added->links[key].next = 0;
        if (chain->length == 0) {
            *chain = (weir_chain){hash, number, 1};
            chains->tables[key].count++;
            added->links[key].previous = number;
            continue;
        }
        uint32_t *last = &weir_record_at(chains, chain->first)->links[key].previous;
        added->links[key].previous = *last;
        weir_record_at(chains, *last)->links[key].next = number;
        *last = number;
        chain->length++;
    }
}

void weir_chains_erase(weir_chains *chains, uint32_t number)
{
    weir_record *erased = weir_record_at(chains, number);
    for (weir_chain_key key = 0; key < WEIR_CHAIN_COUNT; key++) {
        uint32_t hash;
        weir_chain *chain = slot_for(chains, key, &erased->quad, &hash);
        const uint32_t previous = erased->links[key].previous;
        const uint32_t next = erased->links[key].next;
        if (chain->length == 1) {
            vacate(&chains->tables[key], chain);
            continue;
        }
        chain->length--;
        weir_record_at(chains, next ? next : chain->first)->links[key].previous = previous;
        *(chain->first == number ? &chain->first
                                 : &weir_record_at(chains, previous)->links[key].next) = next;
    }
    erased->links[0].next = chains->first_free;
    chains->first_free = number;
}

/* Many searches are for a property that nothing has. Properties are few, so their table says so
 * from the cache, where the others would wait for memory. */
static bool is_futile(const weir_chains *chains, const weir_quad *like)
{
    uint32_t hash;
    return chains->tables[WEIR_CHAIN_ALL].count == 0 ||
           (like->predicate && slot_for(chains, WEIR_CHAIN_P, like, &hash)->length == 0);
}

weir_chain weir_chains_choose(const weir_chains *chains, const weir_quad *like, weir_chain_key *key)
{
    enum { SHORT_ENOUGH = 4 };
    const weir_places places = weir_quad_places(like);
    weir_chain best = {0};
    weir_places covered = 0;
    *key = WEIR_CHAIN_ALL;
    if (is_futile(chains, like)) return best;
    for (weir_chain_key other = WEIR_CHAIN_COUNT; other-- > 0;) {
        /* A chain by fewer of the same places cannot be shorter. */
        if (places_of[other] & ~places || (covered && !(places_of[other] & ~covered))) continue;
        uint32_t hash;
        const weir_chain chain = *slot_for(chains, other, like, &hash);
        if (!covered || chain.length < best.length) {
            best = chain;
            *key = other;
        }
        covered |= places_of[other];
        if (best.length <= SHORT_ENOUGH) break;
    }
    return best;
}

void weir_chains_expect(const weir_chains *chains, weir_chain_key key, const weir_quad *like)
{
    const weir_chain_table *table = &chains->tables[key];
    if (is_futile(chains, like)) return;
    const uint32_t hash = (uint32_t)weir_quad_hash(like, places_of[key]);
    weir_prefetch_line(&table->slots[hash & (table->capacity - 1)]);
}
