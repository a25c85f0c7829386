#include "connect/http.h"

#include <arpa/inet.h>
#include <assert.h>
#include <curl/curl.h>

#include "connect/placeholders.h"

#define ACCEPT_RDF                                                                                 \
    "Accept: text/turtle, application/ld+json;q=0.9, application/rdf+xml;q=0.8, "                  \
    "application/n-triples;q=0.7, */*;q=0.1"

enum { REDIRECTS_MAX = 5, KEPT_CONNECTIONS = 256, QUOTED_MAX = 160, RETRY_AFTER_MAX = 3600 };

struct weir_http {
    struct event_base *loop;
    CURLM *multi;
    struct event *timer;
};

typedef struct weir_exchange {
    weir_connector *connector;
    weir_responder *respond;
    weir_arena arena;
    weir_http_call call;
    weir_site site;
    int redirect_count;
    bool has_secrets;
    CURL *easy;
    struct curl_slist *headers;
    weir_buffer body;
    uint64_t body_limit;
    bool is_too_large;
    char detail[CURL_ERROR_SIZE];
    weir_response response;
} exchange;

/* ---- Asking */

static void add_header(exchange *self, const char *line)
{
    if (line) self->headers = weir_allocated(curl_slist_append(self->headers, line));
}

static weir_status add_credentials(exchange *self, weir_error *error)
{
    const weir_connector_spec *spec = self->connector->spec;
    weir_slice value;
    self->has_secrets = weir_secret_is_given(spec->token) || weir_secret_is_given(spec->password);
    WEIR_EACH (header, &spec->headers) {
        self->has_secrets |= weir_secret_is_given(header->secret);
        WEIR_TRY(header->text.length
                     ? weir_fill_placeholders(&self->arena, header->text, WEIR_IN_URL,
                                              self->call.event, &value, error)
                     : weir_secret_reveal(header->secret, &self->arena, &value, error));
        add_header(self,
                   weir_arena_format(&self->arena, "%s: %s", header->name.data, value.data).data);
    }
    WEIR_TRY(weir_secret_reveal(spec->token, &self->arena, &value, error));
    if (value.length) {
        add_header(self,
                   weir_arena_format(&self->arena, "Authorization: Bearer %s", value.data).data);
    }
    WEIR_TRY(weir_secret_reveal(spec->password, &self->arena, &value, error));
    curl_easy_setopt(self->easy, CURLOPT_USERNAME, spec->username.data);
    curl_easy_setopt(self->easy, CURLOPT_PASSWORD, spec->username.data ? value.data : NULL);
    if (spec->ca_file) {
        curl_easy_setopt(self->easy, CURLOPT_CAINFO, spec->ca_file);
        curl_easy_setopt(self->easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(self->easy, CURLOPT_SSLCERT, spec->certificate_file);
    curl_easy_setopt(self->easy, CURLOPT_SSLKEY, spec->key_file);
    return WEIR_OK;
}

/* Of the answer to a POST, only the start is of any use. */
static size_t on_data(const char *bytes, size_t size, size_t count, void *context)
{
    exchange *self = context;
    const bool fits = self->body.length + size * count <= self->body_limit;
    if (fits) weir_put(&self->body, (weir_slice){bytes, size * count});
    self->is_too_large = !fits && !self->call.media_type;
    return self->is_too_large ? 0 : size * count;
}

static bool is_loopback(weir_slice host)
{
    struct in_addr address;
    return weir_slice_is(host, "localhost") || weir_slice_is(host, "[::1]") ||
           (inet_pton(AF_INET, host.data, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static void set_options(exchange *self)
{
    CURL *easy = self->easy;
    const weir_http_call *call = &self->call;
    const long milliseconds = (long)(self->connector->spec->timeout / 1000) + 1;
    curl_easy_setopt(easy, CURLOPT_URL, call->url.data);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    if (is_loopback(self->site.host)) curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, milliseconds);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->detail);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    if (!call->media_type) {
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
        return;
    }
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body.data);
}

static weir_status ask(exchange *self, weir_error *error)
{
    const weir_connector *connector = self->connector;
    const weir_http_call *call = &self->call;
    WEIR_TRY(weir_site_of(&self->arena, call->url, "http https", &self->site, error));
    WEIR_TRY(weir_connector_check_site(connector, &self->site, error));
    self->easy = weir_allocated(curl_easy_init());
    add_header(self, "Expect:");
    for (size_t i = 0; i < WEIR_COUNT(call->headers); i++) add_header(self, call->headers[i]);
    if (call->media_type) {
        add_header(self,
                   weir_arena_format(&self->arena, "Content-Type: %s", call->media_type).data);
    }
    if (weir_site_equal(&self->site, &connector->spec->site) &&
        add_credentials(self, error) != WEIR_OK) {
        return error->status = WEIR_IO_FAILED; /* The secret may yet be put right. */
    }
    set_options(self);
    curl_multi_add_handle(connector->hub->http->multi, self->easy);
    return WEIR_OK;
}

static void hang_up(exchange *self)
{
    if (self->easy) curl_multi_remove_handle(self->connector->hub->http->multi, self->easy);
    curl_easy_cleanup(self->easy);
    curl_slist_free_all(self->headers);
    self->easy = NULL;
    self->headers = NULL;
}

static void free_exchange(exchange *self)
{
    weir_buffer_free(&self->body);
    weir_arena_free(&self->arena);
    free(self);
}

static void finish(exchange *self)
{
    hang_up(self);
    self->connector->exchanges[self->call.lane] = NULL;
    self->response.url = self->call.url;
    self->response.body = weir_buffer_slice(&self->body);
    self->respond(self->connector, &self->response);
    free_exchange(self);
}

void weir_http_start(weir_connector *connector, const weir_http_call *call, weir_responder *respond)
{
    assert(!connector->exchanges[call->lane]);
    exchange *self = connector->exchanges[call->lane] = WEIR_NEW(exchange);
    self->connector = connector;
    self->respond = respond;
    self->call = *call;
    self->call.url = weir_arena_copy(&self->arena, call->url);
    self->call.body = weir_arena_copy(&self->arena, call->body);
    for (size_t i = 0; i < WEIR_COUNT(call->headers); i++) {
        if (call->headers[i]) {
            self->call.headers[i] =
                weir_arena_copy(&self->arena, weir_slice_of(call->headers[i])).data;
        }
    }
    self->body_limit = call->media_type ? CURL_MAX_WRITE_SIZE
                       : connector->spec->role == WEIR_PEER_ROLE
                           ? WEIR_LINK_BODY_MAX
                           : weir_connector_engine(connector)->limits.load;
    if (ask(self, &self->response.error) != WEIR_OK) finish(self);
}

void weir_http_poll(weir_connector *connector, weir_slice url, weir_slice etag,
                    weir_responder *respond)
{
    weir_arena arena = {0};
    const char *condition =
        etag.length
            ? weir_arena_format(&arena, "If-None-Match: %.*s", (int)etag.length, etag.data).data
            : NULL;
    weir_http_start(
        connector,
        &(weir_http_call){.url = url, .headers = {ACCEPT_RDF, "OSLC-Core-Version: 2.0", condition}},
        respond);
    weir_arena_free(&arena);
}

void weir_http_get_rdf(weir_connector *connector, weir_slice url, weir_responder *respond)
{
    weir_http_poll(connector, url, (weir_slice){0}, respond);
}

void weir_http_cancel(weir_connector *connector)
{
    for (size_t lane = 0; lane < WEIR_COUNT(connector->exchanges); lane++) {
        if (!connector->exchanges[lane]) continue;
        hang_up(connector->exchanges[lane]);
        free_exchange(connector->exchanges[lane]);
        connector->exchanges[lane] = NULL;
    }
}

/* ---- The answer */

static weir_slice header_of(exchange *self, const char *name)
{
    weir_buffer all = {.arena = &self->arena};
    struct curl_header *header;
    for (size_t i = 0;
         curl_easy_header(self->easy, name, i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++) {
        weir_put_format(&all, "%s%s", i ? ", " : "", header->value);
    }
    return weir_buffer_slice(&all);
}

/* Whether the body repeats a piece of the URL's path or query that is long enough to be a secret.
 */
static bool echoes_url(const exchange *self)
{
    enum { SECRET_LENGTH_MIN = 8 };
    const char *at = strstr(self->call.url.data, "//") + 2;
    for (at += strcspn(at, "/?"); *at;) {
        const weir_slice piece = {at + 1, strcspn(at + 1, "/?&=")};
        if (piece.length >= SECRET_LENGTH_MIN &&
            weir_slice_find(weir_buffer_slice(&self->body), piece) != SIZE_MAX) {
            return true;
        }
        at = piece.data + piece.length;
    }
    return false;
}

/* It names the site alone, since a path may be a secret. So may a body that echoes the request. */
static void describe_refusal(exchange *self)
{
    weir_response *response = &self->response;
    char quoted[QUOTED_MAX + 1] = "";
    const bool may_quote = !self->has_secrets && !echoes_url(self);
    for (size_t i = 0; may_quote && i < self->body.length && i < QUOTED_MAX; i++) {
        const char c = self->body.data[i];
        quoted[i] = (char)(c >= ' ' && c < 0x7F ? c : ' ');
    }
    weir_error_set(&response->error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s:%u answered %ld%s%.*s",
                   self->site.host.data, self->site.port, response->status, quoted[0] ? ": " : "",
                   (int)weir_slice_trim(weir_slice_of(quoted)).length,
                   weir_slice_trim(weir_slice_of(quoted)).data);
}

static void take_answer(exchange *self, CURLcode result)
{
    weir_response *response = &self->response;
    const char *redirect = NULL;
    curl_off_t seconds = 0;
    if (result != CURLE_OK) {
        weir_error_set(&response->error, WEIR_NOWHERE,
                       self->is_too_large ? WEIR_TOO_LARGE : WEIR_IO_FAILED, "%s:%u: %s",
                       self->site.host.data, self->site.port,
                       self->is_too_large ? "the answer is larger than `limits.load`"
                       : self->detail[0]  ? self->detail
                                          : curl_easy_strerror(result));
        finish(self);
        return;
    }
    curl_easy_getinfo(self->easy, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect && !self->call.media_type && self->redirect_count++ < REDIRECTS_MAX) {
        self->call.url = weir_arena_copy(&self->arena, weir_slice_of(redirect));
        self->body.length = 0;
        hang_up(self);
        if (ask(self, &response->error) != WEIR_OK) finish(self);
        return;
    }
    curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_getinfo(self->easy, CURLINFO_RETRY_AFTER, &seconds);
    response->retry_after = (seconds < 0                 ? 0
                             : seconds < RETRY_AFTER_MAX ? seconds
                                                         : RETRY_AFTER_MAX) *
                            WEIR_SECOND;
    response->media_type = header_of(self, "Content-Type");
    response->etag = header_of(self, "ETag");
    response->links = header_of(self, "Link");
    if (response->status / 100 != 2 && (response->status != 304 || self->call.media_type)) {
        describe_refusal(self);
    }
    finish(self);
}

/* ---- libcurl on the event loop */

static void on_activity(evutil_socket_t socket, short what, void *context)
{
    const weir_http *http = context;
    int count;
    curl_multi_socket_action(
        http->multi, what & EV_TIMEOUT ? CURL_SOCKET_TIMEOUT : socket,
        (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0), &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
        char *self;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
        take_answer((exchange *)self, message->data.result);
    }
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *old)
{
    (void)easy;
    weir_http *http = context;
    if (old) event_free(old);
    if (what == CURL_POLL_REMOVE) return 0;
    const short wanted = (short)(EV_PERSIST | (what & CURL_POLL_IN ? EV_READ : 0) |
                                 (what & CURL_POLL_OUT ? EV_WRITE : 0));
    struct event *event = weir_allocated(event_new(http->loop, socket, wanted, on_activity, http));
    curl_multi_assign(http->multi, socket, event);
    return event_add(event, NULL);
}

static int set_timer(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    const weir_http *http = context;
    if (milliseconds < 0) return event_del(http->timer);
    return event_add(http->timer,
                     &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000});
}

weir_http *weir_http_create(struct event_base *loop)
{
    weir_http *http = WEIR_NEW(weir_http);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->loop = loop;
    http->multi = weir_allocated(curl_multi_init());
    http->timer = weir_allocated(evtimer_new(loop, on_activity, http));
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    return http;
}

void weir_http_destroy(weir_http *http)
{
    curl_multi_cleanup(http->multi);
    event_free(http->timer);
    free(http);
}
