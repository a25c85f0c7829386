/* What the files of the cascade share: the events that wait their turn, and the ways to add one. */
#pragma once

#include "engine/cascade.h"

typedef struct {
    weir_event event;
    weir_stream *home;
    weir_stream *sender; /* The subscription whose `to` this is; else NULL. */
    bool is_shaped;      /* Its JSON has not been through any mapping. */
} weir_waiting_event;

/* Starts zeroed but for the first three fields. */
typedef struct {
    weir_engine *engine;
    weir_arena *arena;
    const weir_sink *sink; /* NULL in a replay. */
    WEIR_VECTOR(weir_waiting_event) waiting;
    weir_streams fed_queries; /* Those that have taken the event at hand. */
    bool
        has_mismatched; /* A subscription has met a value of the wrong type in the event at hand. */
    uint64_t sent_count; /* Events that subscriptions have made or sent on. */
} weir_flow;

/* A stream that an event is on, and how it got there. */
typedef struct {
    weir_stream *stream;
    size_t parent;    /* The one before, but for the first. */
    weir_slice notes; /* See weir_event. */
} weir_passage;

typedef WEIR_VECTOR(weir_passage) weir_passages;

/* ---- cascade.c */

weir_flow weir_flow_begin(weir_engine *engine, const weir_sink *sink);

/* Delivers all that waits, and all that follows. */
void weir_flow_finish(weir_flow *flow);

/* The same. With `has_leader`, they are part of the last cascade. */
void weir_flow_drain(weir_flow *flow, bool has_leader);

void weir_flow_queue(weir_flow *flow, weir_stream *home, const weir_event *event);

/* Counters tell of this process's work, which a replay is not. */
static inline void weir_flow_count(const weir_flow *flow, weir_stream *stream, weir_counter counter,
                                   uint64_t amount)
{
    if (flow->sink) weir_stream_count(stream, counter, amount);
}

/* Tells `rejects` that a definition could not see an event through. */
__attribute__((format(printf, 4, 5))) void weir_flow_report(weir_flow *flow, weir_stream *stream,
                                                            const weir_event *cause,
                                                            const char *format, ...);

/* The same, but that it is not counted as an overrun. */
void weir_flow_tell(weir_flow *flow, weir_stream *stream, const weir_event *cause,
                    const char *reason);

/* ---- updating.c */

/* Whether the twins have the event's key, or room for it. If not, that is reported. */
bool weir_flow_has_room_for_key(weir_flow *flow, weir_stream *stream, const weir_twins *twins,
                                const weir_event *event);

/* Applies an event of a plain stream to its twin, and gives the event its location. */
void weir_flow_update_twin(weir_flow *flow, weir_stream *stream, weir_event *event);

/* ---- locating.c */

/* Sets the location of an event of a plain stream, from the state that it leaves its twin in. */
void weir_flow_locate(weir_flow *flow, weir_stream *stream, const weir_twin_state *state,
                      weir_event *event);

/* ---- monitoring.c */

/* Fires the key's timers that are up by the time of an event which the stream is about to take. */
void weir_flow_run_timers(weir_flow *flow, const weir_stream *stream, const weir_event *event);
void weir_flow_monitor(weir_flow *flow, const weir_passages *route, const weir_event *event);

/* For an event that the panel's twins have just taken. */
void weir_flow_review(weir_flow *flow, weir_panel *panel, weir_stream *home,
                      const weir_event *event);

/* `event` is a reasoner's result; or has no triples, and says that it has taken in one of that key.
 */
void weir_flow_gather(weir_flow *flow, weir_stream *reasoner, const weir_event *event);
void weir_flow_refresh_for_monitors(const weir_flow *flow);

/* ---- routing.c */

weir_sample weir_flow_sample(const weir_flow *flow, const weir_event *event);

/* Whether the event has passed the reader or its inverse, which is then counted. */
bool weir_flow_would_loop(const weir_flow *flow, weir_stream *reader, const weir_event *event);

/* Whether a definition is to see the event: once, and not if it comes from there. */
bool weir_flow_offers(const weir_flow *flow, weir_stream *reader, const weir_event *event);

/* Its own stream, and then the subscriptions that pass it on as it is. */
weir_passages weir_flow_route(weir_flow *flow, weir_stream *home, const weir_event *event);

/* Judges an event that is on no route by one subscription, which gets a copy. False if it does not
 * match. */
bool weir_flow_judge_apart(weir_flow *flow, weir_stream *subscription, const weir_event *event);

/* ---- offering.c */

/* Adds to the route the outboxes of the brokers whose subscriptions the event meets. */
void weir_flow_offer(weir_flow *flow, weir_sample *sample, weir_passages *route);

/* ---- translation.c */

/* An event that a definition makes of another, as yet with no content. `via` is the cause's, with
 * what it has passed since. */
weir_event weir_flow_derive(weir_flow *flow, const weir_stream *maker, const weir_stream *home,
                            const weir_event *cause, weir_slice via);

/* Queues what a subscription's `construct` or `shape` makes of a match. */
void weir_flow_translate(weir_flow *flow, weir_stream *subscription, weir_event model,
                         const weir_rows *rows, weir_budget *budget);

/* Reads JSON that weir has made or kept, into an event's content. */
weir_status weir_flow_read_json(weir_flow *flow, weir_slice json, const weir_mapping *mapping,
                                weir_event *event, weir_error *error);

/* As much of a derived event's cause as a report needs. */
weir_event weir_cause_of(const weir_event *made);

/* Counts one more derived event, and reports if that is too many. Subscriptions that feed one
 * another can multiply an event, even though each sees it once. */
bool weir_flow_has_room(weir_flow *flow, weir_stream *subscription, const weir_event *made);

/* ---- forwarding.c */

/* Queues a copy for a subscription's `to`, which is admitted when its turn comes. */
void weir_flow_send(weir_flow *flow, weir_stream *subscription, const weir_event *event,
                    weir_event copy);
bool weir_flow_admit(weir_flow *flow, weir_waiting_event *waiting);

/* Fails if its id was that of other content. */
weir_status weir_flow_check_repeat(const weir_flow *flow, const weir_stream *home,
                                   const weir_event *event, bool *is_repeat, weir_error *error);

/* ---- reasoning.c, windowing.c */

void weir_flow_reason(weir_flow *self, weir_stream *stream, const weir_stream *home,
                      const weir_event *event);

/* For an event that another engine has handed over. `home` names its stream. */
void weir_flow_reason_here(weir_flow *self, weir_stream *stream, weir_slice home,
                           const weir_event *event);
void weir_flow_window(weir_flow *flow, weir_stream *subscription, const weir_passages *route,
                      const weir_event *event);

/* Closes the time windows that are due, also by an event that is `coming`; that may be
 * WEIR_TIME_MIN. */
void weir_flow_close_windows(weir_flow *flow, weir_stream *subscription, weir_time coming);
