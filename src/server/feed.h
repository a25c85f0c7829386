/* Reading a stream, as a page or as server-sent events.
 *
 * A feed is a cursor and one buffer. It takes more from the log only when the client has taken what
 * it had, so a slow reader costs no memory and holds nobody up. A follower that has caught up
 * sleeps, on a list for its stream, until a commit adds to that stream. */
#pragma once

#include "server/request.h"
#include "syntax/event_writer.h"

enum { WEIR_FEED_BUFFER_SIZE = 32 << 10 };

typedef struct weir_feed {
    weir_server *server;
    struct MHD_Connection *connection;
    weir_stream_id stream;
    weir_buffer watcher;  /* Unless it is empty, only its notifications are read. */
    weir_buffer only_key; /* Of its token. */
    weir_settings
        *settings; /* A page keeps to these; a follower has none, and goes by the latest. */
    weir_event_writer writer;
    uint64_t events_left;
    uint64_t remaining; /* Of `limit`, if a page has stopped short of both that and the end. */
    bool follows, has_ended;
    /* What is present comes without ids, so a follower that loses us meanwhile gets it all again.
     */
    bool wants_present;
    weir_buffer unsent;
    size_t sent_count;
    struct event *hang_up;
    struct dormitory *dormitory; /* NULL while it is awake. */
    struct weir_feed *previous, *next;

    uint64_t after, page_end; /* In a broker's own log. */

    /* In a cluster; else NULL. */
    weir_perusal *perusal;
    weir_buffer cursor; /* Of the event at hand. */
    bool awaits_fetch;
    weir_request *request; /* Until it has been answered. */
    uint64_t question;
    weir_buffer present;  /* The answers so far. */
    size_t gathered_size; /* Its part of the server's `page_bytes`. */
    weir_time deadline;
} weir_feed;

static inline uint64_t weir_feed_track(const weir_feed *self)
{
    return self->watcher.length
               ? weir_watcher_track(self->stream, weir_buffer_slice(&self->watcher))
               : self->stream;
}

/* ---- feed.c */

/* What a key may read is what it is told as a watcher, and else what is about itself. */
bool weir_feed_wants(const weir_feed *self, const weir_event *event);
weir_status weir_feed_put(weir_feed *self, weir_arena *arena, weir_slice stream,
                          const weir_event *event, bool has_id, weir_error *error);

/* An id alone tells the client where to resume. */
void weir_feed_put_id(weir_feed *self);

/* Unless it fails, the response then has the feed. */
weir_status weir_feed_reply(weir_feed *self, weir_request *request);
void weir_feed_free(void *context);

/* ---- log_feed.c, shelf_feed.c. Starting ends in weir_feed_reply: from the shelf, perhaps later.
 */

weir_status weir_feed_start_in_log(weir_feed *self, weir_request *request, weir_slice cursor);
weir_status weir_feed_fill_from_log(weir_feed *self, bool *has_moved, weir_error *error);

weir_status weir_feed_start_on_shelf(weir_feed *self, weir_request *request, weir_slice cursor);
weir_status weir_feed_fill_from_shelf(weir_feed *self, bool *has_moved, weir_error *error);
