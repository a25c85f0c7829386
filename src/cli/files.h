/* What `run` and `convert` share: files cut into events, and events written out. */
#pragma once

#include "cli/command.h"
#include "cli/progress.h"
#include "syntax/event_writer.h"
#include "syntax/shapes.h"

#define WEIR_FORMAT_FLAG                                                                           \
    {                                                                                              \
        "format", "F", "turtle, trig, ntriples, nquads or json (default: by name or content)", 0,  \
            false                                                                                  \
    }
#define WEIR_BOUNDARY_FLAG                                                                         \
    {                                                                                              \
        "boundary", "B", "what one event is: message (the whole file) or line", 0, false           \
    }

/* Reads those two flags. False, having said why, if one is bad. */
bool weir_framing_flags(const weir_arguments *arguments, weir_framing *framing);

/* Starts zeroed but for the fields above the line. */
typedef struct weir_file_job {
    const weir_limits *limits;
    weir_slice base;
    weir_framing framing, default_framing;
    weir_event_writer writer;
    /* Takes one event, which lasts for the call. A failure is reported, and the job goes on. */
    weir_status (*take)(struct weir_file_job *job, weir_event *event, weir_error *error);
    /* Hears of each piece of input that was refused, after it was reported. May be NULL. */
    void (*refused)(struct weir_file_job *job, weir_slice bytes, const weir_error *error);
    /* ---- */
    weir_arena arena, scratch;
    weir_shapes shapes;
    weir_buffer output;
    weir_progress progress;
    const weir_input *input; /* The one being read. */
    uint64_t event_count;
    bool has_failed, is_output_closed;
} weir_file_job;

/* Reads the events of one input, whose framing is settled. */
void weir_file_job_read(weir_file_job *job, weir_input *input, weir_framing framing);

/* Opens each file in turn, settles its framing, and hands it to `read`. */
void weir_file_job_run(weir_file_job *job, const weir_slices *paths,
                       void (*read)(weir_file_job *job, weir_input *input, weir_framing framing));

void weir_file_job_write(weir_file_job *job, weir_slice stream, const weir_event *event);

/* Prints an error about the input at hand, and marks the job as failed. */
void weir_file_job_report(weir_file_job *job, const weir_error *error);

/* Writes what is left, frees the job, and returns the exit status. */
int weir_file_job_finish(weir_file_job *job);
