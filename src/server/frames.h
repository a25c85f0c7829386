/* Server-sent events as they were last written, so that a stream's many followers read, decode and
 * write each event once between them. A committed event never changes, so nothing goes stale. */
#pragma once

#include "base/buffer.h"
#include "syntax/format.h"

typedef struct {
    uint64_t sequence, stream;
    weir_format format;
} weir_frame_name;

/* Starts zeroed. It takes 5 MB once it is used. */
typedef struct {
    struct weir_frame *frames;
    char *ring;
    uint64_t written; /* Bytes, ever. The ring has the last of them. */
} weir_frames;

/* Empty if it does not have it. It lasts until the next is kept. */
weir_slice weir_frames_find(const weir_frames *frames, weir_frame_name name);

/* In place of the oldest. A large one is not kept. */
void weir_frames_keep(weir_frames *frames, weir_frame_name name, weir_slice text);
void weir_frames_free(weir_frames *frames);
