/* What a request's token must allow. A route's guard runs before the body is read. */
#pragma once

#include "server/request.h"

/* Fills in the request's error with WEIR_FORBIDDEN, or returns WEIR_OK. */
typedef weir_status weir_guard(weir_request *request);

/* The first lets in even those with no token. */
weir_guard weir_for_anyone, weir_for_readers_of_all, weir_for_admins_of_all;

/* Of the name in the route. A token that is limited by key passes the first three: what it reads is
 * then filtered, and what it writes is checked. */
weir_guard weir_for_users, weir_for_readers, weir_for_writers, weir_for_whole_readers,
    weir_for_admins;

/* Of the twin in the route, or of its commands. */
weir_guard weir_for_twin_readers, weir_for_twin_writers, weir_for_command_readers,
    weir_for_command_writers;

/* A query then sees only the graphs that the token may read. */
weir_guard weir_for_askers, weir_for_loaders;

/* Fails if the definition would show or change something that the token may not. */
weir_status weir_check_definer(weir_request *request, const weir_definition *definition);

/* Finds the request's token. If it is not let in, gives the HTTP status, with the error filled in;
 * else 0. */
unsigned weir_authenticate(weir_request *request);

/* Another broker passes on whatever any behind it asks for, so it must read and write all. */
weir_guard weir_for_peers;
