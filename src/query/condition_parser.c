#include "query/condition.h"

#include "base/text.h"
#include "query/expression_parser.h"
#include "rdf/number.h"

enum { SLOTS_MAX = 256 };

typedef struct {
    weir_expression_parser base; /* First, so that its callback leads back here. */
    weir_condition *condition;
} condition_parser;

static weir_expression *slot_for(weir_expression_parser *self, const weir_path *path)
{
    if (!path) return NULL;
    weir_buffer identity = {0};
    weir_put_path(&identity, path);
    weir_condition *condition = ((condition_parser *)self)->condition;
    unsigned index = 0;
    while (
        index < condition->slots.count &&
        !weir_slice_equal(condition->slots.items[index].identity, weir_buffer_slice(&identity))) {
        index++;
    }
    if (index == condition->slots.count) {
        const weir_slice kept = weir_arena_copy(self->in.arena, weir_buffer_slice(&identity));
        WEIR_ARENA_PUSH(self->in.arena, &condition->slots,
                        (weir_slot){.identity = kept, .path = path});
    }
    weir_buffer_free(&identity);
    if (index < SLOTS_MAX) return weir_expression_new(self, WEIR_EXPRESSION_SLOT, index);
    weir_scan_fail(&self->in, self->in.at, "an expression may use %d paths", SLOTS_MAX);
    return NULL;
}

/* `a/b` may be a path or a division. No event can suit both readings, so both are kept. */
static weir_expression *parse_quotient(weir_expression_parser *self, const char *start,
                                       const char *end)
{
    self->in.at = start;
    weir_expression *quotient = slot_for(self, weir_path_scan(&self->in, true));
    while (quotient && self->in.at < end) {
        if (!weir_expression_deepen(self)) return NULL;
        self->in.at++;
        quotient = weir_expression_binary(self, WEIR_EXPRESSION_ARITHMETIC, WEIR_DIVIDE, quotient,
                                          slot_for(self, weir_path_scan(&self->in, true)));
    }
    return quotient;
}

static weir_expression *parse_path(weir_expression_parser *self)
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
    return self->in.at > first_end
               ? weir_expression_with(self, slot, parse_quotient(self, start, self->in.at))
               : slot;
}

static weir_expression *parse_named(weir_expression_parser *self)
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
    if (name.length && weir_scan_peek(in) == '(') {
        return weir_expression_parse_call(self, start, name);
    }
    if (is_alone && (weir_slice_is_folded(name, "true") || weir_slice_is_folded(name, "false"))) {
        return weir_expression_constant(self, weir_term_boolean(name.length == 4));
    }
    in->at = start;
    if (!is_alone || !weir_slice_is(name, "null")) return parse_path(self);
    weir_scan_fail(in, start, "there is no `null`; write BOUND(path) or !BOUND(path)");
    return NULL;
}

static weir_expression *parse_operand(weir_expression_parser *self)
{
    weir_scanner *in = &self->in;
    const int next = weir_scan_peek(in);
    const char *const start = in->at;
    if (next == '"' || next == '\'') {
        const weir_term literal = weir_scan_literal(in);
        return literal && weir_check_literal(in, start, literal)
                   ? weir_expression_constant(self, literal)
                   : NULL;
    }
    if (weir_scan_at_number(in)) return weir_expression_constant(self, weir_scan_number(in));
    if (weir_scan_peek_word(in).length || weir_is_one_of(next, "<:`@^")) return parse_named(self);
    weir_scan_expected(in, next == '?' || next == '$'
                               ? "a path without `?` or `$`, since `if` has no variables"
                               : "a value, a path or `(`");
    return NULL;
}

weir_status weir_condition_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                                 weir_condition *condition, weir_error *error)
{
    condition_parser self = {{.in = {.arena = arena, .prefixes = prefixes, .error = error},
                              .parse_operand = parse_operand},
                             condition};
    weir_scanner *in = &self.base.in;
    /* Most have one path, and there may be a million of them. */
    *condition = (weir_condition){.slots = {weir_arena_allocate(arena, sizeof(weir_slot)), 0, 1}};
    if (!weir_scanner_start(in, text, (weir_position){1, 1})) return error->status;
    condition->expression = weir_expression_parse(&self.base);
    if (!condition->expression) return error->status;
    if (weir_scan_peek(in) == WEIR_END_OF_TEXT) {
        const weir_term lone = condition->expression->kind == WEIR_EXPRESSION_CONSTANT
                                   ? condition->expression->term
                                   : WEIR_NO_TERM;
        if (!lone || weir_term_family(lone) == WEIR_FAMILY_BOOLEAN) return WEIR_OK;
        weir_scan_fail(in, in->start, "this is a value, not a condition; check its quotes");
        return error->status;
    }
    weir_scan_expected(in, "an operator such as `&&` or `||`, or the end");
    return error->status;
}
