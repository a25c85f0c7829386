/* Axioms applied backwards, against each rule applied to every pair of triples until nothing is
 * new. */
#include "knowledge/entailment.h"
#include "rdf/vocabulary.h"
#include "support.h"

enum { EACH = 4 };

typedef struct {
    dice random;
    weir_arena *arena;
    weir_term nodes[EACH], classes[EACH], properties[EACH];
    weir_quad_set all;
} trial;

static bool is(weir_term a, weir_term b)
{
    return weir_term_equal(a, b);
}

static void conclude(trial *self, bool holds, weir_term subject, weir_term predicate,
                     weir_term object)
{
    if (holds) weir_quad_set_add(self->arena, &self->all, weir_triple(subject, predicate, object));
}

static void apply_axiom(trial *self, weir_quad axiom, weir_quad fact)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_term kind = axiom.predicate;
    const bool is_same = is(kind, known->same_as);
    const bool is_about_property = is(fact.predicate, axiom.subject);
    conclude(self,
             is_same || is(kind, known->equivalent_class) || is(kind, known->equivalent_property) ||
                 is(kind, known->inverse_of),
             axiom.object, kind, axiom.subject);
    conclude(self,
             (is(kind, known->sub_class_of) || is(kind, known->equivalent_class)) &&
                 is(fact.predicate, known->type) && is(fact.object, axiom.subject),
             fact.subject, fact.predicate, axiom.object);
    conclude(
        self,
        (is_same || is(kind, known->sub_property_of) || is(kind, known->equivalent_property)) &&
            is_about_property,
        fact.subject, axiom.object, fact.object);
    conclude(self, is(kind, known->inverse_of) && is_about_property, fact.object, axiom.object,
             fact.subject);
    conclude(self, is_same && is(fact.subject, axiom.subject), axiom.object, fact.predicate,
             fact.object);
    conclude(self, is_same && is(fact.object, axiom.subject), fact.subject, fact.predicate,
             axiom.object);
    for (size_t i = 0;
         is(axiom.object, known->transitive) && is_about_property && i < self->all.quads.count;
         i++) {
        const weir_quad next = self->all.quads.items[i];
        conclude(self, is(next.predicate, fact.predicate) && is(next.subject, fact.object),
                 fact.subject, fact.predicate, next.object);
    }
}

static void close_forwards(trial *self)
{
    for (size_t count = 0; count < self->all.quads.count;) {
        count = self->all.quads.count;
        for (size_t i = 0; i < count; i++) {
            const weir_quad axiom = self->all.quads.items[i];
            for (size_t k = 0; weir_is_axiom(&axiom) && k < count; k++) {
                apply_axiom(self, axiom, self->all.quads.items[k]);
            }
        }
    }
}

static weir_quad random_triple(trial *self, bool may_be_axiom)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_term *const sorts[] = {self->nodes, self->classes, self->properties};
    const weir_term *const any = PICK(&self->random, sorts);
    const weir_term property = PICK(&self->random, self->properties);
    const unsigned a = roll(&self->random, EACH);
    const unsigned b = roll(&self->random, EACH);
    const weir_quad triples[] = {
        weir_triple(self->nodes[a], property, self->nodes[b]),
        weir_triple(self->nodes[a], known->type, self->classes[b]),
        weir_triple(self->classes[a], known->sub_class_of, self->classes[b]),
        weir_triple(self->classes[a], known->equivalent_class, self->classes[b]),
        weir_triple(property, known->sub_property_of, self->properties[b]),
        weir_triple(property, known->equivalent_property, self->properties[b]),
        weir_triple(property, known->inverse_of, self->properties[b]),
        weir_triple(property, known->type, known->transitive),
        weir_triple(any[a], known->same_as, any[b]),
    };
    return triples[may_be_axiom ? roll(&self->random, WEIR_COUNT(triples))
                                : roll(&self->random, 4) / 3];
}

static bool is_fact(const trial *self, const weir_quad *triple)
{
    bool is_about_node = false;
    for (size_t i = 0; i < EACH; i++) is_about_node |= is(triple->subject, self->nodes[i]);
    return is_about_node && !weir_is_axiom(triple);
}

/* The least of a node's names. What is found has just one of them. */
static weir_term one_name(const trial *self, weir_term node)
{
    weir_term least = node;
    WEIR_EACH (triple, &self->all.quads) {
        if (is(triple->predicate, weir_vocabulary->same_as) && is(triple->subject, node) &&
            weir_term_order(triple->object, least) < 0) {
            least = triple->object;
        }
    }
    return least;
}

static weir_quad with_one_name(const trial *self, const weir_quad *triple)
{
    return weir_triple(one_name(self, triple->subject), triple->predicate,
                       one_name(self, triple->object));
}

typedef struct {
    const trial *trial;
    weir_quad_set visited, found;
} finding;

static bool note(void *context, const weir_quad *triple)
{
    finding *self = context;
    if (!is_fact(self->trial, triple)) return true;
    assert_true(weir_quad_set_add(self->trial->arena, &self->visited, *triple));
    weir_quad_set_add(self->trial->arena, &self->found, with_one_name(self->trial, triple));
    return true;
}

static bool agrees(trial *self, weir_view *view, weir_quad like)
{
    weir_budget budget = weir_budget_of(INT64_MAX);
    finding result = {.trial = self};
    weir_quad_set expected = {0};
    view->scan(view, (weir_effort){self->arena, &budget}, like, (weir_visitor){note, &result});
    WEIR_EACH (triple, &self->all.quads) {
        if (!is_fact(self, triple) || !weir_quad_agrees(triple, &like, weir_quad_places(&like))) {
            continue;
        }
        if (weir_quad_set_add(self->arena, &result.found, with_one_name(self, triple))) {
            return false;
        }
        weir_quad_set_add(self->arena, &expected, with_one_name(self, triple));
    }
    return expected.quads.count == result.found.quads.count;
}

TEST(what_is_asked_for_equals_the_closure)
{
    weir_arena arena = {0};
    size_t derived_count = 0;
    for (unsigned seed = 0; seed < 2000; seed++, weir_arena_reset(&arena)) {
        trial self = {.random = dice_for(seed), .arena = &arena};
        for (unsigned i = 0; i < EACH; i++) {
            self.nodes[i] = weir_term_iri(&arena, weir_arena_format(&arena, "n:%u", i));
            self.classes[i] = weir_term_iri(&arena, weir_arena_format(&arena, "c:%u", i));
            self.properties[i] = weir_term_iri(&arena, weir_arena_format(&arena, "p:%u", i));
        }
        for (unsigned i = 0; i < 11; i++) {
            weir_quad_set_add(&arena, &self.all, random_triple(&self, i % 2));
        }
        const weir_graph graph = self.all.quads;
        close_forwards(&self);
        derived_count += self.all.quads.count - graph.count;
        weir_view *stated = weir_view_of_graph(&arena, &graph);
        weir_schema schema = weir_schema_of(&arena, stated, NULL);
        weir_entailed_view entailed = weir_view_entailed(stated, &schema);
        weir_budget budget = weir_budget_of(INT64_MAX);
        const weir_graph whole =
            weir_graph_entailed(&graph, stated, &schema, (weir_effort){&arena, &budget});
        if (!agrees(&self, weir_view_of_graph(&arena, &whole), (weir_quad){0})) {
            fail_msg("seed %u, all at once", seed);
        }
        for (weir_places places = 0; places <= WEIR_SPO; places++) {
            weir_quad like = random_triple(&self, false);
            for (size_t place = 0; place < 3; place++) like.at[place] *= places >> place & 1;
            if (!agrees(&self, &entailed.view, like)) fail_msg("seed %u, places %u", seed, places);
        }
    }
    assert_true(derived_count > 10000);
    weir_arena_free(&arena);
}

RUN_TESTS(CASE(what_is_asked_for_equals_the_closure))
