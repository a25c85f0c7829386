/* Parses Notation3 into quads. Those within a formula have it as their graph. Formulas and
 * variables are literals of two datatypes of weir's own, and any term can stand in any place. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/reading.h"

#define WEIR_N3_LOG "http://www.w3.org/2000/10/swap/log#"

bool weir_n3_is_formula(weir_term term);
bool weir_n3_is_variable(weir_term term); /* Its text is its name. */

/* Appends the quads of one document, in which `a <= b` is `b => a`. `positions` gets the position
 * of each: that of its predicate. */
weir_status weir_n3_parse(weir_reading *reading, weir_slice text, weir_position origin,
                          weir_prefixes *prefixes, weir_graph *quads, weir_positions *positions);

/* The same for data, which must come down to RDF. Well-formed N3 that does not is
 * WEIR_UNSUPPORTED. */
weir_status weir_n3_read(weir_reading *reading, weir_slice text, weir_position origin,
                         weir_prefixes *prefixes, weir_graph *graph);
