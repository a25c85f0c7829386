/* A hash table of pointers, with linear probing. It knows items by hash alone: the caller walks
 * those that have a hash and picks the one it wants.
 *
 *     weir_probe probe = weir_table_probe(&table, hash);
 *     for (thing *found; (found = weir_probe_next(&probe));) ...
 */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

typedef struct {
    uint64_t hash;
    void *item; /* NULL when the slot is free. */
} weir_table_slot;

/* Starts zeroed, and then lives on the heap. With `arena` set it lives there and is not freed. */
typedef struct {
    weir_table_slot *slots;
    size_t count, capacity;
    weir_arena *arena;
} weir_table;

typedef struct {
    const weir_table *table;
    uint64_t hash;
    size_t slot;
} weir_probe;

static inline weir_probe weir_table_probe(const weir_table *table, uint64_t hash)
{
    return (weir_probe){table, hash, hash};
}

static inline void *weir_probe_next(weir_probe *probe)
{
    const weir_table *table = probe->table;
    if (table->count == 0) return NULL;
    for (;;) { /* A quarter of the slots is always free. */
        const weir_table_slot *slot = &table->slots[probe->slot++ & (table->capacity - 1)];
        if (!slot->item || slot->hash == probe->hash) return slot->item;
    }
}

static inline void weir_table_prefetch(const weir_table *table, uint64_t hash)
{
    if (table->count) weir_prefetch_line(&table->slots[hash & (table->capacity - 1)]);
}

/* A step after that, for the first item with the hash. */
static inline void weir_table_prefetch_item(const weir_table *table, uint64_t hash, size_t size)
{
    weir_probe probe = weir_table_probe(table, hash);
    const void *item = weir_probe_next(&probe);
    if (item) weir_prefetch(item, size);
}

void weir_table_add(weir_table *table, uint64_t hash, void *item);

/* `item` must be in the table, under `hash`. */
void weir_table_remove(weir_table *table, uint64_t hash, const void *item);

/* Every item, in an order that differs between processes. `*cursor` starts at 0. */
void *weir_table_next(const weir_table *table, size_t *cursor);

/* Removes every item, but keeps the slots. */
void weir_table_clear(weir_table *table);

/* Frees the slots, not the items. */
void weir_table_free(weir_table *table);

/* Frees the slots, and each item with free(). */
void weir_table_free_all(weir_table *table);

/* For items whose first member is their name, as a weir_slice. */
void *weir_table_find_named(const weir_table *table, weir_slice name);
void weir_table_add_named(weir_table *table, void *item);
void weir_table_remove_named(weir_table *table, const void *item);

/* Adds a zeroed item of `size` bytes that holds its own copy of `name`, in one heap block. */
void *weir_table_create_named(weir_table *table, weir_slice name, size_t size);

/* The same, unless there is one of that name, which it then gives. */
static inline void *weir_table_open_named(weir_table *table, weir_slice name, size_t size)
{
    void *found = weir_table_find_named(table, name);
    return found ? found : weir_table_create_named(table, name, size);
}
