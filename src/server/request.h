/* One HTTP request, and what the files of the server share. */
#pragma once

#include <event2/event.h>
#include <microhttpd.h>

#include "server/server.h"
#include "syntax/shapes.h"

typedef struct weir_request weir_request;

struct weir_server {
    weir_server_options options;
    struct event_base *loop;
    struct MHD_Daemon *daemon;
    struct event *activity, *timeout, *tick, *signals[2];
    WEIR_VECTOR(weir_request *) uncommitted; /* Those whose replies wait for the next commit. */
    weir_table sleepers;                     /* See server/feed.c. */
    weir_shapes shapes;
    bool has_resumed, is_stopping;
    uint64_t tick_count;
    uint64_t buffered_bytes; /* In the bodies of all requests. */
    weir_time started, maintain_after;
    uint64_t follower_count;
    uint64_t refusal_count; /* Messages that a publisher got an error for. */
};

enum { WEIR_SEGMENTS_MAX = 4 };

struct weir_request {
    weir_server *server;
    struct MHD_Connection *connection;
    weir_arena arena;
    weir_slice method;
    weir_slice segments[WEIR_SEGMENTS_MAX]; /* Of the path, decoded. */
    size_t segment_count;
    weir_buffer body;
    uint64_t received_bytes;
    bool is_overloaded; /* The body was not kept, for want of room. */
    weir_error error;
    struct MHD_Response *response;
    unsigned status;
};

/* A route's handler either replies and returns WEIR_OK, or fills in the request's error. Either way
 * the client hears nothing until all that was applied so far is committed. */
typedef weir_status weir_handler(weir_request *request);

static inline weir_engine *weir_request_engine(const weir_request *request)
{
    return request->server->options.store->engine;
}

/* Both are empty if absent. */
weir_slice weir_request_header(const weir_request *request, const char *name);
weir_slice weir_request_parameter(weir_request *request, const char *name);

/* Fails for a query parameter that is repeated, empty, or not among the space-separated `known`. */
weir_status weir_request_check_parameters(weir_request *request, const char *known);

/* The best output format that the client accepts; `fallback` if it has no preference. */
weir_status weir_request_format(weir_request *request, weir_format fallback, weir_format *format);

/* Applies an entry now. Input that makes the log grow is refused if the disk is nearly full. */
weir_status weir_request_apply(weir_request *request, weir_entry *entry, weir_receipt *receipt);

/* Takes over `body`, which must be on the heap. It may be NULL, along with the type. */
weir_status weir_reply(weir_request *request, unsigned status, const char *media_type,
                       weir_buffer *body);
void weir_reply_with(weir_request *request, unsigned status, const char *media_type,
                     struct MHD_Response *response);

/* Replies with the request's error. A `status` of 0 is the one that suits the error. */
void weir_reply_problem(weir_request *request, unsigned status);
void weir_put_problem(weir_buffer *out, const weir_error *error, unsigned status);

/* Finds the handler and runs it, leaving a response in the request. */
void weir_route(weir_request *request);

/* Whether HOST[:PORT] names this machine's loopback. */
bool weir_is_loopback(weir_slice authority);

weir_handler weir_handle_publish, weir_handle_read, weir_handle_get_twin, weir_handle_delete_twin;
weir_handler weir_handle_list, weir_handle_get, weir_handle_put, weir_handle_delete,
    weir_handle_post_many, weir_handle_plan;
weir_handler weir_handle_health, weir_handle_metrics, weir_handle_status;

/* Wakes the readers that follow one stream, or all readers; with `beat`, to send a sign of life. */
void weir_feeds_wake(void *server, uint64_t stream);
void weir_feeds_wake_all(weir_server *server, bool beat);
