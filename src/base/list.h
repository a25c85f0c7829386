/* A doubly linked list of items that hold their own links. */
#pragma once

#include <stddef.h>

typedef struct weir_list_node {
    struct weir_list_node *previous, *next;
} weir_list_node;

/* Starts zeroed. */
typedef struct {
    weir_list_node *first, *last;
} weir_list;

static inline void *weir_list_item(weir_list_node *node, size_t offset)
{
    return node ? (char *)node - offset : NULL;
}

/* The item whose `member` is that node, or NULL if that is. */
#define WEIR_LISTED(node, type, member) ((type *)weir_list_item(node, offsetof(type, member)))

static inline void weir_list_append(weir_list *list, weir_list_node *node)
{
    *node = (weir_list_node){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
}

static inline void weir_list_remove(weir_list *list, const weir_list_node *node)
{
    *(node->previous ? &node->previous->next : &list->first) = node->next;
    *(node->next ? &node->next->previous : &list->last) = node->previous;
}

static inline void weir_list_move_to_end(weir_list *list, weir_list_node *node)
{
    weir_list_remove(list, node);
    weir_list_append(list, node);
}
