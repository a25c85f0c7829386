#include "engine/advice.h"

#include "match/resolution.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"

static void warn_of_places(weir_gazetteer *gazetteer, const weir_catalog *catalog,
                           const weir_definition *definition, weir_slices *warnings)
{
    weir_arena *arena = gazetteer->arena;
    const weir_surface surface =
        weir_stream_surface(catalog, weir_catalog_find(catalog, definition->name));
    const bool is_on_earth = surface == WEIR_ON_EARTH;
    if (!surface) return;
    bool reads_fences = false;
    WEIR_EACH (area, definition->filter->areas) {
        if (area->geometry) continue;
        reads_fences = true;
        const weir_terms places = weir_gazetteer_list(gazetteer, area);
        const weir_term stray =
            is_on_earth ? weir_gazetteer_find_off_earth(gazetteer, &places, &catalog->fences)
                        : WEIR_NO_TERM;
        if (places.count == 0) {
            WEIR_ARENA_PUSH(arena, warnings,
                            weir_arena_format(arena,
                                              "the area `%s` has no place with a geometry yet",
                                              area->text.data));
        }
        if (!stray) continue;
        WEIR_ARENA_PUSH(
            arena, warnings,
            weir_arena_format(arena,
                              "the positions are in degrees, and the geometry of <%.*s> is not; "
                              "it needs longitudes first, from -180 to 180",
                              WEIR_SHOW(weir_node_text(stray))));
    }
    weir_error why;
    const weir_fence *bad =
        reads_fences ? weir_fences_find_unreadable(&catalog->fences, &why) : NULL;
    if (!bad) return;
    WEIR_ARENA_PUSH(
        arena, warnings,
        weir_arena_format(
            arena, "the geometry of <%.*s> cannot be read, and fences nothing (%zu in all): %s",
            WEIR_SHOW(weir_node_text(bad->node)), catalog->fences.unreadable_count, why.message));
}

static void warn_of_notices(weir_arena *arena, const weir_catalog *catalog,
                            const weir_definition *definition, const weir_filter_names *names,
                            weir_slices *warnings)
{
    static const char *const fields[] = {"change", "watcher", "distance", "zone"};
    bool reads_monitor = false;
    WEIR_EACH (source, &definition->from) {
        reads_monitor |= weir_catalog_find(catalog, source->name)->monitor != NULL;
    }
    WEIR_EACH (name, names) {
        for (size_t i = 0; reads_monitor && i < WEIR_COUNT(fields); i++) {
            if (!weir_slice_is(weir_word_of(arena, name->term), fields[i])) continue;
            WEIR_ARENA_PUSH(
                arena, warnings,
                weir_arena_format(
                    arena,
                    "`%s` is sought in the `data`; conditions cannot read the notification's own",
                    fields[i]));
        }
    }
}

weir_status weir_check_target_names(weir_gazetteer *gazetteer, const weir_definition *definition,
                                    weir_error *error)
{
    for (weir_check check = WEIR_CHECK_AREA;
         definition->kind == WEIR_SUBSCRIPTION && check <= WEIR_CHECK_CONTAINING; check++) {
        WEIR_EACH (target, weir_filter_targets(definition->filter, check)) {
            WEIR_TRY(weir_gazetteer_check(gazetteer, check, target, error));
        }
    }
    return WEIR_OK;
}

static void warn_of_reads(weir_gazetteer *gazetteer, const weir_catalog *catalog,
                          const weir_definition *definition, weir_slices *warnings)
{
    weir_arena *arena = gazetteer->arena;
    const weir_filter *filter = definition->filter;
    const bool is_located =
        weir_stream_surface(catalog, weir_catalog_find(catalog, definition->name));
    if (!filter->facets && (is_located || !filter->areas)) return;
    enum { STEPS_MAX = 10000 };
    const weir_resolution found = weir_resolve_within(gazetteer, filter, STEPS_MAX);
    const bool lacks_readers = !found.readers.count && !found.is_vast && !is_located;
    if (found.has_action && !found.has_step && lacks_readers) {
        WEIR_ARENA_PUSH(arena, warnings,
                        weir_arena_format(arena, "no reader %shas that action yet",
                                          found.has_area ? "in that area " : ""));
    }
    bool names_a_place = false;
    WEIR_EACH (area, weir_filter_targets(filter, WEIR_CHECK_AREA)) {
        names_a_place |= area->name.length > 0;
    }
    if (names_a_place && !found.has_action && lacks_readers && !found.brokers.count) {
        WEIR_ARENA_PUSH(
            arena, warnings,
            WEIR_SLICE(
                "the area has no reader yet, and no stream that this reads has a `position`"));
    }
    bool names_a_class = false;
    WEIR_EACH (object, weir_filter_targets(filter, WEIR_CHECK_OBJECT)) {
        names_a_class |= object->name.length > 0;
    }
    if (found.fault.status != WEIR_OK) {
        WEIR_ARENA_PUSH(arena, warnings,
                        weir_arena_copy(arena, weir_slice_of(found.fault.message)));
    } else if (names_a_class && !found.patterns.count && !found.tags.count) {
        WEIR_ARENA_PUSH(arena, warnings,
                        WEIR_SLICE("the object has no tags yet; give its class weir:tagFrom and "
                                   "weir:tagTo, or weir:tagPattern"));
    }
}

/* Where no stream has a path of its own, a read is taken to use the usual property. */
static void list_read_properties(weir_arena *arena, const weir_catalog *catalog,
                                 const weir_definition *definition, weir_filter_names *names)
{
    const weir_filter *filter = definition->filter;
    const weir_stream *own = weir_catalog_find(catalog, definition->name);
    if (!own || (!filter->areas && !filter->facets)) return;
    bool needs_reader = weir_filter_targets(filter, WEIR_CHECK_ACTION)->count ||
                        (filter->areas && !weir_stream_surface(catalog, own));
    bool needs_tag = weir_filter_targets(filter, WEIR_CHECK_OBJECT)->count;
    const weir_streams upstream = weir_stream_ancestry(catalog, arena, own);
    WEIR_EACH (each, &upstream) {
        const weir_stream_spec *spec = weir_stream_spec_of(*each);
        needs_reader &= !spec || !(spec->reader || spec->framing.is_epcis);
        needs_tag &= !spec || !(spec->tag || spec->framing.is_epcis);
    }
    if (needs_reader) {
        WEIR_ARENA_PUSH(arena, names, (weir_filter_name){.term = weir_vocabulary->to_readers[0]});
    }
    if (needs_tag) {
        WEIR_ARENA_PUSH(arena, names, (weir_filter_name){.term = weir_vocabulary->to_tags[0]});
    }
}

weir_slices weir_subscription_warnings(weir_gazetteer *gazetteer, const weir_catalog *catalog,
                                       const weir_definition *definition)
{
    weir_arena *arena = gazetteer->arena;
    const weir_query *query = weir_definition_query(definition);
    weir_filter_names names =
        weir_filter_list_names(arena, query ? &(weir_filter){.where = query} : definition->filter);
    const weir_monitor_spec *monitor = weir_definition_monitor(definition);
    const weir_filter_names more =
        monitor ? weir_filter_list_names(arena, monitor->near
                                                    ? &monitor->near->watchers
                                                    : &(weir_filter){.condition = monitor->clear})
                : (weir_filter_names){0};
    WEIR_EACH (name, &more) WEIR_ARENA_PUSH(arena, &names, *name);
    list_read_properties(arena, catalog, definition, &names);
    weir_term_set told = {0};
    weir_slices warnings = {0};
    WEIR_EACH (name, &names) {
        const weir_term namesake = weir_census_find_namesake(&catalog->census, name->term);
        if (!namesake || !weir_term_set_add(arena, &told, name->term)) continue;
        const weir_slice iris[] = {weir_node_text(name->term), weir_node_text(namesake)};
        WEIR_ARENA_PUSH(
            arena, &warnings,
            weir_arena_format(arena, "the %s <%.*s> has never been seen, but <%.*s> has",
                              name->is_class ? "class" : "property", (int)iris[0].length,
                              iris[0].data, (int)iris[1].length, iris[1].data));
    }
    for (size_t i = 0; definition->output && i < definition->output->inverses.count; i++) {
        const weir_slice inverse = definition->output->inverses.items[i];
        if (weir_catalog_find(catalog, inverse)) continue;
        WEIR_ARENA_PUSH(
            arena, &warnings,
            weir_arena_format(arena, "`inverse` names `%s`, which is not defined", inverse.data));
    }
    if (definition->filter->areas) warn_of_places(gazetteer, catalog, definition, &warnings);
    warn_of_reads(gazetteer, catalog, definition, &warnings);
    weir_error misnamed;
    if (weir_check_target_names(gazetteer, definition, &misnamed) != WEIR_OK) {
        WEIR_ARENA_PUSH(arena, &warnings,
                        weir_arena_format(arena, "as the knowledge now is, %s", misnamed.message));
    }
    warn_of_notices(arena, catalog, definition, &names, &warnings);
    return warnings;
}

weir_slices weir_config_warnings(weir_arena *arena, const weir_catalog *catalog)
{
    weir_gazetteer gazetteer = weir_catalog_gazetteer(catalog, arena);
    const weir_streams all = weir_catalog_list(catalog);
    weir_slices found = {0};
    WEIR_EACH (stream, &all) {
        if (!(*stream)->is_from_config || (*stream)->definition->kind != WEIR_SUBSCRIPTION) {
            continue;
        }
        const weir_slices warnings =
            weir_subscription_warnings(&gazetteer, catalog, (*stream)->definition);
        WEIR_EACH (warning, &warnings) {
            WEIR_ARENA_PUSH(
                arena, &found,
                weir_arena_format(arena, "in `%s`, %s", (*stream)->name.data, warning->data));
        }
    }
    free(all.items);
    return found;
}

void weir_put_warnings(weir_buffer *out, const weir_slices *warnings)
{
    if (warnings->count == 0) return;
    weir_put_text(out, ",\"warnings\":[");
    WEIR_EACH (warning, warnings) {
        weir_put_json_comma(out);
        weir_put_json_string(out, *warning);
    }
    weir_put_char(out, ']');
}
