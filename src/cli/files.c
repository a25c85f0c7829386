#include "cli/files.h"

#include <stdio.h>

enum { OUTPUT_CHUNK = 64 << 10 };

static void flush(weir_file_job *job)
{
    if (job->output.length == 0) return;
    weir_progress_clear(&job->progress);
    if (!job->is_output_closed) {
        job->is_output_closed = !weir_output(weir_buffer_slice(&job->output));
    }
    if (job->is_output_closed) job->reader.is_stopped = true;
    job->output.length = 0;
}

void weir_file_job_write(weir_file_job *job, weir_slice stream, const weir_event *event)
{
    weir_error error;
    if (weir_event_write(&job->writer, &job->output, &job->scratch, stream, event, &error) !=
        WEIR_OK) {
        error.position = event->position;
        weir_file_job_report(job, &error);
    }
    weir_arena_reset(&job->scratch);
    if (job->output.length >= OUTPUT_CHUNK) flush(job);
}

void weir_file_job_report(weir_file_job *job, const weir_error *error)
{
    weir_progress_clear(&job->progress);
    weir_report(job->name, error, WEIR_EXIT_FAILED);
    job->has_failed = true;
}

static weir_status on_event(void *context, weir_event *event, weir_error *error)
{
    weir_file_job *job = context;
    const weir_status status = job->take(job, event, error);
    job->event_count++;
    if (job->input) weir_progress_update(&job->progress, job->input, job->event_count);
    return status;
}

static bool on_refusal(void *context, weir_slice bytes, weir_error *error)
{
    weir_file_job *job = context;
    error->file = job->name;
    weir_file_job_report(job, error);
    if (job->refused) job->refused(job, bytes, error);
    return true;
}

static bool on_pause(void *context)
{
    weir_file_job *job = context;
    flush(job);
    return !job->is_output_closed;
}

void weir_file_job_read(weir_file_job *job, weir_input *input, const weir_framing *framing)
{
    const bool had_failed = job->has_failed;
    const uint64_t count_before = job->event_count;
    weir_file_read(&job->reader, input, framing);
    if (job->has_failed && !had_failed && job->event_count == count_before &&
        !job->framing.boundary.kind && framing->boundary.kind == WEIR_BOUNDARY_MESSAGE &&
        framing->format != WEIR_CSV && framing->format != WEIR_EN && input->next_line > 2) {
        fprintf(stderr,
                "note: %s was read as one %s message, so none of it was taken; see --boundary line "
                "and --format\n",
                input->name, weir_format_name(framing->format));
    }
}

void weir_file_job_run(weir_file_job *job, const weir_slices *paths, weir_input_handler *read)
{
    job->reader.take = on_event;
    job->reader.refused = on_refusal;
    job->reader.pausing = on_pause;
    job->reader.context = job;
    job->progress = weir_progress_start();
    WEIR_EACH (path, paths) {
        weir_input input;
        weir_error error;
        weir_framing framing = job->framing;
        const weir_status status = weir_input_open(
            &input, path->data, (framing.encoding.length ? framing : job->default_framing).encoding,
            &error);
        job->input = &input;
        job->name = input.name;
        if (status == WEIR_OK) {
            weir_input_frame(&input, &job->default_framing, &framing);
            read(job, &input, &framing);
        } else {
            weir_file_job_report(job, &error);
            weir_file_reader_end(&job->reader, true);
        }
        weir_input_close(&input);
        job->input = NULL;
    }
    weir_file_reader_end(&job->reader, true);
}

int weir_file_job_finish(weir_file_job *job)
{
    weir_event_writer_finish(&job->writer, &job->output);
    flush(job);
    weir_progress_clear(&job->progress);
    weir_file_reader_note(&job->reader, NULL);
    weir_buffer_free(&job->output);
    weir_file_reader_free(&job->reader);
    weir_event_writer_free(&job->writer);
    weir_arena_free(&job->scratch);
    return job->has_failed || job->is_output_closed ? WEIR_EXIT_FAILED : WEIR_EXIT_OK;
}
