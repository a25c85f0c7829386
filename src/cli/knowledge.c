#include "cli/knowledge.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/context_folder.h"
#include "engine/admission.h"
#include "rdf/encoding.h"
#include "rdf/vocabulary.h"
#include "syntax/geojson.h"

typedef struct {
    weir_knowledge_loader *loader;
    const weir_stream_spec *spec;
    weir_slice scope;
    size_t record_count;
    weir_error *error;
    weir_status status;
} file_task;

/* A record is about its mapping's subject, or else the twin that its `key` names. */
static weir_status add_record(void *context, weir_event *event, weir_error *error)
{
    file_task *self = context;
    weir_arena *arena = &self->loader->arena;
    const weir_delivery delivery = {.latest = WEIR_TIME_MAX, .work = WEIR_DEFAULT_LIMITS.work};
    WEIR_TRY(weir_admit(arena, self->spec, &delivery, 0, 1, event, error));
    weir_graph_scope_blanks(
        arena, &event->graph,
        weir_arena_format(arena, "%s_%zu", self->scope.data, ++self->record_count), event->root,
        event->twin);
    WEIR_EACH (quad, &event->graph) {
        for (size_t place = 0; place < 3; place++) {
            quad->at[place] = weir_term_copy(arena, quad->at[place]);
        }
        WEIR_ARENA_PUSH(arena, &self->loader->graph, *quad);
    }
    return WEIR_OK;
}

static bool stop(void *context, weir_slice bytes, weir_error *error)
{
    (void)bytes;
    file_task *self = context;
    if (self->status == WEIR_OK) *self->error = *error;
    self->status = self->error->status;
    return false;
}

static bool is_geojson(const file_task *self, weir_input *input)
{
    const weir_slice name = weir_slice_of(input->name);
    if (self->spec->mapping || self->spec->key || self->spec->framing.format) return false;
    return weir_slice_ends_with(name, WEIR_SLICE(".geojson")) ||
           weir_slice_ends_with(name, WEIR_SLICE(".geojson.gz")) ||
           weir_looks_like_geojson(weir_input_sample(input).rest);
}

static weir_status add_places(file_task *self, weir_input *input)
{
    weir_knowledge_loader *loader = self->loader;
    weir_reading reading = {
        .arena = &loader->arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = self->error};
    weir_prefixes prefixes = {.arena = &loader->arena, .outer = loader->known_prefixes};
    if (!prefixes.outer) weir_prefixes_add_usual(&prefixes);
    weir_slice text;
    WEIR_TRY(weir_input_next(input, NULL, reading.limits->body, &text, self->error));
    return weir_geojson_read(&reading, &prefixes, text, &loader->graph);
}

static weir_status add_input(file_task *self, weir_input *input)
{
    weir_knowledge_loader *loader = self->loader;
    const weir_limits limits = WEIR_DOCUMENT_LIMITS;
    weir_file_reader reader = {.limits = &limits,
                               .base = loader->base,
                               .contexts = loader->contexts,
                               .spec = self->spec,
                               .take = add_record,
                               .refused = stop,
                               .context = self};
    weir_framing framing = self->spec->framing;
    weir_input_frame(input, &(weir_framing){0}, &framing);
    if (is_geojson(self, input)) {
        self->status = add_places(self, input);
    } else if (weir_file_has_records(input, &framing)) {
        weir_file_read(&reader, input, &framing);
    } else {
        self->status =
            weir_file_read_document(&reader, &loader->arena, input, &framing, self->scope,
                                    &loader->prefixes, &loader->graph, self->error);
    }
    weir_file_reader_note(&reader, input->name);
    weir_file_reader_free(&reader);
    return self->status;
}

weir_status weir_knowledge_add_file(weir_knowledge_loader *loader, const char *path,
                                    weir_slice name, const weir_stream_spec *spec,
                                    weir_error *error)
{
    weir_arena *arena = &loader->arena;
    file_task task = {.loader = loader,
                      .spec = spec,
                      .error = error,
                      .scope = weir_arena_format(arena, "k%012" PRIx64,
                                                 weir_digest_of(name).low & 0xFFFFFFFFFFFFU)};
    const size_t first = loader->graph.count;
    loader->prefixes.arena = arena;
    weir_input input;
    weir_status status = weir_input_open(&input, path, spec->framing.encoding, error);
    if (status == WEIR_OK) status = add_input(&task, &input);
    weir_input_close(&input);

    weir_buffer encoded = {.arena = arena};
    weir_put_percent_encoded(&encoded, name);
    const weir_term graph_name =
        loader->graph_name || loader->keeps_default_graph
            ? loader->graph_name
            : weir_term_joined(arena, WEIR_IRI, WEIR_SLICE(WEIR_OWN "knowledge:"),
                               weir_buffer_slice(&encoded));
    for (size_t i = first; i < loader->graph.count; i++) {
        if (!loader->graph.items[i].graph) loader->graph.items[i].graph = graph_name;
    }
    if (status == WEIR_OK) return status;
    if (error->position.line) {
        error->file = path;
    } else {
        weir_error_prefix(error, "%s", path);
    }
    return status;
}

weir_status weir_knowledge_add_files(weir_knowledge_loader *loader, const weir_slices *paths,
                                     weir_error *error)
{
    weir_contexts contexts = {0};
    const weir_stream_spec plain = {.twin = WEIR_DEFAULT_TWIN, .framing = loader->framing};
    loader->contexts = &contexts;
    weir_status status = weir_context_folder_read(&contexts, error);
    for (size_t i = 0; status == WEIR_OK && i < paths->count; i++) {
        status =
            weir_knowledge_add_file(loader, paths->items[i].data, paths->items[i], &plain, error);
    }
    weir_contexts_free(&contexts);
    loader->contexts = NULL;
    return status;
}

void weir_print_unused_axioms(const weir_unused_axioms *unused)
{
    WEIR_EACH (axiom, unused) {
        fprintf(stderr, "%s %s (%zu)",
                axiom == unused->items
                    ? "note: these axioms are kept, but subscriptions do not use them:"
                    : ",",
                axiom->name, axiom->count);
    }
    if (unused->count) fputc('\n', stderr);
}

weir_status weir_print_change(weir_slice reply, weir_error *error)
{
    weir_arena arena = {0};
    weir_tree *fields;
    const weir_status status = weir_client_parse(&arena, reply, &fields, error);
    if (status == WEIR_OK) {
        const weir_slice counts[] = {weir_field_text(fields, "added"),
                                     weir_field_text(fields, "removed")};
        const weir_tree *axioms = weir_tree_get(fields, "unused_axioms");
        weir_unused_axioms unused = {0};
        WEIR_EACH_CHILD (axiom, axioms) {
            uint64_t count;
            weir_slice_to_count(axiom->text, &count);
            WEIR_ARENA_PUSH(&arena, &unused,
                            (weir_unused_axiom){weir_arena_copy(&arena, axiom->name).data, count});
        }
        printf("Added %.*s triple%s, and removed %.*s.\n", WEIR_SHOW(counts[0]),
               weir_slice_is(counts[0], "1") ? "" : "s", WEIR_SHOW(counts[1]));
        fflush(stdout);
        weir_print_unused_axioms(&unused);
    }
    weir_arena_free(&arena);
    return status;
}

void weir_knowledge_finish(weir_knowledge_loader *loader, weir_buffer *out)
{
    if (loader->graph.count) weir_encode_graph(out, &loader->graph);
    weir_arena_free(&loader->arena);
}
