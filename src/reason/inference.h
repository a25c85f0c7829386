/* Brings one window's facts up to date: semi-naive forward chaining, with expiry.
 *
 * A derivation expires with its earliest premise, and a fact with its last derivation, so each
 * fact just carries the greatest such stamp. A fact that is new, or whose stamp has risen, is
 * queued, and in its turn is joined with the facts that were queued no later.
 *
 * A builtin that reads the graph (noValue, counts, lists) relies on what it saw. It leaves a watch
 * for the triples that would change its answer by arriving, and notes the first stamp that would
 * change it by expiring. Only when either happens is the window worked out again from the start. */
#pragma once

#include "base/budget.h"
#include "reason/facts.h"
#include "reason/program.h"
#include "reason/proof.h"

/* What a window holds between steps. Starts zeroed. */
typedef struct {
    weir_facts facts;
    weir_facts watches; /* With WEIR_NO_TERM for wildcards, and a rule's number for `turn`. */
    bool has_deadline;
    weir_stamp deadline; /* When this expires, recompute. */
} weir_memory;

/* For the triples that have `like`'s terms in the places that are `known`. */
weir_fact *weir_memory_add_watch(weir_memory *memory, weir_commons *commons,
                                 const weir_term like[3], weir_places known);

typedef struct {
    void (*print)(void *context, weir_slice text); /* For the builtin; may be NULL. */
    void *context;
} weir_printer;

typedef struct {
    uint32_t fact;
    bool was_newest; /* Its stamp has risen from one that no fact had above it. */
} weir_queued_fact;

/* One step. The caller sets the fields above the line, and zeroes the rest. */
typedef struct {
    const weir_program *program;
    weir_commons *commons;        /* The program's. */
    const weir_facts *background; /* The knowledge and what follows from it alone. */
    weir_memory *memory;
    weir_arena *arena;
    weir_budget *budget;
    weir_printer printer;
    weir_prover *prover;   /* May be NULL. */
    weir_term followed[2]; /* The subjects whose facts go to `renewed`, if there is a first. */
    weir_time clock;
    weir_stamp horizon;
    /* Facts from this stamp up held until just now. If they follow again they are not new. */
    weir_stamp recent;
    weir_stamp newest; /* The greatest stamp before this step, if that is sure; else forever. */
    /* ---- */
    WEIR_VECTOR(weir_queued_fact) queue;
    WEIR_VECTOR(size_t) fresh; /* Derived for the first time. A recomputation may have undone it. */
    WEIR_VECTOR(size_t) renewed; /* Derived again, perhaps many times. */
    bool is_contradicted;        /* A watch was hit. */
    size_t contradicted_rule;    /* The number of the one that left it, */
    unsigned highest_stratum;    /* and the highest that had been at work. */
    uint64_t fault_count;  /* Calls that met a wrong type, a division by zero or an overflow. */
    const weir_rule *rule; /* The one being tried, or last tried. */
    const weir_plan *plan; /* The one under way. */
    uint32_t turn;
    bool joins_only_queued;
    weir_stamp stamp; /* Of the match so far. */
    weir_time born;
    weir_term *bindings;
} weir_inference;

/* Adds an event's triple, if any rule has a use for it. */
void weir_inference_assert(weir_inference *self, const weir_term triple[3], weir_stamp stamp);

/* The same for each, with less work. */
void weir_inference_assert_all(weir_inference *self, const weir_graph *graph, weir_stamp stamp);

/* Derives all that follows from what was asserted. Stops early if the budget runs out, or if it
 * `is_contradicted`, which calls for a recomputation. */
void weir_inference_run(weir_inference *self);

/* Derives everything again from the asserted facts. */
void weir_inference_recompute(weir_inference *self);

/* Derives what the rules that do not read the graph make of what was asserted. */
void weir_inference_close_background(weir_inference *self);

/* ---- For builtins */

static inline weir_term weir_inference_term(const weir_inference *self, weir_operand operand)
{
    return operand.constant ? operand.constant : self->bindings[operand.variable];
}

/* `relation` is the triple's, or NULL if the caller does not know it. Each place that is not
 * `computed` has a term of the rules, or of a fact. */
void weir_inference_derive(weir_inference *self, weir_term triple[3], weir_places computed,
                           const weir_relation *relation);

/* Gives a fact its next turn. */
void weir_inference_queue(weir_inference *self, weir_fact *fact, bool was_newest);

/* The objects of the facts that have the `known` places of `like`, compared by value. The current
 * derivation then relies on there being just these. */
weir_terms weir_inference_read(weir_inference *self, const weir_term like[3], weir_places known);

/* Whether there is no such fact. This relies on less, and so causes fewer recomputations. */
bool weir_inference_lacks(weir_inference *self, const weir_term like[3], weir_places known);
