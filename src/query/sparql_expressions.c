/* The operands of a query's expressions: variables, IRIs, calls, aggregates and EXISTS. */
#include "query/functions.h"
#include "query/sparql_parser.h"

static weir_expression *parse_exists(weir_sparql_parser *self)
{
    const weir_variable_set named_before = self->named;
    weir_selection *aggregator = self->aggregator;
    const bool was_erratic = self->is_erratic;
    weir_pattern *exists = weir_sparql_new_pattern(self, WEIR_PATTERN_EXISTS);
    if (!exists) return NULL;
    self->named = (weir_variable_set){0};
    self->aggregator = NULL;
    self->exists_depth++;
    exists->inner = weir_sparql_group(self, &(weir_binds){0});
    exists->variables.possible = weir_sparql_list(self, &self->named);
    self->exists_depth--;
    self->aggregator = aggregator;
    self->is_erratic = was_erratic;
    weir_set_unite(&self->named, &named_before);
    weir_expression *test = weir_expression_new(&self->base, WEIR_EXPRESSION_EXISTS, 0);
    test->pattern = exists;
    return exists->inner ? test : NULL;
}

static bool parse_separator(weir_sparql_parser *self, weir_slice *separator)
{
    weir_scanner *in = &self->base.in;
    if (!weir_sparql_expect(self, "SEPARATOR") || !weir_sparql_expect_mark(self, '=')) return false;
    if (weir_scan_peek(in) != '"' && weir_scan_peek(in) != '\'') {
        return weir_scan_expected(in, "a string");
    }
    if (!weir_scan_string(in, separator)) return false;
    *separator = weir_arena_copy(in->arena, *separator);
    return true;
}

static weir_expression *parse_aggregate(weir_sparql_parser *self, const char *at,
                                        weir_aggregate_kind kind)
{
    weir_scanner *in = &self->base.in;
    weir_selection *selection = self->aggregator;
    if (!selection) {
        weir_scan_fail(
            in, at,
            "an aggregate can stand only in SELECT, HAVING or ORDER BY, and not within another");
        return NULL;
    }
    if (!weir_sparql_expect_mark(self, '(')) return NULL;
    weir_aggregate added = {kind, weir_sparql_take(self, "DISTINCT"), NULL, WEIR_SLICE(" "), 0};
    if (kind != WEIR_AGGREGATE_COUNT || !weir_scan_take(in, '*')) {
        self->aggregator = NULL;
        added.expression = weir_expression_parse(&self->base);
        self->aggregator = selection;
        if (!added.expression) return NULL;
    }
    if ((kind == WEIR_AGGREGATE_GROUP_CONCAT && weir_scan_take(in, ';') &&
         !parse_separator(self, &added.separator)) ||
        !weir_sparql_expect_mark(self, ')') ||
        !weir_sparql_variable_named(self, (weir_slice){0}, &added.variable)) {
        return NULL;
    }
    selection->is_grouped = true;
    WEIR_ARENA_PUSH(in->arena, &selection->aggregates, added);
    return weir_expression_new(&self->base, WEIR_EXPRESSION_SLOT, added.variable);
}

/* By SPARQL, a function that is not known is an error when it is called, and no sooner. */
static weir_expression *parse_unknown_call(weir_sparql_parser *self, weir_term iri)
{
    weir_expression *call = weir_expression_new(&self->base, WEIR_EXPRESSION_COALESCE, 0);
    self->query->unknown_function = iri;
    if (!weir_expression_parse_arguments(&self->base, call)) return NULL;
    call->arguments.count = 0;
    return call;
}

static weir_expression *parse_iri_or_call(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    const char *const start = in->at;
    const weir_term iri = weir_scan_iri(in);
    if (!iri || weir_scan_peek(in) != '(') return weir_expression_constant(&self->base, iri);
    return self->is_careful || weir_function_named(weir_node_text(iri))
               ? weir_expression_parse_call(&self->base, start, weir_node_text(iri))
               : parse_unknown_call(self, iri);
}

static weir_expression *parse_keyword(weir_sparql_parser *self)
{
    static const char *const aggregates[] = {"COUNT", "SUM",    "AVG",         "MIN",
                                             "MAX",   "SAMPLE", "GROUP_CONCAT"};
    weir_scanner *in = &self->base.in;
    const char *const start = in->at;
    for (size_t kind = 0; kind < WEIR_COUNT(aggregates); kind++) {
        if (weir_sparql_take(self, aggregates[kind])) {
            return parse_aggregate(self, start, (weir_aggregate_kind)kind);
        }
    }
    if (weir_sparql_take(self, "EXISTS")) return parse_exists(self);
    if (weir_sparql_take(self, "NOT")) {
        return weir_sparql_expect(self, "EXISTS")
                   ? weir_expression_not(&self->base, parse_exists(self))
                   : NULL;
    }
    const weir_slice name = weir_scan_peek_keyword(in);
    in->at += name.length;
    if (weir_scan_peek(in) != '(') {
        weir_scan_fail(in, start,
                       "`%.*s` is not a value; a variable starts with `?`, and a string has quotes",
                       WEIR_SHOW(name));
        return NULL;
    }
    weir_expression *call = weir_expression_parse_call(&self->base, start, name);
    self->is_erratic |= call && weir_function_is_erratic(call->function);
    return call;
}

weir_expression *weir_sparql_operand(weir_expression_parser *base)
{
    weir_sparql_parser *self = (weir_sparql_parser *)base;
    weir_variable variable;
    if (weir_sparql_at_variable(self)) {
        return weir_sparql_variable(self, &variable)
                   ? weir_expression_new(base, WEIR_EXPRESSION_SLOT, variable)
                   : NULL;
    }
    if (weir_sparql_at_iri(self)) return parse_iri_or_call(self);
    if (weir_scan_peek_keyword(&base->in).length && !weir_sparql_at(self, "true") &&
        !weir_sparql_at(self, "false")) {
        return parse_keyword(self);
    }
    return weir_expression_constant(base, weir_sparql_value(self, "a value, a variable or `(`"));
}

bool weir_sparql_at_constraint(weir_sparql_parser *self)
{
    static const char *const clauses[] = {"HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES"};
    for (size_t i = 0; i < WEIR_COUNT(clauses); i++) {
        if (weir_sparql_at(self, clauses[i])) return false;
    }
    return weir_sparql_at_iri(self) || weir_scan_peek(&self->base.in) == '(' ||
           weir_scan_peek_keyword(&self->base.in).length;
}

weir_expression *weir_sparql_constraint(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    if (weir_scan_take(in, '(')) {
        weir_expression *inner = weir_expression_parse(&self->base);
        return inner && weir_sparql_expect_mark(self, ')') ? inner : NULL;
    }
    const char *const start = in->at;
    if (weir_sparql_at_constraint(self)) {
        weir_expression *call = weir_sparql_operand(&self->base);
        if (!call || call->kind != WEIR_EXPRESSION_CONSTANT) return call;
    }
    in->at = start;
    weir_scan_expected(in, "an expression in brackets, or a call");
    return NULL;
}

weir_variable weir_sparql_find_outside(const weir_expression *expression,
                                       const weir_variable_set *set)
{
    if (expression->kind == WEIR_EXPRESSION_SLOT && !weir_set_has(set, expression->detail)) {
        return expression->detail;
    }
    WEIR_EACH (argument, &expression->arguments) {
        const weir_variable found = weir_sparql_find_outside(*argument, set);
        if (found != WEIR_NO_VARIABLE) return found;
    }
    return WEIR_NO_VARIABLE;
}
