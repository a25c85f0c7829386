#include "cluster/group.h"

#include <stdio.h>
#include <unistd.h>

static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *partitions, void *context)
{
    weir_group *group = ((weir_courier *)context)->context;
    if (group->generation) rd_kafka_consumer_group_metadata_destroy(group->generation);
    group->generation = NULL;
    if (code != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        rd_kafka_assign(handle, NULL);
        return;
    }
    memset(group->has, 0, sizeof group->has);
    for (int i = 0; i < partitions->cnt; i++) {
        const uint32_t index = (uint32_t)partitions->elems[i].partition;
        if (index < group->client.node->spec->partition_count) group->has[index] = true;
    }
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    rd_kafka_assign(handle, none);
    rd_kafka_topic_partition_list_destroy(none);
    group->generation = rd_kafka_consumer_group_metadata(handle);
    group->assignment_count++;
}

static void prepare(rd_kafka_conf_t *conf)
{
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
}

weir_status weir_group_join(weir_group *group, const weir_member *node, weir_error *error)
{
    char timeout[24];
    snprintf(timeout, sizeof timeout, "%d", weir_milliseconds(node->spec->kafka->timeout));
    const char *const settings[] = {"group.id",
                                    node->spec->name.data,
                                    "session.timeout.ms",
                                    timeout,
                                    "heartbeat.interval.ms",
                                    "500",
                                    "max.poll.interval.ms",
                                    "1800000",
                                    "partition.assignment.strategy",
                                    "range",
                                    "enable.auto.commit",
                                    "false",
                                    "isolation.level",
                                    "read_committed",
                                    NULL};
    WEIR_TRY(weir_courier_open(&group->client, node, RD_KAFKA_CONSUMER, settings, prepare, error));
    group->client.context = group;
    rd_kafka_poll_set_consumer(group->client.handle);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, node->topics[WEIR_EXCHANGE_TOPIC].data,
                                      RD_KAFKA_PARTITION_UA);
    const rd_kafka_resp_err_t code = rd_kafka_subscribe(group->client.handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return code ? weir_courier_fail(&group->client, error, "join the group", rd_kafka_err2str(code))
                : WEIR_OK;
}

void weir_group_poll(weir_group *group, int milliseconds)
{
    rd_kafka_message_t *fault = rd_kafka_consumer_poll(group->client.handle, milliseconds);
    if (!fault) return;
    snprintf(group->client.fault, sizeof group->client.fault, "%s", rd_kafka_message_errstr(fault));
    rd_kafka_message_destroy(fault);
}

void weir_group_leave(weir_group *group, bool says_so)
{
    if (says_so && group->client.handle) rd_kafka_consumer_close(group->client.handle);
    weir_courier_close(&group->client);
    if (group->generation) rd_kafka_consumer_group_metadata_destroy(group->generation);
    group->generation = NULL;
}

weir_status weir_group_settle(weir_group *group, bool wants_all, weir_time patience,
                              uint64_t *generation, weir_error *error)
{
    const weir_member *node = group->client.node;
    const weir_time deadline = weir_steady_clock() + patience;
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(0);
    for (uint32_t i = 0; i < node->spec->partition_count; i++) {
        if (!wants_all && !group->has[i]) continue;
        rd_kafka_topic_partition_list_add(offsets, node->topics[WEIR_EXCHANGE_TOPIC].data,
                                          (int32_t)i);
    }
    rd_kafka_resp_err_t code = 0;
    for (bool is_done = !offsets->cnt; !is_done;) {
        code = rd_kafka_committed(group->client.handle, offsets, weir_milliseconds(WEIR_SECOND));
        for (int i = 0; i < offsets->cnt && !code; i++) code = offsets->elems[i].err;
        is_done = !code || node->is_stopping || weir_steady_clock() >= deadline;
        if (!is_done) usleep(20000);
    }
    *generation = UINT64_MAX;
    for (int i = 0; i < offsets->cnt; i++) {
        uint64_t own;
        if (!weir_slice_to_count(
                (weir_slice){offsets->elems[i].metadata, offsets->elems[i].metadata_size}, &own)) {
            own = 0;
        }
        if (own < *generation) *generation = own;
    }
    rd_kafka_topic_partition_list_destroy(offsets);
    return code ? weir_courier_fail(&group->client, error, "get the group's offsets",
                                    rd_kafka_err2str(code))
                : WEIR_OK;
}
