/* What the commands that work through files share: opening each, reporting, and writing out. */
#pragma once

#include "cli/file_events.h"
#include "cli/flags.h"
#include "cli/progress.h"

/* Starts zeroed but for the fields above the line, and the reader's but for its functions. */
typedef struct weir_file_job {
    weir_file_reader reader;
    weir_framing framing, default_framing;
    weir_event_writer writer;
    /* Takes one event, which lasts for the call. A failure is reported, and the job goes on. */
    weir_status (*take)(struct weir_file_job *job, weir_event *event, weir_error *error);
    /* Hears of each piece of input that was refused, after it was reported. May be NULL. */
    void (*refused)(struct weir_file_job *job, weir_slice bytes, const weir_error *error);
    /* ---- */
    weir_arena scratch;
    weir_buffer output;
    weir_progress progress;
    const weir_input *input; /* The one being read, or NULL. */
    const char *name;        /* Of the last one. */
    uint64_t event_count;
    bool has_failed, is_output_closed;
} weir_file_job;

typedef void weir_input_handler(weir_file_job *job, weir_input *input, const weir_framing *framing);

/* Hands each event of the input to the job's `take`. */
weir_input_handler weir_file_job_read;

/* Opens each file in turn, settles its framing, and hands it to `read`. */
void weir_file_job_run(weir_file_job *job, const weir_slices *paths, weir_input_handler *read);

/* An event that cannot be written is reported. */
void weir_file_job_write(weir_file_job *job, weir_slice stream, const weir_event *event);

/* Prints an error about the input at hand, and marks the job as failed. */
void weir_file_job_report(weir_file_job *job, const weir_error *error);

/* Writes what is left, frees the job, and returns the exit status. */
int weir_file_job_finish(weir_file_job *job);
