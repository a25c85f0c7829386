/* What an HTTP response says. */
#include "connect/http.h"
#include "rdf/iri.h"
#include "syntax/headers.h"
#include "syntax/unpacker.h"

bool weir_response_is_final(const weir_response *response)
{
    const long status = response->status;
    return response->error.status == WEIR_BAD_INPUT || response->error.status == WEIR_TOO_LARGE ||
           (status / 100 == 4 && status != 401 && status != 403 && status != 408 && status != 429);
}

weir_slice weir_response_link(const weir_response *response, weir_arena *arena,
                              const char *relation)
{
    weir_slice rest = response->links;
    weir_slice target;
    if (!weir_links_next(&rest, relation, &target)) return (weir_slice){0};
    return weir_arena_copy(arena, weir_iri_resolve(arena, response->url, target));
}

weir_status weir_response_graph(const weir_connector *connector, const weir_response *response,
                                weir_arena *arena, weir_graph *graph, weir_error *error)
{
    *graph = (weir_graph){0};
    *error = response->error;
    WEIR_TRY(error->status);
    weir_engine *engine = weir_connector_engine(connector);
    weir_slice text = weir_arena_copy(arena, response->body);
    WEIR_TRY(weir_unpack_message(arena, (weir_slice){0}, engine->limits.load, &text, error));
    weir_framing framing = {.linked_context = weir_response_link(
                                response, arena, "http://www.w3.org/ns/json-ld#context")};
    weir_framing_from_hint(&framing, weir_format_of_media_type(response->media_type));
    weir_framing_from_text(&framing, text);
    if (framing.format == WEIR_ANY_JSON) framing.format = WEIR_JSONLD;
    if (framing.format > WEIR_RDFXML) {
        return weir_fail(error, WEIR_UNSUPPORTED, "the answer is not RDF");
    }
    weir_limits limits = WEIR_DOCUMENT_LIMITS;
    limits.body = engine->limits.load;
    weir_reading reading = {.arena = arena,
                            .limits = &limits,
                            .base = weir_arena_copy(arena, response->url),
                            .error = error,
                            .contexts = &engine->contexts};
    if (weir_document_read(&reading, &framing, text, &(weir_prefixes){.arena = arena}, graph) ==
        WEIR_OK) {
        /* A context's terms last only until the next message. */
        *graph = weir_graph_copy(arena, graph);
        return WEIR_OK;
    }
    weir_error_prefix(error, "the answer cannot be read at line %u, column %u",
                      error->position.line, error->position.column);
    error->position = WEIR_NOWHERE;
    return error->status;
}
