#include "query/condition.h"

#include "base/text.h"
#include "query/functions.h"
#include "rdf/value.h"

enum { DEPTH_MAX = 64, SLOTS_MAX = 256 };

typedef struct {
    weir_scanner in;
    weir_condition *condition;
    unsigned depth; /* Of the tree so far, which a chain of operators deepens as brackets do. */
} parser;

/* Each parse function gives NULL after an error, and these pass that on. */

static weir_expression *node(parser *self, weir_expression_kind kind, unsigned detail)
{
    weir_expression *expression = WEIR_ARENA_NEW(self->in.arena, weir_expression);
    expression->kind = kind;
    expression->detail = detail;
    return expression;
}

static weir_expression *with(parser *self, weir_expression *parent, weir_expression *argument)
{
    if (!parent || !argument) return NULL;
    WEIR_ARENA_PUSH(self->in.arena, &parent->arguments, argument);
    return parent;
}

static weir_expression *binary(parser *self, weir_expression_kind kind, unsigned detail,
                               weir_expression *left, weir_expression *right)
{
    return with(self, with(self, node(self, kind, detail), left), right);
}

static weir_expression *constant(parser *self, weir_term term)
{
    if (!term) return NULL;
    weir_expression *expression = node(self, WEIR_EXPRESSION_CONSTANT, 0);
    expression->term = term;
    return expression;
}

static bool deepen(parser *self)
{
    return ++self->depth <= DEPTH_MAX ||
           weir_scan_fail(&self->in, self->in.at, "an expression may nest %d levels deep",
                          DEPTH_MAX);
}

static weir_expression *parse_expression(parser *self);

/* ---- Paths */

static weir_expression *slot_for(parser *self, const weir_path *path)
{
    if (!path) return NULL;
    weir_buffer identity = {.arena = self->in.arena};
    weir_put_path(&identity, path);
    const weir_slot slot = {weir_buffer_slice(&identity), path};
    weir_condition *condition = self->condition;
    unsigned index = 0;
    while (index < condition->slots.count &&
           !weir_slice_equal(condition->slots.items[index].identity, slot.identity)) {
        index++;
    }
    if (index == SLOTS_MAX) {
        weir_scan_fail(&self->in, self->in.at, "an expression may use %d paths", SLOTS_MAX);
        return NULL;
    }
    if (index == condition->slots.count) WEIR_ARENA_PUSH(self->in.arena, &condition->slots, slot);
    return node(self, WEIR_EXPRESSION_SLOT, index);
}

/* `a/b` may be a path or a division. No event can suit both readings, so both are kept. */
static weir_expression *parse_quotient(parser *self, const char *start, const char *end)
{
    self->in.at = start;
    weir_expression *quotient = slot_for(self, weir_path_scan(&self->in, true));
    while (quotient && self->in.at < end && deepen(self)) {
        self->in.at++;
        quotient = binary(self, WEIR_EXPRESSION_ARITHMETIC, WEIR_DIVIDE, quotient,
                          slot_for(self, weir_path_scan(&self->in, true)));
    }
    return self->depth <= DEPTH_MAX ? quotient : NULL;
}

static weir_expression *parse_path(parser *self)
{
    const char *const start = self->in.at;
    const bool is_iri = *start == '<' || weir_scan_at_prefixed_name(&self->in);
    const bool is_divisor = start > self->in.start && start[-1] == '/';
    const weir_path *path = weir_path_scan(&self->in, true);
    const char *const first_end = self->in.at;
    if (path && !is_divisor && weir_scan_byte(&self->in, 0) == '/') {
        self->in.at = start;
        path = weir_path_scan(&self->in, false);
    }
    weir_expression *slot = slot_for(self, path);
    if (!slot || !path) return NULL;
    if (is_iri) slot->term = path->predicate;
    return self->in.at > first_end ? with(self, slot, parse_quotient(self, start, self->in.at))
                                   : slot;
}

/* ---- Calls */

static weir_expression *parse_arguments(parser *self, weir_expression *call)
{
    if (!weir_scan_take(&self->in, '(') && !weir_scan_expected(&self->in, "`(`")) return NULL;
    if (weir_scan_take(&self->in, ')')) return call;
    do {
        call = with(self, call, parse_expression(self));
    } while (call && weir_scan_take(&self->in, ','));
    if (!call || weir_scan_take(&self->in, ')')) return call;
    weir_scan_expected(&self->in, "`,` or `)`");
    return NULL;
}

/* The calls that do not simply take the values of their arguments. The detail is their kind. */
static const weir_function special_forms[] = {
    {"BOUND", 1, 1, NULL, WEIR_EXPRESSION_BOUND, 0},
    {"IF", 3, 3, NULL, WEIR_EXPRESSION_IF, 0},
    {"COALESCE", 0, UINT8_MAX, NULL, WEIR_EXPRESSION_COALESCE, 0},
    {"sameTerm", 2, 2, NULL, WEIR_EXPRESSION_SAME_TERM, 0},
    {0},
};

static const weir_function *find_function(parser *self, const char *at, weir_slice name)
{
    const weir_function *const tables[] = {special_forms, weir_value_functions,
                                           weir_string_functions};
    weir_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        for (const weir_function *function = tables[i]; function->name; function++) {
            if (weir_slice_is_folded(name, function->name)) return function;
            weir_suggestion_offer(&suggestion, weir_slice_of(function->name));
        }
    }
    weir_scan_fail(&self->in, at, "`if` has no function `%.*s`%s", WEIR_SHOW(name),
                   weir_suggestion_phrase(&suggestion));
    return NULL;
}

static bool is_string_or_absent(const weir_expression *call, size_t index)
{
    return index >= call->arguments.count ||
           weir_term_is(call->arguments.items[index]->term, WEIR_STRING);
}

static bool compile_regex(parser *self, const char *at, weir_expression *call)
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

static bool check_call(parser *self, const char *at, weir_expression *call)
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
        return weir_scan_fail(&self->in, at, "BOUND takes a path");
    }
    if (strcmp(function->name, "STRDT") == 0 && call->arguments.items[1]->term) {
        call->arguments.items[1] = constant(self, call->arguments.items[1]->term);
    }
    return compile_regex(self, at, call);
}

static weir_expression *parse_call(parser *self, const char *at, weir_slice name)
{
    const weir_function *function = find_function(self, at, name);
    if (!function) return NULL;
    weir_expression *call = node(
        self, function->apply ? WEIR_EXPRESSION_CALL : (weir_expression_kind)function->detail, 0);
    call->function = function;
    return parse_arguments(self, call) && check_call(self, at, call) ? call : NULL;
}

/* ---- Operands and operators, from the tightest to the loosest */

static weir_expression *parse_named(parser *self)
{
    weir_scanner *in = &self->in;
    const char *const start = in->at;
    weir_slice name = weir_scan_peek_word(in);
    if (*start == '<' || weir_scan_at_prefixed_name(in)) {
        const weir_term iri = weir_scan_iri(in);
        if (!iri) return NULL;
        name = weir_node_text(iri);
    } else {
        in->at += name.length;
    }
    const bool is_alone = weir_scan_byte(in, 0) != '.';
    if (name.length && weir_scan_peek(in) == '(') return parse_call(self, start, name);
    if (is_alone && (weir_slice_is_folded(name, "true") || weir_slice_is_folded(name, "false"))) {
        return constant(self, weir_term_boolean(name.length == 4));
    }
    in->at = start;
    if (!is_alone || !weir_slice_is(name, "null")) return parse_path(self);
    weir_scan_fail(in, start, "there is no `null`; write BOUND(path) or !BOUND(path)");
    return NULL;
}

static weir_expression *parse_literal(parser *self)
{
    const char *const start = self->in.at;
    const weir_term literal = weir_scan_literal(&self->in);
    if (!literal || weir_value_is_well_formed(literal)) return constant(self, literal);
    weir_scan_fail(&self->in, start, "\"%.*s\" is not a valid <%.*s>",
                   WEIR_SHOW(weir_node_text(literal)), WEIR_SHOW(weir_term_datatype(literal)));
    return NULL;
}

static weir_expression *parse_primary(parser *self)
{
    weir_scanner *in = &self->in;
    const int next = weir_scan_peek(in);
    if (next == '"' || next == '\'') return parse_literal(self);
    if (weir_scan_at_number(in)) return constant(self, weir_scan_number(in));
    if (weir_scan_take(in, '(')) {
        weir_expression *inner = parse_expression(self);
        return inner && (weir_scan_take(in, ')') || weir_scan_expected(in, "`)`")) ? inner : NULL;
    }
    if (weir_scan_peek_word(in).length || weir_is_one_of(next, "<:`@^")) return parse_named(self);
    weir_scan_expected(in, next == '?' || next == '$'
                               ? "a path without `?` or `$`, since `if` has no variables"
                               : "a value, a path or `(`");
    return NULL;
}

static weir_expression *parse_unary(parser *self)
{
    const int mark = weir_scan_peek(&self->in);
    if (!weir_is_one_of(mark, "!+-") || weir_scan_at_number(&self->in)) return parse_primary(self);
    self->in.at++;
    weir_expression *operand = deepen(self) ? parse_unary(self) : NULL;
    if (mark == '!') return with(self, node(self, WEIR_EXPRESSION_NOT, 0), operand);
    return binary(self, WEIR_EXPRESSION_ARITHMETIC, WEIR_MULTIPLY, operand,
                  constant(self, weir_term_integer(mark == '-' ? -1 : 1)));
}

static weir_expression *parse_arithmetic(parser *self, bool additive)
{
    weir_expression *left = additive ? parse_arithmetic(self, false) : parse_unary(self);
    while (left && weir_is_one_of(weir_scan_peek(&self->in), additive ? "+-" : "*/")) {
        const char mark = *self->in.at++;
        const weir_operation operation = additive ? (mark == '+' ? WEIR_ADD : WEIR_SUBTRACT)
                                                  : (mark == '*' ? WEIR_MULTIPLY : WEIR_DIVIDE);
        if (!deepen(self)) return NULL;
        left = binary(self, WEIR_EXPRESSION_ARITHMETIC, operation, left,
                      additive ? parse_arithmetic(self, false) : parse_unary(self));
    }
    return left;
}

static bool take_keyword(parser *self, const char *keyword)
{
    weir_scan_peek(&self->in);
    if (!weir_slice_is_folded(weir_scan_peek_word(&self->in), keyword)) return false;
    self->in.at += strlen(keyword);
    return true;
}

/* `a IN (b, c)` is `a = b || a = c`. */
static weir_expression *parse_membership(parser *self, weir_expression *left)
{
    weir_expression *any = parse_arguments(self, node(self, WEIR_EXPRESSION_OR, 0));
    if (!any) return NULL;
    WEIR_EACH (member, &any->arguments) {
        *member = binary(self, WEIR_EXPRESSION_COMPARE, WEIR_IF_EQUAL, left, *member);
    }
    return any;
}

static weir_expression *parse_comparison(parser *self)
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
    if (!left) return NULL;
    for (size_t i = 0; i < WEIR_COUNT(comparisons); i++) {
        if (!weir_scan_take_text(&self->in, comparisons[i].mark)) continue;
        return binary(self, WEIR_EXPRESSION_COMPARE, comparisons[i].outcomes, left,
                      parse_arithmetic(self, true));
    }
    if (take_keyword(self, "in")) return parse_membership(self, left);
    if (!take_keyword(self, "not")) return left;
    if (!take_keyword(self, "in") && !weir_scan_expected(&self->in, "`IN`")) return NULL;
    return with(self, node(self, WEIR_EXPRESSION_NOT, 0), parse_membership(self, left));
}

static weir_expression *parse_connective(parser *self, weir_expression_kind kind)
{
    const bool is_or = kind == WEIR_EXPRESSION_OR;
    const unsigned depth = self->depth;
    weir_expression *list = node(self, kind, 0);
    do {
        list = with(self, list,
                    is_or ? parse_connective(self, WEIR_EXPRESSION_AND) : parse_comparison(self));
        self->depth = depth;
    } while (list && weir_scan_take_text(&self->in, is_or ? "||" : "&&"));
    return list && list->arguments.count == 1 ? list->arguments.items[0] : list;
}

static weir_expression *parse_expression(parser *self)
{
    weir_expression *expression = deepen(self) ? parse_connective(self, WEIR_EXPRESSION_OR) : NULL;
    self->depth--;
    return expression;
}

weir_status weir_condition_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                                 weir_condition *condition, weir_error *error)
{
    parser self = {.in = {.arena = arena, .prefixes = prefixes, .error = error},
                   .condition = condition};
    *condition = (weir_condition){0};
    if (!weir_scanner_start(&self.in, text, (weir_position){1, 1})) return error->status;
    condition->expression = parse_expression(&self);
    if (!condition->expression) return error->status;
    if (weir_scan_peek(&self.in) == WEIR_END_OF_TEXT) {
        const weir_term lone = condition->expression->kind == WEIR_EXPRESSION_CONSTANT
                                   ? condition->expression->term
                                   : WEIR_NO_TERM;
        if (!lone || weir_term_family(lone) == WEIR_FAMILY_BOOLEAN) return WEIR_OK;
        weir_scan_fail(&self.in, self.in.start,
                       "this is a value, not a condition; check its quotes");
        return error->status;
    }
    weir_scan_expected(&self.in, "an operator such as `&&` or `||`, or the end");
    return error->status;
}
