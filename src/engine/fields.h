/* Reads the fields of each kind of definition. */
#pragma once

#include "engine/definition.h"

typedef struct {
    weir_definition *definition;
    const weir_tree *tree;
    weir_prefixes *prefixes;
    weir_arena *scratch;
    weir_error *error;
} weir_fields;

weir_status weir_read_stream_fields(weir_fields *fields);
weir_status weir_read_subscription_fields(weir_fields *fields);
weir_status weir_read_reasoner_fields(weir_fields *fields);
