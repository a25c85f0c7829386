/* Where a thing is, and how far that is from another. */
#pragma once

#include "base/codec.h"

/* On the earth, x is the longitude and y the latitude, in degrees. */
typedef struct {
    double x, y;
} weir_point;

#define WEIR_COORDINATE_MAX 1e9

typedef enum {
    WEIR_UNLOCATED,
    WEIR_ON_PLANE,
    WEIR_ON_EARTH,
    WEIR_MISLOCATED, /* It gave a position that cannot be used. */
} weir_surface;

typedef struct {
    weir_surface surface;
    weir_point at;
    weir_slice frame; /* Such as a floor; may be empty. */
} weir_location;

static inline bool weir_location_is_known(const weir_location *location)
{
    return location->surface == WEIR_ON_PLANE || location->surface == WEIR_ON_EARTH;
}

/* Whether both are known, and there is such a thing as their distance. */
bool weir_locations_are_comparable(const weir_location *a, const weir_location *b);
bool weir_location_equal(const weir_location *a, const weir_location *b);

/* What is wrong with a point, as a phrase that follows its name; NULL if nothing is. */
const char *weir_point_fault(weir_point point, weir_surface surface);

/*     surface:count, and if it is known: x:word y:word frame:bytes */
void weir_encode_location(weir_buffer *out, const weir_location *location);
weir_location weir_decode_location(weir_decoder *in);

typedef enum { WEIR_CHEBYSHEV, WEIR_EUCLIDEAN, WEIR_GEODESIC } weir_metric;

#define WEIR_EARTH_RADIUS 6371008.8 /* The mean one, in metres. */

/* Millionths of a metre, or of the plane's unit. Being whole, they put 6.1 at just 6 from 0.1. */
typedef int64_t weir_distance;

#define WEIR_DISTANCE_UNIT 1e6
#define WEIR_NO_DISTANCE INT64_MAX

weir_distance weir_distance_of(double units);
weir_distance weir_distance_between(weir_metric metric, weir_point a, weir_point b);

/* As a decimal number of units. */
void weir_put_distance(weir_buffer *out, weir_distance distance);
