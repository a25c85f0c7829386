/* Changes to the catalog: checked as a whole first, and then applied. */
#pragma once

#include "engine/catalog.h"

/* With `is_config`, the definitions are all that the config file has. They may replace any others,
 * and may read only one another and `rejects`. Sets `changes` unless applying would do nothing. */
weir_status weir_define_check(const weir_catalog *catalog, const weir_definitions *definitions,
                              bool is_config, bool *changes, weir_error *error);

/* Takes over those that it needs, leaving NULLs in their place. One that is unchanged keeps its
 * state. One that has left the config stops, unless a definition made over HTTP reads it: then it
 * stays, as if it had been made there too. */
void weir_define_apply(weir_catalog *catalog, weir_definitions *definitions, bool is_config);

/* Whether the stream may be removed now. */
weir_status weir_remove_check(const weir_catalog *catalog, const weir_stream *stream,
                              weir_error *error);
