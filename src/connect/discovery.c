#include "connect/discovery.h"

#include "rdf/vocabulary.h"
#include "syntax/headers.h"

bool weir_knows_inbox(weir_connector *connector)
{
    if (connector->spec->is_inbox && !connector->inbox.length) {
        weir_put(&connector->inbox, connector->spec->url);
    }
    return connector->inbox.length > 0;
}

static bool is_container_class(weir_slice iri)
{
    return weir_slice_starts_with(iri, WEIR_SLICE(WEIR_LDP)) &&
           weir_slice_ends_with(iri, WEIR_SLICE("Container"));
}

static bool is_container(const weir_response *response, const weir_graph *graph, weir_term resource)
{
    bool is = weir_graph_object(graph, resource, WEIR_LDP "contains");
    WEIR_EACH (quad, graph) {
        is |= weir_term_equal(quad->subject, resource) && weir_term_is(quad->object, WEIR_IRI) &&
              is_container_class(weir_node_text(quad->object));
    }
    for (weir_slice rest = response->links, type; weir_links_next(&rest, "type", &type);) {
        is |= is_container_class(type);
    }
    return is;
}

/* The header describes the document, and so not a fragment of it. */
static weir_status find(const weir_connector *connector, const weir_response *response,
                        weir_arena *arena, weir_slice *inbox, weir_error *error)
{
    const weir_slice target = connector->spec->url;
    const bool is_fragment = strchr(target.data, '#');
    *inbox = is_fragment ? (weir_slice){0} : weir_response_link(response, arena, WEIR_LDP "inbox");
    if (inbox->length) return WEIR_OK;
    weir_graph graph;
    const weir_status status = weir_response_graph(connector, response, arena, &graph, error);
    const weir_term found_at = weir_term_iri(arena, response->url);
    weir_term named = weir_graph_object(&graph, weir_term_iri(arena, target), WEIR_LDP "inbox");
    if (!named && !is_fragment) named = weir_graph_object(&graph, found_at, WEIR_LDP "inbox");
    if (!named && !is_fragment && is_container(response, &graph, found_at)) named = found_at;
    if (!weir_term_is(named, WEIR_IRI)) {
        WEIR_TRY(status);
        return weir_fail(
            error, WEIR_NOT_FOUND,
            "the resource names none; if the URL is the inbox itself, give it as `inbox`");
    }
    *inbox = weir_node_text(named);
    return WEIR_OK;
}

weir_status weir_discover_inbox(weir_connector *connector, const weir_response *response,
                                weir_error *error)
{
    weir_arena arena = {0};
    weir_slice inbox;
    const weir_status status = find(connector, response, &arena, &inbox, error);
    if (status == WEIR_OK) weir_put(&connector->inbox, inbox);
    if (status != WEIR_OK) weir_error_prefix(error, "cannot discover the inbox");
    weir_arena_free(&arena);
    return status;
}
