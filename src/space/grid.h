/* Moving points, and which of them are within a fixed reach of a place.
 *
 * Space is cut into cells about as wide as the reach, so a move takes constant time and a search
 * opens a few cells. For geodesic distance the cells are cubes around the earth's surface, which
 * leaves nothing special about the poles or the antimeridian. */
#pragma once

#include "base/table.h"
#include "space/location.h"

/* Starts zeroed but for the first two fields, and holds no cell once it is empty again. */
typedef struct {
    weir_metric metric;
    weir_distance reach;
    weir_table cells;
} weir_grid;

/* Starts zeroed, and must not move while it is in a grid. */
typedef struct {
    struct weir_grid_cell *cell;
    size_t index;
} weir_grid_member;

void weir_grid_free(weir_grid *grid);

/* Adds or moves a member, or removes it if its location is not known. `key` is borrowed. */
void weir_grid_place(weir_grid *grid, weir_grid_member *member, weir_slice key,
                     const weir_location *location);

/* For cutting space into tiles that are many reaches wide. These numbers are the same in every
 * process, and are stored. */
typedef struct {
    uint64_t items[8];
    size_t count;
} weir_tiles;

/* The location's own, and then any others that are within reach of it. None if it is not known. */
weir_tiles weir_grid_tiles(const weir_grid *grid, const weir_location *location);

/* A member that is within reach of either end of a move. */
typedef struct {
    weir_slice key;
    uint64_t rank;               /* The key's weir_checksum. */
    weir_distance before, after; /* WEIR_NO_DISTANCE where there is none. */
} weir_encounter;

typedef WEIR_VECTOR(weir_encounter) weir_encounters;

/* In no set order, and without `mover` itself. Either location may be unknown. */
weir_encounters weir_grid_search(const weir_grid *grid, weir_arena *arena,
                                 const weir_grid_member *mover, const weir_location *from,
                                 const weir_location *to);
