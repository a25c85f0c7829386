#include "reason/facts.h"

static void grow_slots(weir_facts *facts)
{
    weir_fact_slot *const old = facts->slots;
    const size_t old_count = facts->slot_count;
    facts->slot_count = old_count ? old_count * 2 : 32;
    facts->slots = weir_allocate_zeroed(facts->slot_count, sizeof *facts->slots);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].first) *weir_facts_slot(facts, old[i].hash) = old[i];
    }
    free(old);
}

static void link_fact(weir_facts *facts, size_t number, const weir_hashes *hashes)
{
    const weir_fact *fact = &facts->all.items[number];
    if ((facts->chain_count + 8) * 4 > facts->slot_count * 3) grow_slots(facts);
    /* The slots are rarely in the cache, so all are sent for before any is waited for. */
    uint32_t chains[8];
    size_t count = 0;
    for (unsigned indexes = fact->indexes; indexes; indexes &= indexes - 1, count++) {
        chains[count] = weir_chain_hash(hashes, (weir_places)__builtin_ctz(indexes));
        __builtin_prefetch(&facts->slots[chains[count] & (facts->slot_count - 1)], 1);
    }
    for (size_t i = 0; i < count; i++) {
        weir_fact_slot *slot = weir_facts_slot(facts, chains[i]);
        facts->chain_count += slot->first == 0;
        WEIR_PUSH(&facts->links, (weir_link){(uint32_t)number, slot->first});
        *slot = (weir_fact_slot){chains[i], (uint32_t)facts->links.count};
    }
    if (weir_term_is_inexact(fact->at[WEIR_OBJECT]))
        facts->inexact |= weir_predicate_bit(fact->at[WEIR_PREDICATE]);
}

weir_fact *weir_facts_add(weir_facts *facts, weir_dictionary *dictionary, weir_fact fact,
                          const weir_hashes *hashes)
{
    for (size_t place = 0; place < 3; place++)
        fact.at[place] = weir_hold(dictionary, fact.at[place]);
    WEIR_PUSH(&facts->all, fact);
    link_fact(facts, facts->all.count - 1, hashes);
    return &facts->all.items[facts->all.count - 1];
}

void weir_facts_compact(weir_facts *facts, weir_dictionary *dictionary, weir_stamp horizon)
{
    size_t kept = 0;
    WEIR_EACH (fact, &facts->all) {
        if (fact->stamp > horizon) {
            facts->all.items[kept++] = *fact;
            continue;
        }
        for (size_t place = 0; place < 3; place++) weir_release(dictionary, fact->at[place]);
    }
    /* After a burst, give back the room that would otherwise be wiped at every compaction. */
    if (facts->all.capacity > 256 && facts->all.capacity / 8 > facts->all.count) {
        facts->all.capacity = facts->all.count;
        facts->all.items =
            weir_reallocate(facts->all.items, facts->all.capacity, sizeof(weir_fact));
        free(facts->links.items);
        free(facts->slots);
        facts->links.items = NULL;
        facts->slots = NULL;
        facts->links.capacity = facts->slot_count = 0;
    }
    if (facts->slots && facts->chain_count)
        memset(facts->slots, 0, facts->slot_count * sizeof *facts->slots);
    facts->all.count = facts->compacted_count = kept;
    facts->links.count = facts->chain_count = 0;
    facts->inexact = 0;
    for (size_t number = 0; number < kept; number++) {
        const weir_hashes hashes = weir_hashes_of(facts->all.items[number].at, WEIR_SPO);
        link_fact(facts, number, &hashes);
    }
}

void weir_facts_clear(weir_facts *facts, weir_dictionary *dictionary)
{
    weir_facts_compact(facts, dictionary, WEIR_STAMP_FOREVER);
}

void weir_facts_free(weir_facts *facts, weir_dictionary *dictionary)
{
    weir_facts_clear(facts, dictionary);
    free(facts->all.items);
    free(facts->links.items);
    free(facts->slots);
    *facts = (weir_facts){0};
}
