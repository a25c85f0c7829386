/* An event on its way between two brokers. */
#pragma once

#include "engine/engine.h"

/* Appends note:bytes event:bytes, for an event read from that stream. One that began here is first
 * set apart from other brokers' events: by its blank nodes, and by who heard it. */
void weir_envelope_put(weir_buffer *out, weir_arena *arena, const weir_engine *engine,
                       weir_stream_id stream, const weir_event *event);

/* The stored form trusts its bytes, and every writer trusts an event, so this checks all that a
 * reader would have. The event points into `arena` and `bytes`. */
weir_status weir_envelope_open(weir_arena *arena, weir_slice note, weir_slice bytes,
                               weir_event *event, weir_error *error);

/* Whether it can stand between angle brackets. */
bool weir_iri_is_sound(weir_slice iri);
