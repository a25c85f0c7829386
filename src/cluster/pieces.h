/* Documents of any size, as runs of records that other writers' may come between.
 *
 *     key     number:16 hex digits, "-", index
 *     value   version:count number:word index:count count:count, then a piece up to the end
 */
#pragma once

#include "cluster/courier.h"

typedef struct {
    uint64_t number; /* Drawn by its writer. */
    uint64_t piece_count, taken_count;
    int64_t first_offset, end_offset;
    weir_buffer bytes;
} weir_document;

/* Those that are not yet whole. Starts zeroed. */
typedef WEIR_VECTOR(weir_document) weir_documents;

void weir_documents_free(weir_documents *documents);

/* Waits until Kafka has it, and fills in all of `sent` but `bytes`. */
weir_status weir_document_send(weir_courier *plain, weir_slice topic, uint32_t partition,
                               weir_slice bytes, weir_document *sent, weir_error *error);

/* Sends a tombstone for each of its pieces, and does not wait. */
weir_status weir_document_revoke(weir_courier *plain, weir_slice topic,
                                 const weir_document *document, weir_error *error);

/* The number of the document that a record is a tombstone for; else 0. */
uint64_t weir_record_revokes(const rd_kafka_message_t *record);

/* If the record completes one, that moves to `whole`, which otherwise has no `number`. It passes
 * over what is no piece, and fails for one from a later weir. */
weir_status weir_documents_take(weir_documents *documents, const rd_kafka_message_t *record,
                                weir_document *whole, weir_error *error);
