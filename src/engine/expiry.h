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

/* Whether to log a WEIR_ENTRY_PULSE, so long after the last. A crash makes all the time since the
 * last entry count as downtime, so this bounds how much it can add to a wait. */
static inline bool weir_pulse_is_due(const weir_catalog *catalog, weir_time since,
                                     weir_time downtime)
{
    const weir_monitors *monitors = &catalog->monitors;
    return (downtime && weir_minds_silence(catalog)) ||
           since >= (monitors->silence_count && monitors->timers.count ? WEIR_SECOND : WEIR_MINUTE);
}
