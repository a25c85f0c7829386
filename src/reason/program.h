/* Rules compiled for incremental evaluation.
 *
 * A rule has one plan for each of its patterns: what to do when a new fact matches that pattern.
 * Facts are sorted into relations, and a relation lists the plans to start and the indexes to keep.
 * So a triple that no rule mentions costs one look-up and is never stored. */
#pragma once

#include "query/rules.h"
#include "rdf/dictionary.h"

typedef enum {
    WEIR_PLACE_BINDS,
    WEIR_PLACE_IS_VARIABLE, /* Must be the variable's term. */
    WEIR_PLACE_IS_TERM,
    WEIR_PLACE_IS_VALUE, /* Must have the constant's value, however it is spelled. */
} weir_place_test;

/* One step of a plan: a call, or else the match of a pattern. */
typedef struct {
    const weir_call *call;
    weir_pattern pattern;
    uint8_t tests[3];
    weir_places known; /* The places that have a term before the match. */
    /* A later call that tells what value the object must have, so that sum(?i, 1, ?j) is a look-up
     * and not a test of every pair; and which of its arguments the object is. */
    const weir_call *hint;
    unsigned hinted;
} weir_step;

typedef struct {
    const weir_rule *rule;
    weir_patterns heads;
    WEIR_VECTOR(weir_step) steps;
} weir_plan;

typedef WEIR_VECTOR(const weir_plan *) weir_plans;

typedef struct weir_relation {
    weir_term predicate; /* WEIR_NO_TERM for the relation that takes all other triples. */
    weir_term object;    /* Set if rules name this IRI as the predicate's object. */
    WEIR_VECTOR(struct weir_relation *) narrower; /* Those with this predicate and an object. */
    weir_plans triggers;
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
    WEIR_VECTOR(weir_relation *) general; /* Those that have a predicate and no object. */
    weir_relation other;
    weir_plans openers; /* Of the rules that can fire without any fact from an event. */
    unsigned stratum_count;
    weir_terms held;
} weir_program;

/* The rules, the hidden namespaces and the dictionary must outlive the program. */
void weir_program_compile(weir_program *program, const weir_rule_set *rules, weir_slices hidden,
                          weir_slice name, weir_dictionary *dictionary);
void weir_program_free(weir_program *program);

const weir_relation *weir_program_relation(const weir_program *program, const weir_term triple[3]);

/* Whether a triple's predicate, or its class, is in one of the namespaces. */
bool weir_is_hidden(const weir_slices *namespaces, weir_term predicate, weir_term object);
