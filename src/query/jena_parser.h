/* Reads forward rules in Apache Jena's syntax. docs/rules.md lists where weir differs from Jena. */
#pragma once

#include "query/rules.h"
#include "rdf/prefixes.h"

/* Appends the settled rules of one text to `set`; they live in `arena` and point into `text`. The
 * text's own prefixes stand in front of `prefixes`, and do not outlast it. */
weir_status weir_jena_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                            weir_rule_set *set, weir_error *error);
