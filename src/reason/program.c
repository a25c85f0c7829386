#include "reason/program.h"

#include <assert.h>

#include "rdf/vocabulary.h"
#include "reason/planner.h"

static bool is_within(const weir_slices *namespaces, weir_term term)
{
    if (!weir_term_is(term, WEIR_IRI)) return false;
    WEIR_EACH (namespace, namespaces) {
        if (weir_slice_starts_with(weir_node_text(term), *namespace)) return true;
    }
    return false;
}

bool weir_is_hidden(const weir_slices *namespaces, weir_term predicate, weir_term object)
{
    return is_within(namespaces, predicate) ||
           (is_within(namespaces, object) && weir_term_equal(predicate, weir_vocabulary->type));
}

static uint64_t relation_hash(weir_term predicate, weir_term object)
{
    return weir_term_hash(predicate) + (object ? weir_hash_word(weir_term_hash(object)) : 0);
}

static inline weir_relation *find_relation(const weir_program *program, weir_term predicate,
                                           weir_term object)
{
    weir_probe probe = weir_table_probe(&program->relations, relation_hash(predicate, object));
    for (weir_relation *relation; (relation = weir_probe_next(&probe));) {
        if (weir_term_equal(relation->predicate, predicate) &&
            weir_term_equal(relation->object, object)) {
            return relation;
        }
    }
    return NULL;
}

const weir_relation *weir_program_search(const weir_program *program, const weir_term triple[3])
{
    const weir_relation *general = find_relation(program, triple[WEIR_PREDICATE], WEIR_NO_TERM);
    if (!general) return &program->other;
    const weir_relation *narrow =
        general->narrower.count ? find_relation(program, general->predicate, triple[WEIR_OBJECT])
                                : NULL;
    return narrow ? narrow : general;
}

static weir_term intern(weir_program *program, weir_term term)
{
    return weir_commons_add(&program->commons, term);
}

static weir_rule_patterns intern_patterns(weir_program *program, const weir_rule_patterns *patterns)
{
    weir_rule_patterns interned = {0};
    WEIR_EACH (pattern, patterns) {
        weir_rule_pattern copy = *pattern;
        for (size_t place = 0; place < 3; place++) {
            copy.at[place].constant = intern(program, copy.at[place].constant);
        }
        WEIR_ARENA_PUSH(&program->arena, &interned, copy);
    }
    return interned;
}

/* ---- First every relation is declared ... */

static weir_term named_object(const weir_rule_pattern *pattern)
{
    const weir_term object = pattern->at[WEIR_OBJECT].constant;
    return weir_term_is(object, WEIR_IRI) ? object : WEIR_NO_TERM;
}

static weir_relation *declare_relation(weir_program *program, weir_term predicate, weir_term object)
{
    weir_relation *relation = find_relation(program, predicate, object);
    if (relation) return relation;
    relation = WEIR_ARENA_NEW(&program->arena, weir_relation);
    relation->predicate = intern(program, predicate);
    relation->object = intern(program, object);
    relation->is_hidden = weir_is_hidden(&program->hidden, predicate, object);
    weir_table_add(&program->relations, relation_hash(predicate, object), relation);
    if (object) {
        weir_relation *general = declare_relation(program, predicate, WEIR_NO_TERM);
        WEIR_ARENA_PUSH(&program->arena, &general->narrower, relation);
        relation->wider = general;
    } else {
        WEIR_ARENA_PUSH(&program->arena, &program->general, relation);
        const weir_relation **slot =
            &program->by_hash[weir_term_hash(predicate) % WEIR_COUNT(program->by_hash)];
        *slot = *slot ? &program->other : relation;
    }
    return relation;
}

/* ---- ... and then each learns how it is used. */

typedef struct {
    const weir_plan *trigger;
    unsigned indexes, watched;
    const weir_lane *lane;
} usage;

/* The one that has all the facts which could match; NULL if the predicate is a variable. */
static weir_relation *named_relation(const weir_program *program, const weir_rule_pattern *pattern)
{
    const weir_term predicate = pattern->at[WEIR_PREDICATE].constant;
    return predicate ? find_relation(program, predicate, named_object(pattern)) : NULL;
}

static uint64_t role_of(weir_program *program, const weir_rule_pattern *pattern, weir_place place)
{
    weir_relation *relation = named_relation(program, pattern);
    if (!relation || pattern->at[place].constant) return 0;
    uint64_t *role = &relation->roles[place == WEIR_OBJECT];
    if (!*role) *role = UINT64_C(1) << program->role_count++ % 64;
    return *role;
}

static weir_lane lane_of(weir_program *program, weir_relation *relation, weir_place place)
{
    uint32_t *lane = &relation->lanes[place == WEIR_OBJECT];
    if (!*lane) *lane = ++program->lane_count;
    return (weir_lane){*lane - 1, place};
}

/* Returns its place among the filing's. */
static weir_lane *join_lane(weir_filing *filing, weir_lane lane)
{
    size_t i = 0;
    while (i < filing->lane_count && filing->lanes[i].number != lane.number) i++;
    assert(i < WEIR_COUNT(filing->lanes)); /* Its own, and its predicate's two. */
    if (i == filing->lane_count) filing->lane_count++;
    filing->lanes[i] = lane;
    return &filing->lanes[i];
}

static weir_trigger trigger_for(weir_program *program, const weir_plan *plan,
                                const weir_relation *relation)
{
    const weir_step *first = plan->steps.items;
    weir_trigger trigger = {
        .plan = plan,
        .needs_match = first->repeats || first->known & WEIR_S ||
                       (first->known & WEIR_O && !(relation->object && first->known & WEIR_P))};
    for (const weir_step *step = first + 1; step->kind != WEIR_STEP_FIRE; step++) {
        for (size_t i = 0; !step->call && i < 4; i++) {
            const weir_place own = i & 1 ? WEIR_OBJECT : WEIR_SUBJECT;
            const weir_place other = i & 2 ? WEIR_OBJECT : WEIR_SUBJECT;
            if (weir_operand_variables(first->pattern.at[own]) &
                weir_operand_variables(step->pattern.at[other])) {
                trigger.roles[i & 1] |= role_of(program, &step->pattern, other);
            }
        }
    }
    return trigger;
}

static void apply_usage(weir_program *program, weir_relation *relation, usage use)
{
    relation->is_used = true;
    relation->filing.indexes |= (uint8_t)(use.indexes | use.watched);
    relation->watched |= (uint8_t)use.watched;
    if (use.lane) join_lane(&relation->filing, *use.lane);
    if (use.trigger) {
        WEIR_ARENA_PUSH(&program->arena, &relation->triggers,
                        trigger_for(program, use.trigger, relation));
    }
}

static void use_predicate(weir_program *program, weir_relation *general, usage use)
{
    apply_usage(program, general, use);
    WEIR_EACH (narrow, &general->narrower) apply_usage(program, *narrow, use);
}

/* Applies `use` to every relation in which a fact that matches `pattern` could be. */
static void use_pattern(weir_program *program, const weir_rule_pattern *pattern, usage use)
{
    const weir_term predicate = pattern->at[WEIR_PREDICATE].constant;
    if (predicate && pattern->at[WEIR_OBJECT].constant) {
        apply_usage(program, find_relation(program, predicate, named_object(pattern)), use);
    } else if (predicate) {
        use_predicate(program, find_relation(program, predicate, WEIR_NO_TERM), use);
    } else {
        apply_usage(program, &program->other, use);
        const weir_slices functors = {&(weir_slice){WEIR_FUNCTOR ":", sizeof WEIR_FUNCTOR}, 1, 1};
        WEIR_EACH (general, &program->general) {
            if (!is_within(&functors, (*general)->predicate)) use_predicate(program, *general, use);
        }
    }
}

typedef struct {
    weir_rule_pattern pattern;
    usage use;
    weir_head_triple *head; /* To be told its relation. */
    weir_step *step;        /* To be told its role and its lane. */
} mention;

typedef WEIR_VECTOR(mention) mentions;

static void mention_reads(const weir_calls *calls, mentions *all)
{
    WEIR_EACH (call, calls) {
        weir_rule_pattern read[2];
        for (size_t count = weir_call_reads(call, read); count-- > 0;) {
            WEIR_PUSH(all, (mention){.pattern = read[count],
                                     .use = {.watched = 1U << weir_call_known_places(call)}});
        }
    }
}

static void mention_steps(const weir_plan *plan, bool is_opener, mentions *all)
{
    WEIR_EACH (step, &plan->steps) {
        if (step->kind > WEIR_STEP_LANE) continue;
        usage use = {.trigger = step == plan->steps.items ? plan : NULL};
        if (step->kind == WEIR_STEP_LANE) {
            use.lane = &step->lane;
        } else if (!use.trigger || is_opener) {
            use.indexes = 1U << step->known;
        }
        if (step->hint) use.indexes |= 1U << (step->known | WEIR_O);
        WEIR_PUSH(all, (mention){.pattern = step->pattern, .use = use, .step = step});
    }
}

/* So that reading an operand takes no test of what it is. */
static uint32_t place_operand(weir_program *program, weir_operand operand)
{
    if (!operand.constant) return operand.variable;
    WEIR_ARENA_PUSH(&program->arena, &program->bindings, operand.constant);
    return (uint32_t)program->bindings.count - 1;
}

static weir_head_triple compile_head(weir_program *program, const weir_rule_pattern *head,
                                     weir_rule_variables matched)
{
    weir_head_triple triple = {.pattern = *head};
    for (unsigned place = 0; place < 3; place++) {
        triple.operands[place] = place_operand(program, head->at[place]);
        if (weir_operand_variables(head->at[place]) & ~matched) triple.computed |= 1U << place;
    }
    return triple;
}

static void compile_rule(weir_program *program, const weir_rule *rule, mentions *all)
{
    const weir_rule_patterns patterns = intern_patterns(program, &rule->patterns);
    const weir_rule_patterns heads = intern_patterns(program, &rule->heads);
    weir_rule_variables matched = 0;
    WEIR_EACH (pattern, &patterns) matched |= weir_pattern_variables(pattern);
    for (size_t first = 0; first == 0 || first < patterns.count; first++) {
        weir_plan *plan = WEIR_ARENA_NEW(&program->arena, weir_plan);
        plan->rule = rule;
        plan->stratum = &program->strata[rule - program->rules->rules.items];
        WEIR_EACH (head, &heads) {
            WEIR_ARENA_PUSH(&program->arena, &plan->heads, compile_head(program, head, matched));
        }
        WEIR_EACH (head, &plan->heads) {
            WEIR_PUSH(all, (mention){.pattern = head->pattern, .head = head});
        }
        weir_plan_steps(&program->arena, plan, &patterns, first);
        WEIR_EACH (step, &plan->steps) {
            if (step->kind != WEIR_STEP_COMPARE && step->kind != WEIR_STEP_CALCULATE) continue;
            for (size_t i = 0; i < 2; i++)
                step->operands[i] = place_operand(program, step->pattern.at[i]);
        }
        /* What other rules make of the knowledge alone is worked out once, for all groups. */
        const bool is_opener = first == 0 && (patterns.count == 0 || rule->stratum > 0);
        if (is_opener) WEIR_ARENA_PUSH(&program->arena, &program->openers, plan);
        mention_steps(plan, is_opener, all);
    }
    mention_reads(&rule->calls, all);
    mention_reads(&rule->actions, all);
    const weir_rule_patterns derived = weir_rule_derives(&program->arena, rule);
    WEIR_EACH (head, &derived) WEIR_PUSH(all, (mention){.pattern = *head});
}

static void set_stratum(weir_program *program, size_t rule, unsigned stratum)
{
    program->strata[rule] = stratum;
    if (stratum >= program->stratum_count) program->stratum_count = stratum + 1;
}

static void reset_strata(weir_program *program)
{
    program->stratum_count = 1;
    for (size_t i = 0; i < program->rules->rules.count; i++) {
        set_stratum(program, i, program->rules->rules.items[i].stratum);
    }
}

bool weir_program_raise(weir_program *program, size_t rule, unsigned stratum)
{
    const unsigned raised = (stratum > program->strata[rule] ? stratum : program->strata[rule]) + 1;
    if (raised < WEIR_STRATA_MAX) {
        set_stratum(program, rule, raised);
    } else {
        reset_strata(program);
    }
    return raised < WEIR_STRATA_MAX;
}

static void settle_step(weir_program *program, weir_step *step)
{
    if (step->known & (WEIR_S | WEIR_O)) {
        step->role =
            role_of(program, &step->pattern, step->known & WEIR_S ? WEIR_SUBJECT : WEIR_OBJECT);
    }
    if (step->kind == WEIR_STEP_LANE) {
        step->lane = lane_of(program, named_relation(program, &step->pattern), step->lane.place);
    }
}

/* To know a fact that it has already, a window looks in its subject's lane, or else by all three
 * places. */
static void finish_relation(weir_program *program, weir_relation *relation)
{
    weir_filing *filing = &relation->filing;
    for (size_t i = 0; i < 2; i++) {
        filing->roles[i] = relation->roles[i] | (relation->wider ? relation->wider->roles[i] : 0);
    }
    if (!relation->is_used) {
        filing->indexes = 1U << WEIR_SPO;
        return;
    }
    filing->has_one_object = relation->object;
    if (!relation->object && !(filing->indexes >> WEIR_SPO & 1)) filing->flags = WEIR_FACT_ALONE;
    weir_lane *own = join_lane(filing, lane_of(program, relation, WEIR_SUBJECT));
    const weir_lane first = *own;
    *own = filing->lanes[0];
    filing->lanes[0] = first;
}

static const weir_relation *sure_relation(const weir_program *program,
                                          const weir_rule_pattern *pattern)
{
    const weir_relation *relation = named_relation(program, pattern);
    return relation && (pattern->at[WEIR_OBJECT].constant || relation->narrower.count == 0)
               ? relation
               : NULL;
}

void weir_program_compile(weir_program *program, const weir_rule_set *rules, weir_slices hidden,
                          weir_slice name, weir_dictionary *dictionary)
{
    *program = (weir_program){.commons = {.dictionary = dictionary},
                              .other = {.filing = {.indexes = 1U << WEIR_SPO}},
                              .rules = rules,
                              .hidden = hidden,
                              .salt = weir_digest_of(name).low};
    program->strata =
        weir_arena_zeroed(&program->arena, rules->rules.count, sizeof *program->strata);
    reset_strata(program);
    program->relations.arena = &program->arena;
    while (program->bindings.count <= WEIR_SPARE_BINDING) {
        WEIR_ARENA_PUSH(&program->arena, &program->bindings, WEIR_NO_TERM);
    }
    mentions all = {0};
    WEIR_EACH (rule, &rules->rules) compile_rule(program, rule, &all);
    WEIR_EACH (each, &all) {
        const weir_term predicate = each->pattern.at[WEIR_PREDICATE].constant;
        if (predicate) declare_relation(program, predicate, named_object(&each->pattern));
    }
    WEIR_EACH (each, &all) {
        if (each->step) settle_step(program, each->step);
        use_pattern(program, &each->pattern, each->use);
        if (each->head) each->head->relation = sure_relation(program, &each->pattern);
    }
    free(all.items);
    WEIR_EACH (general, &program->general) {
        finish_relation(program, *general);
        WEIR_EACH (narrow, &(*general)->narrower) finish_relation(program, *narrow);
    }
    const size_t row_lanes =
        program->lane_count < WEIR_ROW_LANES_MAX ? program->lane_count : WEIR_ROW_LANES_MAX;
    program->commons.row_size = (row_lanes + row_lanes % 2) * sizeof(uint32_t);
    program->constant_count = program->commons.terms.count;
}

void weir_program_free(weir_program *program)
{
    weir_commons_free(&program->commons);
    weir_arena_free(&program->arena);
}
