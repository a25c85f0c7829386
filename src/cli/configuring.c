#include "cli/configuring.h"

#include <stdio.h>

#include "cli/command.h"
#include "cli/knowledge.h"
#include "inquiry/rehearsal.h"

weir_status weir_config_read_secrets(weir_config *config, weir_error *error)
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

weir_settings weir_config_settings(weir_config *config)
{
    return (weir_settings){.prefixes = &config->prefixes,
                           .name = config->name,
                           .auto_create = config->auto_create,
                           .access = &config->access};
}

/* ---- Applying */

/* A changed definition starts afresh, which an operator who did not mean that must hear of. It
 * gives the names that the config no longer has. */
static weir_slices warn_of_resets(const weir_catalog *catalog, weir_config *config)
{
    weir_slices dropped = {0};
    weir_table wanted = {0};
    WEIR_EACH (definition, &config->definitions) weir_table_add_named(&wanted, *definition);
    const weir_streams all = weir_catalog_list(catalog);
    WEIR_EACH (stream, &all) {
        const weir_definition *old = (*stream)->definition;
        if (!old) continue;
        const weir_definition *new = weir_table_find_named(&wanted, old->name);
        if (new ? weir_definition_equal(old, new) : !(*stream)->is_from_config) continue;
        if (!new) {
            WEIR_ARENA_PUSH(&config->arena, &dropped, weir_arena_copy(&config->arena, old->name));
        }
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
    return dropped;
}

static weir_status add_saved_contexts(weir_store *store, weir_config *config, weir_error *error)
{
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

/* It takes the config's definitions. A reload is no start, unless it has new limits to bring. */
static weir_status apply(weir_store *store, weir_config *config, bool is_reload, weir_error *error)
{
    const bool starts =
        !is_reload || memcmp(&config->limits, &store->engine->limits, sizeof config->limits) != 0;
    /* A place that has gone since must not keep the broker from starting. */
    weir_table unchanged = {.arena = &config->arena};
    WEIR_EACH (definition, &config->definitions) {
        weir_stream *old = weir_catalog_find(&store->engine->catalog, (*definition)->name);
        if (old && weir_definition_equal(old->definition, *definition)) {
            weir_table_add_named(&unchanged, old);
        }
    }
    weir_config_entries entries =
        weir_config_take_entries(config, store->log.salt, weir_wall_clock());
    if (is_reload) {
        WEIR_TRY(weir_store_apply(
            store, &(weir_entry){.kind = WEIR_ENTRY_PULSE, .clock = entries.items[0].clock}, NULL,
            error));
    }
    WEIR_EACH (entry, &entries) {
        if (entry->kind == WEIR_ENTRY_START && !starts) continue;
        WEIR_TRY(weir_store_apply(store, entry, NULL, error));
    }
    if (config->path) WEIR_TRY(weir_config_check_names(config, store->engine, &unchanged, error));
    return add_saved_contexts(store, config, error);
}

static weir_status apply_aloud(weir_store *store, weir_config *config, bool is_reload,
                               weir_error *error)
{
    const weir_slices dropped =
        config->path ? warn_of_resets(&store->engine->catalog, config) : (weir_slices){0};
    WEIR_TRY(apply(store, config, is_reload, error));
    WEIR_EACH (name, &dropped) {
        const weir_stream *kept = weir_catalog_find(&store->engine->catalog, *name);
        if (!kept || !kept->definition) continue;
        fprintf(stderr, "weir: `%s` stays as it was, since another definition uses it\n",
                name->data);
    }
    return WEIR_OK;
}

/* ---- Trying first */

static weir_status step_alone(void *engine, weir_entry *entry, weir_receipt *receipt,
                              weir_error *error)
{
    return weir_engine_step(engine, entry, NULL, receipt, error);
}

/* Applies the config to a copy of the definitions and the knowledge. `server` may be NULL. The
 * copy gets the definitions that know their places in the file, and the config keeps copies. */
static weir_status rehearse(weir_store *store, weir_server *server, weir_config *config,
                            weir_error *error)
{
    weir_definitions copies = {0};
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < config->definitions.count && status == WEIR_OK; i++) {
        weir_definition *copy;
        status = weir_definition_copy(config->definitions.items[i], &copy, error);
        if (status == WEIR_OK) WEIR_PUSH(&copies, copy);
    }
    weir_rehearsal rehearsal = {0};
    if (status == WEIR_OK) {
        status = weir_rehearsal_start(&rehearsal, &(weir_inquiry){.store = store, .error = error},
                                      &(weir_proposal){.uses_present_knowledge = true}, false);
    }
    if (status == WEIR_OK) {
        weir_engine *engine = rehearsal.engine;
        weir_store *copy =
            weir_store_front(&(weir_store_options){.apply = step_alone, .context = engine}, engine);
        rehearsal.engine = NULL;
        status = apply(copy, config, false, error);
        if (status == WEIR_OK && server) {
            const weir_settings settings = weir_config_settings(config);
            status =
                weir_server_check(server, &settings, &config->connectors, &engine->catalog, error);
        }
        weir_store_close(copy);
    }
    weir_rehearsal_free(&rehearsal);
    weir_definitions_free(&config->definitions);
    config->definitions = copies;
    if (status != WEIR_OK && error->position.line) error->file = config->path;
    return status;
}

weir_status weir_configure_at_start(weir_store *store, weir_config *config, weir_error *error)
{
    /* Forgetting -c must not shorten the retention. */
    if (!config->path) config->limits = store->engine->limits;
    /* In a cluster each entry holds for every node at once, and cannot be taken back. */
    if (config->cluster.kafka) WEIR_TRY(rehearse(store, NULL, config, error));
    if (apply_aloud(store, config, false, error) != WEIR_OK) {
        if (error->position.line) error->file = config->path;
        return error->status;
    }
    weir_print_unused_axioms(&config->unused_axioms);
    return WEIR_OK;
}

/* ---- Reloading */

typedef struct {
    weir_settings settings;
    weir_config config;
    bool may_have_spread; /* To a cluster, which takes nothing back. */
} edition;

static void release(weir_settings *settings)
{
    weir_config_free(&((edition *)settings)->config);
    free(settings);
}

static weir_slice spelling_of(weir_arena *arena, const weir_config *config, const char *name)
{
    const weir_tree *field = weir_tree_get(config->top, name);
    weir_buffer text = {.arena = arena};
    if (field) weir_put_tree(&text, field);
    return weir_buffer_slice(&text);
}

static weir_status check_reloadable(const weir_reloader *self, bool has_tokens, weir_config *config,
                                    weir_error *error)
{
    const weir_config *first = self->first;
    /* A cluster's partitions use the prefixes on another thread. */
    const char *const fixed[] = {"name", "listen", "data", "cluster",
                                 first->cluster.kafka ? "prefixes" : NULL};
    const char *changed = !config->access.certificate != !first->access.certificate ? "tls" : NULL;
    for (size_t i = 0; i < WEIR_COUNT(fixed) && fixed[i]; i++) {
        if (!weir_slice_equal(spelling_of(&config->arena, first, fixed[i]),
                              spelling_of(&config->arena, config, fixed[i]))) {
            changed = fixed[i];
        }
    }
    /* Reading has taken these two out of the tree. */
    if (!weir_slice_equal(first->cluster.name, config->cluster.name) ||
        first->cluster.partition_count != config->cluster.partition_count) {
        changed = "cluster";
    }
    if (changed) {
        const weir_tree *field = weir_tree_get(config->top, changed);
        return weir_fail_at(error, field ? field->name_position : WEIR_NOWHERE, WEIR_BAD_INPUT,
                            "this change of `%s` needs a restart", changed);
    }
    /* Either is more likely a file that was written in part than what is meant. */
    if (!config->top->first) return weir_fail(error, WEIR_BAD_INPUT, "the config is empty");
    if (!has_tokens || config->access.tokens.count) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "`access` must keep some tokens; to have none needs a restart");
}

static weir_status reload(const weir_reloader *self, weir_server *server, edition *next,
                          weir_error *error)
{
    weir_config *config = &next->config;
    WEIR_TRY(weir_config_load(config, self->first->path, error));
    WEIR_TRY(weir_config_read_secrets(config, error));
    WEIR_TRY(check_reloadable(self, weir_server_has_tokens(server), config, error));
    WEIR_TRY(weir_store_check(self->store, error));
    WEIR_TRY(rehearse(self->store, server, config, error));
    next->may_have_spread = config->cluster.kafka != NULL;
    WEIR_TRY(apply_aloud(self->store, config, true, error));
    weir_buffer_free(&config->knowledge);
    next->settings = weir_config_settings(config);
    next->settings.release = release;
    return weir_server_adopt(server, &next->settings, &config->connectors, error);
}

bool weir_reload(void *reloader, weir_server *server)
{
    const weir_reloader *self = reloader;
    const char *path = self->first->path;
    if (!path) {
        fputs("weir: there is no config to reload; start with -c\n", stderr);
        return false;
    }
    edition *next = WEIR_NEW(edition);
    weir_error error;
    if (reload(self, server, next, &error) == WEIR_OK) {
        weir_print_unused_axioms(&next->config.unused_axioms);
        fprintf(stderr, "weir: reloaded %s\n", path);
        return true;
    }
    weir_store_roll_back(self->store);
    weir_report(path, &error, WEIR_EXIT_USAGE);
    fprintf(stderr, "weir: did not reload %s, %s\n", path,
            next->may_have_spread ? "though the cluster may have a part of it; send SIGHUP again"
                                  : "and goes on as before");
    release(&next->settings);
    return false;
}
