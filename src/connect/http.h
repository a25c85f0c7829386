/* The HTTP client of sources, sinks and peers. Each has one call under way in a lane at most. */
#pragma once

#include "connect/connector.h"

typedef struct weir_http weir_http;

weir_http *weir_http_create(struct event_base *loop);
void weir_http_destroy(weir_http *http);

/* Any of its slices may be empty. It lasts for the callback. */
typedef struct {
    long status;      /* 0 if nothing answered. */
    weir_error error; /* Its status is WEIR_OK just for a 2xx or a 304. */
    weir_slice url;   /* After redirects. */
    weir_slice body, media_type, etag, links;
    weir_time retry_after;
} weir_response;

typedef void weir_responder(weir_connector *connector, const weir_response *response);

/* With a media type it is a POST, and else a GET, which follows redirects. */
typedef struct {
    weir_slice url;
    const char *media_type;
    weir_slice body;
    const char *headers[4];  /* Whole lines. Any may be NULL. */
    const weir_event *event; /* For placeholders in the connector's own headers. */
    size_t lane;
} weir_http_call;

/* It keeps copies, and may call back before it returns. It goes only where the connector may, and
 * sends the connector's credentials and headers only to the site of its URL. */
void weir_http_start(weir_connector *connector, const weir_http_call *call,
                     weir_responder *respond);

/* A GET that asks for RDF. The first is answered with 304 if the resource still has that tag. */
void weir_http_poll(weir_connector *connector, weir_slice url, weir_slice etag,
                    weir_responder *respond);
void weir_http_get_rdf(weir_connector *connector, weir_slice url, weir_responder *respond);

/* Does nothing if there is no call. */
void weir_http_cancel(weir_connector *connector);

/* Whether asking again would be of no use. */
bool weir_response_is_final(const weir_response *response);

/* The target of a link, in full; or an empty slice. */
weir_slice weir_response_link(const weir_response *response, weir_arena *arena,
                              const char *relation);

/* Fails with the response's own error, if it has one. The graph is all in `arena`. */
weir_status weir_response_graph(const weir_connector *connector, const weir_response *response,
                                weir_arena *arena, weir_graph *graph, weir_error *error);
