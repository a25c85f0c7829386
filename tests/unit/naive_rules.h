/* Random rules over a tiny universe, and the plainest way to evaluate them: try every rule on every
 * fact until nothing changes, one level of predicates after another. It shares no code with weir.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"
#include "support.h"

/* Values are the nodes :n0 to :n3, then the numbers 0 to 4, then the predicates. */
enum { NODES = 4, NUMBERS = 5, OBJECTS = NODES + NUMBERS, PREDICATES = 6, VARIABLES = 5 };
enum { UNBOUND = -1, FIRST_VARIABLE = 100, WILDCARD = 99 };

#define ABSENT INT64_MIN

/* For each triple, the stamp that it holds until. */
typedef struct {
    int64_t at[NODES][PREDICATES][OBJECTS];
} cube;

#define EACH_TRIPLE(s, p, o)                                                                       \
    for (int s = 0; s < NODES; s++)                                                                \
        for (int p = 0; p < PREDICATES; p++)                                                       \
            for (int o = 0; o < OBJECTS; o++)

static cube empty_cube(void)
{
    cube result;
    EACH_TRIPLE (s, p, o) result.at[s][p][o] = ABSENT;
    return result;
}

typedef enum { NO_TEST, LESS_THAN, NOT_EQUAL, SUM, DIFFERENCE, NO_VALUE, COUNT } test_kind;

typedef struct {
    int patterns[3][3], pattern_count;
    test_kind test;
    int arguments[3];
    int head[3];
} rule;

/* A rule may negate or count only the predicates below its head's level. */
static int level_of(int predicate)
{
    return (predicate - OBJECTS) / 2;
}

static bool reads_graph(const rule *self)
{
    return self->test >= NO_VALUE;
}

static int random_operand(dice *random, int constant_count)
{
    return one_in(random, 5) ? (int)roll(random, (size_t)constant_count)
                             : FIRST_VARIABLE + (int)roll(random, 3);
}

/* Some subject or object of the rule's patterns. */
static int bound_operand(dice *random, const rule *self, bool as_subject)
{
    return self->patterns[roll(random, (size_t)self->pattern_count)]
                         [as_subject || one_in(random, 3) ? 0 : 2];
}

static rule random_rule(dice *random, bool is_monotonic)
{
    const int result = FIRST_VARIABLE + VARIABLES - 1;
    rule self = {.pattern_count = 1 + (int)roll(random, 3),
                 .head = {0, OBJECTS + (int)roll(random, PREDICATES), 0}};
    const size_t level = (size_t)level_of(self.head[1]);
    for (int i = 0; i < self.pattern_count; i++) {
        self.patterns[i][0] = random_operand(random, NODES);
        self.patterns[i][1] = is_monotonic && one_in(random, 10)
                                  ? result - 1
                                  : OBJECTS + (int)roll(random, 2 * level + 2);
        self.patterns[i][2] = random_operand(random, OBJECTS);
    }
    self.head[0] = bound_operand(random, &self, true);
    self.head[2] =
        one_in(random, 4) ? (int)roll(random, OBJECTS) : bound_operand(random, &self, false);
    self.test = (test_kind)roll(random, NO_VALUE);
    if (!is_monotonic && level > 0 && !one_in(random, 3)) {
        self.test = one_in(random, 4) ? COUNT : NO_VALUE;
    }
    for (size_t i = 0; i < 3; i++) {
        self.arguments[i] = bound_operand(random, &self, i == 0 && reads_graph(&self));
    }
    if (self.test == SUM || self.test == DIFFERENCE) self.arguments[roll(random, 2)] = NODES + 1;
    if (reads_graph(&self)) self.arguments[1] = OBJECTS + (int)roll(random, 2 * level);
    if (self.test == NO_VALUE && one_in(random, 2)) {
        self.arguments[(size_t)2 * roll(random, 2)] = WILDCARD;
    }
    if (self.test == COUNT || (self.test >= SUM && self.test <= DIFFERENCE && one_in(random, 2))) {
        self.arguments[2] = self.head[2] = result;
    }
    return self;
}

static void put_operand(weir_buffer *out, int operand, const char *number_suffix)
{
    if (operand >= WILDCARD) {
        weir_put_format(out, " ?v%d", operand);
    } else if (operand >= NODES && operand < OBJECTS) {
        weir_put_format(out, " %d%s", operand - NODES, number_suffix);
    } else {
        weir_put_format(out, " :%c%d", operand < NODES ? 'n' : 'p', operand);
    }
}

static void put_clause(weir_buffer *out, const char *name, const int *operands, size_t count,
                       const char *number_suffix)
{
    weir_put_format(out, " %s(", name);
    for (size_t i = 0; i < count; i++) put_operand(out, operands[i], number_suffix);
    weir_put_char(out, ')');
}

/* In Jena's syntax. A computed result is kept within the universe. */
static void put_rule(dice *random, weir_buffer *out, const rule *self)
{
    static const char *const names[] = {"",           "lessThan", "notEqual",          "sum",
                                        "difference", "noValue",  "countLiteralValues"};
    weir_put_char(out, '[');
    for (int i = 0; i < self->pattern_count; i++) {
        put_clause(out, "", self->patterns[i], 3, one_in(random, 2) ? ".0" : "");
    }
    if (self->test) {
        put_clause(out, names[self->test], self->arguments, self->test < SUM ? 2 : 3, "");
    }
    if (self->head[2] == FIRST_VARIABLE + VARIABLES - 1) {
        put_clause(out, "ge", (int[]){self->head[2], NODES}, 2, "");
        put_clause(out, "le", (int[]){self->head[2], OBJECTS - 1}, 2, "");
    }
    weir_put_text(out, " ->");
    put_clause(out, "", self->head, 3, "");
    weir_put_text(out, "]\n");
}

/* ---- Evaluation */

typedef struct {
    int of[VARIABLES];
} bindings;

static int value_of(const bindings *row, int operand)
{
    return operand >= FIRST_VARIABLE ? row->of[operand - FIRST_VARIABLE] : operand;
}

static bool unify(bindings *row, int operand, int value)
{
    if (value_of(row, operand) == UNBOUND) row->of[operand - FIRST_VARIABLE] = value;
    return operand == WILDCARD || value_of(row, operand) == value;
}

static bool is_number(int value)
{
    return value >= NODES && value < OBJECTS;
}

static bool passes_test(const rule *self, const cube *facts, bindings *row)
{
    const int a = value_of(row, self->arguments[0]);
    const int b = value_of(row, self->arguments[1]);
    int result = self->test == SUM          ? a + b - NODES
                 : self->test == DIFFERENCE ? a - b + NODES
                                            : NODES;
    switch (self->test) {
    case NO_TEST: return true;
    case LESS_THAN: return is_number(a) && is_number(b) && a < b;
    case NOT_EQUAL: return a != b;
    case SUM:
    case DIFFERENCE:
        return is_number(a) && is_number(b) && is_number(result) &&
               unify(row, self->arguments[2], result);
    default: break;
    }
    EACH_TRIPLE (s, p, o) {
        if (facts->at[s][p][o] == ABSENT || !unify(row, self->arguments[0], s) ||
            b != OBJECTS + p) {
            continue;
        }
        if (self->test == NO_VALUE && unify(row, self->arguments[2], o)) return false;
        result += is_number(o);
    }
    return self->test == NO_VALUE || (is_number(result) && unify(row, self->arguments[2], result));
}

/* Returns whether any fact was added, or had its stamp raised. */
static bool try_rule(const rule *self, cube *facts, int next, bindings row, int64_t stamp)
{
    if (next == self->pattern_count) {
        if (!passes_test(self, facts, &row)) return false;
        int64_t *head = &facts->at[value_of(&row, self->head[0])][self->head[1] - OBJECTS]
                                  [value_of(&row, self->head[2])];
        if (*head >= stamp) return false;
        *head = stamp;
        return true;
    }
    bool changed = false;
    const int *pattern = self->patterns[next];
    EACH_TRIPLE (s, p, o) {
        const int64_t premise = facts->at[s][p][o];
        bindings wider = row;
        if (premise != ABSENT && unify(&wider, pattern[0], s) &&
            unify(&wider, pattern[1], OBJECTS + p) && unify(&wider, pattern[2], o)) {
            changed |= try_rule(self, facts, next + 1, wider, premise < stamp ? premise : stamp);
        }
    }
    return changed;
}

static cube closure(const rule *rules, size_t rule_count, cube facts, bool with_negation)
{
    const bindings none = {{UNBOUND, UNBOUND, UNBOUND, UNBOUND, UNBOUND}};
    for (int level = 0; level < PREDICATES / 2;) {
        bool changed = false;
        for (const rule *each = rules; each < rules + rule_count; each++) {
            if (level_of(each->head[1]) > level || (reads_graph(each) && !with_negation)) continue;
            changed |= try_rule(each, &facts, 0, none, INT64_MAX);
        }
        level += !changed;
    }
    return facts;
}
