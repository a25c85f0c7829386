/* Hands events to a second thread, in order and in batches, so that reading goes on meanwhile. */
#pragma once

#include "rdf/event.h"

typedef struct weir_relay weir_relay;
typedef void weir_relay_taker(void *context, weir_event *event);

/* NULL if no thread could be started. */
weir_relay *weir_relay_start(weir_relay_taker *take, void *context);

/* Where the next events are to be made. All that they point to must be there, or else last until
 * the next weir_relay_drain. */
weir_arena *weir_relay_arena(weir_relay *relay);

/* The events must be in that arena, which may then be another. It waits if it is far ahead. */
void weir_relay_add(weir_relay *relay, weir_events events);

/* Waits until all have been taken. The caller may then touch what the taker does, until it adds
 * more. What is in the arena stays. */
void weir_relay_drain(weir_relay *relay);

/* Drains it first. */
void weir_relay_stop(weir_relay *relay);
