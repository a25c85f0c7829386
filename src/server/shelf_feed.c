/* Feeds from a cluster's logs.
 *
 * A reply must wait for Kafka: to find the logs' ends, for the answers to `present`, and for all of
 * a page, since its header says where that ends. Until then the feed is among the server's
 * `starting`. */
#include "rdf/encoding.h"
#include "server/clustering.h"
#include "server/feed.h"

enum { EVENTS_AT_ONCE = 4096, PAGE_SIZE_MAX = 32 << 20, PAGES_SIZE_MAX = 256 << 20 };

/* Stops at the first of: the end, a wait, a bounded number of events, and `size` bytes in hand. */
static weir_status read_some(weir_feed *self, size_t size, weir_perusal_state *state,
                             weir_error *error)
{
    const weir_stream *stream =
        weir_catalog_find_id(&self->server->options.store->engine->catalog, self->stream);
    if (!stream || !stream->definition)
        return weir_fail(error, WEIR_NOT_FOUND, "the stream has been removed");
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    *state = WEIR_HAS_EVENT;
    for (int i = 0; i < EVENTS_AT_ONCE && self->events_left && self->unsent.length < size; i++) {
        weir_event event;
        weir_arena_reset(&arena);
        status = weir_perusal_next(self->perusal, &arena, &event, state, error);
        if (status != WEIR_OK || *state != WEIR_HAS_EVENT) break;
        if (!weir_feed_wants(self, &event)) continue;
        status = weir_feed_put(self, &arena, stream->name, &event, true, error);
        if (status != WEIR_OK) {
            weir_perusal_step_back(self->perusal);
            break;
        }
        self->events_left--;
    }
    weir_arena_free(&arena);
    return status;
}

weir_status weir_feed_fill_from_shelf(weir_feed *self, bool *has_moved, weir_error *error)
{
    weir_perusal_state state = WEIR_AT_END;
    const weir_status status = read_some(self, WEIR_FEED_BUFFER_SIZE, &state, error);
    *has_moved = state == WEIR_HAS_EVENT;
    self->awaits_fetch = state == WEIR_MUST_WAIT;
    self->has_ended |= self->events_left == 0;
    /* What comes before a fault is served; the next fill meets the fault again. */
    return self->unsent.length ? WEIR_OK : status;
}

/* ---- Starting. Each of these leaves WEIR_AT_END in `state` once its part is done. */

static weir_status put_present(weir_feed *self, weir_arena *arena, weir_error *error)
{
    for (weir_decoder in = {.rest = weir_buffer_slice(&self->present)}; in.rest.length;) {
        weir_arena_reset(arena);
        weir_event event = weir_decode_event(&in, arena);
        event.notes = weir_decode_bytes(&in);
        WEIR_TRY(weir_feed_put(self, arena, self->request->segments[1], &event, false, error));
    }
    if (self->follows) weir_feed_put_id(self);
    weir_buffer_free(&self->present);
    self->wants_present = false;
    return WEIR_OK;
}

/* Their cursor is where the last answer ends, so they are kept until that has come. */
static weir_status gather_present(weir_feed *self, weir_perusal_state *state, weir_error *error)
{
    if (!self->question) {
        WEIR_TRY(weir_cluster_check(self->server->options.cluster, error));
        if (self->server->page_bytes > PAGES_SIZE_MAX) {
            return weir_fail(error, WEIR_IO_FAILED,
                             "too much is being read at once; try again shortly");
        }
        self->question = weir_cluster_ask(self->server->options.cluster, self->perusal,
                                          weir_buffer_slice(&self->watcher));
        weir_send_to_cluster(self->server);
    }
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    for (*state = WEIR_HAS_EVENT; status == WEIR_OK && *state == WEIR_HAS_EVENT;
         weir_arena_reset(&arena)) {
        weir_event event;
        status =
            weir_perusal_next_answer(self->perusal, self->question, &arena, &event, state, error);
        if (status != WEIR_OK || *state != WEIR_HAS_EVENT || !weir_feed_wants(self, &event)) {
            continue;
        }
        weir_encode_event(&self->present, &event);
        weir_encode_bytes(&self->present, event.notes);
    }
    if (status == WEIR_OK && *state == WEIR_AT_END) status = put_present(self, &arena, error);
    weir_arena_free(&arena);
    return status;
}

static weir_status gather_page(weir_feed *self, bool has_room, weir_perusal_state *state,
                               weir_error *error)
{
    const size_t size = has_room ? PAGE_SIZE_MAX : WEIR_FEED_BUFFER_SIZE;
    WEIR_TRY(read_some(self, size, state, error));
    if (self->unsent.length >= size && *state == WEIR_HAS_EVENT) {
        self->remaining = self->events_left;
    }
    if (self->remaining || !self->events_left) *state = WEIR_AT_END;
    self->has_ended = *state == WEIR_AT_END;
    if (self->has_ended) weir_event_writer_finish(&self->writer, &self->unsent);
    return WEIR_OK;
}

static weir_status gather(weir_feed *self, bool has_room, weir_perusal_state *state,
                          weir_error *error)
{
    const weir_member *member = weir_cluster_node(self->server->options.cluster);
    const uint64_t steps_before = self->perusal->step_count;
    *state = weir_perusal_begin(self->perusal) ? WEIR_AT_END : WEIR_MUST_WAIT;
    if (*state == WEIR_AT_END && self->wants_present) WEIR_TRY(gather_present(self, state, error));
    if (*state == WEIR_AT_END && !self->follows) {
        WEIR_TRY(gather_page(self, has_room, state, error));
    }
    if (!self->deadline || (self->perusal->step_count != steps_before && !self->wants_present)) {
        self->deadline = weir_steady_clock() + weir_member_longest_wait(member);
    }
    if (*state == WEIR_AT_END) return WEIR_OK;
    if (self->server->is_stopping) {
        return weir_fail(error, WEIR_IO_FAILED, "the broker is stopping");
    }
    if (*state == WEIR_MUST_WAIT) {
        WEIR_TRY(weir_cluster_check(self->server->options.cluster, error));
    }
    if (weir_steady_clock() < self->deadline) return WEIR_OK;
    return weir_fail(error, WEIR_IO_FAILED, "some partition does not answer; try again");
}

void weir_feeds_stir(weir_server *server)
{
    size_t kept = 0;
    WEIR_EACH (each, &server->starting) {
        weir_feed *self = *each;
        weir_request *request = self->request;
        weir_perusal_state state;
        weir_status status =
            gather(self, server->page_bytes < PAGES_SIZE_MAX, &state, &request->error);
        server->page_bytes -= self->gathered_size;
        self->gathered_size = self->unsent.length + self->present.length;
        server->page_bytes += self->gathered_size;
        if (status == WEIR_OK && state != WEIR_AT_END) {
            if (state == WEIR_HAS_EVENT) event_active(server->timeout, EV_TIMEOUT, 0);
            server->starting.items[kept++] = self;
            continue;
        }
        if (status == WEIR_OK) status = weir_feed_reply(self, request);
        if (status != WEIR_OK) {
            weir_feed_free(self);
            weir_reply_problem(request, 0);
        }
        weir_request_release(request, false);
    }
    server->starting.count = kept;
}

weir_status weir_feed_start_on_shelf(weir_feed *self, weir_request *request, weir_slice cursor)
{
    weir_cluster *cluster = self->server->options.cluster;
    weir_perusal perusal = {.shelf = weir_cluster_shelf(cluster),
                            .broker = self->writer.broker,
                            .track = weir_feed_track(self),
                            .stream = self->stream,
                            .follows = self->follows};
    if (self->server->is_stopping) {
        return weir_fail(&request->error, WEIR_IO_FAILED, "the broker is stopping");
    }
    WEIR_TRY(weir_perusal_open(&perusal, weir_cluster_node(cluster)->spec->partition_count, cursor,
                               &request->error));
    self->perusal = WEIR_NEW(weir_perusal);
    *self->perusal = perusal;
    self->writer.cursor = &self->cursor;
    self->request = request;
    request->has_job = true;
    WEIR_PUSH(&self->server->starting, self);
    return WEIR_OK;
}
