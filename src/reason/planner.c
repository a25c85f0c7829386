#include "reason/planner.h"

#include "rdf/number.h"

typedef struct {
    weir_arena *arena;
    weir_plan *plan;
    weir_rule_variables bound;
    uint64_t placed_calls;
} planner;

static bool is_invertible(const weir_builtin *builtin)
{
    return builtin->kind == WEIR_BUILTIN_ADD_ONE ||
           (builtin->kind == WEIR_BUILTIN_EQUAL && !builtin->negated) ||
           (builtin->kind == WEIR_BUILTIN_ARITHMETIC && builtin->detail <= WEIR_SUBTRACT);
}

/* Looks for a test that only lacks the step's object, and can be solved for it. */
static void find_hint(const planner *self, weir_step *step)
{
    const weir_rule_variables object = weir_operand_variables(step->pattern.at[WEIR_OBJECT]);
    WEIR_EACH (call, &self->plan->rule->calls) {
        if (call->binds || (call->needs & ~self->bound) != object) continue;
        unsigned use_count = 0;
        unsigned index = 0;
        for (unsigned i = 0; i < call->arguments.count; i++) {
            if (weir_operand_variables(call->arguments.items[i]) != object) continue;
            use_count++;
            index = i;
        }
        const bool is_result = call->builtin->kind == WEIR_BUILTIN_ARITHMETIC && index == 2;
        if (use_count != 1 || !(is_result || is_invertible(call->builtin))) continue;
        step->hint = call;
        step->hinted = index;
        return;
    }
}

/* A class is a relation of its own, so a lane also says whether a subject is in one. */
static void find_lane(weir_step *step)
{
    const weir_operand *at = step->pattern.at;
    const bool by_subject =
        step->known == (WEIR_S | WEIR_P) ||
        (step->known == WEIR_SPO && weir_term_is(at[WEIR_OBJECT].constant, WEIR_IRI));
    const weir_place place = by_subject ? WEIR_SUBJECT : WEIR_OBJECT;
    if ((!by_subject && step->known != (WEIR_P | WEIR_O)) || step->hint || at[place].constant ||
        !at[WEIR_PREDICATE].constant) {
        return;
    }
    step->kind = WEIR_STEP_LANE;
    step->lane.place = place;
    step->key = (uint8_t)at[place].variable;
}

static weir_step step_for(const planner *self, const weir_rule_pattern *pattern)
{
    weir_step step = {.pattern = *pattern};
    weir_rule_variables bound = self->bound;
    for (unsigned place = 0; place < 3; place++) {
        const weir_operand operand = pattern->at[place];
        const weir_rule_variables variable = weir_operand_variables(operand);
        step.binds[place] = variable & ~bound ? (uint8_t)operand.variable : WEIR_SPARE_BINDING;
        if (weir_term_family(operand.constant)) step.by_value |= 1U << place;
        if (variable & bound & ~self->bound) step.repeats |= 1U << place;
        if (!(variable & ~self->bound)) step.known |= 1U << place;
        bound |= variable;
    }
    if (self->plan->steps.count && !(step.known & WEIR_O)) find_hint(self, &step);
    find_lane(&step);
    return step;
}

/* A guess at how few facts will match: a known subject says most, and a known class least. */
static int selectivity(const weir_step *step)
{
    const bool joins_object =
        step->hint || (step->known & WEIR_O && !step->pattern.at[WEIR_OBJECT].constant);
    return (step->known & WEIR_S ? 8 : 0) + (step->known & WEIR_P ? 1 : 0) +
           (joins_object           ? 6
            : step->known & WEIR_O ? 2
                                   : 0);
}

static weir_step step_for_call(const weir_call *call)
{
    const weir_builtin *builtin = call->builtin;
    weir_step step = {.kind = WEIR_STEP_CALL, .call = call, .detail = builtin->detail};
    if (builtin->kind == WEIR_BUILTIN_COMPARE) step.kind = WEIR_STEP_COMPARE;
    if (builtin->kind == WEIR_BUILTIN_ARITHMETIC && call->binds) step.kind = WEIR_STEP_CALCULATE;
    for (size_t i = 0; i < call->arguments.count && i < WEIR_COUNT(step.pattern.at); i++) {
        step.pattern.at[i] = call->arguments.items[i];
    }
    return step;
}

/* Places every call that can run by now. Those that depend on the whole match, or have an effect,
 * wait until `is_matched`. */
static void place_calls(planner *self, bool is_matched)
{
    const weir_calls *calls = &self->plan->rule->calls;
    for (size_t i = 0; i < calls->count; i++) {
        const weir_call *call = &calls->items[i];
        const bool waits = call->builtin->kind >= WEIR_BUILTIN_NOW;
        if (self->placed_calls >> i & 1 || call->needs & ~self->bound || (waits && !is_matched)) {
            continue;
        }
        WEIR_ARENA_PUSH(self->arena, &self->plan->steps, step_for_call(call));
        self->placed_calls |= UINT64_C(1) << i;
        self->bound |= call->binds;
    }
}

void weir_plan_steps(weir_arena *arena, weir_plan *plan, const weir_rule_patterns *patterns,
                     size_t first)
{
    planner self = {.arena = arena, .plan = plan};
    uint64_t placed = 0;
    for (size_t round = 0; round < patterns->count; round++) {
        size_t best = first;
        for (int i = 0, best_score = -1; round > 0 && i < (int)patterns->count; i++) {
            const weir_step step = step_for(&self, &patterns->items[i]);
            if (placed >> i & 1 || selectivity(&step) <= best_score) continue;
            best = (size_t)i;
            best_score = selectivity(&step);
        }
        const weir_step step = step_for(&self, &patterns->items[best]);
        WEIR_ARENA_PUSH(arena, &plan->steps, step);
        placed |= UINT64_C(1) << best;
        self.bound |= weir_pattern_variables(&step.pattern);
        if (round + 1 < patterns->count) place_calls(&self, false);
    }
    place_calls(&self, true);
    WEIR_ARENA_PUSH(arena, &plan->steps, (weir_step){.kind = WEIR_STEP_FIRE});
}
