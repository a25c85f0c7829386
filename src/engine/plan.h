/* How a subscription is run, and what its names stand for. */
#pragma once

#include "engine/catalog.h"

/* Appends the members of its plan. Only with `tells_all` do they quote the knowledge, and names
 * from every stream's events. */
void weir_put_plan(weir_buffer *out, weir_arena *arena, const weir_catalog *catalog,
                   const weir_stream *subscription, bool tells_all);
