/* The end of a link that is dialled: see connect/peer.h. */
#include "server/request.h"

enum { SESSIONS_MAX = 1024, NAME_LENGTH_MAX = 64, WAIT_MILLISECONDS_MAX = 50000 };

typedef struct {
    weir_slice name;
    weir_server *server;
    weir_link *link;
    weir_request *poll; /* The one that waits; or NULL. */
    struct event *hang_up, *timer;
    weir_time wait; /* How long a poll is held. After three times that with none, it is over. */
} session;

static void arm(session *self, weir_time delay)
{
    event_add(self->timer, &(struct timeval){delay / WEIR_SECOND, delay % WEIR_SECOND});
}

static void reply_frames(session *self, weir_request *request)
{
    weir_buffer frames = {0};
    weir_link_take(self->link, &frames);
    weir_reply(request, MHD_HTTP_OK, "application/octet-stream", &frames);
    weir_reply_header(request, "Cache-Control", "no-store");
    arm(self, 3 * self->wait + WEIR_SECOND);
}

static void release(session *self)
{
    weir_request *request = self->poll;
    event_free(self->hang_up);
    self->poll = NULL;
    request->has_job = false;
    weir_request_release(request, false);
}

static void end(session *self)
{
    if (self->poll) {
        weir_error_set(&self->poll->error, WEIR_NOWHERE, WEIR_NOT_FOUND, "the link has ended");
        weir_reply_problem(self->poll, 0);
        release(self);
    }
    weir_table_remove_named(&self->server->sessions, self);
    weir_link_close(self->link);
    weir_hub_stir_network(self->server->hub);
    event_free(self->timer);
    free(self);
}

void weir_sessions_end(weir_server *server)
{
    while (server->sessions.count) end(weir_table_next(&server->sessions, &(size_t){0}));
    weir_table_free(&server->sessions);
}

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    session *self = context;
    if (!self->poll) {
        end(self);
        return;
    }
    reply_frames(self, self->poll);
    release(self);
}

static void on_hang_up(evutil_socket_t socket, short what, void *self)
{
    (void)socket, (void)what;
    end(self);
}

static void wake(void *context)
{
    const session *self = context;
    if (self->poll) event_active(self->timer, EV_TIMEOUT, 0);
}

static weir_status open_session(weir_request *request, session **opened)
{
    weir_server *server = request->server;
    const weir_slice name = request->segments[1];
    uint64_t wait;
    if (!weir_slice_to_count(weir_request_parameter(request, "wait"), &wait) ||
        name.length > NAME_LENGTH_MAX || !request->text.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "this route is for other brokers; see `peers`");
    }
    if (server->sessions.count == SESSIONS_MAX) {
        return weir_fail(&request->error, WEIR_TOO_LARGE, "a broker takes %d links", SESSIONS_MAX);
    }
    session *self = *opened = weir_table_create_named(&server->sessions, name, sizeof *self);
    self->server = server;
    self->wait = 1000 * (weir_time)(wait < WAIT_MILLISECONDS_MAX ? wait : WAIT_MILLISECONDS_MAX);
    self->link = weir_link_open(weir_hub_network(server->hub), NULL, wake, self);
    self->timer = weir_allocated(evtimer_new(server->loop, on_timer, self));
    arm(self, 3 * self->wait + WEIR_SECOND);
    return WEIR_OK;
}

static weir_status find(weir_request *request, session **found)
{
    if (request->server->is_stopping) {
        return weir_fail(&request->error, WEIR_IO_FAILED, "the broker is stopping");
    }
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    *found = weir_table_find_named(&request->server->sessions, request->segments[1]);
    return WEIR_OK;
}

weir_status weir_handle_link_push(weir_request *request)
{
    session *self;
    WEIR_TRY(find(request, &self));
    if (!self) WEIR_TRY(open_session(request, &self));
    if (weir_link_receive(self->link, request->text, &request->error) != WEIR_OK) {
        end(self);
        return request->error.status;
    }
    weir_hub_stir_network(request->server->hub);
    return weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL);
}

weir_status weir_handle_link_poll(weir_request *request)
{
    session *self;
    WEIR_TRY(find(request, &self));
    if (!self || self->poll) {
        return weir_fail(&request->error, WEIR_NOT_FOUND, "there is no such link, or no longer");
    }
    if (weir_link_has_frames(self->link)) {
        reply_frames(self, request);
        return WEIR_OK;
    }
    request->has_job = true;
    self->poll = request;
    self->hang_up = weir_request_watch(request, on_hang_up, self);
    arm(self, self->wait);
    return WEIR_OK;
}
