/* What a server does differently as a node of a cluster. */
#pragma once

#include "server/request.h"

weir_status weir_join_cluster(weir_server *server, weir_error *error);

/* Before its handler runs. It refuses what a cluster cannot serve, and brings up to date what the
 * handler will read. */
weir_status weir_prepare_in_cluster(weir_request *request, weir_handler *handler);

/* Fails with WEIR_NOT_SERVED in a cluster. */
weir_status weir_refuse_in_cluster(weir_request *request, const char *what);

/* Sends off the events that have been published, unless the last load is still under way. Their
 * replies wait in `unsent`, and then in `sent`. */
void weir_send_to_cluster(weir_server *server);

/* Names, in a header of a query's reply, the reasoners whose facts it could not see. */
void weir_note_omissions(weir_request *request);

/* For server/shelf_feed.c: gets on with the feeds that are starting. */
void weir_feeds_stir(weir_server *server);
