/* SPARQL property paths from an event's root. A bare `temp` is `:temp`, `a.b` is `:a/:b`, and
 * backquotes hold any other JSON field name: `Device ID`. */
#pragma once

#include "base/budget.h"
#include "rdf/graph.h"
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

weir_path *weir_path_copy(weir_arena *arena, const weir_path *path);

/* Appends a text that is the same just for paths that are the same. */
void weir_put_path(weir_buffer *out, const weir_path *path);

/* A graph to follow paths in. Start with the first three fields set. */
typedef struct {
    weir_arena *arena;
    const weir_graph *graph;
    weir_term root;
    weir_graph_index indexes[2]; /* By subject and by object; made when first needed. */
} weir_focus;

/* The distinct values, in the order they are found. Incomplete if the budget runs out. */
weir_terms weir_path_values(const weir_path *path, weir_focus *focus, weir_budget *budget);

/* The first value, or WEIR_NO_TERM; also that if `path` is NULL. */
weir_term weir_path_value(const weir_path *path, weir_focus *focus, weir_budget *budget);
