/* What can be told a subscription's author about it. */
#pragma once

#include "engine/catalog.h"

/* Sentences on what is probably a mistake, in the gazetteer's arena. */
weir_slices weir_subscription_warnings(weir_gazetteer *gazetteer, const weir_catalog *catalog,
                                       const weir_definition *definition);

/* The same for all those from the config, each after its name. */
weir_slices weir_config_warnings(weir_arena *arena, const weir_catalog *catalog);

/* Appends the member `warnings` to a JSON object, if there are any. */
void weir_put_warnings(weir_buffer *out, const weir_slices *warnings);

/* Fails for a name in its `area`, `action`, `object` or `containing` that is unknown or ambiguous.
 * This is for when it is made: later, it follows whatever the knowledge says. */
weir_status weir_check_target_names(weir_gazetteer *gazetteer, const weir_definition *definition,
                                    weir_error *error);
