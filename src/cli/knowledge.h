/* Loads knowledge files into one graph. */
#pragma once

#include "cli/file_events.h"
#include "knowledge/unused_axioms.h"

/* Starts zeroed but for those fields above the line that are wanted. */
typedef struct {
    weir_contexts *contexts;
    weir_prefixes *known_prefixes; /* For GeoJSON, which declares none; NULL for the usual ones. */
    weir_slice base;
    weir_framing framing; /* For weir_knowledge_add_files. */
    /* For the triples that are in no named graph. Without either, each file has a graph. */
    weir_term graph_name;
    bool keeps_default_graph;
    /* ---- */
    weir_arena arena;
    weir_graph graph;
    weir_prefixes prefixes; /* Those that the files declare. */
} weir_knowledge_loader;

/* `name` is the path as the config has it, which names the file's graph and its blank nodes. `spec`
 * says how to read it. An error has `path` in its message, or as its file. */
weir_status weir_knowledge_add_file(weir_knowledge_loader *loader, const char *path,
                                    weir_slice name, const weir_stream_spec *spec,
                                    weir_error *error);

/* For files that no config describes. They may use the contexts that the user has saved. */
weir_status weir_knowledge_add_files(weir_knowledge_loader *loader, const weir_slices *paths,
                                     weir_error *error);

/* Tells the user which axioms go unused, if any do; and what a broker said of a change. */
void weir_print_unused_axioms(const weir_unused_axioms *unused);
weir_status weir_print_change(weir_slice reply, weir_error *error);

/* Appends the graph to `out` as weir_encode_graph does, unless it is empty, and frees the loader.
 */
void weir_knowledge_finish(weir_knowledge_loader *loader, weir_buffer *out);
