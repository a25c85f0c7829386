#include "match/gazetteer.h"

#include "knowledge/draft.h"
#include "knowledge/entailment.h"
#include "rdf/vocabulary.h"
#include "syntax/epcis.h"

enum { NEAREST_MAX = 3 };

typedef struct weir_gazetteer_views {
    weir_draft draft;
    weir_stored_view stored;
    weir_schema schema;
    weir_entailed_view entailed;
    weir_budget budget;
    weir_ontology ontology;
    bool knows_strays;
    weir_term_set strays; /* The places that are not in degrees. */
} views;

const weir_ontology *weir_gazetteer_ontology(weir_gazetteer *gazetteer)
{
    if (gazetteer->views) return &gazetteer->views->ontology;
    views *self = gazetteer->views = WEIR_ARENA_NEW(gazetteer->arena, views);
    self->draft =
        (weir_draft){.store = gazetteer->store, .commit = WEIR_PRESENT, .is_loaded_only = true};
    self->stored = weir_draft_view(&self->draft, WEIR_NO_TERM);
    self->schema = weir_schema_of(gazetteer->arena, &self->stored.view, NULL);
    self->entailed = weir_view_entailed(&self->stored.view, &self->schema);
    self->budget = weir_budget_of(INT64_MAX);
    self->ontology = (weir_ontology){&self->entailed.view,
                                     &self->schema,
                                     {gazetteer->arena, &self->budget},
                                     gazetteer->lexicon,
                                     NULL};
    return &self->ontology;
}

/* ---- What a thing can be named as */

static bool is_related(const weir_ontology *ontology, weir_term thing, weir_term property)
{
    return weir_ontology_has(ontology, thing, property, 0) ||
           weir_ontology_has(ontology, 0, property, thing);
}

static bool is_fenced(const weir_ontology *ontology, weir_term place)
{
    return weir_ontology_has(ontology, place, weir_vocabulary->has_geometry, 0) ||
           weir_ontology_has(ontology, place, weir_vocabulary->as_wkt, 0) ||
           weir_ontology_has(ontology, place, weir_vocabulary->has_default_geometry, 0);
}

static bool is_class(const weir_ontology *ontology, weir_term thing)
{
    return weir_ontology_has(ontology, 0, weir_vocabulary->type, thing) ||
           weir_ontology_has(ontology, 0, weir_vocabulary->sub_class_of, thing);
}

static bool plays_role(const weir_ontology *ontology, weir_check check, weir_term thing)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    if (check == WEIR_CHECK_AREA) {
        return is_fenced(ontology, thing) || is_related(ontology, thing, known->has_reader) ||
               weir_ontology_has(ontology, 0, known->located_in, thing) ||
               weir_ontology_has(ontology, 0, known->type, thing);
    }
    if (check == WEIR_CHECK_ACTION) {
        return weir_ontology_has(ontology, 0, known->action, thing) ||
               is_related(ontology, thing, known->broader) ||
               weir_ontology_has(ontology, thing, known->type, known->action_class);
    }
    return is_class(ontology, thing) ||
           weir_ontology_has(ontology, thing, known->sub_class_of, 0) ||
           weir_ontology_has(ontology, thing, known->tag_from, 0) ||
           weir_ontology_has(ontology, thing, known->tag_pattern, 0);
}

/* A word names a place only as a class, and a literal can be an action. */
static weir_term_set bearers_of(const weir_ontology *ontology, weir_check check,
                                const weir_terms *spellings)
{
    weir_term_set bearers = weir_labelled_with(ontology, spellings);
    WEIR_EACH (each, spellings) {
        if (weir_term_is_literal(*each)
                ? check == WEIR_CHECK_ACTION &&
                      weir_ontology_has(ontology, 0, weir_vocabulary->action, *each)
                : check != WEIR_CHECK_AREA || is_class(ontology, *each)) {
            weir_term_set_add(ontology->effort.arena, &bearers, *each);
        }
    }
    return bearers;
}

weir_terms weir_gazetteer_find(weir_gazetteer *gazetteer, weir_check check,
                               const weir_target *target)
{
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    if (!target->iri) return (weir_terms){0};
    const weir_terms spellings =
        target->name.length ? weir_spellings_of(ontology, target->name) : (weir_terms){0};
    weir_term_set bearers = bearers_of(ontology, check, &spellings);
    const weir_term step =
        check == WEIR_CHECK_ACTION ? weir_step_named(gazetteer->arena, target->name) : WEIR_NO_TERM;
    if (step) weir_term_set_add(gazetteer->arena, &bearers, step);
    if (!target->name.length || is_related(ontology, target->iri, 0)) {
        weir_term_set_add(gazetteer->arena, &bearers, target->iri);
    }
    return bearers.terms;
}

/* ---- Names that are wrong */

static bool is_near(weir_slice typed, weir_slice name)
{
    weir_suggestion suggestion = {.typed = typed};
    weir_suggestion_offer(&suggestion, name);
    return suggestion.best.length ||
           (typed.length > 2 && weir_slice_find(name, typed) != SIZE_MAX) ||
           (name.length > 2 && weir_slice_find(typed, name) != SIZE_MAX);
}

static int compare_names(const void *left, const void *right)
{
    const weir_slice *a = left;
    const weir_slice *b = right;
    return a->length != b->length ? (a->length > b->length ? 1 : -1) : weir_slice_compare(*a, *b);
}

/* The names for that role which are a slip away from it, hold it, or are held by it. */
static weir_slices find_near_names(const weir_ontology *ontology, weir_check check,
                                   weir_slice typed)
{
    weir_arena *arena = ontology->effort.arena;
    weir_arena scratch = {0};
    weir_slices near = {0};
    size_t cursor = 0;
    for (weir_term each; (each = weir_spellings_next(ontology, &cursor));) {
        weir_arena_reset(&scratch);
        const weir_slice name = weir_term_is_literal(each) ? weir_term_text_in(&scratch, each)
                                                           : weir_word_of(&scratch, each);
        if (!is_near(typed, weir_name_folded(&scratch, name))) continue;
        const weir_term_set bearers = bearers_of(ontology, check, &(weir_terms){&each, 1, 1});
        for (size_t i = 0; i < bearers.terms.count; i++) {
            if (!plays_role(ontology, check, bearers.terms.items[i])) continue;
            WEIR_ARENA_PUSH(arena, &near, weir_arena_copy(arena, name));
            break;
        }
    }
    for (weir_slice rest = weir_slice_of(check == WEIR_CHECK_ACTION ? weir_step_names : "");
         rest.length;) {
        const weir_slice step = weir_slice_split(&rest, ' ');
        if (is_near(typed, step)) WEIR_ARENA_PUSH(arena, &near, step);
    }
    weir_arena_free(&scratch);
    WEIR_SORT(&near, compare_names);
    return near;
}

static weir_status refuse_unknown(const weir_ontology *ontology, weir_check check,
                                  const weir_target *target, weir_error *error)
{
    weir_arena *arena = ontology->effort.arena;
    const weir_slices near = find_near_names(ontology, check, target->name);
    weir_suggestion slip = {.typed = target->text};
    WEIR_EACH (name, &near) weir_suggestion_offer(&slip, *name);
    weir_buffer advice = {.arena = arena};
    weir_slice last = slip.best;
    if (last.length) weir_put_format(&advice, "did you mean `%.*s`", WEIR_SHOW(last));
    for (size_t i = 0, count = last.length > 0; i < near.count && count < NEAREST_MAX; i++) {
        const weir_slice name = weir_name_folded(arena, near.items[i]);
        if (weir_slice_equal(name, weir_name_folded(arena, slip.best)) ||
            weir_slice_equal(name, weir_name_folded(arena, last))) {
            continue;
        }
        last = near.items[i];
        weir_put_format(&advice, "%s `%.*s`", count++ ? " or" : "did you mean", WEIR_SHOW(last));
    }
    weir_put_text(&advice, near.count ? "?" : "load it first, or give the IRI that it will have");
    return weir_fail_at(error, target->position, WEIR_BAD_INPUT, "no %s is named `%.*s`; %s",
                        check == WEIR_CHECK_AREA     ? "place or class of places"
                        : check == WEIR_CHECK_ACTION ? "action"
                                                     : "class of things",
                        WEIR_SHOW(target->text), weir_buffer_string(&advice));
}

/* A literal or a step of EPCIS is no rival: it is the same word for the same action. */
weir_status weir_gazetteer_check(weir_gazetteer *gazetteer, weir_check check,
                                 const weir_target *target, weir_error *error)
{
    if (target->name.length == 0) return WEIR_OK;
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    const weir_terms bearers = weir_gazetteer_find(gazetteer, check, target);
    weir_term first = WEIR_NO_TERM;
    bool is_known = check != WEIR_CHECK_ACTION && bearers.count;
    WEIR_EACH (bearer, &bearers) {
        if (weir_term_is_literal(*bearer) || weir_step_word(*bearer).length) {
            is_known = true;
            continue;
        }
        if (!plays_role(ontology, check, *bearer)) continue;
        if (!first) first = *bearer;
        if (weir_schema_are_same(ontology->schema, ontology->effort, first, *bearer)) continue;
        return weir_fail_at(
            error, target->position, WEIR_BAD_INPUT,
            "`%.*s` is a name of both <%.*s> and <%.*s>; give the IRI of one, or a list",
            WEIR_SHOW(target->text), WEIR_SHOW(weir_node_text(first)),
            WEIR_SHOW(weir_node_text(*bearer)));
    }
    return is_known || first ? WEIR_OK : refuse_unknown(ontology, check, target, error);
}

/* ---- Places */

weir_term_set weir_gazetteer_places(weir_gazetteer *gazetteer, const weir_target *area)
{
    const weir_terms bearers = weir_gazetteer_find(gazetteer, WEIR_CHECK_AREA, area);
    weir_term_set meant = {0};
    WEIR_EACH (bearer, &bearers) {
        weir_term_set_add(gazetteer->arena, &meant, *bearer);
        weir_ontology_collect(weir_gazetteer_ontology(gazetteer),
                              weir_triple(0, weir_vocabulary->type, *bearer), &meant);
    }
    return meant;
}

static bool has_fence_within(const weir_ontology *ontology, weir_term place)
{
    weir_term_set parts = {0};
    weir_term_set_add(ontology->effort.arena, &parts, place);
    for (size_t i = 0; i < parts.terms.count; i++) {
        if (is_fenced(ontology, parts.terms.items[i])) return true;
        weir_ontology_collect(
            ontology, weir_triple(0, weir_vocabulary->located_in, parts.terms.items[i]), &parts);
    }
    return false;
}

weir_terms weir_gazetteer_list(weir_gazetteer *gazetteer, const weir_target *area)
{
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    weir_terms places = {0};
    if (!weir_ontology_has(ontology, 0, weir_vocabulary->as_wkt, 0)) return places;
    const weir_term_set meant = weir_gazetteer_places(gazetteer, area);
    WEIR_EACH (each, &meant.terms) {
        if (has_fence_within(ontology, *each)) WEIR_ARENA_PUSH(gazetteer->arena, &places, *each);
    }
    return places;
}

weir_term weir_gazetteer_find_off_earth(weir_gazetteer *gazetteer, const weir_terms *places,
                                        const weir_fences *fences)
{
    const weir_ontology *ontology = weir_gazetteer_ontology(gazetteer);
    views *self = gazetteer->views;
    size_t cursor = 0;
    for (const weir_fence *each;
         !self->knows_strays && (each = weir_table_next(&fences->all, &cursor));) {
        if (!each->geometry || weir_geometry_is_in_degrees(each->geometry)) continue;
        weir_ontology_collect(ontology, weir_triple(0, weir_vocabulary->has_geometry, each->node),
                              &self->strays);
    }
    self->knows_strays = true;
    WEIR_EACH (place, places) {
        if (weir_term_set_has(&self->strays, *place)) return *place;
    }
    return WEIR_NO_TERM;
}
