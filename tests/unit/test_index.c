/* The subscription index against a loop over every filter. */
#include "engine/admission.h"
#include "match/index.h"
#include "support.h"
#include "syntax/message.h"
#include "syntax/yaml.h"

static const char *const paths[] = {"a",   "b",   ":a",  ":c",   "n.a",
                                    "n/a", "a/b", "a|b", "n.a?", "rdf:type"};
static const char *const constants[] = {
    "1",
    "2",
    "3",
    "2.0",
    "2.5",
    "3e0",
    "'x'",
    "'2'",
    "true",
    ":c",
    ":K1",
    "<urn:weir:data:a>",
    "'2026-01-01T00:00:00Z'",
    "'2026-01-01T01:00:00+01:00'^^xsd:dateTime",
};
static const char *const values[] = {
    "1",
    "2",
    "02",
    "3",
    "2.0",
    "2.5",
    "3e0",
    "6",
    "'x'",
    "'2'",
    "true",
    ":c",
    ":a",
    ":K1",
    "1767225600",
    "'2026-01-01T00:00:00Z'",
    "'2026-01-01T00:00:00Z'^^<http://www.w3.org/2001/XMLSchema#dateTime>",
};
static const char *const keys[] = {"t1", "t2", "t10", ":t1", "t1*", ":t*", "*"};

static void put_condition(dice *random, weir_buffer *out, unsigned depth)
{
    static const char *const operators[] = {"=", "=", "<", "<=", ">", ">=", "!="};
    const unsigned form = roll(random, depth ? 8 : 4);
    if (form >= 4) {
        weir_put_text(out, form == 7 ? "!(" : "(");
        put_condition(random, out, depth - 1);
        weir_put_text(out, form == 6 ? " || " : " && ");
        put_condition(random, out, depth - 1);
        weir_put_char(out, ')');
    } else if (form == 3) {
        weir_put_format(out, "%s IN (%s, ", PICK(random, paths), PICK(random, constants));
        weir_put_format(out, "%s)", PICK(random, constants));
    } else {
        const char *const sides[] = {PICK(random, paths), PICK(random, constants)};
        weir_put_format(out, "%s %s %s", sides[form == 2], PICK(random, operators),
                        sides[form != 2]);
    }
}

static weir_definition *compile(weir_arena *arena, weir_slice text)
{
    weir_prefixes prefixes = {.arena = arena};
    weir_error error;
    weir_tree *tree;
    weir_definition *definition = NULL;
    weir_prefixes_add_usual(&prefixes);
    assert_int_equal(weir_yaml_parse(arena, text, &tree, &error), WEIR_OK);
    tree->name = WEIR_SLICE("s");
    if (weir_definition_compile(WEIR_SUBSCRIPTION, tree, &prefixes, &definition, &error) !=
        WEIR_OK) {
        fail_msg("%.*s: %s", (int)text.length, text.data, error.message);
    }
    return definition;
}

static weir_definition *random_subscription(dice *random, weir_arena *arena)
{
    weir_buffer text = {.arena = arena};
    weir_put_text(&text, "{from: s");
    if (one_in(random, 3)) weir_put_format(&text, ", key: ['%s', 'urn:x']", PICK(random, keys));
    if (one_in(random, 4)) weir_put_format(&text, ", type: K%u", roll(random, 4));
    if (one_in(random, 8)) {
        weir_put_format(&text, ", source: '%s'", one_in(random, 2) ? "ht*" : "mqtt");
    }
    if (one_in(random, 8)) {
        weir_put_format(&text, ", kind: %s", one_in(random, 2) ? "update" : "delete");
    }
    if (!one_in(random, 5)) {
        weir_put_text(&text, ", if: \"");
        put_condition(random, &text, 2);
        weir_put_char(&text, '"');
    }
    weir_put_char(&text, '}');
    return compile(arena, weir_buffer_slice(&text));
}

static weir_event read_event(weir_arena *arena, weir_slice turtle, const char *key)
{
    weir_error error;
    weir_reading reading = {.arena = arena, .limits = &WEIR_DEFAULT_LIMITS, .error = &error};
    weir_message message = {0};
    const weir_slice text = weir_arena_format(arena, "@prefix : <urn:weir:data:>. %.*s",
                                              (int)turtle.length, turtle.data);
    assert_int_equal(
        weir_message_read(&reading, &(weir_framing){.format = WEIR_TURTLE}, text, 1, &message),
        WEIR_OK);
    weir_event event = message.events.count ? message.events.items[0] : (weir_event){0};
    weir_set_key(arena, WEIR_DEFAULT_TWIN, weir_term_string(arena, weir_slice_of(key)), &event);
    event.source = WEIR_SLICE("http");
    return event;
}

static weir_event random_event(dice *random, weir_arena *arena)
{
    static const char *const event_keys[] = {"t1", "t2", "t10", "urn:weir:data:t1", ""};
    weir_buffer text = {.arena = arena};
    weir_put_format(&text, ":r a :K%u", roll(random, 4));
    for (unsigned count = roll(random, 6); count > 0; count--) {
        const char property = "abcn"[roll(random, 4)];
        weir_put_format(&text, property == 'n' ? "; :%c [:a %s]" : "; :%c %s", property,
                        PICK(random, values));
    }
    weir_put_text(&text, one_in(random, 2)
                             ? " ."
                             : " . :K1 <http://www.w3.org/2000/01/rdf-schema#subClassOf> :K2 .");
    return read_event(arena, weir_buffer_slice(&text), PICK(random, event_keys));
}

typedef struct {
    weir_definition *definition;
    weir_index_entry *entry;
    unsigned found_count;
} subscriber;

static void unsubscribe(weir_index *index, subscriber *self)
{
    if (self->entry) weir_index_remove(index, self->entry);
    weir_definition_free(self->definition);
    *self = (subscriber){0};
}

static void subscribe(weir_index *index, subscriber *self, weir_definition *definition)
{
    unsubscribe(index, self);
    self->definition = definition;
    self->entry = weir_index_add(index, definition->filter, self);
}

TEST(every_match_is_a_candidate_once)
{
    weir_dictionary dictionary = {0};
    weir_quad_store *knowledge = weir_quad_store_create(&dictionary);
    weir_arena arena = {0};
    size_t match_count = 0;
    for (unsigned seed = 0; seed < 40; seed++) {
        dice random = dice_for(seed);
        weir_index *index = weir_index_create();
        subscriber all[100] = {0};
        for (unsigned step = 0; step < 400; step++, weir_arena_reset(&arena)) {
            subscribe(index, &PICK(&random, all), random_subscription(&random, &arena));
            if (one_in(&random, 3)) unsubscribe(index, &PICK(&random, all));
            const weir_event event = random_event(&random, &arena);
            weir_sample sample = weir_sample_of(&arena, &event, knowledge, 0);
            const weir_candidates candidates =
                weir_index_search(index, &sample, one_in(&random, 50) ? 0 : 1000);
            WEIR_EACH (candidate, &candidates) ((subscriber *)*candidate)->found_count++;
            for (subscriber *each = all; each < all + WEIR_COUNT(all);
                 each->found_count = 0, each++) {
                if (!each->definition) continue;
                const bool matches =
                    weir_filter_matches(each->definition->filter, &sample,
                                        &(weir_budget){.steps_left = 100000}, &(weir_rows){0});
                if (each->found_count > 1 || each->found_count < matches) {
                    fail_msg("seed %u, step %u: %s", seed, step, each->definition->text.data);
                }
                match_count += matches;
            }
        }
        for (size_t i = 0; i < WEIR_COUNT(all); i++) unsubscribe(index, &all[i]);
        weir_index_destroy(index);
    }
    assert_true(match_count > 50000);
    weir_arena_free(&arena);
    weir_quad_store_destroy(knowledge);
}

TEST(candidates_do_not_grow_with_the_subscriptions)
{
    enum { COUNT = 2000 };
    static const char *const halves[][2] = {
        {"key: t", ""},
        {"key: 't", "*'"},
        {"type: K", ""},
        {"if: 'a = ", "'"},
        {"if: ':cell = :c", "'"},
        {"source: http, type: K7, if: 'b > 0 && a IN (", ")'"},
        {NULL, NULL}, /* Ranges */
    };
    weir_dictionary dictionary = {0};
    weir_quad_store *knowledge = weir_quad_store_create(&dictionary);
    subscriber *all = weir_allocate_zeroed(COUNT, sizeof *all);
    weir_arena arena = {0};
    for (size_t kind = 0; kind < WEIR_COUNT(halves); kind++) {
        weir_index *index = weir_index_create();
        for (unsigned i = 0; i < COUNT; i++, weir_arena_reset(&arena)) {
            const bool is_range = !halves[kind][0];
            subscribe(index, &all[i],
                      compile(&arena,
                              is_range ? weir_arena_format(
                                             &arena, "{from: s, if: 'a >= %u && a < %u'}", i, i + 1)
                                       : weir_arena_format(&arena, "{from: s, %s%u%s}",
                                                           halves[kind][0], i, halves[kind][1])));
        }
        const weir_event event =
            read_event(&arena, WEIR_SLICE(":r a :K7; :a 7; :b 1; :cell :c7 ."), "t7");
        weir_sample sample = weir_sample_of(&arena, &event, knowledge, 0);
        assert_in_range(weir_index_search(index, &sample, 1000).count, 1, 4);
        for (size_t i = 0; i < COUNT; i++) unsubscribe(index, &all[i]);
        weir_index_destroy(index);
    }
    free(all);
    weir_arena_free(&arena);
    weir_quad_store_destroy(knowledge);
}

RUN_TESTS(CASE(every_match_is_a_candidate_once),
          CASE(candidates_do_not_grow_with_the_subscriptions))
