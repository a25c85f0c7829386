/* Runs an update on a draft. */
#pragma once

#include "query/solve.h"

/* Where an update reads, unless it says so itself. With the union as the default graph, what it
 * deletes from the default graph goes from every graph that has it. `solving` needs no dataset.
 *
 * After a failure, or if the budget has run out, the draft is to be discarded. */
weir_status weir_update_run(const weir_update *update, weir_graph_choice graphs, weir_draft *draft,
                            weir_solving *solving, weir_error *error);

/* Removes a graph's triples from a draft. */
weir_status weir_update_clear(weir_term graph, weir_draft *draft, weir_solving *solving,
                              weir_error *error);
