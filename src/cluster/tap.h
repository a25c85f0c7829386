/* Reading partitions from chosen offsets, outside any consumer group. */
#pragma once

#include <event2/event.h>

#include "cluster/courier.h"

/* Starts zeroed. */
typedef struct {
    rd_kafka_topic_t *topic; /* NULL while it is shut. */
    int32_t partition;
    int64_t position; /* All before it has been read. */
} weir_tap;

/* Its records, and a note each time that it reaches the end, go to `queue`. */
void weir_tap_open(weir_tap *tap, weir_courier *reader, weir_slice topic, uint32_t partition,
                   int64_t offset, rd_kafka_queue_t *queue);
void weir_tap_shut(weir_tap *tap);

/* Moves it past one of its messages, and says if that is a record. Fails with WEIR_GONE if its
 * position is no longer in the partition. librdkafka mends other faults, or else reading stalls. */
weir_status weir_tap_pass(weir_tap *tap, const rd_kafka_message_t *message, bool *is_record,
                          weir_error *error);

/* The offset of the oldest record that Kafka was last heard to have. */
int64_t weir_tap_oldest(const weir_tap *tap, const weir_courier *reader);

typedef struct {
    weir_courier *reader;
    rd_kafka_queue_t *queue;
    weir_tap *taps; /* All that the queue has: one, or else one for each partition. */
    size_t count;
    weir_status (*take)(void *context, const rd_kafka_message_t *record, weir_error *error);
    void *context;
} weir_drain;

/* Takes a bounded part of what has come. False in `is_empty` if it has left some. */
weir_status weir_drain_some(const weir_drain *drain, bool *is_empty, weir_error *error);

/* Takes records until its one tap is at `end`. Fails if none comes for `patience`. */
weir_status weir_drain_to(const weir_drain *drain, int64_t end, weir_time patience,
                          weir_error *error);

/* Calls back on the loop when a queue that was empty gets a message. */
typedef struct {
    rd_kafka_queue_t *queue;
    int signal;
    struct event *ready;
    bool (*serve)(void *context); /* False if it has left some. */
    void *context;
} weir_bell;

/* Fill in `queue`, `serve` and `context` first. It must not move, and the queue must outlast it. */
void weir_bell_hang(weir_bell *bell, struct event_base *loop);
void weir_bell_remove(weir_bell *bell);
