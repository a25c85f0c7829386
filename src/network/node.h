/* What the files of the network share. */
#pragma once

#include "network/frames.h"
#include "network/network.h"

struct weir_link {
    weir_network *network;
    void (*wake)(void *context);
    void *context;
    const weir_slices *reflected;
    uint64_t broker; /* At the other end; 0 until it has said hello. */
    weir_buffer queue;
    /* As the frame `reflect` has them: those for the other end to pull, and those for this one. */
    weir_buffer offered, wanted;
    weir_error problem; /* Its status is WEIR_OK if there is none. */
};

/* What this broker pulls from another: its outbox for us, or a stream that is reflected. */
typedef struct {
    uint64_t key;           /* 0 for the outbox. */
    weir_buffer reflection; /* Its stream and its narrowing, as a pull has them. */
    uint64_t cursor, waiting_count;
    uint64_t confirmed_digest; /* Of the interests, when the other last answered. */
    bool is_confirmed, is_wanted;
    bool is_held; /* The other has confirmed some interests, and not been told to drop them. */
    weir_time ask_at;
    weir_error problem;
} weir_feed;

/* A pull of another broker's that waits for its answer. */
typedef struct {
    uint64_t key, after, digest;
    bool wants_answer;
    weir_buffer stream;
    weir_definitions narrowings; /* An event must meet one, if there are any. */
} weir_pull;

typedef struct weir_wish weir_wish;

typedef struct {
    uint64_t id;
    /* From its last advert. */
    uint64_t edition;
    weir_arena arena;
    weir_slice advert, name;
    WEIR_VECTOR(uint64_t) neighbours;
    weir_slices streams; /* In order, with their traits. */
    bool has_more_streams;

    weir_link *way; /* NULL while it cannot be reached. */
    unsigned hops;
    weir_time reached_at;

    WEIR_VECTOR(weir_feed) feeds;
    WEIR_VECTOR(weir_pull) orders;
    WEIR_VECTOR(weir_wish *) wishes; /* In the network's `plan`. */
    uint64_t digest;                 /* Of those that no other covers. */
    uint64_t figures[WEIR_BROKER_FIGURE_COUNT];
} weir_remote;

typedef WEIR_VECTOR(weir_remote *) weir_remotes;

struct weir_network {
    weir_network_options options;
    weir_engine *engine;
    weir_time started;
    WEIR_VECTOR(weir_link *) links;
    weir_remotes remotes; /* In order of id. */
    weir_buffer advert;   /* Its own. */
    uint64_t edition;
    weir_time outdone_at; /* When it last answered an advert in its own name. */
    bool may_advertise;   /* If what it would say has changed. */
    bool must_advertise, must_route, must_plan, must_list_feeds;
    /* The catalog's and the knowledge's, as they were when it last looked. */
    uint64_t advertised_version, planned_version, planned_knowledge;
    weir_time advertise_after, plan_after, prune_after;
    weir_arena plan;
    weir_table sites; /* See network/sites.h. */
    weir_arena sites_arena;
    uint64_t frames_sent, frames_relayed, frames_dropped;
};

static inline weir_time weir_network_now(const weir_network *network)
{
    return network->options.clock();
}

/* ---- links.c */

/* It is dropped, and counted, if it may be and too much waits. */
void weir_link_send(weir_link *link, weir_frame_kind kind, weir_slice content, bool may_drop);

/* Works out what it reflects from the definitions, and tells the other end if that has changed. */
void weir_link_reflect(weir_link *link);

/* ---- topology.c */

/* NULL if it has not been heard of. */
weir_remote *weir_remote_find(const weir_network *network, uint64_t id);
bool weir_remote_has_stream(const weir_remote *remote, weir_slice name);

/* Whether some other broker's stream of that name has that trait. */
bool weir_remotes_have_trait(const weir_network *network, weir_slice stream, const char *trait);

void weir_remote_free(weir_remote *remote);

/* One's IRI, or else the one that stands for its id. */
weir_slice weir_broker_name(weir_arena *arena, weir_slice name, uint64_t id);

void weir_topology_greet(weir_link *link);
bool weir_topology_take_advert(weir_link *link, weir_slice content);
void weir_topology_advertise(weir_network *network);

/* Finds the ways again, if an advert or a link has changed. */
void weir_topology_route(weir_network *network);

/* Forgets brokers that have long been out of reach, with their interests. */
void weir_topology_prune(weir_network *network);

/* Does nothing while there is no way. */
void weir_remote_send(weir_network *network, const weir_remote *remote, weir_frame_kind kind,
                      weir_slice content);

/* ---- pulling.c. Each that takes a frame gives false if it is malformed. */

void weir_feeds_list(weir_network *network);
void weir_feeds_ask(weir_network *network, weir_remote *remote);
bool weir_take_events(weir_network *network, weir_remote *remote, weir_decoder *in);
bool weir_take_held(weir_network *network, weir_remote *remote, weir_decoder *in);
bool weir_take_problem(weir_network *network, weir_remote *remote, weir_decoder *in);

/* NULL if there is none. */
weir_feed *weir_feed_find(const weir_remote *remote, uint64_t key);

/* ---- serving.c */

void weir_orders_serve(weir_network *network, weir_remote *remote);
void weir_orders_drop(weir_remote *remote);
bool weir_take_pull(weir_network *network, weir_remote *remote, weir_decoder *in);
bool weir_take_interests(weir_network *network, weir_remote *remote, weir_decoder *in);

/* Takes out all that a broker has here. */
void weir_interests_evict(weir_network *network, const weir_subscriber *subscriber);
