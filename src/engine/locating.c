/* Gives an event the location that its stream's `position` finds. */
#include <math.h>

#include "engine/flow.h"
#include "rdf/json_number.h"
#include "rdf/number.h"
#include "space/wkt.h"

typedef struct {
    weir_arena *arena;
    const weir_position_spec *spec;
    weir_terms values[WEIR_POSITION_PART_COUNT];
    weir_term stray; /* A value such as "no fix", where a path expects an object. */
} finding;

static finding find(const weir_flow *flow, const weir_position_spec *spec, const weir_graph *graph,
                    weir_term root)
{
    finding found = {.arena = flow->arena, .spec = spec};
    weir_focus focus = {.arena = flow->arena, .graph = graph, .root = root};
    weir_budget budget = weir_budget_of(flow->engine->limits.work);
    for (size_t part = 0; part < WEIR_POSITION_PART_COUNT; part++) {
        const weir_path *path = spec->paths[part];
        if (!path) continue;
        found.values[part] = weir_path_values(path, &focus, &budget);
        if (found.values[part].count || part == WEIR_POSITION_FRAME ||
            path->kind != WEIR_PATH_SEQUENCE) {
            continue;
        }
        for (weir_path start = *path; !found.stray && --start.parts.count;) {
            const weir_term value = weir_path_value(&start, &focus, &budget);
            if (weir_term_is_literal(value)) found.stray = value;
        }
    }
    return found;
}

static bool is_empty(const finding *found)
{
    return !found->values[WEIR_POSITION_X].count && !found->values[WEIR_POSITION_Y].count &&
           !found->values[WEIR_POSITION_WKT].count && !found->stray;
}

static const char *name_of(const finding *found, weir_position_part part)
{
    static const char *const names[][2] = {
        {"x", "lon"}, {"y", "lat"}, {"wkt", "wkt"}, {"frame", "frame"}};
    return names[part][found->spec->surface == WEIR_ON_EARTH];
}

static weir_slice text_of(const finding *found, weir_position_part part)
{
    const weir_term value = found->values[part].items[0];
    return weir_term_is(value, WEIR_BLANK) ? WEIR_SLICE("{...}")
                                           : weir_term_text_in(found->arena, value);
}

static weir_status read_coordinate(const finding *found, weir_position_part part,
                                   double *coordinate, weir_error *error)
{
    if (found->values[part].count == 0) {
        return weir_fail(error, WEIR_BAD_INPUT, "it lacks its `%s`", name_of(found, part));
    }
    weir_number number;
    const weir_term value = found->values[part].items[0];
    const bool is_number =
        weir_number_of(value, &number) ||
        (weir_term_is(value, WEIR_STRING) &&
         weir_number_parse(weir_slice_trim(weir_node_text(value)), WEIR_FAMILY_DOUBLE, &number));
    if (!is_number || isnan(weir_number_to_double(&number))) {
        return weir_fail(error, WEIR_BAD_INPUT, "its `%s` is `%.*s`, which is not a number",
                         name_of(found, part), WEIR_SHOW(text_of(found, part)));
    }
    *coordinate = weir_number_to_double(&number);
    return WEIR_OK;
}

static weir_status read_wkt(const finding *found, weir_location *location, weir_error *error)
{
    const weir_slice text = text_of(found, WEIR_POSITION_WKT);
    weir_wkt wkt;
    weir_status status = weir_wkt_read(found->arena, text, &wkt, error);
    if (status == WEIR_OK && wkt.figure.kind != WEIR_FIGURE_POINT) {
        status = weir_fail(error, WEIR_BAD_INPUT, "it must be a POINT");
    }
    if (status == WEIR_OK && location->surface == WEIR_ON_EARTH && wkt.surface != WEIR_ON_EARTH) {
        status = weir_fail(error, WEIR_BAD_INPUT,
                           "it is not in degrees; give the `position` `planar: true`");
    }
    if (status != WEIR_OK) {
        weir_error_prefix(error, "`%.*s`", WEIR_SHOW(text));
    } else if (wkt.point_count) {
        location->at = wkt.figure.points.items[0];
    } else {
        location->surface = WEIR_UNLOCATED;
    }
    return status;
}

static weir_status read_location(const finding *found, weir_location *location, weir_error *error)
{
    *location = (weir_location){.surface = is_empty(found) ? WEIR_UNLOCATED : found->spec->surface};
    if (!location->surface) return WEIR_OK;
    if (found->stray) {
        return weir_fail(error, WEIR_BAD_INPUT, "it is `%.*s`, where the paths expect an object",
                         WEIR_SHOW(weir_term_text_in(found->arena, found->stray)));
    }
    for (weir_position_part part = 0; part < WEIR_POSITION_PART_COUNT; part++) {
        if (found->values[part].count <= 1) continue;
        return weir_fail(error, WEIR_BAD_INPUT, "it has %zu values for `%s`",
                         found->values[part].count, name_of(found, part));
    }
    if (found->spec->paths[WEIR_POSITION_WKT]) {
        WEIR_TRY(read_wkt(found, location, error));
    } else {
        WEIR_TRY(read_coordinate(found, WEIR_POSITION_X, &location->at.x, error));
        WEIR_TRY(read_coordinate(found, WEIR_POSITION_Y, &location->at.y, error));
    }
    if (found->values[WEIR_POSITION_FRAME].count) {
        location->frame = weir_frame_of(found->arena, found->values[WEIR_POSITION_FRAME].items[0]);
    }
    const char *fault = weir_point_fault(location->at, location->surface);
    if (!fault) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "%s %.10g, %s %.10g %s",
                     name_of(found, WEIR_POSITION_X), location->at.x,
                     name_of(found, WEIR_POSITION_Y), location->at.y, fault);
}

void weir_flow_locate(weir_flow *flow, weir_stream *stream, const weir_twin_state *state,
                      weir_event *event)
{
    const weir_position_spec *spec = stream->definition->stream->position;
    if (!spec && event->is_relayed) return;
    event->location = (weir_location){0};
    if (!spec) return;
    const weir_graph triples =
        state->is_merged ? weir_twin_triples(flow->arena, &state->graph) : event->graph;
    const finding in_state = find(flow, spec, &triples, event->root);
    weir_error why;
    if (event->kind == WEIR_UPDATE && read_location(&in_state, &event->location, &why) == WEIR_OK) {
        weir_stream_count(stream, WEIR_COUNT_NO_POSITION, !event->location.surface);
        return;
    }

    const finding in_event = find(flow, spec, &event->graph, event->root);
    if (is_empty(&in_event)) { /* The fault is that of an earlier event, or this is a delete. */
        event->location = weir_twins_location(&stream->state->twins, event->key);
        event->location.frame = weir_arena_copy(flow->arena, event->location.frame);
        return;
    }
    event->location = (weir_location){.surface = WEIR_MISLOCATED};
    weir_stream_count(stream, WEIR_COUNT_BAD_POSITIONS, 1);
    weir_flow_tell(
        flow, stream, event,
        weir_arena_format(flow->arena, "the event was taken, but not its position: %s", why.message)
            .data);
}
