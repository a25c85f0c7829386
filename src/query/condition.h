/* A subscription's `if`: a SPARQL expression in which a path from the root stands for its value. */
#pragma once

#include "query/expression.h"

typedef struct {
    weir_slice identity; /* See weir_put_path. */
    const weir_path *path;
} weir_slot;

typedef struct {
    const weir_expression *expression;
    WEIR_VECTOR(weir_slot) slots; /* One for each distinct path. */
} weir_condition;

/* The condition lives in `arena`. A literal that its datatype does not allow is an error. */
weir_status weir_condition_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                                 weir_condition *condition, weir_error *error);

/* Whether it is true for some choice of one value for each path. Sets the evaluation's row. */
bool weir_condition_holds(const weir_condition *condition, weir_focus *focus,
                          weir_evaluation *evaluation);
