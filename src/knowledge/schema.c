#include "knowledge/schema.h"

#include "rdf/vocabulary.h"

typedef enum {
    SUB_CLASS,
    SAME_CLASS,
    SUB_PROPERTY,
    SAME_PROPERTY,
    INVERSE,
    SAME_THING,
    TRANSITIVE,
    KIND_COUNT,
} axiom_kind;

static weir_quad pattern_of(axiom_kind kind)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_term predicates[KIND_COUNT] = {known->sub_class_of,
                                              known->equivalent_class,
                                              known->sub_property_of,
                                              known->equivalent_property,
                                              known->inverse_of,
                                              known->same_as,
                                              known->type};
    return weir_triple(0, predicates[kind], kind == TRANSITIVE ? known->transitive : 0);
}

bool weir_is_axiom(const weir_quad *triple)
{
    for (axiom_kind kind = 0; kind < KIND_COUNT; kind++) {
        const weir_quad like = pattern_of(kind);
        if (weir_quad_agrees(triple, &like, weir_quad_places(&like))) return true;
    }
    return false;
}

weir_schema weir_schema_of(weir_arena *arena, weir_view *knowledge, weir_view *event)
{
    weir_schema schema = {.arena = arena, .views = {knowledge, event}, .answers = {.arena = arena}};
    for (size_t i = 0; i < WEIR_COUNT(schema.views); i++) {
        weir_view *view = schema.views[i];
        for (axiom_kind kind = 0; view && kind < KIND_COUNT; kind++) {
            schema.kinds[i] |= view->estimate(view, pattern_of(kind)) ? 1U << kind : 0;
        }
    }
    return schema;
}

bool weir_schema_has_aliases(const weir_schema *schema)
{
    return schema && (schema->kinds[0] | schema->kinds[1]) >> SAME_THING & 1;
}

bool weir_schema_are_same(weir_schema *schema, weir_effort effort, weir_term a, weir_term b)
{
    if (weir_term_equal(a, b)) return true;
    if (!weir_schema_has_aliases(schema) || weir_term_is_literal(a) || weir_term_is_literal(b)) {
        return false;
    }
    const weir_relatives aliases = weir_schema_kin(schema, effort, WEIR_ALIASES, a);
    weir_spend(effort.budget, aliases.count / 8);
    WEIR_EACH (alias, &aliases) {
        if (weir_term_equal(alias->term, b)) return true;
    }
    return false;
}

typedef struct {
    weir_term term;
    weir_kinship kinship;
    weir_relatives relatives;
} answer;

/* A walk takes each term once in each direction, so a cycle ends too. */
typedef struct {
    weir_schema *schema;
    weir_effort effort;
    weir_relatives found;
    weir_term_set seen[2];
    weir_place end; /* Of the axioms at hand, the place that leads on. */
    bool is_inverse;
} walk;

static void reach(walk *self, weir_term term, bool is_inverse)
{
    if (weir_term_is_literal(term) ||
        !weir_term_set_add(self->effort.arena, &self->seen[is_inverse], term)) {
        return;
    }
    WEIR_ARENA_PUSH(self->schema->arena, &self->found, (weir_relative){term, is_inverse, false});
}

static bool reach_end(void *context, const weir_quad *axiom)
{
    walk *self = context;
    reach(self, axiom->at[self->end], self->is_inverse);
    return true;
}

static void follow(walk *self, weir_relative from, axiom_kind kind, bool is_forward)
{
    weir_quad like = pattern_of(kind);
    like.at[is_forward ? WEIR_SUBJECT : WEIR_OBJECT] = from.term;
    self->end = is_forward ? WEIR_OBJECT : WEIR_SUBJECT;
    self->is_inverse = from.is_inverse != (kind == INVERSE);
    for (size_t i = 0; i < WEIR_COUNT(self->schema->views); i++) {
        weir_view *view = self->schema->views[i];
        if (self->schema->kinds[i] >> kind & 1) {
            view->scan(view, self->effort, like, (weir_visitor){reach_end, self});
        }
    }
}

static void follow_both_ways(walk *self, weir_relative from, axiom_kind kind)
{
    follow(self, from, kind, true);
    follow(self, from, kind, false);
}

/* What RDFS and OWL say of their own properties. True if this one is transitive. */
static bool follow_built_in(walk *self, weir_relative from, bool is_upward)
{
    for (axiom_kind kind = 0; kind < TRANSITIVE; kind++) {
        if (!weir_term_equal(from.term, pattern_of(kind).predicate)) continue;
        const bool is_hierarchy = kind == SUB_CLASS || kind == SUB_PROPERTY;
        if (!is_hierarchy) reach(self, from.term, !from.is_inverse);
        if (kind <= SAME_PROPERTY && is_hierarchy != is_upward) {
            reach(self, pattern_of(is_upward ? kind - 1 : kind + 1).predicate, from.is_inverse);
        }
        return kind != INVERSE;
    }
    return false;
}

/* True if the property is transitive. */
static bool follow_property(walk *self, weir_relative from, bool is_upward)
{
    follow(self, from, SUB_PROPERTY, is_upward);
    follow_both_ways(self, from, SAME_PROPERTY);
    follow_both_ways(self, from, INVERSE);
    bool is_transitive = follow_built_in(self, from, is_upward);
    weir_quad like = pattern_of(TRANSITIVE);
    like.subject = from.term;
    for (size_t i = 0; i < WEIR_COUNT(self->schema->views); i++) {
        is_transitive |= self->schema->kinds[i] >> TRANSITIVE & 1 &&
                         weir_view_has(self->schema->views[i], self->effort, like);
    }
    return is_transitive;
}

weir_relatives weir_schema_kin(weir_schema *schema, weir_effort effort, weir_kinship kinship,
                               weir_term term)
{
    weir_probe probe =
        weir_table_probe(&schema->answers, weir_hash_pair(weir_term_hash(term), kinship));
    for (const answer *known; (known = weir_probe_next(&probe));) {
        if (known->kinship == kinship && weir_term_equal(known->term, term)) {
            return known->relatives;
        }
    }
    walk self = {.schema = schema, .effort = effort};
    term = weir_term_keep(schema->arena, term);
    weir_term_set_add(effort.arena, &self.seen[false], term);
    WEIR_ARENA_PUSH(schema->arena, &self.found, (weir_relative){.term = term});
    for (size_t i = 0; i < self.found.count && weir_spend(effort.budget, 1); i++) {
        const weir_relative from = self.found.items[i];
        follow_both_ways(&self, from, SAME_THING);
        if (kinship >= WEIR_SUPERPROPERTIES) {
            const bool is_transitive =
                follow_property(&self, from, kinship == WEIR_SUPERPROPERTIES);
            self.found.items[i].is_transitive = is_transitive;
        } else if (kinship != WEIR_ALIASES) {
            follow(&self, from, SUB_CLASS, kinship == WEIR_SUPERCLASSES);
            follow_both_ways(&self, from, SAME_CLASS);
        }
    }
    if (!weir_budget_overrun(effort.budget)) {
        const answer whole = {term, kinship, self.found};
        weir_table_add(&schema->answers, probe.hash,
                       weir_arena_duplicate(schema->arena, &whole, sizeof whole));
    }
    return self.found;
}

bool weir_schema_implies_classes(weir_schema *schema)
{
    enum { STEPS_MAX = 1000 };
    weir_budget budget = weir_budget_of(STEPS_MAX);
    return weir_schema_has_aliases(schema) ||
           weir_schema_kin(schema, (weir_effort){schema->arena, &budget}, WEIR_SUBPROPERTIES,
                           weir_vocabulary->type)
                   .count > 1 ||
           weir_budget_overrun(&budget);
}
