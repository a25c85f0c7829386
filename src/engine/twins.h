/* What the knowledge base keeps of one stream: each twin's latest state and, if asked, every event.
 */
#pragma once

#include "base/codec.h"
#include "engine/definition.h"
#include "engine/lazy_graph.h"

/* Starts zeroed but for the first two fields. */
typedef struct {
    weir_lazy_graphs *graphs;
    weir_term graph_name;
    weir_table by_key;
    struct weir_past_event *oldest, *newest;
    size_t past_count;
} weir_twins;

void weir_twins_free(weir_twins *twins);

/* Whether the event is older than its twin's state. A delete never is: it is an order, and the
 * device's clock may be ahead of whoever gives it. */
bool weir_twins_is_late(const weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                        const weir_event *event);

/* Applies an update that has a key and is not late. If merging would leave over `triple_count_max`
 * triples, the state starts afresh from this event, and the result is false. */
bool weir_twins_update(weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                       const weir_event *event, uint64_t triple_count_max);

void weir_twins_delete(weir_twins *twins, weir_slice key);

/* False if there is no such twin. */
bool weir_twins_get(const weir_twins *twins, weir_slice key, weir_arena *arena, weir_graph *state);

/* Keeps an event's triples until weir_twins_forget passes its arrival. */
void weir_twins_keep(weir_twins *twins, const weir_graph *graph, weir_time arrival);
void weir_twins_forget(weir_twins *twins, weir_time arrived_before);

/*     count, then for each twin: key:bytes time:signed graph:bytes
 *     count, then for each kept event: arrival:signed graph:bytes */
void weir_twins_save(const weir_twins *twins, weir_buffer *out);
void weir_twins_load(weir_twins *twins, weir_decoder *in);
