#include "reason/reasoner.h"

#include "base/list.h"
#include "rdf/encoding.h"
#include "reason/shown.h"

/* Work that starts from many facts at once gets this much more budget for each. */
enum { STEPS_PER_FACT = 64 };

#define NO_VERSION UINT64_MAX

typedef struct {
    weir_slice name;
    weir_list_node in_order;
    weir_time taken_at; /* The uptime at its last event. */
    weir_window_state window;
    weir_memory memory;
    weir_shown shown;
    uint64_t knowledge_version; /* That its facts were derived from. */
    uint64_t generation;        /* Of the commons that its terms' words go by. */
    weir_stamp compact_by;      /* Once this has expired, so has all that was last compacted. */
} group;

struct weir_reasoner {
    const weir_reasoner_spec *spec;
    weir_quad_store *knowledge;
    weir_showcase showcase;
    weir_program program;
    weir_table groups;
    weir_list by_idleness; /* The longest first. */
    group *expected;       /* May be NULL. */
    weir_memory background;
    uint64_t background_version, background_work;
    const weir_rule *runaway; /* Set if the background could not be completed. */
};

weir_reasoner *weir_reasoner_create(const weir_reasoner_spec *spec, weir_dictionary *dictionary,
                                    weir_quad_store *knowledge, weir_term graph)
{
    weir_reasoner *self = WEIR_NEW(weir_reasoner);
    self->spec = spec;
    self->background.facts.terms.is_common = true;
    self->knowledge = knowledge;
    self->showcase = (weir_showcase){.graph = graph};
    self->background_version = NO_VERSION;
    weir_program_compile(&self->program, &spec->rules, spec->hidden, spec->name, dictionary);
    return self;
}

static group *create_group(weir_reasoner *self, weir_slice name)
{
    group *created = weir_table_create_named(&self->groups, name, sizeof *created);
    weir_list_append(&self->by_idleness, &created->in_order);
    return created;
}

static void clear_group(weir_reasoner *self, group *cleared)
{
    if (self->showcase.store) {
        weir_shown_expire(&cleared->shown, &self->showcase, &cleared->memory.facts,
                          WEIR_STAMP_FOREVER);
    }
    cleared->shown.count = 0;
    weir_facts_clear(&cleared->memory.facts, &self->program.commons);
    weir_facts_clear(&cleared->memory.watches, &self->program.commons);
    cleared->memory.has_deadline = false;
}

static void free_group(weir_reasoner *self, group *freed)
{
    clear_group(self, freed);
    weir_facts_free(&freed->memory.facts, &self->program.commons);
    weir_facts_free(&freed->memory.watches, &self->program.commons);
    free(freed->shown.items);
    free(freed);
}

void weir_reasoner_destroy(weir_reasoner *reasoner)
{
    if (!reasoner) return;
    size_t cursor = 0;
    for (group *each; (each = weir_table_next(&reasoner->groups, &cursor));) {
        free_group(reasoner, each);
    }
    weir_table_free(&reasoner->groups);
    weir_facts_free(&reasoner->background.facts, &reasoner->program.commons);
    weir_program_free(&reasoner->program);
    free(reasoner);
}

void weir_reasoner_forget(weir_reasoner *reasoner, weir_slice name)
{
    group *found = weir_table_find_named(&reasoner->groups, name);
    if (!found) return;
    weir_table_remove_named(&reasoner->groups, found);
    weir_list_remove(&reasoner->by_idleness, &found->in_order);
    reasoner->expected = NULL;
    free_group(reasoner, found);
}

size_t weir_reasoner_group_count(const weir_reasoner *reasoner)
{
    return reasoner->groups.count;
}

void weir_reasoner_show_facts(weir_reasoner *reasoner)
{
    if (reasoner->showcase.store) return;
    reasoner->showcase.store = reasoner->knowledge;
    size_t cursor = 0;
    for (const group *each; (each = weir_table_next(&reasoner->groups, &cursor));) {
        weir_shown_stock(&each->shown, &reasoner->showcase, &each->memory.facts);
    }
}

/* ---- A step */

static void refresh_background(weir_reasoner *self, const weir_intake *intake)
{
    static const weir_facts no_facts;
    const uint64_t version = weir_quad_store_loaded_version(self->knowledge);
    if (self->background_version == version && self->background_work == intake->limits->work) {
        return;
    }
    self->background_version = version;
    self->background_work = intake->limits->work;
    weir_facts_clear(&self->background.facts, &self->program.commons);
    weir_commons_truncate(&self->program.commons, self->program.constant_count);

    weir_budget budget = weir_budget_of(intake->limits->work);
    weir_inference inference = {.program = &self->program,
                                .commons = &self->program.commons,
                                .background = &no_facts,
                                .memory = &self->background,
                                .arena = intake->arena,
                                .budget = &budget,
                                .printer = intake->printer,
                                .prover = intake->prover,
                                .clock = intake->clock,
                                .horizon = WEIR_STAMP_DEAD,
                                .recent = WEIR_STAMP_DEAD + 1,
                                .newest = WEIR_STAMP_FOREVER};
    weir_quad_search all =
        weir_quad_store_find(self->knowledge, WEIR_LOADED, WEIR_PRESENT, (weir_quad){0});
    for (const weir_quad *quad; (quad = weir_quad_search_next(&all));) {
        weir_inference_assert(&inference, quad->at, WEIR_STAMP_FOREVER);
    }
    budget.steps_left += (int64_t)self->background.facts.all.count * STEPS_PER_FACT;
    weir_inference_close_background(&inference);
    self->runaway = weir_budget_overrun(&budget) ? inference.rule : NULL;
    WEIR_EACH (fact, &self->background.facts.all) fact->born = INT64_MIN;
}

static void recompute(weir_reasoner *self, group *current, weir_inference *inference)
{
    weir_budget *budget = inference->budget;
    const int64_t steps_left = budget->steps_left;
    budget->steps_left += STEPS_PER_FACT * (int64_t)(current->memory.facts.all.count +
                                                     inference->background->all.count);
    /* A contradiction here is an order among the rules that only the data could show. */
    do {
        weir_inference_recompute(inference);
    } while (inference->is_contradicted && weir_spend(budget, current->memory.facts.all.count) &&
             weir_program_raise(&self->program, inference->contradicted_rule,
                                inference->highest_stratum));
    if (budget->steps_left > steps_left) budget->steps_left = steps_left;
    weir_shown_rebuild(&current->shown, &current->memory.facts);
}

static void update(weir_reasoner *self, group *current, weir_inference *inference)
{
    const weir_memory *memory = &current->memory;
    const bool is_outdated = current->knowledge_version != self->background_version ||
                             (memory->has_deadline && memory->deadline <= inference->horizon);
    current->knowledge_version = self->background_version;
    if (!is_outdated) weir_inference_run(inference);
    if ((is_outdated || inference->is_contradicted) && !weir_budget_overrun(inference->budget)) {
        recompute(self, current, inference);
    }
}

static bool is_public(const weir_reasoner *self, const weir_fact *fact, weir_stamp horizon)
{
    const weir_term *at = fact->at;
    return fact->stamp > horizon && !weir_term_is_functor(at[0]) && !weir_term_is_functor(at[2]) &&
           !weir_is_hidden(&self->spec->hidden, at[1], at[2]);
}

static weir_quad copy_of(weir_arena *arena, const weir_fact *fact)
{
    return weir_triple(weir_term_copy(arena, fact->at[0]), weir_term_copy(arena, fact->at[1]),
                       weir_term_copy(arena, fact->at[2]));
}

static void publish(weir_reasoner *self, group *current, const weir_inference *inference,
                    weir_conclusions *conclusions)
{
    weir_arena *arena = inference->arena;
    WEIR_EACH (number, &inference->fresh) {
        const weir_fact *fact = &current->memory.facts.all.items[*number];
        if (!is_public(self, fact, inference->horizon)) continue;
        if (weir_term_is_literal(fact->at[0]) || !weir_term_is(fact->at[1], WEIR_IRI)) {
            conclusions->fault_count++;
            continue;
        }
        WEIR_ARENA_PUSH(arena, &conclusions->facts, copy_of(arena, fact));
        if (self->spec->shows_facts) {
            weir_shown_add(&current->shown, &self->showcase, &current->memory.facts, *number);
        }
    }
    weir_quad_set renewed = {0};
    WEIR_EACH (number, &inference->renewed) {
        const weir_fact *fact = &current->memory.facts.all.items[*number];
        if (is_public(self, fact, inference->horizon) && weir_term_is(fact->at[1], WEIR_IRI)) {
            weir_quad_set_add(arena, &renewed, copy_of(arena, fact));
        }
    }
    conclusions->renewed = renewed.quads;
}

static void compact(weir_reasoner *self, group *current, weir_stamp horizon)
{
    weir_facts_compact(&current->memory.facts, &self->program.commons, horizon);
    weir_facts_compact(&current->memory.watches, &self->program.commons, horizon);
    weir_shown_rebuild(&current->shown, &current->memory.facts);
    current->generation = self->program.commons.generation;
}

static void tidy(weir_reasoner *self, group *current, weir_stamp horizon, uint64_t fact_count_max)
{
    weir_memory *memory = &current->memory;
    const weir_window *window = &self->spec->window;
    weir_shown_expire(&current->shown, &self->showcase, &memory->facts, horizon);
    if (!window->sliding && self->program.stratum_count == 1) return; /* Nothing lapses there. */
    if (weir_facts_are_due(&memory->facts) || weir_facts_are_due(&memory->watches) ||
        (window->sliding && horizon >= current->compact_by) ||
        memory->facts.all.count > fact_count_max) {
        compact(self, current, horizon);
        current->compact_by = horizon + window->extent;
    }
}

static weir_conclusions reason(weir_reasoner *self, group *current, const weir_intake *intake)
{
    const weir_window *window = &self->spec->window;
    const weir_stamp last_horizon = weir_window_horizon(window, &current->window);
    weir_stamp stamp;
    const weir_admission admission =
        weir_window_admit(window, &current->window, intake->time, &stamp);
    if (admission == WEIR_EVENT_MISSED) return (weir_conclusions){.verdict = WEIR_MISSED_WINDOW};
    const weir_stamp horizon = weir_window_horizon(window, &current->window);
    if (admission == WEIR_EVENT_STARTS_WINDOW) {
        clear_group(self, current);
        /* Rules that read the graph may fire on the knowledge alone, which takes a recomputation.
         */
        current->knowledge_version =
            self->program.stratum_count > 1 ? NO_VERSION : self->background_version;
        current->compact_by = stamp;
    }
    if (current->generation != self->program.commons.generation) {
        compact(self, current, last_horizon);
    }
    weir_inference inference = {.program = &self->program,
                                .commons = &self->program.commons,
                                .background = &self->background.facts,
                                .memory = &current->memory,
                                .arena = intake->arena,
                                .budget = intake->budget,
                                .printer = intake->printer,
                                .prover = intake->prover,
                                .clock = intake->clock,
                                .followed = {intake->followed[0], intake->followed[1]},
                                .horizon = horizon,
                                .recent = horizon > last_horizon ? horizon : last_horizon + 1,
                                .newest = WEIR_STAMP_FOREVER};
    /* Rules that read the graph can leave facts that last for ever. */
    if (window->sliding && self->program.stratum_count == 1) {
        inference.newest = last_horizon + window->extent;
    }
    weir_inference_assert_all(&inference, intake->graph, stamp);
    update(self, current, &inference);

    weir_conclusions conclusions = {.rule = inference.rule, .fault_count = inference.fault_count};
    if (weir_budget_overrun(intake->budget) || inference.is_contradicted) {
        conclusions.verdict =
            weir_budget_overrun(intake->budget) ? WEIR_OVERRAN : WEIR_NOT_STRATIFIED;
        return conclusions;
    }
    publish(self, current, &inference, &conclusions);
    tidy(self, current, horizon, intake->limits->window_facts);
    if (current->memory.facts.all.count <= intake->limits->window_facts) return conclusions;
    return (weir_conclusions){.verdict = WEIR_WINDOW_FULL};
}

void weir_reasoner_expect(weir_reasoner *reasoner, weir_slice name, const weir_graph *graph)
{
    reasoner->expected = weir_table_find_named(&reasoner->groups, name);
    if (reasoner->expected) weir_facts_prefetch(&reasoner->expected->memory.facts, graph);
}

static void drop_idle_groups(weir_reasoner *self, weir_time uptime)
{
    for (const group *first; (first = WEIR_LISTED(self->by_idleness.first, group, in_order)) &&
                             first->taken_at <= uptime - self->spec->expire;) {
        weir_reasoner_forget(self, first->name);
    }
}

weir_conclusions weir_reasoner_take(weir_reasoner *reasoner, const weir_intake *intake)
{
    if (reasoner->spec->expire) drop_idle_groups(reasoner, intake->uptime);
    refresh_background(reasoner, intake);
    if (reasoner->runaway) {
        return (weir_conclusions){.verdict = WEIR_OVERRAN_ON_KNOWLEDGE, .rule = reasoner->runaway};
    }
    if (!reasoner->expected || !weir_slice_equal(reasoner->expected->name, intake->group)) {
        weir_reasoner_expect(reasoner, intake->group, intake->graph);
    }
    group *current = reasoner->expected;
    if (!current && reasoner->groups.count >= intake->limits->keys) {
        return (weir_conclusions){.verdict = WEIR_NO_ROOM_FOR_GROUP};
    }
    if (!current) current = create_group(reasoner, intake->group);
    current->taken_at = intake->uptime;
    weir_list_move_to_end(&reasoner->by_idleness, &current->in_order);
    const weir_conclusions conclusions = reason(reasoner, current, intake);
    if (conclusions.verdict >= WEIR_OVERRAN) weir_reasoner_forget(reasoner, intake->group);
    return conclusions;
}

/* ---- Snapshots */

/* A recomputation would bring them back, but monitors would take all that it derives as renewed. */
static void save_watches(const weir_memory *memory, weir_stamp horizon, weir_buffer *out)
{
    weir_encode_count(out, memory->has_deadline);
    if (memory->has_deadline) weir_encode_signed(out, memory->deadline);
    size_t count = 0;
    WEIR_EACH (watch, &memory->watches.all) count += watch->stamp > horizon;
    weir_encode_count(out, count);
    weir_term_context context = {0};
    WEIR_EACH (watch, &memory->watches.all) {
        if (watch->stamp <= horizon) continue;
        for (weir_place place = 0; place < 3; place++) {
            weir_encode_term(out, &context, place, watch->at[place]);
        }
        weir_encode_signed(out, watch->stamp);
        weir_encode_count(out, watch->turn);
    }
}

static void load_watches(weir_reasoner *self, weir_memory *memory, weir_decoder *in,
                         weir_arena *arena)
{
    memory->has_deadline = weir_decode_count(in);
    if (memory->has_deadline) memory->deadline = weir_decode_signed(in);
    weir_term_context context = {0};
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        weir_term like[3];
        weir_places known = 0;
        for (weir_place place = 0; place < 3; place++) {
            like[place] = weir_decode_term(in, arena, &context, place);
            known |= like[place] ? 1U << place : 0;
        }
        const weir_stamp stamp = weir_decode_signed(in);
        const uint64_t rule = weir_decode_count(in);
        if (rule >= self->spec->rules.rules.count) weir_decoder_fail(in);
        if (in->failed) return;
        weir_fact *watch = weir_memory_add_watch(memory, &self->program.commons, like, known);
        watch->stamp = stamp;
        watch->turn = (uint32_t)rule;
    }
}

static void save_group(const weir_reasoner *self, const group *saved, weir_buffer *out)
{
    const weir_stamp horizon = weir_window_horizon(&self->spec->window, &saved->window);
    weir_encode_bytes(out, saved->name);
    weir_encode_signed(out, saved->taken_at);
    weir_encode_signed(out, saved->window.event_count);
    weir_encode_signed(out, saved->window.earliest);
    weir_encode_signed(out, saved->window.latest);
    weir_encode_count(out,
                      saved->knowledge_version != weir_quad_store_loaded_version(self->knowledge));
    size_t count = 0;
    WEIR_EACH (fact, &saved->memory.facts.all) count += fact->stamp > horizon;
    weir_encode_count(out, count);
    weir_term_context context = {0};
    WEIR_EACH (fact, &saved->memory.facts.all) {
        if (fact->stamp <= horizon) continue;
        for (weir_place place = 0; place < 3; place++) {
            weir_encode_term(out, &context, place, fact->at[place]);
        }
        weir_encode_signed(out, fact->stamp);
        weir_encode_signed(out, fact->asserted);
        weir_encode_signed(out, fact->born);
        weir_encode_count(out, fact->flags & WEIR_FACT_SHOWN);
    }
    save_watches(&saved->memory, horizon, out);
}

void weir_reasoner_save(const weir_reasoner *reasoner, weir_buffer *out)
{
    weir_encode_count(out, reasoner->groups.count);
    for (weir_list_node *node = reasoner->by_idleness.first; node; node = node->next) {
        save_group(reasoner, WEIR_LISTED(node, group, in_order), out);
    }
}

static void load_group(weir_reasoner *self, weir_decoder *in, weir_arena *arena)
{
    group *loaded = create_group(self, weir_decode_bytes(in));
    loaded->taken_at = weir_decode_time(in);
    loaded->window.event_count = weir_decode_time(in);
    loaded->window.earliest = weir_decode_time(in);
    loaded->window.latest = weir_decode_time(in);
    const bool is_outdated = weir_decode_count(in);
    loaded->knowledge_version =
        is_outdated ? NO_VERSION : weir_quad_store_loaded_version(self->knowledge);
    loaded->compact_by = WEIR_STAMP_DEAD;
    loaded->generation = self->program.commons.generation;

    weir_facts *facts = &loaded->memory.facts;
    weir_term_context context = {0};
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        weir_term triple[3];
        for (weir_place place = 0; place < 3; place++) {
            triple[place] = weir_pool_add(&facts->terms, &self->program.commons,
                                          weir_decode_term(in, arena, &context, place));
            if (!triple[place]) weir_decoder_fail(in);
        }
        if (in->failed) return;
        weir_fact *fact = weir_facts_add(facts, &self->program.commons,
                                         &weir_program_relation(&self->program, triple)->filing,
                                         triple[0], triple[1], triple[2]);
        weir_fact_give_roles(fact);
        fact->stamp = weir_decode_signed(in);
        fact->asserted = weir_decode_signed(in);
        fact->born = weir_decode_signed(in);
        const bool is_shown = weir_decode_count(in);
        if (is_shown) weir_shown_add(&loaded->shown, &self->showcase, facts, facts->all.count - 1);
    }
    load_watches(self, &loaded->memory, in, arena);
}

void weir_reasoner_load(weir_reasoner *reasoner, weir_decoder *in)
{
    weir_arena arena = {0};
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        load_group(reasoner, in, &arena);
        weir_arena_reset(&arena);
    }
    weir_arena_free(&arena);
}
