/* Shapes, on GEOS. Subscriptions and SPARQL's functions both come here, so they agree.
 *
 * Edges are straight in the coordinates. On the earth, one that spans over 180 degrees of longitude
 * is taken the short way, across the antimeridian. A geometry is for one thread at a time. */
#pragma once

#include "base/error.h"
#include "space/boxes.h"

typedef struct weir_geometry weir_geometry;

/* `geometry` is NULL after a failure. */
weir_status weir_geometry_read(weir_slice wkt, weir_geometry **geometry, weir_error *error);
void weir_geometry_free(weir_geometry *geometry);

bool weir_geometry_is_in_degrees(const weir_geometry *geometry);
size_t weir_geometry_point_count(const weir_geometry *geometry);
weir_box weir_geometry_box(const weir_geometry *geometry);

/* Whether a location that is known is in it, or on its edge. */
bool weir_geometry_covers(weir_geometry *geometry, const weir_location *location);

/* The Simple Features relations. */
typedef enum {
    WEIR_SF_EQUALS,
    WEIR_SF_DISJOINT,
    WEIR_SF_INTERSECTS,
    WEIR_SF_TOUCHES,
    WEIR_SF_CROSSES,
    WEIR_SF_WITHIN,
    WEIR_SF_CONTAINS,
    WEIR_SF_OVERLAPS,
} weir_spatial_relation;

/* False if it cannot be told, as for some shapes that cross themselves. */
bool weir_geometry_relate(const weir_geometry *a, weir_spatial_relation relation,
                          const weir_geometry *b, bool *holds);

/* The distance of their nearest points: geodesic if both are on the earth, unless
 * `is_in_coordinates`. It is WEIR_NO_DISTANCE if either is empty, or is out of range for that. */
weir_distance weir_geometry_distance(const weir_geometry *a, const weir_geometry *b,
                                     bool is_in_coordinates);
