/* Subscriptions with `early`, which may fire on the parts of an event that have come so far.
 *
 * A channel remembers which of them have fired for which root, so that each fires once. */
#pragma once

#include "engine/batch.h"

/* Judges the events that the last message has added to and left open. */
void weir_judge_early(const weir_batch *batch, weir_channel *channel);

weir_status weir_replay_firing(weir_engine *engine, const weir_entry *entry, weir_error *error);
