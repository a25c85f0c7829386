/* Reads a file or standard input, gzipped or not, a line or a whole at a time. */
#pragma once

#include <zlib.h>

#include "base/buffer.h"
#include "syntax/format.h"

typedef struct {
    const char *name;          /* For messages. */
    uint32_t line;             /* Of the last piece that was read. */
    uint64_t bytes_read, size; /* Before unzipping. The size is 0 if it is not known. */
    bool has_ended;

    int descriptor;
    weir_buffer raw, text;
    size_t taken;
    bool is_gzip, is_mid_stream, is_drained;
    z_stream inflater;
} weir_input;

/* "-" is standard input. Whatever it returns, the input must be closed. */
weir_status weir_input_open(weir_input *input, const char *path, weir_error *error);
void weir_input_close(weir_input *input);

/* Settles what `framing` leaves open: by the file's name, then `defaults`, then the first bytes.
 * JSON whose first line is a whole object has the boundary `line`. */
weir_status weir_input_frame(weir_input *input, weir_framing defaults, weir_framing *framing,
                             weir_error *error);

/* Gives the next line without its end, or all that is left; or else sets `has_ended`. The piece
 * lasts until the next call. One that is over `size_max` is cut just past that, and the rest of it
 * is passed over, so the caller's check of the size fails and memory stays bounded. */
weir_status weir_input_next(weir_input *input, weir_boundary boundary, uint64_t size_max,
                            weir_slice *piece, weir_error *error);

/* Whether the next line may have to be waited for. */
bool weir_input_may_block(const weir_input *input);

/* Reads a whole file into `arena`. The error has the file's name in its message. */
weir_status weir_read_file(weir_arena *arena, const char *path, weir_slice *text,
                           weir_error *error);
