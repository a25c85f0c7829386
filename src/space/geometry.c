#include "space/geometry.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>
#include <math.h>
#include <threads.h>

#include "space/wkt.h"

typedef struct {
    GEOSGeometry *shape;
    const GEOSPreparedGeometry *prepared; /* NULL until it is needed. */
} outline;

struct weir_geometry {
    outline written;
    outline cut; /* At the antimeridian, if it crosses that. */
    weir_box box;
    weir_surface surface;
    size_t point_count;
};

/* ---- GEOS wants a context for each thread. */

static tss_t context_key;

static void finish_context(void *context)
{
    GEOS_finish_r(context);
}

__attribute__((constructor)) static void make_context_key(void)
{
    if (tss_create(&context_key, finish_context) != thrd_success) abort();
}

static GEOSContextHandle_t geos(void)
{
    GEOSContextHandle_t context = tss_get(context_key);
    if (!context && tss_set(context_key, context = weir_allocated(GEOS_init_r())) != thrd_success) {
        abort();
    }
    return context;
}

static void destroy(GEOSGeometry *shape)
{
    if (shape) GEOSGeom_destroy_r(geos(), shape);
}

/* ---- Building. The reader bounds the recursions. */

static GEOSGeometry *build(const weir_figure *figure)
{
    static const int types[] = {GEOS_MULTIPOINT, GEOS_MULTILINESTRING, GEOS_MULTIPOLYGON,
                                GEOS_GEOMETRYCOLLECTION};
    GEOSContextHandle_t context = geos();
    if (figure->points.count) {
        GEOSCoordSequence *points = weir_allocated(GEOSCoordSeq_copyFromBuffer_r(
            context, (const double *)figure->points.items, (unsigned)figure->points.count, 0, 0));
        return weir_allocated((figure->kind == WEIR_FIGURE_POINT ? GEOSGeom_createPoint_r
                               : figure->kind == WEIR_FIGURE_LINE
                                   ? GEOSGeom_createLineString_r
                                   : GEOSGeom_createLinearRing_r)(context, points));
    }
    const unsigned count = (unsigned)figure->parts.count;
    if (count == 0) return weir_allocated(GEOSGeom_createEmptyPolygon_r(context));
    GEOSGeometry **parts = weir_allocate_zeroed(count, sizeof *parts);
    for (unsigned i = 0; i < count; i++) parts[i] = build(&figure->parts.items[i]);
    GEOSGeometry *whole =
        figure->kind == WEIR_FIGURE_POLYGON
            ? GEOSGeom_createPolygon_r(context, parts[0], parts + 1, count - 1)
            : GEOSGeom_createCollection_r(context, types[figure->kind - WEIR_FIGURE_POINTS], parts,
                                          count);
    free(parts);
    return weir_allocated(whole);
}

static void widen(weir_box *box, const weir_figure *figure)
{
    WEIR_EACH (point, &figure->points) {
        box->low = (weir_point){fmin(box->low.x, point->x), fmin(box->low.y, point->y)};
        box->high = (weir_point){fmax(box->high.x, point->x), fmax(box->high.y, point->y)};
    }
    WEIR_EACH (part, &figure->parts) widen(box, part);
}

static weir_box box_of(const weir_figure *figure)
{
    weir_box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    widen(&box, figure);
    return isinf(box.low.x) ? (weir_box){0} : box;
}

/* -1 or 1 if the edge goes west or east across the antimeridian. One of 360 spans the world. */
static int crossing_of(double from, double to)
{
    const double span = fabs(to - from);
    return span <= 180 || span == 360 ? 0 : to < from ? 1 : -1;
}

/* Moves points east by 360 so that no edge crosses, and says whether it moved any. `west` is where
 * a hole's polygon starts. A ring round a pole stays as it is. */
static bool unwrap(weir_figure *figure, double west)
{
    int turns = 0;
    int fewest = 0;
    weir_point *points = figure->points.items;
    for (size_t i = 1; i < figure->points.count; i++) {
        turns += crossing_of(points[i - 1].x, points[i].x);
        if (turns < fewest) fewest = turns;
    }
    if (turns && figure->kind == WEIR_FIGURE_RING) return false;
    turns = -fewest + (points && !fewest && points[0].x < west);
    bool has_moved = false;
    double last = points ? points[0].x : 0;
    WEIR_EACH (point, &figure->points) {
        turns += crossing_of(last, point->x);
        last = point->x;
        point->x += 360.0 * turns;
        has_moved |= turns != 0;
    }
    WEIR_EACH (part, &figure->parts) {
        const bool is_hole = figure->kind == WEIR_FIGURE_POLYGON && part > figure->parts.items;
        has_moved |=
            unwrap(part, is_hole && has_moved ? box_of(figure->parts.items).low.x : -INFINITY);
    }
    return has_moved;
}

typedef struct {
    double east, squeeze;
} transform;

static int apply_transform(double *x, __attribute__((unused)) double *y, void *context)
{
    const transform *how = context;
    *x = (*x + how->east) * how->squeeze;
    return 1;
}

static GEOSGeometry *transformed(const GEOSGeometry *shape, transform how)
{
    return weir_allocated(GEOSGeom_transformXY_r(geos(), shape, apply_transform, &how));
}

/* NULL if GEOS cannot, as for a shape that crosses itself. */
static GEOSGeometry *cut_at_antimeridian(const weir_figure *unwrapped)
{
    GEOSContextHandle_t context = geos();
    GEOSGeometry *world = weir_allocated(GEOSGeom_createRectangle_r(context, -180, -90, 180, 90));
    GEOSGeometry *whole = build(unwrapped);
    GEOSGeometry *turned = transformed(whole, (transform){-360, 1});
    GEOSGeometry *east = GEOSIntersection_r(context, whole, world);
    GEOSGeometry *west = GEOSIntersection_r(context, turned, world);
    GEOSGeometry *both = east && west ? GEOSUnion_r(context, east, west) : NULL;
    GEOSGeometry *const used[] = {world, whole, turned, east, west};
    for (size_t i = 0; i < WEIR_COUNT(used); i++) destroy(used[i]);
    return both;
}

bool weir_geometry_is_in_degrees(const weir_geometry *geometry)
{
    return geometry->surface == WEIR_ON_EARTH &&
           !weir_point_fault(geometry->box.low, WEIR_ON_EARTH) &&
           !weir_point_fault(geometry->box.high, WEIR_ON_EARTH);
}

static weir_status make(weir_wkt *wkt, weir_geometry **geometry, weir_error *error)
{
    weir_geometry *self = *geometry = WEIR_NEW(weir_geometry);
    *self = (weir_geometry){.written = {.shape = build(&wkt->figure)},
                            .box = box_of(&wkt->figure),
                            .surface = wkt->surface,
                            .point_count = wkt->point_count};
    if (!weir_geometry_is_in_degrees(self) || !unwrap(&wkt->figure, -INFINITY)) return WEIR_OK;
    self->box.low.x = -180;
    self->box.high.x = 180;
    if (box_of(&wkt->figure).high.x <= 540) self->cut.shape = cut_at_antimeridian(&wkt->figure);
    if (self->cut.shape) return WEIR_OK;
    weir_geometry_free(self);
    *geometry = NULL;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "this shape crosses the antimeridian, and weir cannot cut it there; split it "
                     "at 180 degrees");
}

weir_status weir_geometry_read(weir_slice wkt, weir_geometry **geometry, weir_error *error)
{
    weir_arena arena = {0};
    weir_wkt read;
    *geometry = NULL;
    weir_status status = weir_wkt_read(&arena, wkt, &read, error);
    if (status == WEIR_OK) status = make(&read, geometry, error);
    weir_arena_free(&arena);
    return status;
}

void weir_geometry_free(weir_geometry *geometry)
{
    if (!geometry) return;
    const outline outlines[] = {geometry->written, geometry->cut};
    for (size_t i = 0; i < WEIR_COUNT(outlines); i++) {
        if (outlines[i].prepared) GEOSPreparedGeom_destroy_r(geos(), outlines[i].prepared);
        destroy(outlines[i].shape);
    }
    free(geometry);
}

/* ---- Questions */

size_t weir_geometry_point_count(const weir_geometry *geometry)
{
    return geometry->point_count;
}

weir_box weir_geometry_box(const weir_geometry *geometry)
{
    return geometry->box;
}

bool weir_geometry_covers(weir_geometry *geometry, const weir_location *location)
{
    GEOSContextHandle_t context = geos();
    outline *used = location->surface == WEIR_ON_EARTH && geometry->cut.shape ? &geometry->cut
                                                                              : &geometry->written;
    if (!used->prepared) {
        used->prepared = weir_allocated((void *)GEOSPrepare_r(context, used->shape));
    }
    GEOSGeometry *point =
        weir_allocated(GEOSGeom_createPointFromXY_r(context, location->at.x, location->at.y));
    const bool covers = GEOSPreparedIntersects_r(context, used->prepared, point) == 1;
    destroy(point);
    return covers;
}

static const GEOSGeometry *shape_beside(const weir_geometry *geometry, const weir_geometry *other)
{
    return geometry->cut.shape && other->surface == WEIR_ON_EARTH ? geometry->cut.shape
                                                                  : geometry->written.shape;
}

/* Prepared, as for a location, since that takes any shape. */
static char intersects(GEOSContextHandle_t context, const GEOSGeometry *a, const GEOSGeometry *b)
{
    const bool is_turned = GEOSGeomTypeId_r(context, a) == GEOS_POINT;
    const GEOSPreparedGeometry *prepared =
        weir_allocated((void *)GEOSPrepare_r(context, is_turned ? b : a));
    const char outcome = GEOSPreparedIntersects_r(context, prepared, is_turned ? a : b);
    GEOSPreparedGeom_destroy_r(context, prepared);
    return outcome;
}

bool weir_geometry_relate(const weir_geometry *a, weir_spatial_relation relation,
                          const weir_geometry *b, bool *holds)
{
    static char (*const tests[])(GEOSContextHandle_t, const GEOSGeometry *,
                                 const GEOSGeometry *) = {
        GEOSEquals_r,  intersects,   intersects,     GEOSTouches_r,
        GEOSCrosses_r, GEOSWithin_r, GEOSContains_r, GEOSOverlaps_r};
    const char outcome = tests[relation](geos(), shape_beside(a, b), shape_beside(b, a));
    *holds = outcome == (relation != WEIR_SF_DISJOINT);
    return outcome == 0 || outcome == 1;
}

/* Finds the nearest points on a map that is true to scale by `squeeze`, with `b` moved `east`. */
static weir_distance measure(const GEOSGeometry *a, const GEOSGeometry *b, transform how,
                             weir_metric metric)
{
    GEOSContextHandle_t context = geos();
    GEOSGeometry *const mapped[] = {transformed(a, (transform){0, how.squeeze}),
                                    transformed(b, how)};
    GEOSCoordSequence *nearest = GEOSNearestPoints_r(context, mapped[0], mapped[1]);
    weir_point ends[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        if (nearest) GEOSCoordSeq_getXY_r(context, nearest, i, &ends[i].x, &ends[i].y);
        ends[i].x /= how.squeeze;
        destroy(mapped[i]);
    }
    if (!nearest) return WEIR_NO_DISTANCE;
    GEOSCoordSeq_destroy_r(context, nearest);
    return weir_distance_between(metric, ends[0], ends[1]);
}

weir_distance weir_geometry_distance(const weir_geometry *a, const weir_geometry *b,
                                     bool is_in_coordinates)
{
    const weir_metric metric =
        a->surface == WEIR_ON_EARTH && b->surface == WEIR_ON_EARTH && !is_in_coordinates
            ? WEIR_GEODESIC
            : WEIR_EUCLIDEAN;
    if (!a->point_count || !b->point_count ||
        (metric == WEIR_GEODESIC &&
         !(weir_geometry_is_in_degrees(a) && weir_geometry_is_in_degrees(b)))) {
        return WEIR_NO_DISTANCE;
    }
    if (a->point_count + b->point_count == 2) {
        return weir_distance_between(metric, a->box.low, b->box.low);
    }
    const GEOSGeometry *const shapes[] = {shape_beside(a, b), shape_beside(b, a)};
    if (metric == WEIR_EUCLIDEAN) return measure(shapes[0], shapes[1], (transform){0, 1}, metric);
    const double latitude =
        (fmax(a->box.low.y, b->box.low.y) + fmin(a->box.high.y, b->box.high.y)) / 2;
    weir_distance least = WEIR_NO_DISTANCE;
    for (int turns = -1; turns <= 1; turns++) {
        const transform how = {360.0 * turns, fmax(cos(latitude * M_PI / 180), 0.001)};
        const weir_distance distance = measure(shapes[0], shapes[1], how, metric);
        if (distance < least) least = distance;
    }
    return least;
}
