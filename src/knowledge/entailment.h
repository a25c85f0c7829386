/* What follows from triples by a schema, worked out when it is asked for. */
#pragma once

#include "knowledge/schema.h"

typedef struct {
    weir_view view;
    weir_view *stated;
    weir_schema *schema;
} weir_entailed_view;

weir_entailed_view weir_view_entailed(weir_view *stated, weir_schema *schema);

/* The same for each graph of a dataset. The result lives in the schema's arena. */
weir_dataset *weir_dataset_entailed(weir_dataset *stated, weir_schema *schema);

/* A small graph, and after its triples those that follow, in the effort's arena. `stated` is a view
 * of it. Incomplete if the budget runs out. */
weir_graph weir_graph_entailed(const weir_graph *graph, weir_view *stated, weir_schema *schema,
                               weir_effort effort);
