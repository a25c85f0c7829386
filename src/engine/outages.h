/* The time for which a stream was cut off from one of its sources, which is not silence. */
#pragma once

#include "engine/entry.h"

/* Applies a WEIR_ENTRY_OUTAGE to its streams, and to those that they feed and monitors judge. */
void weir_outage_apply(weir_catalog *catalog, weir_arena *arena, const weir_entry *entry);

/* Whether its timers are to wait for what a source has yet to bring. */
bool weir_panel_is_cut_off(const weir_catalog *catalog, const weir_panel *panel);

/* That of all its sources. It only grows. */
weir_time weir_panel_outage(const weir_panel *panel);
