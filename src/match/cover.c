#include "match/cover.h"

#include <math.h>

#include "rdf/value.h"

typedef struct {
    weir_arena *arena;
    const weir_condition *condition;
    weir_crowd_counter *count_crowd;
    const void *context;
} chooser;

typedef struct {
    weir_clues clues;
    double cost; /* A guess at the needless evaluations; infinite if this is no cover at all. */
} cover;

#define NO_COVER ((cover){.cost = INFINITY})

/* A clue that many filters share brings them all up at once, so it costs more as it gets crowded,
 * and later filters turn to their other conditions. */
static double cost_of(const chooser *self, const weir_clue *clue)
{
    const double crowd = (double)self->count_crowd(self->context, clue);
    switch (clue->kind) {
    case WEIR_CLUE_METADATA:
    case WEIR_CLUE_METADATA_PREFIX:
        if (clue->field != WEIR_BY_KEY) {
            return (clue->field == WEIR_BY_KIND ? 200 : 50) * (1 + crowd);
        }
        return (clue->kind == WEIR_CLUE_METADATA ? 1 : 4) * (1 + crowd);
    case WEIR_CLUE_CLASS: return 4 * (1 + crowd);
    case WEIR_CLUE_VALUE:
        return (weir_term_family(clue->term) == WEIR_FAMILY_BOOLEAN ? 30 : 2) * (1 + crowd);
    case WEIR_CLUE_RANGE:
        return isinf(clue->low) || isinf(clue->high) ? 40 + crowd / 2 : 10 + crowd / 100;
    default: return 0; /* A property clue only ever backs up another, for a rare reading. */
    }
}

static void include(const chooser *self, cover *result, weir_clue clue)
{
    WEIR_ARENA_PUSH(self->arena, &result->clues, clue);
    result->cost += cost_of(self, &clue);
}

static void prefer(cover *best, cover other)
{
    if (other.cost < best->cost) *best = other;
}

static const weir_slot *slot_of(const chooser *self, const weir_expression *expression)
{
    if (expression->kind != WEIR_EXPRESSION_SLOT) return NULL;
    return &self->condition->slots.items[expression->detail];
}

/* Covers by a clue about `operand`'s path, and by a sign of its reading as a quotient. */
static cover cover_operand(const chooser *self, const weir_expression *operand, weir_clue clue)
{
    cover result = {0};
    clue.slot = slot_of(self, operand);
    include(self, &result, clue);
    if (operand->arguments.count == 0) return result;
    const weir_slot *divisor = slot_of(self, operand->arguments.items[0]->arguments.items[1]);
    if (!divisor->path->predicate) return NO_COVER;
    include(self, &result,
            (weir_clue){.kind = WEIR_CLUE_PROPERTY, .term = divisor->path->predicate});
    return result;
}

/* Splits `path < 5` or `5 > path` into the path, the constant, and the outcomes with the path on
 * the left. */
static bool is_against_constant(const weir_expression *expression, const weir_expression **operand,
                                weir_term *constant, unsigned *outcomes)
{
    if (expression->kind != WEIR_EXPRESSION_COMPARE) return false;
    weir_expression *const *sides = expression->arguments.items;
    const bool flipped = sides[0]->kind == WEIR_EXPRESSION_CONSTANT;
    *operand = sides[flipped];
    *constant = sides[!flipped]->term;
    *outcomes = expression->detail;
    if (flipped && !(*outcomes & WEIR_IF_LESS) != !(*outcomes & WEIR_IF_GREATER)) {
        *outcomes ^= WEIR_IF_LESS | WEIR_IF_GREATER;
    }
    return (*operand)->kind == WEIR_EXPRESSION_SLOT &&
           sides[!flipped]->kind == WEIR_EXPRESSION_CONSTANT && !(*outcomes & WEIR_IF_DIFFERENT);
}

/* Narrows `range` if the expression bounds the path of `slot` by a number, and says if it does. */
static bool narrow(const weir_expression *expression, unsigned slot, weir_clue *range)
{
    const weir_expression *operand;
    weir_term constant;
    unsigned outcomes;
    double bound;
    if (!is_against_constant(expression, &operand, &constant, &outcomes) ||
        operand->detail != slot || !weir_family_is_numeric(weir_term_family(constant)) ||
        !weir_value_place(constant, &bound)) {
        return false;
    }
    if (!(outcomes & WEIR_IF_LESS)) range->low = fmax(range->low, bound);
    if (!(outcomes & WEIR_IF_GREATER)) range->high = fmin(range->high, bound);
    return true;
}

/* In `t:sensor = t:gps`, either the first has the second as its value, or the second is in fact a
 * property of the root. */
static cover cover_by_name(const chooser *self, const weir_expression *expression)
{
    if (expression->kind != WEIR_EXPRESSION_COMPARE || expression->detail != WEIR_IF_EQUAL) {
        return NO_COVER;
    }
    weir_expression *const *sides = expression->arguments.items;
    if (!slot_of(self, sides[0]) || !slot_of(self, sides[1]) || !sides[1]->term) return NO_COVER;
    cover result =
        cover_operand(self, sides[0], (weir_clue){.kind = WEIR_CLUE_VALUE, .term = sides[1]->term});
    include(self, &result, (weir_clue){.kind = WEIR_CLUE_PROPERTY, .term = sides[1]->term});
    return result;
}

/* `conjunction` is the one that the comparison is a part of, or NULL. */
static cover cover_comparison(const chooser *self, const weir_expression *expression,
                              const weir_expression *conjunction)
{
    const weir_expression *operand;
    weir_term constant;
    unsigned outcomes;
    if (!is_against_constant(expression, &operand, &constant, &outcomes)) {
        return cover_by_name(self, expression);
    }
    if (outcomes == WEIR_IF_EQUAL) {
        /* A time equals the strings and numbers that spell it, and those hash differently. */
        const bool is_time =
            weir_term_family(constant) >= WEIR_FAMILY_DATE_TIME ||
            (weir_term_is(constant, WEIR_STRING) && weir_term_as_time(self->arena, constant));
        if (is_time) return NO_COVER;
        return cover_operand(self, operand, (weir_clue){.kind = WEIR_CLUE_VALUE, .term = constant});
    }
    weir_clue range = {.kind = WEIR_CLUE_RANGE, .low = -INFINITY, .high = INFINITY};
    if (!narrow(expression, operand->detail, &range)) return NO_COVER;
    if (conjunction) {
        WEIR_EACH (part, &conjunction->arguments) narrow(*part, operand->detail, &range);
    }
    return cover_operand(self, operand, range);
}

/* The parser bounds an expression's depth, and so this recursion. */
static cover cover_expression(const chooser *self, const weir_expression *expression,
                              const weir_expression *conjunction)
{
    enum { MERGED_MAX = 64 }; /* Merging ranges is quadratic in the conjunction's length. */
    cover result = NO_COVER;
    if (expression->kind == WEIR_EXPRESSION_AND) {
        conjunction = expression->arguments.count <= MERGED_MAX ? expression : NULL;
        WEIR_EACH (part, &expression->arguments) {
            prefer(&result, cover_expression(self, *part, conjunction));
        }
    } else if (expression->kind == WEIR_EXPRESSION_OR) {
        result.cost = 0;
        WEIR_EACH (part, &expression->arguments) {
            const cover branch = cover_expression(self, *part, NULL);
            WEIR_EACH (clue, &branch.clues) WEIR_ARENA_PUSH(self->arena, &result.clues, *clue);
            result.cost += branch.cost;
        }
    } else {
        result = cover_comparison(self, expression, conjunction);
    }
    return result;
}

weir_clues weir_cover(weir_arena *arena, const weir_filter *filter, weir_crowd_counter *count_crowd,
                      const void *context)
{
    const chooser self = {arena, &filter->condition, count_crowd, context};
    cover best = NO_COVER;
    for (weir_metadata field = 0; field < WEIR_METADATA_COUNT; field++) {
        cover by_field = {0};
        WEIR_EACH (pattern, &filter->metadata[field]) {
            const weir_clue_kind kind =
                pattern->is_prefix ? WEIR_CLUE_METADATA_PREFIX : WEIR_CLUE_METADATA;
            include(&self, &by_field,
                    (weir_clue){.kind = kind, .field = field, .text = pattern->text});
        }
        if (by_field.clues.count) prefer(&best, by_field);
    }
    cover by_type = {0};
    WEIR_EACH (type, &filter->types) {
        include(&self, &by_type, (weir_clue){.kind = WEIR_CLUE_CLASS, .term = *type});
    }
    if (by_type.clues.count) prefer(&best, by_type);
    if (filter->condition.expression) {
        prefer(&best, cover_expression(&self, filter->condition.expression, NULL));
    }
    if (isinf(best.cost)) include(&self, &best, (weir_clue){.kind = WEIR_CLUE_ANY_EVENT});
    return best.clues;
}
