/* Work that an engine leaves to the one whose share it is. See engine/share.h.
 *
 *     errand       kind:count stream:count generation:count, then by kind
 *     1 admitted   lacks:count event      It is to enter a plain stream, unless it is a repeat.
 *     2 derived    notes:bytes event      It was made elsewhere, and a monitor follows its key.
 *     3 reasoning  home:bytes event       Some of its groups are here.
 *     4 move       see engine/tiling.h
 *     5 sightings  see engine/tiling.h
 *
 * Those from one engine to another must arrive in order, each once, and only when the receiver has
 * all the definitions that the sender had. The first two come out as events; the rest are logged.
 */
#pragma once

#include "engine/flow.h"

typedef enum {
    WEIR_ERRAND_ADMITTED = 1,
    WEIR_ERRAND_DERIVED,
    WEIR_ERRAND_REASONING,
    WEIR_ERRAND_MOVE,
    WEIR_ERRAND_SIGHTINGS,
} weir_errand_kind;

void weir_errand_begin(weir_buffer *out, weir_errand_kind kind, const weir_stream *stream);

/* The whole errand for an event that weir_admit has passed. */
void weir_errand_admit(weir_buffer *out, const weir_stream *stream, const weir_event *event);

/* The stream of such an errand; 0 for any other. */
weir_stream_id weir_errand_admits_to(weir_slice errand);

/* Whether it carries an event, whose order among those of other keys may matter. */
bool weir_errand_needs_order(weir_slice errand);

/* Does nothing in a replay. */
void weir_flow_hand(const weir_flow *flow, uint32_t share, const weir_buffer *errand);

/* If the event belongs to another engine, these hand it over and return true. So does the first for
 * any that has come from under another key, which must take its turn among the others' errands. */
bool weir_flow_hand_admitted(weir_flow *flow, const weir_stream *home, const weir_event *event,
                             weir_slice former_key);
bool weir_flow_hand_derived(weir_flow *flow, const weir_stream *home, const weir_event *event);

/* Whether an engine leaves all the reasoner's work to errands, for the same reason. */
static inline bool weir_reasoning_is_handed(const weir_engine *engine,
                                            const weir_reasoning_spec *spec)
{
    return engine->share.count && (spec->by || spec->has_one_group);
}

/* Hands the event once to each engine that has yet to give it to one of these groups. */
void weir_flow_hand_to_groups(weir_flow *flow, const weir_stream *reasoner, weir_slice home,
                              const weir_event *event, const weir_slices *groups);

/* Applies a WEIR_ENTRY_ERRAND. `sink` is NULL in a replay. Fails with WEIR_DAMAGED for one that
 * cannot be read. */
weir_status weir_run_errand(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                            weir_error *error);
