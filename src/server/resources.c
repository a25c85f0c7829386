#include "server/resources.h"

#include <inttypes.h>
#include <stdio.h>

#include "query/answer.h"
#include "rdf/vocabulary.h"
#include "syntax/cursor.h"

static weir_status reply(weir_request *request, weir_format usual, const weir_graph *graph,
                         bool is_tagged)
{
    weir_asking asking = {.prefixes = request->settings->prefixes};
    WEIR_TRY(weir_request_document_format(request, usual, &asking.graph_format));
    weir_buffer body = {0};
    if (weir_answer_write_graph(graph, &asking, &request->arena, &body, &request->error) !=
        WEIR_OK) {
        weir_buffer_free(&body);
        return request->error.status;
    }
    const weir_slice tag = weir_arena_format(&request->arena, "\"%016" PRIx64 "\"",
                                             weir_checksum(weir_buffer_slice(&body), 0));
    if (is_tagged && weir_tags_name(weir_request_header(request, "If-None-Match"), tag, true)) {
        weir_buffer_free(&body);
        weir_reply(request, MHD_HTTP_NOT_MODIFIED, NULL, NULL);
    } else {
        weir_reply(request, MHD_HTTP_OK, weir_format_media_type(asking.graph_format), &body);
    }
    if (is_tagged) weir_reply_header(request, "ETag", tag.data);
    weir_reply_header(request, "Vary", "Accept");
    return WEIR_OK;
}

weir_status weir_reply_graph(weir_request *request, weir_format usual, const weir_graph *graph)
{
    return reply(request, usual, graph, false);
}

weir_status weir_reply_tagged_graph(weir_request *request, weir_format usual,
                                    const weir_graph *graph)
{
    return reply(request, usual, graph, true);
}

weir_status weir_request_stream(weir_request *request, weir_stream **stream)
{
    WEIR_TRY(weir_request_ensure_stream(request, request->segments[1]));
    return weir_catalog_get(&weir_request_engine(request)->catalog, request->segments[1], stream,
                            &request->error);
}

weir_slice weir_stream_url(weir_request *request, const char *format, ...)
{
    char path[128];
    va_list list;
    va_start(list, format);
    vsnprintf(path, sizeof path, format, list);
    va_end(list);
    return weir_arena_format(&request->arena, "%s/streams/%s%s", weir_request_url(request, 0).data,
                             weir_arena_copy(&request->arena, request->segments[1]).data, path);
}

weir_slice weir_notification_url(weir_request *request, weir_slice inbox, uint64_t sequence)
{
    weir_buffer url = {.arena = &request->arena};
    weir_put_format(&url, "%s/", inbox.data);
    weir_put_cursor(&url, (weir_cursor){weir_request_engine(request)->broker, sequence});
    weir_buffer_string(&url);
    return weir_buffer_slice(&url);
}

void weir_advertise_stream(weir_request *request)
{
    if (request->server->options.cluster) return;
    weir_reply_link(request, weir_stream_url(request, "/inbox"), WEIR_LDP "inbox");
    weir_reply_link(request, weir_stream_url(request, "/trs"), WEIR_TRS "trackedResourceSet");
}

weir_status weir_request_places(weir_request *request, const weir_stream *stream, uint64_t before,
                                size_t count_max, weir_log_places *places)
{
    weir_log_places found = {0};
    const weir_status status = weir_tracks_find_before(&request->server->options.store->log.tracks,
                                                       stream ? stream->id : 0, before, count_max,
                                                       &found, &request->error);
    *places = (weir_log_places){
        weir_arena_duplicate(&request->arena, found.items, found.count * sizeof *found.items),
        found.count, found.count};
    free(found.items);
    return status;
}

weir_status weir_request_event_at(weir_request *request, const weir_stream *stream,
                                  uint64_t sequence, const weir_event **event)
{
    weir_log_places places;
    *event = NULL;
    WEIR_TRY(weir_request_places(request, stream, sequence + 1, 1, &places));
    if (places.count == 0 || places.items[0].sequence != sequence) return WEIR_OK;
    return weir_log_read(&request->server->options.store->log, places.items[0], 0, &request->arena,
                         event, &request->error);
}
