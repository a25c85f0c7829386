/* weir run: the engine over files, with no log and no server. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/config.h"
#include "cli/files.h"
#include "syntax/json.h"

#define SOURCE WEIR_SLICE("file")

typedef struct {
    weir_file_job job; /* First, so that its callbacks lead back here. */
    weir_engine *engine;
    weir_sink sink;
    weir_stream *into;
    bool *is_printed;       /* By stream id. */
    weir_position position; /* Of the event at hand. */
} runner;

/* A reject that has a cause is a definition's report of a failure, which the user must hear of. */
static void report_failure(runner *self, const weir_event *reject)
{
    weir_error error;
    weir_tree *fields;
    weir_reading reading = {
        .arena = &self->job.scratch, .limits = &WEIR_DOCUMENT_LIMITS, .error = &error};
    if (weir_json_parse(&reading, reject->json, &fields) != WEIR_OK) return;
    const weir_slice reason = weir_tree_get(fields, "reason")->text;
    const weir_tree *rule = weir_tree_get(fields, "rule");
    const weir_tree *line = weir_tree_get(fields, "line");
    weir_error_set(&error, self->position, WEIR_TOO_LARGE, "%.*s", (int)reason.length, reason.data);
    if (rule) {
        weir_error_prefix(&error, "rule `%.*s`", WEIR_SHOW(rule->text));
    } else if (line) {
        weir_error_prefix(&error, "the rule on line %.*s", WEIR_SHOW(line->text));
    }
    weir_error_prefix(&error, "in `%.*s`", WEIR_SHOW(reject->source));
    weir_file_job_report(&self->job, &error);
    weir_arena_reset(&self->job.scratch);
}

static void record(void *context, const weir_entry *entry)
{
    runner *self = context;
    const weir_catalog *catalog = &self->engine->catalog;
    const weir_event *event = entry->logged.event;
    if (entry->logged.streams.items[0] == catalog->rejects->id && event->cause.length) {
        report_failure(self, event);
    }
    WEIR_EACH (id, &entry->logged.streams) {
        if (self->is_printed[*id]) {
            weir_file_job_write(&self->job, weir_catalog_find_id(catalog, *id)->name, event);
        }
    }
}

static void print(void *context, weir_slice text)
{
    weir_progress_clear(&((runner *)context)->job.progress);
    fprintf(stderr, "%.*s\n", (int)text.length, text.data);
}

static weir_status take(weir_file_job *job, weir_event *event, weir_error *error)
{
    runner *self = (runner *)job;
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .publish = {.stream = self->into->name,
                                    .source = SOURCE,
                                    .events = event,
                                    .count = 1,
                                    .is_historic = true}};
    self->position = event->position;
    return weir_engine_step(self->engine, &entry, &self->sink, NULL, error);
}

static void refused(weir_file_job *job, weir_slice bytes, const weir_error *why)
{
    runner *self = (runner *)job;
    weir_error ignored;
    weir_entry entry = {.kind = WEIR_ENTRY_REJECT,
                        .reject = {self->into->name, SOURCE, bytes, why}};
    weir_engine_step(self->engine, &entry, &self->sink, NULL, &ignored);
}

static weir_status choose_printed(runner *self, weir_arguments *arguments, const weir_streams *all,
                                  weir_error *error)
{
    const weir_catalog *catalog = &self->engine->catalog;
    self->is_printed = weir_arena_zeroed(&arguments->arena, catalog->last_id + 1, sizeof(bool));
    WEIR_EACH (given, &arguments->flags) {
        weir_stream *stream;
        if (strcmp(given->flag->name, "print") != 0) continue;
        WEIR_TRY(weir_catalog_get(catalog, given->value, &stream, error));
        self->is_printed[stream->id] = true;
    }
    if (weir_flag_value(arguments, "print")) return WEIR_OK;
    WEIR_EACH (stream, all) {
        self->is_printed[(*stream)->id] =
            (*stream)->reader_count == 0 && *stream != catalog->rejects;
    }
    return WEIR_OK;
}

/* With no /metrics to look at, these would otherwise go unseen. */
static void print_notes(const weir_streams *all)
{
    static const char *const notes[WEIR_COUNTER_COUNT] = {
        [WEIR_COUNT_DUPLICATES] = "repeats dropped",
        [WEIR_COUNT_NO_KEY] = "events in which `key` or `by` found nothing",
        [WEIR_COUNT_NO_TIME] = "events in which `time` found nothing",
        [WEIR_COUNT_MISMATCHES] =
            "events in which an `if` met a value of the wrong type, such as a number in quotes",
        [WEIR_COUNT_MISSED_WINDOW] = "events too old for their window",
        [WEIR_COUNT_RULE_FAULTS] =
            "builtin calls that met a wrong type or divided by zero, or results that are not RDF",
    };
    WEIR_EACH (stream, all) {
        for (size_t i = 0; i < WEIR_COUNTER_COUNT; i++) {
            const uint64_t count = (*stream)->counters[i];
            if (notes[i] && count) {
                fprintf(stderr, "note: in `%s`, %s: %" PRIu64 "\n", (*stream)->name.data, notes[i],
                        count);
            }
        }
    }
}

static int run_files(runner *self, weir_arguments *arguments, const weir_streams *all)
{
    const char *output = weir_flag_value(arguments, "output");
    weir_error error;
    if (!weir_framing_flags(arguments, &self->job.framing)) return WEIR_EXIT_USAGE;
    if (weir_output_format_named(weir_slice_of(output ? output : "ndjson"),
                                 &self->job.writer.format, &error) != WEIR_OK ||
        weir_config_pick_stream(self->engine, weir_flag_value(arguments, "into"), &self->into,
                                &error) != WEIR_OK ||
        choose_printed(self, arguments, all, &error) != WEIR_OK) {
        return weir_usage_error(arguments, "%s", error.message);
    }
    self->job.default_framing = self->into->definition->stream->framing;
    weir_file_job_run(&self->job, &arguments->operands, weir_file_job_read);
    const int status = weir_file_job_finish(&self->job);
    print_notes(all);
    return status;
}

static int run(weir_arguments *arguments)
{
    const char *path = weir_flag_value(arguments, "config");
    if (!path) return weir_usage_error(arguments, "it needs a config: -c FILE");
    weir_config config;
    weir_error error;
    runner self = {.job = {.limits = &config.limits,
                           .writer = {.prefixes = &config.prefixes},
                           .take = take,
                           .refused = refused},
                   .sink = {record, print, &self}};
    int status;
    if (weir_config_load(&config, path, &error) == WEIR_OK &&
        weir_config_start_engine(&config, &self.engine, &error) == WEIR_OK) {
        const weir_streams all = weir_catalog_list(&self.engine->catalog);
        status = run_files(&self, arguments, &all);
        free(all.items);
    } else {
        status = weir_report(path, &error, WEIR_EXIT_USAGE);
    }
    weir_engine_destroy(self.engine);
    weir_config_free(&config);
    return status;
}

const weir_command weir_run_command = {
    .name = "run",
    .operands = "FILE...",
    .summary = "Run a config over files (- for standard input; gzip too), with no server",
    .example = "weir run -c weir.yaml --print too-warm yesterday.jsonl",
    .flags =
        (const weir_flag[]){
            {"config", "FILE", "the config", 'c', false},
            {"into", "STREAM", "where the events go (default: the only stream)", 0, false},
            {"print", "STREAM", "what to print; may be repeated (default: all that nothing reads)",
             0, true},
            WEIR_FORMAT_FLAG,
            WEIR_BOUNDARY_FLAG,
            {"output", "F", "ndjson (default), turtle, trig, ntriples or nquads", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
