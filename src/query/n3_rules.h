/* Reads N3 rules, `{ ... } => { ... }`. A plain triple beside them is a fact that all can use. */
#pragma once

#include "query/rules.h"

/* See weir_rules_parse. */
weir_status weir_n3_rules_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                                weir_rule_set *set, weir_error *error);
