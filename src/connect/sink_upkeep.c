/* A sink's progress and files: keeping them, telling of them, and holding up publishers for them.
 */
#include <inttypes.h>
#include <stdio.h>

#include "connect/outlet.h"
#include "engine/rejects.h"

#define PROGRESS WEIR_SLICE("progress")

enum { PROGRESS_FIELD_COUNT = sizeof(weir_progress_memo) / sizeof(uint64_t) };

/* ---- Progress */

void weir_sink_save(weir_connector *sink)
{
    weir_outlet *outlet = sink->outlet;
    if (!outlet->is_unsaved) return;
    uint64_t fields[PROGRESS_FIELD_COUNT];
    weir_buffer bytes = {0};
    memcpy(fields, &outlet->progress, sizeof fields);
    for (size_t i = 0; i < PROGRESS_FIELD_COUNT; i++) weir_encode_count(&bytes, fields[i]);
    weir_connector_remember(sink, PROGRESS, weir_buffer_slice(&bytes));
    weir_buffer_free(&bytes);
    outlet->is_unsaved = false;
}

static void begin(weir_connector *sink)
{
    const weir_store *store = weir_connector_store(sink);
    const weir_stream *stream = weir_catalog_find(&store->engine->catalog, sink->spec->stream);
    weir_progress_memo *progress = &sink->outlet->progress;
    uint64_t kept_count;
    if (!stream) return;
    arc4random_buf(&progress->id, sizeof progress->id);
    progress->id &= ~UINT64_C(1);
    progress->stream = stream->id;
    progress->passed_count = stream->event_count;
    progress->after[WEIR_OWN_LANE] = progress->resent_until = store->engine->sequence;
    if (sink->spec->takes_past && weir_tracks_count(&store->log.tracks, stream->id, 0, &kept_count,
                                                    &(weir_error){0}) == WEIR_OK) {
        progress->passed_count -= kept_count;
        progress->after[WEIR_OWN_LANE] = 0;
    }
    sink->outlet->is_unsaved = true;
    weir_sink_save(sink);
}

void weir_sink_open(weir_connector *sink)
{
    weir_outlet *outlet = sink->outlet = WEIR_NEW(weir_outlet);
    weir_decoder in = {.rest = weir_connector_recall(sink, PROGRESS)};
    uint64_t fields[PROGRESS_FIELD_COUNT];
    for (size_t i = 0; i < PROGRESS_FIELD_COUNT; i++) fields[i] = weir_decode_count(&in);
    memcpy(&outlet->progress, fields, sizeof fields);
    outlet->is_open = outlet->progress.stream == 0; /* A new one has no files to find. */
    if (outlet->is_open) begin(sink);
    for (size_t i = 0; i < WEIR_LANE_COUNT; i++) {
        outlet->lanes[i] =
            (weir_backlog){.store = weir_connector_store(sink),
                           .reader = outlet->progress.id + i,
                           .stream = i == WEIR_OWN_LANE ? outlet->progress.stream : 0};
    }
    weir_table_add(&sink->hub->sinks_by_stream, weir_hash_word(outlet->progress.stream), sink);
}

weir_status weir_sink_prepare(weir_connector *sink, weir_error *error)
{
    weir_outlet *outlet = sink->outlet;
    if (outlet->is_open) return WEIR_OK;
    for (size_t i = 0; i < WEIR_LANE_COUNT; i++) {
        WEIR_TRY(weir_backlog_open(&outlet->lanes[i], error));
    }
    /* Those are of a resending that was never committed. */
    weir_backlog_trim(&outlet->lanes[WEIR_RESENT_LANE], 0, outlet->progress.resent_until);
    outlet->is_open = true;
    return WEIR_OK;
}

void weir_sink_close(weir_connector *sink)
{
    weir_outlet *outlet = sink->outlet;
    weir_table_remove(&sink->hub->sinks_by_stream, weir_hash_word(outlet->progress.stream), sink);
    for (size_t i = 0; i < WEIR_LANE_COUNT; i++) weir_backlog_close(&outlet->lanes[i]);
    weir_latest_free(&outlet->latest);
    weir_arena_free(&outlet->arena);
    free(outlet);
}

void weir_hub_note_growth(weir_hub *hub, weir_stream_id stream)
{
    weir_probe probe = weir_table_probe(&hub->sinks_by_stream, weir_hash_word(stream));
    for (weir_connector *sink; (sink = weir_probe_next(&probe));) {
        if (sink->outlet->is_sending || evtimer_pending(sink->timer, NULL)) continue;
        event_active(sink->timer, EV_TIMEOUT, 0);
    }
}

bool weir_hub_is_sending(const weir_hub *hub)
{
    WEIR_EACH (sink, &hub->all[WEIR_SINK_ROLE]) {
        if ((*sink)->outlet->is_sending) return true;
    }
    return false;
}

void weir_hub_save(weir_hub *hub)
{
    WEIR_EACH (sink, &hub->all[WEIR_SINK_ROLE]) weir_sink_save(*sink);
}

/* ---- Spill files */

weir_status weir_hub_spill(weir_hub *hub, uint64_t first_kept, weir_error *error)
{
    if (!hub->is_loaded) {
        return weir_fail(error, WEIR_IO_FAILED, "retention waits for the sinks to start");
    }
    WEIR_EACH (sink, &hub->all[WEIR_SINK_ROLE]) {
        weir_outlet *outlet = (*sink)->outlet;
        weir_spilling spilling = {.stream = outlet->progress.stream,
                                  .after = outlet->progress.after[WEIR_OWN_LANE],
                                  .first_kept = first_kept,
                                  .count_max = UINT64_MAX};
        WEIR_TRY(weir_sink_prepare(*sink, error));
        WEIR_TRY(weir_backlog_spill(&outlet->lanes[WEIR_OWN_LANE], &spilling, error));
    }
    return WEIR_OK;
}

static uint64_t spilled_size(const weir_outlet *outlet)
{
    return weir_backlog_spilled_size(&outlet->lanes[WEIR_OWN_LANE]) +
           weir_backlog_spilled_size(&outlet->lanes[WEIR_RESENT_LANE]);
}

static void block_feeders(const weir_connector *sink)
{
    const weir_catalog *catalog = &weir_connector_engine(sink)->catalog;
    const weir_stream *stream = weir_catalog_find(catalog, sink->spec->stream);
    if (!stream) return;
    weir_arena arena = {0};
    const weir_streams feeders = weir_stream_feeders(catalog, &arena, stream);
    WEIR_EACH (feeder, &feeders) {
        weir_blockage blockage = {.stream = (*feeder)->id};
        snprintf(blockage.sink, sizeof blockage.sink, "%s", sink->spec->name.data);
        if (weir_stream_spec_of(*feeder)) WEIR_PUSH(&sink->hub->blockages, blockage);
    }
    weir_arena_free(&arena);
}

void weir_hub_tidy(weir_hub *hub)
{
    WEIR_VECTOR(uint64_t) readers = {0};
    const bool may_remove = hub->options.store->backup_count == 0;
    hub->blockages.count = 0;
    WEIR_EACH (sink, &hub->all[WEIR_SINK_ROLE]) {
        weir_outlet *outlet = (*sink)->outlet;
        for (size_t i = 0; may_remove && i < WEIR_LANE_COUNT; i++) {
            weir_backlog_trim(&outlet->lanes[i], outlet->progress.after[i], UINT64_MAX);
            if (hub->has_orphans) WEIR_PUSH(&readers, outlet->lanes[i].reader);
        }
        if (weir_backlog_spilled_size(&outlet->lanes[WEIR_OWN_LANE]) >= (*sink)->spec->spill) {
            block_feeders(*sink);
        }
    }
    if (may_remove && hub->has_orphans && hub->is_loaded) {
        weir_backlog_sweep(hub->options.store->options.disk, readers.items, readers.count);
    }
    if (may_remove) hub->has_orphans = false;
    free(readers.items);
}

weir_status weir_hub_check_room(const weir_hub *hub, weir_slice stream, weir_error *error)
{
    WEIR_EACH (blockage, &hub->blockages) {
        const weir_stream *blocked =
            weir_catalog_find_id(&hub->options.store->engine->catalog, blockage->stream);
        if (!blocked || !weir_slice_equal(blocked->name, stream)) continue;
        return weir_fail(error, WEIR_DISK_FULL,
                         "`%s` feeds the sink `%s`, which is so far behind that its spill files "
                         "are full; mend or remove the sink, or raise its `spill`",
                         blocked->name.data, blockage->sink);
    }
    return WEIR_OK;
}

/* ---- Dead letters */

static bool open_letter(void *sink, weir_arena *arena, weir_event *letter)
{
    return weir_dead_letter_open(arena, ((weir_connector *)sink)->spec->name, letter);
}

weir_status weir_sink_resend(weir_connector *sink, uint64_t *count, bool *has_more,
                             weir_error *error)
{
    enum { SEARCHED_AT_ONCE = 50000 };
    weir_outlet *outlet = sink->outlet;
    weir_progress_memo *progress = &outlet->progress;
    weir_backlog *lane = &outlet->lanes[WEIR_RESENT_LANE];
    const weir_stream *letters = weir_table_find_named(
        &weir_connector_engine(sink)->catalog.by_name, WEIR_SLICE(WEIR_DEAD_LETTERS));
    weir_spilling spilling = {letters ? letters->id : 0,
                              progress->resent_until,
                              UINT64_MAX,
                              SEARCHED_AT_ONCE,
                              open_letter,
                              sink,
                              0};
    WEIR_TRY(weir_store_check_room(weir_connector_store(sink), error));
    WEIR_TRY(weir_sink_prepare(sink, error));
    if (weir_backlog_spill(lane, &spilling, error) != WEIR_OK) {
        weir_backlog_trim(lane, 0, progress->resent_until);
        return error->status;
    }
    *count = spilling.count;
    *has_more = spilling.count_max == 0;
    progress->dead_count -= spilling.count;
    progress->resent_until = spilling.after;
    outlet->failing_since = outlet->next_attempt = outlet->hopeless_until = 0;
    outlet->is_unsaved = true;
    weir_sink_save(sink);
    weir_connector_wait(sink, 0);
    return WEIR_OK;
}

/* ---- Figures */

static bool note_arrival(void *oldest, const weir_event *event)
{
    if (event->arrival < *(weir_time *)oldest) *(weir_time *)oldest = event->arrival;
    return false;
}

/* What has matched is the stream's own count, and what waits is counted where it lies. Neither is
 * worked out from the other figures, so their balance is a real check. */
static uint64_t count_matched(const weir_outlet *outlet, const weir_stream *stream)
{
    return stream ? stream->event_count - outlet->progress.passed_count : 0;
}

static const weir_stream *stream_of(const weir_connector *sink)
{
    return weir_catalog_find_id(&weir_connector_engine(sink)->catalog,
                                sink->outlet->progress.stream);
}

weir_status weir_sink_reckon(weir_connector *sink, weir_error *error)
{
    weir_outlet *outlet = sink->outlet;
    weir_progress_memo *progress = &outlet->progress;
    WEIR_TRY(weir_sink_prepare(sink, error));
    if (outlet->has_reckoned) return WEIR_OK;
    uint64_t known = progress->delivered_count + progress->dead_count + progress->skipped_count;
    for (size_t i = 0; i < WEIR_LANE_COUNT; i++) {
        uint64_t waiting;
        WEIR_TRY(weir_backlog_count(&outlet->lanes[i], progress->after[i], &waiting, error));
        known += waiting;
    }
    const uint64_t matched = count_matched(outlet, stream_of(sink));
    const uint64_t lost = matched > known ? matched - known : 0;
    if (lost > progress->lost_count) {
        fprintf(stderr,
                "weir: the sink `%s` has lost %" PRIu64
                " events, whose spill files are missing from the data folder\n",
                sink->spec->name.data, lost - progress->lost_count);
    }
    outlet->is_unsaved |= lost != progress->lost_count;
    progress->lost_count = lost;
    outlet->has_reckoned = true;
    return WEIR_OK;
}

void weir_sink_describe(weir_connector *sink, weir_connector_report *report)
{
    weir_outlet *outlet = sink->outlet;
    const weir_progress_memo *progress = &outlet->progress;
    const weir_stream *stream = stream_of(sink);
    const weir_time now = weir_connector_now(sink);
    weir_time oldest = now;
    weir_error error;
    weir_status status = weir_sink_prepare(sink, &error);
    for (size_t i = 0; i < WEIR_LANE_COUNT && status == WEIR_OK; i++) {
        uint64_t count = 0;
        status = weir_backlog_count(&outlet->lanes[i], progress->after[i], &count, &error);
        if (status == WEIR_OK && count) {
            status = weir_backlog_read(&outlet->lanes[i], progress->after[i], 1, note_arrival,
                                       &oldest, &error);
        }
        report->figures[WEIR_FIGURE_WAITING] += count;
    }
    if (status != WEIR_OK) weir_connector_complain(sink, &error);
    if (!stream || !stream->definition) report->problem = "its stream has left the config";
    report->cursor = progress->after[WEIR_OWN_LANE];
    report->figures[WEIR_FIGURE_UP] = sink->problem.status == WEIR_OK;
    report->figures[WEIR_FIGURE_MATCHED] = count_matched(outlet, stream);
    report->figures[WEIR_FIGURE_DELIVERED] = progress->delivered_count;
    report->figures[WEIR_FIGURE_DEAD] = progress->dead_count;
    report->figures[WEIR_FIGURE_SKIPPED] = progress->skipped_count;
    report->figures[WEIR_FIGURE_LOST] = progress->lost_count;
    report->figures[WEIR_FIGURE_LAG] = (uint64_t)((now - oldest) / WEIR_SECOND);
    report->figures[WEIR_FIGURE_SPILLED] = spilled_size(outlet);
}
