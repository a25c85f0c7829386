/* A record, which is a JSON object or a row of CSV, as an event. Each field that no mapping uses
 * becomes a property in the empty prefix's namespace, a nested object a blank node, and an array
 * several values. A number keeps its spelling. */
#pragma once

#include "syntax/framing.h"
#include "syntax/reading.h"
#include "syntax/tree.h"

/* Appends the event. `bytes` is the record as it came, and `is_json` says that it is JSON. */
weir_status weir_record_read(weir_reading *reading, const weir_framing *framing, weir_tree *record,
                             weir_slice bytes, bool is_json, weir_events *events);
