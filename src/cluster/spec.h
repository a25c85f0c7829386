/* The config's `cluster`. */
#pragma once

#include "connect/spec.h"

enum { WEIR_PARTITIONS_MAX = 256 };

typedef struct {
    weir_slice name; /* Followed by a NUL. It is empty if there is no cluster. */
    uint32_t partition_count;
    weir_connector_spec *kafka; /* Only for how to reach it, and its `timeout`. */
} weir_cluster_spec;

/* `tree` may be NULL, and is not to be used again. The spec must be freed whatever is returned. */
weir_status weir_cluster_spec_read(const weir_provenance *from, weir_tree *tree,
                                   weir_cluster_spec *spec);
void weir_cluster_spec_free(weir_cluster_spec *spec);
