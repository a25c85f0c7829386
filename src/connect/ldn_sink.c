/* A sender of Linked Data Notifications. */
#include "connect/discovery.h"
#include "connect/payload.h"
#include "connect/sink.h"

typedef struct {
    const weir_parcels *parcels;
} sender;

static weir_status pack(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error)
{
    return weir_payload_write(sink, arena, &parcel->event, &parcel->body, error);
}

/* The inbox may have moved. */
static void on_posted(weir_connector *sink, const weir_response *response)
{
    if (response->error.status != WEIR_OK) sink->inbox.length = 0;
    weir_sink_conclude_http(sink, response);
}

static void post(weir_connector *sink)
{
    const weir_parcels *parcels = ((sender *)sink->state)->parcels;
    weir_arena arena = {0};
    const weir_http_call call = {
        .url = weir_buffer_slice(&sink->inbox),
        .media_type = weir_payload_media_type(sink->spec, &parcels->items[0].event),
        .body = parcels->items[0].body,
        .headers = {weir_arena_format(&arena, "Idempotency-Key: %s",
                                      weir_sink_batch_id(sink, &arena, parcels).data)
                        .data}};
    weir_http_start(sink, &call, on_posted);
    weir_arena_free(&arena);
}

static void on_target(weir_connector *sink, const weir_response *response)
{
    weir_error error;
    if (weir_discover_inbox(sink, response, &error) == WEIR_OK) {
        post(sink);
    } else {
        weir_sink_conclude(sink,
                           (weir_outcome){0, WEIR_UNREACHABLE, &error, response->retry_after});
    }
}

static void send_one(weir_connector *sink, const weir_parcels *parcels)
{
    ((sender *)sink->state)->parcels = parcels;
    if (weir_knows_inbox(sink)) {
        post(sink);
    } else {
        weir_http_get_rdf(sink, sink->spec->url, on_target);
    }
}

const weir_driver weir_ldn_sink = {
    .state_size = sizeof(sender), .batch_size = 1, .pack = pack, .send = send_one};
