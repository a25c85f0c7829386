/* Reads SPARQL 1.1 Query and Update, RSP-QL, and the parts of SPARQL that subscriptions are made
 * of.
 *
 * What is made lives in the arena, and keeps nothing of the text. An error has its position. */
#pragma once

#include "query/algebra.h"

typedef struct {
    weir_arena *arena;
    weir_prefixes *prefixes; /* Those that need no declaration; they are left as they are. */
    weir_slice base;         /* May be empty. */
    weir_error *error;
} weir_sparql_options;

weir_status weir_query_parse(const weir_sparql_options *options, weir_slice text,
                             const weir_query **query);
weir_status weir_update_parse(const weir_sparql_options *options, weir_slice text,
                              weir_update *update);

/* Whether its first keyword after the prologue is one that starts an update. */
bool weir_sparql_is_update(weir_slice text);

/* These three are for subscriptions, which nobody watches as they run. So they refuse what SPARQL
 * allows and can only be a mistake: a literal that its datatype forbids, an unknown function, and a
 * variable that is used where it cannot have a value. */

weir_status weir_window_query_parse(const weir_sparql_options *options, weir_slice text,
                                    const weir_query **query);

/* A pattern, with or without its braces. Its prologue is declared in `prefixes`, for the template.
 */
weir_status weir_where_parse(const weir_sparql_options *options, weir_slice text,
                             const weir_query **query);
weir_status weir_template_parse(const weir_sparql_options *options, weir_slice text,
                                const weir_query *where, weir_quad_templates *template);
