/* Reads Turtle, TriG, N-Triples and N-Quads, version 1.1. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/format.h"
#include "syntax/reading.h"

/* Appends the quads of one document, which starts at `origin`, to `graph`, and the prefixes that
 * it declares to `prefixes`. Terms are in the reading's arena;
 * prefixes may point into `text`. N-Triples and N-Quads may have several statements on a line. */
weir_status weir_turtle_read(weir_reading *reading, weir_format format, weir_slice text,
                             weir_position origin, weir_prefixes *prefixes, weir_graph *graph);
