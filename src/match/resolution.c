#include "match/resolution.h"

#include "match/localities.h"
#include "match/readers.h"
#include "rdf/vocabulary.h"
#include "syntax/epcis.h"

/* A walk down from what is named, which can be taken a little at a time. */
typedef struct {
    weir_term_set reached;
    size_t done_count;
    weir_term upward, downward; /* It goes against the one property, and along the other. */
    weir_term_set readers;      /* For actions: those that have one. */
} descent;

/* False if the budget ran out first. A step that is cut short is taken again in full. */
static bool descend(const weir_ontology *whole, descent *self, uint64_t steps)
{
    weir_budget budget = weir_budget_of(steps);
    weir_ontology ontology = *whole;
    ontology.effort.budget = &budget;
    for (; self->done_count < self->reached.terms.count; self->done_count++) {
        const weir_term at = self->reached.terms.items[self->done_count];
        weir_ontology_collect(&ontology, weir_triple(0, self->upward, at), &self->reached);
        if (self->downward) {
            weir_ontology_collect(&ontology, weir_triple(at, self->downward, 0), &self->reached);
        } else {
            weir_ontology_collect(&ontology, weir_triple(0, weir_vocabulary->action, at),
                                  &self->readers);
        }
        if (weir_budget_overrun(&budget)) return false;
    }
    return true;
}

static bool fits_any(const weir_ontology *ontology, weir_profile *profile,
                     const weir_targets *targets)
{
    WEIR_EACH (target, targets) {
        if (weir_profile_fits(ontology, profile, target)) return true;
    }
    return false;
}

/* By the same search that a read of its would get. */
static bool passes(const weir_ontology *whole, const weir_filter *filter, weir_check check,
                   weir_term reader)
{
    weir_arena arena = {0};
    weir_ontology ontology = *whole;
    ontology.effort.arena = &arena;
    weir_term_set things = {0};
    weir_term_set_add(&arena, &things, reader);
    weir_profiles profiles = {0};
    if (check == WEIR_CHECK_ACTION) {
        WEIR_ARENA_PUSH(&arena, &profiles,
                        weir_actions_of(&ontology, &things.terms, &(weir_terms){0}));
    } else {
        const size_t named_count = weir_add_brokers(&ontology, WEIR_NO_TERM, &things);
        profiles = weir_localities_around(&ontology, &things, named_count);
    }
    bool holds = false;
    for (size_t i = 0; !holds && i < profiles.count; i++) {
        holds = fits_any(&ontology, &profiles.items[i], weir_filter_targets(filter, check));
    }
    weir_arena_free(&arena);
    return holds;
}

static descent start_descent(weir_gazetteer *gazetteer, const weir_filter *filter, weir_check check)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    descent self = check == WEIR_CHECK_AREA
                       ? (descent){.upward = known->located_in, .downward = known->has_reader}
                       : (descent){.upward = known->broader};
    WEIR_EACH (target, weir_filter_targets(filter, check)) {
        const weir_terms named = check == WEIR_CHECK_AREA
                                     ? weir_gazetteer_places(gazetteer, target).terms
                                     : weir_gazetteer_find(gazetteer, check, target);
        WEIR_EACH (each, &named) weir_term_set_add(gazetteer->arena, &self.reached, *each);
    }
    return self;
}

/* With both an area and an action, the two walks take turns. The one that ends first gives the
 * readers to try against the other, so a rare action in a vast area costs little, and the reverse.
 */
static void find_readers(weir_gazetteer *gazetteer, const weir_filter *filter, uint64_t steps_max,
                         weir_resolution *result)
{
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    descent places = start_descent(gazetteer, filter, WEIR_CHECK_AREA);
    descent actions = start_descent(gazetteer, filter, WEIR_CHECK_ACTION);
    bool is_by_area = false;
    for (uint64_t steps = 64;; steps *= 2) {
        is_by_area = result->has_area && descend(ontology, &places, steps);
        if (is_by_area || (result->has_action && descend(ontology, &actions, steps))) break;
        result->is_vast = steps > steps_max;
        if (result->is_vast) return;
    }
    result->within = places.reached;
    WEIR_EACH (each, is_by_area ? &places.reached.terms : &actions.readers.terms) {
        const bool holds =
            !is_by_area ? !result->has_area || passes(ontology, filter, WEIR_CHECK_AREA, *each)
            : result->has_action ? passes(ontology, filter, WEIR_CHECK_ACTION, *each)
                                 : weir_is_reader(ontology, *each);
        if (holds) WEIR_ARENA_PUSH(gazetteer->arena, &result->readers, *each);
    }
    WEIR_SORT(&result->readers, weir_term_compare);
    /* Few actions are narrower than another, whereas readers are many. */
    weir_term_set *narrower = &actions.reached;
    for (size_t i = 0; i < narrower->terms.count; i++) {
        result->has_step |= weir_step_word(narrower->terms.items[i]).length > 0;
        weir_ontology_collect(ontology, weir_triple(0, actions.upward, narrower->terms.items[i]),
                              narrower);
    }
}

static void find_brokers(weir_gazetteer *gazetteer, weir_resolution *result)
{
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    const weir_vocabulary_terms *known = weir_vocabulary;
    weir_term_set brokers = {0};
    WEIR_EACH (reader, &result->readers) {
        const weir_terms own =
            weir_ontology_find(ontology, weir_triple(0, known->has_reader, *reader));
        WEIR_EACH (each, &own) weir_term_set_add(gazetteer->arena, &brokers, *each);
        if (own.count == 0) WEIR_ARENA_PUSH(gazetteer->arena, &result->strays, *reader);
    }
    for (size_t i = 0; !result->has_action && i < result->within.terms.count; i++) {
        const weir_term thing = result->within.terms.items[i];
        if (weir_ontology_has(ontology, thing, known->type, known->broker_class)) {
            weir_term_set_add(gazetteer->arena, &brokers, thing);
        }
    }
    result->brokers = brokers.terms;
    WEIR_SORT(&result->brokers, weir_term_compare);
}

static void find_tags(weir_gazetteer *gazetteer, const weir_targets *targets,
                      weir_resolution *result)
{
    weir_arena *arena = gazetteer->arena;
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    weir_term_set classes = {0};
    weir_term_set tags = {0};
    WEIR_EACH (target, targets) {
        if (target->pattern) WEIR_ARENA_PUSH(arena, &result->patterns, *target->pattern);
        const weir_terms named = weir_gazetteer_find(gazetteer, WEIR_CHECK_OBJECT, target);
        WEIR_EACH (each, &named) {
            const weir_relatives kin =
                weir_schema_kin(ontology->schema, ontology->effort, WEIR_SUBCLASSES, *each);
            WEIR_EACH (relative, &kin) weir_term_set_add(arena, &classes, relative->term);
            weir_ontology_collect(ontology, weir_triple(0, weir_vocabulary->type, *each), &tags);
        }
    }
    WEIR_SORT(&classes.terms, weir_term_compare);
    WEIR_EACH (class, &classes.terms) {
        weir_error fault = {0};
        const weir_tag_patterns own = weir_patterns_of(ontology, *class, &fault);
        WEIR_EACH (pattern, &own) WEIR_ARENA_PUSH(arena, &result->patterns, *pattern);
        if (fault.status == WEIR_OK) continue;
        weir_error_prefix(&fault, "the tags of <%.*s> cannot be read",
                          WEIR_SHOW(weir_node_text(*class)));
        result->fault = fault;
    }
    result->classes = classes.terms;
    result->tags = tags.terms;
    WEIR_SORT(&result->tags, weir_term_compare);
}

weir_resolution weir_resolve_within(weir_gazetteer *gazetteer, const weir_filter *filter,
                                    uint64_t steps_max)
{
    const weir_targets *objects = weir_filter_targets(filter, WEIR_CHECK_OBJECT);
    weir_resolution result = {.has_area = weir_filter_targets(filter, WEIR_CHECK_AREA)->count,
                              .has_action = weir_filter_targets(filter, WEIR_CHECK_ACTION)->count,
                              .has_object = objects->count};
    if (result.has_area || result.has_action) {
        find_readers(gazetteer, filter, steps_max, &result);
        find_brokers(gazetteer, &result);
    }
    find_tags(gazetteer, objects, &result);
    return result;
}
