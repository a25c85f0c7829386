/* Twins that the loaded knowledge lists, and that have never reported: they can be silent too. */
#include "engine/review.h"
#include "rdf/iri.h"

static bool has_state(const weir_panel *panel, weir_slice key)
{
    WEIR_EACH (source, &panel->sources) {
        if (weir_twins_times(weir_stream_twins(*source), key)) return true;
    }
    return false;
}

void weir_panel_list(weir_monitors *monitors, weir_panel *panel, weir_term thing)
{
    if (!weir_term_is(thing, WEIR_IRI) || weir_node_text(thing).length > WEIR_KEY_MAX) return;
    weir_arena arena = {0};
    const weir_slice key = weir_panel_key_of(panel, &arena, thing);
    if (!has_state(panel, key)) {
        weir_dossier_prompt(monitors, weir_dossier_open(panel, key), WEIR_AT_START, NULL);
    }
    weir_arena_free(&arena);
}

static bool finds(weir_review *review, weir_layer layer, weir_quad like)
{
    weir_reads_note(&review->reads, like);
    weir_quad_search search =
        weir_quad_store_find(review->flow->engine->catalog.knowledge, layer, WEIR_PRESENT, like);
    return weir_quad_search_next(&search) != NULL;
}

static bool is_named(weir_review *review, weir_term twin)
{
    return finds(review, WEIR_LOADED, weir_triple(twin, 0, 0)) ||
           finds(review, WEIR_LOADED, weir_triple(0, 0, twin));
}

bool weir_review_is_listed(weir_review *review)
{
    const weir_panel *panel = review->panel;
    weir_arena *arena = review->flow->arena;
    weir_event *event = &review->portrait.event;
    const weir_stream_spec *spec = weir_stream_spec_of(panel->sources.items[0]);
    if (!panel->lister_count || !spec) return false;
    weir_event named = {0};
    weir_set_key(arena, spec->twin, weir_term_string(arena, event->key), &named);
    if (!named.twin || !is_named(review, named.twin)) {
        if (!weir_iri_is_valid(event->key)) return false;
        named.twin = weir_term_iri(arena, event->key);
        if (!is_named(review, named.twin)) return false;
    }
    const weir_slice iri = weir_node_text(named.twin);
    const bool fits_template = weir_slice_starts_with(iri, spec->twin.before) &&
                               weir_slice_ends_with(iri, spec->twin.after);
    if (!weir_slice_equal(weir_panel_key_of(panel, arena, named.twin), event->key) ||
        has_state(panel, iri) ||
        (!fits_template && !weir_slice_equal(spec->twin.before, WEIR_DEFAULT_TWIN.before))) {
        return false;
    }
    /* It may be the root of a twin that has another key. */
    WEIR_EACH (source, &panel->sources) {
        const weir_term graph = weir_stream_twins(*source)->graph_name;
        if (graph && finds(review, WEIR_LIVE, (weir_quad){{named.twin, 0, 0, graph}})) return false;
    }
    event->twin = event->root = named.twin;
    return true;
}

void weir_review_unlist(weir_review *review)
{
    const weir_event *event = &review->portrait.event;
    if (!review->panel->lister_count || !event->twin) return;
    const weir_slice key = weir_panel_key_of(review->panel, review->flow->arena, event->twin);
    weir_dossier *listed = weir_table_find_named(&review->panel->dossiers, key);
    if (listed && !has_state(review->panel, key)) {
        weir_dossier_prompt(&review->flow->engine->catalog.monitors, listed, WEIR_AT_START, NULL);
    }
}
