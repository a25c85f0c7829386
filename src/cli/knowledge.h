/* Reads RDF files as whole documents: the config's `knowledge`, and what `convert` is given. */
#pragma once

#include "cli/input.h"
#include "rdf/prefixes.h"
#include "syntax/reading.h"

/* Appends the rest of the input to `graph`, and its prefixes to `prefixes`. Everything is in the
 * reading's arena. `scope`, unless empty, sets its blank nodes apart from other documents'. */
weir_status weir_read_document(weir_reading *reading, weir_input *input, weir_format format,
                               weir_slice scope, weir_prefixes *prefixes, weir_graph *graph);

/* Starts zeroed. */
typedef struct {
    weir_arena arena;
    weir_graph graph;
} weir_knowledge_loader;

/* Triples outside any named graph go into one that is named after `name`. An error that is at a
 * place in the file has `path` as its file. */
weir_status weir_knowledge_add_file(weir_knowledge_loader *loader, const char *path,
                                    weir_slice name, weir_error *error);

/* Encodes what was read, if anything was, and frees the loader. */
void weir_knowledge_finish(weir_knowledge_loader *loader, weir_buffer *out);
