/* weir convert: from one format to another, as whole documents or event by event. */
#include "cli/config.h"
#include "cli/files.h"
#include "cli/knowledge.h"
#include "engine/admission.h"
#include "rdf/iri.h"
#include "syntax/turtle_writer.h"

typedef struct {
    weir_file_job job; /* First, so that its callbacks lead back here. */
    weir_config config;
    const weir_definition *stream;
    bool by_event; /* Else RDF files are converted as they are, and only JSON has events. */
    size_t file_count, document_count;
    weir_time clock;
} converter;

static weir_status take(weir_file_job *job, weir_event *event, weir_error *error)
{
    converter *self = (converter *)job;
    const weir_delivery delivery = {.arrival = self->clock,
                                    .latest = WEIR_TIME_MAX,
                                    .source = WEIR_SLICE("file"),
                                    .work = self->config.limits.work};
    WEIR_TRY(weir_admit(&job->arena, self->stream->stream, &delivery, 0, 1, event, error));
    if (event->time > self->clock) self->clock = event->time;
    weir_seal(&job->arena, (weir_origin){0, job->event_count + 1}, event);
    weir_file_job_write(job, self->stream->name, event);
    return WEIR_OK;
}

static weir_status convert_document(converter *self, weir_input *input, weir_format format,
                                    weir_error *error)
{
    weir_file_job *job = &self->job;
    weir_reading reading = {
        .arena = &job->arena, .limits = job->limits, .base = job->base, .error = error};
    weir_prefixes prefixes = {.arena = &job->arena};
    weir_graph graph = {0};
    const weir_slice scope = self->file_count > 1
                                 ? weir_arena_format(&job->arena, "f%zu_", ++self->document_count)
                                 : (weir_slice){0};
    weir_prefixes_add_usual(&prefixes);
    WEIR_TRY(weir_read_document(&reading, input, format, scope, &prefixes, &graph));
    WEIR_EACH (quad, &graph) {
        if (!quad->graph || weir_format_has_graphs(job->writer.format)) continue;
        return weir_fail(error, WEIR_BAD_INPUT,
                         "it has named graphs, which %s cannot hold; use --output trig or nquads",
                         weir_format_name(job->writer.format));
    }
    weir_turtle_write(&job->output, &job->arena, job->writer.format, &graph, &prefixes, false);
    return WEIR_OK;
}

static void convert_input(weir_file_job *job, weir_input *input, weir_framing framing)
{
    converter *self = (converter *)job;
    weir_error error;
    if (self->by_event || framing.format == WEIR_JSON) {
        weir_file_job_read(job, input, framing);
    } else if (convert_document(self, input, framing.format, &error) != WEIR_OK) {
        weir_file_job_report(job, &error);
    }
    weir_arena_reset(&job->arena);
}

static int convert_files(converter *self, weir_arguments *arguments)
{
    weir_file_job *job = &self->job;
    const char *output = weir_flag_value(arguments, "output");
    weir_error error;
    job->base = weir_slice_of(weir_flag_value(arguments, "base"));
    if (job->base.data && !weir_iri_is_valid(job->base)) {
        return weir_usage_error(arguments, "--base must be an absolute IRI");
    }
    if (!weir_framing_flags(arguments, &job->framing)) return WEIR_EXIT_USAGE;
    if (weir_output_format_named(weir_slice_of(output ? output : "nquads"), &job->writer.format,
                                 &error) != WEIR_OK) {
        return weir_usage_error(arguments, "%s", error.message);
    }
    job->default_framing = self->stream->stream->framing;
    self->by_event =
        job->framing.boundary || job->default_framing.boundary || job->writer.format == WEIR_NDJSON;
    self->file_count = arguments->operands.count;
    const weir_limits document_limits = WEIR_DOCUMENT_LIMITS;
    job->limits =
        self->config.path || job->framing.boundary ? &self->config.limits : &document_limits;
    weir_file_job_run(job, &arguments->operands, convert_input);
    job->limits = NULL;
    return weir_file_job_finish(job);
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
            {"config", "FILE", "a config, for its prefixes and a stream's key, time and id", 'c',
             false},
            {"into", "STREAM", "that stream (default: the only one)", 0, false},
            WEIR_FORMAT_FLAG,
            WEIR_BOUNDARY_FLAG,
            {"base", "IRI", "what relative IRIs are resolved against", 0, false},
            {"output", "F", "nquads (default), ntriples, turtle, trig or ndjson", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = convert,
};
