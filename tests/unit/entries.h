/* Entries for a test to apply, made of text that must be good. */
#pragma once

#include "engine/reception.h"
#include "store/store.h"
#include "support.h"
#include "syntax/yaml.h"

/* The YAML is as in a config: a map of kinds, each with its definitions. */
static inline weir_entry entry_defining(weir_arena *arena, weir_prefixes *prefixes,
                                        const char *yaml)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_config = false}};
    weir_tree *top;
    weir_error error;
    if (weir_yaml_parse(arena, weir_slice_of(yaml), &top, &error) != WEIR_OK) {
        fail_msg("%s: %s", yaml, error.message);
    }
    WEIR_EACH_CHILD (map, top) {
        WEIR_EACH_CHILD (fields, map) {
            weir_definition *definition;
            if (weir_definition_compile(weir_kind_of_plural(map->name), fields, prefixes,
                                        &definition, &error) != WEIR_OK) {
                fail_msg("%s: %s", yaml, error.message);
            }
            WEIR_PUSH(&entry.define.definitions, definition);
        }
    }
    return entry;
}

/* As a broker's start would, and with no commit. */
static inline void start_with_config(weir_store *store, weir_prefixes *prefixes, const char *yaml,
                                     weir_limits limits, weir_time clock)
{
    weir_arena arena = {0};
    weir_error error;
    weir_entry start = {
        .kind = WEIR_ENTRY_START, .clock = clock, .start = {store->log.salt, limits, {0}}};
    weir_entry define = entry_defining(&arena, prefixes, yaml);
    define.define.is_config = true;
    assert_int_equal(weir_store_apply(store, &start, NULL, &error), WEIR_OK);
    assert_int_equal(weir_store_apply(store, &define, NULL, &error), WEIR_OK);
    weir_arena_free(&arena);
}

/* It is read as the stream says, and the engine may refuse it. */
static inline weir_status publish_text(weir_store *store, weir_slice stream, weir_slice text,
                                       weir_time clock, weir_error *error)
{
    weir_arena arena = {0};
    weir_shapes shapes = {0};
    weir_entry entry;
    const weir_reception reception = {.arena = &arena,
                                      .shapes = &shapes,
                                      .stream = weir_catalog_find(&store->engine->catalog, stream),
                                      .text = text};
    weir_status status = weir_receive(store->engine, &reception, &entry, error);
    if (status == WEIR_OK) {
        entry.kind = WEIR_ENTRY_PUBLISH;
        entry.clock = clock;
        entry.publish.stream = stream;
        status = weir_store_apply(store, &entry, NULL, error);
    }
    weir_shapes_free(&shapes);
    weir_arena_free(&arena);
    return status;
}
