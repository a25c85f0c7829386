#include "syntax/message.h"

#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/json_events.h"
#include "syntax/turtle_reader.h"

static weir_status add_event(weir_reading *reading, weir_event *event, weir_events *events)
{
    if (event->graph.count == 0) return WEIR_OK;
    event->root = weir_graph_root(reading->arena, &event->graph);
    WEIR_TRY(weir_reading_check_event(reading, event->graph.count));
    return weir_reading_add_event(reading, events, event);
}

static void move_triple(weir_arena *arena, const weir_quad *quad, weir_event *event)
{
    WEIR_ARENA_PUSH(arena, &event->graph,
                    weir_triple(quad->subject, quad->predicate, quad->object));
    if (weir_term_equal(quad->subject, event->graph_name) &&
        weir_term_equal(quad->predicate, weir_vocabulary->generated_at_time)) {
        event->generated_at = quad->object;
    }
}

/* Each named graph is an event, and takes with it what the default graph says about its name.
 * Whatever else the default graph holds is one more event. */
static weir_status split_graphs(weir_reading *reading, const weir_event *whole, weir_events *events)
{
    weir_arena *arena = reading->arena;
    const weir_graph_index by_graph = weir_graph_index_create(arena, &whole->graph, WEIR_G);
    const weir_graph_index by_subject =
        weir_graph_index_create(arena, &whole->graph, WEIR_G | WEIR_S);
    WEIR_EACH (first, &whole->graph) {
        if (weir_graph_first(&by_graph, *first) != first) continue;
        weir_event event = {
            .bytes = whole->bytes, .position = whole->position, .graph_name = first->graph};
        for (const weir_quad *quad = first; quad; quad = weir_graph_next(&by_graph, quad)) {
            if (quad->graph || !weir_graph_first(&by_graph, (weir_quad){.graph = quad->subject})) {
                move_triple(arena, quad, &event);
            }
        }
        for (const weir_quad *quad =
                 weir_graph_first(&by_subject, (weir_quad){.subject = first->graph});
             quad; quad = weir_graph_next(&by_subject, quad)) {
            move_triple(arena, quad, &event);
        }
        WEIR_TRY(add_event(reading, &event, events));
    }
    return WEIR_OK;
}

static bool has_named_graph(const weir_graph *graph)
{
    WEIR_EACH (quad, graph) {
        if (quad->graph) return true;
    }
    return false;
}

static weir_status read_document(weir_reading *reading, weir_format format, weir_slice text,
                                 weir_position origin, weir_events *events)
{
    if (format == WEIR_JSON) return weir_json_events_read(reading, text, origin, events);
    weir_prefixes prefixes = {.arena = reading->arena};
    weir_event event = {.bytes = text, .position = origin};
    WEIR_TRY(weir_turtle_read(reading, format, text, origin, &prefixes, &event.graph));
    const bool has_graphs = has_named_graph(&event.graph);
    event.is_whole_document = !has_graphs && !reading->base.length;
    const weir_status status =
        has_graphs ? split_graphs(reading, &event, events) : add_event(reading, &event, events);
    if (status != WEIR_OK) reading->error->position = origin;
    return status;
}

weir_status weir_message_read(weir_reading *reading, weir_framing framing, weir_slice text,
                              uint32_t first_line, weir_events *events)
{
    weir_position origin = {first_line, 1};
    if (weir_reading_check_size(reading, text.length) != WEIR_OK) {
        reading->error->position = origin;
        return WEIR_TOO_LARGE;
    }
    if (framing.boundary == WEIR_BOUNDARY_MESSAGE) {
        return read_document(reading, framing.format, weir_skip_bom(text), origin, events);
    }
    for (; text.length; origin.line++) {
        const weir_slice line = weir_skip_bom(weir_slice_split(&text, '\n'));
        WEIR_TRY(read_document(reading, framing.format, line, origin, events));
    }
    return WEIR_OK;
}
