#include "server/request.h"

#include "base/text.h"
#include "syntax/json.h"

weir_slice weir_request_header(const weir_request *request, const char *name)
{
    return weir_slice_trim(
        weir_slice_of(MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name)));
}

weir_slice weir_request_parameter(weir_request *request, const char *name)
{
    const weir_slice raw = weir_slice_of(
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name));
    weir_buffer decoded = {.arena = &request->arena};
    return weir_put_percent_decoded(&decoded, raw) ? weir_buffer_slice(&decoded) : raw;
}

typedef struct {
    weir_arena *arena;
    weir_tree map;
} parameter_list;

static enum MHD_Result list_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    parameter_list *list = context;
    const weir_tree field = {
        .name = weir_slice_of(name), .text = weir_slice_of(value), .next = list->map.first};
    list->map.first = weir_arena_duplicate(list->arena, &field, sizeof field);
    return MHD_YES;
}

weir_status weir_request_check_parameters(weir_request *request, const char *known)
{
    weir_error *error = &request->error;
    parameter_list list = {&request->arena, {.kind = WEIR_TREE_MAP}};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, list_parameter, &list);
    if (list.map.first && !*known) {
        return weir_fail(error, WEIR_BAD_INPUT, "this route takes no query parameters");
    }
    if (weir_tree_check_fields(&list.map, known, "watcher", error) != WEIR_OK) {
        weir_error_prefix(error, "in the query");
        return error->status;
    }
    WEIR_EACH_CHILD (field, &list.map) {
        if (field->text.length == 0) {
            return weir_fail(error, WEIR_BAD_INPUT, "the query gives `%.*s` no value",
                             WEIR_SHOW(field->name));
        }
    }
    return WEIR_OK;
}

/* The weight of one entry of an Accept header, from its parameters. */
static double quality_of(weir_slice parameters)
{
    weir_number quality = {.family = WEIR_FAMILY_INTEGER, .digits = 1};
    while (parameters.length) {
        weir_slice value = weir_slice_trim(weir_slice_split(&parameters, ';'));
        if (weir_slice_is_folded(weir_slice_split(&value, '='), "q")) {
            weir_number_parse(value, WEIR_FAMILY_DECIMAL, &quality);
        }
    }
    return weir_number_to_double(&quality);
}

weir_status weir_request_format(weir_request *request, weir_format fallback, weir_format *format)
{
    const weir_slice named = weir_request_parameter(request, "format");
    if (named.length) return weir_output_format_named(named, format, &request->error);
    weir_slice accepted = weir_request_header(request, "Accept");
    double best = 0;
    *format = accepted.length ? WEIR_FORMAT_UNKNOWN : fallback;
    while (accepted.length) {
        weir_slice parameters = weir_slice_split(&accepted, ',');
        const weir_slice type = weir_slice_trim(weir_slice_split(&parameters, ';'));
        const bool is_open = weir_slice_ends_with(type, WEIR_SLICE("/*")) ||
                             weir_slice_is_folded(type, "text/event-stream");
        const weir_format offered = is_open ? fallback : weir_output_format_of_media_type(type);
        const double quality = quality_of(parameters) * (is_open ? 0.999 : 1);
        if (!offered || quality <= best) continue;
        *format = offered;
        best = quality;
    }
    if (*format) return WEIR_OK;
    return weir_fail(&request->error, WEIR_UNSUPPORTED,
                     "weir writes application/x-ndjson, text/turtle, application/trig, "
                     "application/n-triples and application/n-quads; accept one of those");
}

weir_status weir_request_apply(weir_request *request, weir_entry *entry, weir_receipt *receipt)
{
    weir_store *store = request->server->options.store;
    entry->clock = weir_wall_clock();
    if (entry->kind != WEIR_ENTRY_REMOVE) WEIR_TRY(weir_store_check_room(store, &request->error));
    return weir_store_apply(store, entry, receipt, &request->error);
}

void weir_reply_with(weir_request *request, unsigned status, const char *media_type,
                     struct MHD_Response *response)
{
    if (request->response) MHD_destroy_response(request->response);
    request->response = weir_allocated(response);
    request->status = status;
    if (!media_type) return;
    MHD_add_response_header(response, "Content-Type", media_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
}

weir_status weir_reply(weir_request *request, unsigned status, const char *media_type,
                       weir_buffer *body)
{
    weir_reply_with(request, status, media_type,
                    MHD_create_response_from_buffer(
                        body ? body->length : 0, body ? body->data : NULL, MHD_RESPMEM_MUST_FREE));
    return WEIR_OK;
}

static unsigned status_for(weir_status status)
{
    switch (status) {
    case WEIR_BAD_INPUT: return MHD_HTTP_BAD_REQUEST;
    case WEIR_TOO_LARGE: return MHD_HTTP_CONTENT_TOO_LARGE;
    case WEIR_UNSUPPORTED: return MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
    case WEIR_NOT_FOUND: return MHD_HTTP_NOT_FOUND;
    case WEIR_CONFLICT: return MHD_HTTP_CONFLICT;
    case WEIR_GONE: return MHD_HTTP_GONE;
    case WEIR_DISK_FULL: return MHD_HTTP_INSUFFICIENT_STORAGE;
    case WEIR_IO_FAILED: return MHD_HTTP_SERVICE_UNAVAILABLE;
    default: return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void weir_put_problem(weir_buffer *out, const weir_error *error, unsigned status)
{
    if (status == 0) status = status_for(error->status);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "title", weir_slice_of(MHD_get_reason_phrase_for(status)));
    weir_put_json_count_field(out, "status", status);
    weir_put_json_text_field(out, "detail", weir_slice_of(error->message));
    if (error->position.line) {
        weir_put_json_count_field(out, "line", error->position.line);
        weir_put_json_count_field(out, "column", error->position.column);
    }
    weir_put_text(out, "}\n");
}

void weir_reply_problem(weir_request *request, unsigned status)
{
    if (status == 0) status = status_for(request->error.status);
    if (status == MHD_HTTP_UNSUPPORTED_MEDIA_TYPE && weir_slice_is(request->method, "GET")) {
        status = MHD_HTTP_NOT_ACCEPTABLE;
    }
    weir_buffer body = {0};
    weir_put_problem(&body, &request->error, status);
    weir_reply(request, status, "application/problem+json", &body);
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        MHD_add_response_header(request->response, "Retry-After", "1");
    }
}
