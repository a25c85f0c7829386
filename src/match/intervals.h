/* Finds the intervals that hold a point, at a cost that follows their number. It is a treap,
 * ordered by lower end, in which each node knows the greatest upper end below it. */
#pragma once

#include "base/memory.h"

typedef struct weir_interval {
    double low, high; /* Both included. They must not change while it is in a tree. */
    double highest;
    struct weir_interval *children[2];
} weir_interval;

/* A tree is a pointer to its root, and starts NULL. The caller owns the nodes. */
void weir_intervals_add(weir_interval **tree, weir_interval *interval);
void weir_intervals_remove(weir_interval **tree, const weir_interval *interval);

void weir_intervals_visit(weir_interval *tree, double point,
                          void (*visit)(weir_interval *interval, void *context), void *context);
