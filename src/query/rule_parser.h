/* Reads rules in whichever syntax they are written: Jena's, or N3. */
#pragma once

#include "query/rules.h"

/* Appends the rules of one text to `set`. They live in `arena` and point into `text`. */
weir_status weir_rules_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                             weir_rule_set *set, weir_error *error);
