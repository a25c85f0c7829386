/* A query from its text to the bytes of its answer. */
#pragma once

#include "query/result_writer.h"
#include "syntax/format.h"

typedef struct {
    weir_graph_choice graphs; /* If they are listed, that overrides the query's own. */
    bool infers;              /* By the axioms, as subscriptions do. */
    /* Each is absent if the asker takes none: WEIR_RESULTS_FORMAT_COUNT, WEIR_FORMAT_UNKNOWN. */
    weir_results_format results_format;
    weir_format graph_format;
    const weir_prefixes *prefixes; /* To shorten a graph with. */
} weir_asking;

/* `solving` needs no dataset. The output means nothing if the budget has run out. */
weir_status weir_answer(const weir_query *query, const weir_asking *asking, const weir_draft *draft,
                        weir_solving *solving, weir_buffer *out, weir_error *error);

const char *weir_answer_media_type(const weir_query *query, const weir_asking *asking);

weir_status weir_answer_write_graph(const weir_graph *graph, const weir_asking *asking,
                                    weir_arena *arena, weir_buffer *out, weir_error *error);
