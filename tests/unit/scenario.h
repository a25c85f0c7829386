/* A seeded story of a small fleet: events, definitions that come and go, changes of the knowledge,
 * the passing of time, snapshots and restarts. Each step is one commit. */
#pragma once

#include <stdio.h>

#include "entries.h"
#include "rdf/vocabulary.h"
#include "syntax/message.h"

enum { STEP_COUNT = 40, TRUCK_COUNT = 4 };

#define STORY_START (1800000000 * WEIR_SECOND)

typedef enum { PUBLISH, DEFINE, REMOVE, LEARN, UNLEARN, TICK, CATCH_UP } step_kind;
typedef enum { GO_ON, MAINTAIN, SNAPSHOT, RESTART } interlude;

typedef struct {
    step_kind kind;
    interlude before;
    weir_time clock;
    weir_slice name, text;
} story_step;

typedef struct {
    weir_arena arena;
    weir_prefixes prefixes;
    weir_limits limits;
    story_step steps[STEP_COUNT];
} scenario;

#define FLEET "key: id, time: ts, id: n, position: {x: x, y: y}"
#define RISING "'[(?t temp ?a) (?t temp ?b) lessThan(?a, ?b) -> (?t rose ?b)]'"
#define WINDOW_QUERY(operator, window)                                                             \
    "{query: 'REGISTER " operator" :o AS SELECT ?t (SUM(?v) AS ?sum) FROM NAMED WINDOW :w ON "     \
                                 "<fleet> [" window "] { WINDOW :w { ?t :temp ?v } } GROUP BY ?t " \
                                 "ORDER BY ?t'}"

static const char streams[] = "streams: {fleet: {" FLEET "}, out: {key: id, dedupe: none},"
                              " parts: {format: turtle, boundary: 'count:3', timeout: 5s}}";

/* Some share a name, and so replace one another. Some read others, and are refused without them. */
static const struct {
    const char *kind, *name, *fields;
    bool needs_whole_log;
} definitions[] = {
    {"streams", "fleet", "{" FLEET ", expire: 9s}", false},
    {"streams", "fleet", "{" FLEET ", state: replace, dedupe: {for: 5s}}", false},
    {"streams", "fleet", "{" FLEET ", state: none, expire: 7s}", false},
    {"streams", "fleet", "{" FLEET ", state: all}", true},
    {"subscriptions", "warm", "{from: fleet, if: temp > 4}", false},
    {"subscriptions", "warm", "{from: fleet, type: Vehicle}", false},
    {"subscriptions", "alert",
     "{from: fleet, if: temp > 3, for: 3s, clear: {if: temp < 2, for: 2s}}", false},
    {"subscriptions", "alert", "{from: warm, notify: changes}", false},
    {"subscriptions", "gated", "{from: alert, type: Vehicle, for: 2s}", false},
    {"subscriptions", "typed", "{from: fleet, type: Vehicle, notify: changes}", false},
    {"subscriptions", "quiet", "{from: fleet, silent: 5s}", false},
    {"subscriptions", "inside", "{from: fleet, area: ':yard', notify: changes}", false},
    {"subscriptions", "close", "{from: fleet, near: {each: all, within: 4, expire: 6s}}", false},
    {"subscriptions", "sums", WINDOW_QUERY("RSTREAM", "RANGE 6s STEP 3s"), false},
    {"subscriptions", "sums", WINDOW_QUERY("ISTREAM", "ELEMENTS 4 STEP 2"), false},
    {"subscriptions", "sent",
     "{from: fleet, where: '?root :id ?i; :temp ?v', shape: {id: '?i', v: '?v'}, to: out}", false},
    {"subscriptions", "past", "{from: fleet, if: temp > 2, since: start}", true},
    {"subscriptions", "past", "{from: fleet, if: temp > 2, notify: changes, since: start}", true},
    {"subscriptions", "jam", "{from: rise, if: rose > 3, notify: changes}", false},
    {"subscriptions", "jam", "{from: lone, notify: changes, for: 1s}", false},
    {"reasoners", "lone",
     "{from: fleet, window: {size: 4, sliding: true}, text: '[(?t x ?x) countLiteralValues(?t temp "
     "?c) greaterThan(?c, 2) -> (?t lone 1)]'}",
     false},
    {"reasoners", "rise", "{from: fleet, window: {size: 3, sliding: true}, text: " RISING "}",
     false},
    {"reasoners", "rise", "{from: fleet, window: {gap: 4s}, by: x, expire: 8s, text: " RISING "}",
     false},
    {"reasoners", "lone",
     "{from: fleet, window: {range: 8s, sliding: true}, text: '[(?t temp ?a) (?t rdf:type Vehicle) "
     "noValue(?t temp 5) -> (?t lone ?a)]'}",
     false},
    {"reasoners", "linked",
     "{from: parts, by: none, window: {size: 4}, text: '[(?a to ?b) (?b to ?c) -> (?a to ?c)]'}",
     false},
};

static const char *const facts[] = {
    ":Truck rdfs:subClassOf :Vehicle .",
    ":t0 a :Truck .",
    ":t1 a :Vehicle . :t2 a :Vehicle .",
    ":t3 a :Truck .",
    (":yard geo:hasGeometry :lot . "
     ":lot geo:asWKT 'POLYGON((0 0,5 0,5 9,0 9,0 0))'^^geo:wktLiteral ."),
};

/* Now and then one is late, a repeat, or takes an id that is in use. */
static weir_slice readings(scenario *self, dice *random, weir_time clock, unsigned *count)
{
    weir_buffer text = {.arena = &self->arena};
    for (unsigned left = 1 + roll(random, 3); left > 0; left--) {
        const unsigned number = one_in(random, 12) ? roll(random, *count + 1) : ++*count;
        const unsigned truck = roll(random, TRUCK_COUNT);
        const unsigned age = one_in(random, 8) ? roll(random, 9) : 0;
        dice values = dice_for(roll(random, 1000));
        weir_put_format(&text, "{\"id\":\"t%u\",\"n\":%u,\"ts\":%lld", truck, number,
                        (long long)(clock / WEIR_SECOND - age));
        static const char *const fields[] = {"temp", "x", "y"};
        for (size_t i = 0; i < WEIR_COUNT(fields); i++) {
            if (!one_in(random, 6))
                weir_put_format(&text, ",\"%s\":%u", fields[i], roll(&values, 9));
        }
        weir_put_text(&text, "}\n");
    }
    return weir_buffer_slice(&text);
}

static weir_slice some_links(scenario *self, dice *random)
{
    weir_buffer text = {.arena = &self->arena};
    weir_put_text(&text, "@prefix : <urn:weir:data:> .");
    for (unsigned left = 1 + roll(random, 4); left > 0; left--) {
        const unsigned from = roll(random, 5);
        weir_put_format(&text, " :p%u :to :p%u .", from, roll(random, 5));
    }
    return weir_buffer_slice(&text);
}

static void choose_definition(scenario *self, dice *random, story_step *step)
{
    size_t chosen;
    do {
        chosen = roll(random, WEIR_COUNT(definitions));
    } while (definitions[chosen].needs_whole_log && self->limits.retain_size != UINT64_MAX);
    step->name = weir_slice_of(definitions[chosen].name);
    step->text = weir_arena_format(&self->arena, "%s: {%s: %s}", definitions[chosen].kind,
                                   definitions[chosen].name, definitions[chosen].fields);
    if (step->kind == REMOVE && weir_slice_is(step->name, "fleet")) step->kind = DEFINE;
}

static void scenario_make(scenario *self, unsigned seed)
{
    static const step_kind kinds[] = {PUBLISH, PUBLISH, PUBLISH, PUBLISH, PUBLISH, PUBLISH,
                                      PUBLISH, PUBLISH, PUBLISH, DEFINE,  DEFINE,  REMOVE,
                                      LEARN,   LEARN,   UNLEARN, TICK,    TICK,    CATCH_UP};
    static const interlude interludes[] = {GO_ON, GO_ON,    GO_ON,    GO_ON,    GO_ON,
                                           GO_ON, MAINTAIN, MAINTAIN, SNAPSHOT, RESTART};
    dice random = dice_for(seed);
    *self = (scenario){.prefixes.arena = &self->arena, .limits = WEIR_DEFAULT_LIMITS};
    weir_prefixes_add_usual(&self->prefixes);
    if (one_in(&random, 3)) self->limits.retain_size = 4096;
    if (one_in(&random, 8)) self->limits.keys = TRUCK_COUNT - 1;
    weir_time clock = STORY_START;
    unsigned event_count = 0;
    for (size_t i = 0; i < STEP_COUNT; i++) {
        story_step *step = &self->steps[i];
        clock += roll(&random, 5) * WEIR_SECOND / 2;
        step->before = PICK(&random, interludes);
        step->kind = i < 8 ? DEFINE : PICK(&random, kinds);
        step->clock = clock;
        if (i == STEP_COUNT - 1) { /* Every timer and window then shows what it held. */
            *step = (story_step){.kind = TICK, .clock = clock + WEIR_MINUTE};
        } else if (step->kind == PUBLISH) {
            const bool has_parts = one_in(&random, 6);
            step->name = weir_slice_of(has_parts ? "parts" : "fleet");
            step->text = has_parts ? some_links(self, &random)
                                   : readings(self, &random, clock, &event_count);
        } else if (step->kind == DEFINE || step->kind == REMOVE) {
            choose_definition(self, &random, step);
        } else {
            step->text = weir_slice_of(PICK(&random, facts));
        }
    }
}

static void scenario_print(const scenario *self)
{
    static const char *const kinds[] = {"publish", "define", "remove",  "learn",
                                        "unlearn", "tick",   "catch up"};
    static const char *const interludes[] = {"", "maintain, ", "snapshot, ", "restart, "};
    for (const story_step *step = self->steps; step < self->steps + STEP_COUNT; step++) {
        const weir_slice text = step->kind == REMOVE ? step->name : weir_slice_trim(step->text);
        fprintf(stderr, "%2td at %4.1f s: %s%s %.*s\n", step - self->steps + 1,
                (double)(step->clock - STORY_START) / WEIR_SECOND, interludes[step->before],
                kinds[step->kind], step->kind < TICK ? (int)text.length : 0,
                text.data ? text.data : "");
    }
}

static weir_graph facts_in(weir_arena *arena, weir_prefixes *prefixes, weir_slice text)
{
    weir_error error;
    weir_graph graph = {0};
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &error};
    weir_buffer document = {.arena = arena};
    WEIR_EACH (each, &prefixes->all) {
        weir_put_format(&document, "@prefix %.*s: <%.*s> .\n", WEIR_SHOW((*each)->name),
                        (int)(*each)->iri.length, (*each)->iri.data);
    }
    weir_put(&document, text);
    assert_int_equal(weir_document_read(&reading, &(weir_framing){.format = WEIR_TURTLE},
                                        weir_buffer_slice(&document),
                                        &(weir_prefixes){.arena = arena}, &graph),
                     WEIR_OK);
    WEIR_EACH (quad, &graph) quad->graph = weir_term_iri(arena, WEIR_SLICE("urn:weir:knowledge"));
    return graph;
}

/* The engine may refuse a step, as it then does in every run. Only reading the log can fail. */
static weir_status scenario_apply(scenario *self, const story_step *step, weir_store *store,
                                  weir_error *error)
{
    if (step->kind == CATCH_UP && weir_store_is_catching_up(store)) {
        return weir_store_catch_up(store, step->clock, error);
    }
    if (step->kind == PUBLISH) {
        publish_text(store, step->name, step->text, step->clock, error);
        return WEIR_OK;
    }
    weir_arena arena = {0};
    weir_entry entry = {.kind = WEIR_ENTRY_TICK};
    if (step->kind == DEFINE) {
        entry = entry_defining(&arena, &self->prefixes, step->text.data);
    } else if (step->kind == REMOVE) {
        entry = (weir_entry){.kind = WEIR_ENTRY_REMOVE, .removed = step->name};
    } else if (step->kind == LEARN || step->kind == UNLEARN) {
        entry = (weir_entry){.kind = WEIR_ENTRY_CHANGE, .change = {{0}, {0}}};
        *(step->kind == LEARN ? &entry.change.added : &entry.change.removed) =
            facts_in(&arena, &self->prefixes, step->text);
    }
    entry.clock = step->clock;
    weir_store_apply(store, &entry, NULL, error);
    weir_arena_free(&arena);
    return WEIR_OK;
}
