/* The engine's routing against a scan of every subscription, while the knowledge changes. */
#include "entries.h"
#include "query/sparql.h"
#include "query/update.h"

enum { FAMILY_COUNT = 12 };

static const char *const properties[] = {":p", ":q", ":r", "a"};
static const char *const values[] = {":t0", ":t1", ":K0", ":K1", "1", "2", "2.0", "'2'"};
static const char *const axioms[] = {
    ":K0 rdfs:subClassOf :K1",      ":K1 owl:equivalentClass :t0", ":p rdfs:subPropertyOf :q",
    ":q owl:equivalentProperty :r", ":r owl:inverseOf :p",         ":p a owl:TransitiveProperty",
    ":t0 owl:sameAs :t1",
};

typedef struct {
    dice random;
    unsigned seed;
    weir_arena arena;
    weir_prefixes prefixes;
    weir_engine *engine;
    weir_error error;
    size_t match_count, chained_count;
} trial;

static void put_statement(trial *self, weir_buffer *out, const char *subject)
{
    weir_put_format(out, "%s %s ", subject, PICK(&self->random, properties));
    weir_put_format(out, "%s . ", PICK(&self->random, values));
}

/* Its own variable is named `name`, so that two patterns can be put side by side. */
static void put_pattern(trial *self, weir_buffer *out, char name, unsigned depth)
{
    static const char *const subjects[] = {"?root", "?twin", ":t0", "[]"};
    static const char *const tests[] = {"FILTER(?%c > 1) ", "FILTER(?%c IN (1, :t1)) ",
                                        "FILTER(2 = ?%c) ", "VALUES ?%c { 2 :K1 } "};
    static const char *const openings[] = {"GRAPH weir:knowledge", "GRAPH weir:knowledge",
                                           "FILTER NOT EXISTS", "OPTIONAL", ""};
    weir_put_text(out, "{ ");
    for (unsigned count = 1 + roll(&self->random, 3) / 2; count > 0; count--) {
        const unsigned form = roll(&self->random, depth ? 2 + WEIR_COUNT(openings) : 2);
        const char *const subject = PICK(&self->random, subjects);
        if (form == 0) put_statement(self, out, subject);
        if (form == 1) {
            weir_put_format(out, "%s %s ?%c . ", subject, PICK(&self->random, properties), name);
            for (const char *at = PICK(&self->random, tests); *at; at++) {
                weir_put_char(out, (char)(*at == '%' ? (at++, name) : *at));
            }
        }
        if (form < 2) continue;
        weir_put_text(out, openings[form - 2]);
        put_pattern(self, out, name, depth - 1);
        if (*openings[form - 2]) continue;
        weir_put_text(out, "UNION ");
        put_pattern(self, out, name, depth - 1);
    }
    weir_put_text(out, "} ");
}

static void define(trial *self, weir_slice yaml)
{
    weir_entry entry = entry_defining(&self->arena, &self->prefixes, yaml.data);
    assert_int_equal(weir_engine_step(self->engine, &entry, NULL, NULL, &self->error), WEIR_OK);
}

/* `first` reads the stream, `second` reads `first`, and `both` has the conditions of the two. */
static void define_family(trial *self, unsigned number)
{
    static const char *const of_first[] = {"", "", "", "key: t0,", "type: K1,"};
    static const char *const of_second[] = {"", "", "", "if: q > 1,", "if: 'r = :t0',"};
    weir_arena *arena = &self->arena;
    weir_buffer patterns[2] = {{.arena = arena}, {.arena = arena}};
    put_pattern(self, &patterns[0], 'x', 2);
    put_pattern(self, &patterns[1], 'y', 1);
    const char *const a = weir_buffer_string(&patterns[0]);
    const char *const b = weir_buffer_string(&patterns[1]);
    const char *const more[] = {PICK(&self->random, of_first), PICK(&self->random, of_second)};
    define(self, weir_arena_format(arena, "subscriptions: {first%u: {from: s, %s where: \"%s\"}}",
                                   number, more[0], a));
    define(self,
           weir_arena_format(arena, "subscriptions: {second%u: {from: first%u, %s where: \"%s\"}}",
                             number, number, more[1], b));
    define(self,
           weir_arena_format(arena, "subscriptions: {both%u: {from: s, %s %s where: \"%s %s\"}}",
                             number, more[0], more[1], a, b));
}

static weir_change change_of(trial *self, const char *verb, const char *triples,
                             const weir_quad_store *store)
{
    weir_update update;
    weir_draft draft = {.store = store, .commit = WEIR_PRESENT};
    weir_budget budget = weir_budget_of(INT64_MAX);
    weir_solving solving = {.arena = &self->arena, .budget = &budget};
    const weir_sparql_options options = {
        .arena = &self->arena, .prefixes = &self->prefixes, .error = &self->error};
    assert_int_equal(
        weir_update_parse(
            &options, weir_arena_format(&self->arena, "%s DATA { GRAPH :g { %s } }", verb, triples),
            &update),
        WEIR_OK);
    assert_int_equal(
        weir_update_run(&update, (weir_graph_choice){0}, &draft, &solving, &self->error), WEIR_OK);
    const weir_change change = weir_draft_change(&draft, &self->arena);
    weir_draft_free(&draft);
    return (weir_change){weir_graph_copy(&self->arena, &change.removed), change.added};
}

static void change_knowledge(trial *self)
{
    weir_buffer triple = {.arena = &self->arena};
    if (one_in(&self->random, 2)) weir_put_text(&triple, PICK(&self->random, axioms));
    if (triple.length == 0) put_statement(self, &triple, values[roll(&self->random, 2)]);
    weir_entry entry = {.kind = WEIR_ENTRY_CHANGE};
    entry.change = change_of(self, one_in(&self->random, 3) ? "INSERT" : "DELETE",
                             weir_buffer_string(&triple), self->engine->catalog.knowledge);
    assert_int_equal(weir_engine_step(self->engine, &entry, NULL, NULL, &self->error), WEIR_OK);
}

static bool is_routed_to(trial *self, const weir_entry *entry, const char *role, unsigned number,
                         bool *matches)
{
    weir_catalog *catalog = &self->engine->catalog;
    const weir_stream *stream =
        weir_catalog_find(catalog, weir_arena_format(&self->arena, "%s%u", role, number));
    weir_sample sample = weir_sample_of(&self->arena, entry->logged.event, catalog->knowledge, 0);
    weir_budget budget = weir_budget_of(INT64_MAX);
    *matches = weir_filter_matches(stream->definition->filter, &sample, &budget, &(weir_rows){0});
    WEIR_EACH (id, &entry->logged.streams) {
        if (*id == stream->id) return true;
    }
    return false;
}

static void check_route(void *context, const weir_entry *entry)
{
    trial *self = context;
    weir_catalog_refresh_knowledge(&self->engine->catalog);
    for (unsigned number = 0; number < FAMILY_COUNT; number++) {
        bool scans[3];
        const bool first = is_routed_to(self, entry, "first", number, &scans[0]);
        const bool second = is_routed_to(self, entry, "second", number, &scans[1]);
        const bool both = is_routed_to(self, entry, "both", number, &scans[2]);
        if (first != scans[0] || second != (scans[0] && scans[1]) || both != scans[2] ||
            second != both) {
            fail_msg("seed %u, event %zu, family %u", self->seed,
                     (size_t)entry->logged.event->sequence, number);
        }
        self->match_count += first;
        self->chained_count += second;
    }
}

static void publish(trial *self)
{
    weir_buffer text = {.arena = &self->arena};
    const char *const root = values[roll(&self->random, 2)];
    for (unsigned count = 1 + roll(&self->random, 4); count > 0; count--) {
        put_statement(self, &text, one_in(&self->random, 4) ? "_:b" : root);
    }
    if (one_in(&self->random, 30)) weir_put_text(&text, PICK(&self->random, axioms));
    weir_quad_store *empty = weir_quad_store_create(NULL);
    weir_event event = {.graph = change_of(self, "INSERT", weir_buffer_string(&text), empty).added};
    weir_quad_store_destroy(empty);
    WEIR_EACH (quad, &event.graph) quad->graph = WEIR_NO_TERM;
    event.root = weir_graph_root(&self->arena, &event.graph);
    if (one_in(&self->random, 2)) event.key = weir_slice_of(root + 1);
    weir_entry entry = {
        .kind = WEIR_ENTRY_PUBLISH,
        .publish = {.stream = WEIR_SLICE("s"), .message = {.events = {&event, 1, 1}}}};
    assert_int_equal(weir_engine_step(self->engine, &entry,
                                      &(weir_sink){check_route, NULL, self, NULL}, NULL,
                                      &self->error),
                     WEIR_OK);
}

TEST(the_index_equals_a_scan_and_a_chain_equals_a_conjunction)
{
    size_t counts[2] = {0};
    for (unsigned seed = 0; seed < 30; seed++) {
        trial self = {.random = dice_for(seed), .seed = seed, .engine = weir_engine_create()};
        for (unsigned step = 0; step < 150; step++, weir_arena_reset(&self.arena)) {
            self.prefixes = (weir_prefixes){.arena = &self.arena};
            weir_prefixes_add_usual(&self.prefixes);
            if (step == 0) define(&self, WEIR_SLICE("streams: {s: {}}"));
            for (unsigned number = 0; number < FAMILY_COUNT; number++) {
                if (step == 0 || one_in(&self.random, 20)) define_family(&self, number);
            }
            change_knowledge(&self);
            publish(&self);
        }
        counts[0] += self.match_count;
        counts[1] += self.chained_count;
        weir_engine_destroy(self.engine);
        weir_arena_free(&self.arena);
    }
    assert_true(counts[0] > 5000 && counts[1] > 1000);
}

RUN_TESTS(CASE(the_index_equals_a_scan_and_a_chain_equals_a_conjunction))
