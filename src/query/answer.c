#include "query/answer.h"

#include "knowledge/entailment.h"
#include "syntax/event_writer.h"

static bool gives_graph(const weir_query *query)
{
    return query->form >= WEIR_CONSTRUCT;
}

const char *weir_answer_media_type(const weir_query *query, const weir_asking *asking)
{
    return gives_graph(query) ? weir_format_media_type(asking->graph_format)
                              : weir_results_media_type(asking->results_format);
}

weir_status weir_answer_write_graph(const weir_graph *graph, const weir_asking *asking,
                                    weir_arena *arena, weir_buffer *out, weir_error *error)
{
    weir_event_writer writer = {.format = asking->graph_format, .prefixes = asking->prefixes};
    const weir_status status = weir_document_write(&writer, out, arena, graph, error);
    weir_event_writer_free(&writer);
    return status;
}

weir_status weir_answer(const weir_query *query, const weir_asking *asking, const weir_draft *draft,
                        weir_solving *solving, weir_buffer *out, weir_error *error)
{
    if (gives_graph(query) ? !asking->graph_format
                           : asking->results_format == WEIR_RESULTS_FORMAT_COUNT) {
        return weir_fail(error, WEIR_UNSUPPORTED, "the answer is %s",
                         gives_graph(query) ? "a graph; ask for it as " WEIR_RDF_FORMATS
                                            : "a table; ask for it as json, xml, csv or tsv");
    }
    const bool is_own_choice = query->graphs.is_listed && !asking->graphs.is_listed;
    weir_stored_view all = weir_draft_view(draft, WEIR_NO_TERM);
    weir_schema schema = weir_schema_of(solving->arena, asking->infers ? &all.view : NULL, NULL);
    solving->dataset = weir_dataset_entailed(
        weir_draft_dataset(draft, solving->arena, is_own_choice ? query->graphs : asking->graphs),
        &schema);
    solving->schema = &schema;
    const weir_rows rows = weir_solve(query, solving);
    const weir_graph graph =
        gives_graph(query) ? weir_answer_graph(query, &rows, solving) : (weir_graph){0};
    solving->dataset = NULL;
    solving->schema = NULL;
    if (weir_budget_overrun(solving->budget)) return WEIR_OK;
    return gives_graph(query) ? weir_answer_write_graph(&graph, asking, solving->arena, out, error)
                              : weir_results_write(out, asking->results_format, query, &rows,
                                                   solving->budget, error);
}
