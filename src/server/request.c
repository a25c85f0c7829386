#include "server/request.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/json.h"

weir_slice weir_request_header(const weir_request *request, const char *name)
{
    return weir_slice_trim(
        weir_slice_of(MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name)));
}

typedef struct {
    weir_arena *arena;
    weir_parameters all;
} parameter_list;

static weir_slice decoded(weir_arena *arena, weir_slice raw)
{
    weir_buffer text = {.arena = arena};
    return weir_put_percent_decoded(&text, raw) ? weir_buffer_slice(&text) : raw;
}

static enum MHD_Result list_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    parameter_list *list = context;
    WEIR_ARENA_PUSH(
        list->arena, &list->all,
        (weir_parameter){weir_slice_of(name), decoded(list->arena, weir_slice_of(value))});
    return MHD_YES;
}

weir_parameters weir_request_parameters(weir_request *request)
{
    parameter_list list = {.arena = &request->arena};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, list_parameter, &list);
    return list.all;
}

weir_slice weir_request_parameter(weir_request *request, const char *name)
{
    return decoded(&request->arena, weir_slice_of(MHD_lookup_connection_value(
                                        request->connection, MHD_GET_ARGUMENT_KIND, name)));
}

weir_status weir_request_add_form(weir_request *request, weir_parameters *parameters)
{
    weir_slice rest = weir_arena_copy(&request->arena, weir_slice_trim(request->text));
    for (char *plus = (char *)rest.data; (plus = strchr(plus, '+'));) *plus = ' ';
    while (rest.length) {
        weir_slice value = weir_slice_split(&rest, '&');
        const weir_slice name = weir_slice_split(&value, '=');
        weir_buffer text = {.arena = &request->arena};
        if (!weir_put_percent_decoded(&text, value)) {
            return weir_fail(&request->error, WEIR_BAD_INPUT,
                             "the form's `%.*s` is not percent-encoded", WEIR_SHOW(name));
        }
        if (name.length) {
            WEIR_ARENA_PUSH(&request->arena, parameters,
                            (weir_parameter){name, weir_buffer_slice(&text)});
        }
    }
    return WEIR_OK;
}

weir_status weir_request_check_parameters(weir_request *request, const char *known)
{
    weir_error *error = &request->error;
    const weir_parameters parameters = weir_request_parameters(request);
    weir_tree map = {.kind = WEIR_TREE_MAP};
    WEIR_EACH (parameter, &parameters) {
        const weir_tree field = {
            .name = parameter->name, .text = parameter->value, .next = map.first};
        map.first = weir_arena_duplicate(&request->arena, &field, sizeof field);
    }
    if (map.first && !*known) {
        return weir_fail(error, WEIR_BAD_INPUT, "this route takes no query parameters");
    }
    if (weir_tree_check_fields(&map, known, error) != WEIR_OK) {
        weir_error_prefix(error, "in the query");
        return error->status;
    }
    WEIR_EACH (field, &parameters) {
        if (field->value.length == 0) {
            return weir_fail(error, WEIR_BAD_INPUT, "the query gives `%.*s` no value",
                             WEIR_SHOW(field->name));
        }
    }
    return WEIR_OK;
}

bool weir_request_has_type(const weir_request *request, const char *media_type)
{
    weir_slice header = weir_request_header(request, "Content-Type");
    return weir_slice_is_folded(weir_slice_trim(weir_slice_split(&header, ';')), media_type);
}

weir_slice weir_request_url(weir_request *request, size_t segment_count)
{
    const weir_slice host = weir_request_header(request, "Host");
    weir_buffer url = {.arena = &request->arena};
    weir_put(&url, weir_server_scheme(request->server));
    weir_put_iri_safe(&url, host.length ? host : WEIR_SLICE("localhost"));
    for (size_t i = 0; i < segment_count; i++) {
        weir_put_char(&url, '/');
        weir_put_percent_encoded(&url, request->segments[i]);
    }
    weir_buffer_string(&url);
    return weir_buffer_slice(&url);
}

struct event *weir_request_watch(const weir_request *request, event_callback_fn callback,
                                 void *context)
{
    const int socket =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct event *event =
        weir_allocated(event_new(request->server->loop, socket, EV_READ, callback, context));
    event_add(event, NULL);
    return event;
}

weir_status weir_request_ensure_stream(weir_request *request, weir_slice name)
{
    return weir_store_imply(request->server->options.store, name, &request->error);
}

weir_status weir_request_apply(weir_request *request, weir_entry *entry, weir_receipt *receipt)
{
    return weir_server_apply(request->server, entry, receipt, &request->error);
}

weir_status weir_request_switch(weir_request *request, const char *name, bool *is_on)
{
    const weir_slice value = weir_request_parameter(request, name);
    *is_on = weir_slice_is(value, "true");
    if (*is_on || !value.length || weir_slice_is(value, "false")) return WEIR_OK;
    return weir_fail(&request->error, WEIR_BAD_INPUT, "`%s` must be true or false", name);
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

void weir_reply_header(weir_request *request, const char *name, const char *value)
{
    MHD_add_response_header(request->response, name, value);
}

void weir_reply_link(weir_request *request, weir_slice target, const char *relation)
{
    const char *others = MHD_get_response_header(request->response, "Link");
    const weir_slice all =
        weir_arena_format(&request->arena, "%s%s<%.*s>; rel=\"%s\"", others ? others : "",
                          others ? ", " : "", (int)target.length, target.data, relation);
    if (others) MHD_del_response_header(request->response, "Link", others);
    weir_reply_header(request, "Link", all.data);
}

static unsigned status_for(weir_status status)
{
    switch (status) {
    case WEIR_BAD_INPUT: return MHD_HTTP_BAD_REQUEST;
    case WEIR_TOO_LARGE: return MHD_HTTP_CONTENT_TOO_LARGE;
    case WEIR_UNSUPPORTED: return MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
    case WEIR_NOT_FOUND: return MHD_HTTP_NOT_FOUND;
    case WEIR_FORBIDDEN: return MHD_HTTP_FORBIDDEN;
    case WEIR_CONFLICT: return MHD_HTTP_CONFLICT;
    case WEIR_OUTDATED: return MHD_HTTP_PRECONDITION_FAILED;
    case WEIR_GONE: return MHD_HTTP_GONE;
    case WEIR_DISK_FULL: return MHD_HTTP_INSUFFICIENT_STORAGE;
    case WEIR_IO_FAILED: return MHD_HTTP_SERVICE_UNAVAILABLE;
    case WEIR_NOT_SERVED: return MHD_HTTP_NOT_IMPLEMENTED;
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
    if (status == MHD_HTTP_UNAUTHORIZED) {
        weir_reply_header(request, "WWW-Authenticate", "Bearer realm=\"weir\"");
    }
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        MHD_add_response_header(request->response, "Retry-After", "1");
    }
}
