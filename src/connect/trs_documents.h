/* What the documents of a Tracked Resource Set say, in the dialect of 3.0 or of Eclipse Lyo. */
#pragma once

#include "connect/http.h"
#include "syntax/trs.h"

typedef WEIR_VECTOR(weir_trs_change) weir_trs_changes;

/* Appends the change events of the set or of a segment, in `arena`. Gives the next older segment's
 * URL, or an empty slice. */
weir_status weir_trs_read_segment(weir_arena *arena, const weir_graph *graph,
                                  weir_trs_changes *changes, weir_slice *previous,
                                  weir_error *error);

/* The last change of each resource, of those after `order` or else of all, oldest first. */
weir_trs_changes weir_trs_last_changes(weir_arena *arena, weir_trs_changes *changes,
                                       const weir_trs_change *after);

typedef struct {
    weir_term cutoff; /* WEIR_NO_TERM if it names none. */
    weir_terms members;
    weir_slice next; /* Empty on the last. */
} weir_trs_page;

/* It is all in `arena`. */
weir_trs_page weir_trs_read_page(weir_arena *arena, const weir_response *response,
                                 const weir_graph *graph);
