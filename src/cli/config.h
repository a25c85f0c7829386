/* The config file, with the files that it names read in. */
#pragma once

#include "knowledge/unused_axioms.h"
#include "server/server.h"

#define WEIR_DEFAULT_DATA "weir-data"

/* It must not move. Every slice is followed by a NUL. */
typedef struct {
    weir_arena arena;
    const char *path;     /* NULL if there is no file, and all is at its default. */
    const weir_tree *top; /* Likewise. */
    weir_slice name, listen, data;
    weir_limits limits;
    const weir_tree *limit_fields; /* May be NULL. */
    bool auto_create;
    weir_prefixes prefixes;
    weir_definitions definitions;
    weir_connector_specs connectors;
    weir_cluster_spec cluster;
    weir_access access;
    weir_contexts contexts;           /* Its own, and those that the user has saved. */
    weir_buffer knowledge;            /* See weir_encode_graph. Empty if there is none. */
    weir_unused_axioms unused_axioms; /* In that. */
} weir_config;

/* `path` may be NULL. An error's position is in that file, unless the error names another.
 * Whatever it returns, the config must be freed, but only after the error has been reported. */
weir_status weir_config_load(weir_config *config, const char *path, weir_error *error);
void weir_config_free(weir_config *config);

/* The same, but for the text that `edit` makes of the file's. It may be NULL. */
typedef struct {
    weir_slice (*apply)(const void *context, weir_arena *arena, weir_slice text);
    const void *context;
} weir_config_edit;

weir_status weir_config_load_edited(weir_config *config, const char *path,
                                    const weir_config_edit *edit, weir_error *error);

/* The entries that start an engine and bring it into line with the config, in order. They take the
 * definitions with them. Without a file, there is only the start. */
typedef struct {
    weir_entry items[4];
    size_t count;
} weir_config_entries;

weir_config_entries weir_config_take_entries(weir_config *config, uint64_t broker, weir_time clock);

/* A new engine that has been through those entries. The caller destroys it, whatever is returned.
 */
weir_status weir_config_start_engine(weir_config *config, weir_engine **engine, weir_error *error);

/* Fails for a place that one of its subscriptions names and the engine does not know. `exempt`
 * holds names of subscriptions, and may be NULL. */
weir_status weir_config_check_names(const weir_config *config, const weir_engine *engine,
                                    const weir_table *exempt, weir_error *error);

/* Prints the warnings about each subscription. */
void weir_config_print_warnings(const weir_engine *engine);

/* The published stream with that name. If `name` is NULL, the only one that weir does not feed. */
weir_status weir_config_pick_stream(const weir_engine *engine, const char *name,
                                    weir_stream **stream, weir_error *error);
