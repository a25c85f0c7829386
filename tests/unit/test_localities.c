/* The walk that keeps what it learns of places, against one that reads the knowledge afresh, and
 * both against a closure worked out in an array, while the knowledge changes. */
#include "match/gazetteer.h"
#include "match/localities.h"
#include "rdf/vocabulary.h"
#include "support.h"

enum { THING_COUNT = 12 };

typedef struct {
    dice random;
    weir_arena arena;
    weir_quad_store *store;
    weir_lexicon *lexicon;
    weir_term things[THING_COUNT]; /* Loose, as an event's are. */
    bool is_in[THING_COUNT][THING_COUNT];
    bool has_axioms;
} trial;

static void hear(void *lexicon, weir_layer layer, const weir_quad *quad, bool is_added)
{
    (void)layer;
    weir_lexicon_hear(lexicon, quad, is_added);
}

static void change(trial *self)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_term properties[] = {known->located_in, known->located_in,   known->type,
                                    known->labels[1],  known->sub_class_of, known->same_as};
    const unsigned property = roll(&self->random, self->has_axioms ? 6 : 4);
    const unsigned from = roll(&self->random, THING_COUNT);
    const unsigned to = roll(&self->random, THING_COUNT);
    const bool is_present = one_in(&self->random, property == 5 ? 30 : 7);
    const weir_term object = property == 3 ? weir_term_integer(to) : self->things[to];
    const weir_quad quad = {
        {self->things[from], properties[property], object, known->default_graph}};
    weir_quad_store_set(self->store, WEIR_LOADED, &quad, is_present);
    if (property < 2) self->is_in[from][to] = is_present;
}

static void make_transitive(const trial *self)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_quad axiom = {
        {known->located_in, known->type, known->transitive, known->default_graph}};
    weir_quad_store_set(self->store, WEIR_LOADED, &axiom, true);
}

static int compare_profiles(const void *a, const void *b)
{
    return weir_term_order(((const weir_profile *)a)->term, ((const weir_profile *)b)->term);
}

static weir_profiles walk(trial *self, weir_lexicon *lexicon, unsigned start, int64_t *steps)
{
    weir_gazetteer gazetteer = {.arena = &self->arena, .store = self->store, .lexicon = lexicon};
    const weir_ontology *ontology = weir_gazetteer_ontology(&gazetteer);
    weir_term_set things = {0};
    weir_term_set_add(&self->arena, &things, self->things[start]);
    weir_profiles found = weir_localities_around(ontology, &things, 1);
    *steps = INT64_MAX - ontology->effort.budget->steps_left;
    WEIR_EACH (each, &found) weir_profile_names(ontology, each);
    WEIR_SORT(&found, compare_profiles);
    return found;
}

static bool are_alike(const weir_profile *a, const weir_profile *b)
{
    bool is_so = weir_term_equal(a->term, b->term) && a->names.count == b->names.count &&
                 a->kinds.terms.count == b->kinds.terms.count;
    WEIR_EACH (kind, &a->kinds.terms) is_so &= weir_term_set_has(&b->kinds, *kind);
    for (size_t i = 0; is_so && i < a->names.count; i++) {
        is_so = weir_slice_equal(a->names.items[i], b->names.items[i]);
    }
    return is_so;
}

static bool is_closure(const trial *self, unsigned start, const weir_profiles *found)
{
    bool is_reached[THING_COUNT] = {0};
    is_reached[start] = true;
    for (unsigned step = 0; step < THING_COUNT * THING_COUNT * THING_COUNT; step++) {
        const unsigned from = step / THING_COUNT % THING_COUNT;
        is_reached[step % THING_COUNT] |= is_reached[from] && self->is_in[from][step % THING_COUNT];
    }
    for (unsigned thing = 0; thing < THING_COUNT; thing++) {
        unsigned count = 0;
        WEIR_EACH (each, found) count += weir_term_equal(each->term, self->things[thing]);
        if (count != is_reached[thing]) return false;
    }
    return true;
}

/* What has been kept must change neither the answer nor the steps that it costs. */
static bool walks_agree(trial *self)
{
    const unsigned start = roll(&self->random, THING_COUNT);
    int64_t steps[3];
    weir_lexicon *empty = weir_lexicon_create(self->store);
    walk(self, empty, start, &steps[0]);
    weir_lexicon_destroy(empty);
    const weir_profiles kept = walk(self, self->lexicon, start, &steps[1]);
    const weir_profiles fresh = walk(self, NULL, start, &steps[2]);
    bool is_so = steps[0] == steps[1] && kept.count == fresh.count &&
                 (self->has_axioms || is_closure(self, start, &kept));
    for (size_t i = 0; is_so && i < kept.count; i++) {
        is_so = are_alike(&kept.items[i], &fresh.items[i]);
    }
    return is_so;
}

static weir_table *kept_by(trial *self)
{
    weir_gazetteer gazetteer = {
        .arena = &self->arena, .store = self->store, .lexicon = self->lexicon};
    return weir_lexicon_localities(weir_gazetteer_ontology(&gazetteer));
}

/* Some places have been kept, and there is no room for the others. */
static bool walks_agree_when_full(trial *self)
{
    weir_table *kept = kept_by(self);
    const size_t count = kept->count;
    weir_arena_allocate(kept->arena, WEIR_LOCALITY_BYTES_MAX);
    bool is_so = true;
    for (unsigned i = 0; i < THING_COUNT; i++) is_so &= walks_agree(self);
    return is_so && kept_by(self)->count == count;
}

TEST(what_is_kept_of_places_follows_the_knowledge)
{
    for (unsigned seed = 0; seed < 12; seed++) {
        weir_dictionary dictionary = {0};
        trial self = {.random = dice_for(seed), .has_axioms = seed % 2};
        self.store = weir_quad_store_create(&dictionary);
        self.lexicon = weir_lexicon_create(self.store);
        weir_quad_store_listen(self.store, (weir_quad_listener){hear, self.lexicon});
        for (unsigned i = 0; i < THING_COUNT; i++) {
            self.things[i] = weir_term_iri(&self.arena, weir_arena_format(&self.arena, "x:%u", i));
        }
        if (seed % 4 == 3) make_transitive(&self);
        for (unsigned step = 0; step < 1000; step++) {
            const weir_arena mark = self.arena;
            change(&self);
            if (!walks_agree(&self) || (step % 250 == 249 && !walks_agree_when_full(&self))) {
                fail_msg("seed %u, step %u", seed, step);
            }
            weir_arena_rewind(&self.arena, mark);
        }
        weir_lexicon_destroy(self.lexicon);
        weir_quad_store_destroy(self.store);
        weir_dictionary_free(&dictionary);
        weir_arena_free(&self.arena);
    }
}

RUN_TESTS(CASE(what_is_kept_of_places_follows_the_knowledge))
