#include "cli/knowledge.h"

#include "base/text.h"
#include "rdf/encoding.h"
#include "rdf/vocabulary.h"
#include "syntax/turtle_reader.h"

weir_status weir_read_document(weir_reading *reading, weir_input *input, weir_format format,
                               weir_slice scope, weir_prefixes *prefixes, weir_graph *graph)
{
    weir_slice text;
    WEIR_TRY(weir_input_next(input, WEIR_BOUNDARY_MESSAGE, reading->limits->body, &text,
                             reading->error));
    WEIR_TRY(weir_reading_check_size(reading, text.length));
    const size_t first = graph->count;
    weir_prefixes declared = {.arena = reading->arena};
    WEIR_TRY(weir_turtle_read(reading, format, weir_skip_bom(text), (weir_position){1, 1},
                              &declared, graph));
    WEIR_EACH (prefix, &declared.all) {
        weir_prefixes_set(prefixes, weir_arena_copy(reading->arena, (*prefix)->name),
                          weir_arena_copy(reading->arena, (*prefix)->iri));
    }
    if (scope.length == 0 || graph->count == first) return WEIR_OK;
    weir_graph added = {graph->items + first, graph->count - first, 0};
    weir_graph_scope_blanks(reading->arena, &added, scope, WEIR_NO_TERM, WEIR_NO_TERM);
    return WEIR_OK;
}

static weir_status add_input(weir_knowledge_loader *loader, weir_input *input, weir_slice name,
                             weir_error *error)
{
    weir_arena *arena = &loader->arena;
    weir_framing framing = {0};
    WEIR_TRY(weir_input_frame(input, framing, &framing, error));
    if (framing.format == WEIR_JSON) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "knowledge must be RDF: turtle, trig, ntriples or nquads");
    }
    weir_buffer text = {.arena = arena};
    weir_put_percent_encoded(&text, name);
    const weir_term graph_name = weir_term_joined(
        arena, WEIR_IRI, WEIR_SLICE(WEIR_OWN "knowledge:"), weir_buffer_slice(&text));
    text.length = 0;
    weir_put_char(&text, 'k');
    weir_put_hex(&text, weir_digest_of(name).low, 12);

    const size_t first = loader->graph.count;
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    WEIR_TRY(weir_read_document(&reading, input, framing.format, weir_buffer_slice(&text),
                                &(weir_prefixes){.arena = arena}, &loader->graph));
    for (size_t i = first; i < loader->graph.count; i++) {
        if (!loader->graph.items[i].graph) loader->graph.items[i].graph = graph_name;
    }
    return WEIR_OK;
}

weir_status weir_knowledge_add_file(weir_knowledge_loader *loader, const char *path,
                                    weir_slice name, weir_error *error)
{
    weir_input input;
    weir_status status = weir_input_open(&input, path, error);
    if (status == WEIR_OK) status = add_input(loader, &input, name, error);
    weir_input_close(&input);
    if (status == WEIR_OK) return status;
    if (error->position.line) {
        error->file = path;
    } else {
        weir_error_prefix(error, "%s", path);
    }
    return status;
}

void weir_knowledge_finish(weir_knowledge_loader *loader, weir_buffer *out)
{
    if (loader->graph.count) weir_encode_graph(out, &loader->graph);
    weir_arena_free(&loader->arena);
}
