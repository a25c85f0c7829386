/* What the files of the SPARQL parser share. A function that fails returns false or NULL, and has
 * filled in the error. */
#pragma once

#include "query/expression_parser.h"
#include "query/sparql.h"

typedef struct {
    uint64_t words[WEIR_VARIABLES_MAX / 64];
} weir_variable_set;

static inline bool weir_set_has(const weir_variable_set *set, weir_variable variable)
{
    return set->words[variable / 64] >> variable % 64 & 1;
}

static inline void weir_set_add(weir_variable_set *set, weir_variable variable)
{
    set->words[variable / 64] |= UINT64_C(1) << variable % 64;
}

void weir_set_unite(weir_variable_set *set, const weir_variable_set *other);
void weir_set_intersect(weir_variable_set *set, const weir_variable_set *other);
void weir_set_subtract(weir_variable_set *set, const weir_variable_set *other);

/* The variables that a pattern binds in every solution, and in some. */
typedef struct {
    weir_variable_set certain, possible;
} weir_binds;

typedef struct {
    weir_slice name; /* Empty for one that the parser made up. */
    unsigned scope;
    const char *first_use;
    bool is_bindable;
} weir_variable_note;

typedef struct {
    weir_expression_parser base; /* First, so that its callback leads back here. */
    weir_arena scratch;
    weir_prefixes prefixes;
    bool is_careful, has_windows;
    bool has_closed_scope; /* A variable that is not yet known is an error. */

    weir_query *query;
    WEIR_VECTOR(weir_variable_note) variables;
    unsigned scope, scope_count, depth, pattern_count, exists_depth;
    weir_variable_set named;    /* By the pattern or the expression at hand. */
    bool is_erratic;            /* That expression may give another value each time. */
    weir_selection *aggregator; /* Takes the aggregates, where there may be any. */

    /* Where triples go: into a template, or else into a group. */
    weir_quad_templates *template;
    weir_spot graph;
    const char *forbids_variables, *forbids_blanks; /* The clause that does, or NULL. */
    weir_pattern *group;
    weir_binds *binds;
    weir_table labels;
    unsigned block, block_count; /* The triples within which a blank node's label holds. */
    bool is_data;
    uint64_t blank_count;
} weir_sparql_parser;

/* ---- sparql_terms.c */

bool weir_sparql_start(weir_sparql_parser *self, const weir_sparql_options *options,
                       weir_slice text);

/* Checks that the text is at its end, frees the parser, and gives the status. */
weir_status weir_sparql_finish(weir_sparql_parser *self, bool is_good);

/* Starts a query of its own, with no variables. */
weir_query *weir_sparql_begin_query(weir_sparql_parser *self);
bool weir_sparql_end_query(weir_sparql_parser *self);

bool weir_sparql_at(weir_sparql_parser *self, const char *keyword);
bool weir_sparql_take(weir_sparql_parser *self, const char *keyword);
bool weir_sparql_expect(weir_sparql_parser *self, const char *keyword);
bool weir_sparql_expect_mark(weir_sparql_parser *self, char mark);
bool weir_sparql_descend(weir_sparql_parser *self);
bool weir_sparql_prologue(weir_sparql_parser *self);

bool weir_sparql_at_variable(weir_sparql_parser *self);
bool weir_sparql_at_iri(weir_sparql_parser *self);
weir_term weir_sparql_iri(weir_sparql_parser *self);

/* An IRI or a literal. */
weir_term weir_sparql_value(weir_sparql_parser *self, const char *what);
bool weir_sparql_variable(weir_sparql_parser *self, weir_variable *variable);
bool weir_sparql_variable_or_iri(weir_sparql_parser *self, weir_spot *spot);

/* Finds it in the scope at hand, or makes it. An empty name always makes one. */
bool weir_sparql_variable_named(weir_sparql_parser *self, weir_slice name, weir_variable *variable);

weir_variables weir_sparql_list(weir_sparql_parser *self, const weir_variable_set *set);

/* ---- sparql_triples.c */

/* One subject and all that is said of it. */
bool weir_sparql_triples(weir_sparql_parser *self);

/* What stands between the braces of a template. With `has_graphs`, it may have GRAPH blocks. */
bool weir_sparql_template(weir_sparql_parser *self, bool has_graphs, weir_quad_templates *template);

/* Makes a template's variables the columns of the query at hand. */
void weir_sparql_bind_template(weir_sparql_parser *self, weir_quad_templates *template);

/* ---- sparql_expressions.c */

weir_operand_parser weir_sparql_operand;

/* In brackets, or a call. */
weir_expression *weir_sparql_constraint(weir_sparql_parser *self);
bool weir_sparql_at_constraint(weir_sparql_parser *self);

/* A variable that the expression needs a value for, and that is not in `set`; or none. */
weir_variable weir_sparql_find_outside(const weir_expression *expression,
                                       const weir_variable_set *set);

/* ---- sparql_patterns.c */

weir_pattern *weir_sparql_new_pattern(weir_sparql_parser *self, weir_pattern_kind kind);
void weir_sparql_note_bound(weir_sparql_parser *self, weir_binds *binds, weir_spot spot,
                            bool is_certain);

/* With its braces, and without. */
weir_pattern *weir_sparql_group(weir_sparql_parser *self, weir_binds *binds);
weir_pattern *weir_sparql_group_body(weir_sparql_parser *self, weir_binds *binds);

/* What follows VALUES. */
weir_pattern *weir_sparql_values(weir_sparql_parser *self, weir_binds *binds);

/* ---- sparql_selection.c */

/* All of a SELECT, after that word. Only the outermost may choose its graphs. */
bool weir_sparql_select(weir_sparql_parser *self, weir_selection *selection, bool is_outermost);
weir_pattern *weir_sparql_subquery(weir_sparql_parser *self, weir_binds *binds);

/* The pattern and all that may follow it. */
bool weir_sparql_where(weir_sparql_parser *self, weir_selection *selection);

/* ---- sparql_query.c */

bool weir_sparql_datasets(weir_sparql_parser *self);

/* ---- rsp_parser.c */

bool weir_rsp_register(weir_sparql_parser *self);

/* What follows FROM NAMED WINDOW. */
bool weir_rsp_window(weir_sparql_parser *self);
bool weir_rsp_use_window(weir_sparql_parser *self, const char *at, weir_spot name);
bool weir_rsp_check(weir_sparql_parser *self);
