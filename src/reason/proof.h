/* How each fact came to hold. A reasoner keeps none of this; it is worked out by running the rules
 * again, with a prover that looks on. */
#pragma once

#include "query/rules.h"

typedef struct weir_proof {
    weir_term triple[3];
    const weir_rule *rule;     /* NULL unless it was derived. */
    const weir_term *bindings; /* Of that rule; WEIR_NO_TERM for a wildcard. */
    WEIR_VECTOR(struct weir_proof *) premises;
    size_t turn;   /* That of the event which stated it or led to it; 0 for the knowledge. */
    size_t number; /* The reader's to set. */
} weir_proof;

/* Starts zeroed. */
typedef struct {
    weir_arena arena;
    weir_table latest;
    size_t turn;
} weir_prover;

void weir_prover_free(weir_prover *prover);

/* Starts the next turn, with the triples of an event that the reasoner is about to take. */
void weir_prover_state(weir_prover *prover, const weir_graph *graph);

/* For the reasoner: a rule has given this triple. */
void weir_prover_note(weir_prover *prover, const weir_rule *rule, const weir_term *bindings,
                      const weir_term triple[3]);

/* NULL if no event has stated it and no rule has given or used it. */
weir_proof *weir_prover_find(const weir_prover *prover, const weir_term triple[3]);
