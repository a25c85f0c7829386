/* Lays an event out for a boundary that cuts triples: the inverse of syntax/assembly.h. */
#pragma once

#include "rdf/event.h"
#include "syntax/boundary.h"

enum { WEIR_MARKED_PIECE_COUNT = 3 };

/* Gives the header, the event's triples and the trailer; each may be empty. `last_subject` starts
 * zeroed and passes from each event to the next. Fails with WEIR_UNSUPPORTED for an event that the
 * boundary would cut elsewhere. */
weir_status weir_mark(weir_arena *arena, weir_boundary boundary, const weir_event *event,
                      weir_digest *last_subject, weir_graph pieces[WEIR_MARKED_PIECE_COUNT],
                      weir_error *error);
