#include "cli/files.h"

#include <stdio.h>

#include "syntax/message.h"

enum { OUTPUT_CHUNK = 64 << 10 };

bool weir_framing_flags(const weir_arguments *arguments, weir_framing *framing)
{
    const char *format = weir_flag_value(arguments, "format");
    const char *boundary = weir_flag_value(arguments, "boundary");
    weir_error error;
    *framing = (weir_framing){0};
    if ((format &&
         weir_input_format_named(weir_slice_of(format), &framing->format, &error) != WEIR_OK) ||
        (boundary &&
         weir_boundary_named(weir_slice_of(boundary), &framing->boundary, &error) != WEIR_OK)) {
        weir_usage_error(arguments, "%s", error.message);
        return false;
    }
    return true;
}

static void flush(weir_file_job *job)
{
    if (job->output.length == 0) return;
    weir_progress_clear(&job->progress);
    if (!job->is_output_closed) {
        job->is_output_closed = !weir_output(weir_buffer_slice(&job->output));
    }
    job->output.length = 0;
}

void weir_file_job_write(weir_file_job *job, weir_slice stream, const weir_event *event)
{
    weir_event_write(&job->writer, &job->output, &job->scratch, stream, event);
    weir_arena_reset(&job->scratch);
    if (job->output.length >= OUTPUT_CHUNK) flush(job);
}

void weir_file_job_report(weir_file_job *job, const weir_error *error)
{
    weir_progress_clear(&job->progress);
    weir_report(job->input ? job->input->name : NULL, error, WEIR_EXIT_FAILED);
    job->has_failed = true;
}

static void refuse(weir_file_job *job, weir_slice bytes, weir_error *error)
{
    error->file = job->input->name;
    weir_file_job_report(job, error);
    if (job->refused) job->refused(job, bytes, error);
}

static void read_piece(weir_file_job *job, weir_framing framing, weir_slice piece)
{
    weir_error error;
    weir_reading reading = {.arena = &job->arena,
                            .limits = job->limits,
                            .base = job->base,
                            .error = &error,
                            .shapes = &job->shapes};
    weir_events events = {0};
    const weir_status status =
        weir_message_read(&reading, framing, piece, job->input->line, &events);
    if (status == WEIR_OK) {
        WEIR_EACH (event, &events) {
            if (job->take(job, event, &error) != WEIR_OK) refuse(job, event->bytes, &error);
            weir_progress_update(&job->progress, job->input, ++job->event_count);
        }
    } else {
        refuse(job, piece, &error);
        if (!job->framing.boundary &&
            weir_slice_find(weir_slice_trim(piece), WEIR_SLICE("\n")) != SIZE_MAX) {
            fprintf(stderr,
                    "note: %s was read as one %s message, so none of it was taken; see --boundary "
                    "line and --format\n",
                    job->input->name, weir_format_name(framing.format));
        }
    }
    weir_arena_reset(&job->arena);
    weir_shapes_trim(&job->shapes);
}

void weir_file_job_read(weir_file_job *job, weir_input *input, weir_framing framing)
{
    while (!job->is_output_closed) {
        weir_slice piece;
        weir_error error;
        if (job->output.length && weir_input_may_block(input)) flush(job);
        if (weir_input_next(input, framing.boundary, job->limits->body, &piece, &error) !=
            WEIR_OK) {
            weir_file_job_report(job, &error);
            return;
        }
        if (input->has_ended) return;
        read_piece(job, framing, piece);
    }
}

void weir_file_job_run(weir_file_job *job, const weir_slices *paths,
                       void (*read)(weir_file_job *job, weir_input *input, weir_framing framing))
{
    job->progress = weir_progress_start();
    WEIR_EACH (path, paths) {
        weir_input input;
        weir_error error;
        weir_framing framing = job->framing;
        job->input = &input;
        if (weir_input_open(&input, path->data, &error) == WEIR_OK &&
            weir_input_frame(&input, job->default_framing, &framing, &error) == WEIR_OK) {
            read(job, &input, framing);
        } else {
            weir_file_job_report(job, &error);
        }
        weir_input_close(&input);
        job->input = NULL;
    }
}

int weir_file_job_finish(weir_file_job *job)
{
    flush(job);
    weir_progress_clear(&job->progress);
    weir_buffer_free(&job->output);
    weir_arena_free(&job->arena);
    weir_shapes_free(&job->shapes);
    weir_arena_free(&job->scratch);
    return job->has_failed || job->is_output_closed ? WEIR_EXIT_FAILED : WEIR_EXIT_OK;
}
