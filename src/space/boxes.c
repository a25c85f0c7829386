#include "space/boxes.h"

#include <assert.h>
#include <math.h>

enum { FINEST_EXPONENT = -20 };

typedef struct {
    weir_box box;
    void *owner;
} item;

typedef struct {
    int64_t level, x, y;
} address;

typedef struct {
    address at;
    WEIR_VECTOR(item) items;
} cell;

static int level_of(weir_box box)
{
    int exponent;
    frexp(fmax(fmax(box.high.x - box.low.x, box.high.y - box.low.y), ldexp(1, FINEST_EXPONENT)),
          &exponent);
    return exponent - FINEST_EXPONENT;
}

static address address_of(int level, weir_point point)
{
    const double scale = ldexp(1, -level - FINEST_EXPONENT);
    return (address){level, (int64_t)floor(point.x * scale), (int64_t)floor(point.y * scale)};
}

static uint64_t hash_of(address at)
{
    return weir_hash((weir_slice){(const char *)&at, sizeof at});
}

static cell *find_cell(const weir_boxes *boxes, address at)
{
    weir_probe probe = weir_table_probe(&boxes->cells, hash_of(at));
    cell *found = weir_probe_next(&probe);
    while (found && memcmp(&found->at, &at, sizeof at) != 0) found = weir_probe_next(&probe);
    return found;
}

static void add_to(weir_boxes *boxes, address at, item added)
{
    cell *found = find_cell(boxes, at);
    if (!found) {
        found = WEIR_NEW(cell);
        found->at = at;
        weir_table_add(&boxes->cells, hash_of(at), found);
    }
    WEIR_PUSH(&found->items, added);
}

static void remove_from(weir_boxes *boxes, address at, item removed)
{
    cell *found = find_cell(boxes, at);
    assert(found != NULL);
    item *each = found->items.items;
    while (each->owner != removed.owner) each++;
    *each = found->items.items[--found->items.count];
    if (found->items.count) return;
    weir_table_remove(&boxes->cells, hash_of(at), found);
    free(found->items.items);
    free(found);
}

static void change(weir_boxes *boxes, item changed, bool is_added)
{
    const int level = level_of(changed.box);
    const address low = address_of(level, changed.box.low);
    const address high = address_of(level, changed.box.high);
    for (address at = low; at.x <= high.x; at.x++) {
        for (at.y = low.y; at.y <= high.y; at.y++) {
            (is_added ? add_to : remove_from)(boxes, at, changed);
        }
    }
    boxes->counts[level] += is_added ? 1 : SIZE_MAX;
    if (boxes->counts[level] == (size_t)is_added) boxes->used_levels ^= UINT64_C(1) << level;
}

void weir_boxes_add(weir_boxes *boxes, weir_box box, void *owner)
{
    change(boxes, (item){box, owner}, true);
}

void weir_boxes_remove(weir_boxes *boxes, weir_box box, const void *owner)
{
    change(boxes, (item){box, (void *)owner}, false);
}

void weir_boxes_free(weir_boxes *boxes)
{
    size_t cursor = 0;
    for (cell *each; (each = weir_table_next(&boxes->cells, &cursor));) free(each->items.items);
    weir_table_free_all(&boxes->cells);
    *boxes = (weir_boxes){0};
}

weir_box_owners weir_boxes_find(const weir_boxes *boxes, weir_arena *arena, weir_point point)
{
    weir_box_owners owners = {0};
    for (uint64_t levels = boxes->used_levels; levels; levels &= levels - 1) {
        const cell *found = find_cell(boxes, address_of(__builtin_ctzll(levels), point));
        if (!found) continue;
        WEIR_EACH (each, &found->items) {
            if (point.x >= each->box.low.x && point.x <= each->box.high.x &&
                point.y >= each->box.low.y && point.y <= each->box.high.y) {
                WEIR_ARENA_PUSH(arena, &owners, each->owner);
            }
        }
    }
    return owners;
}
