/* Forward rules, whatever syntax they were written in. */
#pragma once

#include "base/error.h"
#include "query/regex.h"
#include "rdf/graph.h"
#include "rdf/prefixes.h"

/* A rule's variables, and its patterns, must each fit the bits of a word. */
enum { WEIR_RULE_PARTS_MAX = 64, WEIR_RULES_MAX = 2000, WEIR_STRATA_MAX = 32 };

typedef uint64_t weir_rule_variables;

typedef struct {
    weir_term constant; /* WEIR_NO_TERM for a variable. */
    unsigned variable;
} weir_operand;

static inline weir_rule_variables weir_operand_variables(weir_operand operand)
{
    return operand.constant ? 0 : (weir_rule_variables)1 << operand.variable;
}

typedef struct {
    weir_operand at[3];
} weir_rule_pattern;

typedef WEIR_VECTOR(weir_rule_pattern) weir_rule_patterns;

static inline weir_rule_variables weir_pattern_variables(const weir_rule_pattern *pattern)
{
    return weir_operand_variables(pattern->at[0]) | weir_operand_variables(pattern->at[1]) |
           weir_operand_variables(pattern->at[2]);
}

typedef enum {
    WEIR_BUILTIN_ARITHMETIC, /* The detail is a weir_operation. */
    WEIR_BUILTIN_ADD_ONE,
    WEIR_BUILTIN_EXTREME, /* The detail is the WEIR_IF_ outcomes for which b is chosen over a. */
    WEIR_BUILTIN_COMPARE, /* The detail is a set of WEIR_IF_ outcomes. */
    WEIR_BUILTIN_EQUAL,   /* The detail says that two numbers in quotes are compared as numbers. */
    WEIR_BUILTIN_IS_KIND, /* The detail is a weir_term_kind; WEIR_STRING is any literal. */
    WEIR_BUILTIN_IS_FUNCTOR,
    WEIR_BUILTIN_IS_DATATYPE,
    WEIR_BUILTIN_BOUND,
    /* From here on, they draw on the work budget. */
    WEIR_BUILTIN_MAKE_TEMP,
    WEIR_BUILTIN_MAKE_SKOLEM,
    WEIR_BUILTIN_MAKE_FUNCTOR,
    WEIR_BUILTIN_CONCATENATE, /* The detail is the weir_term_kind to make. */
    WEIR_BUILTIN_REGEX,       /* The detail says that it may match a part of the text. */
    WEIR_BUILTIN_SAME, /* The detail says that the second is the first, an IRI, as a string. */
    WEIR_BUILTIN_REAL, /* The detail is a weir_real_function. */
    WEIR_BUILTIN_EXPRESSION,
    /* From here on, they run only once every pattern has matched. */
    WEIR_BUILTIN_NOW,
    WEIR_BUILTIN_PRINT,
    /* These read the graph, so more facts can change their answer. */
    WEIR_BUILTIN_NO_VALUE,
    WEIR_BUILTIN_COUNT_LITERALS,
    WEIR_BUILTIN_LIST_LENGTH,
    WEIR_BUILTIN_LIST_ENTRY,
    WEIR_BUILTIN_LIST_CONTAINS,
    WEIR_BUILTIN_LIST_EQUAL,
    WEIR_BUILTIN_LIST_MAP, /* In a head. The detail is the weir_place of the list. */
} weir_builtin_kind;

typedef enum {
    WEIR_REAL_SIN,
    WEIR_REAL_COS,
    WEIR_REAL_TAN,
    WEIR_REAL_ASIN,
    WEIR_REAL_ACOS,
    WEIR_REAL_ATAN,
    WEIR_REAL_POWER
} weir_real_function;

/* Which arguments a builtin can give a value. If one has a value already, it is compared. */
typedef enum {
    WEIR_GIVES_NONE,
    WEIR_GIVES_FIRST,
    WEIR_GIVES_LAST,
    WEIR_GIVES_ALL,
    WEIR_GIVES_AFTER_TWO,
    WEIR_GIVES_EITHER,
} weir_gives;

typedef struct {
    const char *name;
    weir_builtin_kind kind;
    uint8_t least, most;
    weir_gives gives;
    int detail;
    bool negated;
} weir_builtin;

static inline bool weir_builtin_reads_graph(const weir_builtin *builtin)
{
    return builtin->kind >= WEIR_BUILTIN_NO_VALUE;
}

typedef struct {
    const weir_builtin *builtin;
    WEIR_VECTOR(weir_operand) arguments;
    weir_position position;
    const weir_regex *regex;                  /* Compiled ahead, if the pattern is constant. */
    const struct weir_expression *expression; /* Its slots are the arguments. */
    /* From weir_rule_settle. Any other variable among the arguments is a wildcard. */
    weir_rule_variables needs, binds;
} weir_call;

typedef WEIR_VECTOR(weir_call) weir_calls;

typedef struct {
    weir_slice name; /* May be empty. */
    weir_position position;
    size_t text_number; /* For the parser's caller to note which of its texts the rule is from. */
    weir_slices variables;
    weir_rule_patterns patterns, heads;
    weir_calls calls;   /* Once settled, each comes after those that bind what it needs. */
    weir_calls actions; /* The head's. */
    bool is_included;   /* From a built-in rule set. */
    unsigned stratum;   /* 0 unless it reads the graph. */
} weir_rule;

typedef struct {
    WEIR_VECTOR(weir_rule) rules;
    WEIR_VECTOR(weir_prefix) prefixes; /* Those that their texts declare. */
    bool includes_rdfs;
} weir_rule_set;

/* A functor f(a, b) is a literal of this datatype, with a hidden fact for each argument. */
#define WEIR_FUNCTOR "urn:weir:functor"
bool weir_term_is_functor(weir_term term);

/* Sets the call's `regex`, if it is one with a constant pattern. */
weir_status weir_call_compile_regex(weir_arena *arena, weir_call *call, weir_error *error);

/* Works out what each call needs and binds, and orders the calls to suit. Fails for a call that
 * needs a variable which nothing binds. */
weir_status weir_rule_settle(weir_arena *arena, weir_rule *rule, weir_error *error);

/* The graph that a call reads, as up to two patterns in which any variable matches anything. */
size_t weir_call_reads(const weir_call *call, weir_rule_pattern read[2]);

/* The places that have a term in each of those reads. */
weir_places weir_call_known_places(const weir_call *call);

/* The triples that a rule can derive, in the same form. */
weir_rule_patterns weir_rule_derives(weir_arena *arena, const weir_rule *rule);

/* Gives each rule that reads the graph a stratum above all that plainly change what it reads.
 * Fails, naming the `culprit`, if that includes the rule itself. */
weir_status weir_rule_set_stratify(weir_rule_set *set, const weir_rule **culprit,
                                   weir_error *error);

/* Puts "rule `NAME`: " before the error's message. */
void weir_rule_blame(const weir_rule *rule, weir_error *error);
