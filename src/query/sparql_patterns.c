/* Groups and their parts, and which variables each binds and must hide. */
#include "query/sparql_parser.h"
#include "rdf/vocabulary.h"

weir_pattern *weir_sparql_new_pattern(weir_sparql_parser *self, weir_pattern_kind kind)
{
    enum { PATTERNS_MAX = 1024 }; /* Evaluation recurses through them. */
    if (++self->pattern_count > PATTERNS_MAX) {
        weir_scan_fail(
            &self->base.in, self->base.in.at,
            "a query may have %d triples, groups and other patterns; for a long list, use VALUES",
            PATTERNS_MAX);
        return NULL;
    }
    weir_pattern *pattern = WEIR_ARENA_NEW(self->base.in.arena, weir_pattern);
    pattern->kind = kind;
    return pattern;
}

void weir_sparql_note_bound(weir_sparql_parser *self, weir_binds *binds, weir_spot spot,
                            bool is_certain)
{
    if (spot.term || weir_spot_is_absent(spot)) return;
    self->variables.items[spot.variable].is_bindable = true;
    weir_set_add(&binds->possible, spot.variable);
    if (is_certain) weir_set_add(&binds->certain, spot.variable);
}

typedef struct {
    const char *at;
    weir_test test;
    weir_variable_set named;
} filter;

typedef struct {
    weir_pattern *pattern;
    weir_binds *binds;
    weir_variable_set hidden, named;
    WEIR_VECTOR(filter) filters;
} open_group;

static weir_pattern *parse_group(weir_sparql_parser *self, weir_binds *binds,
                                 weir_pattern *optional, const weir_binds *before);

/* Refuses an expression that uses a variable where it can have no value. */
static bool check_scope(weir_sparql_parser *self, const char *at, const weir_expression *expression,
                        weir_variable_set possible)
{
    if (!self->is_careful || self->exists_depth) return true;
    if (self->query->has_event) {
        weir_set_add(&possible, WEIR_ROOT_VARIABLE);
        weir_set_add(&possible, WEIR_TWIN_VARIABLE);
    }
    const weir_variable outside = weir_sparql_find_outside(expression, &possible);
    return outside == WEIR_NO_VARIABLE ||
           weir_scan_fail(
               &self->base.in, at,
               "?%.*s has no value here: a FILTER sees only what its own { } binds, and a "
               "BIND only what comes before it there",
               WEIR_SHOW(self->variables.items[outside].name));
}

static bool parse_filter(weir_sparql_parser *self, open_group *group)
{
    weir_scan_peek(&self->base.in);
    filter added = {.at = self->base.in.at};
    self->is_erratic = false;
    added.test.expression = weir_sparql_constraint(self);
    added.test.is_late = self->is_erratic;
    added.named = self->named;
    WEIR_ARENA_PUSH(&self->scratch, &group->filters, added);
    return added.test.expression != NULL;
}

static weir_pattern *parse_bind(weir_sparql_parser *self, const weir_binds *before,
                                weir_binds *binds)
{
    weir_scanner *in = &self->base.in;
    weir_pattern *bind = weir_sparql_new_pattern(self, WEIR_PATTERN_BIND);
    if (!bind || !weir_sparql_expect_mark(self, '(')) return NULL;
    const char *const start = in->at;
    bind->bind.expression = weir_expression_parse(&self->base);
    if (!bind->bind.expression ||
        !check_scope(self, start, bind->bind.expression, before->possible) ||
        !weir_sparql_expect(self, "AS")) {
        return NULL;
    }
    weir_scan_peek(in);
    const char *const name = in->at;
    if (!weir_sparql_variable(self, &bind->bind.variable)) return NULL;
    if (weir_set_has(&before->possible, bind->bind.variable) ||
        (self->query->has_event && bind->bind.variable <= WEIR_TWIN_VARIABLE)) {
        weir_scan_fail(in, name, "this variable already has a value; BIND needs a new one");
        return NULL;
    }
    weir_sparql_note_bound(self, binds, (weir_spot){0, bind->bind.variable}, false);
    return weir_sparql_expect_mark(self, ')') ? bind : NULL;
}

static bool parse_cell(weir_sparql_parser *self, weir_terms *cells)
{
    const bool is_undefined = weir_sparql_take(self, "UNDEF");
    const weir_term value =
        is_undefined ? WEIR_NO_TERM : weir_sparql_value(self, "an IRI, a literal or UNDEF");
    WEIR_ARENA_PUSH(self->base.in.arena, cells, value);
    return is_undefined || value;
}

weir_pattern *weir_sparql_values(weir_sparql_parser *self, weir_binds *binds)
{
    weir_scanner *in = &self->base.in;
    weir_pattern *pattern = weir_sparql_new_pattern(self, WEIR_PATTERN_VALUES);
    if (!pattern) return NULL;
    weir_variables *columns = &pattern->values.columns;
    const bool is_list = weir_scan_take(in, '(');
    while (is_list ? !weir_scan_take(in, ')') : columns->count == 0) {
        weir_variable variable;
        weir_scan_peek(in);
        const char *const start = in->at;
        if (!weir_sparql_variable(self, &variable)) return NULL;
        WEIR_EACH (other, columns) {
            if (*other == variable &&
                !weir_scan_fail(in, start, "VALUES names this variable twice")) {
                return NULL;
            }
        }
        WEIR_ARENA_PUSH(in->arena, columns, variable);
    }
    if (!weir_sparql_expect_mark(self, '{')) return NULL;
    for (; !weir_scan_take(in, '}'); pattern->values.row_count++) {
        if (is_list && !weir_sparql_expect_mark(self, '(')) return NULL;
        for (size_t i = 0; i < columns->count; i++) {
            if (!parse_cell(self, &pattern->values.cells)) return NULL;
        }
        if (is_list && !weir_sparql_expect_mark(self, ')')) return NULL;
    }
    for (size_t column = 0; column < columns->count; column++) {
        bool is_certain = true;
        for (size_t i = column; i < pattern->values.cells.count; i += columns->count) {
            is_certain &= pattern->values.cells.items[i] != WEIR_NO_TERM;
        }
        weir_sparql_note_bound(self, binds, (weir_spot){0, columns->items[column]}, is_certain);
    }
    return pattern;
}

static bool check_graph_name(weir_sparql_parser *self, const char *at, weir_term name)
{
    static const char *const starts[] = {WEIR_STREAM_GRAPH, WEIR_DATA,
                                         WEIR_OWN "knowledge:", WEIR_OWN "event:"};
    const weir_slice iri = name ? weir_node_text(name) : (weir_slice){0};
    bool is_known = !self->is_careful || !weir_slice_starts_with(iri, WEIR_SLICE(WEIR_OWN)) ||
                    weir_term_equal(name, weir_vocabulary->knowledge) ||
                    weir_term_equal(name, weir_vocabulary->default_graph);
    for (size_t i = 0; i < WEIR_COUNT(starts); i++) {
        is_known |= weir_slice_starts_with(iri, weir_slice_of(starts[i]));
    }
    is_known &= !self->is_careful || !weir_slice_is(iri, WEIR_DATA "knowledge");
    return is_known ||
           weir_scan_fail(&self->base.in, at,
                          "weir has no such graph; the knowledge base is weir:knowledge");
}

static weir_pattern *parse_graph(weir_sparql_parser *self, weir_binds *binds, bool is_window)
{
    weir_scan_peek(&self->base.in);
    const char *const start = self->base.in.at;
    weir_pattern *graph = weir_sparql_new_pattern(self, WEIR_PATTERN_GRAPH);
    if (!graph || !weir_sparql_variable_or_iri(self, &graph->graph.name) ||
        !(is_window ? weir_rsp_use_window(self, start, graph->graph.name)
                    : check_graph_name(self, start, graph->graph.name.term))) {
        return NULL;
    }
    graph->graph.is_window = is_window;
    self->query->reads_graphs |= !is_window;
    graph->inner = weir_sparql_group(self, binds);
    weir_sparql_note_bound(self, binds, graph->graph.name, true);
    return graph->inner ? graph : NULL;
}

static weir_pattern *parse_union(weir_sparql_parser *self, weir_binds *binds)
{
    weir_pattern *branch = weir_sparql_group(self, binds);
    if (!branch || !weir_sparql_at(self, "UNION")) return branch;
    weir_pattern *either = weir_sparql_new_pattern(self, WEIR_PATTERN_UNION);
    while (either && branch) {
        WEIR_ARENA_PUSH(self->base.in.arena, &either->group.parts, branch);
        if (!weir_sparql_take(self, "UNION")) return either;
        weir_binds other = {0};
        branch = weir_sparql_group(self, &other);
        weir_set_intersect(&binds->certain, &other.certain);
        weir_set_unite(&binds->possible, &other.possible);
    }
    return NULL;
}

static weir_pattern *parse_optional_or_minus(weir_sparql_parser *self, weir_pattern_kind kind,
                                             const weir_binds *before, weir_binds *binds)
{
    weir_pattern *pattern = weir_sparql_new_pattern(self, kind);
    weir_binds inner = {0};
    if (!pattern || !weir_sparql_expect_mark(self, '{')) return NULL;
    pattern->inner =
        parse_group(self, &inner, kind == WEIR_PATTERN_OPTIONAL ? pattern : NULL, before);
    if (!pattern->inner || !weir_sparql_expect_mark(self, '}')) return NULL;
    if (kind == WEIR_PATTERN_OPTIONAL) {
        binds->possible = inner.possible;
    } else {
        pattern->variables.possible = weir_sparql_list(self, &inner.possible);
        pattern->variables.certain = weir_sparql_list(self, &inner.certain);
    }
    return pattern;
}

static bool at_other_than_triples(weir_sparql_parser *self)
{
    static const char *const keywords[] = {"OPTIONAL", "MINUS", "GRAPH",  "WINDOW",
                                           "SERVICE",  "BIND",  "VALUES", "FILTER"};
    for (size_t i = 0; i < WEIR_COUNT(keywords); i++) {
        if (weir_sparql_at(self, keywords[i])) return true;
    }
    return weir_scan_peek(&self->base.in) == '{';
}

static weir_pattern *parse_part(weir_sparql_parser *self, const weir_binds *before,
                                weir_binds *binds)
{
    weir_scanner *in = &self->base.in;
    if (weir_sparql_take(self, "OPTIONAL")) {
        return parse_optional_or_minus(self, WEIR_PATTERN_OPTIONAL, before, binds);
    }
    if (weir_sparql_take(self, "MINUS")) {
        return parse_optional_or_minus(self, WEIR_PATTERN_MINUS, before, binds);
    }
    if (weir_sparql_take(self, "GRAPH")) return parse_graph(self, binds, false);
    if (self->has_windows && weir_sparql_take(self, "WINDOW")) {
        return parse_graph(self, binds, true);
    }
    if (weir_sparql_take(self, "BIND")) return parse_bind(self, before, binds);
    if (weir_sparql_take(self, "VALUES")) return weir_sparql_values(self, binds);
    if (weir_scan_peek(in) == '{') return parse_union(self, binds);
    weir_scan_fail(in, in->at, "%s",
                   weir_sparql_at(self, "WINDOW")
                       ? "only a subscription's `query` can have a WINDOW"
                       : "weir does not call other endpoints, so it has no SERVICE");
    return NULL;
}

static bool add_other_than_triples(weir_sparql_parser *self, open_group *group)
{
    const unsigned block = self->block;
    if (weir_sparql_take(self, "FILTER")) {
        const bool is_good = parse_filter(self, group);
        self->block = block;
        return is_good;
    }
    weir_binds binds = {0};
    weir_pattern *part = parse_part(self, group->binds, &binds);
    if (!part) return false;
    if (part->kind >= WEIR_PATTERN_OPTIONAL) {
        weir_variable_set unsure = self->named;
        weir_set_subtract(&unsure, &group->binds->certain);
        weir_set_unite(&group->hidden, &unsure);
    }
    weir_set_unite(&group->binds->certain, &binds.certain);
    weir_set_unite(&group->binds->possible, &binds.possible);
    WEIR_ARENA_PUSH(self->base.in.arena, &group->pattern->group.parts, part);
    self->block = ++self->block_count;
    return true;
}

static bool parse_parts(weir_sparql_parser *self, open_group *group)
{
    weir_scanner *in = &self->base.in;
    bool may_have_triples = true;
    self->block = ++self->block_count;
    while (weir_scan_peek(in) != '}' && weir_scan_peek(in) != WEIR_END_OF_TEXT) {
        const bool is_other = at_other_than_triples(self);
        if (!is_other && !may_have_triples) return weir_scan_expected(in, "`.`, `;`, `,` or `}`");
        self->group = group->pattern;
        self->binds = group->binds;
        self->named = (weir_variable_set){0};
        if (!(is_other ? add_other_than_triples(self, group) : weir_sparql_triples(self))) {
            return false;
        }
        weir_set_unite(&group->named, &self->named);
        may_have_triples = weir_scan_take(in, '.') || is_other;
    }
    return true;
}

/* The filters of an OPTIONAL's group are the OPTIONAL's own, and see what comes `before` it too. */
static bool place_filters(weir_sparql_parser *self, open_group *group, weir_pattern *optional,
                          const weir_binds *before)
{
    weir_variable_set possible = group->binds->possible;
    if (optional) weir_set_unite(&possible, &before->possible);
    WEIR_EACH (each, &group->filters) {
        if (!check_scope(self, each->at, each->test.expression, possible)) return false;
        weir_variable_set needs = each->named;
        weir_set_intersect(&needs, &possible);
        each->test.needs = weir_sparql_list(self, &needs);
        WEIR_ARENA_PUSH(self->base.in.arena, &(optional ? optional : group->pattern)->group.tests,
                        each->test);
        weir_set_subtract(&each->named, &group->binds->certain);
        if (!optional) weir_set_unite(&group->hidden, &each->named);
    }
    return true;
}

static weir_pattern *parse_group(weir_sparql_parser *self, weir_binds *binds,
                                 weir_pattern *optional, const weir_binds *before)
{
    open_group group = {.pattern = weir_sparql_new_pattern(self, WEIR_PATTERN_GROUP),
                        .binds = binds};
    const weir_variable_set named_before = self->named;
    if (!group.pattern || !weir_sparql_descend(self)) return NULL;
    if (weir_sparql_take(self, "SELECT")) {
        weir_pattern *subquery = weir_sparql_subquery(self, binds);
        if (!subquery) return NULL;
        WEIR_ARENA_PUSH(self->base.in.arena, &group.pattern->group.parts, subquery);
        group.named = binds->possible;
    } else if (!parse_parts(self, &group) || !place_filters(self, &group, optional, before)) {
        return NULL;
    }
    group.pattern->group.hidden = weir_sparql_list(self, &group.hidden);
    self->named = named_before;
    weir_set_unite(&self->named, &group.named);
    self->depth--;
    return group.pattern;
}

weir_pattern *weir_sparql_group_body(weir_sparql_parser *self, weir_binds *binds)
{
    return parse_group(self, binds, NULL, NULL);
}

weir_pattern *weir_sparql_group(weir_sparql_parser *self, weir_binds *binds)
{
    weir_pattern *group =
        weir_sparql_expect_mark(self, '{') ? weir_sparql_group_body(self, binds) : NULL;
    return group && weir_sparql_expect_mark(self, '}') ? group : NULL;
}
