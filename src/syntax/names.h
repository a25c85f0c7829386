/* IRIs as users write them in definitions: <iri>, an evident IRI, a prefixed name or a bare word.
 */
#pragma once

#include "rdf/prefixes.h"
#include "rdf/term.h"
#include "syntax/tree.h"

/* The property that a field of this name becomes, in the empty prefix's namespace. */
weir_term weir_json_property(weir_arena *arena, weir_slice name);

/* `prefix:local` in full, or WEIR_NO_TERM if it has no prefix that is declared. */
weir_term weir_expand_prefixed(weir_arena *arena, weir_prefixes *prefixes, weir_slice text);

weir_slice weir_without_brackets(weir_slice text);

/* An error has no position. */
weir_status weir_name_read(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                           weir_term *iri, weir_error *error);
