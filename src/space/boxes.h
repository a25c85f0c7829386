/* Finds the boxes that hold a point, at a cost that follows how many are about there.
 *
 * There is a grid for each power of two. A box goes in the finest whose cells are no smaller than
 * it, where it meets four at most; a search opens one cell of each grid that is in use. */
#pragma once

#include "base/table.h"
#include "space/location.h"

/* Its edges are included, and it is within WEIR_COORDINATE_MAX. */
typedef struct {
    weir_point low, high;
} weir_box;

enum { WEIR_BOX_LEVEL_COUNT = 54 };

/* Starts zeroed. */
typedef struct {
    weir_table cells;
    uint64_t used_levels; /* As bits. */
    size_t counts[WEIR_BOX_LEVEL_COUNT];
} weir_boxes;

void weir_boxes_free(weir_boxes *boxes);

void weir_boxes_add(weir_boxes *boxes, weir_box box, void *owner);

/* It must have been added with that box. */
void weir_boxes_remove(weir_boxes *boxes, weir_box box, const void *owner);

typedef WEIR_VECTOR(void *) weir_box_owners;

/* In no set order. */
weir_box_owners weir_boxes_find(const weir_boxes *boxes, weir_arena *arena, weir_point point);
