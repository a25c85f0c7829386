#include "query/condition.h"

typedef struct {
    weir_evaluation *evaluation;
    size_t slot_count;
    const weir_terms *values; /* By slot. */
    weir_term *row;
} search;

/* Marks each slot in the expression that has several values. The parser bounds an
 * expression's depth, and so the recursions here. */
static void mark_choices(const search *self, const weir_expression *expression, bool *is_used)
{
    if (expression->kind == WEIR_EXPRESSION_SLOT && self->values[expression->detail].count > 1) {
        is_used[expression->detail] = true;
    }
    WEIR_EACH (argument, &expression->arguments) mark_choices(self, *argument, is_used);
}

static bool *choices_in(const search *self, const weir_expression *expression)
{
    bool *is_used = weir_arena_zeroed(self->evaluation->arena, self->slot_count, sizeof(bool));
    mark_choices(self, expression, is_used);
    return is_used;
}

static bool operands_share_a_choice(const search *self, const weir_expression *expression)
{
    bool *is_taken = weir_arena_zeroed(self->evaluation->arena, self->slot_count, sizeof(bool));
    WEIR_EACH (operand, &expression->arguments) {
        const bool *is_used = choices_in(self, *operand);
        for (size_t slot = 0; slot < self->slot_count; slot++) {
            if (is_used[slot] && is_taken[slot]) return true;
            is_taken[slot] |= is_used[slot];
        }
    }
    return false;
}

static bool try_every_choice(const search *self, const weir_expression *expression)
{
    const bool *is_used = choices_in(self, expression);
    size_t *chosen = weir_arena_zeroed(self->evaluation->arena, self->slot_count, sizeof *chosen);
    for (size_t slot = 0;
         slot < self->slot_count && weir_spend(self->evaluation->budget, self->slot_count / 8);) {
        for (slot = 0; slot < self->slot_count; slot++) {
            if (is_used[slot]) self->row[slot] = self->values[slot].items[chosen[slot]];
        }
        if (weir_evaluate_truth(expression, self->evaluation)) return true;
        for (slot = 0; slot < self->slot_count &&
                       (!is_used[slot] || ++chosen[slot] == self->values[slot].count);
             slot++) {
            chosen[slot] = 0;
        }
    }
    return false;
}

/* Operands that can choose their values apart are searched apart, which adds their costs instead of
 * multiplying them. */
static bool can_be_true(const search *self, const weir_expression *expression)
{
    const bool is_or = expression->kind == WEIR_EXPRESSION_OR;
    if (!is_or &&
        (expression->kind != WEIR_EXPRESSION_AND || operands_share_a_choice(self, expression))) {
        return try_every_choice(self, expression);
    }
    WEIR_EACH (operand, &expression->arguments) {
        if (can_be_true(self, *operand) == is_or) return is_or;
    }
    return !is_or;
}

bool weir_condition_holds(const weir_condition *condition, weir_focus *focus,
                          weir_evaluation *evaluation)
{
    const size_t count = condition->slots.count;
    weir_terms *values = weir_arena_allocate(focus->arena, count * sizeof *values);
    weir_term *row = weir_arena_allocate(focus->arena, count * sizeof *row);
    bool has_choice = false;
    for (size_t slot = 0; slot < count; slot++) {
        values[slot] =
            weir_path_values(condition->slots.items[slot].path, focus, evaluation->budget);
        row[slot] = values[slot].count ? values[slot].items[0] : WEIR_NO_TERM;
        has_choice |= values[slot].count > 1;
    }
    evaluation->row = row;
    const bool holds =
        has_choice ? can_be_true(&(search){evaluation, count, values, row}, condition->expression)
                   : weir_evaluate_truth(condition->expression, evaluation);
    return holds && !weir_budget_overrun(evaluation->budget);
}
