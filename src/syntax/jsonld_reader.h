/* Reads JSON-LD 1.1 as RDF: section 8 of JSON-LD 1.1 Processing Algorithms and API. */
#pragma once

#include "syntax/framing.h"
#include "syntax/reading.h"
#include "syntax/tree.h"

/* Appends the quads of one document, in the order it has them. The reading must have contexts.
 * What is not RDF, such as a field that the context does not map, is counted as ignored. */
weir_status weir_jsonld_read(weir_reading *reading, const weir_framing *framing,
                             weir_tree *document, weir_graph *graph);

/* The same for an object within a document, whose own "@context" may be NULL. */
weir_status weir_jsonld_read_part(weir_reading *reading, const weir_framing *framing,
                                  const weir_tree *outer_context, weir_tree *document,
                                  weir_graph *graph);
