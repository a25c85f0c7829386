#include "cli/serve.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/configuring.h"
#include "connect/chore.h"
#include "server/heap.h"

static void print(weir_slice text)
{
    fprintf(stderr, "%.*s\n", (int)text.length, text.data);
}

static void warn_of_tear(const weir_log *log)
{
    if (!log->torn.size) return;
    const bool is_kept = log->torn.copy.text[0];
    fprintf(stderr,
            "weir: cut %" PRIu64 " bytes of an unfinished write from the end of %s/%s%s%s\n",
            log->torn.size, log->disk->path, log->torn.segment.text,
            is_kept ? ", and set them aside in " : "", log->torn.copy.text);
}

static weir_status serve_store(weir_store *store, weir_cluster *cluster, weir_config *config,
                               const weir_listener *listener, weir_error *error)
{
    warn_of_tear(&store->log);
    WEIR_TRY(weir_configure_at_start(store, config, error));
    weir_settings settings = weir_config_settings(config);
    const weir_server_options options = {.store = store,
                                         .settings = &settings,
                                         .connectors = config->path ? &config->connectors : NULL,
                                         .cluster = cluster,
                                         .reload = weir_reload,
                                         .context = &(weir_reloader){store, config}};
    weir_server *server;
    if (weir_server_start(&options, listener->socket, &server, error) != WEIR_OK) {
        if (error->position.line) error->file = config->path;
        return error->status;
    }
    if (!listener->is_loopback && !config->access.certificate) {
        fputs("weir: warning: tokens and events cross the network in the clear; give the config "
              "`tls`\n",
              stderr);
    }
    fprintf(stderr, "listening on %s\n", listener->url);
    WEIR_TRY(weir_server_run(server, error));
    return weir_store_snapshot(store, error);
}

static weir_status serve_folder(weir_config *config, const weir_listener *listener,
                                weir_error *error)
{
    weir_store *store = NULL;
    weir_store_options options = {.print = print};
    arc4random_buf(&options.new_broker, sizeof options.new_broker);
    weir_status status = weir_folder_open(config->data.data, &options.disk, error);
    if (status == WEIR_OK) status = weir_check_usable(options.disk, error);
    if (status == WEIR_OK) status = weir_store_open(&options, &store, error);
    if (status == WEIR_OK) status = serve_store(store, NULL, config, listener, error);
    weir_store_close(store);
    weir_folder_close(options.disk);
    return status;
}

static weir_status serve_cluster(weir_config *config, const weir_listener *listener,
                                 weir_error *error)
{
    weir_cluster *cluster;
    WEIR_TRY(weir_cluster_open(&config->cluster, &config->limits, &config->prefixes,
                               weir_wall_clock, &cluster, error));
    const weir_status status =
        serve_store(weir_cluster_store(cluster), cluster, config, listener, error);
    weir_cluster_close(cluster);
    return status;
}

int weir_serve(weir_config *config, const weir_listener *listener)
{
    weir_error error;
    weir_heap_prepare();
    signal(SIGHUP, SIG_IGN); /* Until there is a server to reload. */
    if (weir_config_read_secrets(config, &error) != WEIR_OK)
        return weir_report(NULL, &error, WEIR_EXIT_USAGE);
    const weir_status status =
        (config->cluster.kafka ? serve_cluster : serve_folder)(config, listener, &error);
    const int failure = status == WEIR_BAD_INPUT ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILED;
    const int exit_status = status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, failure);
    if (!weir_chores_settle()) _exit(exit_status);
    return exit_status;
}

static int serve(weir_arguments *arguments)
{
    const char *path = weir_flag_value(arguments, "config");
    const char *data = weir_flag_value(arguments, "data");
    const char *address = weir_flag_value(arguments, "listen");
    weir_config config;
    weir_error error;
    weir_listener listener;
    int status;
    if (weir_config_load(&config, path, &error) != WEIR_OK) {
        status = weir_report(path, &error, WEIR_EXIT_USAGE);
    } else if (weir_listen(address ? weir_slice_of(address) : config.listen, &config.access,
                           &listener, &error) != WEIR_OK) {
        status = weir_report(NULL, &error,
                             error.status == WEIR_BAD_INPUT ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILED);
    } else {
        if (data && config.cluster.kafka) {
            fputs("weir: warning: a cluster's node keeps no --data\n", stderr);
        }
        if (data) config.data = weir_slice_of(data);
        status = weir_serve(&config, &listener);
    }
    weir_config_free(&config);
    return status;
}

const weir_command weir_serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run the broker",
    .example = "weir serve -c weir.yaml",
    .flags =
        (const weir_flag[]){
            {"config", "FILE", "the config (without one, publishing makes a stream)", 'c', false},
            {"data", "DIR", "where the log is kept (default ./weir-data)", 0, false},
            {"listen", "HOST:PORT", "where to serve (default 127.0.0.1:7480; port 0 picks one)", 0,
             false},
            {0},
        },
    .run = serve,
};
