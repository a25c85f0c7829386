/* What the files of the evaluator share.
 *
 * There is one row, of all the query's variables. To match a pattern is to extend the row in each
 * way that the pattern allows, call `then` each time, and leave the row as it was. So a join is a
 * nested loop over indexes, and holds nothing. Each function returns false to stop all the loops
 * around it. The parser bounds the number of patterns, and so the recursion. */
#pragma once

#include "query/solve.h"

typedef struct {
    weir_evaluation evaluation; /* First, so that EXISTS leads back here. */
    weir_solving *solving;
    weir_term *row;
    uint8_t *fixed; /* By variable: above 0 if it stands for a constant, which no group may hide. */
    weir_view *graph;
    uint64_t graph_visit, graph_visit_count; /* Tells that graph from the others. */
    weir_table tables;
    const weir_selection *traced; /* The one whose rows have whereabouts; or NULL. */
} weir_solver;

typedef struct {
    bool (*run)(void *context);
    void *context;
} weir_then;

static inline weir_effort weir_solver_effort(const weir_solver *solver)
{
    return (weir_effort){&solver->solving->scratch, solver->solving->budget};
}

static inline weir_term weir_spot_value(const weir_solver *solver, weir_spot spot)
{
    return spot.term ? spot.term : solver->row[spot.variable];
}

/* ---- matching.c */

bool weir_match(weir_solver *solver, const weir_pattern *pattern, weir_then then);
bool weir_match_exists(weir_evaluation *evaluation, const weir_pattern *exists);
bool weir_solver_test(weir_solver *solver, const weir_expression *expression);

/* ---- leaves.c */

/* Goes on if the variables have these values, or can be given them. An absent value is no claim. */
bool weir_match_values(weir_solver *solver, const weir_variable *variables, const weir_term *values,
                       size_t count, weir_then then);
bool weir_match_triple(weir_solver *solver, const weir_pattern *pattern, weir_then then);
bool weir_match_path(weir_solver *solver, const weir_pattern *pattern, weir_then then);

/* For VALUES and subqueries. */
bool weir_match_table(weir_solver *solver, const weir_pattern *pattern, weir_then then);

/* ---- join_order.c */

/* A triple pattern with the values that the row has now. */
weir_quad weir_solver_triple(const weir_solver *solver, const weir_pattern *pattern);

/* Of the parts that can be joined in any order from the first on, moves the one with the fewest
 * matches to the front. */
void weir_choose_next(weir_solver *solver, const weir_pattern **parts, size_t count);

/* The rarest triple that a graph must have for a GRAPH pattern to match in it. */
weir_quad weir_choose_hint(weir_solver *solver, const weir_pattern *graph);

static inline weir_dataset *weir_dataset_for(const weir_solver *solver, const weir_pattern *graph)
{
    return graph->graph.is_window ? solver->solving->windows : solver->solving->dataset;
}

/* ---- selection.c, grouping.c */

/* A copy that outlasts the scratch arena, followed by `spare` zeroed bytes. */
weir_term *weir_row_keep(weir_arena *arena, const weir_term *row, size_t width, size_t spare);

weir_rows weir_select(weir_solver *solver, const weir_selection *selection);

/* Matches once for each group, with its keys and aggregates. */
bool weir_match_groups(weir_solver *solver, const weir_selection *selection, weir_then then);
