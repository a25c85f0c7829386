#include "connect/peer.h"

#include "connect/http.h"

typedef struct {
    weir_link *link;
    weir_buffer url;
    bool is_open; /* The other end has the session. */
} dialler;

static void stop(weir_connector *peer)
{
    dialler *self = peer->state;
    weir_link_close(self->link);
    weir_buffer_free(&self->url);
    weir_hub_stir_network(peer->hub);
}

static void fail(weir_connector *peer, const weir_error *error)
{
    weir_connector_stop(peer);
    weir_connector_wait(peer, weir_connector_complain(peer, error));
}

static void wake(void *peer)
{
    event_active(((weir_connector *)peer)->timer, EV_TIMEOUT, 0);
}

static void on_pushed(weir_connector *peer, const weir_response *response)
{
    dialler *self = peer->state;
    if (response->error.status != WEIR_OK) {
        fail(peer, &response->error);
        return;
    }
    self->is_open = true;
    weir_connector_wait(peer, 0);
}

static void on_polled(weir_connector *peer, const weir_response *response)
{
    const dialler *self = peer->state;
    weir_error error = response->error;
    if (error.status == WEIR_OK &&
        weir_link_receive(self->link, response->body, &error) == WEIR_OK &&
        !weir_link_is_up(self->link)) {
        weir_error_set(&error, WEIR_NOWHERE, WEIR_BAD_INPUT, "what answers there is no weir");
    }
    if (error.status != WEIR_OK) {
        fail(peer, &error);
        return;
    }
    weir_connector_recover(peer);
    weir_hub_stir_network(peer->hub);
    weir_connector_wait(peer, 0);
}

static void dial(weir_connector *peer)
{
    dialler *self = peer->state;
    weir_slice base = peer->spec->url;
    uint64_t session;
    arc4random_buf(&session, sizeof session);
    base.length -= weir_slice_ends_with(base, WEIR_SLICE("/"));
    weir_put(&self->url, base);
    weir_put_text(&self->url, "/links/");
    weir_put_hex(&self->url, session, 16);
    weir_put_text(&self->url, "?wait=");
    weir_put_count(&self->url, (uint64_t)(peer->spec->timeout / 3000));
    self->link = weir_link_open(peer->hub->network, &peer->spec->reflected, wake, peer);
}

/* A call may fail before it has returned, which leaves no link. */
void weir_peer_turn(weir_connector *peer)
{
    dialler *self = peer->state;
    if (!self->link) dial(peer);
    if (!peer->exchanges[0] && weir_link_has_frames(self->link)) {
        weir_buffer frames = {0};
        weir_link_take(self->link, &frames);
        weir_http_start(peer,
                        &(weir_http_call){.url = weir_buffer_slice(&self->url),
                                          .media_type = "application/octet-stream",
                                          .body = weir_buffer_slice(&frames)},
                        on_pushed);
        weir_buffer_free(&frames);
    }
    if (self->is_open && !peer->exchanges[1]) {
        weir_http_start(peer, &(weir_http_call){.url = weir_buffer_slice(&self->url), .lane = 1},
                        on_polled);
    }
}

void weir_peer_describe(weir_connector *peer, weir_connector_report *report)
{
    const dialler *self = peer->state;
    report->figures[WEIR_FIGURE_UP] = self->link && weir_link_is_up(self->link);
    if (self->link) report->problem = weir_link_problem(self->link);
}

const weir_driver weir_peer = {.state_size = sizeof(dialler), .stop = stop};
