/* The loaded layer of the knowledge base: the config's files, and all that is written to it later.
 */
#pragma once

#include "engine/engine.h"

/* These apply an entry of their kind. What the config has gained since the last start is added and
 * what it has lost is removed, so a change made over HTTP outlasts a restart. */
weir_status weir_load_from_config(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                                  weir_error *error);
void weir_load_change(weir_engine *engine, const weir_entry *entry, const weir_sink *sink);

/*     graphs, up to the end */
void weir_loaded_save(const weir_engine *engine, weir_buffer *out);
void weir_loaded_restore(weir_engine *engine, weir_decoder *in);
