/* Brings a broker into line with its config: at the start, and again on SIGHUP. */
#pragma once

#include "cli/config.h"

/* Reads the certificate and the tokens. */
weir_status weir_config_read_secrets(weir_config *config, weir_error *error);

/* They point into the config. */
weir_settings weir_config_settings(weir_config *config);

/* Applies all but the sources, sinks and peers, and commits nothing. */
weir_status weir_configure_at_start(weir_store *store, weir_config *config, weir_error *error);

typedef struct {
    weir_store *store;
    const weir_config *first; /* What only a restart can change stays as it is here. */
} weir_reloader;

/* The server's `reload`, with one of those. It says on standard error how it went. */
bool weir_reload(void *reloader, weir_server *server);
