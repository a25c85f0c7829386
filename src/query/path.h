/* SPARQL property paths from an event's root. A bare `temp` is `:temp`, `a.b` is `:a/:b`, and
 * backquotes hold any other JSON field name: `Device ID`. */
#pragma once

#include "knowledge/view.h"
#include "syntax/scanner.h"

typedef enum {
    WEIR_PATH_STEP,
    WEIR_PATH_OTHER_THAN, /* One step by any predicate but the `parts`, which are steps. */
    WEIR_PATH_INVERSE,
    WEIR_PATH_SEQUENCE,
    WEIR_PATH_ALTERNATIVE,
    WEIR_PATH_ZERO_OR_ONE,
    WEIR_PATH_ZERO_OR_MORE,
    WEIR_PATH_ONE_OR_MORE,
} weir_path_kind;

typedef struct weir_path {
    weir_path_kind kind;
    weir_term predicate;
    WEIR_VECTOR(struct weir_path *) parts;
} weir_path;

/* Parses a text that is one path. The path lives in `arena`. */
weir_status weir_path_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                            const weir_path **path, weir_error *error);

/* Reads a path within an expression, where it has no spaces or brackets, and `*` or `+` before an
 * operand is arithmetic. With `one_step`, stops before a `/`. NULL after an error. */
weir_path *weir_path_scan(weir_scanner *scanner, bool one_step);

/* Reads a path as a query has it, with no short forms. NULL after an error. */
weir_path *weir_path_scan_standard(weir_scanner *scanner);

/* Whether a step, or a WEIR_PATH_OTHER_THAN, may go by this predicate. */
bool weir_path_allows(const weir_path *step, weir_term predicate);

weir_path *weir_path_copy(weir_arena *arena, const weir_path *path);

/* Appends a text that is the same just for paths that are the same. */
void weir_put_path(weir_buffer *out, const weir_path *path);

/* A graph to follow paths in. Start with the first three fields set. */
typedef struct {
    weir_arena *arena;
    const weir_graph *graph;
    weir_term root;
    weir_view *view;             /* If it is set, paths are followed in this instead. */
    weir_graph_index indexes[2]; /* By subject and by object; made when first needed. */
} weir_focus;

/* The distinct values, in the order they are found. Incomplete if the budget runs out. */
weir_terms weir_path_values(const weir_path *path, weir_focus *focus, weir_budget *budget);

/* The same in any graph, from any node, and perhaps against the path's direction. */
weir_terms weir_path_reach(const weir_path *path, weir_view *graph, weir_effort effort,
                           weir_term start, bool backwards);

/* The first value, or WEIR_NO_TERM; also that if `path` is NULL. */
weir_term weir_path_value(const weir_path *path, weir_focus *focus, weir_budget *budget);
