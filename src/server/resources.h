/* What the routes that serve RDF resources share: twins, inboxes and Tracked Resource Sets. */
#pragma once

#include "server/request.h"

weir_status weir_reply_graph(weir_request *request, weir_format usual, const weir_graph *graph);

/* The same with an ETag, or else 304 if the client has that. */
weir_status weir_reply_tagged_graph(weir_request *request, weir_format usual,
                                    const weir_graph *graph);

/* That which the route names. */
weir_status weir_request_stream(weir_request *request, weir_stream **stream);

/* The URL of that stream, followed by a path. */
__attribute__((format(printf, 2, 3))) weir_slice weir_stream_url(weir_request *request,
                                                                 const char *format, ...);

/* Up to `count_max` of its last places before a sequence number, in the request's arena. `stream`
 * may be NULL. */
weir_status weir_request_places(weir_request *request, const weir_stream *stream, uint64_t before,
                                size_t count_max, weir_log_places *places);

/* Its event with that sequence number, in the request's arena; NULL if it has none. */
weir_status weir_request_event_at(weir_request *request, const weir_stream *stream,
                                  uint64_t sequence, const weir_event **event);

/* It ends in the event's cursor, which no other data folder has. It is followed by a NUL. */
weir_slice weir_notification_url(weir_request *request, weir_slice inbox, uint64_t sequence);
