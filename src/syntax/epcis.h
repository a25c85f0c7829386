/* GS1's EPCIS 2.0 in JSON. Its context is built in. */
#pragma once

#include "syntax/framing.h"
#include "syntax/json.h"

/* Appends the events of the next document in `source`, in their order. That may also be an event by
 * itself, or a list of either. */
weir_status weir_epcis_read(weir_reading *reading, const weir_framing *framing, weir_source *source,
                            weir_events *events);

#define WEIR_EPCIS_CONTEXT "https://ref.gs1.org/standards/epcis/2.0.0/epcis-context.jsonld"

/* The text of the context that has this URL; empty for any other. */
weir_slice weir_epcis_context(weir_slice url);

/* The business steps of GS1's Core Business Vocabulary, separated by spaces. */
extern const char weir_step_names[];

/* WEIR_NO_TERM unless it is one of those. */
weir_term weir_step_named(weir_arena *arena, weir_slice name);

/* The other way; empty for any term but a step's IRI. */
weir_slice weir_step_word(weir_term term);
