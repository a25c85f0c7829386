/* The route that takes events in. */
#include "base/text.h"
#include "engine/reception.h"
#include "rdf/iri.h"
#include "server/request.h"
#include "syntax/cursor.h"
#include "syntax/headers.h"
#include "syntax/json.h"

typedef struct {
    weir_slice url;
    size_t count;
} links;

/* Link: <url>; rel="http://www.w3.org/ns/json-ld#context", among any others. */
static enum MHD_Result note_link(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind;
    links *found = context;
    weir_slice rest =
        weir_slice_of(weir_slice_is_folded(weir_slice_of(name), "Link") ? value : NULL);
    for (weir_slice url; weir_links_next(&rest, "http://www.w3.org/ns/json-ld#context", &url);) {
        *found = (links){url, found->count + 1};
    }
    return MHD_YES;
}

static weir_status find_framing(weir_request *request, weir_framing *framing)
{
    weir_error *error = &request->error;
    links linked = {0};
    *framing = (weir_framing){0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, note_link, &linked);
    if (linked.count > 1) {
        return weir_fail(error, WEIR_BAD_INPUT, "a request may link to only one JSON-LD context");
    }
    if (linked.count && !weir_iri_is_valid(linked.url)) {
        return weir_fail(error, WEIR_BAD_INPUT, "the Link to a context must be an absolute URL");
    }
    framing->linked_context = linked.url;
    for (weir_slice names = WEIR_SLICE(WEIR_MESSAGE_OPTIONS); names.length;) {
        const weir_slice name = weir_arena_copy(&request->arena, weir_slice_split(&names, ' '));
        const weir_slice value = weir_request_parameter(request, name.data);
        if (value.length) WEIR_TRY(weir_framing_set(framing, name, value, error));
    }
    weir_framing_from_hint(framing,
                           weir_format_of_media_type(weir_request_header(request, "Content-Type")));
    return WEIR_OK;
}

/* Parts and templates are shared by all who publish to a stream. */
static weir_status limit_to_key(weir_request *request, weir_entry *entry)
{
    const weir_templates *templates = entry->publish.templates;
    entry->publish.delivery.only_key = weir_token_key(request->token);
    if (!entry->publish.delivery.only_key.length ||
        (!entry->publish.message.parts.triples.count && !(templates && templates->all.count))) {
        return WEIR_OK;
    }
    return weir_fail(&request->error, WEIR_FORBIDDEN,
                     "a token that is limited by key must send whole events, and no templates");
}

void weir_put_last_cursor(weir_buffer *out, const weir_server *server)
{
    const weir_engine *engine = server->options.store->engine;
    if (server->options.cluster) return;
    weir_put_text(out, ",\"cursor\":\"");
    weir_put_cursor(out, (weir_cursor){engine->broker, engine->sequence});
    weir_put_char(out, '"');
}

weir_status weir_request_publish(weir_request *request, weir_slice stream, weir_entry *entry,
                                 weir_receipt *receipt)
{
    weir_delivery *delivery = &entry->publish.delivery;
    entry->kind = WEIR_ENTRY_PUBLISH;
    entry->publish.stream = stream;
    entry->publish.may_create = request->settings->auto_create;
    if (!delivery->source.length) delivery->source = WEIR_SLICE("http");
    delivery->idempotency_key = weir_request_header(request, "Idempotency-Key");
    if (weir_utf8_valid_length(delivery->idempotency_key) < delivery->idempotency_key.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "the Idempotency-Key must be UTF-8");
    }
    WEIR_TRY(weir_request_cloud_event(request, delivery));
    if (delivery->attributes.length && entry->publish.boundary.kind == WEIR_BOUNDARY_SUBJECT) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "under the boundary `subject` an event ends with the next message, whose "
                         "CloudEvents attributes it would take; use `message`");
    }
    WEIR_TRY(limit_to_key(request, entry));
    WEIR_TRY(weir_request_apply(request, entry, receipt));
    request->has_published = true;

    weir_buffer body = {0};
    weir_put_char(&body, '{');
    weir_put_json_count_field(&body, "accepted", receipt->accepted);
    weir_put_json_count_field(&body, "duplicates", receipt->duplicates);
    if (receipt->rejected) weir_put_json_count_field(&body, "rejected", receipt->rejected);
    if (receipt->pending) weir_put_json_count_field(&body, "pending", receipt->pending);
    if (entry->publish.ignored_count) {
        weir_put_json_count_field(&body, "ignored", entry->publish.ignored_count);
        weir_put_json_text_field(&body, "first_ignored", entry->publish.first_ignored);
    }
    weir_put_last_cursor(&body, request->server);
    weir_put_text(&body, "}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

weir_status weir_request_read_message(weir_request *request, const weir_stream *stream,
                                      weir_slice base, bool is_whole, weir_entry *entry)
{
    weir_reception reception = {.arena = &request->arena,
                                .shapes = &request->server->shapes,
                                .stream = stream,
                                .text = request->text,
                                .base = base,
                                .is_whole = is_whole};
    WEIR_TRY(find_framing(request, &reception.framing));
    return weir_receive(weir_request_engine(request), &reception, entry, &request->error);
}

weir_status weir_handle_publish(weir_request *request)
{
    const weir_catalog *catalog = &weir_request_engine(request)->catalog;
    const weir_slice name = request->segments[1];
    weir_stream *stream;
    WEIR_TRY(weir_request_ensure_stream(request, name));
    weir_status found = weir_catalog_get(catalog, name, &stream, &request->error);
    if (found == WEIR_OK) found = weir_stream_check_publishable(stream, &request->error);
    if (found != WEIR_OK && (found != WEIR_NOT_FOUND || !request->settings->auto_create)) {
        return found;
    }
    weir_entry entry;
    WEIR_TRY(weir_request_read_message(request, stream, (weir_slice){0}, false, &entry));
    return weir_request_publish(request, name, &entry, &(weir_receipt){0});
}
