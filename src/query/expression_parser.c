#include "query/expression_parser.h"

#include "base/text.h"
#include "query/functions.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "space/wkt.h"

enum { DEPTH_MAX = 64 };

weir_expression *weir_expression_new(weir_expression_parser *self, weir_expression_kind kind,
                                     unsigned detail)
{
    weir_expression *expression = WEIR_ARENA_NEW(self->in.arena, weir_expression);
    expression->kind = kind;
    expression->detail = detail;
    return expression;
}

weir_expression *weir_expression_with(weir_expression_parser *self, weir_expression *parent,
                                      weir_expression *argument)
{
    if (!parent || !argument) return NULL;
    WEIR_ARENA_PUSH(self->in.arena, &parent->arguments, argument);
    return parent;
}

weir_expression *weir_expression_binary(weir_expression_parser *self, weir_expression_kind kind,
                                        unsigned detail, weir_expression *left,
                                        weir_expression *right)
{
    return weir_expression_with(
        self, weir_expression_with(self, weir_expression_new(self, kind, detail), left), right);
}

weir_expression *weir_expression_constant(weir_expression_parser *self, weir_term term)
{
    if (!term) return NULL;
    weir_expression *expression = weir_expression_new(self, WEIR_EXPRESSION_CONSTANT, 0);
    expression->term = term;
    return expression;
}

bool weir_expression_deepen(weir_expression_parser *self)
{
    return ++self->depth <= DEPTH_MAX ||
           weir_scan_fail(&self->in, self->in.at, "an expression may nest %d levels deep",
                          DEPTH_MAX);
}

weir_expression *weir_expression_not(weir_expression_parser *self, weir_expression *operand)
{
    return weir_expression_with(self, weir_expression_new(self, WEIR_EXPRESSION_NOT, 0), operand);
}

bool weir_check_literal(weir_scanner *in, const char *at, weir_term literal)
{
    weir_error why;
    if (weir_term_is_wkt(literal) &&
        weir_wkt_read(in->arena, weir_node_text(literal), &(weir_wkt){0}, &why) != WEIR_OK) {
        return weir_scan_fail(in, at, "at character %u of this geometry: %s", why.position.column,
                              why.message);
    }
    return weir_value_is_well_formed(literal) ||
           weir_scan_fail(in, at, "\"%.*s\" is not a valid <%.*s>",
                          WEIR_SHOW(weir_node_text(literal)),
                          WEIR_SHOW(weir_term_datatype(literal)));
}

/* ---- Calls */

static bool take_keyword(weir_expression_parser *self, const char *keyword)
{
    weir_scan_peek(&self->in);
    if (!weir_slice_is_folded(weir_scan_peek_keyword(&self->in), keyword)) return false;
    self->in.at += strlen(keyword);
    return true;
}

weir_expression *weir_expression_parse_arguments(weir_expression_parser *self,
                                                 weir_expression *call)
{
    if (!weir_scan_take(&self->in, '(') && !weir_scan_expected(&self->in, "`(`")) return NULL;
    if (weir_scan_take(&self->in, ')')) return call;
    /* Only an extension can be called so, and weir has none. */
    if (self->is_standard && !call->function && call->kind == WEIR_EXPRESSION_COALESCE) {
        take_keyword(self, "distinct");
    }
    do {
        call = weir_expression_with(self, call, weir_expression_parse(self));
    } while (call && weir_scan_take(&self->in, ','));
    if (!call || weir_scan_take(&self->in, ')')) return call;
    weir_scan_expected(&self->in, "`,` or `)`");
    return NULL;
}

static bool is_string_or_absent(const weir_expression *call, size_t index)
{
    return index >= call->arguments.count ||
           weir_term_is(call->arguments.items[index]->term, WEIR_STRING);
}

static bool compile_regex(weir_expression_parser *self, const char *at, weir_expression *call)
{
    const size_t flags_at = call->function->flags_at;
    if (!flags_at || !is_string_or_absent(call, 1) || !is_string_or_absent(call, flags_at)) {
        return true;
    }
    const weir_slice pattern = weir_node_text(call->arguments.items[1]->term);
    const weir_slice flags = flags_at < call->arguments.count
                                 ? weir_node_text(call->arguments.items[flags_at]->term)
                                 : (weir_slice){0};
    call->regex = weir_regex_compile(self->in.arena, pattern, flags, false, self->in.error);
    if (!call->regex) self->in.error->position = weir_scanner_position(&self->in, at);
    return call->regex != NULL;
}

static bool check_call(weir_expression_parser *self, const char *at, weir_expression *call)
{
    const weir_function *function = call->function;
    const size_t count = call->arguments.count;
    if (count < function->least || count > function->most) {
        return weir_scan_fail(&self->in, at, "%s takes %s%u argument%s, not %zu", function->name,
                              function->least == function->most ? ""
                              : count < function->least         ? "at least "
                                                                : "at most ",
                              count < function->least ? function->least : function->most,
                              function->most == 1 ? "" : "s", count);
    }
    if (call->kind == WEIR_EXPRESSION_BOUND &&
        call->arguments.items[0]->kind != WEIR_EXPRESSION_SLOT) {
        return weir_scan_fail(&self->in, at, "BOUND takes a %s",
                              self->is_standard ? "variable" : "path");
    }
    if (strcmp(function->name, "STRDT") == 0 && call->arguments.items[1]->term) {
        call->arguments.items[1] = weir_expression_constant(self, call->arguments.items[1]->term);
    }
    const char *fault = weir_geo_call_fault(self->in.arena, call);
    return fault ? weir_scan_fail(&self->in, at, "%s", fault) : compile_regex(self, at, call);
}

weir_expression *weir_expression_parse_call(weir_expression_parser *self, const char *at,
                                            weir_slice name)
{
    const weir_function *function = weir_function_named(name);
    if (!function) {
        weir_suggestion suggestion = {.typed = name};
        weir_functions_offer(&suggestion);
        weir_scan_fail(&self->in, at, "weir has no function `%.*s`%s", WEIR_SHOW(name),
                       weir_suggestion_phrase(&suggestion));
        return NULL;
    }
    weir_expression *call = weir_expression_new(
        self, function->apply ? WEIR_EXPRESSION_CALL : (weir_expression_kind)function->detail, 0);
    call->function = function;
    return weir_expression_parse_arguments(self, call) && check_call(self, at, call) ? call : NULL;
}

/* ---- Operators, from the tightest to the loosest */

static weir_expression *parse_primary(weir_expression_parser *self)
{
    weir_scanner *in = &self->in;
    if (!weir_scan_take(in, '(')) return self->parse_operand(self);
    weir_expression *inner = weir_expression_parse(self);
    return inner && weir_scan_expect(in, ')', "`)`") ? inner : NULL;
}

static weir_expression *parse_unary(weir_expression_parser *self)
{
    const int mark = weir_scan_peek(&self->in);
    if (!weir_is_one_of(mark, "!+-") || weir_scan_at_number(&self->in)) return parse_primary(self);
    self->in.at++;
    weir_expression *operand = weir_expression_deepen(self) ? parse_unary(self) : NULL;
    if (mark == '!') return weir_expression_not(self, operand);
    return weir_expression_binary(
        self, WEIR_EXPRESSION_ARITHMETIC, WEIR_MULTIPLY, operand,
        weir_expression_constant(self, weir_term_integer(mark == '-' ? -1 : 1)));
}

static weir_expression *parse_arithmetic(weir_expression_parser *self, bool additive)
{
    weir_expression *left = additive ? parse_arithmetic(self, false) : parse_unary(self);
    while (left && weir_is_one_of(weir_scan_peek(&self->in), additive ? "+-" : "*/")) {
        const char mark = *self->in.at++;
        const weir_operation operation = additive ? (mark == '+' ? WEIR_ADD : WEIR_SUBTRACT)
                                                  : (mark == '*' ? WEIR_MULTIPLY : WEIR_DIVIDE);
        if (!weir_expression_deepen(self)) return NULL;
        left = weir_expression_binary(self, WEIR_EXPRESSION_ARITHMETIC, operation, left,
                                      additive ? parse_arithmetic(self, false) : parse_unary(self));
    }
    return left;
}

/* `a IN (b, c)` is `a = b || a = c`. */
static weir_expression *parse_membership(weir_expression_parser *self, weir_expression *left)
{
    weir_expression *any =
        weir_expression_parse_arguments(self, weir_expression_new(self, WEIR_EXPRESSION_OR, 0));
    if (!any) return NULL;
    WEIR_EACH (member, &any->arguments) {
        *member =
            weir_expression_binary(self, WEIR_EXPRESSION_COMPARE, WEIR_IF_EQUAL, left, *member);
    }
    return any;
}

/* SPARQL takes the longest token, which in `?a<?b&&?c>?d` is an IRI. */
static bool check_not_at_iri(weir_expression_parser *self)
{
    weir_scanner *in = &self->in;
    if (!self->is_standard || weir_scan_peek(in) != '<') return true;
    const size_t length = weir_iri_allowed_length(weir_slice_between(in->at + 1, in->end));
    return weir_scan_byte(in, (ptrdiff_t)length + 1) != '>' ||
           weir_scan_fail(in, in->at,
                          "expected an operator, found an IRI; to compare, put a space after `<`");
}

static weir_expression *parse_comparison(weir_expression_parser *self)
{
    static const struct {
        const char *mark;
        unsigned outcomes;
    } comparisons[] = {
        {"<=", WEIR_IF_LESS | WEIR_IF_EQUAL},
        {">=", WEIR_IF_GREATER | WEIR_IF_EQUAL},
        {"!=", WEIR_IF_LESS | WEIR_IF_GREATER | WEIR_IF_DIFFERENT},
        {"==", WEIR_IF_EQUAL},
        {"=", WEIR_IF_EQUAL},
        {"<", WEIR_IF_LESS},
        {">", WEIR_IF_GREATER},
    };
    weir_expression *left = parse_arithmetic(self, true);
    if (!left || !check_not_at_iri(self)) return NULL;
    for (size_t i = 0; i < WEIR_COUNT(comparisons); i++) {
        if (self->is_standard && strcmp(comparisons[i].mark, "==") == 0) continue;
        if (!weir_scan_take_text(&self->in, comparisons[i].mark)) continue;
        return weir_expression_binary(self, WEIR_EXPRESSION_COMPARE, comparisons[i].outcomes, left,
                                      parse_arithmetic(self, true));
    }
    if (take_keyword(self, "in")) return parse_membership(self, left);
    if (!take_keyword(self, "not")) return left;
    if (!take_keyword(self, "in") && !weir_scan_expected(&self->in, "`IN`")) return NULL;
    return weir_expression_not(self, parse_membership(self, left));
}

static weir_expression *parse_connective(weir_expression_parser *self, weir_expression_kind kind)
{
    const bool is_or = kind == WEIR_EXPRESSION_OR;
    const unsigned depth = self->depth;
    weir_expression *list = weir_expression_new(self, kind, 0);
    do {
        list = weir_expression_with(self, list,
                                    is_or ? parse_connective(self, WEIR_EXPRESSION_AND)
                                          : parse_comparison(self));
        self->depth = depth;
    } while (list && weir_scan_take_text(&self->in, is_or ? "||" : "&&"));
    return list && list->arguments.count == 1 ? list->arguments.items[0] : list;
}

weir_expression *weir_expression_parse(weir_expression_parser *self)
{
    weir_expression *expression =
        weir_expression_deepen(self) ? parse_connective(self, WEIR_EXPRESSION_OR) : NULL;
    self->depth--;
    return expression;
}
