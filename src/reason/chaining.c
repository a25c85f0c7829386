/* Runs plans: the joins for each queued fact, one stratum after another. */
#include "reason/builtins.h"
#include "reason/inference.h"

static bool matches_slowly(const weir_inference *self, const weir_step *step,
                           const weir_term triple[3])
{
    for (size_t place = 0; place < 3; place++) {
        if (!((step->known | step->repeats) >> place & 1)) continue;
        const weir_term wanted = weir_inference_term(self, step->pattern.at[place]);
        if (step->by_value >> place & 1 ? !weir_value_equal(wanted, triple[place])
                                        : wanted != triple[place]) {
            return false;
        }
    }
    return true;
}

/* `like` has the terms of the known places. All of them are interned, since only patterns bind a
 * pattern's variables, so comparing words will do. */
static inline bool matches(weir_inference *self, const weir_step *step, const weir_term like[3],
                           const weir_term triple[3])
{
    self->bindings[step->binds[0]] = triple[0];
    self->bindings[step->binds[1]] = triple[1];
    self->bindings[step->binds[2]] = triple[2];
    if (step->by_value | step->repeats) return matches_slowly(self, step, triple);
    return (!(step->known & WEIR_S) || like[0] == triple[0]) &&
           (!(step->known & WEIR_P) || like[1] == triple[1]) &&
           (!(step->known & WEIR_O) || like[2] == triple[2]);
}

static void fire(weir_inference *self, const weir_plan *plan)
{
    WEIR_EACH (head, &plan->heads) {
        const weir_operand *at = head->pattern.at;
        const weir_term triple[] = {weir_inference_term(self, at[0]),
                                    weir_inference_term(self, at[1]),
                                    weir_inference_term(self, at[2])};
        if (self->prover) weir_prover_note(self->prover, plan->rule, self->bindings, triple);
        weir_inference_derive(self, triple, head->relation);
    }
    WEIR_EACH (action, &plan->rule->actions) weir_builtin_run(self, action);
}

/* The recursion between these is as deep as a plan is long. */
static void run_from(weir_inference *self, const weir_plan *plan, const weir_step *step);

static inline void continue_with(weir_inference *self, const weir_plan *plan, const weir_step *step,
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

/* When a fact is restated, a derivation lasts longer only if its other premises outlast the fact's
 * old stamp. If that was the newest, they can only be facts of this step, or of the knowledge. So a
 * field that is the same in every message is not joined with the whole window each time. */
static void join_queued(weir_inference *self, const weir_plan *plan, const weir_step *step,
                        const weir_term like[3])
{
    for (uint32_t turn = 1; turn <= self->turn && weir_spend(self->budget, turn % 8 == 0); turn++) {
        const weir_queued_fact queued = self->queue.items[turn - 1];
        const weir_fact *fact = &self->memory->facts.all.items[queued.fact];
        if (fact->turn != turn || (weir_term_is_functor(fact->at[WEIR_SUBJECT]) &&
                                   !step->pattern.at[WEIR_PREDICATE].constant)) {
            continue;
        }
        if (matches(self, step, like, fact->at) && weir_spend(self->budget, 1)) {
            continue_with(self, plan, step, fact);
        }
    }
}

static void join(weir_inference *self, const weir_plan *plan, const weir_step *step)
{
    weir_places known = step->known;
    weir_term like[] = {
        known & WEIR_S ? weir_inference_term(self, step->pattern.at[0]) : WEIR_NO_TERM,
        known & WEIR_P ? weir_inference_term(self, step->pattern.at[1]) : WEIR_NO_TERM,
        known & WEIR_O ? weir_inference_term(self, step->pattern.at[2]) : WEIR_NO_TERM};
    if (known & WEIR_S && !step->by_value && !weir_may_have_role(like[0], step->roles[0])) return;
    if (known == (WEIR_P | WEIR_O) && !step->by_value && step->roles[1] != UINT64_MAX &&
        !weir_may_have_role(like[2], step->roles[1])) {
        return;
    }
    if (step->hint && weir_builtin_solve(self, step->hint, step->hinted, like[WEIR_PREDICATE],
                                         &like[WEIR_OBJECT])) {
        if (!like[WEIR_OBJECT]) return;
        known |= WEIR_O;
    }
    const weir_hashes hashes = weir_hashes_of(like, known);
    const uint32_t hash = weir_chain_hash(&hashes, known);
    const weir_facts *const sources[] = {&self->memory->facts, self->background};
    if (self->joins_only_queued) join_queued(self, plan, step, like);
    for (size_t i = self->joins_only_queued; i < WEIR_COUNT(sources); i++) {
        for (uint32_t link = weir_facts_chain(sources[i], hash); link;) {
            const weir_fact *fact = weir_facts_follow(sources[i], &link);
            if (fact->stamp <= self->horizon) continue;
            if (!weir_spend(self->budget, 1)) return;
            /* One whose turn is yet to come will make this join then, unless it will join only the
             * queue. */
            const bool is_due =
                fact->turn <= self->turn || self->queue.items[fact->turn - 1].was_newest;
            if (is_due && matches(self, step, like, fact->at)) {
                continue_with(self, plan, step, fact);
            }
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
        if (!weir_builtin_run(self, step->call)) return;
    }
    fire(self, plan);
}

static void begin(weir_inference *self, const weir_plan *plan, uint32_t turn)
{
    enum { QUEUE_SEARCHED_MAX = 64 };
    self->rule = plan->rule;
    self->turn = turn;
    self->joins_only_queued =
        turn && turn <= QUEUE_SEARCHED_MAX && self->queue.items[turn - 1].was_newest;
    if (*plan->stratum > self->highest_stratum) self->highest_stratum = *plan->stratum;
    self->stamp = WEIR_STAMP_FOREVER;
    self->born = INT64_MIN;
}

static void take_turn(weir_inference *self, unsigned stratum, uint32_t turn)
{
    const weir_queued_fact queued = self->queue.items[turn - 1];
    const weir_fact fact = self->memory->facts.all.items[queued.fact];
    if (fact.turn != turn) return; /* Its stamp rose, and it was queued again. */
    self->rule = queued.relation->triggers.items[0].plan->rule;
    weir_spend(self->budget, 1 + queued.relation->triggers.count / 8);
    WEIR_EACH (trigger, &queued.relation->triggers) {
        if (!weir_may_have_role(fact.at[WEIR_SUBJECT], trigger->roles)) continue;
        const weir_plan *plan = trigger->plan;
        const weir_step *step = plan->steps.items;
        if (*plan->stratum != stratum) continue;
        const weir_term like[] = {step->pattern.at[0].constant, step->pattern.at[1].constant,
                                  step->pattern.at[2].constant};
        if (!matches(self, step, like, fact.at)) continue;
        if (weir_budget_overrun(self->budget)) return;
        begin(self, plan, turn);
        continue_with(self, plan, step, &fact);
    }
}

static void run_openers(weir_inference *self, unsigned stratum)
{
    WEIR_EACH (opener, &self->program->openers) {
        if (*(*opener)->stratum != stratum || weir_budget_overrun(self->budget)) continue;
        begin(self, *opener, 0);
        run_from(self, *opener, (*opener)->steps.items);
    }
}

/* Always works on the lowest stratum that has anything left, so a rule reads the graph only once
 * all that it depends on is complete. `unopened` has a bit for each stratum to open first. */
static void run_strata(weir_inference *self, unsigned stratum_count, uint64_t unopened)
{
    weir_term bindings[WEIR_SPARE_BINDING + 1];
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
    WEIR_EACH (queued, &self->queue) self->memory->facts.all.items[queued->fact].turn = 0;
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
    self->highest_stratum = 0;
    self->queue.count = 0;
    self->newest = WEIR_STAMP_FOREVER;
    WEIR_EACH (fact, &memory->facts.all) {
        if (fact->stamp < self->recent && !(fact->flags & WEIR_FACT_SUSPENDED)) continue;
        fact->flags |= WEIR_FACT_SUSPENDED;
        fact->stamp = fact->asserted;
        if (fact->stamp <= self->horizon) continue;
        weir_inference_queue(self, fact, weir_program_relation(self->program, fact->at), false);
    }
    run_strata(self, self->program->stratum_count, ~UINT64_C(1));
    if (self->is_contradicted) return; /* They stay suspended for the next try. */
    WEIR_EACH (fact, &memory->facts.all) fact->flags &= (uint8_t)~WEIR_FACT_SUSPENDED;
}
