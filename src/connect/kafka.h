/* What every use of Kafka shares: how to reach it, and how a record is a message. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "connect/source.h"

#define WEIR_KAFKA_ID "weir-id" /* The header that has an event's id. */

/* Whether Kafka allows it for a topic's name. */
bool weir_kafka_topic_is_valid(weir_slice topic);

/* `settings` are names and values, up to a NULL. One whose value is NULL is left out. */
weir_status weir_kafka_set(rd_kafka_conf_t *conf, const char *const *settings, weir_error *error);

/* The same, after the brokers and the credentials. */
weir_status weir_kafka_configure(const weir_connector_spec *spec, const char *const *settings,
                                 rd_kafka_conf_t *conf, weir_error *error);

/* Empty unless it is there, and is text. */
weir_slice weir_kafka_header(const rd_kafka_message_t *message, const char *name);

/* It points into the record. */
weir_arrival weir_kafka_arrival(const rd_kafka_message_t *message);
