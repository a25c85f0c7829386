/* weir pub: sends files, or standard input, to a stream. */
#include <inttypes.h>
#include <stdio.h>

#include "base/calendar.h"
#include "cli/client.h"
#include "cli/files.h"
#include "engine/fields.h"
#include "syntax/json.h"

enum { BATCH_LINES = 1000, BATCH_BYTES = 1 << 20, PIECE_BYTES_MAX = 256 << 20 };

#define RETRY_INTERVAL 0.2

typedef struct {
    weir_file_job job; /* First, so that its callback leads back here. */
    weir_client client;
    weir_slice stream;
    const char *key;
    bool has_own_key; /* Then batches must be cut alike every time, so that a rerun is known. */
    double retry_seconds;
    uint64_t batch_lines, batch_count, accepted, duplicates, rejected, ignored, pending;
    weir_arena arena; /* For as long as the command runs. */
    bool has_receipt;
    weir_buffer cursor; /* A cluster gives none. */
} publisher;

/* Tries again for as long as the broker is away and --retry allows. */
static weir_status call(publisher *self, const weir_call_options *options, weir_error *error)
{
    const double deadline = weir_seconds_now() + self->retry_seconds;
    for (;;) {
        const weir_status status = weir_client_call(&self->client, options, error);
        if (status != WEIR_IO_FAILED || weir_seconds_now() >= deadline) return status;
        weir_sleep(RETRY_INTERVAL);
    }
}

static uint64_t count_in(const weir_tree *receipt, const char *name)
{
    uint64_t count;
    return weir_slice_to_count(weir_field_text(receipt, name), &count) ? count : 0;
}

static weir_status note_receipt(publisher *self, weir_error *error)
{
    weir_tree *receipt;
    WEIR_TRY(weir_client_parse(&self->job.scratch, weir_buffer_slice(&self->client.reply), &receipt,
                               error));
    self->accepted += count_in(receipt, "accepted");
    self->duplicates += count_in(receipt, "duplicates");
    self->rejected += count_in(receipt, "rejected");
    self->ignored += count_in(receipt, "ignored");
    self->pending = count_in(receipt, "pending");
    self->has_receipt = true;
    self->cursor.length = 0;
    weir_put(&self->cursor, weir_field_text(receipt, "cursor"));
    return WEIR_OK;
}

static weir_status stopped(uint64_t sent_count, uint32_t line, weir_error *error)
{
    if (sent_count) weir_error_prefix(error, "stopped, having sent all before line %u", line);
    return error->status;
}

/* The body has `lead_count` lines of its own before the input's line `first_line`. */
static weir_status send_batch(publisher *self, weir_framing framing, weir_slice body,
                              uint32_t lead_count, uint32_t first_line, weir_error *error)
{
    weir_arena *arena = &self->job.scratch;
    weir_arena_reset(arena);
    weir_buffer query = {.arena = arena};
    framing.encoding = WEIR_SLICE("utf-8");
    weir_put_text(&query, "/events");
    weir_put_framing(&query, &framing);
    query.data[strlen("/events")] = '?';
    weir_call_options options = {
        .method = "POST",
        .path = weir_client_path(arena, "streams", self->stream, weir_buffer_string(&query)),
        .headers = {NULL,
                    framing.format == WEIR_ANY_JSON ? "Content-Type: application/json" : NULL},
        .body = body};
    if (self->key) {
        options.headers[0] = self->batch_count
                                 ? weir_arena_format(arena, "Idempotency-Key: %s.%" PRIu64,
                                                     self->key, self->batch_count + 1)
                                       .data
                                 : weir_arena_format(arena, "Idempotency-Key: %s", self->key).data;
    }
    self->batch_count++;
    if (call(self, &options, error) == WEIR_OK) return note_receipt(self, error);
    if (error->position.line) {
        error->position.line += first_line - 1 - lead_count;
    } else {
        error->file = "weir";
    }
    return stopped(self->batch_count - 1, first_line, error);
}

/* Each batch of CSV takes the header with it, and what the survey has found. */
static weir_status send_input(publisher *self, weir_input *input, const weir_framing *framing,
                              weir_buffer *batch, weir_error *error)
{
    const weir_batching batching = {self->batch_lines, BATCH_BYTES, PIECE_BYTES_MAX,
                                    self->has_own_key};
    weir_csv csv = {.framing = *framing};
    if (framing->format == WEIR_CSV) {
        WEIR_TRY(weir_file_survey(&self->arena, input, framing, &csv, error));
    }
    self->ignored += csv.title_count;
    weir_put(batch, csv.header);
    if (csv.header.length) weir_put_char(batch, '\n');
    const size_t lead_length = batch->length;
    const uint32_t lead_count = weir_position_after(WEIR_NOWHERE, weir_buffer_slice(batch)).line;
    while (!input->has_ended) {
        batch->length = lead_length;
        const uint32_t first_line = input->next_line;
        if (weir_input_batch(input, &csv.framing, batching, batch, error) != WEIR_OK) {
            return stopped(self->batch_count, first_line, error);
        }
        if (weir_slice_trim(weir_slice_after(weir_buffer_slice(batch), lead_length)).length) {
            WEIR_TRY(send_batch(self, csv.framing, weir_buffer_slice(batch), lead_count,
                                input->line, error));
        }
        weir_progress_update(&self->job.progress, input, self->accepted + self->duplicates);
    }
    return WEIR_OK;
}

static void publish_input(weir_file_job *job, weir_input *input, const weir_framing *framing)
{
    weir_error error;
    weir_buffer batch = {0};
    if (!job->has_failed &&
        send_input((publisher *)job, input, framing, &batch, &error) != WEIR_OK) {
        weir_file_job_report(job, &error);
    }
    weir_buffer_free(&batch);
}

/* How a file is cut into batches depends on the stream's own format and boundary. */
static weir_status ask_defaults(publisher *self, weir_error *error)
{
    weir_arena *arena = &self->arena;
    const weir_status status =
        call(self,
             &(weir_call_options){.method = "GET",
                                  .path = weir_client_path(arena, "streams", self->stream, "")},
             error);
    if (status != WEIR_OK) return status == WEIR_NOT_FOUND ? WEIR_OK : status;
    weir_tree *fields;
    WEIR_TRY(weir_client_parse(arena, weir_buffer_slice(&self->client.reply), &fields, error));
    return weir_read_framing(arena, fields, &self->job.default_framing, error);
}

static void put_receipt(const publisher *self, weir_buffer *out)
{
    weir_put_char(out, '{');
    weir_put_json_count_field(out, "accepted", self->accepted);
    weir_put_json_count_field(out, "duplicates", self->duplicates);
    if (self->rejected) weir_put_json_count_field(out, "rejected", self->rejected);
    if (self->pending) weir_put_json_count_field(out, "pending", self->pending);
    if (self->ignored) weir_put_json_count_field(out, "ignored", self->ignored);
    if (self->cursor.length) {
        weir_put_json_text_field(out, "cursor", weir_buffer_slice(&self->cursor));
    }
    weir_put_text(out, "}\n");
}

static bool read_flags(publisher *self, weir_arguments *arguments)
{
    const char *retry = weir_flag_value(arguments, "retry");
    weir_time duration = 0;
    self->key = weir_flag_value(arguments, "idempotency-key");
    self->has_own_key = self->key != NULL;
    if (retry && !weir_duration_parse(weir_slice_of(retry), &duration)) {
        return !weir_usage_error(arguments, "--retry takes a duration, such as 30s");
    }
    if (self->key && (!*self->key || strpbrk(self->key, "\r\n"))) {
        return !weir_usage_error(arguments, "--idempotency-key takes one line of text");
    }
    self->retry_seconds = (double)duration / WEIR_SECOND;
    if (retry && !self->key) {
        self->key =
            weir_arena_format(&arguments->arena, "%08x%08x", arc4random(), arc4random()).data;
    }
    return weir_flag_count(arguments, "batch", &self->batch_lines) &&
           weir_framing_flags(arguments, &self->job.framing);
}

static int publish(weir_arguments *arguments)
{
    publisher self = {.stream = arguments->operands.items[0], .batch_lines = BATCH_LINES};
    if (!read_flags(&self, arguments)) return WEIR_EXIT_USAGE;
    if (arguments->operands.count == 1) {
        WEIR_ARENA_PUSH(&arguments->arena, &arguments->operands, WEIR_SLICE("-"));
    }
    const weir_slices paths = {arguments->operands.items + 1, arguments->operands.count - 1, 0};

    weir_error error;
    self.client = weir_client_open(weir_flag_value(arguments, "url"));
    if (ask_defaults(&self, &error) == WEIR_OK) {
        weir_file_job_run(&self.job, &paths, publish_input);
    } else {
        weir_file_job_report(&self.job, &error);
    }
    if (self.has_receipt) {
        put_receipt(&self, &self.job.output);
        self.job.has_failed |= self.rejected > 0;
    } else if (!self.job.has_failed) {
        weir_error_set(&error, WEIR_NOWHERE, WEIR_BAD_INPUT, "there was nothing to publish");
        weir_file_job_report(&self.job, &error);
    }
    weir_buffer_free(&self.cursor);
    weir_arena_free(&self.arena);
    weir_client_close(&self.client);
    return weir_file_job_finish(&self.job);
}

const weir_command weir_pub_command = {
    .name = "pub",
    .operands = "STREAM [FILE...]",
    .summary = "Publish files, or standard input, to a stream",
    .example = "echo '{\"id\": \"truck17\", \"temp\": 9.1}' | weir pub fleet",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            WEIR_FRAMING_FLAGS,
            {"batch", "N",
             "lines or rows to send at a time; each batch is all or nothing (default 1000)", 0,
             false},
            {"idempotency-key", "KEY",
             "makes it safe to send the same input again, with the same --batch", 0, false},
            {"retry", "DURATION",
             "how long to keep trying while the broker is away; sends nothing twice", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = publish,
};
