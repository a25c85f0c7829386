/* Finds the intervals that meet another, at a cost that follows their number. It is a B-tree,
 * ordered by lower end, that knows the greatest upper end under each branch. Its nodes are wide
 * because a search is bound by the cache. */
#pragma once

/* Both ends are included. */
typedef struct {
    double low, high;
} weir_interval;

/* Starts zeroed, and holds no memory once it is empty again. */
typedef struct {
    struct weir_interval_node *root;
} weir_intervals;

/* An owner may have one interval. */
void weir_intervals_add(weir_intervals *all, weir_interval interval, void *owner);
void weir_intervals_remove(weir_intervals *all, double low, void *owner);

void weir_intervals_visit(const weir_intervals *all, weir_interval sought,
                          void (*visit)(void *owner, void *context), void *context);
