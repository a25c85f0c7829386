/* CSV as people save it. A survey of its start finds the separator, the header, and how numbers and
 * dates are written; then each row is a record. What could be read in two ways is an error that
 * names the option which settles it. */
#pragma once

#include "syntax/csv_rows.h"
#include "syntax/framing.h"

typedef struct {
    weir_slice name;
    /* In the rows that were surveyed. */
    bool has_numbers, has_dates;
    bool has_counts;  /* Numbers that cannot be dates. */
    bool has_codes;   /* Many such as 007, ab12 or 1.2.3, among which 1,2 and 12e3 are codes too. */
    int code_balance; /* Each code counts for three numbers. */
    unsigned decimals; /* The marks that its numbers have shown, as bits. */
} weir_column;

enum { WEIR_DECIMAL_POINT = 1, WEIR_DECIMAL_COMMA = 2 };

typedef struct {
    weir_framing
        framing; /* With `separator`, and as far as the survey tells `decimal` and `dates`. */
    WEIR_VECTOR(weir_column) columns;
    weir_slice header; /* Its row as it was written; empty if `columns` gave the names. */
    weir_slice first_title;
    size_t title_count; /* Rows above the header. */
    unsigned decimals;  /* Those of all its columns. */
} weir_csv;

/* Surveys the rows in `source`, and moves it past the header and any title above that. The result
 * is in `arena`, and does not point into the source. */
weir_status weir_csv_survey(weir_arena *arena, const weir_framing *framing, weir_source *source,
                            weir_csv *csv, weir_error *error);

/* Appends an event for each row in `source`, but for blank ones and repeats of the header. */
weir_status weir_csv_read(weir_reading *reading, const weir_csv *csv, weir_source *source,
                          weir_events *events);

void weir_csv_ignore_titles(weir_reading *reading, const weir_csv *csv);

/* Whether the row has just the columns' names. */
bool weir_csv_is_header(const weir_csv *csv, const weir_row *row);
