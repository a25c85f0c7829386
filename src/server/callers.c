#include "server/callers.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* So many past the limit are kept for a moment, to be told why they are refused. */
enum { EXCESS_MAX = 256, EXCESS_SECONDS = 2 };

typedef enum { AWAITED, ARRIVING, SERVED, CUT_OFF } phase;

typedef struct {
    weir_list_node in_order;
    int socket;
    gnutls_session_t session; /* These two are NULL without TLS. */
    weir_identity *identity;
    phase phase;
    bool is_excess, has_warrant;
    /* Time goes by ticks, so that a pause of the broker's is not held against its clients. */
    uint64_t since_tick;
    weir_warrant warrant;
} caller;

static caller *caller_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void enter(caller *self, const weir_server *server, phase next)
{
    if (self->phase != CUT_OFF) self->phase = next;
    self->since_tick = server->tick_count;
}

/* libmicrohttpd then finds the connection closed, and ends its request. */
static void cut_off(caller *self)
{
    shutdown(self->socket, SHUT_RDWR);
    self->phase = CUT_OFF;
}

/* ---- How many */

unsigned weir_callers_make_room(weir_server *server)
{
    enum { FOR_FILES = 64, WANTED = 1 << 20 };
    struct rlimit files = {FOR_FILES, FOR_FILES};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < WANTED ? files.rlim_max : WANTED;
    setrlimit(RLIMIT_NOFILE, &files);
    const rlim_t left =
        files.rlim_cur > 2 * (rlim_t)FOR_FILES ? files.rlim_cur - FOR_FILES : files.rlim_cur / 2;
    server->caller_room = left - (left / 8 < EXCESS_MAX ? left / 8 : EXCESS_MAX);
    return (unsigned)left;
}

static uint64_t caller_limit(const weir_server *server)
{
    return server->limits.connections < server->caller_room ? server->limits.connections
                                                            : server->caller_room;
}

static caller *greet(weir_server *server, struct MHD_Connection *connection)
{
    caller *self = WEIR_NEW(caller);
    self->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    self->identity = server->identity;
    if (self->identity) {
        self->session =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
        weir_identity_present(self->identity, self->session);
    }
    enter(self, server, AWAITED);
    weir_list_append(&server->callers, &self->in_order);
    self->is_excess = server->caller_count >= caller_limit(server);
    ++*(self->is_excess ? &server->excess_count : &server->caller_count);
    if (server->excess_count > EXCESS_MAX && self->is_excess) cut_off(self);
    return self;
}

void weir_on_connection(void *server, struct MHD_Connection *connection, void **context,
                        enum MHD_ConnectionNotificationCode change)
{
    weir_server *host = server;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = greet(host, connection);
        return;
    }
    caller *self = *context;
    weir_list_remove(&host->callers, &self->in_order);
    --*(self->is_excess ? &host->excess_count : &host->caller_count);
    host->turned_away_count += self->is_excess;
    weir_identity_drop(self->identity);
    free(self);
}

static weir_status refuse_excess(const weir_server *server, weir_error *error)
{
    return weir_fail(error, WEIR_TOO_LARGE,
                     "the broker has %" PRIu64 " connections already; try again, or raise %s",
                     caller_limit(server),
                     caller_limit(server) == server->limits.connections
                         ? "`limits.connections`"
                         : "its limit on open files, `ulimit -n`");
}

weir_status weir_caller_admit(weir_request *request)
{
    weir_server *server = request->server;
    caller *self = caller_of(request->connection);
    if (!self->is_excess) return WEIR_OK;
    if (server->caller_count >= caller_limit(server)) return refuse_excess(server, &request->error);
    self->is_excess = false;
    server->excess_count--;
    server->caller_count++;
    return WEIR_OK;
}

/* ---- How slow */

void *weir_on_request_line(void *server, const char *target, struct MHD_Connection *connection)
{
    (void)target;
    enter(caller_of(connection), server, ARRIVING);
    return NULL;
}

void weir_caller_note_arrival(const weir_request *request)
{
    enter(caller_of(request->connection), request->server, SERVED);
}

void weir_caller_note_end(const weir_request *request)
{
    caller *self = caller_of(request->connection);
    enter(self, request->server, AWAITED);
    self->has_warrant = false;
}

/* libmicrohttpd has no way to reply in the middle of a request. */
static void interrupt(caller *self, unsigned status, const weir_error *why)
{
    weir_arena arena = {0};
    weir_buffer body = {.arena = &arena};
    weir_put_problem(&body, why, status);
    const weir_slice reply = weir_arena_format(
        &arena,
        "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: "
        "application/problem+json\r\nContent-Length: %zu\r\n\r\n%s",
        status, MHD_get_reason_phrase_for(status), body.length, weir_buffer_string(&body));
    if (!self->session) {
        send(self->socket, reply.data, reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    } else if (self->phase == ARRIVING) { /* Else it may not have shaken hands. */
        gnutls_record_send(self->session, reply.data, reply.length);
    }
    weir_arena_free(&arena);
    cut_off(self);
}

static void hurry(weir_server *server, caller *self)
{
    const uint64_t waited = (server->tick_count - self->since_tick) * WEIR_TICK;
    /* Until a whole line has come, it may as well have been idle. */
    const uint64_t grace =
        WEIR_TICK + (self->phase == AWAITED ? WEIR_IDLE_SECONDS_MAX * WEIR_SECOND : 0);
    weir_error why;
    if (self->is_excess && waited > EXCESS_SECONDS * WEIR_SECOND) {
        refuse_excess(server, &why);
        interrupt(self, MHD_HTTP_TOO_MANY_REQUESTS, &why);
    } else if (waited >= server->limits.request_time + grace) {
        weir_error_set(&why, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "the request took over %" PRIu64
                       " ms to arrive; send less at once, or raise `limits.request_time`",
                       server->limits.request_time / 1000);
        interrupt(self, MHD_HTTP_REQUEST_TIMEOUT, &why);
        server->slow_count++;
    }
}

void weir_callers_hurry(weir_server *server)
{
    for (weir_list_node *node = server->callers.first; node; node = node->next) {
        caller *each = WEIR_LISTED(node, caller, in_order);
        if (each->phase < SERVED) hurry(server, each);
    }
}

/* ---- Whose */

void weir_caller_note_token(const weir_request *request)
{
    caller *self = caller_of(request->connection);
    self->has_warrant = true;
    self->warrant = weir_token_warrant(request->token);
}

void weir_callers_review(weir_server *server)
{
    for (weir_list_node *node = server->callers.first; node; node = node->next) {
        caller *each = WEIR_LISTED(node, caller, in_order);
        if (each->has_warrant && !weir_access_honours(server->settings->access, &each->warrant)) {
            cut_off(each);
        }
    }
}
