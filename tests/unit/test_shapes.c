/* Reading by a remembered shape must give just what a full parse gives, errors included. */
#include "support.h"
#include "syntax/shapes.h"
#include "syntax/turtle_reader.h"

/* Each $ is filled anew for every document. */
static const char *const templates[] = {
    "@prefix t: <x:>. $ a t:Fix; t:speed $; t:cell $ .",
    "PREFIX t: <y:> $ t:p $, $.",
    "@base <http://a/b/>. @prefix t: <c/>. $ t:p [ t:q $ ; t:r ( $ $ ) ] .",
    "@prefix t: <x:>. _:b t:p$. $ t:p $ # note\n.",
    "@prefix t: <x:>. $ t:p $ . @prefix t: <z:>. $ t:p $ .",
    "@prefix t: <x:>. $ { $ t:p $ }",
    "@prefix t: <x:>. GRAPH t:g { $ t:p $ . } $ t:q $ .",
    "$ <x:p> $ ^^<x:type> .",
};

static const char *const names[] = {"<x:a>", "<b>", "t:c", "t:d.e", "t:", "<x:\\u00E9>"};
static const char *const others[] = {
    "1",
    "120 ",
    "07 ",
    "123456789012345678 ",
    "1234567890123456789 ",
    "-2.50",
    "3e4",
    "5.",
    "true",
    "true:x",
    "\"s\"",
    "'s'@en",
    "\"1\"^^t:n",
    "\"\"\"a\nb\"\"\"",
    "_:b",
    "[]",
    "()",
    "u:x",
    "a",
    "",
    "<a b>",
    "\"open",
    "t:a, t:b",
    "GRAPH <g>",
    "t:f.",
    " 7",
    "#\n7",
};

static weir_slice document(dice *random, weir_arena *arena, const char *template)
{
    weir_buffer text = {.arena = arena};
    for (; *template; template ++) {
        if (*template == '$') {
            weir_put_text(&text, one_in(random, 6) ? PICK(random, others) : PICK(random, names));
        } else if (!one_in(random, 2000)) {
            weir_put_char(&text, *template);
        }
    }
    return weir_buffer_slice(&text);
}

typedef struct {
    weir_status status;
    weir_error error;
    weir_graph graph;
} outcome;

static outcome read_with(weir_shapes *shapes, weir_arena *arena, weir_format format,
                         weir_slice text)
{
    outcome result = {0};
    weir_reading reading = {
        .arena = arena, .limits = &WEIR_DEFAULT_LIMITS, .error = &result.error, .shapes = shapes};
    result.status = weir_turtle_read(&reading, format, text, (weir_position){1, 1},
                                     &(weir_prefixes){.arena = arena}, &result.graph);
    return result;
}

static bool are_same(const outcome *a, const outcome *b)
{
    if (a->status != b->status || a->graph.count != b->graph.count) return false;
    if (a->status != WEIR_OK) {
        return strcmp(a->error.message, b->error.message) == 0 &&
               a->error.position.column == b->error.position.column;
    }
    for (size_t i = 0; i < a->graph.count; i++) {
        if (!weir_quad_agrees(&a->graph.items[i], &b->graph.items[i], WEIR_SPOG)) return false;
    }
    return true;
}

TEST(shapes_equal_a_full_parse)
{
    size_t fit_count = 0;
    weir_arena arena = {0};
    for (unsigned seed = 0; seed < 600; seed++) {
        dice random = dice_for(seed);
        const char *const usual = PICK(&random, templates);
        weir_shapes shapes = {0};
        for (unsigned i = 0; i < 100; i++, weir_arena_reset(&arena)) {
            const weir_slice text =
                document(&random, &arena, one_in(&random, 8) ? PICK(&random, templates) : usual);
            const weir_format format = one_in(&random, 10) ? WEIR_TURTLE : WEIR_TRIG;
            const int credit = shapes.credit;
            const outcome quick = read_with(&shapes, &arena, format, text);
            const outcome full = read_with(NULL, &arena, format, text);
            if (!are_same(&quick, &full)) {
                fail_msg("seed %u: %.*s", seed, (int)text.length, text.data);
            }
            fit_count += shapes.credit == credit + 1;
            weir_shapes_trim(&shapes);
        }
        weir_shapes_free(&shapes);
    }
    weir_arena_free(&arena);
    assert_true(fit_count > 10000);
}

RUN_TESTS(CASE(shapes_equal_a_full_parse))
