/* From a pattern's solutions to the rows of an answer. */
#include "query/solver.h"
#include "rdf/json_number.h"

static uint64_t hash_row(const weir_row_set *set, const weir_term *row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < set->width; i++) hash = weir_hash_pair(hash, weir_term_hash(row[i]));
    return hash;
}

const weir_term *weir_row_set_find(const weir_row_set *set, const weir_term *row)
{
    weir_probe probe = weir_table_probe(&set->table, hash_row(set, row));
    for (const weir_term *member; (member = weir_probe_next(&probe));) {
        size_t same = 0;
        while (same < set->width && weir_term_equal(member[same], row[same])) same++;
        if (same == set->width) return member;
    }
    return NULL;
}

void weir_row_set_add(weir_arena *arena, weir_row_set *set, const weir_term *row)
{
    set->table.arena = arena;
    weir_table_add(&set->table, hash_row(set, row), (void *)row);
}

weir_term *weir_row_keep(weir_arena *arena, const weir_term *row, size_t width, size_t spare)
{
    weir_term *kept = weir_arena_zeroed(arena, 1, width * sizeof *row + spare);
    for (size_t i = 0; i < width; i++) kept[i] = weir_term_keep(arena, row[i]);
    return kept;
}

static int compare_cells(const void *left, const void *right, void *width)
{
    const weir_term *a = *(const weir_term *const *)left;
    const weir_term *b = *(const weir_term *const *)right;
    int order = 0;
    for (size_t i = 0; i < *(size_t *)width && order == 0; i++) {
        order = weir_term_sort_order(a[i], b[i]);
        if (order == 0) order = weir_term_order(a[i], b[i]);
    }
    return order;
}

void weir_rows_sort(weir_rows *rows, size_t width)
{
    if (rows->count > 1) {
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_cells, &width);
    }
}

static int compare_whereabouts(const void *left, const void *right, void *width)
{
    const size_t last = *(size_t *)width;
    const int order = weir_term_sort_order((*(const weir_term *const *)left)[last],
                                           (*(const weir_term *const *)right)[last]);
    return order ? order : compare_cells(left, right, width);
}

void weir_rows_sort_as_found(weir_rows *rows, size_t width)
{
    if (rows->count > 1) {
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_whereabouts, &width);
    }
}

/* A row has the columns, and after them the values to sort by. */
typedef struct {
    weir_solver *solver;
    const weir_selection *selection;
    weir_row_set seen;
    weir_rows rows;
    uint64_t passed_count;
    const weir_term *last_needed; /* With ORDER BY and LIMIT: no row that sorts after it is. */
} selector;

/* Applies DISTINCT, OFFSET and LIMIT, to rows in their final order. False once it has enough. */
static bool take_row(selector *self, const weir_term *row, bool is_kept)
{
    const weir_selection *selection = self->selection;
    weir_arena *arena = self->solver->solving->arena;
    if (selection->is_distinct && weir_row_set_find(&self->seen, row)) return true;
    const bool is_passed = self->passed_count < selection->offset;
    self->passed_count += is_passed;
    if (is_passed && !selection->is_distinct) return true;
    if (!is_kept) row = weir_row_keep(arena, row, self->seen.width, 0);
    if (selection->is_distinct) weir_row_set_add(arena, &self->seen, row);
    if (!is_passed) WEIR_ARENA_PUSH(arena, &self->rows, row);
    return self->rows.count < selection->limit;
}

static int compare_keys(const void *left, const void *right, void *context)
{
    const selector *self = context;
    const weir_selection *selection = self->selection;
    const weir_term *a = *(const weir_term *const *)left + selection->columns.count;
    const weir_term *b = *(const weir_term *const *)right + selection->columns.count;
    for (size_t i = 0; i < selection->order.count && weir_spend(self->solver->solving->budget, 1);
         i++) {
        const int order = weir_term_sort_order(a[i], b[i]);
        if (order) return selection->order.items[i].is_descending ? -order : order;
    }
    return 0;
}

static void hold_for_sorting(selector *self, const weir_term *row, size_t count)
{
    const weir_selection *selection = self->selection;
    weir_arena *arena = self->solver->solving->arena;
    if (self->last_needed && compare_keys(&row, &self->last_needed, self) >= 0) return;
    WEIR_ARENA_PUSH(arena, &self->rows, weir_row_keep(arena, row, count, 0));
    const size_t half = self->rows.count / 2;
    if (selection->is_distinct || selection->limit > half ||
        selection->offset > half - selection->limit) {
        return;
    }
    qsort_r(self->rows.items, self->rows.count, sizeof *self->rows.items, compare_keys, self);
    self->rows.count = selection->offset + selection->limit;
    self->last_needed = self->rows.items[self->rows.count - 1];
}

static bool project(selector *self)
{
    weir_solver *solver = self->solver;
    weir_solving *solving = solver->solving;
    const weir_selection *selection = self->selection;
    const size_t width = selection->columns.count;
    const size_t count = width + selection->order.count;
    weir_term *row = weir_arena_allocate(&solving->scratch, (count + 1) * sizeof *row);
    if (selection == solver->traced) {
        row[count] = weir_bag_whereabouts(solving->dataset->default_graph, &solving->scratch);
    }
    for (size_t i = 0; i < count; i++) {
        row[i] = i < width ? solver->row[selection->columns.items[i]]
                           : weir_evaluate(selection->order.items[i - width].expression,
                                           &solver->evaluation);
        if (i >= width && !solving->is_standard) {
            row[i] = weir_term_unquoted(&solving->scratch, row[i]);
        }
        weir_spend(solving->budget, 1 + weir_term_weight(row[i]) / 128);
    }
    if (!weir_spend(solving->budget, 1)) return false;
    if (count == width) return take_row(self, row, false);
    hold_for_sorting(self, row, count);
    return true;
}

static bool extend_and_project(void *context)
{
    selector *self = context;
    weir_solver *solver = self->solver;
    const weir_arena mark = solver->solving->scratch;
    WEIR_EACH (each, &self->selection->assignments) {
        solver->row[each->variable] = weir_evaluate(each->expression, &solver->evaluation);
    }
    const bool goes_on = project(self);
    WEIR_EACH (each, &self->selection->assignments) solver->row[each->variable] = WEIR_NO_TERM;
    weir_arena_rewind(&solver->solving->scratch, mark);
    return goes_on;
}

static bool filter_groups(void *context)
{
    selector *self = context;
    const weir_selection *selection = self->selection;
    WEIR_EACH (condition, &selection->having) {
        if (!weir_solver_test(self->solver, *condition)) return true;
    }
    return selection->values
               ? weir_match(self->solver, selection->values, (weir_then){extend_and_project, self})
               : extend_and_project(self);
}

weir_rows weir_select(weir_solver *solver, const weir_selection *selection)
{
    const size_t width = selection->columns.count + (selection == solver->traced);
    selector self = {.solver = solver, .selection = selection, .seen = {.width = width}};
    const weir_then then = {filter_groups, &self};
    if (selection->limit == 0) return self.rows;
    if (selection->is_grouped) {
        weir_match_groups(solver, selection, then);
    } else {
        weir_match(solver, selection->where, then);
    }
    if (selection->order.count == 0 || self.rows.count == 0) return self.rows;
    const weir_rows all = self.rows;
    qsort_r(all.items, all.count, sizeof *all.items, compare_keys, &self);
    self.rows.count = 0;
    for (size_t i = 0; i < all.count && take_row(&self, all.items[i], true);) i++;
    return self.rows;
}

weir_status weir_solving_check(const weir_solving *solving, weir_error *error)
{
    if (!weir_budget_overrun(solving->budget)) return WEIR_OK;
    return weir_fail(error, WEIR_TOO_LARGE,
                     "a regular expression backtracks too far; make it simpler");
}

weir_rows weir_solve(const weir_query *query, weir_solving *solving)
{
    enum { FIRST_BLOCK = 1000 };
    weir_arena *scratch = &solving->scratch;
    weir_arena_extend(scratch, FIRST_BLOCK + query->variable_count * (sizeof(weir_term) + 1));
    weir_solver solver = {
        .evaluation = {.arena = scratch,
                       .budget = solving->budget,
                       .now = solving->now,
                       .base = query->base,
                       .schema = solving->schema,
                       .seed = solving->seed,
                       .is_standard = solving->is_standard,
                       .exists = weir_match_exists},
        .solving = solving,
        .row = weir_arena_zeroed(scratch, query->variable_count, sizeof(weir_term)),
        .fixed = weir_arena_zeroed(scratch, query->variable_count, 1),
        .graph = solving->dataset->default_graph,
        .tables = {.arena = solving->arena},
        .traced = solving->is_over_bag ? &query->selection : NULL,
    };
    solver.evaluation.row = solver.row;
    if (query->has_event) {
        solver.row[WEIR_ROOT_VARIABLE] = solving->root;
        solver.row[WEIR_TWIN_VARIABLE] = solving->twin;
        solver.fixed[WEIR_ROOT_VARIABLE] = solver.fixed[WEIR_TWIN_VARIABLE] = 1;
    }
    const weir_rows rows = weir_select(&solver, &query->selection);
    solving->mismatched |= solver.evaluation.mismatched;
    weir_arena_free(scratch);
    return rows;
}
