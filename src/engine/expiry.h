/* Ends the twins that have been silent for their stream's `expire`, each with a delete event. */
#pragma once

#include "engine/engine.h"

/* Ends those that are due by `clock`, up to a bound; `has_backlog` then says that there are more.
 */
void weir_expire_twins(weir_engine *engine, const weir_sink *sink, weir_time clock);
