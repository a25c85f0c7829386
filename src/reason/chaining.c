/* Runs plans: the joins for each queued fact, one stratum after another. */
#include "reason/builtins.h"
#include "reason/inference.h"

static bool matches(weir_inference *self, const weir_step *step, const weir_term triple[3])
{
    for (size_t place = 0; place < 3; place++) {
        const weir_operand operand = step->pattern.at[place];
        const weir_term term = triple[place];
        switch ((weir_place_test)step->tests[place]) {
        case WEIR_PLACE_BINDS: self->bindings[operand.variable] = term; break;
        case WEIR_PLACE_IS_VARIABLE: /* Only patterns bind a pattern's variable: it is interned. */
            if (self->bindings[operand.variable] != term) return false;
            break;
        case WEIR_PLACE_IS_TERM:
            if (operand.constant != term) return false;
            break;
        case WEIR_PLACE_IS_VALUE:
            if (!weir_value_equal(operand.constant, term)) return false;
            break;
        }
    }
    return true;
}

static void fire(weir_inference *self, const weir_plan *plan)
{
    WEIR_EACH (head, &plan->heads) {
        const weir_term triple[] = {weir_inference_term(self, head->at[0]),
                                    weir_inference_term(self, head->at[1]),
                                    weir_inference_term(self, head->at[2])};
        weir_inference_derive(self, triple);
    }
    WEIR_EACH (action, &plan->rule->actions) weir_builtin_run(self, action);
}

/* The recursion between these is as deep as a plan is long. */
static void run_from(weir_inference *self, const weir_plan *plan, const weir_step *step);

static void continue_with(weir_inference *self, const weir_plan *plan, const weir_step *step,
                          const weir_fact *premise)
{
    const weir_stamp stamp = self->stamp;
    const weir_time born = self->born;
    if (premise->stamp < stamp) self->stamp = premise->stamp;
    if (premise->born > born) self->born = premise->born;
    run_from(self, plan, step + 1);
    self->stamp = stamp;
    self->born = born;
}

/* A fact that is on a chain only by a clash of hashes must cost nothing, as those differ from one
 * process to the next. */
static bool belongs_on_chain(const weir_fact *fact, const weir_hashes *hashes, weir_places places)
{
    const weir_hashes own = weir_hashes_of(fact->at, places);
    return memcmp(&own, hashes, sizeof own) == 0;
}

static void join(weir_inference *self, const weir_plan *plan, const weir_step *step)
{
    weir_term like[3] = {0};
    weir_places known = step->known;
    for (size_t place = 0; place < 3; place++) {
        if (known >> place & 1) like[place] = weir_inference_term(self, step->pattern.at[place]);
    }
    if (step->hint && weir_builtin_solve(self, step->hint, step->hinted, &like[WEIR_OBJECT])) {
        if (!like[WEIR_OBJECT]) return;
        known |= WEIR_O;
    }
    const weir_hashes hashes = weir_hashes_of(like, known);
    const uint32_t hash = weir_chain_hash(&hashes, known);
    const weir_facts *const sources[] = {&self->memory->facts, self->background};
    for (size_t i = 0; i < WEIR_COUNT(sources); i++) {
        for (uint32_t link = weir_facts_chain(sources[i], hash); link;) {
            const weir_fact *fact = weir_facts_follow(sources[i], &link);
            if (fact->stamp <= self->horizon || fact->turn > self->turn) continue;
            const bool is_match = matches(self, step, fact->at);
            if (!weir_spend(self->budget, is_match || belongs_on_chain(fact, &hashes, known)))
                return;
            if (is_match) continue_with(self, plan, step, fact);
        }
    }
}

static void run_from(weir_inference *self, const weir_plan *plan, const weir_step *step)
{
    for (; step && step < plan->steps.items + plan->steps.count; step++) {
        if (!step->call) {
            join(self, plan, step);
            return;
        }
        if (!weir_spend(self->budget, 1) || !weir_builtin_run(self, step->call)) return;
    }
    fire(self, plan);
}

static void begin(weir_inference *self, const weir_plan *plan, uint32_t turn)
{
    self->rule = plan->rule;
    self->turn = turn;
    self->stamp = WEIR_STAMP_FOREVER;
    self->born = INT64_MIN;
}

static void take_turn(weir_inference *self, unsigned stratum, uint32_t turn)
{
    const weir_fact fact = self->memory->facts.all.items[self->queue.items[turn - 1]];
    if (fact.turn != turn) return; /* Its stamp rose, and it was queued again. */
    const weir_relation *relation = weir_program_relation(self->program, fact.at);
    WEIR_EACH (trigger, &relation->triggers) {
        const weir_plan *plan = *trigger;
        if (plan->rule->stratum != stratum || !matches(self, plan->steps.items, fact.at)) continue;
        if (!weir_spend(self->budget, 1)) return;
        begin(self, plan, turn);
        continue_with(self, plan, plan->steps.items, &fact);
    }
}

static void run_openers(weir_inference *self, unsigned stratum)
{
    WEIR_EACH (opener, &self->program->openers) {
        if ((*opener)->rule->stratum != stratum || weir_budget_overrun(self->budget)) continue;
        begin(self, *opener, 0);
        run_from(self, *opener, (*opener)->steps.items);
    }
}

/* Always works on the lowest stratum that has anything left, so a rule reads the graph only once
 * all that it depends on is complete. `unopened` has a bit for each stratum to open first. */
static void run_strata(weir_inference *self, unsigned stratum_count, uint64_t unopened)
{
    weir_term bindings[WEIR_RULE_PARTS_MAX];
    uint32_t turns_taken[WEIR_STRATA_MAX];
    memset(turns_taken, 0, stratum_count * sizeof *turns_taken);
    self->bindings = bindings;
    unsigned stratum = 0;
    while (stratum < stratum_count && !weir_budget_overrun(self->budget) &&
           !self->is_contradicted) {
        if (unopened >> stratum & 1) {
            unopened &= ~(UINT64_C(1) << stratum);
            run_openers(self, stratum);
            stratum = 0;
        } else if (turns_taken[stratum] < self->queue.count) {
            take_turn(self, stratum, ++turns_taken[stratum]);
            stratum = 0;
        } else {
            stratum++;
        }
    }
    WEIR_EACH (number, &self->queue) self->memory->facts.all.items[*number].turn = 0;
    self->queue.count = 0;
    self->bindings = NULL;
}

void weir_inference_run(weir_inference *self)
{
    run_strata(self, self->program->stratum_count, 0);
}

void weir_inference_close_background(weir_inference *self)
{
    run_strata(self, 1, 1);
}

void weir_inference_recompute(weir_inference *self)
{
    weir_memory *memory = self->memory;
    weir_facts_clear(&memory->watches, self->program->dictionary);
    memory->has_deadline = false;
    self->is_contradicted = false;
    self->queue.count = 0;
    WEIR_EACH (fact, &memory->facts.all) {
        if (fact->stamp < self->recent) continue;
        fact->flags |= WEIR_FACT_SUSPENDED;
        fact->stamp = fact->asserted;
        if (fact->stamp <= self->horizon) continue;
        WEIR_ARENA_PUSH(self->arena, &self->queue, (uint32_t)(fact - memory->facts.all.items));
        fact->turn = (uint32_t)self->queue.count;
    }
    run_strata(self, self->program->stratum_count, ~UINT64_C(1));
    WEIR_EACH (fact, &memory->facts.all) fact->flags &= (uint8_t)~WEIR_FACT_SUSPENDED;
}
