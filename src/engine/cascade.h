/* One accepted event, and everything that follows from it.
 *
 * An event moves its stream's state, passes through the subscriptions that read that stream and
 * those that read them, and is put out once, with the list of all the streams it is on. Then the
 * reasoners on those streams take it, and each event that they derive goes the same way in turn.
 * It ends, because `from` has no cycles and each reasoner has a budget. */
#pragma once

#include "engine/engine.h"

/* `event` has been admitted to `stream`, and is used up. */
void weir_cascade(weir_engine *engine, const weir_sink *sink, weir_stream *stream,
                  weir_event *event);

/* Moves the state as a logged event did, and puts out nothing. */
weir_status weir_cascade_replay(weir_engine *engine, const weir_entry *entry, weir_error *error);
