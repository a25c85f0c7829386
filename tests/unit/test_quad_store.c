/* The quad store against an array of counts, now and at pinned commits. */
#include "knowledge/quad_store.h"
#include "support.h"

enum {
    TERM_COUNT = 3,
    QUAD_COUNT = TERM_COUNT * TERM_COUNT * TERM_COUNT * TERM_COUNT,
    PIN_COUNT = 3
};

typedef struct {
    unsigned holders[2][QUAD_COUNT]; /* By layer. */
    uint64_t commit;
} model;

typedef struct {
    dice random;
    weir_term terms[TERM_COUNT];
    weir_quad_store *store;
} trial;

static weir_quad quad_numbered(const trial *self, unsigned number)
{
    weir_quad quad;
    for (size_t place = 0; place < 4; place++, number /= TERM_COUNT) {
        quad.at[place] = self->terms[number % TERM_COUNT];
    }
    return quad;
}

static bool search_agrees(trial *self, const model *expected)
{
    const weir_layer layers = (weir_layer)(1 + roll(&self->random, WEIR_ALL_LAYERS));
    const weir_places places = roll(&self->random, WEIR_SPOG + 1);
    weir_quad like = quad_numbered(self, roll(&self->random, QUAD_COUNT));
    for (size_t place = 0; place < 4; place++) {
        like.at[place] = places >> place & 1 ? like.at[place] : WEIR_NO_TERM;
    }

    for (unsigned number = 0; number < QUAD_COUNT; number++) {
        const weir_quad quad = quad_numbered(self, number);
        int count = 0;
        for (unsigned layer = 0; layer < 2 && weir_quad_agrees(&quad, &like, places); layer++) {
            count += layers >> layer & 1 && expected->holders[layer][number];
        }
        weir_quad_search search = weir_quad_store_find(self->store, layers, expected->commit, like);
        for (const weir_quad *found; (found = weir_quad_search_next(&search));) {
            count -= weir_quad_agrees(found, &quad, WEIR_SPOG);
        }
        if (count != 0) return false;
    }
    return true;
}

static void change(trial *self, model *now)
{
    const unsigned layer = roll(&self->random, 2);
    const unsigned number = roll(&self->random, QUAD_COUNT);
    const weir_quad quad = quad_numbered(self, number);
    if (now->holders[layer][number] && !one_in(&self->random, 4)) {
        weir_quad_store_remove(self->store, (weir_layer)(1 << layer), &quad);
        now->holders[layer][number]--;
    } else {
        weir_quad_store_add(self->store, (weir_layer)(1 << layer), &quad);
        now->holders[layer][number]++;
    }
}

TEST(searches_equal_a_scan)
{
    weir_arena arena = {0};
    for (unsigned seed = 0; seed < 10; seed++) {
        weir_dictionary dictionary = {0};
        trial self = {dice_for(seed),
                      {weir_term_iri(&arena, WEIR_SLICE("x:a")),
                       weir_term_string(&arena, WEIR_SLICE("x:a")), weir_term_integer(1)},
                      weir_quad_store_create(&dictionary)};
        model now = {.commit = WEIR_PRESENT};
        model pinned[PIN_COUNT] = {now, now, now};
        for (unsigned step = 0; step < 1000; step++) {
            model *pin = &pinned[roll(&self.random, PIN_COUNT)];
            change(&self, &now);
            if (!search_agrees(&self, pin->commit == WEIR_PRESENT ? &now : pin)) {
                fail_msg("seed %u, step %u", seed, step);
            }
            if (!one_in(&self.random, 30)) continue;
            if (pin->commit == WEIR_PRESENT) {
                *pin = now;
                pin->commit = weir_quad_store_pin(self.store);
            } else {
                weir_quad_store_unpin(self.store, pin->commit);
                pin->commit = WEIR_PRESENT;
            }
        }
        weir_quad_store_destroy(self.store);
        weir_dictionary_free(&dictionary);
    }
    weir_arena_free(&arena);
}

RUN_TESTS(CASE(searches_equal_a_scan))
