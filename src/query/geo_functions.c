/* GeoSPARQL's distance and Simple Features functions, and two that make a point of two numbers. */
#include <math.h>

#include "query/functions.h"
#include "rdf/iri.h"
#include "rdf/json_number.h"
#include "rdf/number.h"
#include "rdf/vocabulary.h"
#include "space/geometry.h"
#include "space/wkt.h"

/* Devices send WKT as a plain string, so that will do too. NULL for anything else. */
static weir_geometry *geometry_at(const weir_application *call, size_t index)
{
    enum { STEPS_TO_BUILD = 16, BYTES_A_STEP = 8 };
    const weir_term term = call->arguments[index];
    weir_geometry *geometry = NULL;
    if ((weir_term_is(term, WEIR_STRING) || weir_term_is_wkt(term)) &&
        weir_spend(call->evaluation->budget,
                   STEPS_TO_BUILD + weir_node_text(term).length / BYTES_A_STEP)) {
        weir_geometry_read(weir_node_text(term), &geometry, &(weir_error){0});
    }
    call->evaluation->mismatched |= !geometry;
    return geometry;
}

static weir_term of_two(const weir_application *call,
                        weir_term (*answer)(const weir_application *, weir_geometry *const[2]))
{
    enum { PAIRS_A_STEP = 16 };
    weir_geometry *const both[] = {geometry_at(call, 0), geometry_at(call, 1)};
    const bool can_answer =
        both[0] && both[1] &&
        weir_spend(call->evaluation->budget, weir_geometry_point_count(both[0]) *
                                                 weir_geometry_point_count(both[1]) / PAIRS_A_STEP);
    const weir_term result = can_answer ? answer(call, both) : WEIR_NO_TERM;
    call->evaluation->mismatched |= !result;
    weir_geometry_free(both[0]);
    weir_geometry_free(both[1]);
    return result;
}

static weir_term relation_of(const weir_application *call, weir_geometry *const both[2])
{
    bool holds;
    return weir_geometry_relate(both[0], (weir_spatial_relation)call->detail, both[1], &holds)
               ? weir_term_boolean(holds)
               : WEIR_NO_TERM;
}

typedef struct {
    const char *name;
    double size;
    bool is_angle;
} unit;

/* OGC's, and QUDT's. */
static const unit units[] = {
    {"metre", 1, false},        {"meter", 1, false},        {"M", 1, false},
    {"kilometre", 1000, false}, {"kilometer", 1000, false}, {"KiloM", 1000, false},
    {"degree", 1, true},        {"DEG", 1, true},           {"radian", 180 / M_PI, true},
    {"RAD", 180 / M_PI, true}};

static const unit *unit_named(weir_term iri)
{
    weir_spelling room;
    const weir_slice name = weir_iri_local_name(weir_term_text(iri, &room));
    for (const unit *each = units; each < units + WEIR_COUNT(units); each++) {
        if (weir_slice_is(name, each->name)) return each;
    }
    return NULL;
}

static weir_term distance_of(const weir_application *call, weir_geometry *const both[2])
{
    const unit *wanted = call->count > 2 ? unit_named(call->arguments[2]) : units;
    const weir_distance distance =
        wanted ? weir_geometry_distance(both[0], both[1], wanted->is_angle) : WEIR_NO_DISTANCE;
    if (distance == WEIR_NO_DISTANCE) return WEIR_NO_TERM;
    const weir_number number = {.real = (double)distance / WEIR_DISTANCE_UNIT / wanted->size,
                                .family = WEIR_FAMILY_DOUBLE};
    return weir_number_term(call->evaluation->arena, &number);
}

static weir_term relate(const weir_application *call)
{
    return of_two(call, relation_of);
}

static weir_term distance(const weir_application *call)
{
    return of_two(call, distance_of);
}

static weir_term point(const weir_application *call)
{
    weir_arena *arena = call->evaluation->arena;
    weir_buffer text = {.arena = arena};
    for (size_t i = 0; i < 2; i++) {
        const weir_term term = weir_term_unquoted(arena, call->arguments[i]);
        weir_number number;
        if (!weir_number_of(term, &number) || !isfinite(weir_number_to_double(&number))) {
            call->evaluation->mismatched = true;
            return WEIR_NO_TERM;
        }
        weir_put_text(&text, i ? " " : call->detail ? "<" WEIR_OWN "plane> POINT(" : "POINT(");
        weir_put(&text, weir_term_text_in(arena, term));
    }
    weir_put_char(&text, ')');
    return weir_term_typed(arena, weir_buffer_slice(&text), WEIR_SLICE(WEIR_WKT));
}

const char *weir_geo_call_fault(weir_arena *arena, const weir_expression *call)
{
    if (call->function->apply != relate && call->function->apply != distance) return NULL;
    for (size_t i = 0; i < call->arguments.count; i++) {
        weir_expression *argument = call->arguments.items[i];
        weir_error why;
        /* In `if`, the IRI of a unit would otherwise be a path. */
        if (i == 2 && argument->term) argument->kind = WEIR_EXPRESSION_CONSTANT;
        if (argument->kind != WEIR_EXPRESSION_CONSTANT) continue;
        if (i == 2) {
            return unit_named(argument->term)
                       ? NULL
                       : "the unit must be uom:metre, uom:kilometre, uom:degree or uom:radian";
        }
        if (weir_wkt_read(arena, weir_term_text_in(arena, argument->term), &(weir_wkt){0}, &why) !=
            WEIR_OK) {
            return weir_arena_format(arena, "at character %u of argument %zu: %s",
                                     why.position.column, i + 1, why.message)
                .data;
        }
    }
    return NULL;
}

const weir_function weir_geo_functions[] = {
    {WEIR_GEOF "distance", 2, 3, distance, 0, 0},
    {WEIR_GEOF "metricDistance", 2, 2, distance, 0, 0},
    {WEIR_GEOF "sfEquals", 2, 2, relate, WEIR_SF_EQUALS, 0},
    {WEIR_GEOF "sfDisjoint", 2, 2, relate, WEIR_SF_DISJOINT, 0},
    {WEIR_GEOF "sfIntersects", 2, 2, relate, WEIR_SF_INTERSECTS, 0},
    {WEIR_GEOF "sfTouches", 2, 2, relate, WEIR_SF_TOUCHES, 0},
    {WEIR_GEOF "sfCrosses", 2, 2, relate, WEIR_SF_CROSSES, 0},
    {WEIR_GEOF "sfWithin", 2, 2, relate, WEIR_SF_WITHIN, 0},
    {WEIR_GEOF "sfContains", 2, 2, relate, WEIR_SF_CONTAINS, 0},
    {WEIR_GEOF "sfOverlaps", 2, 2, relate, WEIR_SF_OVERLAPS, 0},
    {WEIR_OWN "point", 2, 2, point, false, 0},
    {WEIR_OWN "planePoint", 2, 2, point, true, 0},
    {0},
};
