/* One HTTP request, and what the files of the server share. */
#pragma once

#include <event2/event.h>
#include <microhttpd.h>

#include "connect/hub.h"
#include "server/frames.h"
#include "server/identity.h"
#include "server/server.h"
#include "syntax/headers.h"
#include "syntax/shapes.h"

typedef struct weir_request weir_request;

#define WEIR_TICK (WEIR_SECOND / 4)

struct weir_server {
    weir_server_options options;
    weir_settings *settings;
    weir_identity *identity; /* NULL without TLS. */
    weir_limits limits;      /* The engine's, which hold while that is being recovered too. */
    struct event_base *loop;
    struct MHD_Daemon *daemon;
    struct event *activity, *timeout, *tick, *signals[3], *job_done;
    WEIR_VECTOR(struct weir_job *) jobs; /* In the order they came. */
    int job_signal;
    WEIR_VECTOR(struct weir_fork *) forks;    /* Likewise. */
    weir_table warnings;                      /* Those that have been printed. */
    size_t warning_mark;                      /* It changes when there may be more. */
    WEIR_VECTOR(weir_request *) uncommitted;  /* Those whose replies wait for the next commit. */
    WEIR_VECTOR(weir_request *) unsent, sent; /* In a cluster: see server/clustering.h. */
    WEIR_VECTOR(struct weir_feed *) starting; /* Likewise. */
    bool has_caught_up;                       /* With the cluster's definitions, in this turn. */
    size_t page_bytes;   /* That feeds have gathered from the cluster, and not yet sent. */
    weir_error failure;  /* Why it has stopped by itself, if it has. */
    weir_table sleepers; /* See server/feed.c. */
    weir_table sessions; /* See server/sessions.c. */
    weir_shapes shapes;
    weir_frames frames;
    weir_hub *hub;
    WEIR_VECTOR(struct weir_roster *) rosters;
    bool has_resumed, is_stopping;
    bool owes_reload; /* The disk had no room for the config at the start. */
    bool is_turning;  /* It is serving requests, and commits next. */
    uint64_t tick_count;
    uint64_t buffered_bytes; /* In the bodies of all requests. */
    weir_time started, maintain_after, catch_up_after;
    weir_time listened_at, pulsed_at;
    uint64_t failure_count; /* The store's, at the last pulse. */
    weir_list callers;      /* See server/callers.h. */
    uint64_t caller_count, excess_count, caller_room;
    uint64_t turned_away_count, slow_count, reload_count, failed_reload_count;
    uint64_t follower_count;
    uint64_t lost_fork_count; /* Copies of the process that ended unbidden, with no answer. */
    uint64_t denial_count;    /* Requests that were answered with 401 or 403. */
    uint64_t refusal_count;   /* Messages that a publisher got an error for. */
};

enum { WEIR_SEGMENTS_MAX = 12 };

struct weir_request {
    weir_server *server;
    weir_settings *settings; /* These and the token last until its reply is under way. */
    struct MHD_Connection *connection;
    weir_arena arena;
    weir_slice method;
    weir_slice segments[WEIR_SEGMENTS_MAX]; /* Of the path, decoded. */
    size_t segment_count;
    bool ends_in_slash, has_bad_path;
    const struct weir_route *route; /* NULL if it has been refused already. */
    const weir_token *token;        /* NULL if the broker has none. */
    weir_buffer body;
    weir_slice text; /* The body for a handler: unzipped, and in UTF-8. */
    uint64_t received_bytes;
    bool is_overloaded; /* The body was not kept, for want of room. */
    bool has_job;       /* Its reply is the job's to make. */
    bool has_published; /* In a cluster its reply then waits for Kafka. */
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

static inline weir_slice weir_server_scheme(const weir_server *server)
{
    return server->identity ? WEIR_SLICE("https://") : WEIR_SLICE("http://");
}

/* Both are empty if absent. */
weir_slice weir_request_header(const weir_request *request, const char *name);
weir_slice weir_request_parameter(weir_request *request, const char *name);

/* A parameter that is true or false; false if it is absent. */
weir_status weir_request_switch(weir_request *request, const char *name, bool *is_on);

typedef struct {
    weir_slice name, value;
} weir_parameter;

typedef WEIR_VECTOR(weir_parameter) weir_parameters;

/* Those of the query; and then those of a body that is a form. */
weir_parameters weir_request_parameters(weir_request *request);
weir_status weir_request_add_form(weir_request *request, weir_parameters *parameters);

bool weir_request_has_type(const weir_request *request, const char *media_type);

/* Its own, up to that many segments, as the client would write it. It is followed by a NUL. */
weir_slice weir_request_url(weir_request *request, size_t segment_count);

/* Calls back once, when the client sends more or hangs up. The caller frees the event. */
struct event *weir_request_watch(const weir_request *request, event_callback_fn callback,
                                 void *context);

/* The greatest size of its body. */
uint64_t weir_request_body_limit(const weir_request *request);

/* Fails for a query parameter that is repeated, empty, or not among the space-separated `known`. */
weir_status weir_request_check_parameters(weir_request *request, const char *known);

/* The best choice that the client accepts, or `usual` if it has no preference. Below 0 is none. */
int weir_request_negotiate(const weir_request *request, int (*choice_for)(weir_slice type),
                           int usual);

/* By `format`, or else so. The second is for a graph, and the third for one by Accept alone. */
weir_status weir_request_format(weir_request *request, weir_format usual, weir_format *format);
weir_status weir_request_document_format(weir_request *request, weir_format usual,
                                         weir_format *format);
weir_format weir_request_graph_format(const weir_request *request, weir_format usual);

/* An absolute IRI, or a name with one of the config's prefixes. Else WEIR_NO_TERM. */
weir_term weir_request_graph_name(weir_request *request, weir_slice text);

/* See weir_store_imply. */
weir_status weir_request_ensure_stream(weir_request *request, weir_slice name);

/* Applies an entry now. Input that makes the log grow is refused if the disk is nearly full. */
weir_status weir_server_apply(void *server, weir_entry *entry, weir_receipt *receipt,
                              weir_error *error);
weir_status weir_request_apply(weir_request *request, weir_entry *entry, weir_receipt *receipt);

/* Commits, and lets go the replies that wait for that. Not from within a handler. */
void weir_server_commit(weir_server *server);

/* Gives the connection to the server's loop. */
struct MHD_Daemon *weir_daemon_start(weir_server *server, int socket);

/* Takes over `body`, which must be on the heap. It may be NULL, along with the type. */
weir_status weir_reply(weir_request *request, unsigned status, const char *media_type,
                       weir_buffer *body);
void weir_reply_with(weir_request *request, unsigned status, const char *media_type,
                     struct MHD_Response *response);

void weir_reply_header(weir_request *request, const char *name, const char *value);

/* Adds to its one Link header, since some clients read only the first. */
void weir_reply_link(weir_request *request, weir_slice target, const char *relation);

/* Says what a change to the knowledge did, and which of the axioms that were `sent` go unused. */
void weir_reply_change(weir_request *request, unsigned status, const weir_change *change,
                       const weir_graph *sent);

/* Lets the reply that a job has made go: at once, or after the next commit. */
void weir_request_release(weir_request *request, bool awaits_commit);

/* Replies with the request's error. A `status` of 0 is the one that suits the error. */
void weir_reply_problem(weir_request *request, unsigned status);
void weir_put_problem(weir_buffer *out, const weir_error *error, unsigned status);

/* Reads the body into a publishing entry, as a message to `stream`, which may be NULL. With
 * `is_whole`, no boundary applies. */
weir_status weir_request_read_message(weir_request *request, const weir_stream *stream,
                                      weir_slice base, bool is_whole, weir_entry *entry);

/* Appends the end of the log as a member of a JSON object. A cluster has no one such place. */
void weir_put_last_cursor(weir_buffer *out, const weir_server *server);

/* Publishes with what the request's headers say, and replies. */
weir_status weir_request_publish(weir_request *request, weir_slice stream, weir_entry *entry,
                                 weir_receipt *receipt);

/* Fills in what CloudEvents' headers say, if there are any. */
weir_status weir_request_cloud_event(weir_request *request, weir_delivery *delivery);

/* From the headers alone: finds its route and checks its token, or else leaves it a response. */
void weir_route_find(weir_request *request);

/* Runs the route's handler, leaving a response in the request. */
void weir_route_follow(weir_request *request);

/* Whether HOST[:PORT] names this machine's loopback. */
bool weir_is_loopback(weir_slice authority);

weir_handler weir_handle_publish, weir_handle_read, weir_handle_sparql, weir_handle_graph;
weir_handler weir_handle_get_twin, weir_handle_put_twin, weir_handle_patch_twin,
    weir_handle_delete_twin;
weir_handler weir_handle_get_inbox, weir_handle_post_command, weir_handle_get_command;
weir_handler weir_handle_list, weir_handle_get, weir_handle_put, weir_handle_delete,
    weir_handle_post_many, weir_handle_plan, weir_handle_put_subscription;
weir_handler weir_handle_why, weir_handle_why_not, weir_handle_backtest, weir_handle_prefixes;
weir_handler weir_handle_list_contexts, weir_handle_get_context, weir_handle_put_context,
    weir_handle_delete_context;
weir_handler weir_handle_get_stream_inbox, weir_handle_post_notification,
    weir_handle_get_notification;
weir_handler weir_handle_trs, weir_handle_trs_base, weir_handle_trs_log;
weir_handler weir_handle_list_connectors, weir_handle_get_connector, weir_handle_put_connector,
    weir_handle_delete_connector, weir_handle_connector_status, weir_handle_resend;
weir_handler weir_handle_link_push, weir_handle_link_poll;
weir_handler weir_handle_list_twins, weir_handle_standings;
weir_handler weir_handle_console, weir_handle_api_description, weir_handle_config_schema;
weir_handler weir_handle_health, weir_handle_metrics, weir_handle_status, weir_handle_backup;

/* Writes the comments that introduce a metric, and returns its whole name. */
const char *weir_introduce_metric(weir_buffer *out, weir_arena *arena, const char *name,
                                  const char *help, bool is_gauge);

/* Append the sources' and sinks' figures: as members of a JSON object, and for Prometheus. */
void weir_put_connector_status(weir_buffer *out, const weir_server *server);
void weir_put_connector_metrics(weir_buffer *out, const weir_server *server);

/* The same for the other brokers. */
void weir_put_network_status(weir_buffer *out, const weir_server *server);
void weir_put_network_metrics(weir_buffer *out, const weir_server *server);

/* Ends the links that other brokers have dialled. */
void weir_sessions_end(weir_server *server);

/* One line, which can be sent back as it is. */
void weir_put_definition(weir_buffer *out, weir_slice name, weir_slice fields);

/* Names the tree after the route, or else after its own `name`, which it takes out. */
weir_status weir_request_name_definition(weir_request *request, weir_tree *tree);

/* Adds to the reply the links to the inbox and the TRS of the stream that the route names. */
void weir_advertise_stream(weir_request *request);

/* Fails if a source or a sink has that stream. */
weir_status weir_check_unconnected(weir_request *request, weir_slice stream);

/* Prints what has come to look wrong with the subscriptions, if anything is new. */
void weir_print_warnings(weir_server *server);

/* Wakes the readers that follow one stream, or all readers; with `beat`, to send a sign of life. */
void weir_feeds_wake(void *server, uint64_t stream);
void weir_feeds_wake_all(weir_server *server, bool beat);
