#include "cli/serve.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/command.h"

static void print(weir_slice text)
{
    fprintf(stderr, "%.*s\n", (int)text.length, text.data);
}

/* A changed definition starts afresh, which an operator who did not mean that must hear of. */
static void warn_of_resets(const weir_catalog *catalog, const weir_definitions *definitions)
{
    weir_table wanted = {0};
    WEIR_EACH (definition, definitions) weir_table_add_named(&wanted, *definition);
    const weir_streams all = weir_catalog_list(catalog);
    WEIR_EACH (stream, &all) {
        const weir_definition *old = (*stream)->definition;
        if (!old) continue;
        const weir_definition *new = weir_table_find_named(&wanted, old->name);
        if (new ? weir_definition_equal(old, new) : !(*stream)->is_from_config) continue;
        fprintf(stderr, "weir: the config %s the %s `%s`%s\n", new ? "changes" : "no longer has",
                weir_kind_name(old->kind), old->name.data,
                !new                         ? ""
                : old->kind == WEIR_STREAM   ? "; its twins and remembered ids start afresh"
                : old->kind == WEIR_REASONER ? "; its windows start afresh"
                                             : "");
    }
    free(all.items);
    weir_table_free(&wanted);
}

static weir_status configure(weir_store *store, weir_config *config, weir_error *error)
{
    if (config->path) {
        warn_of_resets(&store->engine->catalog, &config->definitions);
    } else { /* Forgetting -c must not shorten the retention. */
        config->limits = store->engine->limits;
    }
    weir_config_entries entries =
        weir_config_take_entries(config, store->log.salt, weir_wall_clock());
    WEIR_EACH (entry, &entries) WEIR_TRY(weir_store_apply(store, entry, NULL, error));
    return weir_store_commit(store, error);
}

static weir_status serve_store(weir_store *store, weir_config *config,
                               const weir_listener *listener, weir_error *error)
{
    if (store->log.torn_bytes) {
        fprintf(stderr,
                "weir: cut %" PRIu64 " bytes of an unfinished write from the end of the log, and "
                "set them aside in a .torn file\n",
                store->log.torn_bytes);
    }
    WEIR_TRY(configure(store, config, error));
    const weir_server_options options = {store, &config->prefixes, config->name,
                                         config->auto_create};
    weir_server *server;
    WEIR_TRY(weir_server_start(&options, listener->socket, &server, error));
    fprintf(stderr, "listening on %s\n", listener->url);
    weir_server_run(server);
    return weir_store_snapshot(store, error);
}

int weir_serve(weir_config *config, const weir_listener *listener)
{
    weir_error error;
    weir_store *store = NULL;
    weir_store_options options = {.print = print};
    arc4random_buf(&options.new_broker, sizeof options.new_broker);
    weir_status status = weir_folder_open(config->data.data, &options.disk, &error);
    if (status == WEIR_OK) status = weir_store_open(&options, &store, &error);
    if (status == WEIR_OK) status = serve_store(store, config, listener, &error);
    weir_store_close(store);
    weir_folder_close(options.disk);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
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
    } else if (weir_listen(address ? weir_slice_of(address) : config.listen, &listener, &error) !=
               WEIR_OK) {
        status = weir_report(NULL, &error,
                             error.status == WEIR_BAD_INPUT ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILED);
    } else {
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
            {"listen", "HOST:PORT", "a loopback address (default 127.0.0.1:7480; port 0 picks one)",
             0, false},
            {0},
        },
    .run = serve,
};
