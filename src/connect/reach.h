/* URLs, and which hosts the broker may go to. */
#pragma once

#include "syntax/tree.h"

/* Its slices are in lower case, and each is followed by a NUL. */
typedef struct {
    weir_slice scheme, host; /* An IPv6 address has its brackets. */
    uint16_t port;
} weir_site;

/* `schemes` are separated by spaces. A URL that holds a user or a password is refused, and no error
 * quotes one. */
weir_status weir_site_of(weir_arena *arena, weir_slice url, const char *schemes, weir_site *site,
                         weir_error *error);

bool weir_site_equal(const weir_site *a, const weir_site *b);

/* Each is a host, `*.` and a domain, or `*`; any may have `:PORT`. */
typedef WEIR_VECTOR(weir_site) weir_hosts;

/* `field` may be NULL. */
weir_status weir_read_hosts(weir_arena *arena, weir_tree *field, weir_hosts *hosts,
                            weir_error *error);

weir_hosts weir_hosts_copy(weir_arena *arena, const weir_hosts *hosts);
bool weir_hosts_equal(const weir_hosts *a, const weir_hosts *b);

/* Fails with WEIR_FORBIDDEN. */
weir_status weir_hosts_check(const weir_hosts *hosts, const weir_site *site, weir_error *error);
