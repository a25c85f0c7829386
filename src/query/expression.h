/* SPARQL expressions, and their evaluation over a row of values. */
#pragma once

#include "knowledge/schema.h"
#include "query/path.h"
#include "query/regex.h"

typedef enum {
    WEIR_EXPRESSION_CONSTANT,
    WEIR_EXPRESSION_SLOT, /* A value from the row. */
    WEIR_EXPRESSION_OR,
    WEIR_EXPRESSION_AND,
    WEIR_EXPRESSION_NOT,
    WEIR_EXPRESSION_COMPARE,
    WEIR_EXPRESSION_SAME_TERM,
    WEIR_EXPRESSION_ARITHMETIC,
    WEIR_EXPRESSION_BOUND,
    WEIR_EXPRESSION_IF,
    WEIR_EXPRESSION_COALESCE,
    WEIR_EXPRESSION_CALL,
    WEIR_EXPRESSION_EXISTS,
} weir_expression_kind;

/* A comparison is the set of outcomes for which it is true. */
enum { WEIR_IF_LESS = 1, WEIR_IF_EQUAL = 2, WEIR_IF_GREATER = 4, WEIR_IF_DIFFERENT = 8 };

typedef struct weir_expression {
    weir_expression_kind kind;
    unsigned detail; /* The slot, the comparison or the weir_operation. */
    /* A constant's value. For a slot whose path is one IRI, that IRI: in `t:sensor = t:gps`, the
     * side that has no value stands for itself, provided that the other side's value is an IRI. */
    weir_term term;
    /* A slot has one, to use when it has no value, if it was written `a/b`: the quotient. */
    WEIR_VECTOR(struct weir_expression *) arguments;
    const struct weir_function *function;
    union {
        const weir_regex *regex; /* Compiled ahead, for a call whose pattern is constant. */
        const struct weir_pattern *pattern; /* Of EXISTS. */
    };
} weir_expression;

typedef struct weir_evaluation {
    weir_arena *arena;
    weir_budget *budget;
    const weir_term *row; /* By slot; WEIR_NO_TERM where there is no value. */
    weir_time now;
    weir_slice base;
    weir_schema *schema; /* By which two names may be equal. May be NULL. */
    uint64_t seed;       /* What RAND, UUID and BNODE draw on. */
    uint64_t draw_count, solution_count;
    bool is_standard; /* Otherwise numbers and times in quotes are read as what they spell. */
    bool (*exists)(struct weir_evaluation *evaluation, const struct weir_pattern *pattern);
    bool mismatched; /* Set when a value was of the wrong type for what was done with it. */
} weir_evaluation;

/* The value, or WEIR_NO_TERM for SPARQL's "error". */
weir_term weir_evaluate(const weir_expression *expression, weir_evaluation *evaluation);

/* Whether its effective boolean value is true. */
bool weir_evaluate_truth(const weir_expression *expression, weir_evaluation *evaluation);

static inline bool weir_evaluation_are_same(const weir_evaluation *evaluation, weir_term a,
                                            weir_term b)
{
    return a == b ||
           weir_schema_are_same(evaluation->schema,
                                (weir_effort){evaluation->arena, evaluation->budget}, a, b);
}

/* The order of ORDER BY, which is a total one: negative, zero or positive. */
int weir_term_sort_order(weir_term a, weir_term b);

/* The xsd:dateTime that a comparison with a time takes this term for, or WEIR_NO_TERM. */
weir_term weir_term_as_time(weir_arena *arena, weir_term term);
