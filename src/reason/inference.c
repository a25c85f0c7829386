/* What a window holds: adding facts, and reading them on behalf of builtins. */
#include "reason/inference.h"

static bool agrees_by_value(const weir_fact *fact, const weir_term like[3], weir_places places)
{
    for (size_t place = 0; place < 3; place++) {
        if (places >> place & 1 && !weir_value_equal(fact->at[place], like[place])) return false;
    }
    return true;
}

static inline weir_fact *find_fact(const weir_facts *facts, const weir_term triple[3],
                                   const weir_filing *filing, weir_stamp least)
{
    for (uint32_t link = weir_facts_narrowest_chain(facts, triple, filing); link;) {
        weir_fact *fact = weir_facts_follow(facts, &link);
        if ((fact->stamp >= least || fact->flags & WEIR_FACT_SUSPENDED) &&
            fact->at[0] == triple[0] && fact->at[1] == triple[1] && fact->at[2] == triple[2]) {
            return fact;
        }
    }
    return NULL;
}

/* By the places that a watch knows. */
static const weir_filing watch_filings[] = {
    {.indexes = 1 << 0}, {.indexes = 1 << 1}, {.indexes = 1 << 2}, {.indexes = 1 << 3},
    {.indexes = 1 << 4}, {.indexes = 1 << 5}, {.indexes = 1 << 6}, {.indexes = 1 << 7},
};

static weir_fact *find_watch(const weir_inference *self, const weir_term like[3],
                             weir_places places)
{
    const weir_hashes hashes = weir_hashes_of(like, places);
    const weir_facts *watches = &self->memory->watches;
    for (uint32_t link = weir_facts_chain(watches, weir_chain_hash(&hashes, places)); link;) {
        weir_fact *watch = weir_facts_follow(watches, &link);
        if (watch->stamp > self->horizon && watch->filing == &watch_filings[places] &&
            agrees_by_value(watch, like, places)) {
            return watch;
        }
    }
    return NULL;
}

static inline void queue(weir_inference *self, weir_fact *fact, bool was_newest)
{
    enum { USUAL_LENGTH = 32 };
    if (weir_relation_of(fact)->triggers.count == 0) return;
    if (!self->queue.items) {
        self->queue.items =
            weir_arena_allocate(self->arena, USUAL_LENGTH * sizeof *self->queue.items);
        self->queue.capacity = USUAL_LENGTH;
    }
    WEIR_ARENA_PUSH(
        self->arena, &self->queue,
        (weir_queued_fact){(uint32_t)(fact - self->memory->facts.all.items), was_newest});
    fact->turn = (uint32_t)self->queue.count;
}

void weir_inference_queue(weir_inference *self, weir_fact *fact, bool was_newest)
{
    queue(self, fact, was_newest);
}

static void check_watches(weir_inference *self, const weir_fact *fact)
{
    for (unsigned watched = weir_relation_of(fact)->watched; watched; watched &= watched - 1) {
        const weir_fact *watch = find_watch(self, fact->at, (weir_places)__builtin_ctz(watched));
        if (!watch) continue;
        self->is_contradicted = true;
        self->contradicted_rule = watch->turn;
    }
}

/* The triple has the window's words. */
__attribute__((always_inline)) static inline void add(weir_inference *self,
                                                      const weir_relation *relation,
                                                      const weir_term triple[3], weir_stamp stamp,
                                                      bool is_asserted)
{
    weir_facts *facts = &self->memory->facts;
    /* An asserted fact is kept even so, because the knowledge may change. */
    if (!is_asserted && !weir_term_is_own(triple[0]) && !weir_term_is_own(triple[2]) &&
        find_fact(self->background, triple, &relation->filing, WEIR_STAMP_FOREVER)) {
        return;
    }
    weir_fact *fact = find_fact(facts, triple, &relation->filing, self->recent);
    if (!fact) {
        fact = weir_facts_add(facts, self->commons, &relation->filing, triple[0], triple[1],
                              triple[2]);
        fact->born = self->clock;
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
    if (arrives && relation->watched) check_watches(self, fact);
    const bool was_newest = !arrives && !fact->turn && fact->stamp >= self->newest;
    fact->stamp = stamp;
    queue(self, fact, was_newest);
}

static inline weir_term word_for(weir_inference *self, weir_term term)
{
    return weir_pool_add(&self->memory->facts.terms, self->commons, term);
}

void weir_inference_assert(weir_inference *self, const weir_term triple[3], weir_stamp stamp)
{
    weir_quad quad = weir_triple(triple[0], triple[1], triple[2]);
    weir_inference_assert_all(self, &(weir_graph){&quad, 1, 1}, stamp);
}

void weir_inference_assert_all(weir_inference *self, const weir_graph *graph, weir_stamp stamp)
{
    /* A run of triples mostly shares its subject, which needs looking up only once. */
    weir_term subject = WEIR_NO_TERM;
    weir_term subject_word = WEIR_NO_TERM;
    const weir_program *program = self->program;
    for (size_t i = 0, count = graph->count; i < count; i++) {
        const weir_quad *quad = &graph->items[i];
        const weir_relation *relation = weir_program_relation(program, quad->at);
        if (!relation->is_used) continue;
        if (quad->subject != subject) subject_word = word_for(self, subject = quad->subject);
        const weir_term triple[] = {
            subject_word,
            relation->predicate ? relation->predicate : word_for(self, quad->predicate),
            relation->object ? relation->object : word_for(self, quad->object)};
        add(self, relation, triple, stamp, true);
    }
}

void weir_inference_derive(weir_inference *self, weir_term triple[3], weir_places computed,
                           const weir_relation *relation)
{
    enum { STEPS_TO_STORE = 4 };
    weir_spend(self->budget, STEPS_TO_STORE);
    for (; computed; computed &= computed - 1) {
        triple[__builtin_ctz(computed)] = word_for(self, triple[__builtin_ctz(computed)]);
    }
    add(self, relation ? relation : weir_program_relation(self->program, triple), triple,
        self->stamp, false);
}

weir_fact *weir_memory_add_watch(weir_memory *memory, weir_commons *commons,
                                 const weir_term like[3], weir_places known)
{
    weir_facts *watches = &memory->watches;
    weir_term kept[3];
    for (size_t place = 0; place < 3; place++) {
        kept[place] = weir_pool_add(&watches->terms, commons,
                                    known >> place & 1 ? like[place] : WEIR_NO_TERM);
    }
    return weir_facts_add(watches, commons, &watch_filings[known], kept[0], kept[1], kept[2]);
}

static void watch_for(weir_inference *self, const weir_term like[3], weir_places known)
{
    weir_fact *watch = find_watch(self, like, known);
    if (!watch) {
        watch = weir_memory_add_watch(self->memory, self->commons, like, known);
        watch->turn = (uint32_t)(self->rule - self->program->rules->rules.items);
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
