/* A subscription's conditions, each with the values that it met, up to the first that fails. */
#pragma once

#include "engine/catalog.h"

typedef struct {
    weir_arena *arena;
    weir_prefixes *prefixes; /* To write terms with. */
    uint64_t work;
    weir_slice place;   /* Unless it is empty, `area` is asked about this place alone. */
    weir_slice failure; /* A sentence on the condition that failed, once one has. */
} weir_explainer;

/* With the prefixes that the definition uses. */
weir_explainer weir_explainer_for(weir_arena *arena, const weir_definition *definition,
                                  uint64_t work);

void weir_put_shown_term(weir_buffer *out, const weir_explainer *explainer, weir_term term);
void weir_put_fact(weir_buffer *out, const weir_explainer *explainer, const weir_term triple[3]);
void weir_put_location(weir_buffer *out, const weir_location *location);

/* Appends the member `conditions` to a JSON object, and says whether they all hold. Those of the
 * subscriptions that it reads come first. Each is an object with `subscription`, `condition`,
 * `text`, `holds` and `detail`, and perhaps `values` and `facts`. */
bool weir_explain(weir_explainer *explainer, weir_buffer *out, const weir_sieve *sieve,
                  weir_sample *sample);
