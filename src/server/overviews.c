/* The routes that list what there is now: a stream's twins, and a subscription's standings. */
#include "engine/standings.h"
#include "server/request.h"
#include "syntax/json.h"

enum { DEFAULT_LIMIT = 1000, LIMIT_MAX = 50000 }; /* They are listed on the loop. */

static weir_status prepare(weir_request *request, weir_stream **stream, uint64_t *limit)
{
    const weir_slice text = weir_request_parameter(request, "limit");
    *limit = DEFAULT_LIMIT;
    if (text.length && (!weir_slice_to_count(text, limit) || !*limit || *limit > LIMIT_MAX)) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "`limit` must be a whole number from 1 to %d", LIMIT_MAX);
    }
    return weir_catalog_get(&weir_request_engine(request)->catalog, request->segments[1], stream,
                            &request->error);
}

static weir_status reply(weir_request *request, weir_buffer *lines, size_t total)
{
    weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_NDJSON), lines);
    weir_reply_header(request, "Weir-Total", weir_arena_format(&request->arena, "%zu", total).data);
    return WEIR_OK;
}

static void put_twin(weir_buffer *out, const weir_twins *twins, weir_slice key)
{
    const weir_location location = weir_twins_location(twins, key);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "key", key);
    weir_put_text(out, ",\"time\":\"");
    weir_put_time(out, weir_twins_times(twins, key)->time);
    weir_put_char(out, '"');
    if (weir_location_is_known(&location)) {
        const bool is_on_earth = location.surface == WEIR_ON_EARTH;
        weir_put_format(out, ",\"%s\":%.15g,\"%s\":%.15g", is_on_earth ? "lon" : "x", location.at.x,
                        is_on_earth ? "lat" : "y", location.at.y);
        if (location.frame.length) weir_put_json_text_field(out, "frame", location.frame);
    }
    weir_put_text(out, "}\n");
}

weir_status weir_handle_list_twins(weir_request *request)
{
    weir_stream *stream;
    uint64_t limit;
    WEIR_TRY(prepare(request, &stream, &limit));
    if (!weir_stream_spec_of(stream)) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "`%s` is a %s, and only a stream lists its twins", stream->name.data,
                         weir_kind_name(stream->definition->kind));
    }
    const weir_twins *twins = &stream->state->twins;
    const weir_slices keys = weir_twins_latest(twins, &request->arena, limit);
    weir_buffer lines = {0};
    WEIR_EACH (key, &keys) put_twin(&lines, twins, *key);
    return reply(request, &lines, twins->by_key.count);
}

weir_status weir_handle_standings(weir_request *request)
{
    weir_stream *stream;
    uint64_t limit;
    WEIR_TRY(prepare(request, &stream, &limit));
    if (!stream->monitor || stream->monitor->spec->near) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "`%s` %s", stream->name.data,
                         stream->monitor
                             ? "is about pairs; read its events with `watcher` and `present=true`"
                             : "sends no changes, so no key has a standing with it");
    }
    weir_buffer lines = {0};
    const size_t total =
        weir_put_standings(&lines, weir_request_engine(request), stream->monitor, limit,
                           weir_token_may_all(request->token, WEIR_TO_READ));
    return reply(request, &lines, total);
}
