/* Finds the keys that a change of the knowledge, or of the definitions, bears on. */
#include "engine/monitoring.h"
#include "engine/review.h"
#include "rdf/vocabulary.h"

static void list_quad(weir_monitors *monitors, weir_panel *panel, const weir_quad *quad)
{
    if (weir_is_axiom(quad) && !weir_term_equal(quad->predicate, weir_vocabulary->same_as)) return;
    weir_panel_list(monitors, panel, quad->subject);
    if (!weir_term_equal(quad->predicate, weir_vocabulary->type)) {
        weir_panel_list(monitors, panel, quad->object);
    }
}

/* No review looks for axioms of a kind that there were none of, so none relies on them. */
static bool is_first_of_its_kind(const weir_quad_store *store, const weir_quad *axiom)
{
    const bool is_class = weir_term_equal(axiom->predicate, weir_vocabulary->type);
    weir_quad_search search =
        weir_quad_store_find(store, WEIR_ALL_LAYERS, WEIR_PRESENT,
                             weir_triple(0, axiom->predicate, is_class ? axiom->object : 0));
    weir_quad_search_next(&search);
    return !weir_quad_search_next(&search);
}

void weir_monitors_hear(void *context, weir_layer layer, const weir_quad *quad, bool is_added)
{
    weir_catalog *catalog = context;
    weir_monitors *monitors = &catalog->monitors;
    if (layer == WEIR_LOADED) {
        weir_fences_hear(&catalog->fences, quad, is_added);
        weir_lexicon_hear(catalog->lexicon, quad, is_added);
    }
    if (monitors->panels.count == 0) return;
    weir_monitors_prompt_readers(monitors, quad, is_added);
    const bool is_axiom = weir_is_axiom(quad);
    const bool may_list = monitors->lister_count && layer == WEIR_LOADED;
    const bool is_first = is_added && is_axiom && is_first_of_its_kind(catalog->knowledge, quad);
    size_t cursor = 0;
    for (weir_panel *panel;
         (is_first || may_list) && (panel = weir_table_next(&monitors->panels, &cursor));) {
        if (is_axiom) {
            weir_panel_make_stale(monitors, panel, is_first ? WEIR_BY_KNOWLEDGE : WEIR_UNPROMPTED);
        }
        if (panel->lister_count && !panel->needs_listing && is_added) {
            list_quad(monitors, panel, quad);
        }
    }
}

/* With `boxes`, only the keys that are in one of them. */
static void prompt_twins(weir_monitors *monitors, weir_panel *panel, weir_occasion occasion,
                         const weir_boxes *boxes)
{
    weir_arena arena = {0};
    WEIR_EACH (source, &panel->sources) {
        const weir_twins *twins = weir_stream_twins(*source);
        size_t cursor = 0;
        for (weir_slice key; (key = weir_twins_next(twins, &cursor)).length;) {
            const weir_location location =
                boxes ? weir_twins_location(twins, key) : (weir_location){0};
            if (boxes && !(weir_location_is_known(&location) &&
                           weir_boxes_find(boxes, &arena, location.at).count)) {
                continue;
            }
            weir_dossier_prompt(monitors, weir_dossier_open(panel, key), occasion, NULL);
            weir_arena_reset(&arena);
        }
    }
    weir_arena_free(&arena);
}

static void refresh_panel(weir_catalog *catalog, weir_panel *panel)
{
    weir_monitors *monitors = &catalog->monitors;
    size_t cursor = 0;
    for (weir_dossier *each;
         panel->staleness && (each = weir_table_next(&panel->dossiers, &cursor));) {
        weir_dossier_prompt(monitors, each, panel->staleness, NULL);
    }
    if (panel->staleness) prompt_twins(monitors, panel, panel->staleness, NULL);
    weir_quad_search search =
        weir_quad_store_find(catalog->knowledge, WEIR_LOADED, WEIR_PRESENT, (weir_quad){0});
    for (const weir_quad *quad;
         panel->needs_listing && panel->lister_count && (quad = weir_quad_search_next(&search));) {
        list_quad(monitors, panel, quad);
    }
    panel->staleness = WEIR_UNPROMPTED;
    panel->needs_listing = false;
}

void weir_monitors_gather(weir_catalog *catalog)
{
    weir_monitors *monitors = &catalog->monitors;
    if (!monitors->has_stale_panel && !catalog->fences.changes.count) return;
    weir_boxes changed = {0};
    WEIR_EACH (box, &catalog->fences.changes) weir_boxes_add(&changed, *box, box);
    size_t cursor = 0;
    for (weir_panel *panel; (panel = weir_table_next(&monitors->panels, &cursor));) {
        if (panel->place_reader_count && changed.used_levels && !panel->staleness) {
            prompt_twins(monitors, panel, WEIR_BY_KNOWLEDGE, &changed);
        }
        refresh_panel(catalog, panel);
    }
    weir_boxes_free(&changed);
    catalog->fences.changes.count = 0;
    monitors->has_stale_panel = false;
}
