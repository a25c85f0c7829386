/* The namespaces and IRIs that weir itself gives a meaning. */
#pragma once

#include "rdf/term.h"

#define WEIR_RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define WEIR_RDFS "http://www.w3.org/2000/01/rdf-schema#"
#define WEIR_XSD "http://www.w3.org/2001/XMLSchema#"
#define WEIR_PROV "http://www.w3.org/ns/prov#"
#define WEIR_OWN "urn:weir:"
#define WEIR_DATA "urn:weir:data:"

typedef struct {
    weir_term type, first, rest, nil, sub_class_of, generated_at_time;
} weir_vocabulary_terms;

/* Loose terms that are made before main() and last as long as the process. */
extern const weir_vocabulary_terms *const weir_vocabulary;
