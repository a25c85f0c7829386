/* Leaves out the wishes that others cover, and puts the rest into words. */
#include "network/wishes.h"
#include "syntax/json.h"

/* A cover that is missed costs only a needless subscription. */
enum { RIVALS_MAX = 256, PATTERN_PAIRS_MAX = 4096 };

static bool includes(const weir_slices *all, const weir_slices *some)
{
    WEIR_EACH (each, some) {
        if (!all->count || !bsearch(each, all->items, all->count, sizeof *each, weir_slice_order)) {
            return false;
        }
    }
    return true;
}

static bool covers_tags(const weir_demand *outer, const weir_demand *inner)
{
    if (outer->takes_any_tag || inner->takes_any_tag) return outer->takes_any_tag;
    if (outer->patterns.count * inner->patterns.count > PATTERN_PAIRS_MAX) return false;
    WEIR_EACH (narrow, &inner->patterns) {
        bool is_covered = false;
        WEIR_EACH (wide, &outer->patterns) is_covered |= weir_tag_pattern_covers(wide, narrow);
        if (!is_covered) return false;
    }
    return includes(&outer->tags, &inner->tags);
}

static bool covers(const weir_wish *outer, const weir_wish *inner)
{
    const weir_demand *wide = outer->demand;
    const weir_demand *narrow = inner->demand;
    return wide->verdict == narrow->verdict && weir_slice_equal(outer->stream, inner->stream) &&
           (!wide->rest.length || (weir_slice_equal(wide->rest, narrow->rest) &&
                                   weir_slice_equal(wide->prefixes, narrow->prefixes))) &&
           (outer->takes_any_place ||
            (!inner->takes_any_place && includes(&outer->places, &inner->places))) &&
           covers_tags(wide, narrow);
}

/* ---- Interests */

static void put_list(weir_buffer *out, const char *name, const weir_slices *texts,
                     const weir_tag_patterns *patterns)
{
    weir_put_format(out, ",\"%s\":[", name);
    WEIR_EACH (text, texts) {
        weir_put_json_comma(out);
        weir_put_json_string(out, *text);
    }
    WEIR_EACH (pattern, patterns) {
        weir_put_json_comma(out);
        weir_put_json_string(out, pattern->text);
    }
    weir_put_char(out, ']');
}

static void put_own_field(weir_buffer *out, const weir_demand *demand, const char *name)
{
    const weir_tree *field = weir_tree_get(demand->fields, name);
    if (!field) return;
    weir_put_json_name(out, field->name);
    weir_put_tree(out, field);
}

static void put_form(weir_buffer *out, const weir_wish *wish, bool is_resolved)
{
    const weir_demand *demand = wish->demand;
    weir_buffer fields = {.arena = out->arena};
    weir_put_char(&fields, '{');
    weir_put_json_text_field(&fields, "from", wish->stream);
    weir_put(&fields, demand->rest);
    if (!wish->takes_any_place && is_resolved) {
        put_list(&fields, "area", &wish->places, &(weir_tag_patterns){0});
    } else if (!wish->takes_any_place) {
        put_own_field(&fields, demand, "area");
        put_own_field(&fields, demand, "action");
    }
    if (!demand->takes_any_tag && is_resolved) {
        put_list(&fields, "object", &demand->tags, &demand->patterns);
    } else if (!demand->takes_any_tag) {
        put_own_field(&fields, demand, "object");
    }
    weir_put_char(&fields, '}');
    weir_encode_definition(out, &(weir_definition){.kind = WEIR_SUBSCRIPTION,
                                                   .name = WEIR_SLICE("interest"),
                                                   .text = weir_buffer_slice(&fields),
                                                   .prefixes = demand->rest.length || !is_resolved
                                                                   ? demand->prefixes
                                                                   : WEIR_SLICE("{}")});
}

/* The resolved form needs no knowledge at the other broker. The one as written covers a reader that
 * the other hears of first, until the resolved form has caught up. */
static void put_into_words(weir_arena *arena, weir_wish *wish)
{
    const bool has_two_forms = !wish->takes_any_place || !wish->demand->takes_any_tag;
    weir_buffer interest = {.arena = arena};
    weir_encode_word(&interest, wish->demand->verdict);
    weir_encode_count(&interest, has_two_forms ? 2 : 1);
    put_form(&interest, wish, true);
    if (has_two_forms) put_form(&interest, wish, false);
    wish->interest = weir_buffer_slice(&interest);
    wish->id = weir_interest_id(wish->interest);
}

void weir_wishes_settle(weir_arena *arena, weir_remote *remote)
{
    weir_wish *rivals[RIVALS_MAX];
    size_t count = 0;
    WEIR_EACH (each, &remote->wishes) {
        weir_wish *wish = *each;
        for (size_t i = 0; i < count && !wish->cover; i++) {
            if (covers(rivals[i], wish)) wish->cover = rivals[i];
        }
        if (wish->cover) continue;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (covers(wish, rivals[i])) {
                rivals[i]->cover = wish;
            } else {
                rivals[kept++] = rivals[i];
            }
        }
        count = kept;
        if (count < RIVALS_MAX) rivals[count++] = wish;
    }
    weir_table by_interest = {.arena = arena};
    remote->digest = 0;
    WEIR_EACH (each, &remote->wishes) {
        weir_wish *wish = *each;
        if (wish->cover) continue;
        put_into_words(arena, wish);
        weir_probe probe = weir_table_probe(&by_interest, wish->id);
        wish->cover = weir_probe_next(&probe);
        if (wish->cover) continue;
        weir_table_add(&by_interest, wish->id, wish);
        remote->digest += wish->id;
    }
}
