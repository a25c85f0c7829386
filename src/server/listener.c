/* The listening socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "server/request.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

/* Splits HOST[:PORT], and reads the host if it is an address or `localhost`. */
static bool read_address(weir_slice authority, socket_address *address, weir_slice *port)
{
    const bool is_v6 = weir_slice_starts_with(authority, WEIR_SLICE("["));
    *port = weir_slice_after(authority, is_v6);
    const weir_slice host = weir_slice_split(port, is_v6 ? ']' : ':');
    if (is_v6) weir_slice_split(port, ':');
    char text[INET6_ADDRSTRLEN + 1];
    snprintf(text, sizeof text, "%.*s",
             WEIR_SHOW(weir_slice_is_folded(host, "localhost") ? WEIR_SLICE("127.0.0.1") : host));
    memset(address, 0, sizeof *address);
    address->any.sa_family = is_v6 ? AF_INET6 : AF_INET;
    return is_v6 ? inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1
                 : inet_pton(AF_INET, text, &address->v4.sin_addr) == 1;
}

static bool is_loopback(const socket_address *address)
{
    return address->any.sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr)
               : ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool weir_is_loopback(weir_slice authority)
{
    socket_address address;
    weir_slice port;
    return read_address(authority, &address, &port) && is_loopback(&address);
}

static weir_status parse(weir_slice text, const weir_access *access, socket_address *address,
                         weir_error *error)
{
    weir_slice port_text;
    uint64_t port;
    const bool is_address = read_address(text, address, &port_text);
    if (!weir_slice_to_count(port_text, &port) || port > UINT16_MAX ||
        (!is_address && access->tokens.count)) {
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "cannot listen on `%.*s`; write an address and a port, as in 127.0.0.1:7480",
            WEIR_SHOW(text));
    }
    address->v4.sin_port = htons((uint16_t)port); /* Both kinds keep it in the same place. */
    if (is_address && (is_loopback(address) || access->tokens.count)) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "cannot listen on `%.*s`: with no tokens in the config's `access`, weir "
                     "serves only loopback; "
                     "use 127.0.0.1, localhost or [::1]",
                     WEIR_SHOW(text));
}

weir_status weir_listen_check(weir_slice address, const weir_access *access, weir_error *error)
{
    socket_address parsed;
    return parse(address, access, &parsed, error);
}

weir_status weir_listen(weir_slice address, const weir_access *access, weir_listener *listener,
                        weir_error *error)
{
    socket_address parsed;
    WEIR_TRY(parse(address, access, &parsed, error));
    const bool is_v6 = parsed.any.sa_family == AF_INET6;
    socklen_t size = is_v6 ? sizeof parsed.v6 : sizeof parsed.v4;
    const int opened = socket(parsed.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0 || setsockopt(opened, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(opened, &parsed.any, size) < 0 || listen(opened, SOMAXCONN) < 0 ||
        getsockname(opened, &parsed.any, &size) < 0) {
        weir_error_set(error, WEIR_NOWHERE, WEIR_IO_FAILED,
                       "cannot listen on %.*s: %s; choose another address with --listen",
                       WEIR_SHOW(address), strerror(errno));
        if (opened >= 0) close(opened);
        return WEIR_IO_FAILED;
    }
    char host[INET6_ADDRSTRLEN];
    inet_ntop(parsed.any.sa_family, is_v6 ? (void *)&parsed.v6.sin6_addr : &parsed.v4.sin_addr,
              host, sizeof host);
    snprintf(listener->url, sizeof listener->url, "http%s://%s%s%s:%u",
             access->certificate_file ? "s" : "", is_v6 ? "[" : "", host, is_v6 ? "]" : "",
             ntohs(parsed.v4.sin_port));
    listener->is_loopback = is_loopback(&parsed);
    listener->socket = opened;
    return WEIR_OK;
}
