#include "base/table.h"

#include <assert.h>

static void place(weir_table *table, weir_table_slot slot)
{
    size_t index = slot.hash & (table->capacity - 1);
    while (table->slots[index].item) index = (index + 1) & (table->capacity - 1);
    table->slots[index] = slot;
}

static void resize(weir_table *table, size_t capacity)
{
    const weir_table old = *table;
    table->capacity = capacity;
    table->slots = table->arena ? weir_arena_zeroed(table->arena, capacity, sizeof *table->slots)
                                : weir_allocate_zeroed(capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].item) place(table, old.slots[i]);
    }
    if (!table->arena) free(old.slots);
}

void weir_table_add(weir_table *table, uint64_t hash, void *item)
{
    assert(item != NULL);
    if ((table->count + 1) * 4 > table->capacity * 3) {
        resize(table, table->capacity ? table->capacity * 2 : 8);
    }
    place(table, (weir_table_slot){hash, item});
    table->count++;
}

void weir_table_remove(weir_table *table, uint64_t hash, const void *item)
{
    const size_t mask = table->capacity - 1;
    size_t hole = hash & mask;
    while (table->slots[hole].item != item) {
        assert(table->slots[hole].item != NULL);
        hole = (hole + 1) & mask;
    }
    /* Pull back each later item whose probe passes the hole, so no tombstone is needed. */
    for (size_t next = (hole + 1) & mask; table->slots[next].item; next = (next + 1) & mask) {
        if (((next - table->slots[next].hash) & mask) >= ((next - hole) & mask)) {
            table->slots[hole] = table->slots[next];
            hole = next;
        }
    }
    table->slots[hole].item = NULL;
    table->count--;
    if (!table->arena && table->capacity > 1024 && table->count < table->capacity / 32) {
        resize(table, table->capacity / 4);
    }
}

void *weir_table_next(const weir_table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *item = table->slots[(*cursor)++].item;
        if (item) return item;
    }
    return NULL;
}

void weir_table_clear(weir_table *table)
{
    if (table->count) memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
}

void weir_table_free(weir_table *table)
{
    free(table->slots);
    *table = (weir_table){0};
}

void weir_table_free_all(weir_table *table)
{
    for (size_t i = 0; i < table->capacity; i++) free(table->slots[i].item);
    weir_table_free(table);
}

void *weir_table_find_named(const weir_table *table, weir_slice name)
{
    weir_probe probe = weir_table_probe(table, weir_hash(name));
    for (weir_slice *item; (item = weir_probe_next(&probe));) {
        if (weir_slice_equal(*item, name)) return item;
    }
    return NULL;
}

void weir_table_add_named(weir_table *table, void *item)
{
    weir_table_add(table, weir_hash(*(weir_slice *)item), item);
}

void weir_table_remove_named(weir_table *table, const void *item)
{
    weir_table_remove(table, weir_hash(*(const weir_slice *)item), item);
}

void *weir_table_create_named(weir_table *table, weir_slice name, size_t size)
{
    weir_slice *item = weir_allocate_zeroed(1, size + name.length + 1);
    char *copy = (char *)item + size;
    if (name.length) memcpy(copy, name.data, name.length);
    *item = (weir_slice){copy, name.length};
    weir_table_add_named(table, item);
    return item;
}
