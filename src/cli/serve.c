#include "cli/serve.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/knowledge.h"
#include "connect/chore.h"
#include "server/heap.h"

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
                : (*stream)->monitor         ? "; its timers and open changes start afresh"
                                             : "");
    }
    free(all.items);
    weir_table_free(&wanted);
}

static weir_status configure(weir_store *store, weir_config *config, weir_error *error)
{
    /* Forgetting -c must not shorten the retention. */
    if (!config->path) config->limits = store->engine->limits;
    /* A place that has gone since must not keep the broker from starting. */
    weir_table unchanged = {.arena = &config->arena};
    WEIR_EACH (definition, &config->definitions) {
        weir_stream *old = weir_catalog_find(&store->engine->catalog, (*definition)->name);
        if (old && weir_definition_equal(old->definition, *definition)) {
            weir_table_add_named(&unchanged, old);
        }
    }
    const weir_time now = weir_wall_clock();
    weir_config_entries entries = weir_config_take_entries(config, store->log.salt, now);
    WEIR_EACH (entry, &entries) WEIR_TRY(weir_store_apply(store, entry, NULL, error));
    if (config->path) WEIR_TRY(weir_config_check_names(config, store->engine, &unchanged, error));
    const weir_context_documents saved = weir_contexts_list(&config->contexts, &config->arena);
    WEIR_EACH (document, &saved) {
        if (weir_contexts_find(&store->engine->contexts, document->url)) continue;
        WEIR_TRY(weir_store_apply(
            store,
            &(weir_entry){.kind = WEIR_ENTRY_CONTEXTS, .contexts = {.documents = {document, 1, 1}}},
            NULL, error));
    }
    return WEIR_OK;
}

static weir_status read_secrets(weir_config *config, weir_error *error)
{
    weir_access *access = &config->access;
    weir_slice text;
    if (access->certificate_file) {
        WEIR_TRY(weir_read_file(&config->arena, access->certificate_file, &text, error));
        access->certificate = weir_arena_copy(&config->arena, text).data;
        WEIR_TRY(weir_read_file(&config->arena, access->key_file, &text, error));
        access->key = weir_arena_copy(&config->arena, text).data;
    }
    return weir_access_unlock(access, &config->arena, error);
}

static weir_status serve_store(weir_store *store, weir_cluster *cluster, weir_config *config,
                               const weir_listener *listener, weir_error *error)
{
    if (store->log.torn_bytes) {
        fprintf(stderr,
                "weir: cut %" PRIu64 " bytes of an unfinished write from the end of the log, and "
                "set them aside in a .torn file\n",
                store->log.torn_bytes);
    }
    if (config->path) warn_of_resets(&store->engine->catalog, &config->definitions);
    WEIR_TRY(configure(store, config, error));
    weir_print_unused_axioms(&config->unused_axioms);
    const weir_server_options options = {store,           &config->prefixes,
                                         config->name,    config->auto_create,
                                         &config->access, config->path ? &config->connectors : NULL,
                                         cluster};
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
    if (status == WEIR_OK) status = weir_store_open(&options, &store, error);
    if (status == WEIR_OK) status = serve_store(store, NULL, config, listener, error);
    weir_store_close(store);
    weir_folder_close(options.disk);
    return status;
}

static weir_status step_alone(void *engine, weir_entry *entry, weir_receipt *receipt,
                              weir_error *error)
{
    return weir_engine_step(engine, entry, NULL, receipt, error);
}

/* Each of a config's entries holds for every node at once, so all are tried on a copy first. */
static weir_status rehearse(const weir_engine *engine, const char *path, weir_error *error)
{
    weir_engine *copy = weir_engine_create();
    weir_store *store =
        weir_store_front(&(weir_store_options){.apply = step_alone, .context = copy}, copy);
    weir_buffer state = {0};
    weir_config config;
    weir_engine_save(engine, &state);
    weir_status status = weir_config_load(&config, path, error);
    if (status == WEIR_OK) status = weir_engine_load(copy, weir_buffer_slice(&state), error);
    if (status == WEIR_OK) status = configure(store, &config, error);
    if (status != WEIR_OK) error->file = path;
    weir_store_close(store);
    weir_config_free(&config);
    weir_buffer_free(&state);
    return status;
}

static weir_status serve_cluster(weir_config *config, const weir_listener *listener,
                                 weir_error *error)
{
    weir_cluster *cluster;
    WEIR_TRY(weir_cluster_open(&config->cluster, &config->limits, &config->prefixes,
                               weir_wall_clock, &cluster, error));
    weir_store *store = weir_cluster_store(cluster);
    weir_status status = rehearse(store->engine, config->path, error);
    if (status == WEIR_OK) status = serve_store(store, cluster, config, listener, error);
    weir_cluster_close(cluster);
    return status;
}

int weir_serve(weir_config *config, const weir_listener *listener)
{
    weir_error error;
    weir_heap_prepare();
    if (read_secrets(config, &error) != WEIR_OK) return weir_report(NULL, &error, WEIR_EXIT_USAGE);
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
