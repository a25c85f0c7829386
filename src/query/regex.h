/* Regular expressions, on PCRE2, whose matching draws on a work budget. */
#pragma once

#include "base/arena.h"
#include "base/budget.h"
#include "base/error.h"

typedef struct weir_regex weir_regex;

enum { WEIR_REGEX_GROUPS_MAX = 64 };

typedef struct {
    weir_slice groups[WEIR_REGEX_GROUPS_MAX]; /* 0 is the match. One that took no part is empty. */
    size_t group_count;
} weir_regex_match;

/* `flags` are SPARQL's: s, m, i, x and q. With `whole`, only all of a text can match, and \w is
 * ASCII, as in Jena's rules. The result lives in `arena`; it is NULL after an error, which has no
 * position. */
const weir_regex *weir_regex_compile(weir_arena *arena, weir_slice pattern, weir_slice flags,
                                     bool whole, weir_error *error);

/* The same for a pattern that is known only in use, which draws on a budget. NULL if either fails.
 */
const weir_regex *weir_regex_compile_in_use(weir_arena *arena, weir_slice pattern, weir_slice flags,
                                            bool whole, weir_budget *budget);

/* Finds the first match at or after `offset`. Also false if the budget runs out. */
bool weir_regex_find(const weir_regex *regex, weir_slice text, size_t offset, weir_budget *budget,
                     weir_regex_match *match);
