#include "query/n3_rules.h"

#include <inttypes.h>

#include "base/text.h"
#include "query/n3_builtins.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "syntax/n3_parser.h"

typedef enum { BODY, HEAD, FACT } side;

typedef struct {
    weir_arena *arena;
    weir_error *error;
    weir_graph quads;
    weir_positions positions;
    weir_graph_index by_formula, by_cell;
    bool *is_argument; /* By quad: it is part of a list that a builtin takes. */
    weir_digest salt;  /* Sets the blank nodes of facts apart from other texts'. */
    weir_rule rule;
} translator;

static weir_position position_of(const translator *self, const weir_quad *quad)
{
    return self->positions.items[quad - self->quads.items];
}

#define FAIL(self, quad, ...)                                                                      \
    weir_fail_at((self)->error, position_of(self, quad), WEIR_BAD_INPUT, __VA_ARGS__)

#define EACH_IN_FORMULA(quad, self, formula)                                                       \
    for (const weir_quad *quad =                                                                   \
             weir_graph_first(&(self)->by_formula, (weir_quad){.graph = (formula)});               \
         quad; quad = weir_graph_next(&(self)->by_formula, quad))

static weir_status check_room(const translator *self, const weir_quad *at, size_t count,
                              const char *what)
{
    return count < WEIR_RULE_PARTS_MAX
               ? WEIR_OK
               : FAIL(self, at, "a rule may have %d %s; split it", WEIR_RULE_PARTS_MAX, what);
}

/* ---- Terms */

static weir_status variable_named(translator *self, const weir_quad *at, weir_slice name,
                                  bool may_be_new, weir_operand *operand)
{
    weir_slices *names = &self->rule.variables;
    *operand = (weir_operand){.variable = (unsigned)weir_slices_find(names, name)};
    if (operand->variable < names->count) return WEIR_OK;
    if (!may_be_new) {
        return FAIL(self, at, "?%.*s has no value here; for a new node, write [] or _:label",
                    WEIR_SHOW(name));
    }
    WEIR_TRY(check_room(self, at, names->count, "variables"));
    WEIR_ARENA_PUSH(self->arena, names, name);
    return WEIR_OK;
}

/* A blank node matches anything in a body, and is a new one in a head. */
static weir_status operand_of(translator *self, const weir_quad *at, weir_term term, side where,
                              weir_operand *operand)
{
    *operand = (weir_operand){.constant = term};
    if (weir_n3_is_formula(term)) {
        return FAIL(self, at,
                    "a formula can stand only on either side of `=>`, or after log:includes or "
                    "log:notIncludes");
    }
    if (weir_n3_is_variable(term)) {
        return variable_named(self, at, weir_node_text(term), where == BODY, operand);
    }
    if (weir_term_is_literal(term) && !weir_value_is_well_formed(term)) {
        return FAIL(self, at, "\"%.*s\" is not a valid <%.*s>", WEIR_SHOW(weir_node_text(term)),
                    WEIR_SHOW(weir_term_datatype(term)));
    }
    if (!weir_term_is(term, WEIR_BLANK)) return WEIR_OK;
    const weir_slice label = weir_node_text(term);
    if (where != FACT) {
        return variable_named(
            self, at,
            weir_arena_format(self->arena, "(%d _:%.*s)", where, (int)label.length, label.data),
            true, operand);
    }
    operand->constant =
        weir_term_joined(self->arena, WEIR_BLANK,
                         weir_arena_format(self->arena, "r%016" PRIx64, self->salt.low), label);
    return WEIR_OK;
}

/* Also one of another reasoner's, or with a slip in its scheme, which as data would never match. */
static bool is_builtin(weir_term predicate)
{
    if (!weir_term_is(predicate, WEIR_IRI)) return false;
    weir_slice rest = weir_node_text(predicate);
    weir_slice_split(&rest, ':');
    return weir_slice_starts_with(rest, WEIR_SLICE("//www.w3.org/2000/10/swap/")) ||
           weir_slice_starts_with(
               rest, WEIR_SLICE("//eulersharp.sourceforge.net/2003/03swap/log-rules#"));
}

static weir_status pattern_of(translator *self, const weir_quad *quad, side where,
                              weir_rule_pattern *pattern)
{
    if (is_builtin(quad->predicate)) {
        return FAIL(self, quad, "a builtin belongs before the `=>`, outside any inner formula");
    }
    for (size_t place = 0; place < 3; place++) {
        WEIR_TRY(operand_of(self, quad, quad->at[place], where, &pattern->at[place]));
    }
    return WEIR_OK;
}

static weir_status add_pattern(translator *self, const weir_quad *quad, side where)
{
    weir_rule_patterns *patterns = where == BODY ? &self->rule.patterns : &self->rule.heads;
    weir_rule_pattern pattern;
    WEIR_TRY(check_room(self, quad, patterns->count, "triples on each side"));
    WEIR_TRY(pattern_of(self, quad, where, &pattern));
    WEIR_ARENA_PUSH(self->arena, patterns, pattern);
    return WEIR_OK;
}

/* ---- Builtins */

static weir_status add_argument(translator *self, const weir_quad *at, weir_term term,
                                weir_call *call)
{
    weir_operand operand;
    if (weir_blank_is_fresh(term) &&
        weir_graph_first(&self->by_cell,
                         (weir_quad){{term, weir_vocabulary->first, 0, at->graph}})) {
        return FAIL(self, at, "this builtin takes single values here, not a list");
    }
    WEIR_TRY(check_room(self, at, call->arguments.count, "arguments in a call"));
    WEIR_TRY(operand_of(self, at, term, BODY, &operand));
    WEIR_ARENA_PUSH(self->arena, &call->arguments, operand);
    return WEIR_OK;
}

static const weir_quad *take_link(translator *self, weir_term formula, weir_term cell,
                                  weir_term predicate)
{
    const weir_quad *link =
        weir_blank_is_fresh(cell)
            ? weir_graph_first(&self->by_cell, (weir_quad){{cell, predicate, 0, formula}})
            : NULL;
    if (link) self->is_argument[link - self->quads.items] = true;
    return link;
}

static weir_status add_subject_arguments(translator *self, const weir_quad *quad,
                                         const weir_n3_builtin *builtin, weir_call *call)
{
    if (builtin->most == 1) return add_argument(self, quad, quad->subject, call);
    weir_term cell = quad->subject;
    for (const weir_quad *first, *rest;
         (first = take_link(self, quad->graph, cell, weir_vocabulary->first)) &&
         (rest = take_link(self, quad->graph, cell, weir_vocabulary->rest));
         cell = rest->object) {
        WEIR_TRY(add_argument(self, quad, first->object, call));
    }
    const size_t count = call->arguments.count;
    if (weir_term_equal(cell, weir_vocabulary->nil) && count >= builtin->least &&
        count <= builtin->most) {
        return WEIR_OK;
    }
    return FAIL(self, quad, "the subject of %s must be a list of %u%s terms, written out in (...)",
                builtin->builtin.name, builtin->least,
                builtin->most > builtin->least ? " or more" : "");
}

/* The engine's calls take two numbers, so a longer list goes by way of variables of its own. */
static weir_status add_calls(translator *self, const weir_quad *quad, weir_call call)
{
    const weir_builtin_kind kind = call.builtin->kind;
    while ((kind == WEIR_BUILTIN_ARITHMETIC || kind == WEIR_BUILTIN_EXTREME) &&
           call.arguments.count > 3) {
        weir_call first = call;
        first.arguments.items =
            weir_arena_duplicate(self->arena, call.arguments.items, 3 * sizeof(weir_operand));
        first.arguments.count = first.arguments.capacity = 3;
        WEIR_TRY(variable_named(self, quad,
                                weir_arena_format(self->arena, "(%zu)", self->rule.variables.count),
                                true, &first.arguments.items[2]));
        WEIR_ARENA_PUSH(self->arena, &self->rule.calls, first);
        *++call.arguments.items = first.arguments.items[2];
        call.arguments.capacity = --call.arguments.count;
    }
    WEIR_TRY(check_room(self, quad, self->rule.calls.count, "builtin calls"));
    WEIR_ARENA_PUSH(self->arena, &self->rule.calls, call);
    return WEIR_OK;
}

/* The one graph that a rule can ask about is its window with the knowledge. */
static weir_status add_inclusion(translator *self, const weir_quad *quad,
                                 const weir_builtin *builtin)
{
    if (!weir_n3_is_formula(quad->object) ||
        !(weir_n3_is_variable(quad->subject) || weir_term_is(quad->subject, WEIR_BLANK))) {
        return FAIL(self, quad, "write `[] %s { ... }`: it asks about the window and the knowledge",
                    builtin->name);
    }
    const weir_quad *first =
        weir_graph_first(&self->by_formula, (weir_quad){.graph = quad->object});
    if (builtin->negated) { /* The opposite of noValue: log:includes. */
        EACH_IN_FORMULA (inner, self, quad->object) WEIR_TRY(add_pattern(self, inner, BODY));
        return WEIR_OK;
    }
    if (!first || weir_graph_next(&self->by_formula, first)) {
        return FAIL(
            self, quad,
            "log:notIncludes takes one triple; derive one from the others in a rule of its own");
    }
    weir_rule_pattern pattern;
    WEIR_TRY(pattern_of(self, first, BODY, &pattern));
    weir_call call = {.builtin = builtin, .position = position_of(self, quad)};
    for (size_t place = 0; place < 3; place++) {
        WEIR_ARENA_PUSH(self->arena, &call.arguments, pattern.at[place]);
    }
    return add_calls(self, quad, call);
}

static weir_status add_builtin(translator *self, const weir_quad *quad)
{
    weir_call call = {.position = position_of(self, quad)};
    const weir_n3_builtin *builtin =
        weir_n3_builtin_find(weir_node_text(quad->predicate), self->error);
    if (!builtin) {
        self->error->position = call.position;
        return WEIR_BAD_INPUT;
    }
    if (builtin->builtin.kind == WEIR_BUILTIN_NO_VALUE) {
        return add_inclusion(self, quad, &builtin->builtin);
    }
    WEIR_TRY(add_subject_arguments(self, quad, builtin, &call));
    WEIR_TRY(add_argument(self, quad, quad->object, &call));
    WEIR_TRY(weir_n3_call_compile(self->arena, builtin, &call, self->error));
    return add_calls(self, quad, call);
}

/* ---- Rules */

static weir_status read_rule(translator *self, const weir_quad *implication)
{
    const bool has_body = weir_n3_is_formula(implication->subject);
    if ((!has_body && implication->subject != weir_term_boolean(true)) ||
        !weir_n3_is_formula(implication->object)) {
        return FAIL(
            self, implication,
            "a rule is `{ ... } => { ... }`; to report what must not be, derive a class for it");
    }
    EACH_IN_FORMULA (quad, self, implication->subject) {
        if (is_builtin(quad->predicate)) WEIR_TRY(add_builtin(self, quad));
    }
    EACH_IN_FORMULA (quad, self, implication->subject) {
        if (!is_builtin(quad->predicate) && !self->is_argument[quad - self->quads.items]) {
            WEIR_TRY(add_pattern(self, quad, BODY));
        }
    }
    EACH_IN_FORMULA (quad, self, implication->object) WEIR_TRY(add_pattern(self, quad, HEAD));
    return WEIR_OK;
}

static weir_status finish_rule(translator *self, weir_rule_set *set)
{
    if (set->rules.count == WEIR_RULES_MAX) {
        return weir_fail_at(self->error, self->rule.position, WEIR_BAD_INPUT,
                            "a reasoner may have %d rules; put many facts in `knowledge`",
                            WEIR_RULES_MAX);
    }
    WEIR_TRY(weir_rule_settle(self->arena, &self->rule, self->error));
    WEIR_EACH (call, &self->rule.calls) {
        weir_rule_variables seen = 0;
        WEIR_EACH (argument, &call->arguments) {
            const weir_rule_variables wildcard = weir_operand_variables(*argument) & ~call->needs;
            if (call->builtin->kind == WEIR_BUILTIN_NO_VALUE && seen & wildcard) {
                return weir_fail_at(
                    self->error, call->position, WEIR_BAD_INPUT,
                    "in log:notIncludes, a variable that nothing else binds can stand only once");
            }
            seen |= wildcard;
        }
    }
    WEIR_ARENA_PUSH(self->arena, &set->rules, self->rule);
    return WEIR_OK;
}

static weir_status translate(translator *self, weir_rule_set *set)
{
    EACH_IN_FORMULA (quad, self, WEIR_NO_TERM) {
        const bool is_rule = weir_term_is(quad->predicate, WEIR_IRI) &&
                             weir_slice_is(weir_node_text(quad->predicate), WEIR_N3_LOG "implies");
        self->rule = (weir_rule){.position = position_of(self, quad)};
        WEIR_TRY(is_rule ? read_rule(self, quad) : add_pattern(self, quad, FACT));
        WEIR_TRY(finish_rule(self, set));
    }
    return WEIR_OK;
}

weir_status weir_n3_rules_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                                weir_rule_set *set, weir_error *error)
{
    weir_limits limits = WEIR_DEFAULT_LIMITS;
    limits.message_triples = 2 * WEIR_RULES_MAX * WEIR_RULE_PARTS_MAX;
    weir_reading reading = {.arena = arena, .limits = &limits, .error = error};
    weir_prefixes own = {.arena = arena, .outer = prefixes};
    weir_prefixes_set(&own, WEIR_SLICE("log"), WEIR_SLICE(WEIR_N3_LOG));
    weir_prefixes_set(&own, WEIR_SLICE("math"), WEIR_SLICE(WEIR_N3_BUILTINS "math#"));
    weir_prefixes_set(&own, WEIR_SLICE("string"), WEIR_SLICE(WEIR_N3_BUILTINS "string#"));
    translator self = {.arena = arena, .error = error, .salt = weir_digest_of(text)};
    WEIR_TRY(weir_n3_parse(&reading, weir_skip_bom(text), (weir_position){1, 1}, &own, &self.quads,
                           &self.positions));
    WEIR_EACH (prefix, &own.all) {
        WEIR_ARENA_PUSH(arena, &set->prefixes,
                        (weir_prefix){weir_arena_copy(arena, (*prefix)->name),
                                      weir_arena_copy(arena, (*prefix)->iri)});
    }
    self.by_formula = weir_graph_index_create(arena, &self.quads, WEIR_G);
    self.by_cell = weir_graph_index_create(arena, &self.quads, WEIR_S | WEIR_P | WEIR_G);
    self.is_argument = weir_arena_zeroed(arena, self.quads.count, sizeof(bool));
    return translate(&self, set);
}
