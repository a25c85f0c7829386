#include "match/intervals.h"

#include <assert.h>

#include "base/hash.h"

/* Users cannot predict these, so the depth, and each recursion here, is logarithmic. */
static uint64_t priority(const weir_interval *interval)
{
    return weir_hash_word(weir_hash_word((uintptr_t)interval));
}

/* 0 if `interval` belongs to the left of `node`, else 1. */
static int side_of(const weir_interval *node, const weir_interval *interval)
{
    if (interval->low != node->low) return interval->low > node->low;
    return (uintptr_t)interval > (uintptr_t)node;
}

static void refresh(weir_interval *node)
{
    node->highest = node->high;
    for (int side = 0; side < 2; side++) {
        const weir_interval *child = node->children[side];
        if (child && child->highest > node->highest) node->highest = child->highest;
    }
}

/* Makes the child on `side` the root. */
static void rotate(weir_interval **tree, int side)
{
    weir_interval *parent = *tree;
    weir_interval *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    *tree = child;
    refresh(parent);
}

void weir_intervals_add(weir_interval **tree, weir_interval *interval)
{
    if (*tree) {
        const int side = side_of(*tree, interval);
        weir_intervals_add(&(*tree)->children[side], interval);
        if (priority((*tree)->children[side]) > priority(*tree)) rotate(tree, side);
    } else {
        interval->children[0] = interval->children[1] = NULL;
        *tree = interval;
    }
    refresh(*tree);
}

void weir_intervals_remove(weir_interval **tree, const weir_interval *interval)
{
    assert(*tree != NULL);
    if (*tree == interval) {
        weir_interval *const *children = interval->children;
        if (!children[0] || !children[1]) {
            *tree = children[0] ? children[0] : children[1];
            return;
        }
        rotate(tree, priority(children[1]) > priority(children[0]));
    }
    weir_intervals_remove(&(*tree)->children[side_of(*tree, interval)], interval);
    refresh(*tree);
}

void weir_intervals_visit(weir_interval *tree, double point,
                          void (*visit)(weir_interval *interval, void *context), void *context)
{
    for (; tree && tree->highest >= point; tree = tree->children[1]) {
        weir_intervals_visit(tree->children[0], point, visit, context);
        if (tree->low > point) return;
        if (tree->high >= point) visit(tree, context);
    }
}
