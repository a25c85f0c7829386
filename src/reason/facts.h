/* The facts of one window: an array that only grows, with chains over it.
 *
 *     rows, or slots       links                   facts
 *     [first] -----------> [fact, next] --+------> [s p o stamp ...]
 *                          [fact, next] <-+
 *
 * A fact is on one chain for each way in which some rule looks it up. The usual way is a lane: by a
 * predicate that the rule names, and one term. That chain starts in the term's row, if it has one
 * (reason/pool.h), so that finding it takes one load. All others start in a table of slots. There a
 * chain may also be by any set of places. Its hash is of values, so `1` and `1.0` share a chain,
 * and whoever walks a chain from a slot checks the terms.
 *
 * Most subjects have one value for a predicate. Unless a rule asks for the chain by all three
 * places, a fact joins that only once its subject's lane has another member.
 *
 * Nothing is unlinked. A fact whose stamp is at or below the horizon is simply passed over, so
 * expiry is free, and weir_facts_compact drops such facts in bulk. */
#pragma once

#include "rdf/graph.h"
#include "rdf/value.h"
#include "reason/pool.h"
#include "reason/window.h"

enum {
    WEIR_FACT_SHOWN = 1,     /* It was published, and has held ever since. */
    WEIR_FACT_SUSPENDED = 2, /* It held until the recomputation that is under way. */
    WEIR_FACT_ALONE = 4,     /* It is not on its chain by all three places. */
};

/* Lanes from this one up start in slots. */
enum { WEIR_ROW_LANES_MAX = 64 };

typedef struct {
    uint32_t number;
    weir_place place; /* Of the term that it goes by. */
} weir_lane;

/* What the facts of one kind have in common. Unless it has the chain by all three places, its first
 * lane is by the subject. */
typedef struct {
    uint64_t roles[2]; /* That they give their subject and their object: see weir_relation. */
    weir_lane lanes[3];
    uint8_t lane_count;
    uint8_t indexes;     /* A bit for each weir_places that they are on a chain for. */
    uint8_t flags;       /* That they start with. */
    bool has_one_object; /* So that on the first lane, the subject says it all. */
} weir_filing;

typedef struct {
    weir_term at[3];
    const weir_filing *filing;
    weir_stamp stamp;    /* It holds until this expires: the best of all its derivations. */
    weir_stamp asserted; /* The same, counting only the events that state it. */
    weir_time born;      /* The clock when it came to hold. */
    uint32_t turn;       /* Its place in the queue of the step under way; else 0. */
    uint8_t flags;
} weir_fact;

typedef struct {
    uint32_t fact, next; /* Links count from 1, and 0 ends a chain. */
} weir_fact_link;

typedef struct {
    uint32_t hash, first;
} weir_fact_slot;

/* Starts zeroed. */
typedef struct {
    WEIR_VECTOR(weir_fact) all;
    WEIR_VECTOR(weir_fact_link) links;
    weir_pool terms;
    weir_fact_slot *slots;
    size_t slot_count, chain_count;
    size_t compacted_count; /* How many facts the last compaction left. */
    /* The weir_predicate_bit of each that has for an object a float or double; a number in quotes.
     */
    uint64_t inexact, quoted;
} weir_facts;

/* One of 64 bits, the same in every process; all of them for WEIR_NO_TERM. */
static inline uint64_t weir_predicate_bit(weir_term predicate)
{
    return weir_term_is(predicate, WEIR_IRI)
               ? UINT64_C(1) << weir_checksum(weir_node_text(predicate), 0) % 64
               : UINT64_MAX;
}

/* The value hashes of a triple's terms. */
typedef struct {
    uint64_t at[3];
} weir_hashes;

__attribute__((always_inline)) static inline weir_hashes weir_hashes_of(const weir_term terms[3],
                                                                        weir_places places)
{
    return (weir_hashes){{places & WEIR_S ? weir_value_hash(terms[0]) : 0,
                          places & WEIR_P ? weir_value_hash(terms[1]) : 0,
                          places & WEIR_O ? weir_value_hash(terms[2]) : 0}};
}

static inline uint32_t weir_chain_hash(const weir_hashes *hashes, weir_places places)
{
    const uint64_t start = weir_hash_pair(places & WEIR_S ? hashes->at[0] : 0,
                                          (places & WEIR_P ? hashes->at[1] : 0) + places);
    return (uint32_t)(places & WEIR_O ? weir_hash_pair(start, hashes->at[2]) : start);
}

static inline weir_fact_slot *weir_facts_slot(const weir_facts *facts, uint32_t hash)
{
    size_t index = hash & (facts->slot_count - 1);
    while (facts->slots[index].first && facts->slots[index].hash != hash) {
        index = (index + 1) & (facts->slot_count - 1);
    }
    return &facts->slots[index];
}

/* The first link of a chain, newest fact first. Adding facts does not disturb a walk. */
static inline uint32_t weir_facts_chain(const weir_facts *facts, uint32_t hash)
{
    return facts->chain_count ? weir_facts_slot(facts, hash)->first : 0;
}

/* Follows `*link`: returns its fact, which moves when one is added, and steps to the next. */
static inline weir_fact *weir_facts_follow(const weir_facts *facts, uint32_t *link)
{
    const weir_fact_link followed = facts->links.items[*link - 1];
    *link = followed.next;
    return &facts->all.items[followed.fact];
}

static inline uint32_t weir_lane_hash(weir_term term, uint32_t lane)
{
    return (uint32_t)weir_hash_pair(weir_term_hash(term), lane);
}

/* The first link of a lane's chain. */
static inline uint32_t weir_facts_lane(const weir_facts *facts, weir_term term, uint32_t lane)
{
    if (weir_term_has_row(term) && lane < WEIR_ROW_LANES_MAX) return *weir_row_lane(term, lane);
    return weir_facts_chain(facts, weir_lane_hash(term, lane));
}

/* The chain that any such fact is on, and few others are. */
static inline uint32_t weir_facts_narrowest_chain(const weir_facts *facts,
                                                  const weir_term triple[3],
                                                  const weir_filing *filing)
{
    if (filing->has_one_object || filing->flags & WEIR_FACT_ALONE) {
        const uint32_t link = weir_facts_lane(facts, triple[WEIR_SUBJECT], filing->lanes[0].number);
        if (!link || filing->has_one_object || !facts->links.items[link - 1].next) return link;
    }
    const weir_hashes hashes = weir_hashes_of(triple, WEIR_SPO);
    return weir_facts_chain(facts, weir_chain_hash(&hashes, WEIR_SPO));
}

/* Asks for the memory that adding a graph is likeliest to need: where its terms are looked up, the
 * newest facts and terms, and the room after them. */
void weir_facts_prefetch(const weir_facts *facts, const weir_graph *graph);

/* Adds a fact that does not hold yet, and returns it. Its terms are words from `facts->terms`. */
weir_fact *weir_facts_add(weir_facts *facts, weir_commons *commons, const weir_filing *filing,
                          weir_term subject, weir_term predicate, weir_term object);

static inline void weir_fact_give_roles(const weir_fact *fact)
{
    for (size_t i = 0; i < 2; i++) {
        const weir_term term = fact->at[i ? WEIR_OBJECT : WEIR_SUBJECT];
        if (term && !weir_term_is_inline(term)) {
            weir_term_node(term)->roles |= fact->filing->roles[i];
        }
    }
}

/* Drops the facts that have expired, and keeps the order of the rest. Their terms get new words, by
 * the commons as they are now. */
void weir_facts_compact(weir_facts *facts, weir_commons *commons, weir_stamp horizon);

/* Whether enough has been added since the last compaction to pay for another. */
static inline bool weir_facts_are_due(const weir_facts *facts)
{
    return facts->all.count >= 2 * facts->compacted_count + 32;
}

/* Drops them all, but keeps the room. */
void weir_facts_clear(weir_facts *facts, weir_commons *commons);
void weir_facts_free(weir_facts *facts, weir_commons *commons);
