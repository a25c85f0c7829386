#include "query/condition.h"

bool weir_condition_holds(const weir_condition *condition, weir_focus *focus,
                          weir_evaluation *evaluation)
{
    const size_t count = condition->slots.count;
    weir_terms *values = weir_arena_allocate(focus->arena, count * sizeof *values);
    size_t *chosen = weir_arena_zeroed(focus->arena, count, sizeof *chosen);
    weir_term *row = weir_arena_allocate(focus->arena, count * sizeof *row);
    for (size_t slot = 0; slot < count; slot++) {
        values[slot] =
            weir_path_values(condition->slots.items[slot].path, focus, evaluation->budget);
    }
    evaluation->row = row;
    while (!weir_budget_overrun(evaluation->budget)) {
        for (size_t slot = 0; slot < count; slot++) {
            row[slot] = values[slot].count ? values[slot].items[chosen[slot]] : WEIR_NO_TERM;
        }
        if (weir_evaluate_truth(condition->expression, evaluation)) {
            return !weir_budget_overrun(evaluation->budget);
        }
        size_t slot = 0;
        while (slot < count && ++chosen[slot] >= values[slot].count) chosen[slot++] = 0;
        if (slot == count) break;
    }
    return false;
}
