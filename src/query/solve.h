/* Runs a query over a dataset. */
#pragma once

#include "query/algebra.h"

/* Starts zeroed but for the fields above the line. */
typedef struct {
    weir_arena *arena; /* For the answer, and all else that must be kept until it is complete. */
    weir_budget *budget;
    weir_dataset *dataset;
    weir_dataset *windows; /* NULL unless the query has some. */
    weir_schema *schema;   /* That of the dataset, if it has one. */
    weir_term root, twin;  /* For a `where`. */
    weir_time now;
    uint64_t seed;
    bool is_standard; /* See weir_evaluation. */
    /* The default graph is a bag. Each row of a `where` ends with one more term, its whereabouts
     * there, and rows that differ only in that are all kept. */
    bool is_over_bag;
    /* ---- */
    weir_arena scratch; /* Empty between calls. */
    uint64_t blank_count;
    bool mismatched;
} weir_solving;

/* Each row has a term, or WEIR_NO_TERM, for each column. */
typedef WEIR_VECTOR(const weir_term *) weir_rows;

/* The rows may point into the dataset and the query. They mean nothing if the budget has run out.
 */
weir_rows weir_solve(const weir_query *query, weir_solving *solving);

/* Fails if the budget has run out other than by its renewal, which says why itself. */
weir_status weir_solving_check(const weir_solving *solving, weir_error *error);

/* A set of rows of one width. Starts zeroed but for the width. */
typedef struct {
    size_t width;
    weir_table table;
} weir_row_set;

/* The member that starts with the same `width` terms, or NULL. */
const weir_term *weir_row_set_find(const weir_row_set *set, const weir_term *row);
void weir_row_set_add(weir_arena *arena, weir_row_set *set, const weir_term *row);

/* Puts rows in an order that depends only on what is in them. */
void weir_rows_sort(weir_rows *rows, size_t width);

/* For those from a bag: by their whereabouts first. */
void weir_rows_sort_as_found(weir_rows *rows, size_t width);

/* The quads of a template for each row, each once. One that lacks a value, or is not RDF, is left
 * out. */
weir_graph weir_instantiate(const weir_quad_templates *template, const weir_rows *rows,
                            weir_solving *solving);

/* The graph that a CONSTRUCT or a DESCRIBE makes of its rows. */
weir_graph weir_answer_graph(const weir_query *query, const weir_rows *rows, weir_solving *solving);
