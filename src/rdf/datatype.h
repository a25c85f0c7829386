/* The XML Schema datatypes whose values weir understands. */
#pragma once

#include "rdf/term.h"

typedef struct {
    weir_slice iri;
    weir_family family;
    __int128_t least, greatest; /* The range of a type derived from xsd:integer; else both 0. */
} weir_datatype;

/* NULL for any other IRI. */
const weir_datatype *weir_datatype_find(weir_slice iri);

/* The datatype that a family is named after. */
const weir_datatype *weir_datatype_of(weir_family family);
