#include "match/filter.h"

weir_sample weir_sample_of(weir_arena *arena, const weir_event *event,
                           const weir_quad_store *knowledge, weir_time now)
{
    return (weir_sample){.event = event,
                         .knowledge = knowledge,
                         .now = now,
                         .focus = {.arena = arena, .graph = &event->graph, .root = event->root}};
}

weir_slice weir_sample_metadata(const weir_sample *sample, weir_metadata field)
{
    if (field == WEIR_BY_KIND) return weir_event_kind_name(sample->event->kind);
    return field == WEIR_BY_KEY ? sample->event->key : sample->event->source;
}

const weir_term_set *weir_sample_classes(weir_sample *sample)
{
    if (!sample->knows_classes) {
        const weir_term things[] = {sample->event->root, sample->event->twin};
        sample->classes = weir_classes_of(sample->focus.arena, sample->knowledge,
                                          &sample->event->graph, things, WEIR_COUNT(things));
        sample->knows_classes = true;
    }
    return &sample->classes;
}

static bool metadata_fits(const weir_filter *filter, const weir_sample *sample, weir_metadata field)
{
    const weir_slice text = weir_sample_metadata(sample, field);
    WEIR_EACH (pattern, &filter->metadata[field]) {
        if (text.length && weir_slice_starts_with(text, pattern->text) &&
            (pattern->is_prefix || text.length == pattern->text.length)) {
            return true;
        }
    }
    return filter->metadata[field].count == 0;
}

static bool type_fits(const weir_filter *filter, weir_sample *sample)
{
    WEIR_EACH (type, &filter->types) {
        if (weir_term_set_has(weir_sample_classes(sample), *type)) return true;
    }
    return filter->types.count == 0;
}

bool weir_filter_matches(const weir_filter *filter, weir_sample *sample, weir_budget *budget)
{
    for (weir_metadata field = 0; field < WEIR_METADATA_COUNT; field++) {
        if (!metadata_fits(filter, sample, field)) return false;
    }
    if (!type_fits(filter, sample)) return false;
    if (!filter->condition.expression) return true;
    weir_evaluation evaluation = {
        .arena = sample->focus.arena, .budget = budget, .now = sample->now};
    const bool holds = weir_condition_holds(&filter->condition, &sample->focus, &evaluation);
    sample->mismatched |= evaluation.mismatched;
    return holds;
}
