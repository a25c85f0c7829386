/* The operators and calls of SPARQL's expressions. Queries and `if` each bring their own operands.
 *
 * Each function gives NULL after an error, and passes on a NULL that it is given. */
#pragma once

#include "query/expression.h"

typedef struct weir_expression_parser weir_expression_parser;

/* Reads an operand that is not in brackets. */
typedef weir_expression *weir_operand_parser(weir_expression_parser *self);

struct weir_expression_parser {
    weir_scanner in;
    weir_operand_parser *parse_operand;
    bool is_standard; /* Otherwise `==` is taken for `=`, and a slot is a path. */
    unsigned depth;   /* Of the tree so far, which a chain of operators deepens as brackets do. */
};

weir_expression *weir_expression_parse(weir_expression_parser *self);

/* These two start at the `(`. The function's name was written at `at`. */
weir_expression *weir_expression_parse_call(weir_expression_parser *self, const char *at,
                                            weir_slice name);
weir_expression *weir_expression_parse_arguments(weir_expression_parser *self,
                                                 weir_expression *call);

bool weir_expression_deepen(weir_expression_parser *self);

weir_expression *weir_expression_new(weir_expression_parser *self, weir_expression_kind kind,
                                     unsigned detail);
weir_expression *weir_expression_with(weir_expression_parser *self, weir_expression *parent,
                                      weir_expression *argument);
weir_expression *weir_expression_binary(weir_expression_parser *self, weir_expression_kind kind,
                                        unsigned detail, weir_expression *left,
                                        weir_expression *right);
weir_expression *weir_expression_constant(weir_expression_parser *self, weir_term term);
weir_expression *weir_expression_not(weir_expression_parser *self, weir_expression *operand);

/* Fails for a literal, written at `at`, that its datatype does not allow. */
bool weir_check_literal(weir_scanner *in, const char *at, weir_term literal);
