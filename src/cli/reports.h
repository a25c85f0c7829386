/* Prints the broker's answers to why, why not and what if, for people. */
#pragma once

#include "syntax/tree.h"

/* Users' text may hold anything, so control characters are shown as spaces. */
void weir_print_text(weir_slice text);

/* On one line, after `lead`. */
void weir_print_event(const char *lead, const weir_tree *event);
void weir_print_conditions(const weir_tree *conditions);

/* To standard error. */
void weir_print_warnings_in(const weir_tree *reply);
