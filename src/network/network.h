/* This broker among others, in any graph and with no centre. It has no sockets: its links are
 * queues of frames, which someone else carries.
 *
 * Three layers, each of which trusts the one below with little:
 *
 *   - A link keeps its frames in order until it breaks. Then both ends start afresh.
 *   - Each broker floods an advert of its neighbours, so all know a shortest way to each. Brokers
 * on the way pass frames on and keep nothing.
 *   - Whoever wants events pulls them from a cursor, which it commits with them. So a frame may be
 *     lost or come twice, and the way may change at any time. The pull is made again whenever an
 *     advert changes, as one does with every link that breaks.
 *
 * The frames are in network/frames.h. */
#pragma once

#include "store/store.h"

typedef struct weir_network weir_network;
typedef struct weir_link weir_link;

/* What these point at must outlive the network, and so must the store's engine. */
typedef struct {
    weir_store *store;
    bool may_create; /* A stream that a neighbour reflects. */
    weir_time (*clock)(void);
    /* Applies input now, unless there is no room for it, and has it committed soon. */
    weir_status (*apply)(void *context, weir_entry *entry, weir_receipt *receipt,
                         weir_error *error);
    void *context;
} weir_network_options;

weir_network *weir_network_create(const weir_network_options *options);

/* Every link must have been closed. */
void weir_network_destroy(weir_network *network);

/* Changes the option `may_create`. */
void weir_network_allow_creating(weir_network *network, bool may_create);

/* Does what is due. Call it after each commit, after anything was done to a link, and several times
 * a second. It needs everything committed. */
void weir_network_turn(weir_network *network);

/* False if a turn would do nothing at all. */
bool weir_network_is_alone(const weir_network *network);

/* ---- Links */

/* `wake` is told that there are frames to take, and may not call back. `reflected` names streams
 * and subscriptions, and must outlive the link; it is NULL at the end that did not dial. */
weir_link *weir_link_open(weir_network *network, const weir_slices *reflected,
                          void (*wake)(void *context), void *context);
void weir_link_close(weir_link *link);

/* Whole frames. After a failure the link is only fit to be closed. */
weir_status weir_link_receive(weir_link *link, weir_slice frames, weir_error *error);

/* What is moved at once is a few megabytes, but for one event that is larger. */
enum { WEIR_LINK_BODY_MAX = 1 << 30 };

/* Moves some whole frames to `out`, if any wait. */
void weir_link_take(weir_link *link, weir_buffer *out);
bool weir_link_has_frames(const weir_link *link);

/* Whether the other end has said who it is. */
bool weir_link_is_up(const weir_link *link);

/* Why a stream is not reflected over it; NULL if all are. */
const char *weir_link_problem(const weir_link *link);

/* ---- Figures */

typedef enum {
    WEIR_SUBSCRIPTIONS_SENT,
    WEIR_SUBSCRIPTIONS_HELD,
    WEIR_EVENTS_SENT,
    WEIR_EVENTS_RECEIVED,
    WEIR_EVENTS_REPEATED,
    WEIR_EVENTS_WAITING,
    WEIR_GAPS,
    WEIR_BROKER_FIGURE_COUNT
} weir_broker_figure;

typedef struct {
    weir_slice name; /* Its IRI, or one that is made of its id. */
    unsigned hops;   /* 0 while it cannot be reached. */
    uint64_t figures[WEIR_BROKER_FIGURE_COUNT];
    const char *problem; /* NULL if there is none. */
} weir_broker_report;

typedef struct {
    WEIR_VECTOR(weir_broker_report) brokers; /* In order of name. */
    uint64_t frames_sent, frames_relayed, frames_dropped;
} weir_network_report;

weir_network_report weir_network_describe(const weir_network *network, weir_arena *arena);

/* Appends the members of a plan that say where a subscription with `scope: network` has gone. */
void weir_put_forwarding(weir_buffer *out, weir_network *network, const weir_stream *subscription);
