/* Receivers of Linked Data Notifications. A stream's inbox takes and lists its events. A twin's has
 * those of the stream `S.commands` that are keyed by the twin. */
#include <inttypes.h>

#include "rdf/vocabulary.h"
#include "server/twins.h"
#include "syntax/cursor.h"
#include "syntax/trs.h"

enum { LISTED_MAX = 10000 };

/* What it takes is up to the stream's definition. */
static void describe(weir_request *request, bool takes_posts)
{
    weir_reply_link(request, WEIR_SLICE(WEIR_LDP "Resource"), "type");
    weir_reply_link(request, WEIR_SLICE(WEIR_LDP "BasicContainer"), "type");
    weir_reply_header(request, "Allow",
                      takes_posts ? "GET, HEAD, OPTIONS, POST" : "GET, HEAD, OPTIONS");
    if (!takes_posts) return;
    weir_reply_link(request, weir_stream_url(request, "%s", ""), WEIR_LDP "constrainedBy");
    weir_reply_header(request, "Accept-Post",
                      "application/ld+json, text/turtle, application/rdf+xml, application/json");
}

/* `<>` is the address that it is about to get. */
static weir_status receive(weir_request *request, weir_slice stream,
                           const weir_addressed_twin *twin)
{
    const weir_engine *engine = weir_request_engine(request);
    const weir_slice inbox = weir_request_url(request, request->segment_count);
    const weir_slice address = weir_notification_url(request, inbox, engine->sequence + 1);
    weir_entry entry;
    weir_receipt receipt;
    WEIR_TRY(weir_request_event(request, twin, weir_catalog_find(&engine->catalog, stream), address,
                                &entry));
    entry.publish.delivery.address = address;
    WEIR_TRY(weir_request_ensure_stream(request, stream));
    if (!twin) entry.publish.delivery.source = WEIR_SLICE("ldn");
    WEIR_TRY(weir_request_publish(request, stream, &entry, &receipt));
    request->status = receipt.accepted ? MHD_HTTP_CREATED : MHD_HTTP_ACCEPTED;
    if (receipt.accepted) {
        weir_reply_header(request, "Location",
                          weir_notification_url(request, inbox, receipt.last_sequence).data);
    }
    return WEIR_OK;
}

static weir_status answer_post(weir_request *request, weir_slice stream,
                               const weir_addressed_twin *twin)
{
    if (receive(request, stream, twin) != WEIR_OK) weir_reply_problem(request, 0);
    describe(request, true);
    return WEIR_OK;
}

/* The listing is about the very URL that was asked for. */
static weir_status reply_listing(weir_request *request, const weir_log_places *places)
{
    weir_arena *arena = &request->arena;
    const weir_slice url = weir_request_url(request, request->segment_count);
    const weir_term inbox = weir_term_joined(
        arena, WEIR_IRI, url, request->ends_in_slash ? WEIR_SLICE("/") : WEIR_SLICE(""));
    weir_graph graph = {0};
    weir_graph_link(arena, &graph, inbox, WEIR_RDF "type", WEIR_SLICE(WEIR_LDP "BasicContainer"));
    WEIR_EACH (place, places) {
        weir_graph_link(arena, &graph, inbox, WEIR_LDP "contains",
                        weir_notification_url(request, url, place->sequence));
    }
    return weir_reply_tagged_graph(request, WEIR_JSONLD, &graph);
}

/* A delete has no triples, and is told as TRS would tell it. */
static weir_status reply_notification(weir_request *request, const weir_stream *stream,
                                      weir_slice key)
{
    const weir_event *event = NULL;
    uint64_t sequence;
    if (weir_cursor_parse(request->segments[request->segment_count - 1],
                          weir_request_engine(request)->broker, &sequence,
                          &request->error) == WEIR_OK) {
        WEIR_TRY(weir_request_event_at(request, stream, sequence, &event));
    }
    if (!event || (key.length && !weir_slice_equal(event->key, key))) {
        return weir_fail(&request->error, WEIR_NOT_FOUND, "this inbox has no such %s",
                         key.length ? "command" : "notification");
    }
    weir_graph graph = event->graph;
    if (graph.count == 0) {
        weir_trs_change change =
            weir_trs_change_of(&request->arena, weir_request_engine(request)->broker, event);
        change.changed =
            weir_term_is(event->twin, WEIR_IRI)
                ? event->twin
                : weir_term_iri(&request->arena, weir_request_url(request, request->segment_count));
        weir_trs_describe(&request->arena, &change, &graph);
    }
    return weir_reply_tagged_graph(request, WEIR_JSONLD, &graph);
}

/* ---- A stream's */

weir_status weir_handle_post_notification(weir_request *request)
{
    weir_stream *stream;
    const weir_status found = weir_request_stream(request, &stream);
    if (found != WEIR_NOT_FOUND || !request->settings->auto_create) WEIR_TRY(found);
    if (stream) WEIR_TRY(weir_stream_check_publishable(stream, &request->error));
    return answer_post(request, request->segments[1], NULL);
}

static weir_status list_events(weir_request *request, const weir_stream *stream)
{
    const weir_slice text = weir_request_parameter(request, "before");
    uint64_t before = UINT64_MAX;
    if (text.length && !weir_slice_to_count(text, &before)) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "`before` must be a number, as in the link `prev`");
    }
    weir_log_places places;
    WEIR_TRY(weir_request_places(request, stream, before, LISTED_MAX + 1, &places));
    const bool has_earlier = places.count > LISTED_MAX;
    if (has_earlier) places = (weir_log_places){places.items + 1, LISTED_MAX, 0};
    WEIR_TRY(reply_listing(request, &places));
    if (has_earlier) {
        weir_reply_link(
            request, weir_stream_url(request, "/inbox?before=%" PRIu64, places.items[0].sequence),
            "prev");
    }
    return WEIR_OK;
}

weir_status weir_handle_get_stream_inbox(weir_request *request)
{
    weir_stream *stream;
    WEIR_TRY(weir_request_stream(request, &stream));
    WEIR_TRY(weir_slice_is(request->method, "OPTIONS")
                 ? weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL)
                 : list_events(request, stream));
    describe(request, weir_stream_check_publishable(stream, &(weir_error){0}) == WEIR_OK);
    return WEIR_OK;
}

weir_status weir_handle_get_notification(weir_request *request)
{
    weir_stream *stream;
    WEIR_TRY(weir_request_stream(request, &stream));
    return reply_notification(request, stream, (weir_slice){0});
}

/* ---- A twin's */

static weir_status find_addressee(weir_request *request, weir_addressed_twin *twin,
                                  weir_slice *commands)
{
    WEIR_TRY(weir_request_twin(request, twin));
    *commands = weir_arena_format(&request->arena, "%s" WEIR_COMMANDS, twin->stream->name.data);
    return weir_stream_check_publishable(twin->stream, &request->error);
}

weir_status weir_handle_post_command(weir_request *request)
{
    weir_addressed_twin twin;
    weir_slice commands;
    WEIR_TRY(find_addressee(request, &twin, &commands));
    return answer_post(request, commands, &twin);
}

static weir_status list_commands(weir_request *request, weir_slice commands, weir_slice key)
{
    weir_log_places places;
    WEIR_TRY(weir_request_places(
        request, weir_catalog_find(&weir_request_engine(request)->catalog, commands), UINT64_MAX,
        LISTED_MAX, &places));
    weir_arena scratch = {0};
    weir_status status = WEIR_OK;
    size_t count = 0;
    for (size_t i = 0; status == WEIR_OK && i < places.count; i++) {
        const weir_event *event;
        weir_arena_reset(&scratch);
        status = weir_log_read(&request->server->options.store->log, places.items[i], 0, &scratch,
                               &event, &request->error);
        if (status == WEIR_OK && weir_slice_equal(event->key, key)) {
            places.items[count++] = places.items[i];
        }
    }
    weir_arena_free(&scratch);
    places.count = count;
    return status == WEIR_OK ? reply_listing(request, &places) : status;
}

weir_status weir_handle_get_inbox(weir_request *request)
{
    weir_addressed_twin twin;
    weir_slice commands;
    WEIR_TRY(find_addressee(request, &twin, &commands));
    WEIR_TRY(weir_slice_is(request->method, "OPTIONS")
                 ? weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL)
                 : list_commands(request, commands, twin.key));
    describe(request, true);
    return WEIR_OK;
}

weir_status weir_handle_get_command(weir_request *request)
{
    weir_addressed_twin twin;
    weir_slice commands;
    WEIR_TRY(find_addressee(request, &twin, &commands));
    return reply_notification(
        request, weir_catalog_find(&weir_request_engine(request)->catalog, commands), twin.key);
}
