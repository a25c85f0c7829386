#include "cli/client.h"

#include "base/text.h"
#include "syntax/json.h"

enum { CONNECT_SECONDS_MAX = 10, SILENT_SECONDS_MAX = 300 };

weir_client weir_client_open(const char *url)
{
    if (!url) url = getenv("WEIR_URL");
    weir_client client = {.curl = weir_allocated(curl_easy_init()),
                          .url = weir_slice_of(url && *url ? url : "http://127.0.0.1:7480")};
    client.url.length -= weir_slice_ends_with(client.url, WEIR_SLICE("/"));
    return client;
}

void weir_client_close(weir_client *client)
{
    curl_easy_cleanup(client->curl);
    weir_buffer_free(&client->reply);
}

typedef struct {
    weir_client *client;
    const weir_call_options *call;
    bool has_hung_up;
} exchange;

static size_t on_data(const char *bytes, size_t size, size_t count, void *context)
{
    exchange *self = context;
    weir_client *client = self->client;
    weir_put(&client->reply, (weir_slice){bytes, size * count});
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
    self->has_hung_up = self->call->receive && client->status == 200 &&
                        !self->call->receive(self->call->context, &client->reply);
    return self->has_hung_up ? 0 : size * count;
}

static struct curl_slist *headers_for(const weir_call_options *call, weir_arena *arena)
{
    /* The first two stop curl from adding its own. */
    struct curl_slist *headers =
        curl_slist_append(curl_slist_append(NULL, "Expect:"), "Content-Type:");
    const char *token = getenv("WEIR_TOKEN");
    if (token && *token && !strpbrk(token, "\r\n")) {
        headers = curl_slist_append(
            headers, weir_arena_format(arena, "Authorization: Bearer %s", token).data);
    }
    for (size_t i = 0; i < WEIR_COUNT(call->headers); i++) {
        if (call->headers[i]) headers = curl_slist_append(headers, call->headers[i]);
    }
    return weir_allocated(headers);
}

static CURLcode perform(exchange *self)
{
    weir_arena arena = {0};
    const weir_call_options *call = self->call;
    const weir_slice url = self->client->url;
    CURL *curl = self->client->curl;
    struct curl_slist *headers = headers_for(call, &arena);
    curl_easy_reset(curl);
    curl_easy_setopt(
        curl, CURLOPT_URL,
        weir_arena_format(&arena, "%.*s%s", (int)url.length, url.data, call->path).data);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* A key may be `..`. */
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.0/8,::1");
    const char *authority = getenv("WEIR_CA_FILE");
    if (authority && *authority) curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS_MAX);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, call->receive ? 0L : (long)SILENT_SECONDS_MAX);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    if (call->body.data) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.data);
    }
    const CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &self->client->status);
    curl_slist_free_all(headers);
    weir_arena_free(&arena);
    return result;
}

weir_status weir_client_parse(weir_arena *arena, weir_slice json, weir_tree **tree,
                              weir_error *error)
{
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    if (weir_json_parse(&reading, json, tree) == WEIR_OK) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "the reply is not weir's; check --url");
}

weir_slice weir_field_text(const weir_tree *map, const char *name)
{
    const weir_tree *field = weir_tree_get(map, name);
    return field ? field->text : (weir_slice){0};
}

weir_status weir_client_problem(weir_slice json, long http_status, weir_error *error)
{
    weir_arena arena = {0};
    weir_tree *problem = NULL;
    if (weir_client_parse(&arena, json, &problem, error) != WEIR_OK) problem = NULL;
    const weir_slice detail = weir_field_text(problem, "detail");
    uint64_t line;
    uint64_t column;
    uint64_t code;
    weir_slice_to_count(weir_field_text(problem, "line"), &line);
    weir_slice_to_count(weir_field_text(problem, "column"), &column);
    if (!weir_slice_to_count(weir_field_text(problem, "status"), &code)) {
        code = (uint64_t)http_status;
    }
    const weir_status status = code == 404                 ? WEIR_NOT_FOUND
                               : code == 429 || code > 500 ? WEIR_IO_FAILED
                                                           : WEIR_BAD_INPUT;
    if (detail.length) {
        weir_error_set(error, (weir_position){(uint32_t)line, (uint32_t)column}, status, "%.*s",
                       (int)detail.length, detail.data);
    } else {
        weir_error_set(error, WEIR_NOWHERE, status,
                       "the reply has the HTTP status %ld, and is not weir's; check --url",
                       http_status);
    }
    weir_arena_free(&arena);
    return status;
}

weir_status weir_client_call(weir_client *client, const weir_call_options *call, weir_error *error)
{
    exchange self = {.client = client, .call = call};
    client->reply.length = 0;
    const CURLcode result = perform(&self);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "cannot trust the broker at %.*s: %s; WEIR_CA_FILE may name the "
                         "certificate that signed its own",
                         WEIR_SHOW(client->url), curl_easy_strerror(result));
    }
    if (result != CURLE_OK && !self.has_hung_up) {
        return weir_fail(error, WEIR_IO_FAILED, "%s %.*s: %s%s",
                         client->status ? "lost the broker at" : "cannot reach a broker at",
                         WEIR_SHOW(client->url), curl_easy_strerror(result),
                         client->status ? "" : "; start one with `weir serve`, or set --url");
    }
    if (client->status / 100 == 2) return WEIR_OK;
    return weir_client_problem(weir_buffer_slice(&client->reply), client->status, error);
}

weir_status weir_client_fetch(weir_client *client, const weir_call_options *call, weir_arena *arena,
                              weir_tree **answer, weir_error *error)
{
    WEIR_TRY(weir_client_call(client, call, error));
    return weir_client_parse(arena, weir_arena_copy(arena, weir_buffer_slice(&client->reply)),
                             answer, error);
}

weir_slice weir_client_header(const weir_client *client, const char *name)
{
    struct curl_header *header;
    const bool has_it =
        curl_easy_header(client->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    return weir_slice_of(has_it ? header->value : NULL);
}

const char *weir_client_path(weir_arena *arena, const char *collection, weir_slice name,
                             const char *rest)
{
    weir_buffer path = {.arena = arena};
    weir_put_format(&path, "/%s/", collection);
    weir_put_percent_encoded(&path, name);
    weir_put_text(&path, rest);
    return weir_buffer_string(&path);
}
