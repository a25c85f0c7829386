/* XML Schema numbers. Integers and decimals are exact, up to 38 digits. */
#pragma once

#include "rdf/term.h"

typedef struct {
    __int128_t digits; /* An exact number is digits / 10^scale. */
    double real;       /* A float or a double. */
    int scale;
    weir_family family;
} weir_number;

static inline bool weir_family_is_numeric(weir_family family)
{
    return family >= WEIR_FAMILY_INTEGER && family <= WEIR_FAMILY_DOUBLE;
}

static inline bool weir_number_is_exact(const weir_number *number)
{
    return number->family <= WEIR_FAMILY_DECIMAL;
}

/* False unless `term` is a well-formed number. One of more than 38 digits is read as a double. */
bool weir_number_of(weir_term term, weir_number *number);

/* Whether weir_number_of would give a float or a double. */
static inline bool weir_term_is_inexact(weir_term term)
{
    weir_number number;
    return term && !weir_term_is_inline(term) && weir_term_node(term)->family &&
           weir_number_of(term, &number) && !weir_number_is_exact(&number);
}

/* weir_number_of for a lexical form of a numeric family. */
bool weir_number_parse(weir_slice text, weir_family family, weir_number *number);

/* The canonical literal. */
weir_term weir_number_term(weir_arena *arena, const weir_number *number);

/* The nearest double. */
double weir_number_to_double(const weir_number *number);

typedef enum { WEIR_LESS = -1, WEIR_EQUAL, WEIR_GREATER, WEIR_UNORDERED } weir_order;

/* Exact numbers compare exactly; with a float or a double, as doubles. NaN is unordered. */
weir_order weir_number_compare(const weir_number *a, const weir_number *b);

typedef enum {
    WEIR_ADD,
    WEIR_SUBTRACT,
    WEIR_MULTIPLY,
    WEIR_DIVIDE,       /* SPARQL's: 7 / 2 is 3.5. A quotient is rounded at 18 places or more. */
    WEIR_DIVIDE_WHOLE, /* Jena's: the same, but two integers give an integer, cut towards zero. */
} weir_operation;

/* A result that would need more than 38 digits loses places after the point. False if its whole
 * part alone needs more, or an exact divisor is zero. */
bool weir_number_calculate(weir_operation operation, weir_number a, weir_number b,
                           weir_number *result);

typedef enum { WEIR_FLOOR, WEIR_CEILING, WEIR_HALF_UP, WEIR_TOWARDS_ZERO } weir_rounding;

/* A whole number of the same family. */
weir_number weir_number_round(weir_number number, weir_rounding rounding);
