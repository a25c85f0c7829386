/* One source or sink as it runs, and the table by which a protocol plugs in. */
#pragma once

#include "connect/clocks.h"
#include "connect/hub.h"
#include "syntax/shapes.h"

struct weir_hub {
    weir_hub_options options;
    struct weir_http *http;
    weir_network *network; /* NULL unless it is loaded. */
    struct event *network_turn;
    weir_dedupe echoes; /* Of raw messages that MQTT sinks have sent, by the steady clock. */
    weir_shapes shapes;
    weir_connectors all[WEIR_ROLE_COUNT];
    weir_table sinks_by_stream;
    bool is_loaded, has_orphans, is_winding_down;
    WEIR_VECTOR(struct weir_blockage) blockages;
    weir_buffer cut_off; /* The streams of the last outage that was logged. */
    bool has_source_changed;
    weir_time outage_logged_at;
};

/* An event, ready to go. */
typedef struct {
    weir_event event;
    weir_slice address; /* Its topic, URL or graph, followed by a NUL; or empty. */
    weir_slice body;
    bool replaces;          /* All that was sent to its address before. */
    uint64_t skipped_count; /* Of those between it and the one before. */
} weir_parcel;

typedef WEIR_VECTOR(weir_parcel) weir_parcels;

/* None of these may block. Those of the other role are NULL. */
typedef struct {
    size_t state_size; /* The connector's `state` starts as that many zeroes. */
    /* Drops whatever is under way, and calls nothing back. It may be NULL. */
    void (*stop)(weir_connector *connector);

    /* Connects, or polls once. See connect/source.h for what it is to call. */
    void (*start)(weir_connector *source);
    /* All that was applied is now on disk. It may be NULL. */
    void (*committed)(weir_connector *source);

    size_t batch_size;   /* Unless the sink says. */
    bool takes_deletes;  /* Even in a format that has no way to say so. */
    bool has_tombstones; /* The same, but for no other event that the format cannot carry. */
    /* Fills in the address and the body. An event that it fails for is a dead letter. */
    weir_status (*pack)(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error);
    /* It ends, at once or later, with one call of weir_sink_conclude. The parcels last until then.
     */
    void (*send)(weir_connector *sink, const weir_parcels *parcels);
} weir_driver;

extern const weir_driver weir_mqtt_source, weir_kafka_source, weir_trs_source, weir_ldn_source;
extern const weir_driver weir_mqtt_sink, weir_kafka_sink, weir_ldn_sink, weir_webhook_sink,
    weir_sparql_sink;
extern const weir_driver weir_peer;

struct weir_connector {
    weir_hub *hub;
    weir_connector_spec *spec;
    const weir_driver *driver;
    void *state;
    struct event *timer;
    struct weir_exchange *exchanges[2]; /* Its HTTP calls that are under way, by lane; or NULL. */
    weir_buffer inbox;                  /* See connect/discovery.h. */
    weir_error problem;                 /* Its status is WEIR_OK if there is none. */
    unsigned failure_streak;
    uint64_t failure_count;
    union {
        struct weir_inflow *inflow;
        struct weir_outlet *outlet;
    };
};

static inline weir_store *weir_connector_store(const weir_connector *connector)
{
    return connector->hub->options.store;
}

static inline weir_engine *weir_connector_engine(const weir_connector *connector)
{
    return connector->hub->options.store->engine;
}

static inline weir_time weir_connector_now(const weir_connector *connector)
{
    return connector->hub->options.clock();
}

/* Sets its one timer. */
void weir_connector_wait(weir_connector *connector, weir_time delay);

/* Notes and prints a problem, and gives how long to back off. */
weir_time weir_connector_complain(weir_connector *connector, const weir_error *problem);
void weir_connector_recover(weir_connector *connector);

/* Cancels its HTTP call, and stops its driver. */
void weir_connector_stop(weir_connector *connector);

/* Fails unless it may go there: to its own site if it is from the config, or where that allows. */
weir_status weir_connector_check_site(const weir_connector *connector, const weir_site *site,
                                      weir_error *error);

/* The start of the `via` of what came from its URL, under that topic if it has topics. */
weir_slice weir_connector_link(const weir_connector *connector, weir_arena *arena,
                               weir_slice topic);

/* What a raw stream's message is known by, when it comes back from the topic that it was sent to.
 */
weir_digest weir_connector_echo(const weir_connector *connector, weir_stream_id stream,
                                weir_slice topic, weir_slice bytes);

#define WEIR_ECHO_PATIENCE (30 * WEIR_SECOND)

/* Sets a memo in the ledger; an empty value removes it. */
void weir_hub_remember(weir_hub *hub, weir_slice name, weir_slice value);

/* The same for one of its own, by the last part of the name. */
weir_slice weir_connector_memo_name(const weir_connector *connector, weir_arena *arena,
                                    weir_slice part);
void weir_connector_remember(weir_connector *connector, weir_slice part, weir_slice value);
weir_slice weir_connector_recall(const weir_connector *connector, weir_slice part);
