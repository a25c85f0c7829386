/* Cuts CSV into rows and cells: RFC 4180, with any line ending, and spaces round a cell. */
#pragma once

#include "syntax/reading.h"

typedef struct {
    weir_slice text; /* Without its quotes, or else without the spaces round it. */
    const char *start;
} weir_cell;

typedef struct {
    WEIR_VECTOR(weir_cell) cells;
    size_t filled_count; /* Cells that are not empty. */
    size_t width;        /* Up to the last of those. */
    weir_slice bytes;    /* Without the line's end. */
    weir_position position;
} weir_row;

enum { WEIR_COLUMNS_MAX = 16384 };

/* Reads the next row into `row`, whose cells it reuses. After an error the source is at its end. */
weir_status weir_row_read(weir_arena *arena, weir_source *source, char separator, weir_row *row,
                          weir_error *error);

/* The length of the first row with its line's end, or 0 if `text` does not have all of it. */
size_t weir_row_length(weir_slice text, char separator);

weir_position weir_cell_position(const weir_row *row, size_t column);
