/* Reads well-known text, as GeoSPARQL has it: perhaps after the IRI of a reference system. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "space/location.h"

typedef enum {
    WEIR_FIGURE_POINT,
    WEIR_FIGURE_LINE,
    WEIR_FIGURE_POLYGON, /* Its parts are rings, the outer one first. */
    WEIR_FIGURE_POINTS,
    WEIR_FIGURE_LINES,
    WEIR_FIGURE_POLYGONS,
    WEIR_FIGURE_COLLECTION,
    WEIR_FIGURE_RING,
} weir_figure_kind;

/* Only the whole may be empty. Heights and measures are left out. */
typedef struct weir_figure {
    weir_figure_kind kind;
    WEIR_VECTOR(weir_point) points;
    WEIR_VECTOR(struct weir_figure) parts;
} weir_figure;

typedef struct {
    weir_figure figure;
    /* The earth, unless another system is named than CRS84 or EPSG:4326. The points of the latter
     * are turned round, so that x is the longitude. Their range is not checked. */
    weir_surface surface;
    size_t point_count;
} weir_wkt;

/* Whether the text starts as WKT does, so that it is no name. */
bool weir_looks_like_wkt(weir_slice text);

weir_status weir_wkt_read(weir_arena *arena, weir_slice text, weir_wkt *wkt, weir_error *error);
