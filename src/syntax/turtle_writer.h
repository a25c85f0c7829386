/* Writes Turtle, TriG, N-Triples and N-Quads. */
#pragma once

#include "rdf/graph.h"
#include "rdf/prefixes.h"
#include "syntax/format.h"

/* A term as N-Triples writes it. */
void weir_put_term(weir_buffer *out, weir_term term);

/* As Turtle does, with those prefixes. */
void weir_put_short_term(weir_buffer *out, const weir_prefixes *prefixes, weir_term term);

/* Appends a whole document. Turtle and TriG declare those of `prefixes` that they use, and with
 * `on_one_line` take a single line. Turtle and N-Triples leave out graph names. */
void weir_turtle_write(weir_buffer *out, weir_arena *scratch, weir_format format,
                       const weir_graph *graph, const weir_prefixes *prefixes, bool on_one_line);
