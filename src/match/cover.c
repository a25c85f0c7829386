#include "match/cover.h"

#include <math.h>

#include "rdf/json_number.h"
#include "rdf/value.h"

typedef struct {
    weir_arena *arena;
    const weir_slot *slots; /* By the slot of an expression. One may have no path. */
    unsigned variable_count;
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
    case WEIR_CLUE_TARGET: return (clue->field == WEIR_CHECK_CONTAINING ? 20 : 3) * (1 + crowd);
    case WEIR_CLUE_TAG_KEY:
    case WEIR_CLUE_TAG_RANGE:
    case WEIR_CLUE_GEOMETRY: return 3 * (1 + crowd);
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

static void add_branch(const chooser *self, cover *all, cover branch)
{
    WEIR_EACH (clue, &branch.clues) WEIR_ARENA_PUSH(self->arena, &all->clues, *clue);
    all->cost += branch.cost;
}

static const weir_slot *slot_of(const chooser *self, const weir_expression *expression)
{
    if (expression->kind != WEIR_EXPRESSION_SLOT) return NULL;
    const weir_slot *slot = &self->slots[expression->detail];
    return slot->path ? slot : NULL;
}

/* Covers by a clue about `operand`'s path, and by a sign of its reading as a quotient. */
static cover cover_operand(const chooser *self, const weir_expression *operand, weir_clue clue)
{
    cover result = {0};
    clue.slot = slot_of(self, operand);
    if (!clue.slot) return NO_COVER;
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
    /* Every type of number holds such a bound exactly, so `<` and `>` can leave it out. */
    const bool is_left_out = !(outcomes & WEIR_IF_EQUAL) &&
                             weir_term_tag(constant) == WEIR_TAG_INTEGER && fabs(bound) < 1 << 24;
    if (!(outcomes & WEIR_IF_LESS)) {
        range->low = fmax(range->low, is_left_out ? nextafter(bound, INFINITY) : bound);
    }
    if (!(outcomes & WEIR_IF_GREATER)) {
        range->high = fmin(range->high, is_left_out ? nextafter(bound, -INFINITY) : bound);
    }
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
        weir_clue value = {
            .kind = WEIR_CLUE_VALUE, .term = constant, .slot = slot_of(self, operand)};
        cover result = cover_operand(self, operand, value);
        value.term = weir_term_unquoted(self->arena, constant);
        if (value.slot && value.term != constant) include(self, &result, value);
        return result;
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
            add_branch(self, &result, cover_expression(self, *part, NULL));
        }
    } else {
        result = cover_comparison(self, expression, conjunction);
    }
    return result;
}

/* ---- Patterns */

static weir_slot step_from(const chooser *self, weir_path_start start, weir_term predicate)
{
    const weir_path step = {.kind = WEIR_PATH_STEP, .predicate = predicate};
    weir_buffer identity = {.arena = self->arena};
    weir_put_char(&identity, (char)('0' + start));
    weir_put_path(&identity, &step);
    return (weir_slot){weir_buffer_slice(&identity),
                       weir_arena_duplicate(self->arena, &step, sizeof step), start};
}

static cover cover_value(const chooser *self, weir_slot slot, weir_term value)
{
    cover result = {0};
    include(self, &result,
            (weir_clue){.kind = WEIR_CLUE_VALUE,
                        .term = value,
                        .slot = weir_arena_duplicate(self->arena, &slot, sizeof slot)});
    return result;
}

/* Also notes in `slots` where the value of the triple's object can be found. In the knowledge base,
 * only what is said of the root or the twin can be looked up. */
static cover cover_triple(const chooser *self, const weir_spot at[3], bool is_in_knowledge,
                          weir_slot *slots)
{
    enum { PROPERTY_COST = 100 };
    const weir_term predicate = at[1].term;
    if (!predicate || (is_in_knowledge && at[0].variable > WEIR_TWIN_VARIABLE)) return NO_COVER;
    const weir_slot objects =
        step_from(self,
                  !is_in_knowledge                       ? WEIR_FROM_ANY_SUBJECT
                  : at[0].variable == WEIR_ROOT_VARIABLE ? WEIR_FROM_ROOT_IN_KNOWLEDGE
                                                         : WEIR_FROM_TWIN_IN_KNOWLEDGE,
                  predicate);
    cover best = at[2].term ? cover_value(self, objects, at[2].term) : NO_COVER;
    if (!at[2].term) slots[at[2].variable] = objects;
    if (is_in_knowledge) return best;
    if (at[0].term) {
        prefer(&best,
               cover_value(self, step_from(self, WEIR_FROM_ANY_OBJECT, predicate), at[0].term));
    }
    cover by_property = {0};
    include(self, &by_property, (weir_clue){.kind = WEIR_CLUE_PROPERTY, .term = predicate});
    by_property.cost =
        PROPERTY_COST * (1 + (double)self->count_crowd(self->context, by_property.clues.items));
    prefer(&best, by_property);
    return best;
}

static cover cover_pattern(const chooser *self, const weir_pattern *pattern, bool is_in_knowledge,
                           weir_slot *slots);

static cover cover_values(const chooser *self, const weir_pattern *values)
{
    const size_t width = values->values.columns.count;
    cover best = NO_COVER;
    for (size_t column = 0; column < width; column++) {
        const weir_slot slot = self->slots[values->values.columns.items[column]];
        cover any = slot.path ? (cover){0} : NO_COVER;
        for (size_t i = column; slot.path && i < values->values.cells.count; i += width) {
            const weir_term cell = values->values.cells.items[i];
            add_branch(self, &any, cell ? cover_value(self, slot, cell) : NO_COVER);
        }
        prefer(&best, any);
    }
    return best;
}

/* A group's tests see only its own triples, but what they note holds for the groups around it too.
 */
static cover cover_group(const chooser *self, const weir_pattern *group, bool is_in_knowledge,
                         weir_slot *outer_slots)
{
    weir_slot *slots = weir_arena_zeroed(self->arena, self->variable_count, sizeof *slots);
    const chooser within = {self->arena, slots, self->variable_count, self->count_crowd,
                            self->context};
    cover best = NO_COVER;
    WEIR_EACH (part, &group->group.parts) {
        prefer(&best, cover_pattern(self, *part, is_in_knowledge, slots));
    }
    WEIR_EACH (part, &group->group.parts) {
        if ((*part)->kind == WEIR_PATTERN_VALUES) prefer(&best, cover_values(&within, *part));
    }
    weir_expression all = {.kind = WEIR_EXPRESSION_AND};
    WEIR_EACH (test, &group->group.tests) {
        WEIR_ARENA_PUSH(self->arena, &all.arguments, (weir_expression *)test->expression);
    }
    prefer(&best, cover_expression(&within, &all, NULL));
    for (size_t i = 0; outer_slots && i < self->variable_count; i++) {
        if (!outer_slots[i].path) outer_slots[i] = slots[i];
    }
    return best;
}

static cover cover_pattern(const chooser *self, const weir_pattern *pattern, bool is_in_knowledge,
                           weir_slot *slots)
{
    cover any = {0};
    switch (pattern->kind) {
    case WEIR_PATTERN_TRIPLE: return cover_triple(self, pattern->triple.at, is_in_knowledge, slots);
    case WEIR_PATTERN_GROUP: return cover_group(self, pattern, is_in_knowledge, slots);
    case WEIR_PATTERN_GRAPH: return cover_group(self, pattern->inner, true, slots);
    case WEIR_PATTERN_UNION:
        WEIR_EACH (branch, &pattern->group.parts) {
            add_branch(self, &any, cover_group(self, *branch, is_in_knowledge, NULL));
        }
        return any;
    default: return NO_COVER;
    }
}

static weir_clue clue_for_tags(const chooser *self, const weir_tag_pattern *pattern)
{
    return pattern->scheme ? (weir_clue){.kind = WEIR_CLUE_TAG_KEY,
                                         .text = weir_tag_pattern_key(self->arena, pattern)}
                           : (weir_clue){.kind = WEIR_CLUE_TAG_RANGE,
                                         .low = weir_digits_place(pattern->spans->low),
                                         .high = weir_digits_place(pattern->spans->high)};
}

static cover cover_targets(const chooser *self, const weir_targets *targets, weir_check check)
{
    cover any = targets->count ? (cover){0} : NO_COVER;
    WEIR_EACH (target, targets) {
        weir_clue clue = target->pattern ? clue_for_tags(self, target->pattern)
                                         : (weir_clue){.kind = target->geometry ? WEIR_CLUE_GEOMETRY
                                                                                : WEIR_CLUE_TARGET,
                                                       .term = target->iri,
                                                       .geometry = target->geometry};
        clue.field = check;
        include(self, &any, clue);
        if (target->name.length) {
            include(
                self, &any,
                (weir_clue){.kind = WEIR_CLUE_TARGET_NAME, .field = check, .text = target->name});
        }
    }
    return any;
}

weir_clues weir_cover(weir_arena *arena, const weir_filter *filter, weir_crowd_counter *count_crowd,
                      const void *context)
{
    const chooser self = {arena, filter->condition.slots.items,
                          filter->where ? filter->where->variable_count : 0, count_crowd, context};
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
    for (weir_check check = WEIR_CHECK_AREA; check <= WEIR_CHECK_CONTAINING; check++) {
        prefer(&best, cover_targets(&self, weir_filter_targets(filter, check), check));
    }
    if (filter->condition.expression) {
        prefer(&best, cover_expression(&self, filter->condition.expression, NULL));
    }
    if (filter->where) {
        prefer(&best, cover_group(&self, filter->where->selection.where, false, NULL));
    }
    if (isinf(best.cost)) include(&self, &best, (weir_clue){.kind = WEIR_CLUE_ANY_EVENT});
    return best.clues;
}
