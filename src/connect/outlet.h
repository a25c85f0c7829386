/* A sink's state, as connect/sink.c and connect/sink_upkeep.c share it. */
#pragma once

#include "connect/latest.h"
#include "connect/sink.h"
#include "store/backlog.h"

/* Dead letters that are sent again go before the stream's own events. */
enum { WEIR_RESENT_LANE, WEIR_OWN_LANE, WEIR_LANE_COUNT };

/* The memo `progress` is these, in order, as counts. */
typedef struct {
    uint64_t id; /* Drawn when it starts. It is even, and each lane's files are named after it. */
    uint64_t stream;
    uint64_t passed_count; /* The stream's events that came before the sink's first. */
    uint64_t after[WEIR_LANE_COUNT];
    uint64_t delivered_count, dead_count, skipped_count;
    uint64_t resent_until; /* How far `dead-letters` has been searched for its own. */
    uint64_t lost_count;   /* With spill files that have gone. */
} weir_progress_memo;

typedef struct weir_outlet {
    weir_progress_memo progress;
    bool is_unsaved;
    weir_backlog lanes[WEIR_LANE_COUNT];
    bool is_open;      /* The lanes have found their files. */
    bool has_reckoned; /* With those that they have not found. */
    weir_latest latest;

    weir_arena arena; /* The batch's. */
    weir_parcels parcels;
    size_t lane;
    bool is_sending;
    bool has_passed_over;     /* Its last turn read events that it did not send. */
    size_t batch_size;        /* It shrinks to find which event is at fault, and grows back. */
    weir_time next_attempt;   /* By the steady clock. */
    weir_time failing_since;  /* 0 if it has not failed since its last success, or its start. */
    weir_time hopeless_until; /* What began to wait by then has had its `retry`. */
} weir_outlet;

/* Fails if its lanes cannot be used yet. */
weir_status weir_sink_prepare(weir_connector *sink, weir_error *error);

/* The same, but the first time it also counts and tells of the events that are nowhere. */
weir_status weir_sink_reckon(weir_connector *sink, weir_error *error);

typedef struct weir_blockage {
    weir_stream_id stream;
    char sink[130];
} weir_blockage;
