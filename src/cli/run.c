/* weir run: the engine over files, with no log and no server. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/config.h"
#include "cli/files.h"
#include "rdf/value.h"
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

/* A reject that is not about the input is a definition's report of a failure, which the user must
 * hear of. */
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
    if (entry->kind != WEIR_ENTRY_EVENT) return;
    const weir_event *event = entry->logged.event;
    if (entry->logged.streams.items[0] == catalog->rejects->id &&
        !weir_slice_equal(event->source, SOURCE)) {
        report_failure(self, event);
    }
    WEIR_EACH (id, &entry->logged.streams) {
        if (!self->is_printed[*id]) continue;
        const weir_event noted =
            weir_entry_event_on(entry, (size_t)(id - entry->logged.streams.items));
        for (size_t i = 0; i < weir_event_span(&noted); i++) {
            const weir_event one = weir_event_part(&self->engine->scratch, &noted, i);
            weir_file_job_write(&self->job, weir_catalog_find_id(catalog, *id)->name, &one);
        }
    }
}

static void print(void *context, weir_slice text)
{
    weir_progress_clear(&((runner *)context)->job.progress);
    fprintf(stderr, "%.*s\n", (int)text.length, text.data);
}

static void advance_clock(runner *self, weir_time time, bool is_final)
{
    if (self->engine->catalog.with_windows.count == 0 && !is_final) return;
    do {
        weir_engine_step(
            self->engine,
            &(weir_entry){.kind = WEIR_ENTRY_TICK, .clock = time, .is_final = is_final},
            &self->sink, NULL, &(weir_error){0});
    } while (self->engine->has_backlog && !self->job.is_output_closed);
}

static weir_status take(weir_file_job *job, weir_event *event, weir_error *error)
{
    runner *self = (runner *)job;
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .publish = {.stream = self->into->name,
                                    .message = {.events = {event, 1, 1}},
                                    .delivery = {.source = SOURCE, .dates = job->framing.dates},
                                    .is_historic = true}};
    self->position = event->position;
    WEIR_TRY(weir_engine_step(self->engine, &entry, &self->sink, NULL, error));
    advance_clock(self, self->engine->clock, false);
    return WEIR_OK;
}

static void refused(weir_file_job *job, weir_slice bytes, const weir_error *why)
{
    runner *self = (runner *)job;
    weir_error ignored;
    weir_entry entry = {
        .kind = WEIR_ENTRY_REJECT,
        .reject = {.stream = self->into->name, .source = SOURCE, .bytes = bytes, .why = why}};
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
        [WEIR_COUNT_UNKNOWN_READERS] = "reads by a reader that the knowledge does not have",
        [WEIR_COUNT_NO_TIME] = "events in which `time` found nothing",
        [WEIR_COUNT_MISMATCHES] = ("events in which a subscription met a value of the wrong type, "
                                   "such as text for a number"),
        [WEIR_COUNT_MISSED_WINDOW] = "events too old for their window",
        [WEIR_COUNT_NO_POSITION] = "events after which `position` found nothing",
        [WEIR_COUNT_BAD_POSITIONS] = "positions that could not be used",
        [WEIR_COUNT_EMPTY] = "results that had no triple, and so made no event",
        [WEIR_COUNT_RULE_FAULTS] =
            "builtin calls that met a wrong type or divided by zero, or results that are not RDF",
    };
    WEIR_EACH (stream, all) {
        if ((*stream)->windows && weir_query_windows_have_unreported((*stream)->windows)) {
            fprintf(stderr,
                    "note: in `%s`, the last events are in windows that have not closed; for time "
                    "windows, give --until\n",
                    (*stream)->name.data);
        }
        const weir_monitor *monitor = (*stream)->monitor;
        const size_t running =
            monitor && !monitor->spec->silence ? weir_monitor_count_timers(monitor) : 0;
        if (running) {
            fprintf(stderr,
                    "note: in `%s`, timers that still run (to let them end, give --until): %zu\n",
                    (*stream)->name.data, running);
        }
        for (size_t i = 0; i < WEIR_COUNTER_COUNT; i++) {
            const uint64_t count = weir_stream_counter(*stream, (weir_counter)i);
            if (notes[i] && count) {
                fprintf(stderr, "note: in `%s`, %s: %" PRIu64 "\n", (*stream)->name.data, notes[i],
                        count);
            }
        }
    }
}

static int run_files(runner *self, weir_arguments *arguments, const weir_streams *all)
{
    weir_error error;
    if (!weir_framing_flags(arguments, &self->job.framing) ||
        !weir_output_flags(arguments, WEIR_NDJSON, &self->job.writer)) {
        return WEIR_EXIT_USAGE;
    }
    if (weir_config_pick_stream(self->engine, weir_flag_value(arguments, "into"), &self->into,
                                &error) != WEIR_OK ||
        choose_printed(self, arguments, all, &error) != WEIR_OK) {
        return weir_usage_error(arguments, "%s", error.message);
    }
    const weir_slice until = weir_slice_of(weir_flag_value(arguments, "until"));
    weir_time end = 0;
    if (until.data && !weir_value_time(weir_term_string(&arguments->arena, until), &end)) {
        return weir_usage_error(arguments, "--until must be a time, such as 2026-03-01T10:00:00Z");
    }
    const weir_slice threads = weir_slice_of(weir_flag_value(arguments, "threads"));
    uint64_t thread_count = 1;
    if (threads.data && (!weir_slice_to_count(threads, &thread_count) || thread_count == 0)) {
        return weir_usage_error(arguments, "--threads must be a whole number above zero");
    }
    self->job.reader.may_use_thread = thread_count > 1;
    self->job.reader.spec = self->into->definition->stream;
    self->job.default_framing = self->job.reader.spec->framing;
    weir_file_job_run(&self->job, &arguments->operands, weir_file_job_read);
    advance_clock(self, end, true);
    const int status = weir_file_job_finish(&self->job);
    print_notes(all);
    weir_config_print_warnings(self->engine);
    return status;
}

static int run(weir_arguments *arguments)
{
    const char *path = weir_flag_value(arguments, "config");
    if (!path) return weir_usage_error(arguments, "it needs a config: -c FILE");
    weir_config config;
    weir_error error;
    runner self = {.job = {.reader = {.limits = &config.limits, .contexts = &config.contexts},
                           .writer = {.prefixes = &config.prefixes},
                           .take = take,
                           .refused = refused},
                   .sink = {.record = record, .print = print, .context = &self}};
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
            {"until", "TIME",
             "moves the clock on to this after the last event, for timers and windows", 0, false},
            {"threads", "N", "at most; with 2, one reads while the other reasons (default: 1)", 0,
             false},
            WEIR_FRAMING_FLAGS,
            WEIR_OUTPUT_FLAGS("ndjson"),
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
