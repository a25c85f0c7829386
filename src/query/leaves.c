/* The patterns that have no others in them: triples, paths and tables. */
#include "query/solver.h"

bool weir_match_values(weir_solver *solver, const weir_variable *variables, const weir_term *values,
                       size_t count, weir_then then)
{
    uint64_t is_ours[WEIR_VARIABLES_MAX / 64];
    bool agrees = true;
    size_t done = 0;
    for (; agrees && done < count; done++) {
        const bool is_claim = values[done] && variables[done] != WEIR_NO_VARIABLE;
        const bool binds = is_claim && !solver->row[variables[done]];
        is_ours[done / 64] = (done % 64 ? is_ours[done / 64] : 0) | (uint64_t)binds << done % 64;
        if (binds) solver->row[variables[done]] = values[done];
        agrees = !is_claim || weir_evaluation_are_same(&solver->evaluation,
                                                       solver->row[variables[done]], values[done]);
    }
    const bool goes_on = !agrees || then.run(then.context);
    for (size_t i = 0; i < done; i++) {
        if (is_ours[i / 64] >> i % 64 & 1) solver->row[variables[i]] = WEIR_NO_TERM;
    }
    return goes_on;
}

/* ---- Triples and paths */

typedef struct {
    weir_solver *solver;
    const weir_pattern *pattern;
    weir_then then;
} leaf;

static bool bind_triple(const leaf *self, const weir_quad *triple)
{
    const weir_spot *at = self->pattern->triple.at;
    const weir_variable variables[] = {at[0].variable, at[1].variable, at[2].variable};
    self->solver->evaluation.solution_count++;
    return weir_match_values(self->solver, variables, triple->at, 3, self->then);
}

static bool visit_triple(void *context, const weir_quad *triple)
{
    const leaf *self = context;
    const weir_path *other_than = self->pattern->triple.path;
    return (other_than && !weir_path_allows(other_than, triple->predicate)) ||
           bind_triple(self, triple);
}

bool weir_match_triple(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    return solver->graph->scan(solver->graph, weir_solver_effort(solver),
                               weir_solver_triple(solver, pattern),
                               (weir_visitor){visit_triple, &(leaf){solver, pattern, then}});
}

/* `end` may be absent. */
static bool follow_from(const leaf *self, weir_term start, weir_term end, bool backwards)
{
    const weir_effort effort = weir_solver_effort(self->solver);
    const weir_arena mark = *effort.arena;
    const weir_terms reached =
        weir_path_reach(self->pattern->triple.path, self->solver->graph, effort, start, backwards);
    bool goes_on = !weir_budget_overrun(effort.budget);
    for (size_t i = 0; goes_on && i < reached.count; i++) {
        const weir_term found = reached.items[i];
        const weir_quad pair =
            backwards ? weir_triple(found, 0, start) : weir_triple(start, 0, found);
        goes_on = (end && !weir_evaluation_are_same(&self->solver->evaluation, end, found)) ||
                  bind_triple(self, &pair);
    }
    weir_arena_rewind(effort.arena, mark);
    return goes_on;
}

static bool is_constant(const weir_solver *solver, weir_spot spot)
{
    return spot.term || solver->fixed[spot.variable];
}

static bool is_in_graph(const weir_solver *solver, weir_term node)
{
    const weir_effort effort = weir_solver_effort(solver);
    return weir_view_has(solver->graph, effort, weir_triple(node, 0, 0)) ||
           weir_view_has(solver->graph, effort, weir_triple(0, 0, node));
}

bool weir_match_path(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    const leaf self = {solver, pattern, then};
    const weir_spot *at = pattern->triple.at;
    const weir_term subject = weir_spot_value(solver, at[0]);
    const weir_term object = weir_spot_value(solver, at[2]);
    if (subject || object) {
        /* Between two variables, even a path of no steps joins only nodes of the graph. */
        const bool may_match = is_constant(solver, at[0]) || is_constant(solver, at[2]) ||
                               is_in_graph(solver, subject ? subject : object);
        return !may_match || (subject ? follow_from(&self, subject, object, false)
                                      : follow_from(&self, object, WEIR_NO_TERM, true));
    }
    const weir_path *path = pattern->triple.path;
    const weir_quad first = {
        .predicate = path->kind == WEIR_PATH_ONE_OR_MORE ? path->parts.items[0]->predicate : 0};
    weir_term_set starts = {0};
    weir_view_collect(solver->graph, weir_solver_effort(solver), first, WEIR_SUBJECT, &starts);
    if (!first.predicate) {
        weir_view_collect(solver->graph, weir_solver_effort(solver), first, WEIR_OBJECT, &starts);
    }
    WEIR_EACH (start, &starts.terms) {
        if (!follow_from(&self, *start, WEIR_NO_TERM, false)) return false;
    }
    return true;
}

/* ---- Tables */

/* One column, as the subjects of a graph, so that a graph's index can find its rows. */
typedef struct {
    weir_graph cells;
    weir_graph_index index;
} column_index;

typedef struct {
    const weir_pattern *pattern;
    uint64_t graph_visit;
    weir_variables columns;
    weir_rows rows;
    column_index *indexes;
} table;

static table *table_for(weir_solver *solver, const weir_pattern *pattern)
{
    weir_arena *arena = solver->solving->arena;
    const bool is_values = pattern->kind == WEIR_PATTERN_VALUES;
    const uint64_t visit = is_values ? 0 : solver->graph_visit;
    const uint64_t hash = weir_hash_pair((uintptr_t)pattern, visit);
    weir_probe probe = weir_table_probe(&solver->tables, hash);
    for (table *known; (known = weir_probe_next(&probe));) {
        if (known->pattern == pattern && known->graph_visit == visit) return known;
    }
    table made = {
        pattern, visit, is_values ? pattern->values.columns : pattern->select.columns, {0}, NULL};
    if (!is_values) made.rows = weir_select(solver, pattern->select.selection);
    for (size_t i = 0; is_values && i < pattern->values.row_count; i++) {
        WEIR_ARENA_PUSH(arena, &made.rows,
                        made.columns.count ? &pattern->values.cells.items[i * made.columns.count]
                                           : NULL);
    }
    weir_spend(solver->solving->budget, made.rows.count);
    made.indexes = weir_arena_zeroed(arena, made.columns.count, sizeof *made.indexes);
    table *kept = weir_arena_duplicate(arena, &made, sizeof made);
    weir_table_add(&solver->tables, hash, kept);
    return kept;
}

static const column_index *index_of(weir_arena *arena, table *self, size_t column)
{
    column_index *found = &self->indexes[column];
    if (found->index.graph) return found;
    WEIR_EACH (row, &self->rows) {
        WEIR_ARENA_PUSH(arena, &found->cells, weir_triple((*row)[column], 0, 0));
    }
    found->index = weir_graph_index_create(arena, &found->cells, WEIR_S);
    return found;
}

static bool bind_row(weir_solver *solver, const table *self, size_t row, weir_then then)
{
    solver->evaluation.solution_count++;
    return weir_spend(solver->solving->budget, 1 + self->columns.count / 8) &&
           weir_match_values(solver, self->columns.items, self->rows.items[row],
                             self->columns.count, then);
}

static bool has_aliases(const weir_solver *solver, weir_term term)
{
    weir_schema *schema = solver->solving->schema;
    return weir_schema_has_aliases(schema) && !weir_term_is_literal(term) &&
           weir_schema_kin(schema, weir_solver_effort(solver), WEIR_ALIASES, term).count > 1;
}

bool weir_match_table(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    table *self = table_for(solver, pattern);
    for (size_t column = 0; column < self->columns.count; column++) {
        const weir_term sought[] = {solver->row[self->columns.items[column]], WEIR_NO_TERM};
        if (!sought[0] || has_aliases(solver, sought[0])) continue;
        const column_index *by = index_of(solver->solving->arena, self, column);
        for (size_t i = 0; i < WEIR_COUNT(sought); i++) {
            for (const weir_quad *cell = weir_graph_first(&by->index, weir_triple(sought[i], 0, 0));
                 cell; cell = weir_graph_next(&by->index, cell)) {
                if (!bind_row(solver, self, (size_t)(cell - by->cells.items), then)) return false;
            }
        }
        return true;
    }
    for (size_t row = 0; row < self->rows.count; row++) {
        if (!bind_row(solver, self, row, then)) return false;
    }
    return true;
}
