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

static inline void bind(weir_inference *self, const weir_step *step, const weir_term triple[3])
{
    weir_term *restrict bindings = self->bindings;
    for (size_t place = 0; place < 3; place++) bindings[step->binds[place]] = triple[place];
}

/* `like` has the terms of the known places. All of them are the window's words, since only patterns
 * bind a pattern's variables, so comparing words will do. */
static inline bool matches(weir_inference *self, const weir_step *step, const weir_term like[3],
                           const weir_term triple[3])
{
    bind(self, step, triple);
    if (step->by_value | step->repeats) return matches_slowly(self, step, triple);
    return (!(step->known & WEIR_S) || like[0] == triple[0]) &&
           (!(step->known & WEIR_P) || like[1] == triple[1]) &&
           (!(step->known & WEIR_O) || like[2] == triple[2]);
}

__attribute__((noinline)) static void fire(weir_inference *self, const weir_plan *plan)
{
    const weir_term *bindings = self->bindings;
    for (size_t i = 0, count = plan->heads.count; i < count; i++) {
        const weir_head_triple *head = &plan->heads.items[i];
        weir_term triple[] = {bindings[head->operands[0]], bindings[head->operands[1]],
                              bindings[head->operands[2]]};
        if (self->prover) weir_prover_note(self->prover, plan->rule, self->bindings, triple);
        weir_inference_derive(self, triple, head->computed, head->relation);
    }
    WEIR_EACH (action, &plan->rule->actions) weir_builtin_run(self, action);
}

/* How long the match so far lasts, and when its last premise came to hold. */
typedef struct {
    weir_stamp stamp;
    weir_time born;
} span;

static inline span narrowed(span match, const weir_fact *premise)
{
    return (span){premise->stamp < match.stamp ? premise->stamp : match.stamp,
                  premise->born > match.born ? premise->born : match.born};
}

/* The recursion between this and the joins is as deep as a plan is long. */
static void run_from(weir_inference *self, const weir_step *step, span match);

/* One whose turn is yet to come will make the join then, unless it will join only the queue. */
static inline bool is_due(const weir_inference *self, const weir_fact *fact)
{
    return fact->turn <= self->turn || self->queue.items[fact->turn - 1].was_newest;
}

/* When a fact is restated, a derivation lasts longer only if its other premises outlast the fact's
 * old stamp. If that was the newest, they can only be facts of this step, or of the knowledge. So a
 * field that is the same in every message is not joined with the whole window each time. */
static void join_queued(weir_inference *self, const weir_step *step, const weir_term like[3],
                        span match)
{
    for (uint32_t turn = 1; turn <= self->turn && weir_spend(self->budget, turn % 8 == 0); turn++) {
        const weir_queued_fact queued = self->queue.items[turn - 1];
        const weir_fact *fact = &self->memory->facts.all.items[queued.fact];
        if (fact->turn != turn || (weir_term_is_functor(fact->at[WEIR_SUBJECT]) &&
                                   !step->pattern.at[WEIR_PREDICATE].constant)) {
            continue;
        }
        if (matches(self, step, like, fact->at) && weir_spend(self->budget, 1)) {
            run_from(self, step + 1, narrowed(match, fact));
        }
    }
}

__attribute__((noinline)) static void join(weir_inference *self, const weir_step *step, span match)
{
    weir_places known = step->known;
    weir_term like[] = {
        known & WEIR_S ? weir_inference_term(self, step->pattern.at[0]) : WEIR_NO_TERM,
        known & WEIR_P ? weir_inference_term(self, step->pattern.at[1]) : WEIR_NO_TERM,
        known & WEIR_O ? weir_inference_term(self, step->pattern.at[2]) : WEIR_NO_TERM};
    if (step->role && !(weir_roles_of(known & WEIR_S ? like[0] : like[2]) & step->role)) return;
    const bool may_be_knowledge = !weir_term_is_own(like[0]) && !weir_term_is_own(like[2]);
    if (step->hint && weir_builtin_solve(self, step->hint, step->hinted, like[WEIR_PREDICATE],
                                         &like[WEIR_OBJECT])) {
        if (!like[WEIR_OBJECT]) return;
        known |= WEIR_O;
    }
    const bool has_lane = step->kind == WEIR_STEP_LANE;
    const weir_hashes hashes = weir_hashes_of(like, has_lane ? 0 : known);
    const weir_facts *const sources[] = {&self->memory->facts, self->background};
    if (self->joins_only_queued) join_queued(self, step, like, match);
    for (size_t i = self->joins_only_queued; i <= may_be_knowledge; i++) {
        uint32_t link = has_lane
                            ? weir_facts_lane(sources[i], like[step->lane.place], step->lane.number)
                            : weir_facts_chain(sources[i], weir_chain_hash(&hashes, known));
        while (link) {
            const weir_fact *fact = weir_facts_follow(sources[i], &link);
            if (fact->stamp <= self->horizon) continue;
            if (!weir_spend(self->budget, 1)) return;
            if (is_due(self, fact) && matches(self, step, like, fact->at)) {
                run_from(self, step + 1, narrowed(match, fact));
            }
        }
    }
}

typedef enum { FAILS, HOLDS, UNSUITED } outcome;

/* Nearly every join is from a term with a row, to one fact or none. */
static inline outcome follow_row(weir_inference *self, weir_term *restrict bindings,
                                 const weir_step *step, span *match)
{
    const weir_term key = bindings[step->key];
    if (!weir_term_has_row(key) || step->lane.number >= WEIR_ROW_LANES_MAX ||
        self->joins_only_queued) {
        return UNSUITED;
    }
    uint32_t link = *weir_row_lane(key, step->lane.number);
    if (!link) return FAILS;
    const weir_fact *fact = weir_facts_follow(&self->memory->facts, &link);
    if (link) return UNSUITED;
    if (fact->stamp <= self->horizon || !weir_spend(self->budget, 1) || !is_due(self, fact)) {
        return FAILS;
    }
    bindings[step->binds[WEIR_SUBJECT]] = fact->at[WEIR_SUBJECT];
    bindings[step->binds[WEIR_OBJECT]] = fact->at[WEIR_OBJECT];
    *match = narrowed(*match, fact);
    return HOLDS;
}

/* And nearly every call is on two numbers. */
static inline outcome compare(const weir_term *bindings, const weir_step *step)
{
    const weir_order order =
        weir_value_compare(bindings[step->operands[0]], bindings[step->operands[1]]);
    if (order == WEIR_UNORDERED) return UNSUITED;
    return (unsigned)step->detail >> (order - WEIR_LESS) & 1 ? HOLDS : FAILS;
}

static inline outcome calculate(weir_arena *arena, weir_term *restrict bindings,
                                const weir_step *step)
{
    const weir_term result =
        weir_value_calculate(arena, (weir_operation)step->detail, bindings[step->operands[0]],
                             bindings[step->operands[1]]);
    bindings[step->pattern.at[2].variable] = result;
    return result ? HOLDS : UNSUITED;
}

__attribute__((always_inline)) static inline void run_steps(weir_inference *self,
                                                            const weir_step *step, span match)
{
    weir_term *const bindings = self->bindings;
    for (;; step++) {
        outcome quick = UNSUITED;
        if (step->kind == WEIR_STEP_COMPARE) {
            quick = compare(bindings, step);
        } else if (step->kind == WEIR_STEP_LANE) {
            quick = follow_row(self, bindings, step, &match);
        } else if (step->kind == WEIR_STEP_CALCULATE) {
            quick = calculate(self->arena, bindings, step);
        }
        if (quick == HOLDS) continue;
        if (quick == FAILS) return;
        if (step->kind <= WEIR_STEP_LANE) {
            join(self, step, match);
            return;
        }
        self->stamp = match.stamp;
        self->born = match.born;
        if (step->kind == WEIR_STEP_FIRE) break;
        if (!weir_builtin_run(self, step->call)) return;
    }
    fire(self, self->plan);
}

static void run_from(weir_inference *self, const weir_step *step, span match)
{
    run_steps(self, step, match);
}

static inline void begin(weir_inference *self, const weir_plan *plan)
{
    self->plan = plan;
    self->rule = plan->rule;
    if (*plan->stratum > self->highest_stratum) self->highest_stratum = *plan->stratum;
}

static inline const weir_trigger *next_hopeful(const weir_trigger *trigger, const weir_trigger *end,
                                               uint64_t subject_lacks, uint64_t object_lacks)
{
    while (trigger < end &&
           (trigger->roles[0] & subject_lacks || trigger->roles[1] & object_lacks)) {
        trigger++;
    }
    return trigger;
}

static inline void take_turn(weir_inference *self, unsigned stratum, uint32_t turn)
{
    enum { QUEUE_SEARCHED_MAX = 64 };
    const weir_queued_fact queued = self->queue.items[turn - 1];
    const weir_fact *fact = &self->memory->facts.all.items[queued.fact];
    if (fact->turn != turn) return; /* Its stamp rose, and it was queued again. */
    weir_fact_give_roles(fact);
    /* The fact moves when another is added. */
    const weir_term triple[] = {fact->at[0], fact->at[1], fact->at[2]};
    const span own = {fact->stamp, fact->born};
    const weir_relation *relation = weir_relation_of(fact);
    const uint64_t lacks[] = {~weir_roles_of(triple[0]), ~weir_roles_of(triple[2])};
    const weir_trigger *trigger = relation->triggers.items;
    const weir_trigger *const end = trigger + relation->triggers.count;
    self->turn = turn;
    self->joins_only_queued = queued.was_newest && turn <= QUEUE_SEARCHED_MAX;
    if (!weir_spend(self->budget, 1 + relation->triggers.count / 8)) begin(self, trigger->plan);
    for (; (trigger = next_hopeful(trigger, end, lacks[0], lacks[1])) < end; trigger++) {
        const weir_plan *plan = trigger->plan;
        const weir_step *step = plan->steps.items;
        if (*plan->stratum != stratum) continue;
        bind(self, step, triple);
        if (trigger->needs_match && !matches_slowly(self, step, triple)) continue;
        if (weir_budget_overrun(self->budget)) return;
        begin(self, plan);
        run_steps(self, step + 1, own);
    }
}

static void run_openers(weir_inference *self, unsigned stratum)
{
    self->turn = 0;
    self->joins_only_queued = false;
    WEIR_EACH (opener, &self->program->openers) {
        if (*(*opener)->stratum != stratum || weir_budget_overrun(self->budget)) continue;
        begin(self, *opener);
        run_from(self, (*opener)->steps.items, (span){WEIR_STAMP_FOREVER, INT64_MIN});
    }
}

/* Always works on the lowest stratum that has anything left, so a rule reads the graph only once
 * all that it depends on is complete. `unopened` has a bit for each stratum to open first. */
static void run_strata(weir_inference *self, unsigned stratum_count, uint64_t unopened)
{
    uint32_t turns_taken[WEIR_STRATA_MAX] = {0};
    self->bindings = self->program->bindings.items;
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
    weir_facts_clear(&memory->watches, self->commons);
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
        weir_inference_queue(self, fact, false);
    }
    run_strata(self, self->program->stratum_count, ~UINT64_C(1));
    if (self->is_contradicted) return; /* They stay suspended for the next try. */
    WEIR_EACH (fact, &memory->facts.all) fact->flags &= (uint8_t)~WEIR_FACT_SUSPENDED;
}
