/* The routes that take events in, and those for twins. */
#include "base/text.h"
#include "server/request.h"
#include "syntax/event_writer.h"
#include "syntax/json.h"
#include "syntax/jsonld_writer.h"
#include "syntax/message.h"
#include "syntax/turtle_writer.h"

static weir_status find_stream(weir_request *request, weir_stream **stream)
{
    const weir_catalog *catalog = &weir_request_engine(request)->catalog;
    WEIR_TRY(weir_catalog_get(catalog, request->segments[1], stream, &request->error));
    return weir_stream_check_publishable(catalog, *stream, &request->error);
}

static weir_status find_framing(weir_request *request, const weir_stream *stream,
                                weir_framing *framing)
{
    weir_error *error = &request->error;
    const weir_slice format = weir_request_parameter(request, "format");
    const weir_slice boundary = weir_request_parameter(request, "boundary");
    *framing = (weir_framing){0};
    if (format.length) WEIR_TRY(weir_input_format_named(format, &framing->format, error));
    if (boundary.length) WEIR_TRY(weir_boundary_named(boundary, &framing->boundary, error));
    WEIR_TRY(
        weir_framing_from_media_type(framing, weir_request_header(request, "Content-Type"), error));
    if (stream) weir_framing_from(framing, stream->definition->stream->framing);
    weir_framing_from_text(framing, weir_buffer_slice(&request->body));
    return WEIR_OK;
}

static weir_status publish(weir_request *request, weir_events events)
{
    const weir_slice key = weir_request_header(request, "Idempotency-Key");
    if (weir_utf8_valid_length(key) < key.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "the Idempotency-Key must be UTF-8");
    }
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .publish = {.stream = request->segments[1],
                                    .source = WEIR_SLICE("http"),
                                    .idempotency_key = key,
                                    .events = events.items,
                                    .count = events.count,
                                    .may_create = request->server->options.auto_create}};
    weir_receipt receipt;
    WEIR_TRY(weir_request_apply(request, &entry, &receipt));

    const weir_engine *engine = weir_request_engine(request);
    weir_buffer body = {0};
    weir_put_char(&body, '{');
    weir_put_json_count_field(&body, "accepted", receipt.accepted);
    weir_put_json_count_field(&body, "duplicates", receipt.duplicates);
    weir_put_text(&body, ",\"cursor\":\"");
    weir_put_cursor(&body, (weir_cursor){engine->broker, engine->sequence});
    weir_put_text(&body, "\"}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

weir_status weir_handle_publish(weir_request *request)
{
    weir_stream *stream = NULL;
    const weir_status found = find_stream(request, &stream);
    if (found != WEIR_OK && (found != WEIR_NOT_FOUND || !request->server->options.auto_create)) {
        return found;
    }

    weir_framing framing;
    WEIR_TRY(find_framing(request, stream, &framing));
    weir_reading reading = {.arena = &request->arena,
                            .limits = &weir_request_engine(request)->limits,
                            .error = &request->error,
                            .shapes = &request->server->shapes};
    weir_shapes_trim(reading.shapes);
    weir_events events = {0};
    WEIR_TRY(weir_message_read(&reading, framing, weir_buffer_slice(&request->body), 1, &events));
    /* An empty JSON array is a batch of none. Anything else without an event is a mistake. */
    const bool is_blank = weir_slice_trim(weir_buffer_slice(&request->body)).length == 0;
    if (events.count == 0 && (framing.format != WEIR_JSON || is_blank)) {
        return weir_fail_at(
            &request->error, ((weir_position){1, 1}), WEIR_BAD_INPUT,
            "the message holds no event; send a JSON object, or at least one triple");
    }
    return publish(request, events);
}

static weir_status find_twin(weir_request *request, weir_graph *state)
{
    weir_stream *stream;
    const weir_slice key = request->segments[3];
    WEIR_TRY(weir_catalog_get(&weir_request_engine(request)->catalog, request->segments[1], &stream,
                              &request->error));
    if (stream->state && weir_twins_get(&stream->state->twins, key, &request->arena, state)) {
        return WEIR_OK;
    }
    return weir_fail(&request->error, WEIR_NOT_FOUND, "`%s` has no twin with the key `%.*s`",
                     stream->name.data, WEIR_SHOW(key));
}

weir_status weir_handle_get_twin(weir_request *request)
{
    const weir_prefixes *prefixes = request->server->options.prefixes;
    weir_graph state;
    weir_format format = WEIR_NDJSON;
    WEIR_TRY(find_twin(request, &state));
    if (!weir_slice_starts_with(weir_request_header(request, "Accept"),
                                WEIR_SLICE("application/ld+json"))) {
        WEIR_TRY(weir_request_format(request, WEIR_TURTLE, &format));
    }
    weir_buffer body = {0};
    if (format != WEIR_NDJSON) {
        weir_turtle_write(&body, &request->arena, format, &state, prefixes, false);
        return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(format), &body);
    }
    weir_jsonld_write(&body, &request->arena, &state, weir_graph_root(&request->arena, &state),
                      prefixes);
    weir_put_char(&body, '\n');
    return weir_reply(request, MHD_HTTP_OK, "application/ld+json", &body);
}

weir_status weir_handle_delete_twin(weir_request *request)
{
    weir_stream *stream;
    weir_graph state;
    WEIR_TRY(find_stream(request, &stream));
    /* A retry must be known for one, and a stream without state still has windows to drop. */
    if (!weir_request_header(request, "Idempotency-Key").length &&
        stream->definition->stream->state != WEIR_STATE_NONE) {
        WEIR_TRY(find_twin(request, &state));
    }
    weir_event event = {.kind = WEIR_DELETE, .key = request->segments[3]};
    if (weir_utf8_valid_length(event.key) < event.key.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "a key must be UTF-8");
    }
    return publish(request, (weir_events){&event, 1, 1});
}
