/* What is kept of one stream: each twin's latest state and, if asked, every event. */
#pragma once

#include "base/codec.h"
#include "base/list.h"
#include "engine/definition.h"
#include "engine/lazy_graph.h"
#include "rdf/event.h"

/* Starts zeroed but for the first two fields. Without `graphs`, the knowledge base sees none of it.
 */
typedef struct {
    weir_lazy_graphs *graphs;
    weir_term graph_name;
    weir_table by_key;
    weir_list by_silence; /* The longest first. */
    struct weir_past_event *oldest, *newest;
    size_t past_count;
} weir_twins;

/* The engine's clock, and how much of it has passed with the broker or a source down. */
typedef struct {
    weir_time clock, downtime;
} weir_instant;

typedef struct {
    weir_time time;    /* The greatest of its events'. */
    weir_time arrival; /* The clock at that event. */
    weir_instant heard;
} weir_twin_times;

/* Leaves it empty, and fit for use. */
void weir_twins_free(weir_twins *twins);

/* Whether it is merged into its twin's state, or else takes its place. */
bool weir_event_merges(const weir_stream_spec *spec, const weir_event *event);

/* Whether the event is older than its twin's state. A delete or a write never is: it is an order,
 * and the device's clock may be ahead of whoever gives it. */
bool weir_twins_is_late(const weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                        const weir_event *event);

typedef struct {
    weir_graph graph; /* With the notes of engine/merge.h, if it is merged. */
    bool is_merged;
} weir_twin_state;

/* What an update that has a key and is not late would make of its twin. */
weir_twin_state weir_twins_state_after(const weir_twins *twins, const weir_stream_spec *spec,
                                       weir_arena *arena, const weir_event *event);

/* Without those notes. */
weir_graph weir_twin_triples(weir_arena *arena, const weir_graph *noted);

/* A twin keeps its location if the event is WEIR_MISLOCATED. */
void weir_twins_set(weir_twins *twins, weir_arena *arena, const weir_event *event,
                    const weir_twin_state *state, weir_instant now);

/* For a reasoner's results: the state is all those of one cascade, of which `event` is one more. If
 * it has no triples it only marks the cascade, and the twin has not been heard. */
void weir_twins_gather(weir_twins *twins, const weir_event *event, uint64_t cascade,
                       weir_instant now);

void weir_twins_delete(weir_twins *twins, weir_slice key);

/* The key of the twin that has been silent longest; empty if there is none. */
weir_slice weir_twins_quietest(const weir_twins *twins);

/* The keys of up to `count` twins, from the one that was heard last. They last until those end. */
weir_slices weir_twins_latest(const weir_twins *twins, weir_arena *arena, size_t count);

/* Counts a twin as heard. */
void weir_twins_renew(weir_twins *twins, weir_slice key, weir_instant now);

/* For replicas of another engine's twins, which have only their triples. The first appends those as
 * weir_encode_graph would, and is false if there is no such twin. */
bool weir_twins_export(const weir_twins *twins, weir_slice key, weir_buffer *out);
void weir_twins_import(weir_twins *twins, weir_slice key, weir_slice triples);

/* NULL if there is no such twin. */
const weir_twin_times *weir_twins_times(const weir_twins *twins, weir_slice key);

/* False if there is no such twin. */
bool weir_twins_get(const weir_twins *twins, weir_slice key, weir_arena *arena, weir_graph *state);

/* A twin as one event: its last, but with the whole state for content. That is also given as plain
 * JSON, if all of it came so. */
typedef struct {
    weir_event event;
    weir_terms roots; /* Several, or none, for a reasoner's results. */
    weir_twin_times times;
} weir_portrait;

/* It is all in `arena`. False if there is no such twin. */
bool weir_twins_portray(const weir_twins *twins, weir_slice key, weir_arena *arena,
                        weir_portrait *portrait);

/* Gives each twin's key in turn, then an empty one. `*cursor` starts at 0. */
weir_slice weir_twins_next(const weir_twins *twins, size_t *cursor);

/* Its frame lasts until the twin changes. */
weir_location weir_twins_location(const weir_twins *twins, weir_slice key);

/* Keeps an event's triples until weir_twins_forget passes its arrival. */
void weir_twins_keep(weir_twins *twins, const weir_graph *graph, weir_time arrival);
void weir_twins_forget(weir_twins *twins, weir_time arrived_before);

/*     count, then for each twin, the quietest first: key:bytes time:signed graph:bytes
 *     count, then for each kept event: arrival:signed graph:bytes */
void weir_twins_save(const weir_twins *twins, weir_buffer *out);
void weir_twins_load(weir_twins *twins, weir_decoder *in, weir_time clock);

/* The rest, which is loaded after that.
 *
 *     up to the end, for each twin:
 *         key:bytes arrival:signed heard:signed downtime:signed last:bytes
 *     last   location id:bytes source:bytes via:bytes json:bytes twin:term root:term [read] */
void weir_twins_save_details(const weir_twins *twins, weir_buffer *out);
void weir_twins_load_details(weir_twins *twins, weir_decoder *in);
