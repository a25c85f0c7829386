/* What a cluster cannot do right, and so refuses. */
#pragma once

#include "engine/defining.h"

/* The error names the definition and the field. */
weir_status weir_check_fit_for_cluster(const weir_catalog *catalog, const weir_defining *defining,
                                       weir_error *error);

/* What it may read of other keys' twins. */
typedef enum { WEIR_NEEDS_NOTHING, WEIR_NEEDS_CLASSES, WEIR_NEEDS_TWINS } weir_need;

weir_need weir_definition_need(const weir_definition *definition);

/* Whether it can put an event, or its results, under another key. */
bool weir_definition_crosses_keys(const weir_definition *definition);
