/* A librdkafka client of one thread, and calls on it that wait. */
#pragma once

#include "cluster/member.h"
#include "connect/kafka.h"

enum { WEIR_RECORD_MAX = 60 << 20 };

/* Starts zeroed, and must not move. */
typedef struct {
    const weir_member *node;
    rd_kafka_t *handle;
    weir_time patience; /* For one answer. It starts as weir_member_patience. */
    weir_table topics;
    char fault[200];                 /* What was last wrong with a broker. */
    rd_kafka_resp_err_t undelivered; /* Why a record was, if any has been. */
    void *context;
} weir_courier;

/* `settings` are names and values, up to a NULL. `prepare` may be NULL. */
weir_status weir_courier_open(weir_courier *client, const weir_member *node, rd_kafka_type_t type,
                              const char *const *settings, void (*prepare)(rd_kafka_conf_t *conf),
                              weir_error *error);

/* A producer without transactions, which also serves to ask about topics. */
weir_status weir_courier_open_plain(weir_courier *client, const weir_member *node,
                                    weir_error *error);

/* A consumer for cluster/tap.h, which sees only what is committed. */
weir_status weir_courier_open_reader(weir_courier *client, const weir_member *node,
                                     const char *wait_milliseconds, weir_error *error);

/* Leaves it zeroed. It need not be open. */
void weir_courier_close(weir_courier *client);

/* It lasts as long as the client. */
rd_kafka_topic_t *weir_courier_topic(weir_courier *client, weir_slice name);

/* Fails with WEIR_IO_FAILED, saying what Kafka would not let it do. */
weir_status weir_courier_fail(weir_courier *client, weir_error *error, const char *what,
                              const char *why);

typedef struct {
    weir_slice topic;
    uint32_t partition;
    weir_slice key, value; /* Without data, the value is a tombstone. */
    bool is_parcel;
    weir_slice stream, id; /* For headers; may be empty. */
    int64_t *end; /* Unless it is NULL, it is raised past the record once that is delivered. */
} weir_letter;

#define WEIR_PARCEL_HEADER "weir-parcel" /* Its value is the version of the format. */
#define WEIR_PARCEL_VERSION "1"

/* Queues a copy. */
weir_status weir_courier_send(weir_courier *client, const weir_letter *letter, weir_error *error);

/* Waits until Kafka has all that has been sent. After a failure, some may yet arrive. */
weir_status weir_courier_flush(weir_courier *client, weir_error *error);

typedef struct {
    int64_t oldest, end; /* The end is past the last record, committed or not. */
} weir_extent;

/* For a plain client: one of those, by RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END; or both.
 */
weir_status weir_courier_locate(weir_courier *client, weir_slice topic, uint32_t partition,
                                int64_t which, int64_t *offset, weir_error *error);
weir_status weir_courier_locate_all(weir_courier *client, rd_kafka_topic_partition_list_t *list,
                                    int64_t which, weir_error *error);
weir_status weir_courier_measure(weir_courier *client, weir_slice topic, uint32_t partition,
                                 weir_extent *extent, weir_error *error);

static inline int weir_milliseconds(weir_time duration)
{
    return (int)(duration / 1000);
}
