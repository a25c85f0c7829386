/* weir pub: sends files, or standard input, to a stream. */
#include <inttypes.h>
#include <stdio.h>

#include "base/calendar.h"
#include "cli/client.h"
#include "cli/files.h"

enum { BATCH_LINES = 1000, BATCH_BYTES = 1 << 20, PIECE_BYTES_MAX = 256 << 20 };

#define RETRY_INTERVAL 0.2

typedef struct {
    weir_file_job job; /* First, so that its callback leads back here. */
    weir_client client;
    weir_slice stream;
    const char *key;
    bool has_own_key; /* Then batches must be cut alike every time, so that a rerun is known. */
    double retry_seconds;
    uint64_t batch_lines, batch_count, accepted, duplicates;
    weir_buffer cursor;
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

static weir_status note_receipt(publisher *self, weir_error *error)
{
    weir_tree *receipt;
    uint64_t count;
    WEIR_TRY(weir_client_parse(&self->job.arena, weir_buffer_slice(&self->client.reply), &receipt,
                               error));
    if (weir_slice_to_count(weir_field_text(receipt, "accepted"), &count)) self->accepted += count;
    if (weir_slice_to_count(weir_field_text(receipt, "duplicates"), &count)) {
        self->duplicates += count;
    }
    self->cursor.length = 0;
    weir_put(&self->cursor, weir_field_text(receipt, "cursor"));
    return WEIR_OK;
}

static weir_status send_batch(publisher *self, weir_framing framing, weir_slice body,
                              uint32_t first_line, weir_error *error)
{
    weir_arena *arena = &self->job.arena;
    weir_arena_reset(arena);
    const weir_slice query =
        weir_arena_format(arena, "/events?format=%s&boundary=%s", weir_format_name(framing.format),
                          framing.boundary == WEIR_BOUNDARY_LINE ? "line" : "message");
    weir_call_options options = {.method = "POST",
                                 .path =
                                     weir_client_path(arena, "streams", self->stream, query.data),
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
        error->position.line += first_line - 1;
    } else {
        error->file = "weir";
    }
    if (first_line > 1) {
        weir_error_prefix(error, "stopped, having sent all before line %u", first_line);
    }
    return error->status;
}

static weir_status send_input(publisher *self, weir_input *input, weir_framing framing,
                              weir_buffer *batch, weir_error *error)
{
    uint32_t first_line = 1;
    while (!input->has_ended) {
        weir_slice piece;
        WEIR_TRY(weir_input_next(input, framing.boundary, PIECE_BYTES_MAX, &piece, error));
        weir_put(batch, piece);
        if (framing.boundary == WEIR_BOUNDARY_LINE && !input->has_ended) weir_put_char(batch, '\n');
        weir_progress_update(&self->job.progress, input, self->accepted + self->duplicates);
        const bool is_due = input->has_ended || batch->length >= BATCH_BYTES ||
                            input->line + 1 - first_line >= self->batch_lines ||
                            (!self->has_own_key && weir_input_may_block(input));
        if (!is_due) continue;
        if (weir_slice_trim(weir_buffer_slice(batch)).length) {
            WEIR_TRY(send_batch(self, framing, weir_buffer_slice(batch), first_line, error));
        }
        batch->length = 0;
        first_line = input->line + 1;
    }
    return WEIR_OK;
}

static void publish_input(weir_file_job *job, weir_input *input, weir_framing framing)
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
    weir_arena *arena = &self->job.arena;
    weir_framing *defaults = &self->job.default_framing;
    const weir_status status =
        call(self,
             &(weir_call_options){.method = "GET",
                                  .path = weir_client_path(arena, "streams", self->stream, "")},
             error);
    if (status != WEIR_OK) return status == WEIR_NOT_FOUND ? WEIR_OK : status;
    weir_tree *fields;
    WEIR_TRY(weir_client_parse(arena, weir_buffer_slice(&self->client.reply), &fields, error));
    const weir_slice format = weir_field_text(fields, "format");
    const weir_slice boundary = weir_field_text(fields, "boundary");
    if (format.length) WEIR_TRY(weir_input_format_named(format, &defaults->format, error));
    return boundary.length ? weir_boundary_named(boundary, &defaults->boundary, error) : WEIR_OK;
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
    if (self.cursor.length) {
        weir_put_format(&self.job.output,
                        "{\"accepted\":%" PRIu64 ",\"duplicates\":%" PRIu64
                        ",\"cursor\":\"%.*s\"}\n",
                        self.accepted, self.duplicates, WEIR_SHOW(weir_buffer_slice(&self.cursor)));
    } else if (!self.job.has_failed) {
        weir_error_set(&error, WEIR_NOWHERE, WEIR_BAD_INPUT, "there was nothing to publish");
        weir_file_job_report(&self.job, &error);
    }
    weir_buffer_free(&self.cursor);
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
            WEIR_FORMAT_FLAG,
            WEIR_BOUNDARY_FLAG,
            {"batch", "N", "lines to send at a time; each batch is all or nothing (default 1000)",
             0, false},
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
