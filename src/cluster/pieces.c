#include "cluster/pieces.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum { VERSION = 1, PIECE_SIZE = 512 << 10, PIECES_AT_ONCE = 16, UNFINISHED_MAX = 64 };

void weir_documents_free(weir_documents *documents)
{
    WEIR_EACH (each, documents) weir_buffer_free(&each->bytes);
    free(documents->items);
    *documents = (weir_documents){0};
}

static weir_status send_piece(weir_courier *plain, weir_letter letter, uint64_t number,
                              uint64_t index, weir_error *error)
{
    char key[48];
    snprintf(key, sizeof key, "%016" PRIx64 "-%" PRIu64, number, index);
    letter.key = weir_slice_of(key);
    return weir_courier_send(plain, &letter, error);
}

weir_status weir_document_send(weir_courier *plain, weir_slice topic, uint32_t partition,
                               weir_slice bytes, weir_document *sent, weir_error *error)
{
    *sent = (weir_document){.piece_count = bytes.length / PIECE_SIZE + 1};
    arc4random_buf(&sent->number, sizeof sent->number);
    sent->number |= 1;
    weir_buffer value = {0};
    weir_status status = WEIR_OK;
    for (uint64_t i = 0; i < sent->piece_count && status == WEIR_OK; i++) {
        const weir_slice piece = {bytes.data,
                                  bytes.length < PIECE_SIZE ? bytes.length : PIECE_SIZE};
        bytes = weir_slice_after(bytes, piece.length);
        value.length = 0;
        weir_encode_count(&value, VERSION);
        weir_encode_word(&value, sent->number);
        weir_encode_count(&value, i);
        weir_encode_count(&value, sent->piece_count);
        weir_put(&value, piece);
        const weir_letter letter = {.topic = topic,
                                    .partition = partition,
                                    .value = weir_buffer_slice(&value),
                                    .end = &sent->end_offset};
        status = send_piece(plain, letter, sent->number, i, error);
        if (status != WEIR_OK || i % PIECES_AT_ONCE == 0 || i + 1 == sent->piece_count) {
            const weir_status flushed =
                weir_courier_flush(plain, status == WEIR_OK ? error : &(weir_error){0});
            if (status == WEIR_OK) status = flushed;
        }
        if (i == 0) sent->first_offset = sent->end_offset - 1;
    }
    weir_buffer_free(&value);
    return status;
}

weir_status weir_document_revoke(weir_courier *plain, weir_slice topic,
                                 const weir_document *document, weir_error *error)
{
    for (uint64_t i = document->piece_count; i-- > 0;) {
        WEIR_TRY(send_piece(plain, (weir_letter){.topic = topic}, document->number, i, error));
    }
    return WEIR_OK;
}

uint64_t weir_record_revokes(const rd_kafka_message_t *record)
{
    const weir_slice key = {record->key, record->key_len};
    uint64_t number;
    return !record->payload && weir_slice_ends_with(key, WEIR_SLICE("-0")) &&
                   weir_read_hex(key, 16, &number)
               ? number
               : 0;
}

static weir_document take_out(weir_documents *documents, size_t index)
{
    const weir_document taken = documents->items[index];
    memmove(&documents->items[index], &documents->items[index + 1],
            (--documents->count - index) * sizeof taken);
    return taken;
}

weir_status weir_documents_take(weir_documents *documents, const rd_kafka_message_t *record,
                                weir_document *whole, weir_error *error)
{
    weir_decoder in = {.rest = {record->payload, record->len}};
    const uint64_t version = weir_decode_count(&in);
    const uint64_t number = weir_decode_word(&in);
    const uint64_t index = weir_decode_count(&in);
    const uint64_t count = weir_decode_count(&in);
    uint64_t named;
    *whole = (weir_document){0};
    if (in.failed || !weir_read_hex((weir_slice){record->key, record->key_len}, 16, &named) ||
        named != number) {
        return WEIR_OK;
    }
    if (version != VERSION) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "the topic %s has a record in format %" PRIu64 ", from a later weir",
                         rd_kafka_topic_name(record->rkt), version);
    }
    if (index == 0 && documents->count == UNFINISHED_MAX) { /* Its writer has died. */
        weir_document oldest = take_out(documents, 0);
        weir_buffer_free(&oldest.bytes);
    }
    if (index == 0) {
        WEIR_PUSH(documents, (weir_document){.number = number,
                                             .piece_count = count,
                                             .first_offset = record->offset});
    }
    for (size_t i = 0; i < documents->count; i++) {
        weir_document *each = &documents->items[i];
        if (each->number != number || each->taken_count != index) continue;
        weir_put(&each->bytes, in.rest);
        each->end_offset = record->offset + 1;
        if (++each->taken_count == each->piece_count) *whole = take_out(documents, i);
        break;
    }
    return WEIR_OK;
}
