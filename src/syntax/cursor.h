/* Cursors as text. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A place in one broker's log: just after the event with this sequence number. */
typedef struct {
    uint64_t broker, sequence;
} weir_cursor;

void weir_put_cursor(weir_buffer *out, weir_cursor cursor);

/* Gives the sequence number in a cursor. Fails for text that is none, or is another broker's. */
weir_status weir_cursor_parse(weir_slice text, uint64_t broker, uint64_t *sequence,
                              weir_error *error);
