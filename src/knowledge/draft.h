/* One commit of the store, as views and as a dataset, with changes on top that are not yet made.
 *
 * An update works on a draft, so that each of its operations sees those before it, and the store
 * sees all of them or none. */
#pragma once

#include "base/error.h"
#include "knowledge/quad_store.h"
#include "knowledge/reads.h"
#include "knowledge/view.h"

/* Starts zeroed but for the first two fields, and perhaps those above the changes. */
typedef struct {
    const weir_quad_store *store;
    uint64_t commit;
    weir_reads *reads; /* Notes what is scanned; may be NULL. */
    bool is_loaded_only;
    /* Unless it is NULL, the graphs that it does not show might as well not be there. */
    bool (*shows)(const void *viewer, weir_term graph);
    const void *viewer;
    weir_quad_store *added, *removed; /* NULL until there is a change. */
} weir_draft;

void weir_draft_free(weir_draft *draft);

/* Visits the quads that fit. With `is_distinct`, only one for each triple. */
bool weir_draft_scan(const weir_draft *draft, weir_budget *budget, weir_quad like, bool is_distinct,
                     weir_visitor visitor);

/* Makes a loaded quad present or absent. Its terms must outlive the draft. Fails with WEIR_CONFLICT
 * in the graph of a stream, which only events change. */
weir_status weir_draft_set(weir_draft *draft, const weir_quad *quad, bool is_present,
                           weir_error *error);

/* Fails likewise, for a graph that only events change. */
weir_status weir_graph_check_writable(weir_term name, weir_error *error);

/* What the draft would do to the store. */
typedef struct {
    weir_graph removed, added;
} weir_change;

weir_change weir_draft_change(const weir_draft *draft, weir_arena *arena);
size_t weir_draft_size(const weir_draft *draft);

/* One graph; or, for WEIR_NO_TERM, the union of all. */
typedef struct {
    weir_view view;
    const weir_draft *draft;
    weir_term name;
} weir_stored_view;

weir_stored_view weir_draft_view(const weir_draft *draft, weir_term name);

/* Which graphs a query reads. The store keeps its own default graph under weir:default. */
typedef struct {
    bool is_listed; /* By FROM and FROM NAMED, or the like. Otherwise all graphs are named ones. */
    weir_terms defaults, named;
} weir_graph_choice;

/* With no graphs in `defaults`, and none listed, the default graph is the union of all. That also
 * goes by the name weir:knowledge. The result lives in `arena`. */
weir_dataset *weir_draft_dataset(const weir_draft *draft, weir_arena *arena,
                                 weir_graph_choice choice);
