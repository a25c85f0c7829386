/* Runs the broker. */
#pragma once

#include "cli/config.h"
#include "server/server.h"

/* Serves on the listener until SIGINT or SIGTERM, and returns the exit status. */
int weir_serve(weir_config *config, const weir_listener *listener);
