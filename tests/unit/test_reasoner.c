/* For any window, the incremental reasoner must hold and publish just what a naive evaluation of
 * that window's content gives: with events out of order, negation, changes of knowledge, and
 * snapshots taken and loaded on the way. */
#include "naive_rules.h"
#include "query/jena_parser.h"
#include "rdf/vocabulary.h"
#include "reason/reasoner.h"

enum { EVENT_COUNT = 60, RULES_MAX = 7, SEED_COUNT = 1500 };

typedef struct {
    int64_t time, stamp;
    cube triples;
    bool is_in_window;
} past_event;

typedef struct {
    dice random;
    weir_arena arena;
    rule rules[RULES_MAX];
    size_t rule_count;
    weir_buffer text;
    weir_reasoner_spec spec;
    weir_dictionary dictionary;
    weir_quad_store *store;
    weir_reasoner *reasoner;

    cube knowledge;
    past_event events[EVENT_COUNT];
    size_t event_count;
    cube own;   /* What the window held after the last event, beyond the knowledge's closure. */
    cube shown; /* What has been published and has held ever since. */
    size_t published_count;
} trial;

/* ---- Between the two worlds */

static weir_term term_of(trial *self, int value)
{
    if (is_number(value)) return weir_term_integer(value - NODES);
    return weir_term_iri(&self->arena, weir_arena_format(&self->arena, "urn:weir:data:%c%d",
                                                         value < NODES ? 'n' : 'p', value));
}

static weir_graph graph_of(trial *self, const cube *triples)
{
    weir_graph graph = {0};
    EACH_TRIPLE (s, p, o) {
        if (triples->at[s][p][o] == ABSENT) continue;
        WEIR_ARENA_PUSH(
            &self->arena, &graph,
            weir_triple(term_of(self, s), term_of(self, OBJECTS + p), term_of(self, o)));
    }
    return graph;
}

static bool is_exactly(trial *self, const weir_graph *actual, const cube *expected)
{
    const weir_graph wanted = graph_of(self, expected);
    const weir_graph_index index = weir_graph_index_create(&self->arena, actual, WEIR_SPO);
    WEIR_EACH (quad, &wanted) {
        if (!weir_graph_first(&index, *quad)) return false;
    }
    return actual->count == wanted.count;
}

static cube random_triples(trial *self, unsigned count, int64_t stamp)
{
    cube triples = empty_cube();
    while (count--) {
        const unsigned s = roll(&self->random, NODES);
        const unsigned p = roll(&self->random, one_in(&self->random, 6) ? PREDICATES : 2);
        triples.at[s][p][roll(&self->random, OBJECTS)] = stamp;
    }
    return triples;
}

static void change_knowledge(trial *self, cube knowledge)
{
    const weir_graph old = graph_of(self, &self->knowledge);
    const weir_graph new = graph_of(self, &knowledge);
    WEIR_EACH (quad, &new) {
        quad->graph = weir_vocabulary->default_graph;
        weir_quad_store_add(self->store, WEIR_LOADED, quad);
    }
    WEIR_EACH (quad, &old) {
        quad->graph = weir_vocabulary->default_graph;
        weir_quad_store_remove(self->store, WEIR_LOADED, quad);
    }
    self->knowledge = knowledge;
}

static void restart_from_snapshot(trial *self)
{
    weir_buffer bytes = {.arena = &self->arena};
    weir_reasoner_save(self->reasoner, &bytes);
    weir_reasoner_destroy(self->reasoner);
    self->reasoner = weir_reasoner_create(&self->spec, &self->dictionary, self->store,
                                          weir_vocabulary->default_graph);
    weir_decoder in = {.rest = weir_buffer_slice(&bytes)};
    weir_reasoner_load(self->reasoner, &in);
    assert_true(!in.failed && in.rest.length == 0);
}

/* ---- The window, by its definition */

typedef struct {
    bool is_missed, restarts;
    int64_t horizon; /* Of a sliding window. */
} movement;

static movement move_window(trial *self, past_event *event)
{
    const weir_window *window = &self->spec.window;
    const int64_t extent = window->extent;
    int64_t earliest = INT64_MAX;
    int64_t latest = 0;
    int64_t count = 0;
    for (const past_event *each = self->events; each < event; each++) {
        if (!each->is_in_window) continue;
        earliest = each->time < earliest ? each->time : earliest;
        latest = each->time > latest ? each->time : latest;
        count++;
    }
    movement result = {.horizon = ABSENT};
    if (window->sliding) {
        event->stamp = window->kind == WEIR_WINDOW_SIZE ? event - self->events : event->time;
        result.horizon =
            (window->kind == WEIR_WINDOW_RANGE && latest > event->time ? latest : event->stamp) -
            extent;
        result.is_missed = event->stamp <= result.horizon;
    } else if (window->kind == WEIR_WINDOW_SIZE) {
        result.restarts = count == extent;
    } else if (window->kind == WEIR_WINDOW_RANGE) {
        result.restarts = event->time / extent > latest / extent;
        result.is_missed = event->time / extent < latest / extent;
    } else if (window->kind == WEIR_WINDOW_GAP) {
        result.restarts = event->time - latest > extent;
        result.is_missed = count && earliest - event->time > extent;
    }
    for (past_event *each = self->events; each < event; each++) {
        if (result.restarts || each->stamp <= result.horizon) each->is_in_window = false;
    }
    event->is_in_window = !result.is_missed;
    return result;
}

/* Evaluates the window's content from nothing, and returns the facts that are due to be published.
 */
static cube evaluate(trial *self, movement moved)
{
    cube asserted = empty_cube();
    cube given = self->knowledge;
    for (const past_event *each = self->events; each < self->events + self->event_count; each++) {
        EACH_TRIPLE (s, p, o) {
            if (!each->is_in_window || each->triples.at[s][p][o] == ABSENT) continue;
            if (each->stamp > asserted.at[s][p][o]) asserted.at[s][p][o] = each->stamp;
            if (each->stamp > given.at[s][p][o]) given.at[s][p][o] = each->stamp;
        }
    }
    const cube background = closure(self->rules, self->rule_count, self->knowledge, false);
    const cube held = closure(self->rules, self->rule_count, given, true);
    cube due = empty_cube();
    EACH_TRIPLE (s, p, o) {
        int64_t *own = &self->own.at[s][p][o];
        const bool held_until_now = *own != ABSENT && *own >= moved.horizon && !moved.restarts;
        *own = background.at[s][p][o] == ABSENT ? held.at[s][p][o] : asserted.at[s][p][o];
        if (!held_until_now || *own == ABSENT) self->shown.at[s][p][o] = ABSENT;
        if (!held_until_now && asserted.at[s][p][o] == ABSENT) {
            due.at[s][p][o] = self->shown.at[s][p][o] = *own;
        }
    }
    return due;
}

/* ---- The trial */

static const char *take_event(trial *self, int64_t time)
{
    past_event *event = &self->events[self->event_count++];
    event->time = time;
    event->triples = random_triples(self, 1 + roll(&self->random, 3), 0);
    const movement moved = move_window(self, event);
    const cube due = moved.is_missed ? empty_cube() : evaluate(self, moved);

    const weir_graph graph = graph_of(self, &event->triples);
    const weir_intake intake = {.graph = &graph,
                                .time = time,
                                .arena = &self->arena,
                                .budget = &(weir_budget){.steps_left = 100000000},
                                .limits = &WEIR_DEFAULT_LIMITS};
    const weir_conclusions conclusions = weir_reasoner_take(self->reasoner, &intake);
    self->published_count += conclusions.facts.count;
    if (conclusions.verdict != (moved.is_missed ? WEIR_MISSED_WINDOW : WEIR_REASONED)) {
        return "the verdict";
    }
    if (!is_exactly(self, &conclusions.facts, &due)) return "what is published";
    if (one_in(&self->random, 2)) return NULL;

    weir_graph in_store = {0};
    weir_reasoner_show_facts(self->reasoner);
    weir_quad_search all =
        weir_quad_store_find(self->store, WEIR_LIVE, WEIR_PRESENT, (weir_quad){0});
    for (const weir_quad *quad; (quad = weir_quad_search_next(&all));) {
        WEIR_ARENA_PUSH(&self->arena, &in_store, *quad);
    }
    return is_exactly(self, &in_store, &self->shown) ? NULL : "what the knowledge base holds";
}

static void start_trial(trial *self, weir_arena *rule_arena, weir_window window)
{
    const bool is_monotonic = one_in(&self->random, 3);
    self->rule_count = 2 + roll(&self->random, RULES_MAX - 1);
    self->text.arena = rule_arena;
    /* Rules that never fire, but use up the lanes of a row and the bits of roles. */
    for (unsigned i = one_in(&self->random, 8) ? 26 + roll(&self->random, 8) : 0; i > 0; i--) {
        weir_put_format(&self->text, "[(?a :q%u ?b) (?b :q%u ?c) -> (?a :q%u ?c)]\n", i, i, i);
    }
    for (size_t i = 0; i < self->rule_count; i++) {
        self->rules[i] = random_rule(&self->random, is_monotonic);
        put_rule(&self->random, &self->text, &self->rules[i]);
    }
    weir_prefixes prefixes = {.arena = rule_arena};
    weir_error error;
    const weir_rule *culprit;
    weir_prefixes_add_usual(&prefixes);
    self->spec = (weir_reasoner_spec){.window = window, .shows_facts = true};
    if (weir_jena_parse(rule_arena, &prefixes, weir_buffer_slice(&self->text), &self->spec.rules,
                        &error) != WEIR_OK ||
        weir_rule_set_stratify(&self->spec.rules, &culprit, &error) != WEIR_OK) {
        fail_msg("%s\n%s", error.message, weir_buffer_string(&self->text));
    }
    self->store = weir_quad_store_create(&self->dictionary);
    self->reasoner = weir_reasoner_create(&self->spec, &self->dictionary, self->store,
                                          weir_vocabulary->default_graph);
    self->knowledge = self->own = self->shown = empty_cube();
}

static size_t run_trial(unsigned seed, weir_window window)
{
    trial *self = WEIR_NEW(trial);
    weir_arena rule_arena = {0};
    self->random = dice_for(seed);
    window.extent = 1 + roll(&self->random, 12);
    start_trial(self, &rule_arena, window);
    int64_t time = 100;
    for (unsigned step = 0; step < EVENT_COUNT; step++, weir_arena_reset(&self->arena)) {
        if (one_in(&self->random, step ? 25 : 2)) {
            change_knowledge(self, random_triples(self, roll(&self->random, 5), INT64_MAX));
        }
        if (one_in(&self->random, 25)) restart_from_snapshot(self);
        time += roll(&self->random, one_in(&self->random, 12) ? 20 : 3);
        const char *difference =
            take_event(self, one_in(&self->random, 6) ? time - roll(&self->random, 15) : time);
        if (difference) {
            fail_msg("seed %u, event %u: %s differs, with\n%s", seed, step, difference,
                     weir_buffer_string(&self->text));
        }
    }
    const size_t published_count = self->published_count;
    weir_reasoner_destroy(self->reasoner);
    weir_quad_store_destroy(self->store);
    weir_dictionary_free(&self->dictionary);
    weir_arena_free(&self->arena);
    weir_arena_free(&rule_arena);
    free(self);
    return published_count;
}

static void try_window(weir_window_kind kind, bool sliding)
{
    const unsigned first = SEED_COUNT * (2 * kind + sliding);
    size_t published_count = 0;
    for (unsigned seed = first; seed < first + SEED_COUNT / (sliding ? 1U : 6U); seed++) {
        published_count += run_trial(seed, (weir_window){.kind = kind, .sliding = sliding});
    }
    assert_true(published_count > 1000);
}

TEST(sliding_by_size)
{
    try_window(WEIR_WINDOW_SIZE, true);
}

TEST(sliding_by_time)
{
    try_window(WEIR_WINDOW_RANGE, true);
}

TEST(tumbling_by_size)
{
    try_window(WEIR_WINDOW_SIZE, false);
}

TEST(tumbling_by_time)
{
    try_window(WEIR_WINDOW_RANGE, false);
}

TEST(sessions)
{
    try_window(WEIR_WINDOW_GAP, false);
}

TEST(whole_history)
{
    try_window(WEIR_WINDOW_ALL, false);
}

RUN_TESTS(CASE(sliding_by_size), CASE(sliding_by_time), CASE(tumbling_by_size),
          CASE(tumbling_by_time), CASE(sessions), CASE(whole_history))
