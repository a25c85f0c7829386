#include "knowledge/unused_axioms.h"

#include "rdf/vocabulary.h"

/* Properties, and then classes, whose use says something that a full reasoner would act on. */
static const char *const names[] = {
    "rdfs:domain",
    "rdfs:range",
    "owl:imports",
    "owl:unionOf",
    "owl:intersectionOf",
    "owl:complementOf",
    "owl:oneOf",
    "owl:someValuesFrom",
    "owl:allValuesFrom",
    "owl:hasValue",
    "owl:hasSelf",
    "owl:cardinality",
    "owl:minCardinality",
    "owl:maxCardinality",
    "owl:qualifiedCardinality",
    "owl:minQualifiedCardinality",
    "owl:maxQualifiedCardinality",
    "owl:withRestrictions",
    "owl:datatypeComplementOf",
    "owl:propertyChainAxiom",
    "owl:hasKey",
    "owl:disjointWith",
    "owl:disjointUnionOf",
    "owl:propertyDisjointWith",
    "owl:differentFrom",
    "sh:rule",
    "sh:property",
    "owl:SymmetricProperty",
    "owl:AsymmetricProperty",
    "owl:ReflexiveProperty",
    "owl:IrreflexiveProperty",
    "owl:FunctionalProperty",
    "owl:InverseFunctionalProperty",
    "owl:AllDifferent",
    "owl:AllDisjointClasses",
    "owl:AllDisjointProperties",
    "owl:NegativePropertyAssertion",
    "swrl:Imp",
};

/* Its index in `names`, or their number. */
static size_t look_up(weir_term term)
{
    static const char *const namespaces[][2] = {{"rdfs:", WEIR_RDFS},
                                                {"owl:", WEIR_OWL},
                                                {"sh:", "http://www.w3.org/ns/shacl#"},
                                                {"swrl:", "http://www.w3.org/2003/11/swrl#"}};
    for (size_t i = 0; weir_term_is(term, WEIR_IRI) && i < WEIR_COUNT(namespaces); i++) {
        const weir_slice prefix = weir_slice_of(namespaces[i][0]);
        if (!weir_slice_starts_with(weir_node_text(term), weir_slice_of(namespaces[i][1]))) {
            continue;
        }
        const weir_slice local = weir_slice_after(weir_node_text(term), strlen(namespaces[i][1]));
        for (size_t found = 0; found < WEIR_COUNT(names); found++) {
            if (weir_slice_starts_with(weir_slice_of(names[found]), prefix) &&
                weir_slice_is(local, names[found] + prefix.length)) {
                return found;
            }
        }
    }
    return WEIR_COUNT(names);
}

weir_unused_axioms weir_find_unused_axioms(weir_arena *arena, const weir_graph *graph)
{
    size_t counts[WEIR_COUNT(names) + 1] = {0};
    WEIR_EACH (quad, graph) {
        counts[look_up(weir_term_equal(quad->predicate, weir_vocabulary->type)
                           ? quad->object
                           : quad->predicate)]++;
    }
    weir_unused_axioms unused = {0};
    for (size_t i = 0; i < WEIR_COUNT(names); i++) {
        if (counts[i]) WEIR_ARENA_PUSH(arena, &unused, (weir_unused_axiom){names[i], counts[i]});
    }
    return unused;
}
