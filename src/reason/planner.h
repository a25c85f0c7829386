/* Orders the joins and tests of one rule. */
#pragma once

#include "reason/program.h"

/* Fills in the steps of a plan whose rule is set, starting with the pattern `first`, if the rule
 * has any. `patterns` are the rule's, with their constants interned. */
void weir_plan_steps(weir_arena *arena, weir_plan *plan, const weir_rule_patterns *patterns,
                     size_t first);
