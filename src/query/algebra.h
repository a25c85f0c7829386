/* SPARQL queries and updates as they are run. They live in the arena that they were parsed into. */
#pragma once

#include "knowledge/draft.h"
#include "query/expression.h"

/* An index into a row. Each subquery has its own, and a blank node in a pattern is one too. */
typedef unsigned weir_variable;
typedef WEIR_VECTOR(weir_variable) weir_variables;

enum { WEIR_VARIABLES_MAX = 1024, WEIR_NO_VARIABLE = WEIR_VARIABLES_MAX };

/* In a subscription's `where`, these two are bound from the start, in subqueries too. */
enum { WEIR_ROOT_VARIABLE, WEIR_TWIN_VARIABLE };

/* A term, or else a variable. */
typedef struct {
    weir_term term;
    weir_variable variable;
} weir_spot;

#define WEIR_NO_SPOT ((weir_spot){WEIR_NO_TERM, WEIR_NO_VARIABLE})

static inline bool weir_spot_is_absent(weir_spot spot)
{
    return !spot.term && spot.variable == WEIR_NO_VARIABLE;
}

/* A FILTER. It can be tried as soon as the variables that it needs have values, unless `is_late`.
 */
typedef struct {
    const weir_expression *expression;
    weir_variables needs;
    bool is_late;
} weir_test;

typedef WEIR_VECTOR(weir_test) weir_tests;

typedef struct {
    const weir_expression *expression;
    weir_variable variable; /* May be WEIR_NO_VARIABLE in GROUP BY. */
} weir_assignment;

typedef WEIR_VECTOR(weir_assignment) weir_assignments;

typedef enum {
    /* These are joined, in any order. */
    WEIR_PATTERN_TRIPLE,
    WEIR_PATTERN_PATH,
    WEIR_PATTERN_GROUP,
    WEIR_PATTERN_UNION,
    WEIR_PATTERN_GRAPH,
    WEIR_PATTERN_VALUES,
    WEIR_PATTERN_SELECT,
    /* These work on what comes before them in their group. */
    WEIR_PATTERN_OPTIONAL,
    WEIR_PATTERN_MINUS,
    WEIR_PATTERN_BIND,
    /* This stands in an expression. */
    WEIR_PATTERN_EXISTS,
} weir_pattern_kind;

typedef struct weir_pattern weir_pattern;
typedef WEIR_VECTOR(weir_pattern *) weir_patterns;

struct weir_pattern {
    weir_pattern_kind kind;
    weir_pattern *inner; /* Of GRAPH, OPTIONAL, MINUS and EXISTS: a group. */
    union {
        struct {
            weir_spot at[3];
            /* A path is one with `?`, `*` or `+`. A triple has one only to say which predicates its
             * own may not be: the rest are taken apart into triples and unions. */
            const weir_path *path;
        } triple;
        struct { /* Also of a union, which has only parts, and of OPTIONAL, which has only tests. */
            weir_patterns parts;
            weir_tests tests;
            /* Values from outside narrow the search, but must not be seen for these variables,
             * which its tests and its later parts use before it is sure to have bound them. */
            weir_variables hidden;
        } group;
        struct {
            weir_spot name;
            bool is_window;
        } graph;
        struct { /* Of MINUS: those it may bind, and those it must. Of EXISTS: all that it names. */
            weir_variables possible, certain;
        } variables;
        struct {
            weir_variables columns;
            weir_terms cells;
            size_t row_count;
        } values;
        struct {
            const struct weir_selection *selection;
            weir_variables columns; /* Outside it. */
        } select;
        weir_assignment bind;
    };
};

typedef enum {
    WEIR_AGGREGATE_COUNT,
    WEIR_AGGREGATE_SUM,
    WEIR_AGGREGATE_AVG,
    WEIR_AGGREGATE_MIN,
    WEIR_AGGREGATE_MAX,
    WEIR_AGGREGATE_SAMPLE,
    WEIR_AGGREGATE_GROUP_CONCAT,
} weir_aggregate_kind;

typedef struct {
    weir_aggregate_kind kind;
    bool is_distinct;
    const weir_expression *expression; /* NULL for `*`. */
    weir_slice separator;
    weir_variable variable; /* Where the expressions that use it find its value. */
} weir_aggregate;

typedef struct {
    const weir_expression *expression;
    bool is_descending;
} weir_sort_key;

/* A pattern, and what is done with its solutions, in the order that it is done. */
typedef struct weir_selection {
    weir_pattern *where;
    weir_variables visible; /* Those that `*` stands for. */
    bool is_grouped;
    weir_assignments keys;
    WEIR_VECTOR(weir_aggregate) aggregates;
    WEIR_VECTOR(const weir_expression *) having;
    const weir_pattern *values; /* A VALUES clause after groups; may be NULL. */
    weir_assignments assignments;
    WEIR_VECTOR(weir_sort_key) order;
    weir_variables columns;
    weir_slices names; /* Of the columns. */
    bool is_distinct;
    uint64_t offset, limit;
} weir_selection;

/* Its variables are the columns of a selection, and a blank node is a new one for each row. */
typedef struct {
    weir_spot at[4];
} weir_quad_template;

typedef WEIR_VECTOR(weir_quad_template) weir_quad_templates;

/* RSP-QL's. Time is in microseconds. */
typedef struct {
    weir_term name;
    weir_slice stream;
    weir_position position; /* Of the stream's name. */
    bool is_counted, is_used;
    int64_t range, step;
} weir_query_window;

typedef enum { WEIR_SELECT, WEIR_ASK, WEIR_CONSTRUCT, WEIR_DESCRIBE } weir_query_form;
typedef enum { WEIR_RSTREAM, WEIR_ISTREAM, WEIR_DSTREAM } weir_stream_operator;

typedef struct {
    weir_query_form form;
    weir_stream_operator stream_operator;
    weir_selection selection;
    weir_quad_templates template; /* DESCRIBE has its resources as the subjects. */
    weir_graph_choice graphs;
    WEIR_VECTOR(weir_query_window) windows;
    weir_slice base;
    unsigned variable_count;
    unsigned shown_count; /* Of a `where`: the columns but for ?root and ?twin, if it lacks them. */
    bool has_event, reads_graphs;
    weir_term unknown_function; /* One that it calls, which can only give errors. */
} weir_query;

typedef enum {
    WEIR_OPERATION_MODIFY, /* Every form of INSERT and DELETE. */
    WEIR_OPERATION_CLEAR,  /* Also DROP, since an empty graph is no graph. */
    WEIR_OPERATION_ADD,
    WEIR_OPERATION_COPY,
    WEIR_OPERATION_MOVE,
} weir_update_kind;

typedef struct {
    weir_update_kind kind;
    weir_position position;
    bool is_silent;
    weir_query *where; /* NULL for data. */
    weir_quad_templates deleted, inserted;
    /* `to` is also the graph of WITH or CLEAR. Without one, CLEAR clears the named graphs. */
    weir_term from, to;
    bool clears_default;
} weir_update_operation;

typedef WEIR_VECTOR(weir_update_operation) weir_update;
