/* The keys of a panel, and their standings. */
#include "engine/catalog.h"

void weir_encode_stand(weir_buffer *out, const weir_stand *stand)
{
    weir_encode_count(out, stand->phase);
    weir_encode_bytes(out, stand->area);
    weir_encode_bytes(out, stand->watcher);
    weir_encode_signed(out, stand->since);
    weir_encode_signed(out, stand->downtime);
    weir_encode_bytes(out, stand->began);
    weir_encode_bytes(out, stand->rows);
    weir_encode_count(out, stand->watches);
    weir_encode_location(out, &stand->location);
}

weir_stand weir_decode_stand(weir_decoder *in)
{
    const uint64_t phase = weir_decode_count(in);
    if (phase > WEIR_LEAVING) weir_decoder_fail(in);
    weir_stand stand = {.phase = (weir_phase)(phase & WEIR_LEAVING)};
    stand.area = weir_decode_bytes(in);
    stand.watcher = weir_decode_bytes(in);
    stand.since = weir_decode_time(in);
    stand.downtime = weir_decode_time(in);
    stand.began = weir_decode_bytes(in);
    stand.rows = weir_decode_bytes(in);
    stand.watches = weir_decode_count(in);
    stand.location = weir_decode_location(in);
    return stand;
}

/* ---- Dossiers */

weir_dossier *weir_dossier_open(weir_panel *panel, weir_slice key)
{
    weir_dossier *dossier = weir_table_open_named(&panel->dossiers, key, sizeof *dossier);
    dossier->panel = panel;
    return dossier;
}

void weir_dossier_free(weir_monitors *monitors, weir_dossier *dossier)
{
    weir_dossier_rely(monitors, dossier, &(weir_reads){0});
    weir_dossier_arm(monitors, dossier, WEIR_NEVER, WEIR_NEVER);
    free(dossier->standings.items);
    free(dossier);
}

void weir_dossier_tidy(weir_monitors *monitors, weir_dossier *dossier)
{
    if (dossier->standings.count || dossier->reliances.count || dossier->is_queued) return;
    weir_table_remove_named(&dossier->panel->dossiers, dossier);
    weir_dossier_free(monitors, dossier);
}

void weir_dossier_prompt(weir_monitors *monitors, weir_dossier *dossier, weir_occasion occasion,
                         const weir_news *news)
{
    if (occasion > dossier->prompt) {
        dossier->prompt = occasion;
        dossier->news = news;
    }
    if (!dossier->is_queued) WEIR_PUSH(&monitors->queue, dossier);
    dossier->is_queued = true;
}

int weir_dossier_compare(const void *a, const void *b)
{
    const weir_dossier *x = *(weir_dossier *const *)a;
    const weir_dossier *y = *(weir_dossier *const *)b;
    const int order = weir_slice_compare(x->key, y->key);
    return order ? order : weir_panel_compare(&x->panel, &y->panel);
}

/* ---- Standings */

int weir_stand_compare(const weir_stand *a, const weir_stand *b)
{
    const int order = weir_slice_compare(a->area, b->area);
    return order ? order : weir_slice_compare(a->watcher, b->watcher);
}

static bool is_before(const weir_standing *each, weir_stream_id id, const weir_stand *stand)
{
    const weir_stream_id own = each->monitor->stream->id;
    return own < id || (own == id && weir_stand_compare(&each->stand, stand) < 0);
}

static size_t count_before(const weir_dossier *dossier, weir_stream_id id, const weir_stand *stand)
{
    WEIR_BISECT(place, &dossier->standings, is_before(dossier->standings.items[place], id, stand));
    return place;
}

weir_standings weir_dossier_standings(const weir_dossier *dossier, const weir_monitor *monitor)
{
    const size_t start = count_before(dossier, monitor->stream->id, &(weir_stand){0});
    const size_t end = count_before(dossier, monitor->stream->id + 1, &(weir_stand){0});
    return (weir_standings){end > start ? dossier->standings.items + start : NULL, end - start, 0};
}

weir_standings weir_monitor_standings(const weir_monitor *monitor, weir_slice key)
{
    const weir_dossier *dossier = weir_table_find_named(&monitor->panel->dossiers, key);
    return dossier ? weir_dossier_standings(dossier, monitor) : (weir_standings){0};
}

bool weir_monitor_has_open(const weir_monitor *monitor, weir_slice key)
{
    const weir_standings standings = weir_monitor_standings(monitor, key);
    WEIR_EACH (each, &standings) {
        if ((*each)->stand.phase >= WEIR_ENTERED) return !monitor->panel->past;
    }
    return false;
}

static weir_standing *insert(weir_dossier *dossier, weir_monitor *monitor, size_t at)
{
    weir_standing *standing = WEIR_NEW(weir_standing);
    *standing = (weir_standing){.monitor = monitor, .dossier = dossier, .next = monitor->first};
    if (standing->next) standing->next->previous = standing;
    monitor->first = standing;
    WEIR_PUSH(&dossier->standings, standing);
    weir_standing **items = dossier->standings.items;
    memmove(items + at + 1, items + at, (dossier->standings.count - 1 - at) * sizeof *items);
    return items[at] = standing;
}

static void erase(weir_dossier *dossier, size_t at)
{
    weir_standing **items = dossier->standings.items;
    weir_standing *standing = items[at];
    *(standing->previous ? &standing->previous->next : &standing->monitor->first) = standing->next;
    if (standing->next) standing->next->previous = standing->previous;
    memmove(items + at, items + at + 1, (--dossier->standings.count - at) * sizeof *items);
    weir_buffer_free(&standing->bytes);
    free(standing);
}

void weir_dossier_set(weir_dossier *dossier, weir_monitor *monitor, const weir_stand *stand)
{
    static const weir_location nowhere;
    const size_t at = count_before(dossier, monitor->stream->id, stand);
    weir_standing *standing = at < dossier->standings.count ? dossier->standings.items[at] : NULL;
    if (standing && standing->monitor == monitor &&
        weir_stand_compare(&standing->stand, stand) == 0) {
        monitor->phase_counts[standing->stand.phase]--;
    } else {
        standing = insert(dossier, monitor, at);
    }
    weir_buffer bytes = {0};
    weir_encode_stand(&bytes, stand);
    weir_buffer_free(&standing->bytes);
    standing->bytes = bytes;
    standing->stand = weir_decode_stand(&(weir_decoder){.rest = weir_buffer_slice(&bytes)});
    stand = &standing->stand;
    if (monitor->spec->near) {
        weir_grid_place(&monitor->watchers, &standing->as_watcher, dossier->key,
                        stand->phase && stand->watches ? &stand->location : &nowhere);
        weir_grid_place(&monitor->seen, &standing->as_seen, dossier->key,
                        stand->phase == WEIR_ENTERED ? &stand->location : &nowhere);
    }
    if (stand->phase == WEIR_ABSENT) {
        erase(dossier, at);
    } else {
        monitor->phase_counts[stand->phase]++;
    }
}

void weir_monitor_save(const weir_monitor *monitor, weir_buffer *out)
{
    for (const weir_standing *each = monitor->first; each; each = each->next) {
        weir_encode_bytes(out, each->dossier->key);
        weir_put(out, weir_buffer_slice(&each->bytes));
    }
}

void weir_monitor_load(weir_monitor *monitor, weir_decoder *in)
{
    while (in->rest.length && !in->failed) {
        const weir_slice key = weir_decode_bytes(in);
        const weir_stand stand = weir_decode_stand(in);
        if (!in->failed) weir_dossier_set(weir_dossier_open(monitor->panel, key), monitor, &stand);
    }
}
