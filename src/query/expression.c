#include "query/expression.h"

#include "query/functions.h"
#include "rdf/duration.h"
#include "rdf/json_number.h"
#include "rdf/value.h"

/* The parser bounds an expression's depth, and so the recursion here. */

static weir_term mismatch(weir_evaluation *evaluation)
{
    evaluation->mismatched = true;
    return WEIR_NO_TERM;
}

static weir_term effective_boolean(weir_term term, weir_evaluation *evaluation)
{
    if (!term || weir_term_tag(term) == WEIR_TAG_BOOLEAN) return term;
    const weir_family family = weir_term_family(term);
    if (family == WEIR_FAMILY_BOOLEAN || weir_family_is_numeric(family)) {
        double place;
        return weir_term_boolean(weir_value_place(term, &place) && place != 0);
    }
    if (!weir_term_is(term, WEIR_STRING) && !weir_term_is(term, WEIR_LANGUAGE)) {
        return mismatch(evaluation);
    }
    return weir_term_boolean(weir_node_text(term).length > 0);
}

static weir_term evaluate_boolean(const weir_expression *expression, weir_evaluation *evaluation)
{
    return effective_boolean(weir_evaluate(expression, evaluation), evaluation);
}

/* One operand with the deciding value settles it, even if others are errors. */
static weir_term evaluate_connective(const weir_expression *expression, weir_evaluation *evaluation,
                                     bool deciding)
{
    weir_term result = weir_term_boolean(!deciding);
    WEIR_EACH (argument, &expression->arguments) {
        const weir_term value = evaluate_boolean(*argument, evaluation);
        if (value == weir_term_boolean(deciding)) return value;
        if (!value) result = WEIR_NO_TERM;
    }
    return result;
}

weir_term weir_term_as_time(weir_arena *arena, weir_term term)
{
    weir_time time;
    if (weir_term_is(term, WEIR_STRING)) {
        const weir_slice text = weir_node_text(term);
        weir_civil civil;
        if (weir_civil_parse(text, WEIR_CIVIL_DATE_TIME, &civil)) {
            return weir_term_of_family(arena, text, WEIR_FAMILY_DATE_TIME);
        }
        if (!weir_civil_parse(text, WEIR_CIVIL_ISO, &civil)) return WEIR_NO_TERM;
    }
    return weir_value_time(term, &time) ? weir_term_date_time(time, 6) : WEIR_NO_TERM;
}

/* Whether its result may be a value from the event, just as it came. */
static bool passes_on_a_value(const weir_expression *expression)
{
    return expression->kind == WEIR_EXPRESSION_SLOT ||
           expression->kind == WEIR_EXPRESSION_COALESCE || expression->kind == WEIR_EXPRESSION_IF;
}

/* Devices put numbers in quotes. So where a value from the event is compared,
 * a number in quotes counts as that number beside another; two are ordered as numbers. */
static void unquote_sides(const weir_expression *expression, weir_arena *arena, weir_term sides[2])
{
    if (!weir_term_is_quoted_number(sides[0]) && !weir_term_is_quoted_number(sides[1])) return;
    weir_expression *const *arguments = expression->arguments.items;
    const weir_term a = weir_term_unquoted(arena, sides[0]);
    const weir_term b = weir_term_unquoted(arena, sides[1]);
    const bool is_equality =
        expression->detail == WEIR_IF_EQUAL || expression->detail & WEIR_IF_DIFFERENT;
    if ((!passes_on_a_value(arguments[0]) && !passes_on_a_value(arguments[1])) ||
        !weir_family_is_numeric(weir_term_family(a)) ||
        !weir_family_is_numeric(weir_term_family(b)) ||
        (is_equality && a != sides[0] && b != sides[1])) {
        return;
    }
    sides[0] = a;
    sides[1] = b;
}

/* Two such values need no reading in each other's light. */
static inline bool are_alike(weir_term a, weir_term b)
{
    return (weir_term_is_inline(a) && weir_term_tag(a) == weir_term_tag(b)) ||
           (weir_term_is(a, WEIR_IRI) && weir_term_is(b, WEIR_IRI));
}

/* Evaluates the two sides of a comparison, reading each in the light of the other. JSON has no
 * type for times, so beside a time, a string is read as one, and so is a number from the event. */
static bool evaluate_sides(const weir_expression *expression, weir_evaluation *evaluation,
                           weir_term sides[2])
{
    weir_expression *const *arguments = expression->arguments.items;
    sides[0] = weir_evaluate(arguments[0], evaluation);
    sides[1] = weir_evaluate(arguments[1], evaluation);
    if (evaluation->is_standard || are_alike(sides[0], sides[1])) return sides[0] && sides[1];
    for (size_t i = 0; i < 2; i++) {
        const bool is_slot = arguments[i]->kind == WEIR_EXPRESSION_SLOT;
        const weir_family other = weir_term_family(sides[1 - i]);
        if (!sides[i] && is_slot && weir_term_is(sides[1 - i], WEIR_IRI)) {
            sides[i] = arguments[i]->term;
        } else if (expression->kind == WEIR_EXPRESSION_COMPARE &&
                   (other == WEIR_FAMILY_DATE_TIME || other == WEIR_FAMILY_DATE) &&
                   (weir_term_is(sides[i], WEIR_STRING) ||
                    (is_slot && weir_family_is_numeric(weir_term_family(sides[i]))))) {
            sides[i] = weir_term_as_time(evaluation->arena, sides[i]);
            if (!sides[i]) mismatch(evaluation);
        }
    }
    if (expression->kind == WEIR_EXPRESSION_COMPARE) {
        unquote_sides(expression, evaluation->arena, sides);
    }
    /* In `door = open`, the second is a path too, and most likely lacks its quotes. */
    if (weir_term_is(sides[0], WEIR_STRING) && !sides[1] &&
        arguments[1]->kind == WEIR_EXPRESSION_SLOT) {
        mismatch(evaluation);
    }
    return sides[0] && sides[1];
}

static bool has_known_value(weir_term term)
{
    if (!weir_term_is(term, WEIR_TYPED)) return true;
    return weir_term_family(term) != WEIR_FAMILY_NONE && weir_value_is_well_formed(term);
}

static bool is_same_but_for_case_of_tag(weir_term a, weir_term b)
{
    if (!weir_term_is(a, WEIR_LANGUAGE) || !weir_term_is(b, WEIR_LANGUAGE)) {
        return weir_term_equal(a, b);
    }
    const weir_slice tags[] = {weir_term_language_tag(a), weir_term_language_tag(b)};
    return weir_slice_equal(weir_node_text(a), weir_node_text(b)) &&
           tags[0].length == tags[1].length &&
           strncasecmp(tags[0].data, tags[1].data, tags[0].length) == 0;
}

/* By XML Schema, a date with no zone may be in any. */
static bool depends_on_zone(weir_term a, weir_term b)
{
    enum { WIDEST_OFFSET = 14 * 3600 };
    weir_civil dates[2];
    return weir_value_civil(a, &dates[0]) && weir_value_civil(b, &dates[1]) &&
           dates[0].has_zone != dates[1].has_zone &&
           llabs(weir_civil_seconds(&dates[0]) - weir_civil_seconds(&dates[1])) <= WIDEST_OFFSET;
}

static weir_term compare(unsigned outcomes, weir_term a, weir_term b, weir_evaluation *evaluation)
{
    if (weir_term_is(a, WEIR_IRI) && weir_term_is(b, WEIR_IRI) &&
        (outcomes == WEIR_IF_EQUAL || outcomes & WEIR_IF_DIFFERENT)) {
        return weir_term_boolean(weir_evaluation_are_same(evaluation, a, b) ==
                                 (outcomes == WEIR_IF_EQUAL));
    }
    weir_order order = weir_value_compare(a, b);
    if (evaluation->is_standard && order != WEIR_UNORDERED &&
        (weir_term_family(a) == WEIR_FAMILY_DATE || weir_term_family(b) == WEIR_FAMILY_DATE)) {
        if (weir_term_family(a) != weir_term_family(b)) order = WEIR_UNORDERED;
        if (order != WEIR_UNORDERED && depends_on_zone(a, b)) return mismatch(evaluation);
    }
    if (weir_term_is(a, WEIR_STRING) && weir_term_is(b, WEIR_STRING)) {
        const int sign = weir_slice_compare(weir_node_text(a), weir_node_text(b));
        order = (weir_order)((sign > 0) - (sign < 0));
    }
    weir_time spans[2];
    if (order == WEIR_UNORDERED && weir_duration_of(a, &spans[0]) &&
        weir_duration_of(b, &spans[1])) {
        order = (weir_order)((spans[0] > spans[1]) - (spans[0] < spans[1]));
    }
    if (order != WEIR_UNORDERED) return weir_term_boolean(outcomes & 1U << (order - WEIR_LESS));

    weir_number ignored;
    const bool is_nan = weir_number_of(a, &ignored) && weir_number_of(b, &ignored);
    if (is_nan) return weir_term_boolean(outcomes & WEIR_IF_DIFFERENT);
    if (outcomes != WEIR_IF_EQUAL && !(outcomes & WEIR_IF_DIFFERENT)) return mismatch(evaluation);
    if (is_same_but_for_case_of_tag(a, b) || weir_evaluation_are_same(evaluation, a, b)) {
        return weir_term_boolean(outcomes == WEIR_IF_EQUAL);
    }
    if (weir_term_is_literal(a) && weir_term_is_literal(b) && !weir_term_is(a, WEIR_LANGUAGE) &&
        !weir_term_is(b, WEIR_LANGUAGE) && !(has_known_value(a) && has_known_value(b))) {
        return mismatch(evaluation);
    }
    /* "three" is not 3, but whoever compares the two should hear of it. */
    if (weir_value_sort(a) != weir_value_sort(b)) mismatch(evaluation);
    return weir_term_boolean(outcomes & WEIR_IF_DIFFERENT);
}

static weir_term evaluate_comparison(const weir_expression *expression, weir_evaluation *evaluation)
{
    weir_term sides[2];
    if (!evaluate_sides(expression, evaluation, sides)) return WEIR_NO_TERM;
    if (expression->kind == WEIR_EXPRESSION_SAME_TERM) {
        return weir_term_boolean(weir_term_equal(sides[0], sides[1]));
    }
    return compare(expression->detail, sides[0], sides[1], evaluation);
}

static weir_term calculate(const weir_evaluation *evaluation, weir_operation operation,
                           weir_term sides[2])
{
    const weir_term number = weir_value_calculate(evaluation->arena, operation, sides[0], sides[1]);
    if (number) return number;
    for (size_t i = 0; !evaluation->is_standard && i < 2; i++) {
        const weir_term time = weir_term_as_time(evaluation->arena, sides[i]);
        const bool is_number = weir_family_is_numeric(weir_term_family(sides[i]));
        /* In `NOW() - 60` the number is no time, and in `NOW() - ts` it is. */
        if (time && (!is_number || weir_inline_value(time) > WEIR_DAY * 365 * 20)) sides[i] = time;
    }
    return weir_time_calculate(evaluation->arena, operation, sides[0], sides[1]);
}

/* Arithmetic and calls: an error in any argument is the result. */
static weir_term evaluate_strictly(const weir_expression *expression, weir_evaluation *evaluation)
{
    const size_t count = expression->arguments.count;
    weir_term *values = weir_arena_allocate(evaluation->arena, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = weir_evaluate(expression->arguments.items[i], evaluation);
        if (!evaluation->is_standard &&
            (!expression->function || weir_function_takes_a_number(expression->function))) {
            values[i] = weir_term_unquoted(evaluation->arena, values[i]);
        }
        if (!values[i] || !weir_spend_on_text(evaluation->budget, weir_term_weight(values[i]))) {
            return WEIR_NO_TERM;
        }
    }
    const weir_function *function = expression->function;
    const weir_term result =
        function ? function->apply(&(weir_application){evaluation, values, count, function->detail,
                                                       expression->regex})
                 : calculate(evaluation, (weir_operation)expression->detail, values);
    return result ? result : mismatch(evaluation);
}

weir_term weir_evaluate(const weir_expression *expression, weir_evaluation *evaluation)
{
    if (!weir_spend(evaluation->budget, 1)) return WEIR_NO_TERM;
    weir_expression *const *arguments = expression->arguments.items;
    weir_term value = WEIR_NO_TERM;
    switch (expression->kind) {
    case WEIR_EXPRESSION_CONSTANT: return expression->term;
    case WEIR_EXPRESSION_OR: return evaluate_connective(expression, evaluation, true);
    case WEIR_EXPRESSION_AND: return evaluate_connective(expression, evaluation, false);
    case WEIR_EXPRESSION_COMPARE:
    case WEIR_EXPRESSION_SAME_TERM: return evaluate_comparison(expression, evaluation);
    case WEIR_EXPRESSION_ARITHMETIC:
    case WEIR_EXPRESSION_CALL: return evaluate_strictly(expression, evaluation);
    case WEIR_EXPRESSION_EXISTS:
        return weir_term_boolean(evaluation->exists(evaluation, expression->pattern));
    case WEIR_EXPRESSION_BOUND:
        return weir_term_boolean(evaluation->row[arguments[0]->detail] != WEIR_NO_TERM);
    case WEIR_EXPRESSION_NOT:
        value = evaluate_boolean(arguments[0], evaluation);
        return value ? weir_term_boolean(!weir_inline_value(value)) : WEIR_NO_TERM;
    case WEIR_EXPRESSION_IF:
        value = evaluate_boolean(arguments[0], evaluation);
        return value ? weir_evaluate(arguments[weir_inline_value(value) ? 1 : 2], evaluation)
                     : value;
    case WEIR_EXPRESSION_SLOT: value = evaluation->row[expression->detail]; break;
    case WEIR_EXPRESSION_COALESCE: break;
    }
    for (size_t i = 0; !value && i < expression->arguments.count; i++) {
        value = weir_evaluate(arguments[i], evaluation);
    }
    return value;
}

bool weir_evaluate_truth(const weir_expression *expression, weir_evaluation *evaluation)
{
    return evaluate_boolean(expression, evaluation) == weir_term_boolean(true);
}

/* Terms of one rank are ordered among themselves by value, or else all by spelling. */
static unsigned rank_of(weir_term term)
{
    if (!weir_term_is_literal(term)) return term ? (weir_term_is(term, WEIR_BLANK) ? 1 : 2) : 0;
    const weir_family family = weir_term_family(term);
    if (family == WEIR_FAMILY_NONE || weir_value_compare(term, term) != WEIR_EQUAL) {
        return UINT8_MAX;
    }
    return 3 + (weir_family_is_numeric(family) ? 0
                : family == WEIR_FAMILY_DATE   ? WEIR_FAMILY_DATE_TIME
                                               : family);
}

int weir_term_sort_order(weir_term a, weir_term b)
{
    const weir_order order = weir_value_compare(a, b);
    if (order != WEIR_UNORDERED) return order;
    const unsigned ranks[] = {rank_of(a), rank_of(b)};
    if (ranks[0] != ranks[1]) return ranks[0] < ranks[1] ? -1 : 1;
    if (!weir_term_is_literal(a)) return weir_term_order(a, b);
    const int by_text = weir_slice_compare(weir_term_text(a, &(weir_spelling){0}),
                                           weir_term_text(b, &(weir_spelling){0}));
    return by_text ? by_text : weir_term_order(a, b);
}
