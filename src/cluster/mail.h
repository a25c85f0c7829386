/* Records that wait to go to Kafka in one transaction.
 *
 * What only weir reads goes in parcels, so that many small items share the cost of a record.
 *
 *     parcel        up to the end: kind:count item:bytes
 *
 * In a stream's topic (see engine/errands.h and cluster/sequencer.h):
 *
 *     1 event       rank:count errand
 *
 * In the exchange, where each starts with its sender's generation:count:
 *
 *     2 errand      hop:count rank:count made:signed errand
 *     3 heartbeat   sender:count, then for each hop: signed
 *     4 question    number:word stream:count watcher:bytes
 *
 * In the log:
 *
 *     5 entry       see engine/entry.h
 *     6 decree      position:count clock:signed
 *     7 taken       up to the end: topic:bytes offset:count items:count rank:count
 *     8 answer      number:word, then an event's entry, or nothing after the last
 *     9 held        as an errand, without the generation
 *     10 released   hop:count count
 */
#pragma once

#include "cluster/courier.h"

typedef enum {
    WEIR_ITEM_EVENT = 1,
    WEIR_ITEM_ERRAND,
    WEIR_ITEM_HEARTBEAT,
    WEIR_ITEM_QUESTION,
    WEIR_ITEM_ENTRY,
    WEIR_ITEM_DECREE,
    WEIR_ITEM_TAKEN,
    WEIR_ITEM_ANSWER,
    WEIR_ITEM_HELD,
    WEIR_ITEM_RELEASED,
} weir_item_kind;

/* Starts zeroed. */
typedef struct {
    weir_arena arena;
    WEIR_VECTOR(weir_letter) letters;
    weir_table packing; /* The parcels that have room, by topic. */
    size_t size;        /* Of all that it holds. */
} weir_mail;

/* It copies all but the topic's name. */
void weir_mail_add(weir_mail *mail, weir_letter letter);

/* Only the topic, the partition and `end` count in `address`. */
void weir_mail_pack(weir_mail *mail, const weir_letter *address, weir_item_kind kind,
                    weir_slice item);

/* Leaves it empty, and fit for use. */
void weir_mail_free(weir_mail *mail);

/* A producer for transactions. It ends any that the node has left open in that role. */
weir_status weir_mail_connect(weir_courier *client, const weir_member *node, const char *role,
                              weir_time timeout, weir_error *error);

/* Sends it all, or none; and with it a group's offsets, unless they are NULL. A failure does not
 * say which, and the client is then only fit to be closed. */
weir_status weir_mail_commit(weir_mail *mail, weir_courier *client,
                             const rd_kafka_topic_partition_list_t *offsets,
                             const rd_kafka_consumer_group_metadata_t *group, weir_error *error);

/* Fails with WEIR_UNSUPPORTED for one from a later weir. */
weir_status weir_record_is_parcel(const rd_kafka_message_t *record, bool *is_parcel,
                                  weir_error *error);

/* False at the end, or if `in` fails. */
bool weir_parcel_next(weir_decoder *in, uint64_t *kind, weir_slice *item);
