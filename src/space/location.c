#include "space/location.h"

#include <math.h>

#include "base/text.h"

bool weir_locations_are_comparable(const weir_location *a, const weir_location *b)
{
    return weir_location_is_known(a) && a->surface == b->surface &&
           weir_slice_equal(a->frame, b->frame);
}

bool weir_location_equal(const weir_location *a, const weir_location *b)
{
    if (!weir_location_is_known(a)) return !weir_location_is_known(b);
    return weir_locations_are_comparable(a, b) && a->at.x == b->at.x && a->at.y == b->at.y;
}

const char *weir_point_fault(weir_point point, weir_surface surface)
{
    if (!(fabs(point.x) <= WEIR_COORDINATE_MAX && fabs(point.y) <= WEIR_COORDINATE_MAX)) {
        return "is over 1,000,000,000 from the origin";
    }
    if (surface != WEIR_ON_EARTH || (fabs(point.x) <= 180 && fabs(point.y) <= 90)) return NULL;
    if (fabs(point.y) <= 90) return "has a longitude beyond 180";
    return fabs(point.x) <= 90 && fabs(point.y) <= 180
               ? "has a latitude beyond 90; are latitude and longitude swapped?"
               : "has a latitude beyond 90; it must be in degrees, with the axes not swapped";
}

static void encode_real(weir_buffer *out, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    weir_encode_word(out, bits);
}

static double decode_real(weir_decoder *in)
{
    const uint64_t bits = weir_decode_word(in);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

void weir_encode_location(weir_buffer *out, const weir_location *location)
{
    weir_encode_count(out, location->surface);
    if (!weir_location_is_known(location)) return;
    encode_real(out, location->at.x);
    encode_real(out, location->at.y);
    weir_encode_bytes(out, location->frame);
}

weir_location weir_decode_location(weir_decoder *in)
{
    const uint64_t surface = weir_decode_count(in);
    weir_location location = {.surface = (weir_surface)(surface & 3)};
    if (weir_location_is_known(&location)) {
        location.at.x = decode_real(in);
        location.at.y = decode_real(in);
        location.frame = weir_decode_bytes(in);
    }
    if (surface <= WEIR_MISLOCATED && !weir_point_fault(location.at, location.surface)) {
        return location;
    }
    weir_decoder_fail(in);
    return (weir_location){0};
}

weir_distance weir_distance_of(double units)
{
    return llround(units * WEIR_DISTANCE_UNIT);
}

/* The haversine formula. */
static double metres_between(weir_point a, weir_point b)
{
    const double radian = M_PI / 180;
    const double north = sin(fabs(a.y - b.y) * radian / 2);
    const double east = sin(fabs(a.x - b.x) * radian / 2);
    const double sum = north * north + east * east * (cos(a.y * radian) * cos(b.y * radian));
    return 2 * WEIR_EARTH_RADIUS * asin(sqrt(fmin(sum, 1)));
}

weir_distance weir_distance_between(weir_metric metric, weir_point a, weir_point b)
{
    const double x = fabs(a.x - b.x);
    const double y = fabs(a.y - b.y);
    return weir_distance_of(metric == WEIR_GEODESIC    ? metres_between(a, b)
                            : metric == WEIR_EUCLIDEAN ? sqrt(x * x + y * y)
                            : x > y                    ? x
                                                       : y);
}

void weir_put_distance(weir_buffer *out, weir_distance distance)
{
    const uint64_t unit = (uint64_t)WEIR_DISTANCE_UNIT;
    weir_put_count(out, (uint64_t)distance / unit);
    if ((uint64_t)distance % unit == 0) return;
    char digits[8] = ".";
    char *end = weir_write_digits(digits + 1, (uint64_t)distance % unit, 6);
    while (end[-1] == '0') end--;
    weir_put(out, weir_slice_between(digits, end));
}
