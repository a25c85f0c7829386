/* N3's builtins, as calls of the rule engine. */
#pragma once

#include "query/rules.h"

#define WEIR_N3_BUILTINS "http://www.w3.org/2000/10/swap/"

typedef struct {
    weir_builtin builtin;
    /* How many terms its subject has. Unless that is 1 to 1, the subject is a list of them. */
    uint8_t least, most;
    /* For WEIR_BUILTIN_EXPRESSION, the SPARQL, in which $1, $2... are those terms and then the
     * object. */
    const char *expression;
} weir_n3_builtin;

/* The builtin with this IRI, or NULL. An error has no position. */
const weir_n3_builtin *weir_n3_builtin_find(weir_slice iri, weir_error *error);

/* Completes a call that has the subject's terms and the object as its arguments. */
weir_status weir_n3_call_compile(weir_arena *arena, const weir_n3_builtin *builtin, weir_call *call,
                                 weir_error *error);
