/* Which handler a request goes to, and the checks that come before any. */
#include "server/request.h"
#include "syntax/reading.h"

typedef struct {
    const char *method;
    const char *path; /* "*" is any one segment, and "KINDS" is any kind of definition. */
    const char *parameters;
    weir_handler *handle;
} route;

static const route routes[] = {
    {"POST", "streams/*/events", "boundary format", weir_handle_publish},
    {"GET", "streams/*/events", "after limit format", weir_handle_read},
    {"GET", "streams/*/twins/*", "format", weir_handle_get_twin},
    {"DELETE", "streams/*/twins/*", "", weir_handle_delete_twin},
    {"GET", "subscriptions/*/plan", "", weir_handle_plan},
    {"POST", "subscriptions", "", weir_handle_post_many},
    {"GET", "KINDS", "", weir_handle_list},
    {"GET", "KINDS/*", "", weir_handle_get},
    {"PUT", "KINDS/*", "", weir_handle_put},
    {"DELETE", "KINDS/*", "", weir_handle_delete},
    {"GET", "healthz", "", weir_handle_health},
    {"GET", "metrics", "", weir_handle_metrics},
    {"GET", "status", "", weir_handle_status},
};

static bool has_path(const route *candidate, const weir_request *request)
{
    weir_slice rest = weir_slice_of(candidate->path);
    size_t count = 0;
    for (; rest.length && count < request->segment_count; count++) {
        const weir_slice wanted = weir_slice_split(&rest, '/');
        const weir_slice segment = request->segments[count];
        const bool fits = weir_slice_is(wanted, "KINDS")
                              ? weir_kind_of_plural(segment) < WEIR_KIND_COUNT
                          : weir_slice_is(wanted, "*") ? segment.length > 0
                                                       : weir_slice_equal(wanted, segment);
        if (!fits) return false;
    }
    return rest.length == 0 && count == request->segment_count;
}

/* Replies itself if there is no route. */
static const route *find_route(weir_request *request)
{
    weir_buffer allowed = {.arena = &request->arena};
    for (const route *candidate = routes; candidate < routes + WEIR_COUNT(routes); candidate++) {
        if (!has_path(candidate, request)) continue;
        if (weir_slice_is(request->method, candidate->method)) return candidate;
        weir_put_format(&allowed, "%s%s", allowed.length ? ", " : "", candidate->method);
    }
    if (allowed.length == 0) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_NOT_FOUND,
                       "there is no such route; try /status, /streams, or /streams/NAME/events");
        weir_reply_problem(request, 0);
        return NULL;
    }
    weir_error_set(&request->error, WEIR_NOWHERE, WEIR_BAD_INPUT, "this route takes %s",
                   weir_buffer_string(&allowed));
    weir_reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED);
    MHD_add_response_header(request->response, "Allow", allowed.data);
    return NULL;
}

/* Listening on loopback does not keep out a web page in the user's own browser. This does. */
static bool is_from_this_machine(const weir_request *request)
{
    const weir_slice host = weir_request_header(request, "Host");
    const weir_slice origin = weir_request_header(request, "Origin");
    const weir_slice scheme = WEIR_SLICE("http://");
    return (host.length == 0 || weir_is_loopback(host)) &&
           (origin.length == 0 ||
            (weir_slice_starts_with(origin, scheme) &&
             weir_slice_equal(weir_slice_after(origin, scheme.length), host)));
}

static weir_status handle(weir_request *request, const route *found)
{
    WEIR_TRY(weir_store_check(request->server->options.store, &request->error));
    weir_reading size_check = {.limits = &weir_request_engine(request)->limits,
                               .error = &request->error};
    WEIR_TRY(weir_reading_check_size(&size_check, request->received_bytes));
    WEIR_TRY(weir_request_check_parameters(request, found->parameters));
    const weir_slice encoding = weir_request_header(request, "Content-Encoding");
    if (encoding.length && !weir_slice_is_folded(encoding, "identity")) {
        return weir_fail(&request->error, WEIR_UNSUPPORTED,
                         "weir does not read the Content-Encoding `%.*s`; send the body as it is",
                         WEIR_SHOW(encoding));
    }
    return found->handle(request);
}

void weir_route(weir_request *request)
{
    if (!is_from_this_machine(request)) {
        weir_error_set(
            &request->error, WEIR_NOWHERE, WEIR_BAD_INPUT,
            "weir answers only to a loopback Host, and not to pages from another Origin");
        weir_reply_problem(request, MHD_HTTP_FORBIDDEN);
        return;
    }
    const route *found = find_route(request);
    if (!found) return;
    if (request->is_overloaded) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "too much is being sent at once; try again shortly");
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
    } else if (handle(request, found) != WEIR_OK) {
        weir_reply_problem(request, 0);
    }
    request->server->refusal_count +=
        found->handle == weir_handle_publish && request->status != MHD_HTTP_OK;
}
