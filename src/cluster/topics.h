/* Making the cluster's topics, and cutting their old records. These take a plain client. */
#pragma once

#include "cluster/courier.h"

/* Fills in the node's `topics`. */
void weir_topics_name(weir_member *node, weir_arena *arena);

/* These leave one that exists as it is, and fail if it has another number of partitions. */
weir_status weir_topics_make_own(weir_courier *client, const weir_limits *limits,
                                 weir_error *error);
weir_status weir_topics_make_inputs(weir_courier *client, const weir_definitions *definitions,
                                    weir_error *error);

/* Whether it has a topic. */
static inline bool weir_definition_has_input(const weir_definition *definition)
{
    return definition && definition->kind == WEIR_STREAM &&
           !weir_name_is_reserved(definition->name);
}

/* Deletes the records before each offset. */
weir_status weir_topics_trim(weir_courier *client, const rd_kafka_topic_partition_list_t *offsets,
                             weir_error *error);
