#include "cluster/topics.h"

#include <inttypes.h>

typedef struct {
    weir_slice name;
    uint32_t partition_count;
    bool is_compacted;
    int64_t age, size; /* Kafka's own retention, in milliseconds and bytes; -1 for none. */
} plan;

typedef WEIR_VECTOR(plan) plans;

void weir_topics_name(weir_member *node, weir_arena *arena)
{
    static const char *const names[WEIR_TOPIC_COUNT] = {
        "control", "exchange", "log", "results", "snapshots", "twins", "classes"};
    for (size_t i = 0; i < WEIR_TOPIC_COUNT; i++) {
        node->topics[i] = weir_arena_format(arena, "%s.%s", node->spec->name.data, names[i]);
    }
}

/* ---- Requests */

typedef struct {
    rd_kafka_queue_t *queue;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_event_t *reply;
} request;

static request begin(const weir_courier *client)
{
    const request made = {rd_kafka_queue_new(client->handle),
                          rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_ANY), NULL};
    const int patience = weir_milliseconds(client->patience);
    rd_kafka_AdminOptions_set_request_timeout(made.options, 2 * patience, NULL, 0);
    rd_kafka_AdminOptions_set_operation_timeout(made.options, patience, NULL, 0);
    return made;
}

static weir_status await(weir_courier *client, request *asked, const char *what, weir_error *error)
{
    asked->reply = rd_kafka_queue_poll(asked->queue, -1); /* The request has a timeout. */
    rd_kafka_poll(client->handle, 0);
    if (!rd_kafka_event_error(asked->reply)) return WEIR_OK;
    return weir_courier_fail(client, error, what, rd_kafka_event_error_string(asked->reply));
}

static void finish(const request *asked)
{
    rd_kafka_event_destroy(asked->reply);
    rd_kafka_AdminOptions_destroy(asked->options);
    rd_kafka_queue_destroy(asked->queue);
}

/* ---- Making */

static rd_kafka_NewTopic_t *describe(weir_arena *arena, const plan *wanted)
{
    rd_kafka_NewTopic_t *topic = weir_allocated(
        rd_kafka_NewTopic_new(wanted->name.data, (int)wanted->partition_count, -1, NULL, 0));
    const char *const settings[][2] = {
        {"cleanup.policy", wanted->is_compacted ? "compact" : "delete"},
        {"retention.ms", weir_arena_format(arena, "%" PRId64, wanted->age).data},
        {"retention.bytes", weir_arena_format(arena, "%" PRId64, wanted->size).data},
        {"max.message.bytes", "67108864"},
        {"segment.bytes", "134217728"},
        {"segment.ms", "86400000"},
    };
    for (size_t i = 0; i < WEIR_COUNT(settings); i++) {
        rd_kafka_NewTopic_set_config(topic, settings[i][0], settings[i][1]);
    }
    return topic;
}

static weir_status create(weir_courier *client, weir_arena *arena, const plans *all,
                          weir_error *error)
{
    rd_kafka_NewTopic_t **topics = weir_arena_zeroed(arena, all->count, sizeof(void *));
    for (size_t i = 0; i < all->count; i++) topics[i] = describe(arena, &all->items[i]);
    request asked = begin(client);
    rd_kafka_CreateTopics(client->handle, topics, all->count, asked.options, asked.queue);
    rd_kafka_NewTopic_destroy_array(topics, all->count);
    weir_status status = await(client, &asked, "make the cluster's topics", error);
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        status == WEIR_OK ? rd_kafka_CreateTopics_result_topics(
                                rd_kafka_event_CreateTopics_result(asked.reply), &count)
                          : NULL;
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(results[i]);
        if (!code || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) continue;
        const char *why = rd_kafka_topic_result_error_string(results[i]);
        status = weir_courier_fail(
            client, error,
            weir_arena_format(arena, "make the topic %s", rd_kafka_topic_result_name(results[i]))
                .data,
            why ? why : rd_kafka_err2str(code));
        /* Kafka takes `a.b` and `a_b` for one name. */
        if (code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) status = error->status = WEIR_CONFLICT;
    }
    finish(&asked);
    return status;
}

/* Gives 0 for one that Kafka does not know, or not yet. */
static weir_status count_partitions(weir_courier *client, const plan *wanted, int *count,
                                    weir_error *error)
{
    const struct rd_kafka_metadata *found;
    const rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, 0, weir_courier_topic(client, wanted->name), &found,
                          weir_milliseconds(client->patience));
    rd_kafka_poll(client->handle, 0);
    if (code) return weir_courier_fail(client, error, "get an answer", rd_kafka_err2str(code));
    *count = found->topic_cnt ? found->topics[0].partition_cnt : 0;
    rd_kafka_metadata_destroy(found);
    if (!*count || *count == (int)wanted->partition_count) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "the topic %s has %d partitions, and must have %" PRIu32
                     "; `partitions` cannot change once a cluster has run",
                     wanted->name.data, *count, wanted->partition_count);
}

static weir_status make(weir_courier *client, weir_arena *arena, const plans *all,
                        weir_error *error)
{
    plans missing = {0};
    int count = 0;
    WEIR_EACH (each, all) {
        WEIR_TRY(count_partitions(client, each, &count, error));
        if (!count) WEIR_ARENA_PUSH(arena, &missing, *each);
    }
    if (!missing.count) return WEIR_OK;
    WEIR_TRY(create(client, arena, &missing, error));
    const weir_time deadline = weir_steady_clock() + client->patience;
    WEIR_EACH (each, &missing) {
        for (count = 0; !count; rd_kafka_poll(client->handle, count ? 0 : 20)) {
            WEIR_TRY(count_partitions(client, each, &count, error));
            if (count || weir_steady_clock() < deadline) continue;
            return weir_courier_fail(client, error, "find a topic that was just made",
                                     each->name.data);
        }
    }
    return WEIR_OK;
}

/* weir trims what its state depends on by itself, so that no outage can outlast it. */
weir_status weir_topics_make_own(weir_courier *client, const weir_limits *limits, weir_error *error)
{
    const weir_member *node = client->node;
    const uint32_t count = node->spec->partition_count;
    plan all[WEIR_TOPIC_COUNT];
    for (weir_topic i = 0; i < WEIR_TOPIC_COUNT; i++) {
        all[i] = (plan){node->topics[i], i == WEIR_CONTROL_TOPIC ? 1 : count,
                        i == WEIR_CONTROL_TOPIC || i == WEIR_TWINS_TOPIC || i == WEIR_CLASSES_TOPIC,
                        -1, -1};
    }
    all[WEIR_RESULTS_TOPIC].age = (int64_t)(limits->retain_age / 1000);
    if (limits->retain_size <= INT64_MAX) {
        all[WEIR_RESULTS_TOPIC].size = (int64_t)(limits->retain_size / count);
    }
    weir_arena arena = {0};
    const weir_status status = make(client, &arena, &(plans){all, WEIR_TOPIC_COUNT, 0}, error);
    weir_arena_free(&arena);
    return status;
}

weir_status weir_topics_make_inputs(weir_courier *client, const weir_definitions *definitions,
                                    weir_error *error)
{
    const weir_member *node = client->node;
    weir_arena arena = {0};
    plans all = {0};
    WEIR_EACH (each, definitions) {
        if (!weir_definition_has_input(*each)) continue;
        WEIR_ARENA_PUSH(&arena, &all,
                        (plan){weir_stream_topic(&arena, node, (*each)->name),
                               node->spec->partition_count, false, -1, -1});
    }
    const weir_status status = make(client, &arena, &all, error);
    weir_arena_free(&arena);
    return status;
}

/* ---- Trimming */

weir_status weir_topics_trim(weir_courier *client, const rd_kafka_topic_partition_list_t *offsets,
                             weir_error *error)
{
    rd_kafka_DeleteRecords_t *deletion = rd_kafka_DeleteRecords_new(offsets);
    request asked = begin(client);
    rd_kafka_DeleteRecords(client->handle, &deletion, 1, asked.options, asked.queue);
    rd_kafka_DeleteRecords_destroy(deletion);
    weir_status status = await(client, &asked, "delete old records", error);
    const rd_kafka_topic_partition_list_t *results =
        status == WEIR_OK ? rd_kafka_DeleteRecords_result_offsets(
                                rd_kafka_event_DeleteRecords_result(asked.reply))
                          : NULL;
    for (int i = 0; results && i < results->cnt && status == WEIR_OK; i++) {
        const rd_kafka_resp_err_t code = results->elems[i].err;
        /* A removed stream's topic may have been deleted. */
        if (code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
            code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
            continue;
        }
        if (code) {
            status = weir_courier_fail(client, error, "delete old records", rd_kafka_err2str(code));
        }
    }
    finish(&asked);
    return status;
}
