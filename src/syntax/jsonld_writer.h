/* Writes a graph as flat JSON-LD. */
#pragma once

#include "rdf/graph.h"
#include "rdf/prefixes.h"

/* Appends one JSON object, with the prefixes that it uses as its "@context"; the empty prefix
 * becomes "@vocab". A graph with one subject is that node, and any other is a "@graph" of nodes
 * with `root` first, each on a line unless `on_one_line`. */
void weir_jsonld_write(weir_buffer *out, weir_arena *scratch, const weir_graph *graph,
                       weir_term root, const weir_prefixes *prefixes, bool on_one_line);
