/* Changes to the catalog: checked as a whole first, and then applied. */
#pragma once

#include "engine/catalog.h"

typedef struct {
    weir_definitions definitions;
    /* Then they are all that the config file has. They may replace any others, and may read only
     * one another and `rejects`. */
    bool is_config;
    bool is_stored; /* They come from a snapshot, which has their state too. */
} weir_defining;

/* First adds the implied streams that a definition names and none defines. Sets `changes` unless
 * applying would do nothing. */
weir_status weir_define_check(const weir_catalog *catalog, weir_defining *defining, bool *changes,
                              weir_error *error);

/* Fails if the new ones among them would be too many. */
weir_status weir_define_check_room(const weir_catalog *catalog, const weir_definitions *definitions,
                                   const weir_limits *limits, weir_error *error);

/* Takes over those that it needs, leaving NULLs in their place. One that is unchanged keeps its
 * state. One that has left the config stops, unless a definition made over HTTP reads it: then it
 * stays, as if it had been made there too. With `has_past`, one with `since` starts to catch up. */
void weir_define_apply(weir_catalog *catalog, weir_defining *defining, bool has_past);

/* Whether the stream may be removed now. */
weir_status weir_remove_check(const weir_catalog *catalog, const weir_stream *stream,
                              weir_error *error);
