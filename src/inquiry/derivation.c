/* The rules run over the last events of the cause's group, and over ever more of them until the
 * result follows. */
#include "inquiry/derivation.h"

#include "engine/explanation.h"
#include "engine/results.h"
#include "syntax/json.h"

enum { FIRST_DEPTH = 1 << 11, DEEPENING = 8, FACTS_MAX = 400 };

typedef struct {
    weir_sighted sighted;
    weir_slice id;
} witness;

typedef struct {
    const weir_inquiry *inquiry;
    const weir_definition *definition;
    const weir_event *result;
    weir_slice group;
    WEIR_VECTOR(witness) events; /* The group's, newest first. */
    size_t passed_count, depth;
    uint64_t before;
    bool has_more;
    weir_prover prover;
    WEIR_VECTOR(weir_proof *) proofs; /* To be shown, in order. */
} deriver;

static weir_slices groups_of(const deriver *self, weir_arena *arena, const weir_event *event)
{
    weir_budget budget = weir_budget_of(self->inquiry->store->engine->limits.work);
    return weir_groups_of(arena, self->definition->reasoning, event, &budget);
}

static bool collect(void *context, const weir_event *event, weir_sighted sighted)
{
    deriver *self = context;
    weir_arena arena = {0};
    const weir_slices groups = groups_of(self, &arena, event);
    const bool is_member = weir_slices_have(&groups, self->group);
    weir_arena_free(&arena);
    if (is_member && event->kind == WEIR_UPDATE) {
        WEIR_ARENA_PUSH(self->inquiry->arena, &self->events,
                        (witness){sighted, weir_arena_copy(self->inquiry->arena, event->id)});
    }
    self->before = sighted.place.sequence;
    self->has_more = ++self->passed_count == self->depth;
    return !self->has_more;
}

/* Sets the proofs if the result follows. Knowledge that came later may make it follow sooner. */
static weir_status run_rules(deriver *self, weir_reasoner *reasoner, weir_arena *arena)
{
    const weir_inquiry *inquiry = self->inquiry;
    const weir_limits *limits = &inquiry->store->engine->limits;
    weir_conclusions last = {0};
    for (size_t i = self->events.count; i-- > 0;) {
        if (weir_arena_size(&self->prover.arena) > limits->query_memory) {
            return weir_fail(
                inquiry->error, WEIR_TOO_LARGE,
                "deriving this again takes too much memory; raise `limits.query_memory`");
        }
        weir_arena_reset(arena);
        weir_event event;
        WEIR_TRY(weir_history_read(inquiry->store, self->events.items[i].sighted, arena, &event,
                                   inquiry->error));
        weir_budget budget = weir_budget_of(limits->work);
        weir_prover_state(&self->prover, &event.graph);
        last = weir_reasoner_take(reasoner, &(weir_intake){.group = self->group,
                                                           .graph = &event.graph,
                                                           .time = event.time,
                                                           .clock = event.time,
                                                           .arena = arena,
                                                           .budget = &budget,
                                                           .limits = limits,
                                                           .prover = &self->prover});
    }
    bool is_whole = last.verdict == WEIR_REASONED;
    bool is_fresh = false;
    WEIR_EACH (quad, &self->result->graph) {
        weir_proof *proof = weir_prover_find(&self->prover, quad->at);
        is_whole &= proof != NULL;
        if (!proof || !proof->rule || proof->number) continue;
        WEIR_ARENA_PUSH(inquiry->arena, &self->proofs, proof);
        proof->number = self->proofs.count;
        is_fresh |= proof->turn == self->prover.turn;
    }
    if (!is_whole || (!is_fresh && self->has_more)) self->proofs.count = 0;
    return WEIR_OK;
}

static weir_status derive_in_group(deriver *self, const weir_streams *sources)
{
    weir_catalog *catalog = &self->inquiry->store->engine->catalog;
    weir_status status = WEIR_OK;
    self->events.count = self->passed_count = 0;
    self->has_more = true;
    for (self->depth = FIRST_DEPTH; status == WEIR_OK && self->has_more && !self->proofs.count;
         self->depth *= DEEPENING) {
        self->has_more = false;
        WEIR_TRY(weir_history_look_back(self->inquiry->store, sources, self->before,
                                        (weir_history_visitor){collect, self},
                                        self->inquiry->error));
        weir_prover_free(&self->prover);
        self->prover = (weir_prover){0};
        weir_reasoner *reasoner =
            weir_reasoner_create(&self->definition->reasoning->core, &catalog->dictionary,
                                 catalog->knowledge, WEIR_NO_TERM);
        weir_arena arena = {0};
        status = run_rules(self, reasoner, &arena);
        weir_arena_free(&arena);
        weir_reasoner_destroy(reasoner);
    }
    return status;
}

/* ---- Writing */

static void put_tests(weir_buffer *out, const weir_explainer *explainer, const weir_proof *proof)
{
    if (proof->rule->calls.count) weir_put_text(out, ",\"tests\":[");
    WEIR_EACH (call, &proof->rule->calls) {
        weir_buffer text = {.arena = explainer->arena};
        weir_put_format(&text, "%s(", call->builtin->name);
        WEIR_EACH (argument, &call->arguments) {
            const weir_term value =
                argument->constant ? argument->constant : proof->bindings[argument->variable];
            if (argument > call->arguments.items) weir_put_text(&text, ", ");
            if (value) weir_put_shown_term(&text, explainer, value);
            if (!value) weir_put_text(&text, "[]");
        }
        weir_put_char(&text, ')');
        weir_put_json_comma(out);
        weir_put_json_string(out, weir_buffer_slice(&text));
    }
    if (proof->rule->calls.count) weir_put_char(out, ']');
}

static void put_rule(deriver *self, const weir_explainer *explainer, const weir_proof *proof)
{
    weir_buffer *out = self->inquiry->out;
    const weir_rule *rule = proof->rule;
    weir_put_json_text_field(
        out, "rule",
        rule->name.length ? rule->name
                          : weir_arena_format(explainer->arena, "on line %u", rule->position.line));
    put_tests(out, explainer, proof);
    weir_put_text(out, ",\"from\":[");
    WEIR_EACH (premise, &proof->premises) {
        if (!(*premise)->number && self->proofs.count < FACTS_MAX) {
            WEIR_ARENA_PUSH(explainer->arena, &self->proofs, *premise);
            (*premise)->number = self->proofs.count;
        }
        weir_put_json_comma(out);
        if ((*premise)->number) weir_put_count(out, (*premise)->number);
        if (!(*premise)->number) weir_put_text(out, "null");
    }
    weir_put_char(out, ']');
}

static void put_proofs(deriver *self, weir_witnesses *witnesses)
{
    const weir_inquiry *inquiry = self->inquiry;
    weir_buffer *out = inquiry->out;
    weir_prefixes *prefixes = inquiry->prefixes;
    WEIR_EACH (prefix, &self->definition->reasoning->core.rules.prefixes) {
        if (!weir_prefixes_find(prefixes, prefix->name)) {
            weir_prefixes_set(prefixes, prefix->name, prefix->iri);
        }
    }
    const weir_explainer explainer = {.arena = inquiry->arena, .prefixes = prefixes};
    weir_put_text(out, ",\"derivation\":[");
    for (size_t i = 0; i < self->proofs.count; i++) {
        const weir_proof *proof = self->proofs.items[i];
        weir_buffer fact = {.arena = inquiry->arena};
        weir_put_fact(&fact, &explainer, proof->triple);
        weir_put_json_comma(out);
        weir_put_char(out, '{');
        weir_put_json_count_field(out, "number", proof->number);
        weir_put_json_text_field(out, "fact", weir_buffer_slice(&fact));
        if (proof->rule) {
            put_rule(self, &explainer, proof);
        } else if (proof->turn) {
            const witness *source = &self->events.items[self->events.count - proof->turn];
            weir_put_json_text_field(out, "event", source->id);
            WEIR_ARENA_PUSH(inquiry->arena, witnesses, source->sighted);
        } else {
            weir_put_text(out, ",\"knowledge\":true");
        }
        weir_put_char(out, '}');
    }
    weir_put_char(out, ']');
}

weir_status weir_put_derivation(const weir_inquiry *inquiry, const weir_stream *reasoner,
                                const weir_event *result, weir_sighted cause,
                                weir_witnesses *witnesses)
{
    deriver self = {.inquiry = inquiry, .definition = reasoner->definition, .result = result};
    const weir_streams sources = weir_history_sources(inquiry->store, inquiry->arena, reasoner);
    weir_event last;
    WEIR_TRY(weir_history_read(inquiry->store, cause, inquiry->arena, &last, inquiry->error));
    const weir_slices groups = groups_of(&self, inquiry->arena, &last);
    weir_status status = WEIR_OK;
    for (size_t i = 0; status == WEIR_OK && i < groups.count && !self.proofs.count; i++) {
        self.group = groups.items[i];
        self.before = cause.place.sequence + 1;
        status = derive_in_group(&self, &sources);
    }
    weir_put_json_text_field(
        inquiry->out, "reason",
        weir_slice_of(self.proofs.count
                          ? "the rules derived it"
                          : "the rules derived it, but do not do so again: they or the knowledge "
                            "have changed, or retention has dropped some of its events"));
    if (self.proofs.count) put_proofs(&self, witnesses);
    weir_prover_free(&self.prover);
    return status;
}
