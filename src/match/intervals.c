/* Nodes are split when full and dropped when empty, so the depth, and each recursion here, is
 * logarithmic in the number of additions. */
#include "match/intervals.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { WIDTH = 16 };

/* An interval; or a branch, with the first `low` and `owner` and the greatest `high` under it. */
typedef struct {
    double low, high;
    void *owner;
    struct weir_interval_node *child;
} item;

typedef struct weir_interval_node {
    size_t count;
    item items[WIDTH];
} node;

static size_t count_up_to(const node *self, item sought)
{
    size_t count = 0;
    for (; count < self->count; count++) {
        const item *each = &self->items[count];
        if (each->low == sought.low ? (uintptr_t)each->owner > (uintptr_t)sought.owner
                                    : each->low > sought.low) {
            break;
        }
    }
    return count;
}

static item branch_to(node *child)
{
    item branch = child->items[0];
    for (size_t i = 1; i < child->count; i++) branch.high = fmax(branch.high, child->items[i].high);
    branch.child = child;
    return branch;
}

/* If that fills the node, returns a new one with its later items. Otherwise NULL. */
static node *insert(node *self, item added)
{
    size_t at = count_up_to(self, added);
    if (self->count && self->items[0].child) {
        at += at == 0;
        node *half = insert(self->items[at - 1].child, added);
        self->items[at - 1] = branch_to(self->items[at - 1].child);
        if (!half) return NULL;
        added = branch_to(half);
    }
    memmove(&self->items[at + 1], &self->items[at], (self->count++ - at) * sizeof(item));
    self->items[at] = added;
    if (self->count < WIDTH) return NULL;
    node *half = WEIR_NEW(node);
    /* Intervals often come in order, and then a node that is left half full would stay so. */
    half->count = at == WIDTH - 1 ? WIDTH / 8 : WIDTH / 2;
    self->count -= half->count;
    memcpy(half->items, &self->items[self->count], half->count * sizeof(item));
    return half;
}

void weir_intervals_add(weir_intervals *all, weir_interval interval, void *owner)
{
    if (!all->root) all->root = WEIR_NEW(node);
    node *half = insert(all->root, (item){interval.low, interval.high, owner, NULL});
    if (!half) return;
    node *root = WEIR_NEW(node);
    *root = (node){2, {branch_to(all->root), branch_to(half)}};
    all->root = root;
}

/* False if that was the node's last, and it has been freed. */
static bool extract(node *self, item removed)
{
    const size_t after = count_up_to(self, removed);
    assert(after > 0);
    item *found = &self->items[after - 1];
    if (found->child && extract(found->child, removed)) {
        *found = branch_to(found->child);
        return true;
    }
    assert(found->owner == removed.owner);
    memmove(found, found + 1, (self->count-- - after) * sizeof(item));
    if (self->count) return true;
    free(self);
    return false;
}

void weir_intervals_remove(weir_intervals *all, double low, void *owner)
{
    if (!extract(all->root, (item){.low = low, .owner = owner})) all->root = NULL;
}

static void visit_under(const node *self, weir_interval sought,
                        void (*visit)(void *owner, void *context), void *context)
{
    weir_prefetch(self, sizeof *self);
    for (size_t i = 0; i < self->count && self->items[i].low <= sought.high; i++) {
        const item *each = &self->items[i];
        if (each->high < sought.low) continue;
        if (each->child) {
            visit_under(each->child, sought, visit, context);
        } else {
            visit(each->owner, context);
        }
    }
}

void weir_intervals_visit(const weir_intervals *all, weir_interval sought,
                          void (*visit)(void *owner, void *context), void *context)
{
    if (all->root) visit_under(all->root, sought, visit, context);
}
