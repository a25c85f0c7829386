/* Reading by a remembered shape must give just what a full parse gives, errors included. */
#include "support.h"
#include "syntax/contexts.h"
#include "syntax/message.h"
#include "syntax/shapes.h"
#include "syntax/templates.h"

/* Each $ is filled anew for every document: mostly with something usual. */
typedef struct {
    const char *const *layouts, *const *usual, *const *odd; /* Each ends in NULL. */
    weir_format formats[2];
} syntax;

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define XML "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:t='x:'"
#define INTEGER "http://www.w3.org/2001/XMLSchema#integer"

static const syntax turtle = {
    LIST("@prefix t: <x:>. $ a t:Fix; t:speed $; t:cell $ .", "PREFIX t: <y:> $ t:p $, $.",
         "@base <http://a/b/>. @prefix t: <c/>. $ t:p [ t:q $ ; t:r ( $ $ ) ] .",
         "@prefix t: <x:>. _:b t:p$. $ t:p $ # note\n.", "@prefix t: <t:>. t:s t:p ($$),$.",
         "@prefix t: <x:>. $ t:p $ . @prefix t: <z:>. $ t:p $ .", "@prefix t: <x:>. $ { $ t:p $ }",
         "@prefix t: <x:>. GRAPH t:g { $ t:p $ . } $ t:q $ .", "$ <x:p> $ ^^<x:type> .",
         "@prefix t: <x:>. t:s t:p $; t:q $, $."),
    LIST("<x:a>", "<x:b>", "<x:c/d>", "<x:e>", "<x:a>", "<x:b>", "t:c", "t:d"),
    LIST("<b>", "<c>", "t:d.e", "t:", "<x:\\u00E9>", "1", "1", "120", "07", "123456789012345678",
         "1234567890123456789", "-2.50", "3e4", "5.", ".5", "1e", "true", "false", "true:x",
         "\"s\"", "\"é\"", "\"\xC3\"", "'s'@en", "\"s\"@en", "\"1\"^^t:n", ("\"1\"^^<" INTEGER ">"),
         ("\"x\"^^<" INTEGER ">"), "\"\"\"a\nb\"\"\"", "\"\"", "\"a\\n\"", "_:b", "[]", "()", "u:x",
         "a", "", "<a b>", "<a/../b>", "<..>", "<x://a>", "<x:>", "\"open", "t:a, t:b", "GRAPH <g>",
         "t:f.", "t:-a", "t:a-", "t:%41", "t:%4z", "t:a/b", "t:a\\-b", " 7", "#\n7"),
    {WEIR_TRIG, WEIR_N3}};

static const syntax plain = {LIST("$ <x:p> $ .\n$ <x:q> $ .", "<x:s> <x:p> $ $ .", "<x:s><x:p>$."),
                             LIST("<x:a>", "<x:b>", "<http://a/b>", "<http://c>"),
                             LIST("<a>", "<y:a>", "_:b", "_:n", "\"s\"", "\"t\"", "\"s\"@en",
                                  ("\"2\"^^<" INTEGER ">"), ("\"02\"^^<" INTEGER ">"), "1", "'s'",
                                  "<x:a b>", "\"\\u0041\"", ""),
                             {WEIR_NQUADS, WEIR_NTRIPLES}};

static const syntax jsonld = {
    LIST("{\"@context\":{\"@vocab\":\"x:\",\"t\":\"y:t/\"},\"@id\":$,\"a\":$,\"b\":{\"@id\":$}}",
         "{\"@context\":\"x:context\",\"id\":$,\"link\":$,\"word\":$,\"n\":[$,$]}",
         "{\"@context\":\"x:context\",\"@type\":$,\"scoped\":$,\"n\":$,\"n\":$}",
         "{\"@context\":\"x:context\",\"@id\":$,\"@graph\":{\"@id\":$,\"list\":[$,$],\"json\":$}}",
         "{\"@context\":\"x:context\",\"keyed\":{$:{\"@id\":$}},\"texts\":{\"en\":$}}",
         ("{\"x:p\":{\"@value\":$,\"@type\":$},\"x:q\":{\"@value\":$,\"@language\":\"en\"}} "
          "{\"x:p\":$}"),
         "{\"x:p\":{\"@value\":$,\"@direction\":\"rtl\"},\"@reverse\":{\"x:q\":{\"@id\":$}}}"),
    LIST("\"x:a\"", "\"x:b\"", "\"t:a\"", "\"t:b\"", "\"http://a/b\"", "\"http://a/c\""),
    LIST("1", "2", "01", "-0", "2.5", "2.0", "1e3", "1.", "true", "false", "null", "\"\"", "\"a\"",
         "\"id\"", "\"T\"", "\"@id\"", "\"@none\"", "\"_:b\"", "\"x:\"", "\"t://a\"", "\"x:a b\"",
         "\"x:\\u0041\"", "\"x:é\"", "\"12\"", ("\"" INTEGER "\""), "[]", "[1]", "{}", "\"open"),
    {WEIR_JSONLD, WEIR_ANY_JSON}};

static const syntax rdfxml = {
    LIST(XML "><t:A r:about=\"$\"><t:p r:resource='$'/><t:q>$</t:q></t:A></r:RDF>",
         XML " xml:base='http://a/b/' xml:lang='en'><t:A r:about='$' t:p='$'><t:q r:ID='i'>$</t:q>"
             "</t:A></r:RDF>",
         XML "><t:A><t:p r:datatype='" INTEGER "'>$</t:p><t:q r:ID='i' r:datatype='" INTEGER
             "'>$</t:q></t:A></r:RDF>",
         XML "><t:A><t:p><![CDATA[$]]></t:p><t:q r:parseType='Literal'>$</t:q><t:r>$<!---->$</t:r>"
             "</t:A></r:RDF>",
         "<!DOCTYPE r:RDF [<!ENTITY e 'x:a'>]>" XML "><t:A r:about='$'><t:p>$</t:p></t:A></r:RDF>"),
    LIST("x:a", "x:b", "http://a/b", "1", "2", "c"),
    LIST("", " ", "01", "a b", "t", "..", "#f", "&e;", "x:&amp;", "&#65;", "a]]>b", "a]", "a>b",
         "x:'", "x:\"", "x:é", "\xEF\xBF\xBF", "\t", "a\r\nb", "<t:B/>", "-"),
    {WEIR_RDFXML, WEIR_RDFXML}};

static const syntax entity_notation = {
    LIST("[urn:uuid:a $ $ $ $]", "[urn:uuid:b $ $ $] [urn:uuid:b $ $ $]", "[urn:uuid:c $ $]",
         "[urn:uuid:d = x:A ?1 x:p ?2]\n[urn:uuid:d $ $]", "[x:A $ x:p $]",
         "[urn:uuid:d = x:B <x:{2}> x:q ?1]\n[urn:uuid:d $ $]"),
    LIST("1", "2", "30", "4", "a"),
    LIST("-", "-1", "01", "2.5", "true", "x:a", "http://a/b", "<x:a>", "<x:b>", "<a]>", "\"s\"",
         "\"t u\"", "\"s\"@en", "\"1\"^^xsd:int", "_:b", "=", "?1", "?1@en", "é", "a{b", "",
         "2026-03-01T10:00:00Z", "[", "a]"),
    {WEIR_EN, WEIR_EN}};

static const char *const templates[] = {
    "[urn:uuid:a = x:A <x:a/{1}> x:p ?2^^xsd:integer x:q ?3 x:r <x:{4}/b>]",
    "[urn:uuid:a = x:A ?1 x:p ?2^^xsd:string x:q ?3@en x:r ?4^^<x:type>]",
    "[urn:uuid:b = x:A _:a x:p ?1 x:q _:b ; - _:b x:r ?3]",
    "[urn:uuid:c = x:A <x:{1}> x:p ?1 x:q ?2]",
    "[urn:uuid:c = x:A <x:{1}> x:p <{2}> ; x:B <x:{1}>]",
};

static const char *const contexts[] = {
    "{\"@context\":{\"@vocab\":\"x:\",\"t\":\"y:t/\",\"id\":\"@id\",\"link\":{\"@type\":\"@id\"},"
    "\"word\":{\"@type\":\"@vocab\"},\"list\":{\"@container\":\"@list\"},\"json\":{\"@type\":"
    "\"@json\"},\"keyed\":{\"@container\":\"@index\",\"@index\":\"n\"},\"texts\":{\"@container\":"
    "\"@language\"},\"T\":{\"@context\":{\"scoped\":\"z:other\"}}}}",
    "{\"@context\":{\"@vocab\":\"z:\",\"n\":{\"@type\":\"" INTEGER "\"},\"link\":null}}",
};

typedef struct {
    dice random;
    weir_arena arena;
    weir_shapes shapes;
    weir_contexts contexts;
    weir_templates templates;
} trial;

static const char *pick(dice *random, const char *const *list)
{
    unsigned count = 0;
    while (list[count]) count++;
    return list[roll(random, count)];
}

static weir_slice document(trial *self, const syntax *of, const char *layout, unsigned oddness)
{
    weir_buffer text = {.arena = &self->arena};
    for (; *layout; layout++) {
        if (*layout == '$') {
            weir_put_text(
                &text, pick(&self->random, one_in(&self->random, oddness) ? of->odd : of->usual));
        } else if (!one_in(&self->random, 4000)) {
            weir_put_char(&text, *layout);
        }
    }
    return weir_buffer_slice(&text);
}

/* What a stream can be told between two messages. */
static void change_meanings(trial *self)
{
    const weir_slice template = weir_slice_of(PICK(&self->random, templates));
    const weir_slice id = {template.data + strlen("[urn:uuid:"), 1};
    assert_int_equal(weir_templates_keep(&self->templates, id, template, &(weir_error){0}),
                     WEIR_OK);
    weir_contexts_set(&self->contexts, (weir_context_document){
                                           .url = WEIR_SLICE("x:context"),
                                           .text = weir_slice_of(PICK(&self->random, contexts))});
}

typedef struct {
    weir_status status;
    weir_error error;
    weir_message message;
    uint64_t ignored_count;
} outcome;

static outcome read_with(trial *self, weir_shapes *shapes, const weir_framing *framing,
                         weir_slice text)
{
    outcome result = {0};
    weir_templates fresh = {.arena = &self->arena, .learned = &self->templates};
    weir_reading reading = {.arena = &self->arena,
                            .limits = &WEIR_DEFAULT_LIMITS,
                            .error = &result.error,
                            .shapes = shapes,
                            .contexts = &self->contexts,
                            .templates = &fresh};
    result.status = weir_message_read(&reading, framing, text, 1, &result.message);
    result.ignored_count = reading.ignored_count;
    return result;
}

static bool are_same_graphs(const weir_graph *a, const weir_graph *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++) {
        if (!weir_quad_agrees(&a->items[i], &b->items[i], WEIR_SPOG)) return false;
    }
    return a->count == b->count;
}

static bool are_same_events(trial *self, const weir_event *quick, const weir_event *full)
{
    const weir_graph restored =
        quick->stencil ? weir_stencil_restore(quick->stencil, &self->arena, quick->values)
                       : quick->graph;
    if (quick->stencil) {
        const weir_slice scope = WEIR_SLICE("e1_");
        const weir_graph scoped = weir_stencil_restore(
            quick->stencil, &self->arena, weir_stencil_scope(&self->arena, quick->values, scope));
        weir_graph expected = weir_graph_copy(&self->arena, &full->graph);
        weir_graph_scope_blanks(&self->arena, &expected, scope, WEIR_NO_TERM, WEIR_NO_TERM);
        if (!are_same_graphs(&scoped, &expected)) return false;
    }
    return are_same_graphs(&quick->graph, &full->graph) &&
           are_same_graphs(&restored, &full->graph) && weir_term_equal(quick->root, full->root) &&
           weir_term_equal(quick->graph_name, full->graph_name) &&
           weir_slice_equal(quick->bytes, full->bytes) &&
           quick->position.line == full->position.line &&
           quick->position.column == full->position.column;
}

static bool are_same(trial *self, const outcome *quick, const outcome *full)
{
    if (quick->status != full->status) return false;
    if (quick->status != WEIR_OK) {
        return strcmp(quick->error.message, full->error.message) == 0 &&
               quick->error.position.column == full->error.position.column;
    }
    const weir_events *events[] = {&quick->message.events, &full->message.events};
    for (size_t i = 0; i < events[0]->count && events[0]->count == events[1]->count; i++) {
        if (!are_same_events(self, &events[0]->items[i], &events[1]->items[i])) return false;
    }
    return events[0]->count == events[1]->count && quick->ignored_count == full->ignored_count;
}

static void compare_readings(const syntax *of)
{
    enum { SEED_COUNT = 300, DOCUMENT_COUNT = 200 };
    uint64_t fit_count = 0;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        trial self = {.random = dice_for(seed)};
        const char *const usual = pick(&self.random, of->layouts);
        const unsigned oddness = 1 + roll(&self.random, 10);
        for (unsigned i = 0; i < DOCUMENT_COUNT; i++, weir_arena_reset(&self.arena)) {
            if (i < 8 || one_in(&self.random, 100)) change_meanings(&self);
            const weir_slice text = document(
                &self, of, one_in(&self.random, 8) ? pick(&self.random, of->layouts) : usual,
                oddness);
            const weir_framing framing = {
                .format = of->formats[one_in(&self.random, 10)],
                .boundary = {.kind = WEIR_BOUNDARY_MESSAGE},
                .context = weir_slice_of(one_in(&self.random, 10) ? "x:context" : NULL),
                .direction = one_in(&self.random, 10) ? WEIR_DIRECTION_DATATYPE : 0};
            const outcome quick = read_with(&self, &self.shapes, &framing, text);
            const outcome full = read_with(&self, NULL, &framing, text);
            if (!are_same(&self, &quick, &full)) {
                fail_msg("seed %u: %.*s", seed, (int)text.length, text.data);
            }
        }
        fit_count += self.shapes.fit_count;
        weir_shapes_free(&self.shapes);
        weir_contexts_free(&self.contexts);
        weir_templates_free(&self.templates);
        weir_arena_free(&self.arena);
    }
    assert_in_range(fit_count, SEED_COUNT * DOCUMENT_COUNT / 10, UINT64_MAX);
}

TEST(turtle_by_shape)
{
    compare_readings(&turtle);
}

TEST(ntriples_by_shape)
{
    compare_readings(&plain);
}

TEST(jsonld_by_shape)
{
    compare_readings(&jsonld);
}

TEST(rdfxml_by_shape)
{
    compare_readings(&rdfxml);
}

TEST(entity_notation_by_shape)
{
    compare_readings(&entity_notation);
}

/* A twin holds on to its stencil when the shapes start afresh. */
TEST(shapes_are_bounded_and_a_stencil_outlives_them)
{
    trial self = {0};
    const weir_framing framing = {.format = WEIR_TURTLE,
                                  .boundary = {.kind = WEIR_BOUNDARY_MESSAGE}};
    const weir_slice text = WEIR_SLICE("<x:s> <x:p> 1, \"a\" .");
    read_with(&self, &self.shapes, &framing, text);
    const weir_event kept = read_with(&self, &self.shapes, &framing, text).message.events.items[0];
    assert_non_null(kept.stencil);
    size_t account = 0;
    assert_true(weir_stencil_keep(kept.stencil, &account));
    for (unsigned i = 0; !weir_shapes_are_full(&self.shapes); i++) {
        assert_in_range(i, 0, 100000);
        const weir_slice other = weir_arena_format(&self.arena, "<x:s> <x:p%u> 1 .", i / 3);
        read_with(&self, &self.shapes, &framing, other);
    }
    weir_shapes_trim(&self.shapes);
    assert_false(weir_shapes_are_full(&self.shapes));
    const outcome full = read_with(&self, NULL, &framing, text);
    const weir_graph restored = weir_stencil_restore(kept.stencil, &self.arena, kept.values);
    assert_true(are_same_graphs(&restored, &full.message.events.items[0].graph));
    weir_stencil_drop(kept.stencil);
    assert_int_equal(account, 0);
    weir_shapes_free(&self.shapes);
    weir_arena_free(&self.arena);
}

TEST(twins_cannot_each_keep_a_stencil_of_their_own)
{
    trial self = {0};
    const weir_framing framing = {.format = WEIR_TURTLE,
                                  .boundary = {.kind = WEIR_BOUNDARY_MESSAGE}};
    WEIR_VECTOR(weir_stencil *) kept = {0};
    size_t account = 0;
    for (unsigned i = 0; i < 40000; i++, weir_arena_reset(&self.arena)) {
        weir_shapes_trim(&self.shapes);
        const weir_slice text = weir_arena_format(&self.arena, "<x:s> <x:p> 'own%u' .", i / 2);
        weir_stencil *stencil =
            read_with(&self, &self.shapes, &framing, text).message.events.items[0].stencil;
        if (stencil && weir_stencil_keep(stencil, &account)) WEIR_PUSH(&kept, stencil);
    }
    assert_in_range(self.shapes.fit_count, 15000, 20000);
    assert_in_range(kept.count, 100, 8000);
    WEIR_EACH (stencil, &kept) weir_stencil_drop(*stencil);
    assert_int_equal(account, 0);
    free(kept.items);
    weir_shapes_free(&self.shapes);
    weir_arena_free(&self.arena);
}

RUN_TESTS(CASE(twins_cannot_each_keep_a_stencil_of_their_own), CASE(turtle_by_shape),
          CASE(ntriples_by_shape), CASE(jsonld_by_shape), CASE(rdfxml_by_shape),
          CASE(entity_notation_by_shape), CASE(shapes_are_bounded_and_a_stencil_outlives_them))
