/* A proof points only at earlier ones, so it has no cycle. */
#include "reason/proof.h"

#include "reason/facts.h"

void weir_prover_free(weir_prover *prover)
{
    weir_table_free(&prover->latest);
    weir_arena_free(&prover->arena);
}

static uint64_t hash_of(const weir_term triple[3])
{
    const weir_hashes hashes = weir_hashes_of(triple, WEIR_SPO);
    return weir_chain_hash(&hashes, WEIR_SPO);
}

weir_proof *weir_prover_find(const weir_prover *prover, const weir_term triple[3])
{
    weir_probe probe = weir_table_probe(&prover->latest, hash_of(triple));
    for (weir_proof *each; (each = weir_probe_next(&probe));) {
        size_t place = 0;
        while (place < 3 && weir_value_equal(each->triple[place], triple[place])) place++;
        if (place == 3) return each;
    }
    return NULL;
}

/* NULL if it has a proof from this turn already. */
static weir_proof *renew(weir_prover *prover, const weir_term triple[3], size_t turn)
{
    const weir_proof *old = weir_prover_find(prover, triple);
    if (old && old->turn == turn) return NULL;
    if (old) weir_table_remove(&prover->latest, hash_of(triple), old);
    weir_proof *proof = WEIR_ARENA_NEW(&prover->arena, weir_proof);
    proof->turn = turn;
    for (size_t place = 0; place < 3; place++) {
        proof->triple[place] = weir_term_copy(&prover->arena, triple[place]);
    }
    weir_table_add(&prover->latest, hash_of(triple), proof);
    return proof;
}

void weir_prover_state(weir_prover *prover, const weir_graph *graph)
{
    prover->turn++;
    WEIR_EACH (quad, graph) renew(prover, quad->at, prover->turn);
}

void weir_prover_note(weir_prover *prover, const weir_rule *rule, const weir_term *bindings,
                      const weir_term triple[3])
{
    const weir_proof *known = weir_prover_find(prover, triple);
    if (known && known->turn == prover->turn) return;
    weir_proof derived = {.rule = rule, .turn = prover->turn};
    weir_rule_variables bound = 0;
    WEIR_EACH (call, &rule->calls) bound |= call->binds;
    WEIR_EACH (pattern, &rule->patterns) {
        bound |= weir_pattern_variables(pattern);
        weir_term premise[3];
        for (size_t place = 0; place < 3; place++) {
            const weir_operand operand = pattern->at[place];
            premise[place] = operand.constant ? operand.constant : bindings[operand.variable];
        }
        weir_proof *found = weir_prover_find(prover, premise);
        WEIR_ARENA_PUSH(&prover->arena, &derived.premises,
                        found ? found : renew(prover, premise, 0));
    }
    weir_term *kept = weir_arena_zeroed(&prover->arena, rule->variables.count, sizeof *kept);
    for (size_t i = 0; i < rule->variables.count; i++) {
        if (bound >> i & 1) kept[i] = weir_term_copy(&prover->arena, bindings[i]);
    }
    derived.bindings = kept;
    weir_proof *proof = renew(prover, triple, prover->turn);
    if (!proof) return;
    memcpy(derived.triple, proof->triple, sizeof derived.triple);
    *proof = derived;
}
