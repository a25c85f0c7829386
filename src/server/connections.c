/* The life of a request, in libmicrohttpd's callbacks. */
#include "base/text.h"
#include "server/callers.h"

enum {
    CONNECTION_MEMORY = 64 << 10,
    COMMIT_SIZE = 16 << 20, /* No further request joins a commit that has so much. */
    /* Beyond twice `limits.body`, for all bodies together. It is also how much of a body that is
     * refused is read and dropped, so that a client which is still sending gets the reply. */
    SPARE_BYTES = 256 << 20,
};

static bool split_path(weir_request *request, weir_slice path)
{
    if (!weir_slice_starts_with(path, WEIR_SLICE("/"))) return false;
    request->ends_in_slash = weir_slice_ends_with(path, WEIR_SLICE("/"));
    for (weir_slice rest = weir_slice_after(path, 1); rest.length;) {
        weir_buffer segment = {.arena = &request->arena};
        if (request->segment_count == WEIR_SEGMENTS_MAX ||
            !weir_put_percent_decoded(&segment, weir_slice_split(&rest, '/'))) {
            return false;
        }
        request->segments[request->segment_count++] = weir_buffer_slice(&segment);
    }
    return true;
}

static void drop_body(weir_request *request)
{
    request->server->buffered_bytes -= request->body.length;
    weir_buffer_free(&request->body);
}

static enum MHD_Result receive(weir_request *request, weir_slice bytes)
{
    weir_server *server = request->server;
    const uint64_t limit = weir_request_body_limit(request);
    request->received_bytes += bytes.length;
    if (request->received_bytes <= limit &&
        server->buffered_bytes + bytes.length > 2 * limit + SPARE_BYTES) {
        request->is_overloaded = true;
    }
    if (request->received_bytes > limit || request->is_overloaded || !request->route) {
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
    weir_caller_note_arrival(request);
    if (!request->response) {
        if (server->options.store->log.pending.length > COMMIT_SIZE) weir_server_commit(server);
        weir_route_follow(request);
        if (request->has_job) {
            MHD_suspend_connection(request->connection);
            return MHD_YES;
        }
        drop_body(request);
        weir_arena_free(&request->arena);
        if (request->has_published && server->options.cluster) {
            WEIR_PUSH(&server->unsent, request);
            MHD_suspend_connection(request->connection);
            return MHD_YES;
        }
        if (weir_store_has_pending(server->options.store)) {
            WEIR_PUSH(&server->uncommitted, request);
            MHD_suspend_connection(request->connection);
            return MHD_YES;
        }
    }
    weir_settings_drop(&request->settings);
    return MHD_queue_response(request->connection, request->status, request->response);
}

void weir_request_release(weir_request *request, bool awaits_commit)
{
    weir_server *server = request->server;
    drop_body(request);
    weir_arena_free(&request->arena);
    if (awaits_commit) {
        WEIR_PUSH(&server->uncommitted, request);
    } else {
        MHD_resume_connection(request->connection);
    }
    event_active(server->timeout, EV_TIMEOUT, 0);
}

/* One that is refused, or declared too large, is answered without waiting for its body, where the
 * client can take that. */
static enum MHD_Result begin(weir_request *request)
{
    if (weir_caller_admit(request) == WEIR_OK) {
        weir_route_find(request);
    } else {
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
        weir_reply_header(request, "Connection", "close");
    }
    if (request->route) weir_caller_note_token(request);
    const uint64_t limit = request->route ? weir_request_body_limit(request) : 0;
    uint64_t declared;
    if (!weir_slice_to_count(weir_request_header(request, "Content-Length"), &declared) ||
        declared <= limit ||
        (declared <= limit + SPARE_BYTES && !weir_request_header(request, "Expect").length)) {
        return MHD_YES;
    }
    request->received_bytes = declared;
    if (request->route) weir_route_follow(request);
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
        request->settings = weir_settings_hold(request->server->settings);
        request->connection = connection;
        request->method = weir_slice_of(strcmp(method, "HEAD") == 0 ? "GET" : method);
        request->has_bad_path = !split_path(request, weir_slice_of(path));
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
    weir_caller_note_end(request);
    weir_settings_drop(&request->settings);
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

struct MHD_Daemon *weir_daemon_start(weir_server *server, int socket)
{
    const weir_access *access = server->settings->access;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)access->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)access->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (access->certificate ? MHD_USE_TLS : 0), 0, NULL,
        NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT,
        weir_callers_make_room(server), MHD_OPTION_NOTIFY_CONNECTION, weir_on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, weir_on_request_line, server,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)WEIR_IDLE_SECONDS_MAX, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, server, MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, server,
        MHD_OPTION_ARRAY, access->certificate ? tls : tls + WEIR_COUNT(tls) - 1, MHD_OPTION_END);
}
