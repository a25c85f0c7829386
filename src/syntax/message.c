#include "syntax/message.h"

#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/contexts.h"
#include "syntax/csv.h"
#include "syntax/en.h"
#include "syntax/epcis.h"
#include "syntax/json.h"
#include "syntax/jsonld_reader.h"
#include "syntax/n3_parser.h"
#include "syntax/rdfxml.h"
#include "syntax/records.h"
#include "syntax/scanner.h"
#include "syntax/shapes.h"
#include "syntax/trs.h"
#include "syntax/turtle_reader.h"

/* ---- Documents */

/* Nearly all N3 data is Turtle, whose reader is the quicker. */
static weir_status read_n3(weir_reading *reading, weir_slice text, weir_position origin,
                           weir_prefixes *prefixes, weir_graph *graph)
{
    const weir_reading before = *reading;
    const size_t count = graph->count;
    const weir_status status =
        weir_turtle_read(reading, WEIR_TURTLE, text, origin, prefixes, graph);
    if (status != WEIR_BAD_INPUT) return status;
    *reading = before;
    if (reading->outline) reading->outline->is_void = true;
    if (reading->positions) reading->positions->count = count;
    graph->count = count;
    *prefixes = (weir_prefixes){.arena = prefixes->arena};
    return weir_n3_read(reading, text, origin, prefixes, graph);
}

static weir_status read_jsonld(weir_reading *reading, const weir_framing *framing,
                               weir_source *source, weir_graph *graph)
{
    weir_json_parser parser = weir_json_resume(reading, source);
    weir_tree *document;
    parser.has_many_events = true;
    WEIR_TRY(weir_json_next(&parser, &document));
    *source = (weir_source){weir_slice_between(parser.at, parser.end), parser.locator};
    return weir_jsonld_read(reading, framing, document, graph);
}

/* Appends the quads of the next document to the event's, and notes which bytes those were. Only
 * JSON-LD, RDF/XML and Entity Notation can have several in a text. `prefixes` starts empty. */
static weir_status read_next(weir_reading *reading, const weir_framing *framing,
                             weir_source *source, weir_prefixes *prefixes, weir_event *event)
{
    const weir_format format = framing->format;
    weir_graph *graph = &event->graph;
    event->bytes = source->rest;
    event->position = weir_locate(&source->locator, source->rest.data);
    if (weir_format_is_like_turtle(format)) {
        source->rest.length = 0;
        return format == WEIR_N3 ? read_n3(reading, event->bytes, event->position, prefixes, graph)
                                 : weir_turtle_read(reading, format, event->bytes, event->position,
                                                    prefixes, graph);
    }
    if (format == WEIR_EN) {
        weir_en_packet packet;
        WEIR_TRY(weir_en_read(reading, source, graph, &packet));
        event->bytes = packet.bytes;
        event->position = packet.position;
        return WEIR_OK;
    }
    WEIR_TRY(format == WEIR_JSONLD
                 ? read_jsonld(reading, framing, source, graph)
                 : weir_rdfxml_read(reading, source, framing->is_any_xml, prefixes, graph));
    event->bytes.length -= source->rest.length;
    return WEIR_OK;
}

/* The Turtle family's readers check their text themselves. */
static weir_status open_source(weir_reading *reading, weir_format format, weir_slice text,
                               weir_position origin, weir_source *source)
{
    *source = (weir_source){text, {text.data, origin}};
    return weir_format_is_like_turtle(format) ? WEIR_OK
                                              : weir_check_utf8(text, origin, reading->error);
}

static bool has_document(weir_format format, weir_source *source)
{
    if (!weir_format_is_like_turtle(format)) source->rest = weir_slice_trim(source->rest);
    return source->rest.length > 0;
}

static weir_status read_quads(weir_reading *reading, const weir_framing *framing,
                              weir_source *source, weir_prefixes *prefixes, weir_graph *graph)
{
    weir_event all = {.graph = *graph};
    while (has_document(framing->format, source)) {
        WEIR_TRY(read_next(reading, framing, source, prefixes, &all));
    }
    *graph = all.graph;
    return WEIR_OK;
}

weir_status weir_document_read(weir_reading *reading, const weir_framing *framing, weir_slice text,
                               weir_prefixes *prefixes, weir_graph *graph)
{
    weir_source source;
    WEIR_TRY(weir_reading_check_size(reading, text.length));
    WEIR_TRY(
        open_source(reading, framing->format, weir_skip_bom(text), (weir_position){1, 1}, &source));
    return read_quads(reading, framing, &source, prefixes, graph);
}

/* ---- Events */

static weir_status add_event(weir_reading *reading, weir_event *event, weir_events *events)
{
    if (event->graph.count == 0) return WEIR_OK;
    event->root = event->stencil && weir_stencil_traits_of(event->stencil).has_one_subject
                      ? event->graph.items[0].subject
                      : weir_graph_root(reading->arena, &event->graph);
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

static const weir_quad *first_in_named_graph(const weir_graph *graph)
{
    WEIR_EACH (quad, graph) {
        if (quad->graph) return quad;
    }
    return NULL;
}

/* It may have no triple: a deletion, or a change whose resource is yet to be fetched. */
static weir_status add_change(weir_reading *reading, weir_event *event, weir_events *events)
{
    if (first_in_named_graph(&event->graph)) {
        return weir_fail(reading->error, WEIR_BAD_INPUT, "the format trs has no named graphs");
    }
    WEIR_TRY(weir_trs_unwrap(reading->arena, event, reading->error));
    WEIR_TRY(weir_reading_check_event(reading, event->graph.count));
    return weir_reading_add_event(reading, events, event);
}

/* The same as read_next, for an empty event. */
static weir_status read_by_shape(weir_reading *reading, const weir_framing *framing,
                                 weir_source *source, weir_event *event)
{
    const weir_slice text = source->rest;
    const weir_shape_result shape = weir_shapes_read(reading, framing, &source->rest, event);
    if (shape == WEIR_SHAPE_FITS) {
        event->bytes = (weir_slice){text.data, text.length - source->rest.length};
        event->position = weir_locate(&source->locator, text.data);
        return WEIR_OK;
    }
    const uint64_t ignored_before = reading->ignored_count;
    const uint64_t weight_before = reading->weight;
    weir_outline outline = {.arena = reading->arena, .text = text, .graph = &event->graph};
    if (shape == WEIR_SHAPE_WANTED) reading->outline = &outline;
    const weir_status status =
        read_next(reading, framing, source, &(weir_prefixes){.arena = reading->arena}, event);
    reading->outline = NULL;
    if (shape == WEIR_SHAPE_WANTED && status == WEIR_OK &&
        reading->ignored_count == ignored_before) {
        outline.text = event->bytes;
        weir_shapes_learn(reading, framing, &outline, reading->weight - weight_before);
    }
    return status;
}

static weir_status read_rdf_event(weir_reading *reading, const weir_framing *framing,
                                  weir_source *source, weir_events *events)
{
    const uint64_t ignored_before = reading->ignored_count;
    weir_event event = {0};
    reading->blank_count = 0; /* An event is the same wherever in a message it stands. */
    WEIR_TRY(read_by_shape(reading, framing, source, &event));
    if (event.graph.count == 0 && reading->ignored_count > ignored_before) {
        return weir_fail_at(
            reading->error, event.position, WEIR_BAD_INPUT,
            "this gives no triple, since its context gives no meaning to such as `%.*s`; "
            "check the context, or use the format json",
            WEIR_SHOW(reading->first_ignored));
    }
    if (framing->is_trs && event.graph.count) {
        return weir_reading_locate(reading, add_change(reading, &event, events), event.position);
    }
    const bool has_graphs = event.stencil ? weir_stencil_traits_of(event.stencil).has_graph
                                          : first_in_named_graph(&event.graph) != NULL;
    return weir_reading_locate(reading,
                               has_graphs ? split_graphs(reading, &event, events)
                                          : add_event(reading, &event, events),
                               event.position);
}

static weir_status read_json_record(weir_json_parser *parser, const weir_framing *framing,
                                    weir_events *events)
{
    weir_tree *object;
    if (weir_json_peek(parser) != '{') return weir_json_expected(parser, "a JSON object");
    WEIR_TRY(weir_json_next(parser, &object));
    return weir_record_read(parser->reading, framing, object, object->text, true, events);
}

/* Each object at the top, or in an array there. */
static weir_status read_json_records(weir_reading *reading, const weir_framing *framing,
                                     const weir_source *source, weir_events *events)
{
    weir_json_parser parser = weir_json_resume(reading, source);
    while (weir_json_peek(&parser) >= 0) {
        if (!weir_json_take(&parser, '[')) {
            WEIR_TRY(read_json_record(&parser, framing, events));
        } else if (!weir_json_take(&parser, ']')) {
            do {
                WEIR_TRY(read_json_record(&parser, framing, events));
            } while (weir_json_take(&parser, ','));
            if (!weir_json_take(&parser, ']')) return weir_json_expected(&parser, "`,` or `]`");
        }
    }
    return WEIR_OK;
}

weir_format weir_message_format(const weir_framing *framing, weir_slice text)
{
    if (framing->format != WEIR_ANY_JSON) return framing->format;
    if (framing->linked_context.length || framing->context.length || framing->is_trs) {
        return WEIR_JSONLD;
    }
    return weir_json_first_object_has(text, WEIR_SLICE("\"@context\"")) ? WEIR_JSONLD : WEIR_JSON;
}

static weir_status read_parts(weir_reading *reading, const weir_framing *framing,
                              weir_source *source, weir_parts *parts)
{
    if (framing->format == WEIR_JSON || framing->format == WEIR_CSV) {
        return weir_fail_at(reading->error, source->locator.position, WEIR_BAD_INPUT,
                            "in plain JSON and CSV each object or row is an event, so the boundary "
                            "must be message or line");
    }
    reading->positions = &parts->positions;
    const weir_status status = read_quads(
        reading, framing, source, &(weir_prefixes){.arena = reading->arena}, &parts->triples);
    reading->positions = NULL;
    const weir_quad *named = first_in_named_graph(&parts->triples);
    if (status != WEIR_OK || !named) return status;
    return weir_fail_at(
        reading->error, parts->positions.items[named - parts->triples.items], WEIR_BAD_INPUT,
        "this boundary cuts triples, and would lose this graph's name; with the boundary "
        "message, each named graph is an event");
}

static weir_status read_text(weir_reading *reading, const weir_framing *unsettled, weir_slice text,
                             weir_position origin, weir_message *message)
{
    weir_framing framing = *unsettled;
    weir_source source;
    framing.format = weir_message_format(unsettled, text);
    WEIR_TRY(open_source(reading, framing.format, weir_skip_bom(text), origin, &source));
    if (framing.is_trs &&
        (weir_boundary_cuts_triples(framing.boundary) || framing.format >= WEIR_JSON)) {
        return weir_fail_at(reading->error, origin, WEIR_BAD_INPUT,
                            "the format trs is RDF, with the boundary message or line");
    }
    if (framing.is_epcis && weir_boundary_cuts_triples(framing.boundary)) {
        return weir_fail_at(
            reading->error, origin, WEIR_BAD_INPUT,
            "the format epcis has whole events, so the boundary must be message or line");
    }
    if (weir_boundary_cuts_triples(framing.boundary)) {
        return read_parts(reading, &framing, &source, &message->parts);
    }
    if (framing.format == WEIR_JSON) {
        return read_json_records(reading, &framing, &source, &message->events);
    }
    if (framing.format == WEIR_CSV) {
        weir_csv csv;
        WEIR_TRY(weir_csv_survey(reading->arena, &framing, &source, &csv, reading->error));
        weir_csv_ignore_titles(reading, &csv);
        return weir_csv_read(reading, &csv, &source, &message->events);
    }
    while (has_document(framing.format, &source)) {
        WEIR_TRY((framing.is_epcis ? weir_epcis_read : read_rdf_event)(reading, &framing, &source,
                                                                       &message->events));
    }
    return WEIR_OK;
}

weir_status weir_message_read(weir_reading *reading, const weir_framing *framing, weir_slice text,
                              uint32_t first_line, weir_message *message)
{
    weir_position origin = {first_line, 1};
    WEIR_TRY(weir_reading_locate(reading, weir_reading_check_size(reading, text.length), origin));
    if (reading->contexts) weir_contexts_trim(reading->contexts);
    /* A row or a packet is an event already, and needs the header or the template above it. */
    if (framing->boundary.kind != WEIR_BOUNDARY_LINE || framing->format == WEIR_CSV ||
        framing->format == WEIR_EN) {
        return read_text(reading, framing, text, origin, message);
    }
    for (; text.length; origin.line++) {
        WEIR_TRY(read_text(reading, framing, weir_slice_split(&text, '\n'), origin, message));
    }
    return WEIR_OK;
}
