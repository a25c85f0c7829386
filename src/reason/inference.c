/* What a window holds: adding facts, and reading them on behalf of builtins. */
#include "reason/inference.h"

static bool agrees_by_value(const weir_fact *fact, const weir_term like[3], weir_places places)
{
    for (size_t place = 0; place < 3; place++) {
        if (places >> place & 1 && !weir_value_equal(fact->at[place], like[place])) return false;
    }
    return true;
}

static weir_fact *find_fact(const weir_facts *facts, const weir_term triple[3],
                            const weir_hashes *hashes, unsigned indexes, weir_stamp least)
{
    if (facts->chain_count == 0) return NULL;
    for (uint32_t link = weir_facts_narrowest_chain(facts, hashes, indexes); link;) {
        weir_fact *fact = weir_facts_follow(facts, &link);
        if ((fact->stamp >= least || fact->flags & WEIR_FACT_SUSPENDED) &&
            weir_term_equal(fact->at[0], triple[0]) && weir_term_equal(fact->at[2], triple[2]) &&
            weir_term_equal(fact->at[1], triple[1])) {
            return fact;
        }
    }
    return NULL;
}

static weir_fact *find_watch(const weir_inference *self, const weir_term like[3],
                             const weir_hashes *hashes, weir_places places)
{
    const weir_facts *watches = &self->memory->watches;
    for (uint32_t link = weir_facts_chain(watches, weir_chain_hash(hashes, places)); link;) {
        weir_fact *watch = weir_facts_follow(watches, &link);
        if (watch->stamp > self->horizon && watch->indexes == 1U << places &&
            agrees_by_value(watch, like, places)) {
            return watch;
        }
    }
    return NULL;
}

void weir_inference_queue(weir_inference *self, weir_fact *fact, const weir_relation *relation,
                          bool was_newest)
{
    enum { USUAL_LENGTH = 32 };
    if (relation->triggers.count == 0) return;
    if (!self->queue.items) {
        self->queue.items =
            weir_arena_allocate(self->arena, USUAL_LENGTH * sizeof *self->queue.items);
        self->queue.capacity = USUAL_LENGTH;
    }
    WEIR_ARENA_PUSH(
        self->arena, &self->queue,
        (weir_queued_fact){(size_t)(fact - self->memory->facts.all.items), relation, was_newest});
    fact->turn = (uint32_t)self->queue.count;
}

static void add(weir_inference *self, const weir_relation *relation, const weir_term triple[3],
                weir_stamp stamp, bool is_asserted)
{
    weir_facts *facts = &self->memory->facts;
    const weir_hashes hashes = weir_hashes_of(triple, WEIR_SPO);
    weir_fact *fact = NULL;
    if (weir_may_have_role(triple[WEIR_SUBJECT], relation->roles[0])) {

        /* An asserted fact is kept even so, because the knowledge may change. */
        if (!is_asserted &&
            find_fact(self->background, triple, &hashes, relation->indexes, WEIR_STAMP_FOREVER)) {
            return;
        }
        fact = find_fact(facts, triple, &hashes, relation->indexes, self->recent);
    }
    if (!fact) {
        const weir_fact fresh = {.at = {triple[0], triple[1], triple[2]},
                                 .stamp = WEIR_STAMP_DEAD,
                                 .asserted = WEIR_STAMP_DEAD,
                                 .born = self->clock};
        fact = weir_relation_add(relation, facts, self->program->dictionary, fresh, &hashes);
        if (!is_asserted && !relation->is_hidden) {
            WEIR_ARENA_PUSH(self->arena, &self->fresh, facts->all.count - 1);
        }
    } else if (self->followed[0] && !is_asserted &&
               (weir_term_equal(triple[0], self->followed[0]) ||
                weir_term_equal(triple[0], self->followed[1]))) {
        WEIR_ARENA_PUSH(self->arena, &self->renewed, (size_t)(fact - facts->all.items));
    }
    if (is_asserted && stamp > fact->asserted) fact->asserted = stamp;
    if (stamp <= fact->stamp) return;

    const bool arrives = fact->stamp <= self->horizon;
    for (unsigned watched = arrives ? relation->watched : 0; watched; watched &= watched - 1) {
        const weir_fact *watch =
            find_watch(self, triple, &hashes, (weir_places)__builtin_ctz(watched));
        if (!watch) continue;
        self->is_contradicted = true;
        self->contradicted_rule = watch->turn;
    }
    const bool was_newest = !arrives && !fact->turn && fact->stamp >= self->newest;
    fact->stamp = stamp;
    weir_inference_queue(self, fact, relation, was_newest);
}

static void assert_in(weir_inference *self, const weir_relation *relation,
                      const weir_term triple[3], weir_stamp stamp)
{
    if (!relation->is_used) return;
    /* A run of triples mostly shares its subject, which need be interned only once. */
    const weir_facts *facts = &self->memory->facts;
    const weir_term subject = triple[WEIR_SUBJECT];
    const bool repeats = subject == self->last_subject[0];
    const size_t count = facts->all.count;
    add(self, relation,
        (weir_term[]){repeats ? self->last_subject[1] : subject,
                      relation->predicate ? relation->predicate : triple[1], triple[2]},
        stamp, true);
    if (facts->all.count == count) return;
    self->last_subject[0] = subject;
    self->last_subject[1] = facts->all.items[count].at[WEIR_SUBJECT];
}

void weir_inference_assert(weir_inference *self, const weir_term triple[3], weir_stamp stamp)
{
    assert_in(self, weir_program_relation(self->program, triple), triple, stamp);
}

void weir_inference_assert_all(weir_inference *self, const weir_graph *graph, weir_stamp stamp)
{
    enum { AT_ONCE = 16 };
    const weir_facts *facts = &self->memory->facts;
    for (size_t first = 0; first < graph->count; first += AT_ONCE) {
        const weir_quad *quads = &graph->items[first];
        const size_t count = graph->count - first < AT_ONCE ? graph->count - first : AT_ONCE;
        const weir_relation *relations[AT_ONCE];
        for (size_t i = 0; i < count; i++) {
            relations[i] = weir_program_relation(self->program, quads[i].at);
            if (!relations[i]->is_used) continue;
            weir_facts_prefetch(facts, quads[i].at, relations[i]->indexes);
            weir_dictionary_prefetch(self->program->dictionary, quads[i].subject);
            weir_dictionary_prefetch(self->program->dictionary, quads[i].object);
        }
        for (size_t i = 0; i < count; i++) assert_in(self, relations[i], quads[i].at, stamp);
    }
}

void weir_inference_derive(weir_inference *self, const weir_term triple[3],
                           const weir_relation *relation)
{
    enum { STEPS_TO_STORE = 4 };
    weir_spend(self->budget, STEPS_TO_STORE);
    add(self, relation ? relation : weir_program_relation(self->program, triple), triple,
        self->stamp, false);
}

static void watch_for(weir_inference *self, const weir_term like[3], weir_places known)
{
    const weir_hashes hashes = weir_hashes_of(like, known);
    weir_fact *watch = find_watch(self, like, &hashes, known);
    if (!watch) {
        weir_fact fresh = {.stamp = self->stamp,
                           .turn = (uint32_t)(self->rule - self->program->rules->rules.items),
                           .indexes = (uint8_t)(1U << known)};
        for (size_t place = 0; place < 3; place++) {
            fresh.at[place] = known >> place & 1 ? like[place] : 0;
        }
        watch = weir_facts_add(&self->memory->watches, self->program->dictionary, fresh, &hashes);
    }
    if (watch->stamp < self->stamp) watch->stamp = self->stamp;
}

/* The current match relies on a fact with this stamp, which matters if the match outlives it. */
static void rely_on(weir_inference *self, weir_stamp stamp)
{
    weir_memory *memory = self->memory;
    if (stamp >= self->stamp || (memory->has_deadline && memory->deadline <= stamp)) return;
    memory->has_deadline = true;
    memory->deadline = stamp;
}

typedef struct {
    const weir_inference *inference;
    const weir_term *like;
    weir_places known;
    uint32_t hash, link;
    const weir_facts *facts;
} scan;

static scan start_scan(const weir_inference *self, const weir_term like[3], weir_places known)
{
    const weir_hashes hashes = weir_hashes_of(like, known);
    const uint32_t hash = weir_chain_hash(&hashes, known);
    return (scan){
        self, like, known, hash, weir_facts_chain(self->background, hash), self->background};
}

/* The facts of the background, then those of the window. */
static const weir_fact *scan_next(scan *self)
{
    const weir_inference *inference = self->inference;
    for (;;) {
        if (!self->link && self->facts == inference->background) {
            self->facts = &inference->memory->facts;
            self->link = weir_facts_chain(self->facts, self->hash);
        }
        if (!self->link) return NULL;
        const weir_fact *fact = weir_facts_follow(self->facts, &self->link);
        if (fact->stamp > inference->horizon && agrees_by_value(fact, self->like, self->known)) {
            return weir_spend(inference->budget, 1) ? fact : NULL;
        }
    }
}

weir_terms weir_inference_read(weir_inference *self, const weir_term like[3], weir_places known)
{
    weir_terms objects = {0};
    scan matches = start_scan(self, like, known);
    for (const weir_fact *fact; (fact = scan_next(&matches));) {
        WEIR_ARENA_PUSH(self->arena, &objects, fact->at[WEIR_OBJECT]);
        rely_on(self, fact->stamp);
    }
    watch_for(self, like, known);
    return objects;
}

bool weir_inference_lacks(weir_inference *self, const weir_term like[3], weir_places known)
{
    weir_stamp longest = WEIR_STAMP_DEAD;
    scan matches = start_scan(self, like, known);
    for (const weir_fact *fact; longest < self->stamp && (fact = scan_next(&matches));) {
        if (fact->stamp > longest) longest = fact->stamp;
    }
    if (longest == WEIR_STAMP_DEAD) {
        watch_for(self, like, known);
    } else {
        rely_on(self, longest);
    }
    return longest == WEIR_STAMP_DEAD;
}
