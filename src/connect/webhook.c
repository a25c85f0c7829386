/* A sink that POSTs, and signs as Standard Webhooks says. */
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <inttypes.h>

#include "connect/payload.h"
#include "connect/placeholders.h"
#include "connect/sink.h"

static weir_status pack(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error)
{
    WEIR_EACH (header, &sink->spec->headers) {
        WEIR_TRY(weir_fill_placeholders(arena, header->text, WEIR_IN_URL, &parcel->event,
                                        &(weir_slice){0}, error));
    }
    WEIR_TRY(weir_fill_placeholders(arena, sink->spec->url, WEIR_IN_URL, &parcel->event,
                                    &parcel->address, error));
    return weir_payload_write(sink, arena, &parcel->event, &parcel->body, error);
}

/* A batch of JSON is an array, even if it has one event. */
static void put_body(weir_buffer *out, const weir_connector_spec *spec, const weir_parcels *parcels)
{
    const bool is_array = spec->batch && spec->format == WEIR_NDJSON;
    WEIR_EACH (parcel, parcels) {
        if (is_array) weir_put_char(out, parcel == parcels->items ? '[' : ',');
        weir_put(out, parcel->body);
    }
    if (is_array) weir_put_char(out, ']');
}

static const char *signature_header(weir_arena *arena, weir_slice key, weir_slice content)
{
    unsigned char code[32];
    gnutls_datum_t encoded = {0};
    gnutls_hmac_fast(GNUTLS_MAC_SHA256, key.data, key.length, content.data, content.length, code);
    gnutls_base64_encode2(&(gnutls_datum_t){code, sizeof code}, &encoded);
    const char *header = weir_arena_format(arena, "webhook-signature: v1,%.*s", (int)encoded.size,
                                           (char *)weir_allocated(encoded.data))
                             .data;
    gnutls_free(encoded.data);
    return header;
}

static void send_batch(weir_connector *sink, const weir_parcels *parcels)
{
    weir_arena arena = {0};
    weir_slice key;
    weir_error error;
    if (weir_connector_signing_key(sink->spec, &arena, &key, &error) != WEIR_OK) {
        weir_sink_conclude(sink, (weir_outcome){.fate = WEIR_UNREACHABLE, .error = &error});
        weir_arena_free(&arena);
        return;
    }
    const char *id = weir_sink_batch_id(sink, &arena, parcels).data;
    const int64_t seconds = weir_connector_now(sink) / WEIR_SECOND;
    weir_buffer content = {.arena = &arena};
    weir_put_format(&content, "%s.%" PRId64 ".", id, seconds);
    const size_t body_start = content.length;
    put_body(&content, sink->spec, parcels);
    const weir_http_call call = {
        .url = parcels->items[0].address,
        .media_type = weir_payload_media_type(sink->spec, &parcels->items[0].event),
        .body = weir_slice_after(weir_buffer_slice(&content), body_start),
        .headers = {weir_arena_format(&arena, "webhook-id: %s", id).data,
                    weir_arena_format(&arena, "webhook-timestamp: %" PRId64, seconds).data,
                    weir_arena_format(&arena, "Idempotency-Key: %s", id).data,
                    key.length ? signature_header(&arena, key, weir_buffer_slice(&content)) : NULL},
        .event = &parcels->items[0].event};
    weir_http_start(sink, &call, weir_sink_conclude_http);
    weir_arena_free(&arena);
}

const weir_driver weir_webhook_sink = {.batch_size = 1, .pack = pack, .send = send_batch};
