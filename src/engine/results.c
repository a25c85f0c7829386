#include "engine/results.h"

#include "engine/admission.h"
#include "rdf/encoding.h"

static int compare_facts(const void *left, const void *right)
{
    const weir_quad *a = left;
    const weir_quad *b = right;
    int order = 0;
    for (size_t place = 0; place < 3 && order == 0; place++) {
        order = weir_term_order(a->at[place], b->at[place]);
    }
    return order;
}

static weir_slice id_of(weir_arena *arena, const weir_derivation *derivation, weir_term subject)
{
    const weir_slice parts[] = {derivation->reasoner->name, derivation->cause_stream,
                                derivation->cause->id, derivation->group, weir_node_text(subject)};
    return weir_derived_id(arena, parts, WEIR_COUNT(parts));
}

/* What the cause says about the subject, and about the blank nodes that hang from it. */
static void inherit(weir_arena *arena, const weir_reasoning_spec *spec,
                    const weir_graph_index *cause, weir_event *event)
{
    weir_term_set subjects = {0};
    weir_term_set_add(arena, &subjects, event->root);
    for (size_t i = 0; i < subjects.terms.count; i++) {
        for (const weir_quad *quad =
                 weir_graph_first(cause, weir_triple(subjects.terms.items[i], 0, 0));
             quad; quad = weir_graph_next(cause, quad)) {
            if (weir_is_hidden(&spec->core.hidden, quad->predicate, quad->object)) continue;
            WEIR_ARENA_PUSH(arena, &event->graph, *quad);
            if (weir_term_is(quad->object, WEIR_BLANK)) {
                weir_term_set_add(arena, &subjects, quad->object);
            }
        }
    }
}

/* The path is tried on the result, then from its subject in the cause, then from the cause's root.
 */
static void set_key(const weir_derivation *derivation, weir_focus *cause, weir_event *event)
{
    const weir_path *path = derivation->reasoner->reasoning->key;
    weir_focus result = {.arena = cause->arena, .graph = &event->graph, .root = event->root};
    weir_terms keys = weir_path_values(path, &result, derivation->budget);
    const weir_term starts[] = {event->root, derivation->cause->root};
    for (size_t i = 0; i < WEIR_COUNT(starts) && keys.count == 0; i++) {
        cause->root = starts[i];
        keys = weir_path_values(path, cause, derivation->budget);
    }
    if (keys.count) weir_set_key(cause->arena, WEIR_DEFAULT_TWIN, keys.items[0], event);
}

weir_slices weir_groups_of(weir_arena *arena, const weir_reasoning_spec *spec,
                           const weir_event *event, weir_budget *budget)
{
    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    const weir_terms values =
        spec->by ? weir_path_values(spec->by, &focus, budget) : (weir_terms){0};
    weir_slices groups = {0};
    WEIR_EACH (value, &values) WEIR_ARENA_PUSH(arena, &groups, weir_term_text_in(arena, *value));
    if (groups.count == 0) {
        WEIR_ARENA_PUSH(arena, &groups,
                        spec->by || spec->has_one_group ? (weir_slice){0} : event->key);
    }
    return groups;
}

weir_event weir_results_none(weir_arena *arena, const weir_derivation *derivation)
{
    const weir_event *cause = derivation->cause;
    weir_event event = {.kind = cause->kind,
                        .id = cause->id,
                        .source = derivation->reasoner->name,
                        .key = cause->key,
                        .twin = cause->twin,
                        .via = cause->via,
                        .location = cause->location,
                        .read = cause->read,
                        .time = cause->time,
                        .late = cause->late};
    if (derivation->reasoner->reasoning->key) {
        set_key(derivation, &(weir_focus){.arena = arena, .graph = &cause->graph}, &event);
    }
    return event;
}

bool weir_results_append(weir_arena *arena, const weir_derivation *derivation, weir_graph *facts,
                         weir_events *events)
{
    const weir_reasoning_spec *spec = derivation->reasoner->reasoning;
    const weir_event *cause = derivation->cause;
    weir_focus in_cause = {.arena = arena, .graph = &cause->graph};
    const size_t count_before = events->count;
    weir_graph_index by_subject = {0};
    if (spec->inherits) by_subject = weir_graph_index_create(arena, &cause->graph, WEIR_S);
    weir_buffer via = {.arena = arena};
    weir_put(&via, cause->via);
    weir_put(&via, derivation->reasoner->name);
    weir_put_char(&via, ' ');

    WEIR_SORT(facts, compare_facts);
    for (size_t start = 0, end = 0; start < facts->count; start = end) {
        const weir_term subject = facts->items[start].subject;
        while (end < facts->count && weir_term_equal(facts->items[end].subject, subject)) end++;
        weir_event event = {.graph = {facts->items + start, end - start, end - start},
                            .root = subject,
                            .id = id_of(arena, derivation, subject),
                            .source = derivation->reasoner->name,
                            .key = cause->key,
                            .twin = cause->twin,
                            .cause = cause->id,
                            .via = weir_buffer_slice(&via),
                            .location = cause->location,
                            .read = cause->read,
                            .time = cause->time,
                            .late = cause->late};
        if (spec->inherits) inherit(arena, spec, &by_subject, &event);
        if (spec->key) set_key(derivation, &in_cause, &event);
        WEIR_EACH (quad, &event.graph) {
            weir_spend(derivation->budget, 1 + weir_quad_weight(quad) / 256);
        }
        if (weir_budget_overrun(derivation->budget)) {
            events->count = count_before;
            return false;
        }
        WEIR_ARENA_PUSH(arena, events, event);
    }
    return true;
}
