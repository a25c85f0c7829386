#include "connect/reach.h"

#include <curl/curl.h>

#include "base/text.h"

static weir_slice folded(weir_arena *arena, weir_slice text)
{
    const weir_slice copy = weir_arena_copy(arena, text);
    for (char *at = (char *)copy.data; *at; at++) *at = weir_to_lower(*at);
    return copy;
}

static weir_slice part_of(weir_arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    const weir_slice copy = folded(arena, weir_slice_of(text));
    curl_free(text);
    return copy;
}

static uint16_t usual_port(weir_slice scheme)
{
    return weir_slice_is(scheme, "http")    ? 80
           : weir_slice_is(scheme, "https") ? 443
           : weir_slice_is(scheme, "mqtt")  ? 1883
           : weir_slice_is(scheme, "mqtts") ? 8883
                                            : 9092;
}

/* libcurl's own parser reads it, so the host that is checked is the host that is called. */
weir_status weir_site_of(weir_arena *arena, weir_slice url, const char *schemes, weir_site *site,
                         weir_error *error)
{
    CURLU *parsed = weir_allocated(curl_url());
    const char *text = weir_arena_copy(arena, url).data;
    const bool is_url =
        strlen(text) == url.length &&
        curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    *site = (weir_site){part_of(arena, parsed, CURLUPART_SCHEME),
                        part_of(arena, parsed, CURLUPART_HOST), 0};
    uint64_t port;
    site->port = weir_slice_to_count(part_of(arena, parsed, CURLUPART_PORT), &port)
                     ? (uint16_t)port
                     : usual_port(site->scheme);
    const bool has_user = part_of(arena, parsed, CURLUPART_USER).length ||
                          part_of(arena, parsed, CURLUPART_PASSWORD).length;
    curl_url_cleanup(parsed);
    if (has_user) {
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "a URL must not hold a user or a password; give `username` and `password`");
    }
    weir_slice rest = weir_slice_of(schemes);
    const weir_slice first = weir_slice_split(&rest, ' ');
    if (is_url && site->host.length && site->port &&
        (weir_slice_equal(site->scheme, first) || weir_slice_equal(site->scheme, rest))) {
        return WEIR_OK;
    }
    return weir_fail(error, WEIR_BAD_INPUT,
                     "this must be a URL that starts with %.*s:// or %.*s://", WEIR_SHOW(first),
                     WEIR_SHOW(rest));
}

bool weir_site_equal(const weir_site *a, const weir_site *b)
{
    return a->port == b->port && weir_slice_equal(a->host, b->host) &&
           weir_slice_equal(a->scheme, b->scheme);
}

static bool read_host(weir_arena *arena, weir_slice text, weir_site *pattern)
{
    size_t length = text.length;
    while (length && weir_is_digit(text.data[length - 1])) length--;
    uint64_t port = 0;
    if (length && text.data[length - 1] == ':') {
        if (!weir_slice_to_count(weir_slice_after(text, length), &port) || port - 1 >= UINT16_MAX) {
            return false;
        }
        text.length = length - 1;
    }
    *pattern = (weir_site){.host = folded(arena, text), .port = (uint16_t)port};
    if (weir_slice_is(text, "*")) return true;
    const bool is_v6 = weir_slice_starts_with(text, WEIR_SLICE("["));
    text = weir_slice_after(text, weir_slice_starts_with(text, WEIR_SLICE("*.")) ? 2 : 0);
    for (size_t i = 0; i < text.length; i++) {
        if (!weir_is_alphanumeric(text.data[i]) &&
            !weir_is_one_of(text.data[i], is_v6 ? "[]:." : "-_.")) {
            return false;
        }
    }
    return text.length > 0;
}

weir_status weir_read_hosts(weir_arena *arena, weir_tree *field, weir_hosts *hosts,
                            weir_error *error)
{
    WEIR_EACH_ITEM (item, field) {
        weir_slice text;
        weir_site pattern;
        WEIR_TRY(weir_tree_text(item, &text, error));
        if (!read_host(arena, text, &pattern)) {
            return weir_tree_fail(
                item, error,
                "write a host, such as example.org, example.org:8443 or \"*.example.org\"");
        }
        WEIR_ARENA_PUSH(arena, hosts, pattern);
    }
    return WEIR_OK;
}

weir_hosts weir_hosts_copy(weir_arena *arena, const weir_hosts *hosts)
{
    weir_hosts copy = {0};
    WEIR_EACH (each, hosts) {
        WEIR_ARENA_PUSH(
            arena, &copy,
            (weir_site){.host = weir_arena_copy(arena, each->host), .port = each->port});
    }
    return copy;
}

bool weir_hosts_equal(const weir_hosts *a, const weir_hosts *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (!weir_site_equal(&a->items[i], &b->items[i])) return false;
    }
    return a->count == b->count;
}

weir_status weir_hosts_check(const weir_hosts *hosts, const weir_site *site, weir_error *error)
{
    WEIR_EACH (pattern, hosts) {
        const bool fits = pattern->host.data[0] == '*'
                              ? weir_slice_ends_with(site->host, weir_slice_after(pattern->host, 1))
                              : weir_slice_equal(site->host, pattern->host);
        if (fits && (!pattern->port || pattern->port == site->port)) return WEIR_OK;
    }
    return weir_fail(error, WEIR_FORBIDDEN,
                     "weir may not reach %.*s:%u; add it to `access.hosts` in the config",
                     WEIR_SHOW(site->host), site->port);
}
