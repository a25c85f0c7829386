/* Cuts a message into whole events. */
#pragma once

#include "syntax/format.h"
#include "syntax/reading.h"

/* Appends the events of `text`, which starts on line `first_line` of what the user sent. Both
 * parts of `framing` must be known. The events point into the reading's arena and into `text`.
 * After a failure, what was appended is to be discarded. */
weir_status weir_message_read(weir_reading *reading, weir_framing framing, weir_slice text,
                              uint32_t first_line, weir_events *events);
