/* The parts of events that have waited too long for the rest. */
#pragma once

#include "engine/engine.h"

/* `sink` is NULL in a replay. */
void weir_expire_parts(weir_engine *engine, const weir_sink *sink, weir_time now);

/* No part could arrive while the broker was down, so that time does not count. */
void weir_restart_parts(weir_engine *engine);
