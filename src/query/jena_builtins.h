/* The builtins of Jena's rule syntax, by name. */
#pragma once

#include "query/rules.h"

/* The builtin that may be called in a head or a body. NULL after an error, which has no position.
 */
const weir_builtin *weir_jena_builtin(weir_slice name, bool in_head, weir_error *error);

/* The rules that `@include <RDFS>` stands for, in Jena's syntax. */
extern const char weir_jena_rdfs_rules[];
