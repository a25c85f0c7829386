/* SELECT, and the clauses that follow a pattern. */
#include "base/text.h"
#include "query/sparql_parser.h"

/* ---- What follows the pattern */

static bool parse_key(weir_sparql_parser *self, weir_assignment *key)
{
    weir_scanner *in = &self->base.in;
    const bool has_brackets = weir_scan_take(in, '(');
    key->expression = has_brackets                    ? weir_expression_parse(&self->base)
                      : weir_sparql_at_variable(self) ? weir_sparql_operand(&self->base)
                                                      : weir_sparql_constraint(self);
    if (!key->expression) return false;
    key->variable =
        key->expression->kind == WEIR_EXPRESSION_SLOT ? key->expression->detail : WEIR_NO_VARIABLE;
    if (has_brackets && weir_sparql_take(self, "AS")) {
        if (!weir_sparql_variable(self, &key->variable)) return false;
        self->variables.items[key->variable].is_bindable = true;
    }
    return !has_brackets || weir_sparql_expect_mark(self, ')');
}

static bool parse_keys(weir_sparql_parser *self, weir_selection *selection)
{
    selection->is_grouped = true;
    do {
        weir_assignment key;
        if (!parse_key(self, &key)) return false;
        WEIR_EACH (other, &selection->keys) {
            if (other->variable == key.variable) key.variable = WEIR_NO_VARIABLE;
        }
        WEIR_ARENA_PUSH(self->base.in.arena, &selection->keys, key);
    } while (weir_sparql_at_variable(self) || weir_sparql_at_constraint(self));
    return true;
}

static bool parse_having(weir_sparql_parser *self, weir_selection *selection)
{
    do {
        const weir_expression *condition = weir_sparql_constraint(self);
        if (!condition) return false;
        WEIR_ARENA_PUSH(self->base.in.arena, &selection->having, condition);
    } while (weir_sparql_at_constraint(self));
    return true;
}

static bool parse_order(weir_sparql_parser *self, weir_selection *selection)
{
    do {
        weir_sort_key key = {.is_descending = weir_sparql_take(self, "DESC")};
        const bool has_direction = key.is_descending || weir_sparql_take(self, "ASC");
        if (has_direction && weir_scan_peek(&self->base.in) != '(') {
            return weir_sparql_expect_mark(self, '(');
        }
        key.expression = weir_sparql_at_variable(self) ? weir_sparql_operand(&self->base)
                                                       : weir_sparql_constraint(self);
        if (!key.expression) return false;
        WEIR_ARENA_PUSH(self->base.in.arena, &selection->order, key);
    } while (weir_sparql_at_variable(self) || weir_sparql_at_constraint(self));
    return true;
}

static bool parse_count(weir_sparql_parser *self, uint64_t *count)
{
    weir_scanner *in = &self->base.in;
    if (!weir_is_digit(weir_scan_peek(in))) return weir_scan_expected(in, "a whole number");
    const char *const start = in->at;
    while (weir_is_digit(weir_scan_byte(in, 0))) in->at++;
    if (!weir_slice_to_count(weir_slice_between(start, in->at), count)) *count = UINT64_MAX;
    return true;
}

static bool parse_slice(weir_sparql_parser *self, weir_selection *selection)
{
    const bool has_limit = weir_sparql_take(self, "LIMIT");
    return (!has_limit || parse_count(self, &selection->limit)) &&
           (!weir_sparql_take(self, "OFFSET") || parse_count(self, &selection->offset)) &&
           (has_limit || !weir_sparql_take(self, "LIMIT") || parse_count(self, &selection->limit));
}

static bool parse_last_values(weir_sparql_parser *self, weir_selection *selection,
                              weir_binds *binds)
{
    weir_pattern *values = weir_sparql_values(self, binds);
    weir_pattern *both = values ? weir_sparql_new_pattern(self, WEIR_PATTERN_GROUP) : NULL;
    if (!both) return false;
    if (selection->is_grouped || selection->having.count) {
        selection->values = values;
        return true;
    }
    WEIR_ARENA_PUSH(self->base.in.arena, &both->group.parts, values);
    WEIR_ARENA_PUSH(self->base.in.arena, &both->group.parts, selection->where);
    selection->where = both;
    return true;
}

static bool parse_modifiers(weir_sparql_parser *self, weir_selection *selection)
{
    if (weir_sparql_take(self, "GROUP") &&
        !(weir_sparql_expect(self, "BY") && parse_keys(self, selection))) {
        return false;
    }
    self->aggregator = selection;
    const bool is_good = (!weir_sparql_take(self, "HAVING") || parse_having(self, selection)) &&
                         (!weir_sparql_take(self, "ORDER") ||
                          (weir_sparql_expect(self, "BY") && parse_order(self, selection)));
    self->aggregator = NULL;
    return is_good && parse_slice(self, selection);
}

bool weir_sparql_where(weir_sparql_parser *self, weir_selection *selection)
{
    weir_binds binds = {0};
    selection->limit = UINT64_MAX;
    weir_sparql_take(self, "WHERE");
    selection->where = weir_sparql_group(self, &binds);
    if (!selection->where || !parse_modifiers(self, selection) ||
        (weir_sparql_take(self, "VALUES") && !parse_last_values(self, selection, &binds))) {
        return false;
    }
    for (weir_variable variable = 0; variable < self->variables.count; variable++) {
        if (weir_set_has(&binds.possible, variable) &&
            self->variables.items[variable].name.length) {
            WEIR_ARENA_PUSH(self->base.in.arena, &selection->visible, variable);
        }
    }
    return true;
}

/* ---- SELECT */

static void add_column(weir_sparql_parser *self, weir_selection *selection, weir_variable variable)
{
    weir_arena *arena = self->base.in.arena;
    WEIR_EACH (column, &selection->columns) {
        if (*column == variable) return;
    }
    WEIR_ARENA_PUSH(arena, &selection->columns, variable);
    WEIR_ARENA_PUSH(arena, &selection->names,
                    weir_arena_copy(arena, self->variables.items[variable].name));
}

static void select_all(weir_sparql_parser *self, weir_selection *selection)
{
    WEIR_EACH (variable, &selection->visible) add_column(self, selection, *variable);
}

typedef struct {
    const char *at;
    weir_assignment assignment; /* Its expression is NULL for a plain variable. */
} projection;

typedef WEIR_VECTOR(projection) projections;

static bool parse_projections(weir_sparql_parser *self, projections *all)
{
    weir_scanner *in = &self->base.in;
    while (weir_sparql_at_variable(self) || weir_scan_peek(in) == '(') {
        projection next = {.at = in->at};
        const bool is_computed = weir_scan_take(in, '(');
        if (is_computed) next.assignment.expression = weir_expression_parse(&self->base);
        if ((is_computed && !(next.assignment.expression && weir_sparql_expect(self, "AS"))) ||
            !weir_sparql_variable(self, &next.assignment.variable) ||
            (is_computed && !weir_sparql_expect_mark(self, ')'))) {
            return false;
        }
        WEIR_ARENA_PUSH(&self->scratch, all, next);
    }
    return all->count || weir_scan_expected(in, "`*`, a variable, or (expression AS ?name)");
}

/* The variables that have values once the solutions are grouped. */
static weir_variable_set left_by_groups(const weir_selection *selection)
{
    weir_variable_set left = {0};
    WEIR_EACH (key, &selection->keys) {
        if (key->variable != WEIR_NO_VARIABLE) weir_set_add(&left, key->variable);
    }
    WEIR_EACH (aggregate, &selection->aggregates) weir_set_add(&left, aggregate->variable);
    if (selection->values) {
        WEIR_EACH (column, &selection->values->values.columns) weir_set_add(&left, *column);
    }
    return left;
}

static bool project(weir_sparql_parser *self, weir_selection *selection, const projections *all)
{
    weir_variable_set left = left_by_groups(selection);
    weir_variable_set taken = left;
    WEIR_EACH (variable, &selection->visible) {
        if (!selection->is_grouped) weir_set_add(&taken, *variable);
    }
    WEIR_EACH (each, all) {
        const weir_assignment made = each->assignment;
        const weir_variable loose = made.expression
                                        ? weir_sparql_find_outside(made.expression, &left)
                                    : weir_set_has(&left, made.variable) ? WEIR_NO_VARIABLE
                                                                         : made.variable;
        if (selection->is_grouped && loose != WEIR_NO_VARIABLE) {
            return weir_scan_fail(&self->base.in, each->at,
                                  "?%.*s must be in GROUP BY, or within an aggregate",
                                  WEIR_SHOW(self->variables.items[loose].name));
        }
        if (made.expression && (weir_set_has(&taken, made.variable) ||
                                (self->query->has_event && made.variable <= WEIR_TWIN_VARIABLE))) {
            return weir_scan_fail(&self->base.in, each->at,
                                  "?%.*s already has a value; AS needs a new variable",
                                  WEIR_SHOW(self->variables.items[made.variable].name));
        }
        if (made.expression) WEIR_ARENA_PUSH(self->base.in.arena, &selection->assignments, made);
        self->variables.items[made.variable].is_bindable |= made.expression != NULL;
        weir_set_add(&left, made.variable);
        weir_set_add(&taken, made.variable);
        add_column(self, selection, made.variable);
    }
    return true;
}

bool weir_sparql_select(weir_sparql_parser *self, weir_selection *selection, bool is_outermost)
{
    weir_scanner *in = &self->base.in;
    projections all = {0};
    selection->is_distinct =
        weir_sparql_take(self, "DISTINCT") || weir_sparql_take(self, "REDUCED");
    const char *const start = in->at;
    self->aggregator = selection;
    const bool is_good = weir_scan_take(in, '*') || parse_projections(self, &all);
    self->aggregator = NULL;
    if (!is_good || (is_outermost && !weir_sparql_datasets(self)) ||
        !weir_sparql_where(self, selection)) {
        return false;
    }
    if (all.count) return project(self, selection, &all);
    select_all(self, selection);
    return !selection->is_grouped ||
           weir_scan_fail(in, start, "with groups, SELECT must name its columns");
}

weir_pattern *weir_sparql_subquery(weir_sparql_parser *self, weir_binds *binds)
{
    weir_pattern *pattern = weir_sparql_new_pattern(self, WEIR_PATTERN_SELECT);
    weir_selection *selection = WEIR_ARENA_NEW(self->base.in.arena, weir_selection);
    const unsigned outer_scope = self->scope;
    self->scope = ++self->scope_count;
    if (!pattern || !weir_sparql_select(self, selection, false)) return NULL;
    self->scope = outer_scope;
    pattern->select.selection = selection;
    WEIR_EACH (name, &selection->names) {
        weir_variable outside;
        if (!weir_sparql_variable_named(self, *name, &outside)) return NULL;
        WEIR_ARENA_PUSH(self->base.in.arena, &pattern->select.columns, outside);
        weir_sparql_note_bound(self, binds, (weir_spot){0, outside}, false);
    }
    return pattern;
}
