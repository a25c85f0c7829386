/* The parts of a config that name no file, which a backtest takes too. */
#pragma once

#include "base/limits.h"
#include "rdf/prefixes.h"
#include "syntax/tree.h"

/* All that a config may have at its top. */
#define WEIR_CONFIG_FIELDS                                                                         \
    "name listen data retain limits auto_create prefixes contexts knowledge streams "              \
    "subscriptions reasoners sources sinks peers cluster tls access"

/* Each leaves as it was what `map` does not have. That may be NULL, and must outlive the prefixes.
 */
weir_status weir_read_prefixes(weir_prefixes *prefixes, const weir_tree *map, weir_error *error);
weir_status weir_read_retention(weir_limits *limits, const weir_tree *map, weir_error *error);
weir_status weir_read_limits(weir_limits *limits, const weir_tree *map, weir_error *error);
