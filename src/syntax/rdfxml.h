/* Reads and writes RDF/XML 1.1. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/reading.h"

/* Appends the triples of the next document, and the namespaces that it declares to `prefixes`,
 * which may be NULL. Entities from outside the document are refused. */
weir_status weir_rdfxml_read(weir_reading *reading, weir_source *source, bool must_mention_rdf,
                             weir_prefixes *prefixes, weir_graph *graph);

/* Whether RDF/XML keeps this local name in the rdf: namespace for its own syntax. */
bool weir_rdfxml_is_syntax(weir_slice local);

typedef enum {
    WEIR_RDFXML_DOCUMENT,
    WEIR_RDFXML_LINE,     /* A document on one line. */
    WEIR_RDFXML_FRAGMENT, /* To go within a root element. */
} weir_rdfxml_form;

/* That element, up to its closing `>`; and its end. */
#define WEIR_RDFXML_OPENING "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\""
#define WEIR_RDFXML_CLOSING "</rdf:RDF>\n"

/* Leaves out graph names. Fails, having written nothing, for a predicate that does not end in an
 * XML name and for text that XML cannot hold. */
weir_status weir_rdfxml_write(weir_buffer *out, weir_arena *scratch, const weir_graph *graph,
                              const weir_prefixes *prefixes, weir_rdfxml_form form,
                              weir_error *error);
