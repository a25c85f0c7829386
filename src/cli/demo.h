/* What a demo gives to `weir demo`, and what it may ask of it. */
#pragma once

#include "cli/client.h"

enum { WEIR_ROUNDS_PER_SECOND = 10, WEIR_DEMO_BROKERS_MAX = 3 };

typedef struct {
    weir_client client; /* Of the first broker, unless the demo has turned to another. */
    const char *url;    /* The first broker's. */
    const char *urls[WEIR_DEMO_BROKERS_MAX];
    int64_t seconds;        /* How long the demo runs. */
    weir_arena arena;       /* For one round. */
    weir_arena state_arena; /* For the whole demo. */
    weir_error error;       /* Every failure here is told in this. */
} weir_stage;

typedef struct {
    const char *name; /* Also its folder in examples/. */
    /* Says what is simulated, and returns the state for the other two, in `state_arena`. */
    void *(*start)(weir_stage *stage);
    weir_status (*play)(weir_stage *stage, void *state, int64_t round); /* Counted from 1. */
    weir_status (*sum_up)(weir_stage *stage, void *state);
    /* A broker for each. The first's config has 127.0.0.1:7480 for its address, the next's 7481,
     * and so on; the demo puts free ports in their place. */
    const char *configs[WEIR_DEMO_BROKERS_MAX];
} weir_demo;

extern const weir_demo weir_traffic_demo, weir_warehouse_demo, weir_coldchain_demo, weir_rfid_demo;

/* Makes `client` that broker's, counted from 0. */
void weir_stage_turn_to(weir_stage *stage, size_t broker);

/* Parses the answer, in `arena`. */
weir_status weir_stage_get(weir_stage *stage, const char *path, weir_tree **answer);

/* A reader's place in a stream. Start with only the first two set. */
typedef struct {
    const char *stream;
    const char *watcher; /* NULL reads everyone's notifications. */
    weir_buffer cursor;
    uint64_t count; /* Read so far. */
} weir_stage_feed;

/* Calls `show` for each event that has come since the last call. */
weir_status weir_stage_read(weir_stage *stage, weir_stage_feed *feed,
                            void (*show)(void *state, const weir_tree *event), void *state);

/* The stream's definition gives the format and the boundary. */
weir_status weir_stage_publish(weir_stage *stage, const char *stream, weir_slice lines);

/* The broker's own count of the events in a stream. */
weir_status weir_stage_count(weir_stage *stage, const char *stream, uint64_t *count);

/* Starts a line with the event's time of day. */
void weir_print_clock(const weir_tree *event);

/* What follows the last `separator`, or all. */
weir_slice weir_last_part(weir_slice text, char separator);
