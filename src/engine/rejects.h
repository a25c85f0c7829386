/* The events of the stream `rejects`. Each is plain JSON with a `reason`. */
#pragma once

#include "engine/entry.h"

/* For input that could not be read: a WEIR_ENTRY_REJECT. */
weir_event weir_reject_input(weir_arena *arena, const weir_entry *entry);

/* For an accepted event that a definition could not see through. `rule` may be NULL. */
weir_event weir_reject_work(weir_arena *arena, const weir_stream *stream, const weir_event *cause,
                            const weir_rule *rule, const char *reason);

/* Whether the event is a reject, or follows from one. A failure on such an event is counted but
 * not reported, or reports could feed themselves for ever. */
bool weir_follows_from_reject(const weir_event *event);

/* For a WEIR_ENTRY_DEAD_LETTER: the event itself, with notes that name the sink and the reason. */
weir_event weir_dead_letter(weir_arena *arena, const weir_entry *entry);
bool weir_follows_from_dead_letter(const weir_event *event);

/* Undoes that, if the letter is that sink's. */
bool weir_dead_letter_open(weir_arena *arena, weir_slice sink, weir_event *letter);
