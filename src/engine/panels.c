/* Which monitors judge the twins of which streams. */
#include "engine/catalog.h"

/* Past this many, a subscription that is read counts as a source, whose last events are judged. */
enum { SIEVES_MAX = 64 };

weir_twins *weir_stream_twins(const weir_stream *stream)
{
    const weir_stream_spec *spec = weir_stream_spec_of(stream);
    if (spec && spec->state != WEIR_STATE_NONE) return &stream->state->twins;
    return stream->audience ? &stream->audience->kept : NULL;
}

/* ---- What a monitor reads. SIEVES_MAX bounds the recursions. */

bool weir_definition_only_filters(const weir_definition *definition)
{
    return definition->kind == WEIR_SUBSCRIPTION && !weir_definition_query(definition) &&
           !weir_definition_monitor(definition) && !weir_definition_translates(definition) &&
           !weir_definition_is_network(definition);
}

/* Silence is that of the stream that is named, whatever its filter has kept out. */
static weir_sieve grow_sieve(const weir_catalog *catalog, weir_arena *arena,
                             const weir_stream *stream, bool takes_gates, size_t *room)
{
    const weir_monitor_spec *own = weir_definition_monitor(stream->definition);
    weir_sieve sieve = {.stream = stream};
    WEIR_EACH (name, &stream->definition->from) {
        weir_sieve input = {.stream = weir_table_find_named(&catalog->by_name, name->name)};
        const weir_definition *definition = input.stream->definition;
        const weir_monitor_spec *spec = weir_definition_monitor(definition);
        const bool is_gate =
            takes_gates && spec && !spec->near && !weir_definition_translates(definition);
        if (*room && !(own && weir_monitor_is_silence(own)) &&
            (is_gate || weir_definition_only_filters(definition))) {
            --*room;
            input = grow_sieve(catalog, arena, input.stream, takes_gates, room);
        }
        WEIR_ARENA_PUSH(arena, &sieve.inputs, input);
    }
    return sieve;
}

weir_sieve weir_sieve_of(const weir_catalog *catalog, weir_arena *arena,
                         const weir_stream *subscription)
{
    return grow_sieve(catalog, arena, subscription,
                      weir_definition_monitor(subscription->definition), &(size_t){SIEVES_MAX});
}

static bool reads_changed(const weir_sieve *sieve)
{
    WEIR_EACH (input, &sieve->inputs) {
        if (input->stream->is_changed || reads_changed(input)) return true;
    }
    return false;
}

static void survey(weir_monitor *monitor, const weir_sieve *sieve, weir_streams *sources)
{
    if (sieve->inputs.count == 0) {
        WEIR_ARENA_PUSH(&monitor->arena, sources, (weir_stream *)sieve->stream);
        return;
    }
    const weir_filter *filter = sieve->stream->definition->filter;
    const weir_monitor_spec *gate =
        sieve == &monitor->sieve ? NULL : weir_definition_monitor(sieve->stream->definition);
    monitor->reads_twins |= weir_filter_reads_knowledge(filter);
    monitor->reads_places |= filter->areas != NULL;
    monitor->gate_count += gate != NULL;
    monitor->takes_listed |= gate && gate->silence;
    WEIR_EACH (input, &sieve->inputs) survey(monitor, input, sources);
}

/* Something must tell the twins that the knowledge lists from all else that it names. */
static bool can_list(const weir_monitor *monitor, const weir_streams *sources)
{
    const weir_filter *filter = monitor->stream->definition->filter;
    const weir_stream_spec *spec = weir_stream_spec_of(sources->items[0]);
    return weir_monitor_is_silence(monitor->spec) && spec &&
           (filter->types.count || filter->where || filter->metadata[WEIR_BY_KEY].count ||
            spec->twin.after.length ||
            !weir_slice_equal(spec->twin.before, WEIR_DEFAULT_TWIN.before));
}

/* ---- Panels */

void weir_panel_make_stale(weir_monitors *monitors, weir_panel *panel, weir_occasion occasion)
{
    if (!panel->staleness) panel->staleness = occasion;
    panel->needs_listing = monitors->has_stale_panel = true;
}

weir_twins *weir_panel_twins(const weir_panel *panel, const weir_stream *source)
{
    for (size_t i = 0; panel->past && i < panel->sources.count; i++) {
        if (panel->sources.items[i] == source) return &panel->past[i];
    }
    return weir_stream_twins(source);
}

/* The twins of the past are not stored. A restart builds them again by the definitions that it
 * finds, so a change of those must do the same. */
static void rewind_past(weir_panel *panel)
{
    for (size_t i = 0; panel->past && i < panel->sources.count; i++) {
        weir_twins_free(&panel->past[i]);
    }
    panel->last_seen = 0;
}

static void free_past(weir_panel *panel)
{
    rewind_past(panel);
    free(panel->past);
    panel->past = NULL;
}

void weir_monitor_set_catching_up(weir_monitors *monitors, weir_monitor *monitor,
                                  bool is_catching_up)
{
    weir_panel *panel = monitor->panel;
    if (is_catching_up == (panel->past != NULL)) return;
    free_past(panel);
    if (is_catching_up) {
        panel->past = weir_allocate_zeroed(panel->sources.count, sizeof *panel->past);
    }
    WEIR_EACH (each, &panel->sources.items[0]->audience->panels) {
        if (*each == panel || (*each)->gate_count) {
            weir_panel_make_stale(monitors, *each, WEIR_AT_START);
        }
    }
}

/* A gate's panel has a part of the sources of those behind it, or has `since`; so it comes first.
 */
int weir_panel_compare(const void *left, const void *right)
{
    const weir_panel *a = *(weir_panel *const *)left;
    const weir_panel *b = *(weir_panel *const *)right;
    if (a->sources.count != b->sources.count) return a->sources.count < b->sources.count ? -1 : 1;
    return weir_slice_compare(b->name, a->name);
}

/* `sources` is sorted, and loses its repeats. */
static weir_panel *panel_for(weir_monitors *monitors, weir_monitor *monitor, weir_streams *sources)
{
    WEIR_SORT(sources, weir_stream_compare);
    weir_buffer name = {.arena = &monitor->arena};
    weir_encode_count(&name,
                      monitor->stream->definition->output->has_since ? monitor->stream->id : 0);
    size_t count = 0;
    WEIR_EACH (source, sources) {
        if (count && sources->items[count - 1] == *source) continue;
        sources->items[count++] = *source;
        weir_encode_count(&name, (*source)->id);
    }
    sources->count = count;
    weir_panel *panel = weir_table_find_named(&monitors->panels, weir_buffer_slice(&name));
    if (panel) return panel;
    panel = weir_table_create_named(&monitors->panels, weir_buffer_slice(&name), sizeof *panel);
    panel->index = weir_index_create();
    WEIR_EACH (source, sources) WEIR_PUSH(&panel->sources, *source);
    WEIR_EACH (source, sources) {
        if (!(*source)->audience) (*source)->audience = WEIR_NEW(weir_audience);
        WEIR_PUSH(&(*source)->audience->panels, panel);
        WEIR_SORT(&(*source)->audience->panels, weir_panel_compare);
    }
    return panel;
}

static void leave_audience(weir_stream *source, const weir_panel *panel)
{
    weir_audience *audience = source->audience;
    size_t kept = 0;
    WEIR_EACH (each, &audience->panels) {
        if (*each != panel) audience->panels.items[kept++] = *each;
    }
    audience->panels.count = kept;
    if (kept) return;
    weir_twins_free(&audience->kept);
    free(audience->panels.items);
    free(audience);
    source->audience = NULL;
}

static void release_panel(weir_monitors *monitors, weir_panel *panel)
{
    if (--panel->member_count) return;
    size_t kept = 0;
    WEIR_EACH (dossier, &monitors->queue) {
        if ((*dossier)->panel != panel) monitors->queue.items[kept++] = *dossier;
    }
    monitors->queue.count = kept;
    size_t cursor = 0;
    for (weir_dossier *each; (each = weir_table_next(&panel->dossiers, &cursor));) {
        weir_dossier_free(monitors, each);
    }
    WEIR_EACH (source, &panel->sources) leave_audience(*source, panel);
    weir_table_remove_named(&monitors->panels, panel);
    free_past(panel);
    weir_table_free(&panel->dossiers);
    weir_index_destroy(panel->index);
    free(panel->sources.items);
    free(panel->unindexed.items);
    free(panel);
}

/* ---- Monitors */

/* `sign` is 1, or SIZE_MAX to take it out. */
static void count_in(weir_monitors *monitors, const weir_monitor *monitor, size_t sign)
{
    monitors->twin_reader_count += sign * (monitor->reads_twins || monitor->lists);
    monitors->silence_count += sign * (monitor->spec->silence > 0);
    monitors->lister_count += sign * monitor->lists;
    monitor->panel->lister_count += sign * monitor->lists;
    monitor->panel->gate_count += sign * monitor->gate_count;
    monitor->panel->place_reader_count += sign * monitor->reads_places;
}

static void leave_panel(weir_monitors *monitors, weir_monitor *monitor)
{
    while (monitor->first) {
        weir_dossier *dossier = monitor->first->dossier;
        weir_stand stand = monitor->first->stand;
        stand.phase = WEIR_ABSENT;
        weir_dossier_set(dossier, monitor, &stand);
        weir_dossier_tidy(monitors, dossier);
    }
    if (monitor->entry) weir_index_remove(monitor->panel->index, monitor->entry);
    weir_streams_remove(&monitor->panel->unindexed, monitor->stream);
    release_panel(monitors, monitor->panel);
}

/* It takes its standings along to another panel, whose review then ends those that no longer hold;
 * unless it has to measure in another way. */
static void wire(weir_catalog *catalog, weir_monitor *monitor)
{
    weir_monitors *monitors = &catalog->monitors;
    const weir_near_spec *near = monitor->spec->near;
    if (monitor->panel) count_in(monitors, monitor, SIZE_MAX);
    weir_arena_free(&monitor->arena);
    weir_arena_extend(&monitor->arena, 256);
    weir_streams sources = {0};
    monitor->sieve = weir_sieve_of(catalog, &monitor->arena, monitor->stream);
    monitor->reads_twins = near && near->watchers.types.count;
    monitor->reads_places = monitor->takes_listed = false;
    monitor->gate_count = 0;
    survey(monitor, &monitor->sieve, &sources);
    weir_panel *panel = panel_for(monitors, monitor, &sources);
    monitor->lists = can_list(monitor, &sources);
    monitor->takes_listed |= monitor->lists;
    const weir_metric metric = !near              ? 0
                               : near->has_metric ? near->metric
                               : weir_stream_surface(catalog, monitor->stream) == WEIR_ON_EARTH
                                   ? WEIR_GEODESIC
                                   : WEIR_EUCLIDEAN;
    if (panel != monitor->panel || metric != monitor->seen.metric) {
        panel->member_count++;
        weir_buffer standings = {0};
        if (metric == monitor->seen.metric) weir_monitor_save(monitor, &standings);
        if (metric != monitor->seen.metric) {
            weir_monitor_drop_tiling(monitor);
            monitor->stream->generation = catalog->generation;
        }
        if (monitor->panel) leave_panel(monitors, monitor);
        monitor->panel = panel;
        weir_monitor_set_catching_up(monitors, monitor, monitor->stream->is_catching_up);
        monitor->seen.metric = monitor->watchers.metric = metric;
        if (near) weir_streams_add(&panel->unindexed, monitor->stream);
        if (!near) {
            monitor->entry =
                weir_index_add(panel->index, monitor->stream->definition->filter, monitor->stream);
        }
        weir_monitor_load(monitor, &(weir_decoder){.rest = weir_buffer_slice(&standings)});
        weir_buffer_free(&standings);
    }
    count_in(monitors, monitor, 1);
}

/* One that names its keys need not have all the others reviewed. */
static void prompt_for(weir_monitors *monitors, const weir_monitor *monitor)
{
    const weir_filter *filter = monitor->stream->definition->filter;
    bool names_keys = filter->metadata[WEIR_BY_KEY].count && !monitor->spec->near;
    WEIR_EACH (key, &filter->metadata[WEIR_BY_KEY]) {
        names_keys &= !key->is_prefix;
        if (names_keys) {
            weir_dossier_prompt(monitors, weir_dossier_open(monitor->panel, key->text),
                                WEIR_AT_START, NULL);
        }
    }
    if (!names_keys) weir_panel_make_stale(monitors, monitor->panel, WEIR_AT_START);
}

void weir_monitor_start(weir_catalog *catalog, weir_stream *stream)
{
    weir_monitor *monitor = stream->monitor = WEIR_NEW(weir_monitor);
    monitor->stream = stream;
    monitor->spec = weir_definition_monitor(stream->definition);
    if (monitor->spec->near) {
        monitor->seen.reach = monitor->watchers.reach = monitor->spec->near->within;
    }
    wire(catalog, monitor);
    prompt_for(&catalog->monitors, monitor);
}

void weir_monitor_stop(weir_monitors *monitors, weir_stream *stream)
{
    weir_monitor *monitor = stream->monitor;
    count_in(monitors, monitor, SIZE_MAX);
    leave_panel(monitors, monitor);
    weir_monitor_drop_tiling(monitor);
    weir_grid_free(&monitor->watchers);
    weir_grid_free(&monitor->seen);
    weir_arena_free(&monitor->arena);
    free(monitor);
    stream->monitor = NULL;
}

void weir_monitors_rewire(weir_catalog *catalog)
{
    const weir_streams all =
        catalog->monitors.panels.count ? weir_catalog_list(catalog) : (weir_streams){0};
    WEIR_EACH (stream, &all) {
        weir_monitor *monitor = (*stream)->monitor;
        if (!monitor || !reads_changed(&monitor->sieve)) continue;
        wire(catalog, monitor);
        if (monitor->panel->past) rewind_past(monitor->panel);
        weir_panel_make_stale(&catalog->monitors, monitor->panel, WEIR_AT_START);
    }
    free(all.items);
}

void weir_monitors_free(weir_monitors *monitors)
{
    weir_table_free(&monitors->panels);
    weir_table_free(&monitors->reliances);
    weir_arena_free(&monitors->news);
    free(monitors->queue.items);
    free(monitors->timers.items);
}
