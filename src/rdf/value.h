/* What literals mean: `1`, `01` and `1.0` are three terms and one value. */
#pragma once

#include "rdf/number.h"

/* The date or time in a well-formed xsd:dateTime, xsd:date or xsd:time. */
bool weir_value_civil(weir_term term, weir_civil *civil);

/* The truth in a well-formed xsd:boolean. */
bool weir_value_boolean(weir_term term, bool *truth);

/* False for a literal of a known datatype whose spelling that datatype does not allow. */
bool weir_value_is_well_formed(weir_term term);

weir_order weir_value_compare_slowly(weir_term a, weir_term b);

/* Orders two numbers, two instants, two times of day or two booleans. Any other pair is
 * WEIR_UNORDERED. A time without a zone counts as UTC. */
static inline weir_order weir_value_compare(weir_term a, weir_term b)
{
    if (weir_term_tag(a) == WEIR_TAG_INTEGER && weir_term_tag(b) == WEIR_TAG_INTEGER) {
        return (weir_order)(((int64_t)a > (int64_t)b) - ((int64_t)a < (int64_t)b));
    }
    return weir_value_compare_slowly(a, b);
}

/* The same term, or the same value. */
static inline bool weir_value_equal(weir_term a, weir_term b)
{
    return weir_term_equal(a, b) || weir_value_compare(a, b) == WEIR_EQUAL;
}

/* Places a value on the real line, for indexes: if a <= b then place(a) <= place(b). Returns
 * false for NaN and for terms that weir_value_compare does not order. */
bool weir_value_place(weir_term term, double *place);

/* One bit, which tells apart resources, strings, numbers, booleans and other literals. */
unsigned weir_value_sort(weir_term term);

uint64_t weir_value_hash_slowly(weir_term term);

/* The same for any two terms that are weir_value_equal. */
__attribute__((always_inline)) static inline uint64_t weir_value_hash(weir_term term)
{
    if (term && !weir_term_is_inline(term) && weir_term_node(term)->family == WEIR_FAMILY_NONE) {
        return weir_term_node(term)->hash;
    }
    if (weir_term_tag(term) == WEIR_TAG_INTEGER) {
        return weir_hash_real((double)((int64_t)term >> 3));
    }
    return weir_value_hash_slowly(term);
}

weir_term weir_value_calculate_slowly(weir_arena *arena, weir_operation operation, weir_term a,
                                      weir_term b);

/* The result of an operation on two numbers; WEIR_NO_TERM if either is none, or it fails. */
static inline weir_term weir_value_calculate(weir_arena *arena, weir_operation operation,
                                             weir_term a, weir_term b)
{
    if (weir_term_tag(a) == WEIR_TAG_INTEGER && weir_term_tag(b) == WEIR_TAG_INTEGER &&
        operation <= WEIR_MULTIPLY) {
        const int64_t x = (int64_t)a >> 3;
        const int64_t y = (int64_t)b >> 3;
        int64_t result = operation == WEIR_ADD ? x + y : x - y;
        const bool overflows = operation == WEIR_MULTIPLY && __builtin_mul_overflow(x, y, &result);
        if (!overflows && weir_term_integer(result)) return weir_term_integer(result);
    }
    return weir_value_calculate_slowly(arena, operation, a, b);
}

/* An event's time from ISO 8601, or from seconds, milliseconds, microseconds or nanoseconds since
 * 1970, told apart by magnitude. */
bool weir_value_time(weir_term term, weir_time *time);
