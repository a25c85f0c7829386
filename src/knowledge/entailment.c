/* A property relates what its sub-properties and their inverses state; for each of those that is
 * transitive, the chains of what that one's own state; and if rdf:type is among them, each thing to
 * the superclasses of its classes. A node that is asked about stands for all its aliases, but one
 * that is found keeps the name that it was stated with, so that one thing is not counted as
 * several. */
#include "knowledge/entailment.h"

#include "rdf/vocabulary.h"

typedef struct {
    weir_view *stated;
    weir_schema *schema;
    weir_effort effort;
} deriver;

/* Pairs are quads with a subject and an object. In what is asked for, either may be absent. */
static weir_quad turned(weir_quad pair, bool is_inverse)
{
    return is_inverse ? weir_triple(pair.object, pair.predicate, pair.subject) : pair;
}

static void add_pair(const deriver *self, weir_quad_set *pairs, weir_term subject, weir_term object)
{
    weir_spend(self->effort.budget, 1);
    weir_quad_set_add(self->effort.arena, pairs, weir_triple(subject, 0, object));
}

static bool has_budget(const deriver *self)
{
    return !weir_budget_overrun(self->effort.budget);
}

static weir_relatives kin(const deriver *self, weir_kinship kinship, weir_term term)
{
    return weir_schema_kin(self->schema, self->effort, kinship, term);
}

/* `alone` is room for the answer if there is no other. */
static weir_relatives aliases_of(const deriver *self, weir_term term, weir_relative *alone)
{
    *alone = (weir_relative){.term = term};
    return term && !weir_term_is_literal(term) && weir_schema_has_aliases(self->schema)
               ? kin(self, WEIR_ALIASES, term)
               : (weir_relatives){alone, 1, 1};
}

typedef struct {
    const deriver *deriver;
    weir_quad asked;
    bool is_inverse;
    weir_quad_set *pairs;
} statement_scan;

static bool add_statement(void *context, const weir_quad *triple)
{
    const statement_scan *self = context;
    const weir_quad pair = turned(*triple, self->is_inverse);
    if (weir_term_is_literal(pair.subject)) return true;
    add_pair(self->deriver, self->pairs, self->asked.subject ? self->asked.subject : pair.subject,
             self->asked.object ? self->asked.object : pair.object);
    return true;
}

static void add_stated(const deriver *self, weir_quad asked, weir_quad_set *pairs)
{
    weir_relative ends[2];
    const weir_relatives properties = kin(self, WEIR_SUBPROPERTIES, asked.predicate);
    const weir_relatives subjects = aliases_of(self, asked.subject, &ends[0]);
    const weir_relatives objects = aliases_of(self, asked.object, &ends[1]);
    WEIR_EACH (property, &properties) {
        statement_scan scan = {self, asked, property->is_inverse, pairs};
        for (size_t i = 0; i < subjects.count * objects.count; i++) {
            const weir_quad like =
                weir_triple(subjects.items[i / objects.count].term, property->term,
                            objects.items[i % objects.count].term);
            if (!self->stated->scan(self->stated, self->effort, turned(like, property->is_inverse),
                                    (weir_visitor){add_statement, &scan})) {
                return;
            }
        }
    }
}

/* `asked` has one end at least. */
static void add_chains_from(const deriver *self, weir_quad asked, weir_quad_set *pairs)
{
    const bool is_backward = !asked.subject;
    const weir_quad forward = turned(asked, is_backward);
    weir_term_set reached = {0};
    for (size_t i = 0; i <= reached.terms.count && has_budget(self); i++) {
        const weir_term from = i ? reached.terms.items[i - 1] : forward.subject;
        weir_quad_set steps = {0};
        add_stated(self, turned(weir_triple(from, asked.predicate, 0), is_backward), &steps);
        WEIR_EACH (step, &steps.quads) {
            weir_term_set_add(self->effort.arena, &reached, turned(*step, is_backward).object);
        }
    }
    WEIR_EACH (end, &reached.terms) {
        const weir_quad pair = turned(
            weir_triple(forward.subject, 0, forward.object ? forward.object : *end), is_backward);
        if (forward.object &&
            !weir_schema_are_same(self->schema, self->effort, forward.object, *end)) {
            continue;
        }
        add_pair(self, pairs, pair.subject, pair.object);
    }
}

static void add_chains(const deriver *self, weir_quad asked, weir_quad_set *pairs)
{
    if (asked.subject || asked.object) {
        add_chains_from(self, asked, pairs);
        return;
    }
    weir_quad_set steps = {0};
    weir_term_set starts = {0};
    add_stated(self, asked, &steps);
    WEIR_EACH (step, &steps.quads) {
        if (!weir_term_set_add(self->effort.arena, &starts, step->subject)) continue;
        add_chains_from(self, weir_triple(step->subject, asked.predicate, 0), pairs);
    }
}

static void add_memberships(const deriver *self, weir_quad asked, weir_quad_set *pairs)
{
    weir_quad_set stated = {0};
    if (asked.object && !asked.subject) {
        const weir_relatives classes = kin(self, WEIR_SUBCLASSES, asked.object);
        WEIR_EACH (class, &classes) {
            add_stated(self, weir_triple(0, asked.predicate, class->term), &stated);
        }
        WEIR_EACH (pair, &stated.quads) add_pair(self, pairs, pair->subject, asked.object);
        return;
    }
    add_stated(self, weir_triple(asked.subject, asked.predicate, 0), &stated);
    WEIR_EACH (pair, &stated.quads) {
        const weir_relatives classes = kin(self, WEIR_SUPERCLASSES, pair->object);
        WEIR_EACH (class, &classes) {
            if (asked.object && !weir_term_equal(asked.object, class->term)) continue;
            add_pair(self, pairs, pair->subject, class->term);
        }
        if (!has_budget(self)) return;
    }
}

/* Whether the property relates just what it states. */
static bool is_plain(const deriver *self, weir_term predicate)
{
    const weir_relatives properties = kin(self, WEIR_SUBPROPERTIES, predicate);
    return properties.count == 1 && !properties.items[0].is_transitive &&
           !weir_schema_has_aliases(self->schema) &&
           !weir_term_equal(predicate, weir_vocabulary->type);
}

static bool scan_property(const deriver *self, weir_quad asked, weir_visitor visitor)
{
    if (is_plain(self, asked.predicate)) {
        return self->stated->scan(self->stated, self->effort, asked, visitor);
    }
    weir_quad_set pairs = {0};
    add_stated(self, asked, &pairs);
    const weir_relatives properties = kin(self, WEIR_SUBPROPERTIES, asked.predicate);
    WEIR_EACH (property, &properties) {
        const bool is_type = weir_term_equal(property->term, weir_vocabulary->type);
        if (!is_type && !property->is_transitive) continue;
        weir_quad_set more = {0};
        (is_type ? add_memberships : add_chains)(
            self,
            turned(weir_triple(asked.subject, property->term, asked.object), property->is_inverse),
            &more);
        WEIR_EACH (each, &more.quads) {
            const weir_quad pair = turned(*each, property->is_inverse);
            if (!weir_term_is_literal(pair.subject)) {
                add_pair(self, &pairs, pair.subject, pair.object);
            }
        }
    }
    WEIR_EACH (pair, &pairs.quads) {
        const weir_quad triple = weir_triple(pair->subject, asked.predicate, pair->object);
        if (!has_budget(self) || !visitor.visit(visitor.context, &triple)) return false;
    }
    return has_budget(self);
}

/* All the properties that a node, or any node, may have or be the value of. */
static weir_terms properties_near(const deriver *self, weir_term node)
{
    weir_relative alone;
    weir_term_set stated = {0};
    weir_term_set all = {0};
    const weir_relatives aliases = aliases_of(self, node, &alone);
    WEIR_EACH (alias, &aliases) {
        for (int is_inverse = 0; is_inverse < (node ? 2 : 1); is_inverse++) {
            weir_view_collect(self->stated, self->effort,
                              turned(weir_triple(alias->term, 0, 0), is_inverse), WEIR_PREDICATE,
                              &stated);
        }
    }
    weir_term_set_add(self->effort.arena, &stated, weir_vocabulary->type);
    WEIR_EACH (predicate, &stated.terms) {
        const weir_relatives above = kin(self, WEIR_SUPERPROPERTIES, *predicate);
        WEIR_EACH (property, &above) {
            if (!weir_term_is(property->term, WEIR_IRI)) continue;
            weir_term_set_add(self->effort.arena, &all, property->term);
        }
    }
    return all.terms;
}

static bool scan_entailed(weir_view *view, weir_effort effort, weir_quad like, weir_visitor visitor)
{
    const weir_entailed_view *entailed = (weir_entailed_view *)view;
    const deriver self = {entailed->stated, entailed->schema, effort};
    if (weir_schema_is_empty(self.schema)) {
        return self.stated->scan(self.stated, effort, like, visitor);
    }
    if (like.predicate) return scan_property(&self, like, visitor);
    const weir_terms properties = properties_near(&self, like.subject ? like.subject : like.object);
    WEIR_EACH (property, &properties) {
        like.predicate = *property;
        if (!scan_property(&self, like, visitor)) return false;
    }
    return has_budget(&self);
}

/* A class's members are taken to be all that has a class: listing its subclasses is dear. */
static size_t estimate_entailed(weir_view *view, weir_quad like)
{
    enum { STEPS_MAX = 1000, CHAIN_LENGTH = 4 };
    const weir_entailed_view *self = (weir_entailed_view *)view;
    weir_view *stated = self->stated;
    if (!like.predicate || weir_schema_is_empty(self->schema)) {
        return stated->estimate(stated, like);
    }
    if (!like.subject && weir_term_equal(like.predicate, weir_vocabulary->type)) like.object = 0;
    weir_budget budget = weir_budget_of(STEPS_MAX);
    const weir_relatives properties =
        weir_schema_kin(self->schema, (weir_effort){self->schema->arena, &budget},
                        WEIR_SUBPROPERTIES, like.predicate);
    size_t sum = 0;
    WEIR_EACH (property, &properties) {
        like.predicate = property->term;
        sum += stated->estimate(stated, turned(like, property->is_inverse)) *
               (property->is_transitive ? CHAIN_LENGTH : 1);
    }
    return sum || like.subject || like.object ? sum : stated->estimate(stated, (weir_quad){0});
}

weir_entailed_view weir_view_entailed(weir_view *stated, weir_schema *schema)
{
    return (weir_entailed_view){{scan_entailed, estimate_entailed}, stated, schema};
}

/* ---- A small graph, all at once */

typedef struct {
    weir_effort effort;
    weir_view *stated;
    weir_graph graph;
} extension;

static bool extend(void *context, const weir_quad *triple)
{
    extension *self = context;
    if (!weir_view_has(self->stated, self->effort, *triple)) {
        WEIR_ARENA_PUSH(self->effort.arena, &self->graph, *triple);
    }
    return true;
}

weir_graph weir_graph_entailed(const weir_graph *graph, weir_view *stated, weir_schema *schema,
                               weir_effort effort)
{
    if (weir_schema_is_empty(schema)) return *graph;
    const deriver self = {stated, schema, effort};
    extension result = {effort, stated, {graph->items, graph->count, graph->count}};
    const weir_terms properties = properties_near(&self, WEIR_NO_TERM);
    WEIR_EACH (property, &properties) {
        if (is_plain(&self, *property)) continue;
        scan_property(&self, weir_triple(0, *property, 0), (weir_visitor){extend, &result});
    }
    return result.graph;
}

/* ---- A dataset */

typedef struct {
    weir_dataset dataset;
    weir_dataset *stated;
    weir_entailed_view default_graph;
} entailed_dataset;

typedef struct {
    weir_schema *schema;
    weir_graph_visitor visitor;
} graph_visit;

static bool visit_entailed(void *context, weir_term name, weir_view *graph)
{
    const graph_visit *self = context;
    weir_entailed_view entailed = weir_view_entailed(graph, self->schema);
    return self->visitor.visit(self->visitor.context, name, &entailed.view);
}

/* What a graph must state, at the least, to entail a triple like this. */
static weir_quad weaken(const deriver *self, weir_quad hint)
{
    if (!hint.predicate) return (weir_quad){0};
    const weir_relatives properties = kin(self, WEIR_SUBPROPERTIES, hint.predicate);
    if (properties.count > 1) hint.predicate = WEIR_NO_TERM;
    for (size_t end = WEIR_SUBJECT; end <= WEIR_OBJECT; end += 2) {
        if (aliases_of(self, hint.at[end], &(weir_relative){0}).count > 1) {
            hint.at[end] = WEIR_NO_TERM;
        }
    }
    WEIR_EACH (property, &properties) {
        if (property->is_inverse) return (weir_quad){0};
        if ((property->is_transitive && hint.subject) ||
            weir_term_equal(property->term, weir_vocabulary->type)) {
            hint.object = WEIR_NO_TERM;
        }
    }
    return hint;
}

static bool each_graph(weir_dataset *dataset, weir_effort effort, weir_term name, weir_quad hint,
                       weir_graph_visitor visitor)
{
    entailed_dataset *self = (entailed_dataset *)dataset;
    graph_visit visit = {self->default_graph.schema, visitor};
    return self->stated->each_graph(self->stated, effort, name,
                                    weaken(&(deriver){NULL, visit.schema, effort}, hint),
                                    (weir_graph_visitor){visit_entailed, &visit});
}

typedef struct {
    weir_view view;
    weir_dataset *dataset;
    weir_term name;
} named_estimator;

static size_t estimate_by_name(weir_view *view, weir_quad like)
{
    const named_estimator *self = (named_estimator *)view;
    return self->dataset->estimate(self->dataset, self->name, like);
}

static size_t estimate_named(weir_dataset *dataset, weir_term name, weir_quad like)
{
    const entailed_dataset *self = (entailed_dataset *)dataset;
    named_estimator stated = {{NULL, estimate_by_name}, self->stated, name};
    weir_entailed_view entailed = weir_view_entailed(&stated.view, self->default_graph.schema);
    return estimate_entailed(&entailed.view, like);
}

weir_dataset *weir_dataset_entailed(weir_dataset *stated, weir_schema *schema)
{
    if (weir_schema_is_empty(schema)) return stated;
    entailed_dataset *self = weir_arena_allocate(schema->arena, sizeof *self);
    *self = (entailed_dataset){{&self->default_graph.view, each_graph, estimate_named},
                               stated,
                               weir_view_entailed(stated->default_graph, schema)};
    return &self->dataset;
}
