#include "server/feed.h"

#include <inttypes.h>

enum { DEFAULT_LIMIT = 1000, BLOCK_SIZE = 4 << 10 };

typedef weir_feed feed;

typedef struct dormitory {
    weir_stream_id stream;
    feed *first;
} dormitory;

/* ---- Sleeping and waking */

static dormitory *find_dormitory(const weir_server *server, weir_stream_id stream)
{
    weir_probe probe = weir_table_probe(&server->sleepers, weir_hash_word(stream));
    dormitory *found = weir_probe_next(&probe);
    while (found && found->stream != stream) found = weir_probe_next(&probe);
    return found;
}

static void fall_asleep(feed *self)
{
    const uint64_t track = self->awaits_fetch ? WEIR_FETCHED : weir_feed_track(self);
    self->dormitory = find_dormitory(self->server, track);
    if (!self->dormitory) {
        self->dormitory = WEIR_NEW(dormitory);
        self->dormitory->stream = track;
        weir_table_add(&self->server->sleepers, weir_hash_word(track), self->dormitory);
    }
    self->previous = NULL;
    self->next = self->dormitory->first;
    if (self->next) self->next->previous = self;
    self->dormitory->first = self;
    MHD_suspend_connection(self->connection);
}

static void wake(feed *self)
{
    dormitory *left = self->dormitory;
    if (!left) return;
    *(self->previous ? &self->previous->next : &left->first) = self->next;
    if (self->next) self->next->previous = self->previous;
    self->dormitory = NULL;
    if (!left->first) {
        weir_table_remove(&self->server->sleepers, weir_hash_word(left->stream), left);
        free(left);
    }
    MHD_resume_connection(self->connection);
    self->server->has_resumed = true;
    event_active(self->server->timeout, EV_TIMEOUT, 0);
}

static void put_cursor(const feed *self, weir_buffer *out, uint64_t sequence)
{
    if (self->perusal) {
        weir_perusal_put_cursor(self->perusal, out);
    } else {
        weir_put_cursor(out, (weir_cursor){self->writer.broker, sequence});
    }
}

void weir_feed_put_id(feed *self)
{
    weir_put_text(&self->unsent, "id: ");
    put_cursor(self, &self->unsent, self->after);
    weir_put_text(&self->unsent, "\n\n");
}

static void wake_from(feed *first, bool beat)
{
    for (feed *next; first; first = next) {
        next = first->next;
        const bool is_narrow = first->watcher.length || first->only_key.length || first->perusal;
        if (beat && is_narrow) weir_feed_put_id(first);
        if (beat && !is_narrow) weir_put_text(&first->unsent, ":\n\n");
        wake(first);
    }
}

void weir_feeds_wake(void *server, uint64_t stream)
{
    const dormitory *found = find_dormitory(server, stream);
    if (found) wake_from(found->first, false);
}

void weir_feeds_wake_all(weir_server *server, bool beat)
{
    WEIR_VECTOR(feed *) firsts = {0};
    size_t cursor = 0;
    for (const dormitory *each; (each = weir_table_next(&server->sleepers, &cursor));) {
        WEIR_PUSH(&firsts, each->first);
    }
    WEIR_EACH (first, &firsts) wake_from(*first, beat);
    free(firsts.items);
}

/* libmicrohttpd does not watch a connection while it is suspended. */
static void on_hang_up(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    feed *self = context;
    self->has_ended = true;
    wake(self);
}

/* ---- Filling */

weir_status weir_feed_put(feed *self, weir_arena *arena, weir_slice stream, const weir_event *event,
                          bool has_id, weir_error *error)
{
    weir_buffer *out = &self->unsent;
    self->cursor.length = 0;
    if (self->perusal) weir_perusal_put_cursor(self->perusal, &self->cursor);
    if (!self->follows) return weir_event_write(&self->writer, out, arena, stream, event, error);
    weir_buffer text = {.arena = arena};
    self->writer.prefixes = self->server->settings->prefixes;
    WEIR_TRY(weir_event_write(&self->writer, &text, arena, stream, event, error));
    if (has_id) {
        weir_put_text(out, "id: ");
        put_cursor(self, out, event->sequence);
        weir_put_char(out, '\n');
    }
    for (weir_slice lines = weir_buffer_slice(&text); lines.length;) {
        weir_put_text(out, "data: ");
        weir_put(out, weir_slice_split(&lines, '\n'));
        weir_put_char(out, '\n');
    }
    weir_put_char(out, '\n');
    return WEIR_OK;
}

bool weir_feed_wants(const feed *self, const weir_event *event)
{
    const weir_slice watcher = weir_event_watcher(event);
    if (self->watcher.length) return weir_slice_equal(watcher, weir_buffer_slice(&self->watcher));
    return !self->only_key.length || weir_slice_equal(watcher.length ? watcher : event->key,
                                                      weir_buffer_slice(&self->only_key));
}

/* Fills until there is something to send or nothing to read. An event may be written as nothing. A
 * follower that passes over many is sent its place, which lets the loop get on with other work. */
static weir_status refill(feed *self, weir_error *error)
{
    enum { FILLS_MAX = 16 };
    bool has_moved = true;
    for (int i = 1; !self->has_ended && self->unsent.length == 0 && has_moved; i++) {
        WEIR_TRY((self->perusal ? weir_feed_fill_from_shelf
                                : weir_feed_fill_from_log)(self, &has_moved, error));
        if (self->follows && i == FILLS_MAX) weir_feed_put_id(self);
    }
    return WEIR_OK;
}

static ssize_t on_writable(void *context, uint64_t position, char *room, size_t size)
{
    (void)position;
    feed *self = context;
    weir_error error;
    if (refill(self, &error) != WEIR_OK) {
        if (!self->follows) return MHD_CONTENT_READER_END_WITH_ERROR;
        weir_put_text(&self->unsent, "event: problem\ndata: ");
        weir_put_problem(&self->unsent, &error, 0);
        weir_put_char(&self->unsent, '\n');
        self->has_ended = true;
    }
    const size_t count = self->unsent.length - self->sent_count < size
                             ? self->unsent.length - self->sent_count
                             : size;
    if (count == 0) {
        if (self->has_ended || self->server->is_stopping) return MHD_CONTENT_READER_END_OF_STREAM;
        weir_buffer_free(&self->unsent);
        fall_asleep(self);
        return 0;
    }
    memcpy(room, self->unsent.data + self->sent_count, count);
    self->sent_count += count;
    if (self->sent_count < self->unsent.length) return (ssize_t)count;
    self->sent_count = self->unsent.length = 0;
    self->server->page_bytes -= self->gathered_size;
    self->gathered_size = 0;
    return (ssize_t)count;
}

void weir_feed_free(void *context)
{
    feed *self = context;
    if (self->hang_up) {
        event_free(self->hang_up);
        self->server->follower_count--;
    }
    self->server->page_bytes -= self->gathered_size;
    if (self->perusal) weir_perusal_close(self->perusal);
    free(self->perusal);
    weir_buffer_free(&self->cursor);
    weir_buffer_free(&self->present);
    weir_event_writer_free(&self->writer);
    weir_buffer_free(&self->unsent);
    weir_buffer_free(&self->watcher);
    weir_buffer_free(&self->only_key);
    weir_settings_drop(&self->settings);
    free(self);
}

/* ---- Starting */

static weir_status read_limit(weir_request *request, feed *self)
{
    const weir_slice limit = weir_request_parameter(request, "limit");
    self->events_left = self->follows ? UINT64_MAX : DEFAULT_LIMIT;
    if (limit.length == 0 ||
        (weir_slice_to_count(limit, &self->events_left) && self->events_left > 0)) {
        return WEIR_OK;
    }
    return weir_fail(&request->error, WEIR_BAD_INPUT, "`limit` must be a whole number above zero");
}

static weir_status read_watcher(weir_request *request, feed *self, const weir_stream *stream)
{
    const weir_engine *engine = weir_request_engine(request);
    weir_error *error = &request->error;
    weir_slice watcher = weir_request_parameter(request, "watcher");
    const weir_slice own = weir_token_key(request->token);
    weir_put(&self->only_key, own);
    if (own.length && watcher.length && !weir_slice_equal(watcher, own)) {
        return weir_fail(error, WEIR_FORBIDDEN, "this token may read only as the watcher `%.*s`",
                         WEIR_SHOW(own));
    }
    if (own.length && stream->monitor &&
        (stream->monitor->spec->near || stream->monitor->spec->has_watcher)) {
        watcher = own;
    }
    if (watcher.length && !weir_stream_may_have_watchers(&engine->catalog, stream)) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "`%s` has no watchers; they come from `near` or `watcher`",
                         stream->name.data);
    }
    weir_put(&self->watcher, watcher);
    bool wants_present;
    WEIR_TRY(weir_request_switch(request, "present", &wants_present));
    if (!wants_present) return WEIR_OK;
    const weir_slice after = weir_request_parameter(request, "after");
    const char *fault = !stream->monitor ? "is for a subscription that sends changes"
                        : stream->monitor->spec->near && !watcher.length
                            ? "needs the `watcher` whose neighbours it is to give"
                        : after.length && !weir_slice_is(after, "now")
                            ? "starts now, and cannot go with a cursor"
                            : NULL;
    if (fault) return weir_fail(error, WEIR_BAD_INPUT, "`present` %s", fault);
    self->wants_present = !weir_request_header(request, "Last-Event-ID").length;
    return WEIR_OK;
}

static weir_status prepare(weir_request *request, feed *self)
{
    weir_stream *stream;
    const weir_engine *engine = weir_request_engine(request);
    WEIR_TRY(weir_request_ensure_stream(request, request->segments[1]));
    WEIR_TRY(weir_catalog_get(&engine->catalog, request->segments[1], &stream, &request->error));
    self->stream = stream->id;
    self->writer =
        (weir_event_writer){.prefixes = request->settings->prefixes, .broker = engine->broker};
    self->follows = weir_slice_find(weir_request_header(request, "Accept"),
                                    WEIR_SLICE("text/event-stream")) != SIZE_MAX;
    WEIR_TRY(weir_request_format(request, WEIR_NDJSON, &self->writer.format));
    const weir_slice boundary = weir_request_parameter(request, "boundary");
    if (boundary.length) {
        WEIR_TRY(weir_boundary_named(boundary, &self->writer.boundary, &request->error));
    }
    WEIR_TRY(weir_event_writer_check(&self->writer, &request->error));
    self->writer.is_one_document = !self->follows;
    if (!self->follows) self->settings = weir_settings_hold(request->settings);
    if (self->follows && self->writer.boundary.kind == WEIR_BOUNDARY_MESSAGE) {
        self->writer.boundary.kind = WEIR_BOUNDARY_UNKNOWN; /* Each event is a message anyway. */
    }
    WEIR_TRY(read_limit(request, self));
    WEIR_TRY(read_watcher(request, self, stream));
    weir_slice cursor = weir_request_header(request, "Last-Event-ID");
    if (cursor.length == 0) cursor = weir_request_parameter(request, "after");
    if (self->wants_present) cursor = WEIR_SLICE("now");
    return (request->server->options.cluster ? weir_feed_start_on_shelf
                                             : weir_feed_start_in_log)(self, request, cursor);
}

weir_status weir_feed_reply(feed *self, weir_request *request)
{
    weir_buffer cursor = {.arena = &request->arena};
    put_cursor(self, &cursor, self->page_end);
    WEIR_TRY(refill(self, &request->error));
    if (self->follows && self->unsent.length == 0) weir_feed_put_id(self);
    if (self->follows) {
        self->hang_up = weir_request_watch(request, on_hang_up, self);
        self->server->follower_count++;
    }
    weir_reply_with(request, MHD_HTTP_OK,
                    self->follows ? "text/event-stream"
                                  : weir_format_media_type(self->writer.format),
                    MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, on_writable,
                                                      self, weir_feed_free));
    weir_advertise_stream(request);
    MHD_add_response_header(request->response, "Cache-Control", "no-store");
    MHD_add_response_header(request->response, "Weir-Cursor", weir_buffer_string(&cursor));
    if (self->remaining) {
        weir_reply_header(request, "Weir-Remaining",
                          weir_arena_format(&request->arena, "%" PRIu64, self->remaining).data);
    }
    return WEIR_OK;
}

weir_status weir_handle_read(weir_request *request)
{
    feed *self = WEIR_NEW(feed);
    self->server = request->server;
    self->connection = request->connection;
    const weir_status status = prepare(request, self);
    if (status != WEIR_OK) weir_feed_free(self);
    return status;
}
