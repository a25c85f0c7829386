/* GROUP BY and aggregates. */
#include "query/solver.h"
#include "rdf/json_number.h"
#include "rdf/value.h"

typedef struct {
    int64_t count;
    bool has_failed;
    weir_row_set seen;
    union {
        weir_term chosen;
        weir_terms values;
        char sum[sizeof(weir_number)]; /* As bytes, since an arena does not align it. */
    };
} tally;

/* Each group is a row of its keys, followed by a tally for each aggregate. */
typedef struct {
    weir_solver *solver;
    const weir_selection *selection;
    weir_row_set by_keys;
    weir_rows groups;
} grouper;

static tally *tallies_of(const grouper *self, const weir_term *group)
{
    return (tally *)(group + self->by_keys.width);
}

static const weir_term *group_for(grouper *self, const weir_term *keys)
{
    weir_arena *arena = self->solver->solving->arena;
    const weir_term *group = weir_row_set_find(&self->by_keys, keys);
    if (group) return group;
    group = weir_row_keep(arena, keys, self->by_keys.width,
                          self->selection->aggregates.count * sizeof(tally));
    weir_spend(self->solver->solving->budget, 4 * self->selection->aggregates.count);
    weir_row_set_add(arena, &self->by_keys, group);
    WEIR_ARENA_PUSH(arena, &self->groups, group);
    return group;
}

/* For DISTINCT. `value` is absent for `*`. */
static bool is_new(const grouper *self, tally *counted, weir_term value)
{
    weir_solving *solving = self->solver->solving;
    const weir_variables *visible = &self->selection->visible;
    counted->seen.width = value ? 1 : visible->count;
    weir_term *row = weir_arena_allocate(&solving->scratch, counted->seen.width * sizeof *row);
    for (size_t i = 0; i < counted->seen.width; i++) {
        row[i] = value ? value : self->solver->row[visible->items[i]];
    }
    if (weir_row_set_find(&counted->seen, row)) return false;
    weir_row_set_add(solving->arena, &counted->seen,
                     weir_row_keep(solving->arena, row, counted->seen.width, 0));
    return true;
}

static weir_number sum_of(const tally *counted)
{
    weir_number sum = {.family = WEIR_FAMILY_INTEGER};
    if (counted->count) memcpy(&sum, counted->sum, sizeof sum);
    return sum;
}

static void add_value(const grouper *self, const weir_aggregate *aggregate, tally *counted,
                      weir_term value)
{
    weir_solving *solving = self->solver->solving;
    weir_number number;
    switch (aggregate->kind) {
    case WEIR_AGGREGATE_COUNT: break;
    case WEIR_AGGREGATE_SUM:
    case WEIR_AGGREGATE_AVG:
        if (weir_number_of(value, &number) &&
            weir_number_calculate(WEIR_ADD, sum_of(counted), number, &number)) {
            memcpy(counted->sum, &number, sizeof number);
        } else {
            counted->has_failed = self->solver->evaluation.mismatched = true;
        }
        break;
    case WEIR_AGGREGATE_GROUP_CONCAT:
        counted->has_failed |= weir_term_is(value, WEIR_BLANK);
        weir_spend_on_text(solving->budget, weir_term_weight(value) + aggregate->separator.length);
        WEIR_ARENA_PUSH(solving->arena, &counted->values, weir_term_keep(solving->arena, value));
        break;
    default:
        if (counted->count == 0 ||
            (aggregate->kind != WEIR_AGGREGATE_MAX &&
             weir_term_sort_order(value, counted->chosen) < 0) ||
            (aggregate->kind == WEIR_AGGREGATE_MAX &&
             weir_term_sort_order(value, counted->chosen) > 0)) {
            counted->chosen = weir_term_keep(solving->arena, value);
        }
        break;
    }
    counted->count++;
}

static void tally_solution(const grouper *self, const weir_aggregate *aggregate, tally *counted)
{
    weir_evaluation *evaluation = &self->solver->evaluation;
    const weir_aggregate_kind kind = aggregate->kind;
    weir_term value =
        aggregate->expression ? weir_evaluate(aggregate->expression, evaluation) : WEIR_NO_TERM;
    if (!evaluation->is_standard && kind >= WEIR_AGGREGATE_SUM && kind <= WEIR_AGGREGATE_MAX) {
        value = weir_term_unquoted(evaluation->arena, value);
    }
    if (aggregate->expression && !value) {
        counted->has_failed |=
            evaluation->is_standard && (kind == WEIR_AGGREGATE_SUM || kind == WEIR_AGGREGATE_AVG);
    } else if (!aggregate->is_distinct || is_new(self, counted, value)) {
        add_value(self, aggregate, counted, value);
    }
}

static bool add_solution(void *context)
{
    grouper *self = context;
    weir_solving *solving = self->solver->solving;
    const weir_selection *selection = self->selection;
    const weir_arena mark = solving->scratch;
    weir_term *keys = weir_arena_allocate(&solving->scratch, selection->keys.count * sizeof *keys);
    for (size_t i = 0; i < selection->keys.count; i++) {
        keys[i] = weir_evaluate(selection->keys.items[i].expression, &self->solver->evaluation);
    }
    tally *tallies = tallies_of(self, group_for(self, keys));
    for (size_t i = 0; i < selection->aggregates.count; i++) {
        tally_solution(self, &selection->aggregates.items[i], &tallies[i]);
    }
    weir_arena_rewind(&solving->scratch, mark);
    return weir_spend(solving->budget, 1);
}

static bool has_order(const weir_pattern *pattern)
{
    if (pattern->kind == WEIR_PATTERN_SELECT) return pattern->select.selection->order.count > 0;
    for (size_t i = 0; pattern->kind == WEIR_PATTERN_GROUP && i < pattern->group.parts.count; i++) {
        if (has_order(pattern->group.parts.items[i])) return true;
    }
    return false;
}

static int compare_values(const void *a, const void *b)
{
    return weir_term_sort_order(*(const weir_term *)a, *(const weir_term *)b);
}

/* The order of solutions follows the store's history, which a subscription's results must not. */
static weir_term concatenate(const grouper *self, weir_terms values, weir_slice separator)
{
    weir_solving *solving = self->solver->solving;
    weir_buffer joined = {.arena = &solving->scratch};
    if (!solving->is_standard && !has_order(self->selection->where)) {
        WEIR_SORT(&values, compare_values);
    }
    WEIR_EACH (value, &values) {
        if (!weir_spend_on_text(solving->budget, weir_term_weight(*value) + separator.length)) {
            return WEIR_NO_TERM;
        }
        if (value > values.items) weir_put(&joined, separator);
        weir_put(&joined, weir_term_text(*value, &(weir_spelling){0}));
    }
    return weir_term_string(joined.arena, weir_buffer_slice(&joined));
}

static weir_term result_of(const grouper *self, const weir_aggregate *aggregate,
                           const tally *counted)
{
    if (counted->has_failed) return WEIR_NO_TERM;
    weir_number number = {.family = WEIR_FAMILY_INTEGER, .digits = counted->count};
    switch (aggregate->kind) {
    case WEIR_AGGREGATE_COUNT: break;
    case WEIR_AGGREGATE_SUM: number = sum_of(counted); break;
    case WEIR_AGGREGATE_AVG:
        if (counted->count &&
            !weir_number_calculate(WEIR_DIVIDE, sum_of(counted), number, &number)) {
            return WEIR_NO_TERM;
        }
        break;
    case WEIR_AGGREGATE_GROUP_CONCAT:
        return concatenate(self, counted->values, aggregate->separator);
    default: return counted->chosen;
    }
    return weir_number_term(&self->solver->solving->scratch, &number);
}

static bool match_one(const grouper *self, const weir_term *group, weir_then then)
{
    const weir_selection *selection = self->selection;
    weir_arena *scratch = &self->solver->solving->scratch;
    const weir_arena mark = *scratch;
    weir_variables variables = {0};
    weir_terms values = {0};
    for (size_t i = 0; i < selection->keys.count; i++) {
        if (selection->keys.items[i].variable == WEIR_NO_VARIABLE) continue;
        WEIR_ARENA_PUSH(scratch, &variables, selection->keys.items[i].variable);
        WEIR_ARENA_PUSH(scratch, &values, group[i]);
    }
    for (size_t i = 0; i < selection->aggregates.count; i++) {
        const weir_aggregate *aggregate = &selection->aggregates.items[i];
        WEIR_ARENA_PUSH(scratch, &variables, aggregate->variable);
        WEIR_ARENA_PUSH(scratch, &values, result_of(self, aggregate, &tallies_of(self, group)[i]));
    }
    self->solver->evaluation.solution_count++;
    const bool goes_on =
        weir_spend(self->solver->solving->budget, 1 + values.count) &&
        weir_match_values(self->solver, variables.items, values.items, values.count, then);
    weir_arena_rewind(scratch, mark);
    return goes_on;
}

bool weir_match_groups(weir_solver *solver, const weir_selection *selection, weir_then then)
{
    grouper self = {solver, selection, {.width = selection->keys.count}, {0}};
    if (selection->keys.count == 0) group_for(&self, &(weir_term){0});
    if (!weir_match(solver, selection->where, (weir_then){add_solution, &self})) return false;
    WEIR_EACH (group, &self.groups) {
        if (!match_one(&self, *group, then)) return false;
    }
    return true;
}
