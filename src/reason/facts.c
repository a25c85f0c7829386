#include "reason/facts.h"

#include "rdf/json_number.h"

/* Makes sure of room for one fact's chains. */
static inline void grow_slots(weir_facts *facts)
{
    if ((facts->chain_count + 8) * 4 <= facts->slot_count * 3) return;
    weir_fact_slot *const old = facts->slots;
    const size_t old_count = facts->slot_count;
    facts->slot_count = old_count ? old_count * 2 : 32;
    facts->slots = weir_allocate_zeroed(facts->slot_count, sizeof *facts->slots);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].first) *weir_facts_slot(facts, old[i].hash) = old[i];
    }
    free(old);
}

/* Returns the link that was first on the chain before, or 0. */
static inline uint32_t put_on_chain(weir_facts *facts, size_t number, uint32_t chain)
{
    weir_fact_slot *slot = weir_facts_slot(facts, chain);
    const uint32_t next = slot->first;
    facts->chain_count += next == 0;
    WEIR_PUSH(&facts->links, (weir_fact_link){(uint32_t)number, next});
    *slot = (weir_fact_slot){chain, (uint32_t)facts->links.count};
    return next;
}

/* The two facts at the head of a chain have just met, so neither is alone. */
static void end_solitude(weir_facts *facts, size_t newcomer, uint32_t link)
{
    const size_t numbers[] = {facts->links.items[link - 1].fact, newcomer};
    for (size_t i = 0; i < WEIR_COUNT(numbers); i++) {
        weir_fact *fact = &facts->all.items[numbers[i]];
        if (!(fact->flags & WEIR_FACT_ALONE)) continue;
        fact->flags &= (uint8_t)~WEIR_FACT_ALONE;
        grow_slots(facts);
        const weir_hashes hashes = weir_hashes_of(fact->at, WEIR_SPO);
        const uint32_t next = put_on_chain(facts, numbers[i], weir_chain_hash(&hashes, WEIR_SPO));
        /* Only by a clash of hashes is the next one alone. */
        if (next) end_solitude(facts, numbers[i], next);
    }
}

static void link_fact(weir_facts *facts, size_t number, const weir_hashes *hashes)
{
    weir_fact *fact = &facts->all.items[number];
    grow_slots(facts);
    if (!(fact->indexes >> WEIR_SPO & 1)) fact->flags |= WEIR_FACT_ALONE;
    for (unsigned indexes = fact->indexes; indexes; indexes &= indexes - 1) {
        const uint32_t next = put_on_chain(
            facts, number, weir_chain_hash(hashes, (weir_places)__builtin_ctz(indexes)));
        if (next) end_solitude(facts, number, next);
    }
    if (weir_term_is_inexact(fact->at[WEIR_OBJECT])) {
        facts->inexact |= weir_predicate_bit(fact->at[WEIR_PREDICATE]);
    } else if (weir_term_is_quoted_number(fact->at[WEIR_OBJECT])) {
        facts->quoted |= weir_predicate_bit(fact->at[WEIR_PREDICATE]);
    }
}

weir_fact *weir_facts_add(weir_facts *facts, weir_dictionary *dictionary, weir_fact fact,
                          const weir_hashes *hashes)
{
    for (size_t place = 0; place < 3; place++) {
        fact.at[place] = weir_hold(dictionary, fact.at[place]);
    }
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
    if (facts->slots && facts->chain_count) {
        memset(facts->slots, 0, facts->slot_count * sizeof *facts->slots);
    }
    facts->all.count = facts->compacted_count = kept;
    facts->links.count = facts->chain_count = 0;
    facts->inexact = facts->quoted = 0;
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
