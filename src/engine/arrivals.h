/* Events that another broker has taken in already. They keep their id, key, time and origin. */
#pragma once

#include "engine/engine.h"

/* Applies a WEIR_ENTRY_ARRIVAL. The receipt has it as accepted or as a duplicate. */
weir_status weir_arrive(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                        weir_receipt *receipt, weir_error *error);

/* Applies a WEIR_ENTRY_PASSING. */
weir_status weir_note_passing(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                              weir_error *error);

/* Two brokers that have one definition make the same result of a reflected event, with the same id.
 * This has the stream remember the one that `broker` made, and says if it has had another's. */
bool weir_is_made_twice(const weir_stream *stream, weir_time clock, uint64_t broker,
                        weir_event *event);

/* In a `via`, a definition of another broker's has this mark and that one's id before its name. */
void weir_put_elsewhere(weir_buffer *via, uint64_t broker);

/* That name; empty for any other word of a `via`. */
static inline weir_slice weir_name_elsewhere(weir_slice passed)
{
    enum { MARK_LENGTH = 17 };
    return passed.length > MARK_LENGTH && passed.data[0] == WEIR_ELSEWHERE
               ? weir_slice_after(passed, MARK_LENGTH)
               : (weir_slice){0};
}

/* Whether it began at that broker, or came here from there. */
bool weir_event_is_from(const weir_event *event, uint64_t broker, uint64_t own_broker);

/* Judges a past event by the knowledge as it now is. One that takes too much work counts as a
 * match. A delete has only its key to be judged by, unless the filter asks for a kind. */
bool weir_engine_lets_through(weir_engine *engine, weir_arena *arena, const weir_filter *filter,
                              const weir_event *event);
