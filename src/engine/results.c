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

/* The same cause, delivered again or to another broker, gives the same id. */
static weir_slice id_of(weir_arena *arena, const weir_derivation *derivation, weir_term subject)
{
    const weir_slice parts[] = {derivation->reasoner->name, derivation->cause_stream,
                                derivation->cause->id, derivation->group, weir_node_text(subject)};
    weir_buffer bytes = {.arena = arena};
    weir_buffer_reserve(&bytes, 256);
    for (size_t i = 0; i < WEIR_COUNT(parts); i++) weir_encode_bytes(&bytes, parts[i]);
    const weir_digest digest = weir_digest_of(weir_buffer_slice(&bytes));
    bytes.length = 0;
    weir_put_hex(&bytes, digest.high, 16);
    weir_put_hex(&bytes, digest.low, 16);
    return weir_buffer_slice(&bytes);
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
