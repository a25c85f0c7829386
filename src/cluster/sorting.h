/* Admits a message's events, and finds the partition of each. */
#pragma once

#include "cluster/courier.h"
#include "engine/engine.h"

typedef WEIR_VECTOR(weir_letter) weir_letters;

/* For a WEIR_ENTRY_PUBLISH to a stream that exists. Each letter has only a partition, and an errand
 * for its value; they are in `arena`. It changes nothing in the engine but its counters. */
weir_status weir_sort_message(weir_engine *engine, weir_entry *entry, weir_arena *arena,
                              weir_letters *errands, weir_receipt *receipt, weir_error *error);
