/* Requests that may read much of the log. Each is answered by a copy of the process, which sees the
 * engine stand still at one commit while publishing goes on, and can be stopped at any moment. */
#pragma once

#include "inquiry/inquiry.h"
#include "server/request.h"

/* It runs in the copy, so nothing that it does to the request or the engine lasts. */
typedef weir_status weir_inquirer(weir_request *request, const weir_inquiry *inquiry);

/* A handler that returns this has its reply made later. With `is_timed`, `limits.query_time` holds.
 */
weir_status weir_fork_submit(weir_request *request, weir_inquirer *answer, bool is_timed);

/* Starts those that wait, as far as there is room. Everything must be committed. */
void weir_forks_start(weir_server *server);

/* Fails them all, for a server that is stopping. */
void weir_forks_abandon(weir_server *server);
