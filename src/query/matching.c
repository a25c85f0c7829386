/* The patterns that are made of others. */
#include "query/solver.h"

bool weir_solver_test(weir_solver *solver, const weir_expression *expression)
{
    const weir_arena mark = solver->solving->scratch;
    const bool holds = weir_evaluate_truth(expression, &solver->evaluation);
    weir_arena_rewind(&solver->solving->scratch, mark);
    return holds;
}

/* Takes values out of the row, but for those that are fixed, and returns them. */
static weir_term *hide(weir_solver *solver, const weir_variables *variables)
{
    weir_term *values =
        weir_arena_allocate(&solver->solving->scratch, variables->count * sizeof *values);
    for (size_t i = 0; i < variables->count; i++) {
        const weir_variable variable = variables->items[i];
        values[i] = solver->row[variable];
        if (!solver->fixed[variable]) solver->row[variable] = WEIR_NO_TERM;
    }
    return values;
}

static void restore(weir_solver *solver, const weir_variables *variables, const weir_term *values)
{
    for (size_t i = 0; i < variables->count; i++) solver->row[variables->items[i]] = values[i];
}

/* ---- Groups */

typedef struct {
    weir_solver *solver;
    const weir_pattern *pattern;
    const weir_pattern **order;
    size_t *tested_at; /* By test: 1 more than the number of parts that had matched; else 0. */
    const weir_term *hidden;
    weir_then then;
} open_group;

typedef struct {
    const open_group *group;
    size_t matched_count;
} group_step;

static bool is_ready(const weir_solver *solver, const weir_test *test)
{
    WEIR_EACH (variable, &test->needs) {
        if (!solver->row[*variable]) return false;
    }
    return !test->is_late;
}

static bool match_rest(void *context)
{
    const group_step *step = context;
    const open_group *self = step->group;
    const size_t matched = step->matched_count;
    const size_t left = self->pattern->group.parts.count - matched;
    const weir_tests *tests = &self->pattern->group.tests;
    bool holds = weir_spend(self->solver->solving->budget, tests->count / 8);
    for (size_t i = 0; holds && i < tests->count; i++) {
        if (self->tested_at[i] || (left && !is_ready(self->solver, &tests->items[i]))) continue;
        self->tested_at[i] = matched + 1;
        holds = weir_solver_test(self->solver, tests->items[i].expression);
    }
    bool goes_on = !weir_budget_overrun(self->solver->solving->budget);
    if (holds && goes_on && left) {
        weir_choose_next(self->solver, self->order + matched, left);
        goes_on = weir_match(self->solver, self->order[matched],
                             (weir_then){match_rest, &(group_step){self, matched + 1}});
    } else if (holds && goes_on) {
        const weir_variables *hidden = &self->pattern->group.hidden;
        goes_on =
            weir_match_values(self->solver, hidden->items, self->hidden, hidden->count, self->then);
    }
    for (size_t i = 0; i < tests->count; i++) {
        if (self->tested_at[i] == matched + 1) self->tested_at[i] = 0;
    }
    return goes_on;
}

static bool match_group(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    weir_arena *scratch = &solver->solving->scratch;
    const weir_patterns *parts = &pattern->group.parts;
    const open_group self = {
        solver,
        pattern,
        weir_arena_duplicate(scratch, parts->items, parts->count * sizeof *parts->items),
        weir_arena_zeroed(scratch, pattern->group.tests.count, sizeof(size_t)),
        hide(solver, &pattern->group.hidden),
        then};
    const bool goes_on = match_rest(&(group_step){&self, 0});
    restore(solver, &pattern->group.hidden, self.hidden);
    return goes_on;
}

/* ---- OPTIONAL, MINUS and EXISTS */

typedef struct {
    weir_solver *solver;
    const weir_pattern *pattern;
    weir_then then;
    const weir_term *before; /* For MINUS: the values that its variables had. */
    bool has_matched;
} side_match;

static bool extend_optionally(void *context)
{
    side_match *self = context;
    WEIR_EACH (test, &self->pattern->group.tests) {
        if (!weir_solver_test(self->solver, test->expression)) return true;
    }
    self->has_matched = true;
    return self->then.run(self->then.context);
}

static bool match_optional(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    side_match self = {.solver = solver, .pattern = pattern, .then = then};
    return weir_match(solver, pattern->inner, (weir_then){extend_optionally, &self}) &&
           (self.has_matched || then.run(then.context));
}

static bool note_match(void *context)
{
    ((side_match *)context)->has_matched = true;
    return false;
}

static bool note_overlap(void *context)
{
    side_match *self = context;
    const weir_variables *variables = &self->pattern->variables.possible;
    bool overlaps = false;
    for (size_t i = 0; i < variables->count; i++) {
        const weir_term value = self->solver->row[variables->items[i]];
        if (!value || !self->before[i]) continue;
        if (!weir_evaluation_are_same(&self->solver->evaluation, value, self->before[i])) {
            return true;
        }
        overlaps = true;
    }
    return !overlaps || note_match(self);
}

static bool has_any_value(const weir_solver *solver, const weir_variables *variables)
{
    WEIR_EACH (variable, variables) {
        if (solver->row[*variable]) return true;
    }
    return false;
}

/* Where a shared variable is sure to be bound, any match will do. Otherwise each must be looked at.
 */
static bool match_minus(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    side_match self = {.solver = solver, .pattern = pattern};
    if (has_any_value(solver, &pattern->variables.certain)) {
        weir_match(solver, pattern->inner, (weir_then){note_match, &self});
    } else if (has_any_value(solver, &pattern->variables.possible)) {
        self.before = hide(solver, &pattern->variables.possible);
        weir_match(solver, pattern->inner, (weir_then){note_overlap, &self});
        restore(solver, &pattern->variables.possible, self.before);
    }
    return !weir_budget_overrun(solver->solving->budget) &&
           (self.has_matched || then.run(then.context));
}

bool weir_match_exists(weir_evaluation *evaluation, const weir_pattern *exists)
{
    weir_solver *solver = (weir_solver *)evaluation;
    side_match self = {0};
    WEIR_EACH (variable, &exists->variables.possible) {
        if (solver->row[*variable]) solver->fixed[*variable]++;
    }
    weir_match(solver, exists->inner, (weir_then){note_match, &self});
    WEIR_EACH (variable, &exists->variables.possible) {
        if (solver->row[*variable]) solver->fixed[*variable]--;
    }
    return self.has_matched;
}

/* ---- GRAPH and WINDOW */

typedef struct {
    weir_solver *solver;
    const weir_pattern *pattern;
    weir_then then;
    weir_view
        *other_graph; /* The one outside while the pattern is being matched, and the reverse. */
    uint64_t other_visit;
} graph_match;

static void cross(graph_match *self)
{
    const graph_match before = *self;
    self->other_graph = self->solver->graph;
    self->other_visit = self->solver->graph_visit;
    self->solver->graph = before.other_graph;
    self->solver->graph_visit = before.other_visit;
}

static bool leave_graph(void *context)
{
    graph_match *self = context;
    cross(self);
    const bool goes_on = self->then.run(self->then.context);
    cross(self);
    return goes_on;
}

static bool enter_graph(void *context)
{
    graph_match *self = context;
    cross(self);
    const bool goes_on =
        weir_match(self->solver, self->pattern->inner, (weir_then){leave_graph, self});
    cross(self);
    return goes_on;
}

static bool visit_graph(void *context, weir_term name, weir_view *graph)
{
    graph_match self = *(graph_match *)context;
    self.other_graph = graph;
    /* A window has several graphs under one name. */
    self.other_visit =
        self.pattern->graph.is_window ? ++self.solver->graph_visit_count : weir_term_hash(name);
    return weir_match_values(self.solver, &self.pattern->graph.name.variable, &name, 1,
                             (weir_then){enter_graph, &self});
}

static bool match_graph(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    weir_dataset *dataset = weir_dataset_for(solver, pattern);
    const weir_term name = weir_spot_value(solver, pattern->graph.name);
    const bool needs_hint = !name || pattern->graph.is_window;
    graph_match self = {.solver = solver, .pattern = pattern, .then = then};
    return dataset->each_graph(dataset, weir_solver_effort(solver), name,
                               needs_hint ? weir_choose_hint(solver, pattern) : (weir_quad){0},
                               (weir_graph_visitor){visit_graph, &self});
}

/* ---- Any pattern */

static bool match_by_kind(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    weir_term value;
    switch (pattern->kind) {
    case WEIR_PATTERN_TRIPLE: return weir_match_triple(solver, pattern, then);
    case WEIR_PATTERN_PATH: return weir_match_path(solver, pattern, then);
    case WEIR_PATTERN_GROUP: return match_group(solver, pattern, then);
    case WEIR_PATTERN_GRAPH: return match_graph(solver, pattern, then);
    case WEIR_PATTERN_OPTIONAL: return match_optional(solver, pattern, then);
    case WEIR_PATTERN_MINUS: return match_minus(solver, pattern, then);
    case WEIR_PATTERN_BIND:
        value = weir_evaluate(pattern->bind.expression, &solver->evaluation);
        return weir_match_values(solver, &pattern->bind.variable, &value, 1, then);
    case WEIR_PATTERN_UNION:
        WEIR_EACH (branch, &pattern->group.parts) {
            if (!weir_match(solver, *branch, then)) return false;
        }
        return true;
    default: return weir_match_table(solver, pattern, then);
    }
}

bool weir_match(weir_solver *solver, const weir_pattern *pattern, weir_then then)
{
    const weir_arena mark = solver->solving->scratch;
    const bool goes_on =
        weir_spend(solver->solving->budget, 1) && match_by_kind(solver, pattern, then);
    weir_arena_rewind(&solver->solving->scratch, mark);
    return goes_on;
}
