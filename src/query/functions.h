/* SPARQL's functions and casts: those that take the values of all their arguments. */
#pragma once

#include "query/expression.h"

typedef struct {
    weir_evaluation *evaluation;
    const weir_term *arguments;
    size_t count;
    int detail;              /* The function's. */
    const weir_regex *regex; /* The expression's. */
} weir_application;

typedef struct weir_function {
    const char *name; /* A keyword, or the IRI of a cast. NULL ends a table. */
    uint8_t least, most;
    weir_term (*apply)(const weir_application *call); /* WEIR_NO_TERM for an error. */
    int detail;                                       /* Tells apart those that share `apply`. */
    uint8_t flags_at; /* If argument 1 is a regular expression, the index of its flags. */
} weir_function;

/* NULL if there is none. Case does not count. */
const weir_function *weir_function_named(weir_slice name);
void weir_functions_offer(weir_suggestion *suggestion);

bool weir_function_takes_a_number(const weir_function *function);

/* Whether it may give another value each time. */
bool weir_function_is_erratic(const weir_function *function);

/* What is wrong with the constant arguments of a call to a GeoSPARQL function; NULL if nothing is,
 * or if it is to another. */
const char *weir_geo_call_fault(weir_arena *arena, const weir_expression *call);

extern const weir_function weir_value_functions[], weir_string_functions[],
    weir_generating_functions[], weir_geo_functions[];
