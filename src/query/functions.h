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

extern const weir_function weir_value_functions[], weir_string_functions[];
