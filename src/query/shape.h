/* A subscription's `shape`: JSON with the variables of its `where` in it.
 *
 * "?v" or "{v}" by itself is the value, as plain JSON; within other text, {v} is its text. An item
 * of an array that has variables repeats for each solution. What stands outside the repeating items
 * is said once, so solutions that differ there make several documents, or several items. */
#pragma once

#include "query/solve.h"
#include "syntax/tree.h"

typedef struct weir_shape_template weir_shape_template;

/* It lives in `arena`. */
weir_status weir_shape_template_compile(weir_arena *arena, const weir_tree *tree,
                                        const weir_query *where,
                                        const weir_shape_template **template, weir_error *error);

/* JSON objects, in `arena`. They mean nothing if the budget has run out. */
weir_slices weir_shape_template_fill(const weir_shape_template *template, const weir_rows *rows,
                                     weir_effort effort);
