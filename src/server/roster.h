/* The twins of a subscription, which keeps none: for each key, its last event there that the log
 * still has, unless that ended it. A roster is made from the log when it is first asked for. */
#pragma once

#include "server/request.h"

typedef struct weir_roster weir_roster;

/* Brings the stream's up to date. A long log takes several calls, which fail with WEIR_IO_FAILED.
 */
weir_status weir_roster_open(weir_request *request, const weir_stream *stream,
                             weir_roster **roster);

/* As weir_twins_next. */
weir_slice weir_roster_next(const weir_roster *roster, size_t *cursor);

/* Leaves `event` NULL if the key is not there. It lasts until the log is next read. */
weir_status weir_roster_read(weir_request *request, const weir_roster *roster, weir_slice key,
                             const weir_event **event);

void weir_rosters_drop(weir_server *server, weir_time unused_since);
