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

/* For operands that do not suit it, a lane falls back on a join, and the two after it on a call. */
typedef enum {
    WEIR_STEP_JOIN,
    WEIR_STEP_LANE, /* A join that knows one variable, and binds at most one. */
    WEIR_STEP_CALL,
    WEIR_STEP_COMPARE,   /* The pattern has its arguments. */
    WEIR_STEP_CALCULATE, /* Likewise, and it binds the third. */
    WEIR_STEP_FIRE,      /* The last of every plan. */
} weir_step_kind;

typedef struct {
    weir_step_kind kind;
    int detail;     /* The builtin's. */
    weir_lane lane; /* For a WEIR_STEP_LANE, */
    uint8_t key;    /* with the variable that it knows. */
    uint8_t binds[3];
    uint32_t operands[2]; /* Of a comparison or a calculation, in the program's `bindings`. */
    weir_rule_pattern pattern;
    const weir_call *call;
    weir_places known;    /* The places that have a term before the match. */
    weir_places by_value; /* Those among them with a constant that matches however it is spelled. */
    weir_places repeats;  /* Those with a variable that an earlier place binds. */
    /* A later call that tells what value the object must have, so that sum(?i, 1, ?j) is a look-up
     * and not a test of every pair; and which of its arguments the object is. */
    unsigned hinted;
    const weir_call *hint;
    uint64_t role; /* A matching fact has given this to the known subject, or else object. */
} weir_step;

typedef struct {
    weir_rule_pattern pattern;
    const struct weir_relation *relation; /* NULL if that depends on the bindings. */
    uint32_t operands[3];                 /* In the program's `bindings`. */
    weir_places computed;                 /* Those with a variable that a call binds. */
} weir_head_triple;

typedef struct {
    const weir_rule *rule;
    const unsigned *stratum; /* The rule's, in the program. */
    WEIR_VECTOR(weir_head_triple) heads;
    WEIR_VECTOR(weir_step) steps;
} weir_plan;

typedef struct {
    const weir_plan *plan;
    uint64_t roles[2]; /* Its subject and its object need all these for the plan to find any. */
    bool needs_match;  /* Not every fact of the relation matches the plan's first step. */
} weir_trigger;

/* Most plans would find nothing. To learn that without starting them, a term has a bit set in its
 * `roles` once a fact of a relation has had its turn with the term for its subject, and another for
 * its object. Bits are shared and never cleared, so only a bit that is not set says anything. */
typedef struct weir_relation {
    weir_filing filing;  /* First, so that a fact leads back here. */
    weir_term predicate; /* WEIR_NO_TERM for the relation that takes all other triples. */
    weir_term object;    /* Set if rules name this IRI as the predicate's object. */
    WEIR_VECTOR(struct weir_relation *) narrower; /* Those with this predicate and an object. */
    WEIR_VECTOR(weir_trigger) triggers;
    struct weir_relation *wider; /* And for one of those, the way back. */
    /* By subject and by object, for the patterns that name this relation; 0 until one asks. Lanes
     * count from 1 here. */
    uint64_t roles[2];
    uint32_t lanes[2];
    uint8_t watched; /* A bit for each weir_places that builtins read its facts by. */
    bool is_used, is_hidden;
} weir_relation;

typedef struct {
    weir_arena arena;
    weir_commons commons;
    size_t constant_count; /* The first of the commons are the rules'. */
    const weir_rule_set *rules;
    weir_slices hidden;
    uint64_t salt;       /* For the blank nodes that it makes. */
    weir_terms bindings; /* Room for a rule's variables and the spare; then constants. */
    weir_table relations;
    /* By a predicate's hash: NULL if no relation has it; else the one that does, or `other` if
     * several do. */
    const weir_relation *by_hash[1024];
    WEIR_VECTOR(weir_relation *) general; /* Those that have a predicate and no object. */
    weir_relation other;
    WEIR_VECTOR(const weir_plan *)
    openers;          /* Of the rules that can fire without any fact from an event. */
    unsigned *strata; /* By rule. */
    unsigned stratum_count, role_count, lane_count;
} weir_program;

/* The rules, the hidden namespaces and the dictionary must outlive the program. */
void weir_program_compile(weir_program *program, const weir_rule_set *rules, weir_slices hidden,
                          weir_slice name, weir_dictionary *dictionary);
void weir_program_free(weir_program *program);

/* Puts a rule above a stratum that was found to change what it reads. If there is no room above, it
 * is changing that itself: the strata go back to the rule set's, and the result is false. */
bool weir_program_raise(weir_program *program, size_t rule, unsigned stratum);

const weir_relation *weir_program_search(const weir_program *program, const weir_term triple[3]);

static inline const weir_relation *weir_program_relation(const weir_program *program,
                                                         const weir_term triple[3])
{
    const weir_term predicate = triple[WEIR_PREDICATE];
    const weir_relation *only =
        program->by_hash[weir_term_hash(predicate) % WEIR_COUNT(program->by_hash)];
    if (!only) return &program->other;
    if (!only->predicate || only->narrower.count) return weir_program_search(program, triple);
    return weir_term_equal(only->predicate, predicate) ? only : &program->other;
}

static inline const weir_relation *weir_relation_of(const weir_fact *fact)
{
    return (const weir_relation *)fact->filing;
}

static inline uint64_t weir_roles_of(weir_term term)
{
    return weir_term_is_inline(term) ? UINT64_MAX : weir_term_node(term)->roles;
}

/* Whether a triple's predicate, or its class, is in one of the namespaces. */
bool weir_is_hidden(const weir_slices *namespaces, weir_term predicate, weir_term object);
