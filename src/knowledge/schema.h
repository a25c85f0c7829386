/* The axioms that weir honours, read where they stand, so that nothing derived can be out of date:
 * rdfs:subClassOf and subPropertyOf, and owl:equivalentClass, equivalentProperty, inverseOf,
 * TransitiveProperty and sameAs. */
#pragma once

#include "knowledge/view.h"

bool weir_is_axiom(const weir_quad *triple);

/* It remembers its answers, so its views must not change while it is in use. */
typedef struct {
    weir_arena *arena;
    weir_view *views[2];
    unsigned kinds[2]; /* The kinds of axiom that each has. */
    weir_table answers;
} weir_schema;

/* Either view may be NULL. */
weir_schema weir_schema_of(weir_arena *arena, weir_view *knowledge, weir_view *event);

static inline bool weir_schema_is_empty(const weir_schema *schema)
{
    return !(schema->kinds[0] | schema->kinds[1]);
}

/* `schema` may be NULL. */
bool weir_schema_has_aliases(const weir_schema *schema);

/* The same term, or two names of one thing. Likewise. */
bool weir_schema_are_same(weir_schema *schema, weir_effort effort, weir_term a, weir_term b);

/* Whether a triple without rdf:type could have a bearing on what classes something is in. */
bool weir_schema_implies_classes(weir_schema *schema);

typedef enum {
    WEIR_ALIASES,
    WEIR_SUPERCLASSES,
    WEIR_SUBCLASSES,
    WEIR_SUPERPROPERTIES,
    WEIR_SUBPROPERTIES,
} weir_kinship;

typedef struct {
    weir_term term;
    bool is_inverse, is_transitive; /* Of a property. */
} weir_relative;

typedef WEIR_VECTOR(weir_relative) weir_relatives;

/* The term itself, and then all its kin of that sort. Incomplete if the budget runs out. */
weir_relatives weir_schema_kin(weir_schema *schema, weir_effort effort, weir_kinship kinship,
                               weir_term term);
