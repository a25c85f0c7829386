/* Sets off the monitors' reviews: for events, for deadlines, and for changes of the knowledge. */
#pragma once

#include "engine/engine.h"

/* Whether any key waits to be reviewed. */
bool weir_monitors_are_unsettled(weir_engine *engine);

/* Reviews the keys that wait for it. What that leads to is followed for a few rounds, and the rest
 * is reported, so monitors that undo each other's work cannot hold the engine. */
void weir_monitors_settle(weir_engine *engine, const weir_sink *sink);

/* The same, and then fires the timers that are due before `clock`, in order. With `is_final`, also
 * those that are due just then: no event is to come that could be in time. */
void weir_monitors_advance(weir_engine *engine, const weir_sink *sink, weir_time clock,
                           bool is_final);

/* Applies a WEIR_ENTRY_STANDING. */
weir_status weir_replay_standing(weir_engine *engine, const weir_entry *entry, weir_error *error);

/* The store's listener; `context` is a weir_catalog. */
void weir_monitors_hear(void *context, weir_layer layer, const weir_quad *quad, bool is_added);

/* Prompts the keys of the panels that are stale, and those where a fence has come or gone. */
void weir_monitors_gather(weir_catalog *catalog);
