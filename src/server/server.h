/* The broker's HTTP face, on one event loop. */
#pragma once

#include "store/store.h"

typedef struct {
    weir_store *store;
    weir_prefixes *prefixes; /* For definitions, and to shorten what is written. */
    weir_slice name;         /* The broker's IRI; may be empty. */
    bool auto_create;
} weir_server_options;

typedef struct weir_server weir_server;

/* A socket that listens on HOST:PORT, and its URL with the port that it got. Fails with
 * WEIR_BAD_INPUT for an address that is malformed or is not a loopback one. */
typedef struct {
    int socket;
    char url[80];
} weir_listener;

weir_status weir_listen_check(weir_slice address, weir_error *error);
weir_status weir_listen(weir_slice address, weir_listener *listener, weir_error *error);

/* Takes over the socket. What the options point at must outlive the server. */
weir_status weir_server_start(const weir_server_options *options, int socket, weir_server **server,
                              weir_error *error);

/* Serves until SIGINT or SIGTERM. Then it answers what it has taken in, and frees itself. */
void weir_server_run(weir_server *server);

weir_time weir_wall_clock(void);
