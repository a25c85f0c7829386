/* Ends the twins that have been silent for their stream's `expire`, each with a delete event. So
 * too the keys that are followed among the results of a reasoner with `key`, which no other delete
 * ends. */
#pragma once

#include "engine/engine.h"

/* Ends those that are due by `clock`, up to a bound; `has_backlog` then says that there are more.
 */
void weir_expire_twins(weir_engine *engine, const weir_sink *sink, weir_time clock);

/* Whether anything waits out a silence, and so needs to be told of downtime. */
static inline bool weir_minds_silence(const weir_catalog *catalog)
{
    return catalog->monitors.silence_count || catalog->expiring.count;
}
