/* Feeds from a broker's own log. */
#include "engine/present.h"
#include "server/feed.h"

enum { SIFTED_MAX = 10000, PLACES_AT_ONCE = 256 };

/* Whether it writes each event just as other followers of its stream and format do. */
static bool shares_frames(const weir_feed *self)
{
    return self->follows && self->server->follower_count > 1 && !self->watcher.length &&
           !self->only_key.length && self->writer.format != WEIR_EN && !self->writer.boundary.kind;
}

static weir_status put_event(weir_feed *self, const weir_stream *stream, weir_log_place place,
                             weir_arena *arena, weir_error *error)
{
    weir_frames *frames = shares_frames(self) ? &self->server->frames : NULL;
    const weir_frame_name name = {place.sequence, self->stream, self->writer.format};
    const weir_slice frame = frames ? weir_frames_find(frames, name) : (weir_slice){0};
    bool is_taken = true;
    weir_put(&self->unsent, frame);
    if (!frame.length) {
        const size_t start = self->unsent.length;
        const weir_event *event;
        weir_arena_reset(arena);
        WEIR_TRY(weir_log_read(&self->server->options.store->log, place, self->stream, arena,
                               &event, error));
        is_taken = weir_feed_wants(self, event);
        if (is_taken) WEIR_TRY(weir_feed_put(self, arena, stream->name, event, true, error));
        if (frames)
            weir_frames_keep(frames, name,
                             weir_slice_after(weir_buffer_slice(&self->unsent), start));
    }
    self->after = place.sequence;
    self->events_left -= is_taken || !self->follows;
    return WEIR_OK;
}

weir_status weir_feed_fill_from_log(weir_feed *self, bool *has_moved, weir_error *error)
{
    weir_store *store = self->server->options.store;
    WEIR_TRY(weir_store_check(store, error));
    const weir_stream *stream = weir_catalog_find_id(&store->engine->catalog, self->stream);
    if (!stream || !stream->definition)
        return weir_fail(error, WEIR_NOT_FOUND, "the stream has been removed");

    const uint64_t before = self->after;
    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status = weir_store_find(
        store, self->stream, weir_buffer_slice(&self->watcher), self->after,
        self->events_left < PLACES_AT_ONCE ? self->events_left : PLACES_AT_ONCE, &places, error);
    for (size_t i = 0;
         status == WEIR_OK && i < places.count && self->unsent.length < WEIR_FEED_BUFFER_SIZE;
         i++) {
        status = put_event(self, stream, places.items[i], &arena, error);
    }
    /* A watcher's cursor keeps up with the log, so that retention does not overtake a quiet one. */
    if (self->watcher.length && status == WEIR_OK && places.count == 0 &&
        !weir_store_has_pending(store)) {
        self->after = store->engine->sequence;
    }
    *has_moved = self->after != before;
    self->has_ended |= self->events_left == 0 || (places.count == 0 && !self->follows);
    if (self->has_ended && !self->follows) weir_event_writer_finish(&self->writer, &self->unsent);
    weir_arena_free(&arena);
    free(places.items);
    /* What comes before a fault is served; the next fill meets the fault again. */
    return self->unsent.length ? WEIR_OK : status;
}

/* ---- Starting */

static weir_status read_start(weir_request *request, weir_feed *self, weir_slice cursor)
{
    const weir_store *store = request->server->options.store;
    self->after = cursor.length ? store->engine->sequence
                                : weir_tracks_last_dropped(&store->log.tracks, self->stream);
    if (cursor.length == 0 || weir_slice_is(cursor, "now")) return WEIR_OK;
    WEIR_TRY(weir_cursor_parse(cursor, store->engine->broker, &self->after, &request->error));
    if (self->after <= store->engine->sequence) return WEIR_OK;
    return weir_fail(&request->error, WEIR_GONE,
                     "this cursor is past the end of the log, as after a restore from an older "
                     "copy; read without it");
}

/* Settles which events a page has, so that its header can say where it ends. */
static weir_status measure_page(weir_request *request, weir_feed *self, uint64_t *end)
{
    enum { MEASURED_AT_ONCE = 1 << 16 };
    weir_log_places places = {0};
    weir_status status = WEIR_OK;
    uint64_t count = 0;
    do {
        const uint64_t left = self->events_left - count;
        places.count = 0;
        status = weir_store_find(
            request->server->options.store, self->stream, weir_buffer_slice(&self->watcher), *end,
            left < MEASURED_AT_ONCE ? left : MEASURED_AT_ONCE, &places, &request->error);
        if (places.count) *end = places.items[places.count - 1].sequence;
        count += places.count;
    } while (status == WEIR_OK && places.count == MEASURED_AT_ONCE);
    free(places.items);
    const weir_store *store = request->server->options.store;
    if (self->watcher.length && count < self->events_left && !weir_store_has_pending(store)) {
        *end = store->engine->sequence;
    }
    self->events_left = count;
    return status;
}

/* The same for a token's key, which no index leads to. It looks through only so many events. */
static weir_status sift_page(weir_request *request, weir_feed *self, uint64_t *end)
{
    weir_store *store = request->server->options.store;
    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status = weir_store_find(store, self->stream, (weir_slice){0}, *end, SIFTED_MAX,
                                         &places, &request->error);
    size_t count = 0;
    for (; status == WEIR_OK && count < places.count && self->events_left; count++) {
        const weir_event *event;
        weir_arena_reset(&arena);
        status = weir_log_read(&store->log, places.items[count], self->stream, &arena, &event,
                               &request->error);
        self->events_left -= status == WEIR_OK && weir_feed_wants(self, event);
        *end = places.items[count].sequence;
    }
    self->remaining = count == SIFTED_MAX ? self->events_left : 0;
    self->events_left = count;
    weir_arena_free(&arena);
    free(places.items);
    return status;
}

typedef struct {
    weir_feed *feed;
    weir_request *request;
} greeter;

static weir_status put_present(void *context, const weir_event *event)
{
    const greeter *self = context;
    if (!weir_feed_wants(self->feed, event)) return WEIR_OK;
    weir_arena arena = {0};
    const weir_status status = weir_feed_put(self->feed, &arena, self->request->segments[1], event,
                                             false, &self->request->error);
    weir_arena_free(&arena);
    return status;
}

weir_status weir_feed_start_in_log(weir_feed *self, weir_request *request, weir_slice cursor)
{
    weir_engine *engine = weir_request_engine(request);
    WEIR_TRY(read_start(request, self, cursor));
    if (self->wants_present) {
        WEIR_TRY(weir_monitor_list_present(
            engine, weir_catalog_find_id(&engine->catalog, self->stream)->monitor,
            weir_buffer_slice(&self->watcher), put_present, &(greeter){self, request}));
        if (self->follows) weir_feed_put_id(self);
    }
    self->page_end = self->after;
    const bool must_sift = self->only_key.length && !self->watcher.length;
    if (!self->follows) {
        WEIR_TRY((must_sift ? sift_page : measure_page)(request, self, &self->page_end));
    }
    return weir_feed_reply(self, request);
}
