/* Writes the answers of SELECT and ASK. */
#pragma once

#include "query/solve.h"

typedef enum {
    WEIR_RESULTS_JSON,
    WEIR_RESULTS_XML,
    WEIR_RESULTS_CSV,
    WEIR_RESULTS_TSV,
    WEIR_RESULTS_FORMAT_COUNT,
} weir_results_format;

/* Each gives WEIR_RESULTS_FORMAT_COUNT if there is none. The type has no parameters. */
weir_results_format weir_results_format_named(weir_slice name);
weir_results_format weir_results_format_of_media_type(weir_slice type);
const char *weir_results_media_type(weir_results_format format);

/* Fails with WEIR_UNSUPPORTED for text that XML cannot hold. Stops short if the budget runs out. */
weir_status weir_results_write(weir_buffer *out, weir_results_format format,
                               const weir_query *query, const weir_rows *rows, weir_budget *budget,
                               weir_error *error);

/* The rows as a JSON array, as they stand in the JSON format. */
void weir_put_bindings(weir_buffer *out, weir_slices names, const weir_rows *rows,
                       weir_budget *budget);

/* A term as plain JSON: a number, true or false, null if it is absent, or else its text. */
void weir_put_plain_json(weir_buffer *out, weir_term term);
