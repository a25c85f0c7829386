/* The broker's HTTP face, on one event loop. */
#pragma once

#include "cluster/cluster.h"
#include "connect/clocks.h"
#include "server/settings.h"
#include "store/store.h"

typedef struct weir_server weir_server;

typedef struct {
    weir_store *store;
    weir_settings *settings;
    /* The config's, which it takes; NULL if there is no config. */
    weir_connector_specs *connectors;
    weir_cluster *cluster; /* NULL unless the store is that of one of its nodes. */
    /* Called on SIGHUP, with everything committed. False if it has changed nothing. */
    bool (*reload)(void *context, weir_server *server);
    void *context;
} weir_server_options;

/* A socket that listens on HOST:PORT, and its URL with the port that it got. */
typedef struct {
    int socket;
    char url[80];
    bool is_loopback;
} weir_listener;

/* These fail with WEIR_BAD_INPUT for an address that is malformed, or that is not a loopback one
 * when there are no tokens. */
weir_status weir_listen_check(weir_slice address, const weir_access *access, weir_error *error);
weir_status weir_listen(weir_slice address, const weir_access *access, weir_listener *listener,
                        weir_error *error);

/* Takes over the socket, starts the sources and sinks, and commits all that has been applied. What
 * the options point at must outlive the server. */
weir_status weir_server_start(const weir_server_options *options, int socket, weir_server **server,
                              weir_error *error);

/* Serves until SIGINT or SIGTERM. Then it answers what it has taken in, and frees itself. It fails
 * if it is a node that has had to stop. */
weir_status weir_server_run(weir_server *server, weir_error *error);

/* For `reload`. The first changes nothing, and goes by the catalog as it is to be. The second takes
 * the connectors, commits, and only if all that succeeds holds the settings. */
weir_status weir_server_check(weir_server *server, const weir_settings *settings,
                              const weir_connector_specs *connectors, const weir_catalog *catalog,
                              weir_error *error);
weir_status weir_server_adopt(weir_server *server, weir_settings *settings,
                              weir_connector_specs *connectors, weir_error *error);

/* By the settings that it has now. */
bool weir_server_has_tokens(const weir_server *server);
