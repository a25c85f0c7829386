/* The config file, with the files that it names read in. */
#pragma once

#include "store/store.h"

/* It must not move. Every slice is followed by a NUL. */
typedef struct {
    weir_arena arena;
    const char *path; /* NULL if there is no file, and all is at its default. */
    weir_slice name, listen, data;

    weir_limits limits;
    bool auto_create;
    weir_prefixes prefixes;
    weir_definitions definitions;
    weir_buffer knowledge; /* See weir_encode_graph. Empty if there is none. */
} weir_config;

/* `path` may be NULL. An error's position is in that file, unless the error names another.
 * Whatever it returns, the config must be freed, but only after the error has been reported. */
weir_status weir_config_load(weir_config *config, const char *path, weir_error *error);
void weir_config_free(weir_config *config);

/* The entries that start an engine and bring it into line with the config, in order. They take the
 * definitions with them. Without a file, there is only the start. */
typedef struct {
    weir_entry items[3];
    size_t count;
} weir_config_entries;

weir_config_entries weir_config_take_entries(weir_config *config, uint64_t broker, weir_time clock);

/* A new engine that has been through those entries. The caller destroys it, whatever is returned.
 */
weir_status weir_config_start_engine(weir_config *config, weir_engine **engine, weir_error *error);

/* The published stream with that name, or the only one if `name` is NULL. */
weir_status weir_config_pick_stream(const weir_engine *engine, const char *name,
                                    weir_stream **stream, weir_error *error);
