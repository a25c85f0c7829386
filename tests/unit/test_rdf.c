#include "rdf/dictionary.h"
#include "rdf/encoding.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "support.h"

static const struct {
    const char *text, *type;
    bool is_inline;
} literals[] = {
    {"0", "integer", true},
    {"-999999999999999999", "integer", true},
    {"1000000000000000000", "integer", false},
    {"01", "integer", false},
    {"+1", "integer", false},
    {"-0", "integer", false},
    {"1", "int", false},
    {"1", "integer", true},
    {"1.0", "decimal", true},
    {"-8.631800", "decimal", true},
    {"0.000000000000001", "decimal", true},
    {"-0.0", "decimal", false},
    {".5", "decimal", false},
    {"5", "decimal", false},
    {"1e0", "double", false},
    {"NaN", "double", false},
    {"true", "boolean", true},
    {"1", "boolean", false},
    {"2026-03-01T10:00:00Z", "dateTime", true},
    {"2026-03-01T10:00:00.000Z", "dateTime", true},
    {"1969-12-31T23:59:59.999999Z", "dateTime", true},
    {"2026-03-01T10:00:00.5Z", "dateTime", false},
    {"2026-03-01T12:00:00+02:00", "dateTime", false},
    {"2026-02-30T10:00:00Z", "dateTime", false},
    {"", "string", false},
    {"abc", "integer", false},
};

static weir_term typed(weir_arena *arena, const char *text, const char *type)
{
    return weir_term_typed(arena, weir_slice_of(text),
                           weir_arena_format(arena, WEIR_XSD "%s", type));
}

TEST(literals_keep_their_spelling_and_stay_distinct)
{
    weir_arena arena = {0};
    for (size_t i = 0; i < WEIR_COUNT(literals); i++) {
        const weir_term term = typed(&arena, literals[i].text, literals[i].type);
        if (weir_term_is_inline(term) != literals[i].is_inline ||
            !weir_slice_is(weir_term_text_in(&arena, term), literals[i].text) ||
            !weir_slice_ends_with(weir_term_datatype(term), weir_slice_of(literals[i].type))) {
            fail_msg("%s^^%s", literals[i].text, literals[i].type);
        }
        for (size_t j = 0; j < WEIR_COUNT(literals); j++) {
            const weir_term other = typed(&arena, literals[j].text, literals[j].type);
            assert_int_equal(weir_term_equal(term, other), i == j);
            assert_int_equal(weir_term_order(term, other) == 0, i == j);
            if (weir_value_equal(term, other)) {
                assert_int_equal(weir_value_hash(term), weir_value_hash(other));
            }
        }
    }
    weir_arena_free(&arena);
}

static weir_term number(weir_arena *arena, const char *text)
{
    return typed(arena, text,
                 strchr(text, 'e')   ? "double"
                 : strchr(text, '.') ? "decimal"
                                     : "integer");
}

TEST(arithmetic)
{
    static const struct {
        const char *a;
        weir_operation operation;
        const char *b, *result; /* NULL if it fails. */
    } cases[] = {
        {"0.1", WEIR_ADD, "0.2", "0.3"},
        {"2.7", WEIR_ADD, "1", "3.7"},
        {"1.50", WEIR_SUBTRACT, "0.5", "1.0"},
        {"1.1", WEIR_MULTIPLY, "-1.1", "-1.21"},
        {"999999999999999999", WEIR_ADD, "1", "1000000000000000000"},
        {"9223372036854775807", WEIR_MULTIPLY, "10", "92233720368547758070"},
        {"99999999999999999999999999999999999999", WEIR_ADD, "1", NULL},
        {"33.333333333333333333", WEIR_MULTIPLY, "33.333333333333333333",
         "1111.1111111111111108888888888888888889"},
        {"7", WEIR_DIVIDE, "2", "3.5"},
        {"2", WEIR_DIVIDE, "3", "0.666666666666666667"},
        {"1", WEIR_DIVIDE, "0.001", "1000.0"},
        {"-7", WEIR_DIVIDE_WHOLE, "2", "-3"},
        {"7.0", WEIR_DIVIDE_WHOLE, "2", "3.5"},
        {"1", WEIR_DIVIDE, "0", NULL},
        {"1", WEIR_DIVIDE, "0e0", "INF"},
        {"0.1e0", WEIR_ADD, "0.2", "3.0000000000000004E-1"},
    };
    weir_arena arena = {0};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const weir_term result = weir_value_calculate(
            &arena, cases[i].operation, number(&arena, cases[i].a), number(&arena, cases[i].b));
        const weir_slice text = result ? weir_term_text_in(&arena, result) : (weir_slice){0};
        if (!weir_slice_is(text, cases[i].result)) {
            fail_msg("row %zu gave %.*s", i, WEIR_SHOW(text));
        }
    }
    weir_arena_free(&arena);
}

TEST(inline_decimals_compare_as_spelled_ones)
{
    static const char *const fractions[] = {"", ".0", ".5", ".50", ".49", ".000000001", ".999"};
    dice random = dice_for(2);
    weir_arena arena = {0};
    for (unsigned i = 0; i < 20000; i++, weir_arena_reset(&arena)) {
        weir_term quick[2];
        weir_term slow[2];
        for (size_t side = 0; side < 2; side++) {
            const char *sign = one_in(&random, 3) ? "-" : "";
            const unsigned whole = 1 + roll(&random, one_in(&random, 4) ? 999999 : 2);
            const char *fraction = PICK(&random, fractions);
            quick[side] =
                number(&arena, weir_arena_format(&arena, "%s%u%s", sign, whole, fraction).data);
            slow[side] =
                number(&arena, weir_arena_format(&arena, "%s0%u%s", sign, whole, fraction).data);
        }
        assert_true(weir_term_is_inline(quick[0]) && !weir_term_is_inline(slow[0]));
        assert_int_equal(weir_value_compare(quick[0], quick[1]),
                         weir_value_compare(slow[0], slow[1]));
    }
    weir_arena_free(&arena);
}

TEST(inline_integers_equal_spelled_ones)
{
    dice random = dice_for(1);
    weir_arena arena = {0};
    for (unsigned i = 0; i < 20000; i++, weir_arena_reset(&arena)) {
        weir_term quick[2];
        weir_term slow[2];
        for (size_t side = 0; side < 2; side++) {
            const long long value =
                ((long long)roll(&random, 1U << 29) << 30 | roll(&random, 1U << 30)) >>
                roll(&random, 59);
            const char *sign = value && one_in(&random, 2) ? "-" : "";
            quick[side] = number(&arena, weir_arena_format(&arena, "%s%lld", sign, value).data);
            slow[side] = number(&arena, weir_arena_format(&arena, "%s0%lld", sign, value).data);
        }
        const weir_operation operation = (weir_operation)roll(&random, WEIR_DIVIDE);
        assert_true(weir_term_is_inline(quick[0]) && !weir_term_is_inline(slow[0]));
        assert_int_equal(weir_value_compare(quick[0], quick[1]),
                         weir_value_compare(slow[0], slow[1]));
        assert_int_equal(weir_value_hash(quick[0]), weir_value_hash(slow[0]));
        assert_true(weir_term_equal(weir_value_calculate(&arena, operation, quick[0], quick[1]),
                                    weir_value_calculate(&arena, operation, slow[0], slow[1])));
    }
    weir_arena_free(&arena);
}

static weir_term random_term(dice *random, weir_arena *arena, bool is_object)
{
    const weir_slice name =
        weir_arena_format(arena, "https://example.org/%.*s%u", (int)roll(random, 3) * 9,
                          "a/long/way/down/here/", roll(random, 4));
    const size_t literal = roll(random, WEIR_COUNT(literals));
    switch (roll(random, is_object ? 5 : 3)) {
    case 0: return weir_term_blank(arena, weir_slice_after(name, name.length - 1));
    case 3: return typed(arena, literals[literal].text, literals[literal].type);
    case 4: return weir_term_language(arena, name, WEIR_SLICE("en-GB"));
    default: return weir_term_iri(arena, name);
    }
}

static weir_graph random_graph(dice *random, weir_arena *arena)
{
    weir_graph graph = {0};
    for (unsigned count = roll(random, 80); count > 0; count--) {
        weir_quad quad = {0};
        for (size_t place = 0; place < 3 + (size_t)one_in(random, 3); place++) {
            const bool repeats = graph.count && one_in(random, 3);
            quad.at[place] = repeats ? graph.items[graph.count - 1].at[place]
                                     : random_term(random, arena, place == WEIR_OBJECT);
        }
        WEIR_ARENA_PUSH(arena, &graph, quad);
    }
    return graph;
}

TEST(graphs_survive_encoding)
{
    weir_arena arena = {0};
    for (unsigned seed = 0; seed < 500; seed++, weir_arena_reset(&arena)) {
        dice random = dice_for(seed);
        const weir_graph graph = random_graph(&random, &arena);
        weir_buffer bytes = {0};
        weir_encode_graph(&bytes, &graph);
        weir_decoder in = {.rest = weir_buffer_slice(&bytes)};
        const weir_graph decoded = weir_decode_graph(&in, &arena);
        assert_int_equal(decoded.count, graph.count);
        for (size_t i = 0; i < graph.count; i++) {
            if (!weir_quad_agrees(&graph.items[i], &decoded.items[i], WEIR_SPOG)) {
                fail_msg("seed %u", seed);
            }
        }
        weir_decoder cut = {.rest = {bytes.data, roll(&random, bytes.length)}};
        weir_decode_graph(&cut, &arena);
        assert_true(cut.failed);
        weir_buffer_free(&bytes);
    }
    weir_arena_free(&arena);
}

static weir_term root_by_scan(const weir_graph *graph)
{
    WEIR_EACH (quad, graph) {
        bool is_object = false;
        WEIR_EACH (other, graph) is_object |= weir_term_equal(other->object, quad->subject);
        if (!is_object) return quad->subject;
    }
    return graph->count ? graph->items[0].subject : WEIR_NO_TERM;
}

TEST(graph_index_and_root_equal_a_scan)
{
    weir_arena arena = {0};
    for (unsigned seed = 0; seed < 500; seed++, weir_arena_reset(&arena)) {
        dice random = dice_for(seed);
        const weir_graph graph = random_graph(&random, &arena);
        const weir_places places = 1 + roll(&random, WEIR_SPOG);
        const weir_graph_index index = weir_graph_index_create(&arena, &graph, places);
        WEIR_EACH (like, &graph) {
            const weir_quad *found = weir_graph_first(&index, *like);
            WEIR_EACH (quad, &graph) {
                if (!weir_quad_agrees(quad, like, places)) continue;
                if (found != quad) fail_msg("seed %u", seed);
                found = weir_graph_next(&index, quad);
            }
            assert_null(found);
        }
        assert_true(weir_term_equal(weir_graph_root(&arena, &graph), root_by_scan(&graph)));
    }
    weir_arena_free(&arena);
}

TEST(a_term_goes_with_its_last_reference)
{
    weir_arena arena = {0};
    weir_dictionary dictionary = {0};
    const weir_term first = weir_hold(&dictionary, weir_term_iri(&arena, WEIR_SLICE("x:a")));
    const weir_term second = weir_hold(&dictionary, weir_term_iri(&arena, WEIR_SLICE("x:a")));
    weir_arena_free(&arena);
    assert_int_equal(first, second);
    weir_release(&dictionary, first);
    assert_true(weir_slice_is(weir_node_text(second), "x:a"));
    weir_release(&dictionary, second);
    assert_int_equal(dictionary.nodes.count, 0);
    weir_dictionary_free(&dictionary);
}

TEST(bulk_iri_check_equals_the_table)
{
    char text[40];
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 0; at < sizeof text; at++) {
            memset(text, 'a', sizeof text);
            text[at] = (char)byte;
            assert_int_equal(weir_iri_allowed_length((weir_slice){text, sizeof text}),
                             byte <= ' ' || strchr("<>\"{}|^`\\", (int)byte) ? at : sizeof text);
        }
    }
}

RUN_TESTS(CASE(literals_keep_their_spelling_and_stay_distinct), CASE(arithmetic),
          CASE(inline_decimals_compare_as_spelled_ones), CASE(inline_integers_equal_spelled_ones),
          CASE(graphs_survive_encoding), CASE(graph_index_and_root_equal_a_scan),
          CASE(a_term_goes_with_its_last_reference), CASE(bulk_iri_check_equals_the_table))
