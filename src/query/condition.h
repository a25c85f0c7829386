/* A subscription's `if`: a SPARQL expression in which a path from the root stands for its value. */
#pragma once

#include "query/expression.h"

/* Where a path starts. In `if` it is always the root; the others are for indexing a `where`. */
typedef enum {
    WEIR_FROM_ROOT,
    WEIR_FROM_ANY_SUBJECT, /* The path is one step. */
    WEIR_FROM_ANY_OBJECT,  /* Likewise, taken backwards. */
    WEIR_FROM_ROOT_IN_KNOWLEDGE,
    WEIR_FROM_TWIN_IN_KNOWLEDGE,
} weir_path_start;

typedef struct {
    weir_slice identity; /* See weir_put_path. */
    const weir_path *path;
    weir_path_start start;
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
