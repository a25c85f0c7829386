#include "space/grid.h"

#include <assert.h>
#include <math.h>

enum { AXIS_COUNT = 3 };

typedef struct {
    weir_point at;
    weir_slice key;
    uint64_t rank;
    weir_grid_member *member;
} occupant;

/* It is named by its address, followed by its frame. */
typedef struct weir_grid_cell {
    weir_slice name;
    WEIR_VECTOR(occupant) occupants;
} cell;

typedef struct {
    int64_t surface, along[AXIS_COUNT];
} address;

/* The address of the cell that is `offset` reaches away from a location, along every axis. */
static address address_of(const weir_grid *grid, const weir_location *location, int offset)
{
    const double reach = (double)grid->reach / WEIR_DISTANCE_UNIT + 2 / WEIR_DISTANCE_UNIT;
    const weir_point at = location->at;
    address found = {.surface = location->surface};
    if (grid->metric != WEIR_GEODESIC) {
        found.along[0] = (int64_t)floor((at.x + offset * reach) / reach);
        found.along[1] = (int64_t)floor((at.y + offset * reach) / reach);
        return found;
    }
    const double radian = M_PI / 180;
    const double ring = cos(at.y * radian);
    const double unit[] = {ring * cos(at.x * radian), ring * sin(at.x * radian),
                           sin(at.y * radian)};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        found.along[axis] =
            (int64_t)floor((unit[axis] * WEIR_EARTH_RADIUS + offset * reach) / (2 * reach));
    }
    return found;
}

static uint64_t hash_of(address at, weir_slice frame)
{
    return weir_hash_pair(weir_hash((weir_slice){(const char *)&at, sizeof at}),
                          frame.length ? weir_hash(frame) : 0);
}

static bool is_at(const cell *candidate, address at, weir_slice frame)
{
    return memcmp(candidate->name.data, &at, sizeof at) == 0 &&
           weir_slice_equal(weir_slice_after(candidate->name, sizeof at), frame);
}

static cell *find_cell(const weir_grid *grid, address at, weir_slice frame, uint64_t hash)
{
    weir_probe probe = weir_table_probe(&grid->cells, hash);
    cell *found = weir_probe_next(&probe);
    while (found && !is_at(found, at, frame)) found = weir_probe_next(&probe);
    return found;
}

static cell *create_cell(weir_grid *grid, address at, weir_slice frame)
{
    cell *created = weir_allocate_zeroed(1, sizeof *created + sizeof at + frame.length);
    char *name = memcpy(created + 1, &at, sizeof at);
    if (frame.length) memcpy(name + sizeof at, frame.data, frame.length);
    created->name = (weir_slice){name, sizeof at + frame.length};
    weir_table_add(&grid->cells, hash_of(at, frame), created);
    return created;
}

static void leave(weir_grid *grid, weir_grid_member *member)
{
    cell *left = member->cell;
    if (!left) return;
    const occupant last = left->occupants.items[--left->occupants.count];
    left->occupants.items[member->index] = last;
    last.member->index = member->index;
    member->cell = NULL;
    if (left->occupants.count) return;
    address at;
    memcpy(&at, left->name.data, sizeof at);
    weir_table_remove(&grid->cells, hash_of(at, weir_slice_after(left->name, sizeof at)), left);
    free(left->occupants.items);
    free(left);
}

void weir_grid_free(weir_grid *grid)
{
    weir_table_free(&grid->cells);
}

void weir_grid_place(weir_grid *grid, weir_grid_member *member, weir_slice key,
                     const weir_location *location)
{
    if (!weir_location_is_known(location)) {
        leave(grid, member);
        return;
    }
    const address at = address_of(grid, location, 0);
    if (member->cell && is_at(member->cell, at, location->frame)) {
        member->cell->occupants.items[member->index].at = location->at;
        return;
    }
    leave(grid, member);
    cell *entered = find_cell(grid, at, location->frame, hash_of(at, location->frame));
    if (!entered) entered = create_cell(grid, at, location->frame);
    *member = (weir_grid_member){entered, entered->occupants.count};
    WEIR_PUSH(&entered->occupants, (occupant){location->at, key, weir_checksum(key, 0), member});
}

/* ---- Tiles */

static address tile_of(address at)
{
    enum { CELLS_IN_TILE = 8 };
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        at.along[axis] =
            (at.along[axis] - (at.along[axis] < 0 ? CELLS_IN_TILE - 1 : 0)) / CELLS_IN_TILE;
    }
    return at;
}

static void add_tile(weir_tiles *tiles, address at, weir_slice frame)
{
    char bytes[sizeof at];
    weir_store_fixed(bytes, (uint64_t)at.surface, 8);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        weir_store_fixed(bytes + 8 * (axis + 1), (uint64_t)at.along[axis], 8);
    }
    const uint64_t number =
        weir_checksum((weir_slice){bytes, sizeof bytes}, weir_checksum(frame, 0));
    for (size_t i = 0; i < tiles->count; i++) {
        if (tiles->items[i] == number) return;
    }
    tiles->items[tiles->count++] = number;
}

weir_tiles weir_grid_tiles(const weir_grid *grid, const weir_location *location)
{
    weir_tiles tiles = {0};
    if (!weir_location_is_known(location)) return tiles;
    const address ends[] = {tile_of(address_of(grid, location, -1)),
                            tile_of(address_of(grid, location, 1))};
    add_tile(&tiles, tile_of(address_of(grid, location, 0)), location->frame);
    if (memcmp(&ends[0], &ends[1], sizeof *ends) == 0) return tiles;
    for (unsigned corner = 0; corner < 1U << AXIS_COUNT; corner++) {
        address at = ends[0];
        for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
            at.along[axis] = ends[corner >> axis & 1].along[axis];
        }
        add_tile(&tiles, at, location->frame);
    }
    return tiles;
}

/* ---- Searching */

typedef struct {
    const cell *cell;
    bool is_near[2]; /* Each end of the move. */
} opening;

typedef WEIR_VECTOR(opening) openings;

static void open_cell(weir_arena *arena, openings *opened, const cell *found, size_t end)
{
    size_t i = 0;
    while (i < opened->count && opened->items[i].cell != found) i++;
    if (i == opened->count) WEIR_ARENA_PUSH(arena, opened, (opening){.cell = found});
    opened->items[i].is_near[end] = true;
}

/* In passes, so that the processor can wait for the memory of all the cells at once. */
static void open_around(const weir_grid *grid, weir_arena *arena, const weir_location *location,
                        size_t end, openings *opened)
{
    enum {
        CELLS_MAX = 27
    }; /* With rounding, three along each axis of a cube, or four of a square. */
    if (!weir_location_is_known(location)) return;
    const address low = address_of(grid, location, -1);
    const address high = address_of(grid, location, 1);
    address around[CELLS_MAX];
    uint64_t hashes[CELLS_MAX];
    size_t count = 0;
    address at = low;
    for (size_t axis = 0; axis < AXIS_COUNT; count++) {
        assert(count < CELLS_MAX);
        around[count] = at;
        weir_table_prefetch(&grid->cells, hashes[count] = hash_of(at, location->frame));
        for (axis = 0; axis < AXIS_COUNT && at.along[axis]++ == high.along[axis]; axis++) {
            at.along[axis] = low.along[axis];
        }
    }
    for (size_t i = 0; i < count; i++) {
        weir_table_prefetch_item(&grid->cells, hashes[i], sizeof(cell) + sizeof at);
    }
    for (size_t i = 0; i < count; i++) {
        const cell *found = find_cell(grid, around[i], location->frame, hashes[i]);
        if (!found) continue;
        weir_prefetch(found->occupants.items, found->occupants.count * sizeof(occupant));
        open_cell(arena, opened, found, end);
    }
}

weir_encounters weir_grid_search(const weir_grid *grid, weir_arena *arena,
                                 const weir_grid_member *mover, const weir_location *from,
                                 const weir_location *to)
{
    openings opened = {0};
    open_around(grid, arena, from, 0, &opened);
    open_around(grid, arena, to, 1, &opened);
    const bool stays_in_frame = weir_locations_are_comparable(from, to);
    weir_encounters found = {0};
    WEIR_EACH (each, &opened) {
        WEIR_EACH (other, &each->cell->occupants) {
            weir_encounter met = {other->key, other->rank, WEIR_NO_DISTANCE, WEIR_NO_DISTANCE};
            if (each->is_near[0] || stays_in_frame) {
                met.before = weir_distance_between(grid->metric, from->at, other->at);
            }
            if (each->is_near[1] || stays_in_frame) {
                met.after = weir_distance_between(grid->metric, to->at, other->at);
            }
            if (other->member == mover || (met.before > grid->reach && met.after > grid->reach)) {
                continue;
            }
            weir_prefetch_line(met.key.data);
            WEIR_ARENA_PUSH(arena, &found, met);
        }
    }
    return found;
}
