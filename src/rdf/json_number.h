/* Numbers as JSON spells them, which devices also send in quotes. */
#pragma once

#include "rdf/term.h"

bool weir_json_is_number(weir_slice text);

/* For text that is one: 9 is an xsd:integer, 9.10 an xsd:decimal and 9e1 an xsd:double. */
weir_term weir_json_number(weir_arena *arena, weir_slice text);

/* The number that a string spells as JSON would, so not "007"; any other term as it is. */
weir_term weir_term_unquoted(weir_arena *arena, weir_term term);

/* Whether weir_term_unquoted would change it. */
static inline bool weir_term_is_quoted_number(weir_term term)
{
    if (!weir_term_is(term, WEIR_STRING)) return false;
    const weir_slice text = weir_node_text(term);
    return text.length && (text.data[0] == '-' || (text.data[0] >= '0' && text.data[0] <= '9')) &&
           weir_json_is_number(text);
}
