/* Keeps a vector in the order of a binary heap: no item is before the one at (index - 1) / 2. */
#pragma once

#include <stddef.h>

/* Puts `item` where it belongs, starting from the free index `from`. `is_before` compares two
 * pointers to items. Every move is made by `put(items, index, item)`, which may note the index. */
#define WEIR_SIFT(heap, from, item, is_before, put)                                                \
    do {                                                                                           \
        __typeof__(*(heap)->items) *const items = (heap)->items;                                   \
        size_t at = from;                                                                          \
        for (; at > 0 && is_before(&(item), &items[(at - 1) / 2]); at = (at - 1) / 2) {            \
            put(items, at, items[(at - 1) / 2]);                                                   \
        }                                                                                          \
        for (size_t child; (child = 2 * at + 1) < (heap)->count; at = child) {                     \
            child += child + 1 < (heap)->count && is_before(&items[child + 1], &items[child]);     \
            if (!is_before(&items[child], &(item))) break;                                         \
            put(items, at, items[child]);                                                          \
        }                                                                                          \
        put(items, at, item);                                                                      \
    } while (0)
