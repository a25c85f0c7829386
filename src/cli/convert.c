/* weir convert: from one format to another, as whole documents or event by event. */
#include "cli/config.h"
#include "cli/files.h"
#include "engine/admission.h"
#include "match/ordering.h"
#include "rdf/iri.h"

typedef struct {
    weir_file_job job; /* First, so that its callbacks lead back here. */
    weir_config config;
    const weir_definition *stream;
    const weir_engine *engine;
    const weir_filter *ordered_for; /* May be NULL. */
    bool by_event; /* Else RDF files are converted as they are, and only records are events. */
    size_t file_count, document_count;
    weir_time clock;
    /* Those RDF files, which make one document. */
    weir_arena arena;
    weir_graph graph;
    weir_prefixes prefixes;
    bool has_document;
} converter;

static weir_status take(weir_file_job *job, weir_event *event, weir_error *error)
{
    converter *self = (converter *)job;
    const weir_delivery delivery = {.arrival = self->clock,
                                    .latest = WEIR_TIME_MAX,
                                    .source = WEIR_SLICE("file"),
                                    .dates = job->framing.dates,
                                    .work = self->config.limits.work};
    WEIR_TRY(weir_admit(&job->reader.arena, self->stream->stream, &delivery, 0, 1, event, error));
    if (event->time > self->clock) self->clock = event->time;
    weir_seal(&job->reader.arena, (weir_origin){.sequence = job->event_count + 1}, event);
    if (self->ordered_for) {
        job->writer.leading_count =
            weir_order_for(&job->reader.arena, self->ordered_for, self->stream->stream->key,
                           self->engine->catalog.knowledge, event);
    }
    weir_file_job_write(job, self->stream->name, event);
    return WEIR_OK;
}

static weir_status add_document(converter *self, weir_input *input, const weir_framing *framing,
                                weir_error *error)
{
    weir_file_job *job = &self->job;
    const size_t first = self->graph.count;
    const weir_slice scope = self->file_count > 1
                                 ? weir_arena_format(&self->arena, "f%zu_", ++self->document_count)
                                 : (weir_slice){0};
    WEIR_TRY(weir_file_read_document(&job->reader, &self->arena, input, framing, scope,
                                     &self->prefixes, &self->graph, error));
    for (size_t i = first; i < self->graph.count && !weir_format_has_graphs(job->writer.format);
         i++) {
        if (!self->graph.items[i].graph) continue;
        self->graph.count = first;
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "it has named graphs, which %s cannot hold; use --output trig, nquads or jsonld",
            weir_format_name(job->writer.format));
    }
    self->has_document = true;
    return WEIR_OK;
}

static void convert_input(weir_file_job *job, weir_input *input, const weir_framing *framing)
{
    converter *self = (converter *)job;
    weir_error error;
    if (self->by_event || weir_file_has_records(input, framing)) {
        weir_file_job_read(job, input, framing);
    } else if (add_document(self, input, framing, &error) != WEIR_OK) {
        weir_file_job_report(job, &error);
    }
}

static void write_document(converter *self)
{
    weir_file_job *job = &self->job;
    weir_error error;
    if (job->writer.has_begun) weir_event_writer_finish(&job->writer, &job->output);
    job->writer.is_one_document = false;
    job->writer.prefixes = &self->prefixes;
    if (weir_document_write(&job->writer, &job->output, &self->arena, &self->graph, &error) !=
        WEIR_OK) {
        weir_file_job_report(job, &error);
    }
}

static bool choose_order(converter *self, const weir_arguments *arguments)
{
    const char *name = weir_flag_value(arguments, "order-for");
    const weir_stream *found =
        name ? weir_catalog_find(&self->engine->catalog, weir_slice_of(name)) : NULL;
    if (found && found->entries) self->ordered_for = found->definition->filter;
    if (name && !self->ordered_for) {
        weir_usage_error(arguments,
                         "--order-for needs a subscription of the config, with conditions");
    }
    return !name || self->ordered_for;
}

static int convert_files(converter *self, weir_arguments *arguments)
{
    weir_file_job *job = &self->job;
    weir_file_reader *reader = &job->reader;
    reader->base = weir_slice_of(weir_flag_value(arguments, "base"));
    if (reader->base.data && !weir_iri_is_valid(reader->base)) {
        return weir_usage_error(arguments, "--base must be an absolute IRI");
    }
    if (!choose_order(self, arguments) || !weir_framing_flags(arguments, &job->framing) ||
        !weir_output_flags(arguments, WEIR_NQUADS, &job->writer)) {
        return WEIR_EXIT_USAGE;
    }
    reader->spec = self->stream->stream;
    reader->contexts = &self->config.contexts;
    job->default_framing = reader->spec->framing;
    job->writer.is_one_document =
        !job->framing.boundary.kind && !job->default_framing.boundary.kind;
    self->by_event = !job->writer.is_one_document || job->writer.boundary.kind ||
                     job->writer.format == WEIR_NDJSON || self->ordered_for ||
                     job->framing.is_trs || job->default_framing.is_trs || job->framing.is_epcis ||
                     job->default_framing.is_epcis;
    self->file_count = arguments->operands.count;
    self->prefixes.arena = &self->arena;
    WEIR_EACH (prefix, &self->config.prefixes.all) {
        weir_prefixes_set(&self->prefixes, (*prefix)->name, (*prefix)->iri);
    }
    if (!self->config.path && !job->framing.boundary.kind) {
        self->config.limits = WEIR_DOCUMENT_LIMITS;
    }
    reader->limits = &self->config.limits;
    weir_file_job_run(job, &arguments->operands, convert_input);
    if (self->has_document) write_document(self);
    job->writer.is_one_document &= job->writer.has_begun || !job->has_failed;
    const int status = weir_file_job_finish(job);
    weir_arena_free(&self->arena);
    return status;
}

static int convert(weir_arguments *arguments)
{
    const char *path = weir_flag_value(arguments, "config");
    const char *into = weir_flag_value(arguments, "into");
    if (into && !path) return weir_usage_error(arguments, "--into needs a config: -c FILE");
    converter self = {.job = {.writer = {.prefixes = &self.config.prefixes}, .take = take}};
    weir_error error;
    weir_engine *engine = NULL;
    weir_definition *plain = NULL;
    weir_stream *stream = NULL;
    weir_status status = weir_config_load(&self.config, path, &error);
    const bool has_streams = self.config.definitions.count > 0 || into;
    if (status == WEIR_OK) status = weir_config_start_engine(&self.config, &engine, &error);
    if (status == WEIR_OK) {
        status = has_streams ? weir_config_pick_stream(engine, into, &stream, &error)
                             : weir_definition_plain_stream(WEIR_SLICE("events"), &plain, &error);
    }
    self.engine = engine;
    self.stream = stream ? stream->definition : plain;
    const int exit_status = status == WEIR_OK ? convert_files(&self, arguments)
                                              : weir_report(path, &error, WEIR_EXIT_USAGE);
    weir_definition_free(plain);
    weir_engine_destroy(engine);
    weir_config_free(&self.config);
    return exit_status;
}

const weir_command weir_convert_command = {
    .name = "convert",
    .operands = "FILE...",
    .summary = "Convert files between formats: as they are, or with --boundary event by event",
    .example = "weir convert --output turtle readings.json",
    .flags =
        (const weir_flag[]){
            {"config", "FILE", "a config, for its prefixes, its contexts and a stream's fields",
             'c', false},
            {"into", "STREAM", "that stream (default: the only one)", 0, false},
            WEIR_FRAMING_FLAGS,
            {"base", "IRI", "what relative IRIs are resolved against", 0, false},
            WEIR_OUTPUT_FLAGS("nquads"),
            {"order-for", "SUBSCRIPTION", "writes first the triples that it needs", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = convert,
};
