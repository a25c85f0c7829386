/* Reads a file or standard input as UTF-8, however it is packed, a piece at a time. */
#pragma once

#include "syntax/framing.h"
#include "syntax/reading.h"
#include "syntax/unpacker.h"

/* It must not move. */
typedef struct {
    const char *name;            /* For messages. */
    uint32_t line, next_line;    /* Where the last piece began, and where the next will. */
    _Atomic uint64_t bytes_read; /* Before unpacking. Another thread may look. */
    uint64_t size;               /* Before unpacking; 0 if it is not known. */
    bool has_ended;

    int descriptor;
    weir_unpacker unpacker;
    weir_buffer raw, text;
    weir_slice unpacked; /* What is left of `raw`. */
    size_t taken;
    bool is_at_end, is_drained;
    weir_error failure; /* Held back until the pieces before it have been given. */
} weir_input;

/* "-" is standard input. `encoding` may be empty. Whatever it returns, the input must be closed. */
weir_status weir_input_open(weir_input *input, const char *path, weir_slice encoding,
                            weir_error *error);
void weir_input_close(weir_input *input);

/* Settles what `framing` leaves open: by the file's name, then `defaults`, then the first bytes.
 * JSON whose first line is a whole object has the boundary `line`. */
void weir_input_frame(weir_input *input, const weir_framing *defaults, weir_framing *framing);

/* What has not been taken yet: many lines, or of a pipe those that have come, but two at least. It
 * lasts until more is read. */
weir_source weir_input_sample(weir_input *input);

/* What has not been taken yet, with all of the next piece unless that is over 4 GB. */
weir_slice weir_input_peek(weir_input *input, const weir_framing *framing);

/* Takes all of a sample that is before `rest`. */
void weir_input_skip(weir_input *input, const weir_source *rest);

/* Gives the least that can be read by itself under `framing`, with its line's end: a line, a row, a
 * packet, or all that is left, as it does if `framing` is NULL. Or else it sets `has_ended`. The
 * piece lasts until the next call. One that is over `size_max` is cut just past that, so the
 * caller's check of the size fails and memory stays bounded; only after a line does reading then go
 * on. */
weir_status weir_input_next(weir_input *input, const weir_framing *framing, uint64_t size_max,
                            weir_slice *piece, weir_error *error);

typedef struct {
    uint64_t piece_count, size; /* It ends on reaching either. */
    uint64_t piece_size_max;
    bool must_fill; /* Otherwise it also ends when more would have to be waited for. */
} weir_batching;

/* Appends pieces to `batch`, and sets the input's `line` to the first one's. */
weir_status weir_input_batch(weir_input *input, const weir_framing *framing, weir_batching batching,
                             weir_buffer *batch, weir_error *error);

/* Whether the next line may have to be waited for. */
bool weir_input_may_block(const weir_input *input);

/* Reads a whole file into `arena`. The error has the file's name in its message. */
weir_status weir_read_file(weir_arena *arena, const char *path, weir_slice *text,
                           weir_error *error);
