/* The event loop, the life of a request, and group commit.
 *
 * Each turn lets libmicrohttpd serve every connection that is ready. Their entries are applied at
 * once, but their replies are held; one commit then covers them all, and releases the replies. The
 * longer a sync takes, the more requests the next turn finds waiting. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "base/text.h"
#include "server/request.h"

enum {
    CONNECTIONS_MAX = 16000,
    CONNECTION_MEMORY = 64 << 10,
    IDLE_SECONDS_MAX = 60,
    TICK_MICROSECONDS = 250000,
    TICKS_PER_BEAT = 60,
    /* Beyond twice `limits.body`, for all bodies together. It is also how much of a body that is
     * too large is read and dropped, so that a client which is still sending gets the reply. */
    SPARE_BYTES = 256 << 20,
};

weir_time weir_wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * WEIR_SECOND + now.tv_nsec / 1000;
}

/* ---- Requests */

static void split_path(weir_request *request, weir_slice path)
{
    if (!weir_slice_starts_with(path, WEIR_SLICE("/"))) return;
    for (weir_slice rest = weir_slice_after(path, 1); rest.length;) {
        weir_buffer segment = {.arena = &request->arena};
        if (request->segment_count == WEIR_SEGMENTS_MAX ||
            !weir_put_percent_decoded(&segment, weir_slice_split(&rest, '/'))) {
            request->segment_count = 0;
            return;
        }
        request->segments[request->segment_count++] = weir_buffer_slice(&segment);
    }
}

static uint64_t body_limit(const weir_request *request)
{
    const weir_engine *engine = weir_request_engine(request);
    return engine ? engine->limits.body : WEIR_DEFAULT_LIMITS.body;
}

static void drop_body(weir_request *request)
{
    request->server->buffered_bytes -= request->body.length;
    weir_buffer_free(&request->body);
}

static enum MHD_Result receive(weir_request *request, weir_slice bytes)
{
    weir_server *server = request->server;
    const uint64_t limit = body_limit(request);
    request->received_bytes += bytes.length;
    if (request->received_bytes <= limit &&
        server->buffered_bytes + bytes.length > 2 * limit + SPARE_BYTES) {
        request->is_overloaded = true;
    }
    if (request->received_bytes > limit || request->is_overloaded) {
        drop_body(request);
    } else {
        weir_put(&request->body, bytes);
        server->buffered_bytes += bytes.length;
    }
    return request->received_bytes <= limit + SPARE_BYTES ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(weir_request *request)
{
    weir_server *server = request->server;
    if (!request->response) {
        weir_route(request);
        drop_body(request);
        weir_arena_free(&request->arena);
        if (weir_store_has_pending(server->options.store)) {
            WEIR_PUSH(&server->uncommitted, request);
            MHD_suspend_connection(request->connection);
            return MHD_YES;
        }
    }
    return MHD_queue_response(request->connection, request->status, request->response);
}

/* Refuses a body that is declared too large without waiting for it, where the client can take that.
 */
static enum MHD_Result begin(weir_request *request)
{
    uint64_t declared;
    if (!weir_slice_to_count(weir_request_header(request, "Content-Length"), &declared) ||
        declared <= body_limit(request) ||
        (declared <= body_limit(request) + SPARE_BYTES &&
         !weir_request_header(request, "Expect").length)) {
        return MHD_YES;
    }
    request->received_bytes = declared;
    weir_route(request);
    return answer(request);
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **context)
{
    (void)version;
    weir_request *request = *context;
    if (!request) {
        request = *context = WEIR_NEW(weir_request);
        request->server = server;
        request->connection = connection;
        request->method = weir_slice_of(strcmp(method, "HEAD") == 0 ? "GET" : method);
        split_path(request, weir_slice_of(path));
        return begin(request);
    }
    const weir_slice received = {bytes, *length};
    *length = 0;
    return received.length ? receive(request, received) : answer(request);
}

static void on_request_end(void *server, struct MHD_Connection *connection, void **context,
                           enum MHD_RequestTerminationCode reason)
{
    (void)server, (void)connection, (void)reason;
    weir_request *request = *context;
    if (!request) return;
    if (request->response) MHD_destroy_response(request->response);
    drop_body(request);
    weir_arena_free(&request->arena);
    free(request);
    *context = NULL;
}

/* The path must be split before it is decoded, or a key could not hold a slash. */
static size_t leave_encoded(void *server, struct MHD_Connection *connection, char *text)
{
    (void)server, (void)connection;
    return strlen(text);
}

/* ---- The loop */

static void commit(weir_server *server)
{
    weir_error error;
    const bool failed = weir_store_commit(server->options.store, &error) != WEIR_OK;
    if (failed) fprintf(stderr, "weir: %s\n", error.message);
    WEIR_EACH (request, &server->uncommitted) {
        if (failed) {
            (*request)->error = error;
            weir_reply_problem(*request, 0);
        }
        MHD_resume_connection((*request)->connection);
        server->has_resumed = true;
    }
    server->uncommitted.count = 0;
}

static void turn(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_server *server = context;
    server->has_resumed = false;
    MHD_run(server->daemon);
    commit(server);
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (server->has_resumed || MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES) {
        const struct timeval wait = {(time_t)(milliseconds / 1000),
                                     (suseconds_t)(milliseconds % 1000 * 1000)};
        event_add(server->timeout, &wait);
    }
}

static void on_tick(evutil_socket_t socket, short what, void *context)
{
    weir_server *server = context;
    const weir_time now = weir_wall_clock();
    weir_error error;
    if (now >= server->maintain_after &&
        weir_store_maintain(server->options.store, now, &error) != WEIR_OK) {
        fprintf(stderr, "weir: %s\n", error.message);
        server->maintain_after = now + 2 * WEIR_SECOND;
    }
    if (++server->tick_count % TICKS_PER_BEAT == 0) weir_feeds_wake_all(server, true);
    turn(socket, what, server);
}

static void on_signal(evutil_socket_t signal, short what, void *context)
{
    (void)signal, (void)what;
    event_base_loopbreak(((weir_server *)context)->loop);
}

static unsigned allow_connections(void)
{
    enum { FOR_FILES = 64 };
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0) return FOR_FILES;
    files.rlim_cur =
        files.rlim_max < CONNECTIONS_MAX + FOR_FILES ? files.rlim_max : CONNECTIONS_MAX + FOR_FILES;
    setrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)(files.rlim_cur > 2 * (rlim_t)FOR_FILES ? files.rlim_cur - FOR_FILES
                                                             : files.rlim_cur / 2);
}

static struct event *watch(weir_server *server, int socket, short what, event_callback_fn callback,
                           const struct timeval *every)
{
    struct event *event = weir_allocated(event_new(server->loop, socket, what, callback, server));
    if (what) event_add(event, every);
    return event;
}

weir_status weir_server_start(const weir_server_options *options, int socket, weir_server **server,
                              weir_error *error)
{
    weir_server *self = WEIR_NEW(weir_server);
    self->options = *options;
    self->started = weir_wall_clock();
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT, allow_connections(),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS_MAX, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, self, MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, self, MHD_OPTION_END);
    if (!self->daemon) {
        free(self);
        return weir_fail(error, WEIR_IO_FAILED, "cannot start the HTTP server");
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    self->loop = weir_allocated(event_base_new());
    self->activity =
        watch(self, MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
              EV_READ | EV_PERSIST, turn, NULL);
    self->timeout = watch(self, -1, 0, turn, NULL);
    self->tick = watch(self, -1, EV_PERSIST, on_tick, &(struct timeval){0, TICK_MICROSECONDS});
    self->signals[0] = watch(self, SIGINT, EV_SIGNAL | EV_PERSIST, on_signal, NULL);
    self->signals[1] = watch(self, SIGTERM, EV_SIGNAL | EV_PERSIST, on_signal, NULL);
    options->store->grew = weir_feeds_wake;
    options->store->context = *server = self;
    return WEIR_OK;
}

void weir_server_run(weir_server *server)
{
    enum { LAST_TURNS = 8 };
    turn(-1, 0, server);
    event_base_dispatch(server->loop);

    server->is_stopping = true;
    weir_feeds_wake_all(server, false);
    for (int i = 0; i < LAST_TURNS; i++) turn(-1, 0, server);
    MHD_stop_daemon(server->daemon);
    struct event *const events[] = {server->activity, server->timeout, server->tick,
                                    server->signals[0], server->signals[1]};
    for (size_t i = 0; i < WEIR_COUNT(events); i++) event_free(events[i]);
    event_base_free(server->loop);
    server->options.store->grew = NULL;
    weir_table_free_all(&server->sleepers);
    weir_shapes_free(&server->shapes);
    free(server->uncommitted.items);
    free(server);
}
