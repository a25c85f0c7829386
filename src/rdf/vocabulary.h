/* The namespaces and IRIs that weir itself gives a meaning. */
#pragma once

#include "rdf/term.h"

#define WEIR_RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define WEIR_RDFS "http://www.w3.org/2000/01/rdf-schema#"
#define WEIR_XSD "http://www.w3.org/2001/XMLSchema#"
#define WEIR_OWL "http://www.w3.org/2002/07/owl#"
#define WEIR_LDP "http://www.w3.org/ns/ldp#"
#define WEIR_TRS "http://open-services.net/ns/core/trs#"
#define WEIR_PROV "http://www.w3.org/ns/prov#"
#define WEIR_SKOS "http://www.w3.org/2004/02/skos/core#"
#define WEIR_GEO "http://www.opengis.net/ont/geosparql#"
#define WEIR_GEOF "http://www.opengis.net/def/function/geosparql/"
#define WEIR_WKT WEIR_GEO "wktLiteral"
#define WEIR_EPCIS "https://ref.gs1.org/epcis/"
#define WEIR_CBV "https://ref.gs1.org/cbv/"
#define WEIR_OWN "urn:weir:"
#define WEIR_DATA "urn:weir:data:"
#define WEIR_STREAM_GRAPH "urn:weir:stream:" /* Followed by a name: a stream's state. */

typedef struct {
    weir_term type, first, rest, nil, sub_class_of, generated_at_time, triple_count, end;
    weir_term sub_property_of, equivalent_class, equivalent_property, inverse_of, same_as,
        transitive;
    weir_term knowledge, default_graph;
    weir_term labels[3]; /* rdfs:label, and then SKOS's two. */
    weir_term has_geometry, has_default_geometry, as_wkt, located_in, frame;
    weir_term has_reader, action, broader, tag_from, tag_to, tag_pattern, contains, business_step;
    weir_term broker_class, reader_class, action_class;
    weir_term to_readers[3], to_tags[7]; /* Where a read has them, unless its stream says. */
} weir_vocabulary_terms;

/* Loose terms that are made before main() and last as long as the process. */
extern const weir_vocabulary_terms *const weir_vocabulary;

static inline bool weir_term_is_wkt(weir_term term)
{
    return weir_term_is(term, WEIR_TYPED) && weir_slice_is(weir_term_datatype(term), WEIR_WKT);
}
