#include "rdf/vocabulary.h"

static weir_arena arena;
static weir_vocabulary_terms terms;

const weir_vocabulary_terms *const weir_vocabulary = &terms;

__attribute__((constructor(102))) static void make_terms(void)
{
    terms = (weir_vocabulary_terms){
        .type = weir_term_iri(&arena, WEIR_SLICE(WEIR_RDF "type")),
        .first = weir_term_iri(&arena, WEIR_SLICE(WEIR_RDF "first")),
        .rest = weir_term_iri(&arena, WEIR_SLICE(WEIR_RDF "rest")),
        .nil = weir_term_iri(&arena, WEIR_SLICE(WEIR_RDF "nil")),
        .sub_class_of = weir_term_iri(&arena, WEIR_SLICE(WEIR_RDFS "subClassOf")),
        .generated_at_time = weir_term_iri(&arena, WEIR_SLICE(WEIR_PROV "generatedAtTime")),
    };
}
