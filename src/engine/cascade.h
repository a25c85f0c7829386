/* One accepted event, and everything that follows from it.
 *
 * An event moves its stream's state, passes through the subscriptions that read that stream and
 * those that read them, and is put out once, with the list of all the streams it is on. Then the
 * reasoners and windows on those streams take it. Each event that any of them makes goes the same
 * way in turn. It ends, because no event passes a definition twice, and each has a budget. */
#pragma once

#include "engine/engine.h"

/* Closes the windows that the event is past, so that their queries do not see its twin as it will
 * be. Tells the reasoners to expect it. */
void weir_cascade_prepare(weir_engine *engine, const weir_sink *sink, const weir_stream *stream,
                          const weir_event *event);

/* `event` has been admitted to `stream`, and is used up. */
void weir_cascade(weir_engine *engine, const weir_sink *sink, weir_stream *stream,
                  weir_event *event);

/* Moves the state as a logged event did, and puts out nothing. */
weir_status weir_cascade_replay(weir_engine *engine, const weir_entry *entry, weir_error *error);

/* Closes the windows whose time has come without an event. */
void weir_close_windows(weir_engine *engine, const weir_sink *sink, weir_time clock);
weir_status weir_replay_closing(weir_engine *engine, const weir_entry *entry, weir_error *error);

/* Applies a WEIR_ENTRY_REVISIT or a WEIR_ENTRY_PROGRESS. */
weir_status weir_revisit(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                         weir_error *error);

/* Applies a WEIR_ENTRY_REPEAT. */
weir_status weir_repeat(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                        weir_error *error);
