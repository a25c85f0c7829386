#include "reason/facts.h"

#include "rdf/json_number.h"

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

/* Returns the link that was first on the chain before, or 0. */
static inline uint32_t put_first(weir_facts *facts, size_t number, uint32_t *first)
{
    const uint32_t next = *first;
    WEIR_PUSH(&facts->links, (weir_fact_link){(uint32_t)number, next});
    *first = (uint32_t)facts->links.count;
    return next;
}

static uint32_t put_in_slot(weir_facts *facts, size_t number, uint32_t hash)
{
    if ((facts->chain_count + 1) * 4 > facts->slot_count * 3) grow_slots(facts);
    weir_fact_slot *slot = weir_facts_slot(facts, hash);
    slot->hash = hash;
    facts->chain_count += slot->first == 0;
    return put_first(facts, number, &slot->first);
}

/* The two facts at the head of a chain have just met, so neither is alone. */
static void end_solitude(weir_facts *facts, size_t newcomer, uint32_t link)
{
    const size_t numbers[] = {facts->links.items[link - 1].fact, newcomer};
    for (size_t i = 0; i < WEIR_COUNT(numbers); i++) {
        weir_fact *fact = &facts->all.items[numbers[i]];
        if (!(fact->flags & WEIR_FACT_ALONE)) continue;
        fact->flags &= (uint8_t)~WEIR_FACT_ALONE;
        const weir_hashes hashes = weir_hashes_of(fact->at, WEIR_SPO);
        const uint32_t next = put_in_slot(facts, numbers[i], weir_chain_hash(&hashes, WEIR_SPO));
        /* Only by a clash of hashes is the next one alone. */
        if (next) end_solitude(facts, numbers[i], next);
    }
}

__attribute__((noinline)) static void link_by_places(weir_facts *facts, size_t number)
{
    const weir_fact *fact = &facts->all.items[number];
    const weir_hashes hashes = weir_hashes_of(fact->at, WEIR_SPO);
    for (unsigned indexes = fact->filing->indexes; indexes; indexes &= indexes - 1) {
        const uint32_t next = put_in_slot(
            facts, number, weir_chain_hash(&hashes, (weir_places)__builtin_ctz(indexes)));
        if (next) end_solitude(facts, number, next);
    }
}

__attribute__((noinline)) static void note_odd_number(weir_facts *facts, const weir_fact *fact)
{
    if (weir_term_is_inexact(fact->at[WEIR_OBJECT])) {
        facts->inexact |= weir_predicate_bit(fact->at[WEIR_PREDICATE]);
    } else if (weir_term_is_quoted_number(fact->at[WEIR_OBJECT])) {
        facts->quoted |= weir_predicate_bit(fact->at[WEIR_PREDICATE]);
    }
}

__attribute__((always_inline)) static inline void
link_fact(weir_facts *facts, weir_commons *commons, weir_fact *fact, size_t number)
{
    const weir_filing *filing = fact->filing;
    for (const weir_lane *lane = filing->lanes; lane < filing->lanes + filing->lane_count; lane++) {
        const weir_term term = fact->at[lane->place];
        const bool is_in_row = weir_term_has_row(term) && lane->number < WEIR_ROW_LANES_MAX;
        const uint32_t next = is_in_row
                                  ? put_first(facts, number, weir_row_lane(term, lane->number))
                                  : put_in_slot(facts, number, weir_lane_hash(term, lane->number));
        if (next && (!is_in_row || lane->place == WEIR_SUBJECT)) end_solitude(facts, number, next);
    }
    if (filing->indexes) link_by_places(facts, number);

    /* The rules hold the terms that a lane stands for. */
    const weir_term object = fact->at[WEIR_OBJECT];
    weir_pool_hold(&facts->terms, commons, fact->at[WEIR_SUBJECT]);
    if (!filing->lane_count) weir_pool_hold(&facts->terms, commons, fact->at[WEIR_PREDICATE]);
    if (filing->has_one_object || weir_term_is_inline(object)) return;
    weir_pool_hold(&facts->terms, commons, object);
    if (weir_term_is_literal(object)) note_odd_number(facts, fact);
}

void weir_facts_prefetch(const weir_facts *facts, const weir_graph *graph)
{
    enum { LINE = 64, QUADS_MAX = 32, FACTS_EACH_WAY = 10, TERM_LINES_EACH_WAY = 6 };
    const uintptr_t fact = (uintptr_t)facts->all.items + facts->all.count * sizeof(weir_fact);
    const uintptr_t link =
        (uintptr_t)facts->links.items + facts->links.count * sizeof(weir_fact_link);
    const uintptr_t term = (uintptr_t)facts->terms.arena.next;
    weir_term subject = WEIR_NO_TERM;
    for (size_t i = 0; i < graph->count && i < QUADS_MAX; i++) {
        const weir_quad *quad = &graph->items[i];
        if (quad->subject != subject) weir_pool_prefetch(&facts->terms, subject = quad->subject);
        weir_pool_prefetch(&facts->terms, quad->object);
    }
    for (intptr_t i = -TERM_LINES_EACH_WAY; i < TERM_LINES_EACH_WAY; i++) {
        weir_prefetch_line((const void *)(term + (uintptr_t)(i * LINE)));
    }
    for (intptr_t i = -2; i <= 2; i++) {
        weir_prefetch_line((const void *)(link + (uintptr_t)(i * LINE)));
    }
#pragma GCC unroll 32
    for (intptr_t i = -FACTS_EACH_WAY; i < FACTS_EACH_WAY; i++) {
        weir_prefetch_line((const void *)(fact + (uintptr_t)i * sizeof(weir_fact)));
    }
}

weir_fact *weir_facts_add(weir_facts *facts, weir_commons *commons, const weir_filing *filing,
                          weir_term subject, weir_term predicate, weir_term object)
{
    const size_t number = facts->all.count;
    WEIR_PUSH(&facts->all, (weir_fact){.at = {subject, predicate, object},
                                       .filing = filing,
                                       .stamp = WEIR_STAMP_DEAD,
                                       .asserted = WEIR_STAMP_DEAD,
                                       .flags = filing->flags});
    weir_fact *fact = &facts->all.items[number];
    link_fact(facts, commons, fact, number);
    return fact;
}

/* After a burst, gives back the room that would otherwise be wiped each time. */
static bool shrink(weir_facts *facts)
{
    if (facts->all.capacity <= 256 || facts->all.capacity / 8 <= facts->all.count) return false;
    facts->all.capacity = facts->all.count;
    facts->all.items = weir_reallocate(facts->all.items, facts->all.capacity, sizeof(weir_fact));
    free(facts->links.items);
    free(facts->slots);
    facts->links.items = NULL;
    facts->slots = NULL;
    facts->links.capacity = facts->slot_count = facts->chain_count = 0;
    return true;
}

static void drop_chains(weir_facts *facts)
{
    if (facts->chain_count) memset(facts->slots, 0, facts->slot_count * sizeof *facts->slots);
    facts->links.count = facts->chain_count = 0;
    facts->inexact = facts->quoted = 0;
}

void weir_facts_compact(weir_facts *facts, weir_commons *commons, weir_stamp horizon)
{
    weir_pool old = facts->terms;
    facts->terms = (weir_pool){.is_common = old.is_common};
    shrink(facts);
    drop_chains(facts);
    size_t kept = 0;
    WEIR_EACH (fact, &facts->all) {
        if (fact->stamp <= horizon) continue;
        weir_fact *moved = &facts->all.items[kept];
        *moved = *fact;
        moved->flags |= moved->filing->flags;
        for (size_t place = 0; place < 3; place++) {
            if (place == WEIR_PREDICATE && moved->filing->lane_count) continue;
            moved->at[place] = weir_pool_move(&facts->terms, commons, moved->at[place]);
        }
        link_fact(facts, commons, moved, kept++);
        weir_fact_give_roles(moved);
    }
    facts->all.count = facts->compacted_count = kept;
    weir_pool_free(&old, commons);
}

void weir_facts_clear(weir_facts *facts, weir_commons *commons)
{
    const bool is_common = facts->terms.is_common;
    (shrink(facts) ? weir_pool_free : weir_pool_clear)(&facts->terms, commons);
    facts->terms.is_common = is_common;
    drop_chains(facts);
    facts->all.count = facts->compacted_count = 0;
}

void weir_facts_free(weir_facts *facts, weir_commons *commons)
{
    weir_pool_free(&facts->terms, commons);
    free(facts->all.items);
    free(facts->links.items);
    free(facts->slots);
    *facts = (weir_facts){0};
}
