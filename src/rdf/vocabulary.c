#include "rdf/vocabulary.h"

static weir_arena arena;
static weir_vocabulary_terms terms;

const weir_vocabulary_terms *const weir_vocabulary = &terms;

static weir_term named(const char *iri)
{
    return weir_term_iri(&arena, weir_slice_of(iri));
}

__attribute__((constructor(102))) static void make_terms(void)
{
    terms = (weir_vocabulary_terms){
        .type = named(WEIR_RDF "type"),
        .first = named(WEIR_RDF "first"),
        .rest = named(WEIR_RDF "rest"),
        .nil = named(WEIR_RDF "nil"),
        .sub_class_of = named(WEIR_RDFS "subClassOf"),
        .generated_at_time = named(WEIR_PROV "generatedAtTime"),
        .triple_count = named(WEIR_OWN "tripleCount"),
        .end = named(WEIR_OWN "end"),
        .sub_property_of = named(WEIR_RDFS "subPropertyOf"),
        .equivalent_class = named(WEIR_OWL "equivalentClass"),
        .equivalent_property = named(WEIR_OWL "equivalentProperty"),
        .inverse_of = named(WEIR_OWL "inverseOf"),
        .same_as = named(WEIR_OWL "sameAs"),
        .transitive = named(WEIR_OWL "TransitiveProperty"),
        .knowledge = named(WEIR_OWN "knowledge"),
        .default_graph = named(WEIR_OWN "default"),
        .labels = {named(WEIR_RDFS "label"), named(WEIR_SKOS "prefLabel"),
                   named(WEIR_SKOS "altLabel")},
        .has_geometry = named(WEIR_GEO "hasGeometry"),
        .has_default_geometry = named(WEIR_GEO "hasDefaultGeometry"),
        .as_wkt = named(WEIR_GEO "asWKT"),
        .located_in = named(WEIR_OWN "locatedIn"),
        .frame = named(WEIR_OWN "frame"),
        .has_reader = named(WEIR_OWN "hasReader"),
        .action = named(WEIR_OWN "action"),
        .broader = named(WEIR_SKOS "broader"),
        .tag_from = named(WEIR_OWN "tagFrom"),
        .tag_to = named(WEIR_OWN "tagTo"),
        .tag_pattern = named(WEIR_OWN "tagPattern"),
        .contains = named(WEIR_OWN "contains"),
        .business_step = named(WEIR_EPCIS "bizStep"),
        .broker_class = named(WEIR_OWN "Broker"),
        .reader_class = named(WEIR_OWN "Reader"),
        .action_class = named(WEIR_OWN "Action"),
        .to_readers = {named(WEIR_OWN "reader"), named(WEIR_EPCIS "readPoint"),
                       named(WEIR_EPCIS "bizLocation")},
        .to_tags = {named(WEIR_OWN "tag"), named(WEIR_EPCIS "epcList"),
                    named(WEIR_EPCIS "parentID"), named(WEIR_EPCIS "childEPCs"),
                    named(WEIR_EPCIS "inputEPCList"), named(WEIR_EPCIS "outputEPCList"),
                    named(WEIR_EPCIS "epcClass")},
    };
}
