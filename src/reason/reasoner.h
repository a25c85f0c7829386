/* A rule set at work: one window for each group of events. */
#pragma once

#include "base/codec.h"
#include "base/limits.h"
#include "knowledge/quad_store.h"
#include "reason/inference.h"

typedef struct {
    weir_slice name;
    weir_rule_set rules;
    weir_window window;
    weir_time expire;   /* How long a group lasts with no event; 0 for ever. */
    weir_slices hidden; /* Namespaces of predicates and classes not to publish. */
    bool shows_facts;   /* Whether the knowledge base holds each published fact while it holds. */
} weir_reasoner_spec;

typedef struct weir_reasoner weir_reasoner;

/* All the arguments must outlive the reasoner. `graph` is where it shows its facts. */
weir_reasoner *weir_reasoner_create(const weir_reasoner_spec *spec, weir_dictionary *dictionary,
                                    weir_quad_store *knowledge, weir_term graph);
void weir_reasoner_destroy(weir_reasoner *reasoner);

typedef struct {
    weir_slice group;
    const weir_graph *graph;
    weir_term followed[2]; /* See `renewed`. Without the first there are none. */
    weir_time time, clock;
    weir_time uptime; /* A clock that stands still while the broker is down. */
    weir_arena *arena;
    weir_budget *budget;
    const weir_limits *limits;
    weir_printer printer;
    weir_prover *prover; /* May be NULL. */
} weir_intake;

typedef enum {
    WEIR_REASONED,
    WEIR_MISSED_WINDOW,
    /* After these there are no results, and the group starts afresh. */
    WEIR_OVERRAN,
    WEIR_OVERRAN_ON_KNOWLEDGE,
    WEIR_WINDOW_FULL,
    WEIR_NO_ROOM_FOR_GROUP,
    WEIR_NOT_STRATIFIED, /* The schema carried a rule's result into its own negation. */
} weir_verdict;

typedef struct {
    weir_verdict verdict;
    weir_graph facts;   /* Those to publish, in the intake's arena and in no set order. */
    weir_graph renewed; /* About the followed subjects: those that follow again, and were published
                           before. */
    const weir_rule *rule; /* The one at work when it failed; may be NULL. */
    uint64_t fault_count;  /* Builtin calls that went wrong, and results that are not RDF. */
} weir_conclusions;

weir_conclusions weir_reasoner_take(weir_reasoner *reasoner, const weir_intake *intake);

/* Says that a group is about to get a graph, so that its memory can be on its way meanwhile. */
void weir_reasoner_expect(weir_reasoner *reasoner, weir_slice name, const weir_graph *graph);

/* From now on, keeps the knowledge base in step with the published facts that hold. */
void weir_reasoner_show_facts(weir_reasoner *reasoner);

/* Drops a group's window, if there is one. */
void weir_reasoner_forget(weir_reasoner *reasoner, weir_slice name);

size_t weir_reasoner_group_count(const weir_reasoner *reasoner);

/* The windows' state, for a snapshot. Load into a new reasoner, once the knowledge is in place.
 *
 *     count, then for each group, the one that has been idle longest first:
 *         name:bytes uptime:signed events:signed earliest:signed latest:signed outdated:count
 *         count, then for each fact:
 *             three terms, stamp:signed asserted:signed born:signed shown:count
 *         has_deadline:count [deadline:signed]
 *         count, then for each watch: three terms, stamp:signed rule:count */
void weir_reasoner_save(const weir_reasoner *reasoner, weir_buffer *out);
void weir_reasoner_load(weir_reasoner *reasoner, weir_decoder *in);
