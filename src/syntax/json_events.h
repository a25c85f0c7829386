/* Plain JSON as events. Each field becomes a property in the empty prefix's namespace, a nested
 * object a blank node, and an array several values. A number keeps its spelling: 9 is an
 * xsd:integer, 9.10 an xsd:decimal and 9e1 an xsd:double. */
#pragma once

#include "syntax/reading.h"

/* Appends an event for each object at the top of `text`, or in an array there. The events point
 * into `text`. */
weir_status weir_json_events_read(weir_reading *reading, weir_slice text, weir_position origin,
                                  weir_events *events);

/* The property that a field of this name becomes. */
weir_term weir_json_property(weir_arena *arena, weir_slice name);
