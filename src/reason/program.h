/* Rules compiled for incremental evaluation.
 *
 * A rule has one plan for each of its patterns: what to do when a new fact matches that pattern.
 * Facts are sorted into relations, and a relation lists the plans to start and the indexes to keep.
 * So a triple that no rule mentions costs one look-up and is never stored. */
#pragma once

#include "query/rules.h"
#include "reason/facts.h"

/* Where a match puts the terms that bind no variable, so that it need not ask which do. */
enum { WEIR_SPARE_BINDING = WEIR_RULE_PARTS_MAX };

/* One step of a plan: a call, or else the match of a pattern. */
typedef struct {
    const weir_call *call;
    weir_rule_pattern pattern;
    weir_places known;    /* The places that have a term before the match. */
    weir_places by_value; /* Those among them with a constant that matches however it is spelled. */
    weir_places repeats;  /* Those with a variable that an earlier place binds. */
    uint8_t binds[3];
    /* A matching fact's subject has one of the first roles, and its object one of the second. */
    uint64_t roles[2];
    /* A later call that tells what value the object must have, so that sum(?i, 1, ?j) is a look-up
     * and not a test of every pair; and which of its arguments the object is. */
    const weir_call *hint;
    unsigned hinted;
} weir_step;

typedef struct {
    weir_rule_pattern pattern;
    const struct weir_relation *relation; /* NULL if that depends on the bindings. */
} weir_head_triple;

typedef struct {
    const weir_rule *rule;
    const unsigned *stratum; /* The rule's, in the program. */
    WEIR_VECTOR(weir_head_triple) heads;
    WEIR_VECTOR(weir_step) steps;
    const weir_step *first_join; /* If it is about the same subject as the first step. */
} weir_plan;

typedef struct {
    const weir_plan *plan;
    uint64_t roles; /* The subject needs one of these for the plan's first join to find anything. */
} weir_trigger;

/* Most joins find nothing. To learn that without a look-up, an interned term has a bit set in its
 * `roles` once it has been the subject of a relation, and another once it has been its object. Bits
 * are shared and never cleared, so only a bit that is not set says anything. */
typedef struct weir_relation {
    weir_term predicate; /* WEIR_NO_TERM for the relation that takes all other triples. */
    weir_term object;    /* Set if rules name this IRI as the predicate's object. */
    WEIR_VECTOR(struct weir_relation *) narrower; /* Those with this predicate and an object. */
    WEIR_VECTOR(weir_trigger) triggers;
    uint64_t roles[2];
    uint8_t indexes; /* A bit for each weir_places that its facts are looked up by. */
    uint8_t watched; /* The same, counting only builtins that read the graph. */
    bool is_used, is_hidden;
} weir_relation;

typedef struct {
    weir_arena arena;
    weir_dictionary *dictionary;
    const weir_rule_set *rules;
    weir_slices hidden;
    uint64_t salt; /* For the blank nodes that it makes. */
    weir_table relations;
    bool is_mentioned[256];               /* By a predicate's hash: false if no relation has it. */
    WEIR_VECTOR(weir_relation *) general; /* Those that have a predicate and no object. */
    weir_relation other;
    WEIR_VECTOR(const weir_plan *)
    openers;          /* Of the rules that can fire without any fact from an event. */
    unsigned *strata; /* By rule. */
    unsigned stratum_count, role_count;
    weir_terms held;
} weir_program;

/* The rules, the hidden namespaces and the dictionary must outlive the program. */
void weir_program_compile(weir_program *program, const weir_rule_set *rules, weir_slices hidden,
                          weir_slice name, weir_dictionary *dictionary);
void weir_program_free(weir_program *program);

/* Puts a rule above a stratum that was found to change what it reads. If there is no room above, it
 * is changing that itself: the strata go back to the rule set's, and the result is false. */
bool weir_program_raise(weir_program *program, size_t rule, unsigned stratum);

const weir_relation *weir_program_relation(const weir_program *program, const weir_term triple[3]);

/* Stores a fact of this relation, with the indexes and roles that go with that. */
weir_fact *weir_relation_add(const weir_relation *relation, weir_facts *facts,
                             weir_dictionary *dictionary, weir_fact fact,
                             const weir_hashes *hashes);

static inline bool weir_may_have_role(weir_term term, uint64_t roles)
{
    return weir_term_tag(term) != WEIR_TAG_INTERNED || weir_term_node(term)->roles & roles;
}

/* Whether a triple's predicate, or its class, is in one of the namespaces. */
bool weir_is_hidden(const weir_slices *namespaces, weir_term predicate, weir_term object);
