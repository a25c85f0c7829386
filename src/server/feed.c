/* Reading a stream, as a page or as server-sent events.
 *
 * A feed is a cursor and one buffer. It takes more from the log only when the client has taken what
 * it had, so a slow reader costs no memory and holds nobody up. A follower that has caught up
 * sleeps, on a list for its stream, until a commit adds to that stream. */
#include "server/request.h"
#include "syntax/event_writer.h"

enum { DEFAULT_LIMIT = 1000, PLACES_AT_ONCE = 256, BUFFER_SIZE = 32 << 10, BLOCK_SIZE = 4 << 10 };

typedef struct feed {
    weir_server *server;
    struct MHD_Connection *connection;
    weir_stream_id stream;
    weir_event_writer writer;
    uint64_t after, events_left;
    bool follows, has_ended;
    weir_buffer unsent;
    size_t sent_count;
    struct event *hang_up;
    struct dormitory *dormitory; /* NULL while it is awake. */
    struct feed *previous, *next;
} feed;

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
    self->dormitory = find_dormitory(self->server, self->stream);
    if (!self->dormitory) {
        self->dormitory = WEIR_NEW(dormitory);
        self->dormitory->stream = self->stream;
        weir_table_add(&self->server->sleepers, weir_hash_word(self->stream), self->dormitory);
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

static void wake_from(feed *first, bool beat)
{
    for (feed *next; first; first = next) {
        next = first->next;
        if (beat) weir_put_text(&first->unsent, ":\n\n");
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

static void put_event(feed *self, weir_arena *arena, weir_slice stream, const weir_event *event)
{
    weir_buffer *out = &self->unsent;
    if (!self->follows) {
        weir_event_write(&self->writer, out, arena, stream, event);
        return;
    }
    weir_buffer text = {.arena = arena};
    weir_event_write(&self->writer, &text, arena, stream, event);
    weir_put_text(out, "id: ");
    weir_put_cursor(out, (weir_cursor){self->writer.broker, event->sequence});
    for (weir_slice lines = weir_buffer_slice(&text); lines.length;) {
        weir_put_text(out, "\ndata: ");
        weir_put(out, weir_slice_split(&lines, '\n'));
    }
    weir_put_text(out, "\n\n");
}

static weir_status fill(feed *self, weir_error *error)
{
    weir_store *store = self->server->options.store;
    WEIR_TRY(weir_store_check(store, error));
    const weir_stream *stream = weir_catalog_find_id(&store->engine->catalog, self->stream);
    if (!stream) return weir_fail(error, WEIR_NOT_FOUND, "the stream has been removed");

    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status = weir_store_find(
        store, self->stream, self->after,
        self->events_left < PLACES_AT_ONCE ? self->events_left : PLACES_AT_ONCE, &places, error);
    for (size_t i = 0; status == WEIR_OK && i < places.count && self->unsent.length < BUFFER_SIZE;
         i++) {
        const weir_event *event;
        weir_arena_reset(&arena);
        status = weir_log_read(&store->log, places.items[i], &arena, &event, error);
        if (status != WEIR_OK) break;
        put_event(self, &arena, stream->name, event);
        self->after = event->sequence;
        self->events_left--;
    }
    self->has_ended |= self->events_left == 0 || (places.count == 0 && !self->follows);
    weir_arena_free(&arena);
    free(places.items);
    /* What comes before a fault is served; the next fill meets the fault again. */
    return self->unsent.length ? WEIR_OK : status;
}

/* Fills until there is something to send or nothing to read. An event may be written as nothing. */
static weir_status refill(feed *self, weir_error *error)
{
    for (uint64_t before = UINT64_MAX;
         !self->has_ended && self->unsent.length == 0 && before != self->after;) {
        before = self->after;
        WEIR_TRY(fill(self, error));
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
    if (self->sent_count == self->unsent.length) self->sent_count = self->unsent.length = 0;
    return (ssize_t)count;
}

static void free_feed(void *context)
{
    feed *self = context;
    if (self->hang_up) {
        event_free(self->hang_up);
        self->server->follower_count--;
    }
    weir_buffer_free(&self->unsent);
    free(self);
}

/* ---- Starting */

static weir_status read_start(weir_request *request, feed *self)
{
    const weir_store *store = request->server->options.store;
    weir_slice cursor = weir_request_header(request, "Last-Event-ID");
    if (cursor.length == 0) cursor = weir_request_parameter(request, "after");
    self->after = cursor.length ? store->engine->sequence
                                : weir_tracks_last_dropped(&store->log.tracks, self->stream);
    if (cursor.length == 0 || weir_slice_is(cursor, "now")) return WEIR_OK;
    WEIR_TRY(weir_cursor_parse(cursor, store->engine->broker, &self->after, &request->error));
    if (self->after <= store->engine->sequence) return WEIR_OK;
    return weir_fail(&request->error, WEIR_GONE,
                     "this cursor is past the end of the log, as after a restore from an older "
                     "copy; read without it");
}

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

/* Settles which events a page has, so that its header can say where it ends. */
static weir_status measure_page(weir_request *request, feed *self, uint64_t *end)
{
    enum { MEASURED_AT_ONCE = 1 << 16 };
    weir_log_places places = {0};
    weir_status status = WEIR_OK;
    uint64_t count = 0;
    do {
        const uint64_t left = self->events_left - count;
        places.count = 0;
        status = weir_store_find(request->server->options.store, self->stream, *end,
                                 left < MEASURED_AT_ONCE ? left : MEASURED_AT_ONCE, &places,
                                 &request->error);
        if (places.count) *end = places.items[places.count - 1].sequence;
        count += places.count;
    } while (status == WEIR_OK && places.count == MEASURED_AT_ONCE);
    free(places.items);
    self->events_left = count;
    return status;
}

static weir_status prepare(weir_request *request, feed *self, weir_buffer *cursor)
{
    weir_stream *stream;
    const weir_engine *engine = weir_request_engine(request);
    WEIR_TRY(weir_catalog_get(&engine->catalog, request->segments[1], &stream, &request->error));
    self->stream = stream->id;
    self->writer = (weir_event_writer){.prefixes = request->server->options.prefixes,
                                       .broker = engine->broker};
    self->follows = weir_slice_find(weir_request_header(request, "Accept"),
                                    WEIR_SLICE("text/event-stream")) != SIZE_MAX;
    WEIR_TRY(weir_request_format(request, WEIR_NDJSON, &self->writer.format));
    WEIR_TRY(read_start(request, self));
    WEIR_TRY(read_limit(request, self));
    uint64_t end = self->after;
    if (!self->follows) WEIR_TRY(measure_page(request, self, &end));
    weir_put_cursor(cursor, (weir_cursor){engine->broker, end});
    WEIR_TRY(refill(self, &request->error));
    /* An id alone tells the client where to resume, should it lose us before the first event. */
    if (self->follows && self->unsent.length == 0) {
        weir_put_format(&self->unsent, "id: %s\n\n", weir_buffer_string(cursor));
    }
    return WEIR_OK;
}

weir_status weir_handle_read(weir_request *request)
{
    weir_server *server = request->server;
    feed *self = WEIR_NEW(feed);
    self->server = server;
    self->connection = request->connection;
    weir_buffer cursor = {.arena = &request->arena};
    if (prepare(request, self, &cursor) != WEIR_OK) {
        free_feed(self);
        return request->error.status;
    }
    if (self->follows) {
        const int socket =
            MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd;
        self->hang_up = weir_allocated(event_new(server->loop, socket, EV_READ, on_hang_up, self));
        event_add(self->hang_up, NULL);
        server->follower_count++;
    }
    weir_reply_with(request, MHD_HTTP_OK,
                    self->follows ? "text/event-stream"
                                  : weir_format_media_type(self->writer.format),
                    MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, on_writable,
                                                      self, free_feed));
    MHD_add_response_header(request->response, "Cache-Control", "no-store");
    MHD_add_response_header(request->response, "Weir-Cursor", weir_buffer_string(&cursor));
    return WEIR_OK;
}
