/* Tags and patterns are made up as numbers, and spelled out for weir. Whether one fits the other is
 * then plain arithmetic, which the patterns, their covers and their index must agree with. */
#include "match/gazetteer.h"
#include "rdf/vocabulary.h"
#include "support.h"

enum { FILTER, COMPANY, ITEM, SERIAL, FIELD_COUNT };
enum { CLASS_COUNT = 60, FIRST_COMPANY = 9521230, SERIAL_COUNT = 120 };

static const unsigned value_counts[FIELD_COUNT] = {2, 2, 3, SERIAL_COUNT};

/* An SGTIN, or a number, which is its serial alone. A tag's ends are equal. */
typedef struct {
    bool is_number;
    unsigned low[FIELD_COUNT], high[FIELD_COUNT];
    weir_slice text;
} spread;

static bool is_open(const spread *pattern, size_t field)
{
    return pattern->low[field] == 0 && pattern->high[field] == UINT32_MAX;
}

static bool fits(const spread *pattern, const spread *tag)
{
    bool holds = pattern->is_number == tag->is_number;
    for (size_t i = tag->is_number ? SERIAL : FILTER; i < FIELD_COUNT; i++) {
        holds &= pattern->low[i] <= tag->low[i] && tag->high[i] <= pattern->high[i];
    }
    return holds;
}

static weir_slice as_hex(weir_arena *arena, const unsigned *at)
{
    const uint64_t company = FIRST_COMPANY + at[COMPANY];
    const uint64_t head = 0x30U << 24 | at[FILTER] << 21 | 5U << 18 | company >> 6;
    const uint64_t tail = company << 58 | (uint64_t)at[ITEM] << 38 | at[SERIAL];
    return weir_arena_format(arena, "%08llX%016llX", (unsigned long long)head,
                             (unsigned long long)tail);
}

static spread any_tag(dice *random, weir_arena *arena)
{
    spread tag = {.is_number = one_in(random, 3)};
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        tag.low[i] = tag.high[i] = roll(random, value_counts[i]);
    }
    const unsigned *at = tag.low;
    const unsigned company = FIRST_COMPANY + at[COMPANY];
    if (tag.is_number) {
        tag.text = weir_arena_format(arena, "%0*u", (int)roll(random, 5), at[SERIAL]);
    } else if (one_in(random, 2)) {
        tag.text = as_hex(arena, at);
    } else {
        tag.text = weir_arena_format(arena, "urn:epc:tag:sgtin-96:%u.%u.%06u.%u", at[FILTER],
                                     company, at[ITEM], at[SERIAL]);
    }
    return tag;
}

static spread any_pattern(dice *random, weir_arena *arena)
{
    spread pattern = any_tag(random, arena);
    const bool is_identity = one_in(random, 2);
    const size_t first_open = COMPANY + roll(random, FIELD_COUNT);
    weir_buffer text = {.arena = arena};
    if (pattern.is_number || !is_identity) pattern.high[SERIAL] += roll(random, SERIAL_COUNT / 2);
    if (pattern.is_number) {
        pattern.text = weir_arena_format(arena, "%u-%u", pattern.low[SERIAL], pattern.high[SERIAL]);
        return pattern;
    }
    weir_put_text(&text, is_identity ? "urn:epc:idpat:sgtin:" : "urn:epc:pat:sgtin-96:");
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (i >= first_open || (i == FILTER && (is_identity || one_in(random, 2)))) {
            pattern.low[i] = 0;
            pattern.high[i] = UINT32_MAX;
        }
        if (i == FILTER && is_identity) continue;
        if (is_open(&pattern, i)) {
            weir_put_char(&text, '*');
        } else if (pattern.low[i] != pattern.high[i]) {
            weir_put_format(&text, "[%u-%u]", pattern.low[i], pattern.high[i]);
        } else {
            weir_put_format(&text, "%0*u", i == ITEM ? 6 : 1,
                            pattern.low[i] + (i == COMPANY ? FIRST_COMPANY : 0));
        }
        if (i != SERIAL) weir_put_char(&text, '.');
    }
    pattern.text = weir_buffer_slice(&text);
    return pattern;
}

static weir_tag_pattern read_pattern(weir_arena *arena, const spread *made)
{
    weir_tag_pattern pattern;
    weir_error error;
    if (weir_tag_pattern_read(arena, made->text, &pattern, &error) != WEIR_OK) {
        fail_msg("%.*s: %s", WEIR_SHOW(made->text), error.message);
    }
    return pattern;
}

TEST(one_pattern_covers_another_if_its_ranges_do)
{
    weir_arena arena = {0};
    dice random = dice_for(1);
    for (unsigned i = 0; i < 20000; i++) {
        weir_arena_reset(&arena);
        const spread outer = any_pattern(&random, &arena);
        const spread inner = any_pattern(&random, &arena);
        const weir_tag_pattern read[] = {read_pattern(&arena, &outer),
                                         read_pattern(&arena, &inner)};
        if (weir_tag_pattern_covers(&read[0], &read[1]) != fits(&outer, &inner)) {
            fail_msg("%.*s over %.*s", WEIR_SHOW(outer.text), WEIR_SHOW(inner.text));
        }
    }
    weir_arena_free(&arena);
}

static void hear(void *lexicon, weir_layer layer, const weir_quad *quad, bool is_added)
{
    (void)layer;
    weir_lexicon_hear(lexicon, quad, is_added);
}

static weir_term class_for(weir_arena *arena, size_t number)
{
    return weir_term_iri(arena, weir_arena_format(arena, "x:%zu", number));
}

static void state_pattern(weir_quad_store *store, weir_arena *arena, const spread *all,
                          size_t number, bool is_present)
{
    const weir_quad quad = {{class_for(arena, number), weir_vocabulary->tag_pattern,
                             weir_term_string(arena, all[number].text),
                             weir_vocabulary->default_graph}};
    weir_quad_store_set(store, WEIR_LOADED, &quad, is_present);
}

TEST(a_tag_has_the_classes_whose_patterns_it_fits)
{
    weir_arena arena = {0};
    weir_dictionary dictionary = {0};
    weir_quad_store *store = weir_quad_store_create(&dictionary);
    weir_lexicon *lexicon = weir_lexicon_create(store);
    weir_quad_store_listen(store, (weir_quad_listener){hear, lexicon});
    spread patterns[CLASS_COUNT];
    dice random = dice_for(2);
    for (size_t step = 0; step < 3000; step++) {
        const size_t changed = step % CLASS_COUNT;
        if (step < CLASS_COUNT || one_in(&random, 5)) {
            if (step >= CLASS_COUNT) state_pattern(store, &arena, patterns, changed, false);
            patterns[changed] = any_pattern(&random, &arena);
            state_pattern(store, &arena, patterns, changed, true);
        }
        const spread made = any_tag(&random, &arena);
        const weir_rfid_tag tag = weir_rfid_tag_of(&arena, weir_term_string(&arena, made.text));
        weir_gazetteer gazetteer = {.arena = &arena, .store = store, .lexicon = lexicon};
        weir_term_set classes = {0};
        weir_add_tag_classes(weir_gazetteer_ontology(&gazetteer), &tag, &classes);
        for (size_t i = 0; i < CLASS_COUNT && i <= step; i++) {
            if (weir_term_set_has(&classes, class_for(&arena, i)) != fits(&patterns[i], &made)) {
                fail_msg("%.*s in %.*s", WEIR_SHOW(made.text), WEIR_SHOW(patterns[i].text));
            }
        }
    }
    weir_lexicon_destroy(lexicon);
    weir_quad_store_destroy(store);
    weir_dictionary_free(&dictionary);
    weir_arena_free(&arena);
}

RUN_TESTS(CASE(one_pattern_covers_another_if_its_ranges_do),
          CASE(a_tag_has_the_classes_whose_patterns_it_fits))
