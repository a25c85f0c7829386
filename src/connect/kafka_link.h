/* A librdkafka client, whose callbacks run on the event loop. */
#pragma once

#include "connect/kafka.h"

typedef struct weir_kafka_link weir_kafka_link;

/* Any of them may close the link. Those that a role has no use for are NULL. */
typedef struct {
    /* A few times a second. */
    void (*tick)(weir_connector *connector);
    /* It is only fit to be closed. */
    void (*lost)(weir_connector *connector, const weir_error *error);
    void (*delivered)(weir_connector *sink, const rd_kafka_message_t *report);
    void (*message)(weir_connector *source, const rd_kafka_message_t *message);
    void (*assigned)(weir_connector *source, const rd_kafka_topic_partition_list_t *partitions);
    void (*committed)(weir_connector *source, const rd_kafka_topic_partition_list_t *offsets);
    /* A position was no longer in its partition, and librdkafka has chosen another. */
    void (*reset)(weir_connector *source, const char *text);
} weir_kafka_handlers;

/* A consumer for a source, and else a producer. `settings` are names and values, up to a NULL. */
weir_status weir_kafka_open(weir_connector *connector, const weir_kafka_handlers *handlers,
                            const char *const *settings, weir_kafka_link **link, weir_error *error);

/* No handler is called after this. `link` may be NULL. */
void weir_kafka_close(weir_kafka_link *link);

rd_kafka_t *weir_kafka_client(const weir_kafka_link *link);

/* Nothing is taken from it while it is held. */
void weir_kafka_hold(weir_kafka_link *link, bool is_held);
