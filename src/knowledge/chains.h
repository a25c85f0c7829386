/* Within the quad store: its records, and the chains that index them.
 *
 * A record is on one doubly linked chain for each key, in the order of adding. A table for each key
 * leads from the key's terms to the chain's first record, whose `previous` is the last. Records are
 * known by number, from 1, and never move. */
#pragma once

#include "rdf/graph.h"

typedef enum {
    WEIR_CHAIN_ALL,
    WEIR_CHAIN_G,
    WEIR_CHAIN_P,
    WEIR_CHAIN_O,
    WEIR_CHAIN_S,
    WEIR_CHAIN_PO,
    WEIR_CHAIN_SP,
    WEIR_CHAIN_SPO,
    WEIR_CHAIN_COUNT,
} weir_chain_key;

typedef struct {
    weir_quad quad;
    uint64_t added, removed;
    uint32_t holders, layer;
    struct {
        uint32_t previous, next;
    } links[WEIR_CHAIN_COUNT];
} weir_record;

typedef struct {
    uint32_t hash, first, length; /* The length is 0 in a slot that is free. */
} weir_chain;

typedef struct {
    weir_chain *slots;
    size_t count, capacity;
} weir_chain_table;

enum { WEIR_RECORDS_IN_BLOCK = 64 };

/* Starts zeroed. */
typedef struct {
    WEIR_VECTOR(weir_record *) blocks;
    uint32_t last_number, first_free;
    weir_chain_table tables[WEIR_CHAIN_COUNT];
} weir_chains;

void weir_chains_free(weir_chains *chains);

static inline weir_record *weir_record_at(const weir_chains *chains, uint32_t number)
{
    return &chains->blocks.items[number / WEIR_RECORDS_IN_BLOCK][number % WEIR_RECORDS_IN_BLOCK];
}

/* Copies the record, and links it. */
void weir_chains_add(weir_chains *chains, const weir_record *record);
void weir_chains_erase(weir_chains *chains, uint32_t number);

/* A short chain that has all the records with `like`'s terms. Its length is 0 if there are none. */
weir_chain weir_chains_choose(const weir_chains *chains, const weir_quad *like,
                              weir_chain_key *key);

/* Starts to fetch the slot of that chain. */
void weir_chains_expect(const weir_chains *chains, weir_chain_key key, const weir_quad *like);
