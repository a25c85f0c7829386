/* Reads the fields of sources and sinks. */
#pragma once

#include "connect/spec.h"

typedef struct {
    weir_connector_spec *spec;
    weir_tree *tree;
    weir_provenance from;
    weir_prefixes *prefixes;
    weir_error *error;
} weir_spec_fields;

/* How to reach the other side. */
weir_status weir_read_remote_fields(weir_spec_fields *fields);

/* Leaves `text` as it was if `field` is NULL. */
weir_status weir_read_copy(const weir_spec_fields *fields, const weir_tree *field,
                           weir_slice *text);
