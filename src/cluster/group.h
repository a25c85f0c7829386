/* A node's place in the consumer group, which shares out the partitions.
 *
 * The group subscribes to the exchange alone. Whoever has a partition of that has the same one of
 * every other topic, and reads them all by taps. */
#pragma once

#include "cluster/courier.h"

/* Starts zeroed, and must not move. */
typedef struct {
    weir_courier client;
    bool has[WEIR_PARTITIONS_MAX];
    /* Of that assignment; NULL while there is none. Kafka takes offsets only with the latest. */
    rd_kafka_consumer_group_metadata_t *generation;
    uint64_t assignment_count;
} weir_group;

weir_status weir_group_join(weir_group *group, const weir_member *node, weir_error *error);

/* The assignment changes only within this. */
void weir_group_poll(weir_group *group, int milliseconds);

/* With `says_so`, the others take over at once. */
void weir_group_leave(weir_group *group, bool says_so);

/* Waits until no transaction is open that may yet commit for these partitions, or for all. Gives
 * the least generation that their snapshots have. */
weir_status weir_group_settle(weir_group *group, bool wants_all, weir_time patience,
                              uint64_t *generation, weir_error *error);
