#include "match/filter.h"

weir_slice weir_sample_metadata(const weir_sample *sample, weir_metadata field)
{
    if (field == WEIR_BY_KIND) return weir_event_kind_name(sample->event->kind);
    return field == WEIR_BY_KEY ? sample->event->key : sample->event->source;
}

static bool metadata_fits(const weir_filter *filter, const weir_sample *sample, weir_metadata field)
{
    if (filter->metadata[field].count == 0) return true;
    const weir_slice text = weir_sample_metadata(sample, field);
    WEIR_EACH (pattern, &filter->metadata[field]) {
        if (text.length && weir_slice_starts_with(text, pattern->text) &&
            (pattern->is_prefix || text.length == pattern->text.length)) {
            return true;
        }
    }
    return false;
}

static bool type_fits(const weir_filter *filter, weir_sample *sample)
{
    WEIR_EACH (type, &filter->types) {
        if (weir_term_set_has(weir_sample_classes(sample), *type)) return true;
    }
    return filter->types.count == 0;
}

static uint64_t seed_of(const weir_sample *sample)
{
    return weir_checksum(sample->event->id, sample->event->sequence);
}

bool weir_sample_meets(weir_sample *sample, const weir_condition *condition, weir_budget *budget)
{
    weir_evaluation evaluation = {.arena = sample->arena,
                                  .budget = budget,
                                  .now = sample->now,
                                  .schema = weir_sample_schema(sample),
                                  .seed = seed_of(sample)};
    const bool holds = weir_condition_holds(condition, weir_sample_focus(sample), &evaluation);
    sample->mismatched |= evaluation.mismatched;
    return holds;
}

static weir_rows solve(weir_sample *sample, const weir_query *where, bool keeps_arrays,
                       weir_budget *budget)
{
    weir_solving solving = {.arena = sample->arena,
                            .budget = budget,
                            .dataset =
                                (keeps_arrays ? weir_sample_bag : weir_sample_dataset)(sample),
                            .schema = weir_sample_schema(sample),
                            .root = weir_sample_root(sample),
                            .twin = weir_sample_twin(sample),
                            .now = sample->now,
                            .seed = seed_of(sample),
                            .is_over_bag = keeps_arrays};
    weir_rows rows = weir_solve(where, &solving);
    sample->mismatched |= solving.mismatched;
    if (weir_budget_overrun(budget)) return (weir_rows){0};
    (keeps_arrays ? weir_rows_sort_as_found : weir_rows_sort)(&rows,
                                                              where->selection.columns.count);
    return rows;
}

weir_rows weir_sample_solve(weir_sample *sample, const weir_query *where, weir_budget *budget)
{
    return solve(sample, where, false, budget);
}

const char *weir_check_name_of(weir_check check)
{
    static const char *const names[WEIR_CHECK_COUNT] = {
        "key", "source", "kind", "type", "area", "action", "object", "containing", "if", "where"};
    return names[check];
}

const weir_targets *weir_filter_targets(const weir_filter *filter, weir_check check)
{
    static const weir_targets none;
    if (check == WEIR_CHECK_AREA && filter->areas) return filter->areas;
    return filter->facets && check >= WEIR_CHECK_ACTION && check <= WEIR_CHECK_CONTAINING
               ? &filter->facets[check - WEIR_CHECK_ACTION]
               : &none;
}

static bool facet_fits(const weir_filter *filter, weir_facet facet, weir_sample *sample)
{
    WEIR_EACH (target, &filter->facets[facet]) {
        if (weir_profile_fits(weir_sample_ontology(sample), weir_sample_facet(sample, facet),
                              target)) {
            return true;
        }
    }
    return filter->facets[facet].count == 0;
}

weir_terms weir_filter_places(const weir_filter *filter, weir_sample *sample)
{
    const weir_location *location = &sample->event->location;
    weir_term_set places = {0};
    WEIR_EACH (area, filter->areas) {
        if (area->geometry) {
            if (weir_location_is_known(location) &&
                weir_geometry_covers(area->geometry, location)) {
                weir_term_set_add(sample->arena, &places, WEIR_NO_TERM);
            }
            continue;
        }
        const weir_profiles *localities = weir_sample_localities(sample);
        WEIR_EACH (locality, localities) {
            if (weir_profile_fits(weir_sample_ontology(sample), locality, area)) {
                weir_term_set_add(sample->arena, &places, locality->term);
            }
        }
    }
    WEIR_SORT(&places.terms, weir_term_compare);
    return places.terms;
}

__attribute__((always_inline)) static inline bool passes(const weir_filter *filter,
                                                         weir_check check, weir_sample *sample,
                                                         weir_budget *budget, weir_rows *rows)
{
    switch (check) {
    case WEIR_CHECK_TYPE: return type_fits(filter, sample);
    case WEIR_CHECK_AREA: return !filter->areas || weir_filter_places(filter, sample).count > 0;
    case WEIR_CHECK_ACTION:
    case WEIR_CHECK_OBJECT:
    case WEIR_CHECK_CONTAINING:
        return !filter->facets ||
               facet_fits(filter, (weir_facet)(check - WEIR_CHECK_ACTION), sample);
    case WEIR_CHECK_IF:
        return !filter->condition.expression ||
               weir_sample_meets(sample, &filter->condition, budget);
    case WEIR_CHECK_WHERE:
        *rows = filter->where ? solve(sample, filter->where,
                                      filter->keeps_arrays && sample->event->json.length, budget)
                              : (weir_rows){0};
        return !filter->where || rows->count > 0;
    default: return metadata_fits(filter, sample, (weir_metadata)check);
    }
}

bool weir_filter_passes(const weir_filter *filter, weir_check check, weir_sample *sample,
                        weir_budget *budget, weir_rows *rows)
{
    return passes(filter, check, sample, budget, rows);
}

bool weir_filter_matches(const weir_filter *filter, weir_sample *sample, weir_budget *budget,
                         weir_rows *rows)
{
    *rows = (weir_rows){0};
#pragma GCC unroll 16
    for (weir_check check = 0; check < WEIR_CHECK_COUNT; check++) {
        if (!passes(filter, check, sample, budget, rows)) return false;
    }
    return true;
}
