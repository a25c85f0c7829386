/* The open connections: how many there may be, how slow, and whose token still holds. */
#pragma once

#include "server/request.h"

enum { WEIR_IDLE_SECONDS_MAX = 60 };

/* Takes all the descriptors that the process may have, and gives how many can be connections. */
unsigned weir_callers_make_room(weir_server *server);

/* libmicrohttpd's callbacks for a connection's start and end, and for a request's first line. */
void weir_on_connection(void *server, struct MHD_Connection *connection, void **context,
                        enum MHD_ConnectionNotificationCode change);
void *weir_on_request_line(void *server, const char *target, struct MHD_Connection *connection);

/* Fills in the request's error if its connection is one too many. */
weir_status weir_caller_admit(weir_request *request);

/* The request's token has been found; all of the request has come; the reply has gone. */
void weir_caller_note_token(const weir_request *request);
void weir_caller_note_arrival(const weir_request *request);
void weir_caller_note_end(const weir_request *request);

/* At each tick: hangs up on those that are too slow. */
void weir_callers_hurry(weir_server *server);

/* After a reload: hangs up on those that are being served by a token that has changed. */
void weir_callers_review(weir_server *server);
