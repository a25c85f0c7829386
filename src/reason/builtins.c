#include "reason/builtins.h"

#include <math.h>

#include "query/expression.h"
#include "rdf/datatype.h"
#include "rdf/encoding.h"
#include "rdf/iri.h"
#include "rdf/json_number.h"
#include "rdf/vocabulary.h"
#include "syntax/turtle_writer.h"

typedef struct {
    weir_inference *inference;
    const weir_call *call;
    weir_rule_variables unbound; /* Those that the call has yet to bind. */
} running;

static size_t count_of(const running *self)
{
    return self->call->arguments.count;
}

/* WEIR_NO_TERM for a variable that has no value when the call starts. */
static weir_term argument(const running *self, size_t index)
{
    const weir_operand operand = self->call->arguments.items[index];
    if (weir_operand_variables(operand) & ~self->call->needs) return WEIR_NO_TERM;
    return weir_inference_term(self->inference, operand);
}

static weir_slice text_of(const running *self, size_t index)
{
    return weir_term_text_in(self->inference->arena, argument(self, index));
}

/* Binds the argument to `value`, or compares them if it has one. WEIR_NO_TERM fails. */
static bool give(running *self, size_t index, weir_term value)
{
    const weir_operand operand = self->call->arguments.items[index];
    if (!value) return false;
    if (!(weir_operand_variables(operand) & self->unbound)) {
        return weir_value_equal(weir_inference_term(self->inference, operand), value);
    }
    self->unbound &= ~weir_operand_variables(operand);
    self->inference->bindings[operand.variable] = value;
    return true;
}

/* ---- Numbers. One in quotes counts as that number. */

static bool are_equal(weir_inference *inference, weir_term a, weir_term b, bool even_if_both_quoted)
{
    return weir_value_equal(a, b) ||
           ((even_if_both_quoted || weir_term_is(a, WEIR_STRING) != weir_term_is(b, WEIR_STRING)) &&
            weir_value_equal(weir_term_unquoted(inference->arena, a),
                             weir_term_unquoted(inference->arena, b)));
}

static weir_term calculate(weir_inference *inference, weir_operation operation, weir_term a,
                           weir_term b)
{
    weir_arena *arena = inference->arena;
    weir_term result = weir_value_calculate(arena, operation, a, b);
    if (!result) {
        result = weir_value_calculate(arena, operation, weir_term_unquoted(arena, a),
                                      weir_term_unquoted(arena, b));
    }
    inference->fault_count += !result;
    return result;
}

static bool give_number(running *self, size_t index, weir_term value)
{
    return give(self, index, value) ||
           (value && are_equal(self->inference, argument(self, index), value, false));
}

static bool compare(const running *self, bool *holds)
{
    const weir_term a = argument(self, 0);
    const weir_term b = argument(self, 1);
    weir_order order = weir_value_compare(a, b);
    if (order == WEIR_UNORDERED) {
        order = weir_value_compare(weir_term_unquoted(self->inference->arena, a),
                                   weir_term_unquoted(self->inference->arena, b));
    }
    /* JSON has no type for times, so strings that spell times compare as such. */
    if (order == WEIR_UNORDERED && (weir_term_is(a, WEIR_STRING) || weir_term_is(b, WEIR_STRING))) {
        weir_arena *arena = self->inference->arena;
        order = weir_value_compare(weir_term_is(a, WEIR_STRING) ? weir_term_as_time(arena, a) : a,
                                   weir_term_is(b, WEIR_STRING) ? weir_term_as_time(arena, b) : b);
    }
    self->inference->fault_count += order == WEIR_UNORDERED;
    *holds = (unsigned)self->call->builtin->detail & 1U << (order - WEIR_LESS);
    return order != WEIR_UNORDERED;
}

static bool add_one(running *self)
{
    const bool forwards = argument(self, 0) != WEIR_NO_TERM;
    return give_number(self, forwards,
                       calculate(self->inference, forwards ? WEIR_ADD : WEIR_SUBTRACT,
                                 argument(self, !forwards), weir_term_integer(1)));
}

bool weir_builtin_solve(weir_inference *inference, const weir_call *call, unsigned unknown,
                        weir_term predicate, weir_term *value)
{
    const weir_operand *arguments = call->arguments.items;
    /* An index knows nothing of numbers in quotes. */
    if ((inference->memory->facts.quoted | inference->background->quoted) &
        weir_predicate_bit(predicate)) {
        return false;
    }
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (i != unknown &&
            weir_term_is_quoted_number(weir_inference_term(inference, arguments[i]))) {
            return false;
        }
    }
    if (call->builtin->kind == WEIR_BUILTIN_EQUAL) {
        *value = weir_inference_term(inference, arguments[1 - unknown]);
        return true;
    }
    const bool is_add_one = call->builtin->kind == WEIR_BUILTIN_ADD_ONE;
    const weir_operand operands[] = {
        arguments[0], is_add_one ? (weir_operand){weir_term_integer(1), 0} : arguments[1],
        arguments[call->arguments.count - 1]};
    const weir_operation operation = is_add_one ? WEIR_ADD : (weir_operation)call->builtin->detail;
    if (unknown + 1 == call->arguments.count) {
        *value = weir_value_calculate(inference->arena, operation,
                                      weir_inference_term(inference, operands[0]),
                                      weir_inference_term(inference, operands[1]));
        return true;
    }
    /* Working backwards is only right if nothing is rounded on the way. */
    const weir_term other = weir_inference_term(inference, operands[1 - unknown]);
    const weir_term result = weir_inference_term(inference, operands[2]);
    if (weir_term_is_inexact(other) || weir_term_is_inexact(result) ||
        (inference->memory->facts.inexact | inference->background->inexact) &
            weir_predicate_bit(predicate)) {
        return false;
    }
    *value = operation == WEIR_ADD
                 ? weir_value_calculate(inference->arena, WEIR_SUBTRACT, result, other)
             : unknown == 0 ? weir_value_calculate(inference->arena, WEIR_ADD, result, other)
                            : weir_value_calculate(inference->arena, WEIR_SUBTRACT, other, result);
    return *value != WEIR_NO_TERM;
}

static double real_result(weir_real_function function, const double inputs[2])
{
    switch (function) {
    case WEIR_REAL_SIN: return sin(inputs[0]);
    case WEIR_REAL_COS: return cos(inputs[0]);
    case WEIR_REAL_TAN: return tan(inputs[0]);
    case WEIR_REAL_ASIN: return asin(inputs[0]);
    case WEIR_REAL_ACOS: return acos(inputs[0]);
    case WEIR_REAL_ATAN: return atan(inputs[0]);
    default: return isnan(inputs[0] + inputs[1]) ? NAN : pow(inputs[0], inputs[1]);
    }
}

static bool apply_real(running *self)
{
    weir_arena *arena = self->inference->arena;
    const weir_real_function function = (weir_real_function)self->call->builtin->detail;
    const size_t count = count_of(self) - 1;
    double inputs[2] = {NAN, NAN};
    bool is_whole = function == WEIR_REAL_POWER;
    for (size_t i = 0; i < count && i < WEIR_COUNT(inputs); i++) {
        weir_number input;
        if (!weir_number_of(weir_term_unquoted(arena, argument(self, i)), &input)) break;
        inputs[i] = weir_number_to_double(&input);
        is_whole &= input.family == WEIR_FAMILY_INTEGER;
    }
    const weir_number result = {.real = real_result(function, inputs),
                                .family = WEIR_FAMILY_DOUBLE};
    self->inference->fault_count += isnan(result.real) != 0;
    if (isnan(result.real)) return false;
    is_whole &= result.real == trunc(result.real) && fabs(result.real) < 0x1p53;
    return give_number(self, count,
                       is_whole ? weir_term_integer((int64_t)result.real)
                                : weir_number_term(arena, &result));
}

static bool evaluate(running *self)
{
    weir_inference *inference = self->inference;
    weir_term row[WEIR_RULE_PARTS_MAX];
    for (size_t i = 0; i < count_of(self); i++) row[i] = argument(self, i);
    weir_evaluation evaluation = {
        .arena = inference->arena, .budget = inference->budget, .row = row};
    const weir_term value = weir_evaluate(self->call->expression, &evaluation);
    inference->fault_count += !value && !weir_budget_overrun(inference->budget);
    return self->call->builtin->gives ? give_number(self, count_of(self) - 1, value)
                                      : value == weir_term_boolean(true);
}

/* ---- Terms */

static bool give_same(running *self)
{
    weir_arena *arena = self->inference->arena;
    const bool forwards = argument(self, 0) != WEIR_NO_TERM;
    weir_term term = argument(self, !forwards);
    if (self->call->builtin->detail) {
        if (!weir_term_is(term, forwards ? WEIR_IRI : WEIR_STRING) ||
            !weir_iri_is_valid(weir_node_text(term)) ||
            !weir_spend_on_text(self->inference->budget, weir_term_weight(term))) {
            return false;
        }
        term = (forwards ? weir_term_string : weir_term_iri)(arena, weir_node_text(term));
    }
    return argument(self, forwards) ? weir_term_equal(argument(self, forwards), term)
                                    : give(self, forwards, term);
}

static bool is_kind(const running *self)
{
    const weir_term term = argument(self, 0);
    return self->call->builtin->detail == WEIR_STRING ? weir_term_is_literal(term)
                                                      : weir_term_is(term, WEIR_BLANK);
}

static bool is_datatype(const running *self)
{
    const weir_term term = argument(self, 0);
    if (weir_term_is(term, WEIR_BLANK)) return true;
    if (!weir_term_is_literal(term) || !weir_value_is_well_formed(term)) return false;
    const weir_slice wanted = text_of(self, 1);
    if (weir_slice_equal(weir_term_datatype(term), wanted) ||
        weir_slice_is(wanted, WEIR_RDFS "Literal")) {
        return true;
    }
    /* An integer is also a decimal, and is an xsd:int and so on if it is in range. */
    const weir_datatype *known = weir_datatype_find(wanted);
    return known && known->family <= WEIR_FAMILY_DECIMAL &&
           weir_term_family(term) == WEIR_FAMILY_INTEGER &&
           weir_value_is_well_formed(
               weir_term_typed(self->inference->arena, text_of(self, 0), wanted));
}

static bool all_bound_as_wanted(const running *self)
{
    for (size_t i = 0; i < count_of(self); i++) {
        if ((argument(self, i) != WEIR_NO_TERM) != self->call->builtin->detail) return false;
    }
    return true;
}

/* A blank node, or a functor, that is always the same for the same `identity`. */
static weir_term term_for(const running *self, weir_buffer *identity)
{
    weir_arena *arena = self->inference->arena;
    const weir_digest digest = weir_digest_of(weir_buffer_slice(identity));
    weir_spend_on_text(self->inference->budget, identity->length);
    weir_buffer label = {.arena = arena};
    weir_put_char(&label, 's');
    weir_put_hex(&label, digest.high, 16);
    weir_put_hex(&label, digest.low, 16);
    return self->call->builtin->kind == WEIR_BUILTIN_MAKE_FUNCTOR
               ? weir_term_typed(arena, weir_buffer_slice(&label), WEIR_SLICE(WEIR_FUNCTOR))
               : weir_term_blank(arena, weir_buffer_slice(&label));
}

static bool make_skolem(running *self)
{
    weir_buffer identity = {.arena = self->inference->arena};
    for (size_t i = 1; i < count_of(self); i++) {
        weir_put_term_identity(&identity, argument(self, i));
    }
    return give(self, 0, term_for(self, &identity));
}

/* One node for each rule, match and variable: deriving the same thing again makes no new one. */
static bool make_temp(running *self)
{
    const weir_inference *inference = self->inference;
    weir_buffer identity = {.arena = inference->arena};
    weir_encode_word(&identity, inference->program->salt);
    weir_encode_count(&identity,
                      (uint64_t)(inference->rule - inference->program->rules->rules.items));
    for (weir_rule_variables rest = self->call->needs; rest; rest &= rest - 1) {
        weir_put_term_identity(&identity, inference->bindings[__builtin_ctzll(rest)]);
    }
    for (size_t i = 0; i < count_of(self); i++) {
        weir_encode_count(&identity, self->call->arguments.items[i].variable);
        if (!give(self, i, term_for(self, &identity))) return false;
    }
    return true;
}

static bool concatenate(running *self)
{
    weir_inference *inference = self->inference;
    const bool makes_iri = self->call->builtin->detail == WEIR_IRI;
    weir_buffer joined = {.arena = inference->arena};
    for (size_t i = 0; i + 1 < count_of(self); i++) {
        const weir_slice text = text_of(self, i);
        if (!weir_spend_on_text(inference->budget, text.length)) return false;
        (makes_iri ? weir_put_iri_safe : weir_put)(&joined, text);
    }
    const weir_slice text = weir_buffer_slice(&joined);
    const weir_slice base = weir_iri_scheme_length(text) ? (weir_slice){0} : WEIR_SLICE(WEIR_DATA);
    return give(self, count_of(self) - 1,
                makes_iri ? weir_term_joined(inference->arena, WEIR_IRI, base, text)
                          : weir_term_string(inference->arena, text));
}

static bool match_regex(running *self)
{
    weir_inference *inference = self->inference;
    const weir_regex *regex = self->call->regex;
    if (!regex) {
        regex = weir_regex_compile_in_use(inference->arena, text_of(self, 1), (weir_slice){0},
                                          !self->call->builtin->detail, inference->budget);
        inference->fault_count += !regex && !weir_budget_overrun(inference->budget);
    }
    weir_regex_match match;
    if (!regex || !weir_regex_find(regex, text_of(self, 0), 0, inference->budget, &match)) {
        return false;
    }
    for (size_t i = 2; i < count_of(self); i++) {
        const weir_slice group = i - 1 < match.group_count ? match.groups[i - 1] : (weir_slice){0};
        if (!give(self, i, weir_term_string(inference->arena, group))) return false;
    }
    return true;
}

/* The clock when the last premise came to hold, so that a fact which is derived again is the same.
 */
static weir_term now(const weir_inference *inference)
{
    const weir_time time = inference->born == INT64_MIN ? inference->clock : inference->born;
    return weir_term_date_time(time, weir_time_precision(time));
}

static bool print(const running *self)
{
    enum { STEPS_TO_PRINT = 100 };
    const weir_inference *inference = self->inference;
    weir_buffer line = {.arena = inference->arena};
    for (size_t i = 0; i < count_of(self); i++) {
        if (i > 0) weir_put_char(&line, ' ');
        if (argument(self, i)) {
            weir_put_term(&line, argument(self, i));
        } else {
            weir_put_char(&line, '?');
        }
    }
    if (weir_spend(inference->budget, STEPS_TO_PRINT + line.length) && inference->printer.print) {
        inference->printer.print(inference->printer.context, weir_buffer_slice(&line));
    }
    return true;
}

/* ---- Reading the graph */

static bool has_value(weir_inference *inference, const weir_term *terms, size_t count,
                      weir_term wanted)
{
    weir_spend(inference->budget, count / 8);
    for (size_t i = 0; i < count && !weir_budget_overrun(inference->budget); i++) {
        if (weir_value_equal(terms[i], wanted)) return true;
    }
    return false;
}

static bool no_value(const running *self)
{
    const weir_term like[] = {argument(self, 0), argument(self, 1),
                              count_of(self) > 2 ? argument(self, 2) : 0};
    return weir_inference_lacks(self->inference, like, weir_call_known_places(self->call));
}

static bool count_literals(running *self)
{
    weir_inference *inference = self->inference;
    const weir_term like[] = {argument(self, 0), argument(self, 1), WEIR_NO_TERM};
    const weir_terms objects =
        weir_inference_read(inference, like, weir_call_known_places(self->call));
    weir_table distinct = {.arena = inference->arena};
    WEIR_EACH (object, &objects) {
        weir_probe probe = weir_table_probe(&distinct, weir_value_hash(*object));
        const weir_term *same = weir_probe_next(&probe);
        while (same && !weir_value_equal(*same, *object)) same = weir_probe_next(&probe);
        if (!same && weir_term_is_literal(*object)) weir_table_add(&distinct, probe.hash, object);
    }
    return give(self, 2, weir_term_integer((int64_t)distinct.count));
}

static weir_term only_object(weir_inference *inference, weir_term subject, weir_term predicate)
{
    const weir_term like[] = {subject, predicate, WEIR_NO_TERM};
    const weir_terms objects = weir_inference_read(inference, like, WEIR_S | WEIR_P);
    WEIR_EACH (object, &objects) {
        if (!weir_term_equal(*object, objects.items[0])) return WEIR_NO_TERM;
    }
    return objects.count ? objects.items[0] : WEIR_NO_TERM;
}

/* False unless the argument is a well-formed list. */
static bool read_list(const running *self, size_t index, weir_terms *members)
{
    weir_inference *inference = self->inference;
    weir_term_set seen = {0};
    for (weir_term cell = argument(self, index); !weir_term_equal(cell, weir_vocabulary->nil);) {
        if (!cell || !weir_term_set_add(inference->arena, &seen, cell)) return false;
        const weir_term member = only_object(inference, cell, weir_vocabulary->first);
        if (!member) return false;
        WEIR_ARENA_PUSH(inference->arena, members, member);
        cell = only_object(inference, cell, weir_vocabulary->rest);
    }
    return true;
}

static bool have_same_members(weir_inference *inference, const weir_terms *a, weir_terms *b)
{
    if (a->count != b->count) return false;
    WEIR_EACH (member, a) {
        size_t i = 0;
        while (i < b->count && !weir_value_equal(b->items[i], *member)) i++;
        if (i == b->count || !weir_spend(inference->budget, i / 8)) return false;
        b->items[i] = b->items[--b->count];
    }
    return true;
}

static bool run_on_list(running *self)
{
    const weir_builtin *builtin = self->call->builtin;
    weir_terms members = {0};
    weir_terms others = {0};
    weir_number index;
    if (!read_list(self, builtin->kind == WEIR_BUILTIN_LIST_MAP ? (size_t)builtin->detail : 0,
                   &members)) {
        return false;
    }
    switch (builtin->kind) {
    case WEIR_BUILTIN_LIST_LENGTH: return give(self, 1, weir_term_integer((int64_t)members.count));
    case WEIR_BUILTIN_LIST_ENTRY:
        return weir_number_of(argument(self, 1), &index) && index.family == WEIR_FAMILY_INTEGER &&
               index.digits >= 0 && index.digits < (int64_t)members.count &&
               give(self, 2, members.items[(size_t)index.digits]);
    case WEIR_BUILTIN_LIST_CONTAINS:
        return has_value(self->inference, members.items, members.count, argument(self, 1)) !=
               builtin->negated;
    case WEIR_BUILTIN_LIST_EQUAL:
        return read_list(self, 1, &others) &&
               have_same_members(self->inference, &members, &others) != builtin->negated;
    default:
        WEIR_EACH (member, &members) {
            weir_term triple[] = {argument(self, 0), argument(self, 1), argument(self, 2)};
            triple[builtin->detail] = *member;
            weir_inference_derive(self->inference, triple, WEIR_SPO, NULL);
        }
        return true;
    }
}

bool weir_builtin_run(weir_inference *inference, const weir_call *call)
{
    running state = {inference, call, call->binds};
    running *self = &state;
    const weir_builtin *builtin = call->builtin;
    bool holds;
    switch (builtin->kind) {
    case WEIR_BUILTIN_ARITHMETIC:
        return give_number(self, 2,
                           calculate(inference, (weir_operation)builtin->detail, argument(self, 0),
                                     argument(self, 1)));
    case WEIR_BUILTIN_COMPARE: return compare(self, &holds) && holds;
    case WEIR_BUILTIN_EXTREME:
        return compare(self, &holds) &&
               give_number(self, 2, weir_term_unquoted(inference->arena, argument(self, holds)));
    case WEIR_BUILTIN_ADD_ONE: return add_one(self);
    case WEIR_BUILTIN_EQUAL:
        return are_equal(inference, argument(self, 0), argument(self, 1), builtin->detail) !=
               builtin->negated;
    case WEIR_BUILTIN_IS_KIND: return is_kind(self) != builtin->negated;
    case WEIR_BUILTIN_IS_FUNCTOR:
        return weir_term_is_functor(argument(self, 0)) != builtin->negated;
    case WEIR_BUILTIN_IS_DATATYPE: return is_datatype(self) != builtin->negated;
    case WEIR_BUILTIN_BOUND: return all_bound_as_wanted(self);
    case WEIR_BUILTIN_MAKE_TEMP: return make_temp(self);
    case WEIR_BUILTIN_MAKE_SKOLEM:
    case WEIR_BUILTIN_MAKE_FUNCTOR: return make_skolem(self);
    case WEIR_BUILTIN_CONCATENATE: return concatenate(self);
    case WEIR_BUILTIN_REGEX: return match_regex(self);
    case WEIR_BUILTIN_SAME: return give_same(self);
    case WEIR_BUILTIN_REAL: return apply_real(self);
    case WEIR_BUILTIN_EXPRESSION: return evaluate(self);
    case WEIR_BUILTIN_NOW: return give(self, 0, now(inference));
    case WEIR_BUILTIN_PRINT: return print(self);
    case WEIR_BUILTIN_NO_VALUE: return no_value(self);
    case WEIR_BUILTIN_COUNT_LITERALS: return count_literals(self);
    default: return run_on_list(self);
    }
}
