/* A document's events are found in its JSON, since its RDF would lose their order. */
#include "rdf/vocabulary.h"
#include "syntax/epcis.h"
#include "syntax/jsonld_reader.h"

typedef struct {
    weir_reading *reading;
    weir_framing framing;
    weir_events *events;
} reader;

/* An error declaration has the id of the event that it withdraws, and is no repeat of that. */
static weir_term id_of(weir_arena *arena, const weir_event *event)
{
    const weir_term declaration =
        weir_graph_object(&event->graph, event->root, WEIR_EPCIS "errorDeclaration");
    if (!weir_term_is(event->root, WEIR_IRI)) return WEIR_NO_TERM;
    return declaration ? weir_term_joined(arena, WEIR_IRI, weir_node_text(event->root),
                                          WEIR_SLICE("#error"))
                       : event->root;
}

/* A word that no context defines would make a class that no subscription to EPCIS's meets. */
static weir_status check_type(const weir_reading *reading, const weir_tree *field,
                              const weir_event *event)
{
    const weir_term type = weir_graph_object(&event->graph, event->root, WEIR_RDF "type");
    if (!weir_term_is(type, WEIR_IRI) ||
        !weir_slice_starts_with(weir_node_text(type), WEIR_SLICE(WEIR_DATA))) {
        return WEIR_OK;
    }
    return weir_tree_fail(
        field, reading->error,
        "`type` must be ObjectEvent, AggregationEvent, TransactionEvent, TransformationEvent, "
        "AssociationEvent, or the URI of an extension");
}

static weir_status read_event(const reader *self, const weir_tree *outer_context, weir_tree *object)
{
    weir_reading *reading = self->reading;
    if (!weir_tree_get(object, "type") || !weir_tree_get(object, "eventTime")) {
        return weir_tree_fail(object, reading->error,
                              "an EPCIS event is an object with a `type` and an `eventTime`; a "
                              "document has its events in `epcisBody.eventList`");
    }
    weir_event event = {.bytes = object->text, .position = object->position, .is_epcis = true};
    reading->blank_count = 0;
    WEIR_TRY(weir_jsonld_read_part(reading, &self->framing, outer_context, object, &event.graph));
    event.root = event.graph.count ? event.graph.items[0].subject : WEIR_NO_TERM;
    event.generated_at = weir_graph_object(&event.graph, event.root, WEIR_EPCIS "eventTime");
    if (!event.generated_at || !weir_graph_object(&event.graph, event.root, WEIR_RDF "type")) {
        return weir_tree_fail(object, reading->error,
                              "this event needs an `eventID` that is a URI, if it has one, a time, "
                              "and a `type` such as ObjectEvent");
    }
    WEIR_TRY(check_type(reading, weir_tree_get(object, "type"), &event));
    event.given_id = id_of(reading->arena, &event);
    WEIR_TRY(weir_reading_locate(reading, weir_reading_check_event(reading, event.graph.count),
                                 event.position));
    return weir_reading_locate(reading, weir_reading_add_event(reading, self->events, &event),
                               event.position);
}

static weir_status read_document(const reader *self, weir_tree *document)
{
    const weir_tree *body = weir_tree_get(document, "epcisBody");
    if (!body) return read_event(self, NULL, document);
    const weir_tree *results = weir_tree_get(weir_tree_get(body, "queryResults"), "resultsBody");
    const weir_tree *list = weir_tree_get(results ? results : body, "eventList");
    if (!list || list->kind != WEIR_TREE_LIST) {
        return weir_tree_fail(list ? list : body, self->reading->error,
                              "an EPCIS document needs a list of events, as `eventList`");
    }
    if (weir_tree_get(weir_tree_get(document, "epcisHeader"), "epcisMasterData")) {
        weir_reading_ignore(self->reading, WEIR_SLICE("epcisMasterData"));
    }
    WEIR_EACH_CHILD (event, list) {
        WEIR_TRY(read_event(self, weir_tree_get(document, "@context"), event));
    }
    return WEIR_OK;
}

weir_status weir_epcis_read(weir_reading *reading, const weir_framing *framing, weir_source *source,
                            weir_events *events)
{
    reader self = {reading, *framing, events};
    self.framing.linked_context = WEIR_SLICE(WEIR_EPCIS_CONTEXT);
    weir_json_parser parser = weir_json_resume(reading, source);
    weir_tree *top;
    parser.has_many_events = true;
    WEIR_TRY(weir_json_next(&parser, &top));
    *source = (weir_source){weir_slice_between(parser.at, parser.end), parser.locator};
    WEIR_EACH_ITEM (document, top) WEIR_TRY(read_document(&self, document));
    return WEIR_OK;
}
