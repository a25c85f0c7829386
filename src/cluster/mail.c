#include "cluster/mail.h"

#include <inttypes.h>
#include <stdio.h>

enum { PARCEL_SIZE = 128 << 10 };

typedef struct {
    weir_buffer items;
    int64_t *end;
} parcel;

typedef struct {
    weir_slice name;
    WEIR_VECTOR(parcel) parcels; /* By partition. */
} topic;

static weir_slice keep(weir_mail *mail, weir_slice bytes)
{
    return bytes.data ? weir_arena_copy(&mail->arena, bytes) : bytes;
}

static void add(weir_mail *mail, weir_letter letter)
{
    letter.key = keep(mail, letter.key);
    letter.value = keep(mail, letter.value);
    letter.stream = keep(mail, letter.stream);
    letter.id = keep(mail, letter.id);
    WEIR_PUSH(&mail->letters, letter);
}

void weir_mail_add(weir_mail *mail, weir_letter letter)
{
    mail->size += letter.key.length + letter.value.length + sizeof letter;
    add(mail, letter);
}

static void seal(weir_mail *mail, const topic *to, uint32_t partition)
{
    parcel *full = &to->parcels.items[partition];
    if (!full->items.length) return;
    add(mail, (weir_letter){.topic = to->name,
                            .partition = partition,
                            .value = weir_buffer_slice(&full->items),
                            .is_parcel = true,
                            .end = full->end});
    full->items.length = 0;
}

void weir_mail_pack(weir_mail *mail, const weir_letter *address, weir_item_kind kind,
                    weir_slice item)
{
    topic *to = weir_table_open_named(&mail->packing, address->topic, sizeof *to);
    while (to->parcels.count <= address->partition) WEIR_PUSH(&to->parcels, (parcel){0});
    parcel *open = &to->parcels.items[address->partition];
    if (open->items.length + item.length > PARCEL_SIZE) seal(mail, to, address->partition);
    open->end = address->end;
    weir_encode_count(&open->items, kind);
    weir_encode_bytes(&open->items, item);
    mail->size += item.length + 1;
}

void weir_mail_free(weir_mail *mail)
{
    size_t cursor = 0;
    for (topic *each; (each = weir_table_next(&mail->packing, &cursor));) {
        WEIR_EACH (open, &each->parcels) weir_buffer_free(&open->items);
        free(each->parcels.items);
    }
    weir_table_free_all(&mail->packing);
    weir_arena_free(&mail->arena);
    free(mail->letters.items);
    *mail = (weir_mail){0};
}

/* ---- Transactions */

static weir_status check(weir_courier *client, rd_kafka_error_t *fault, const char *what,
                         weir_error *error)
{
    if (!fault) return WEIR_OK;
    rd_kafka_poll(client->handle, 0);
    const weir_status status = weir_courier_fail(client, error, what, rd_kafka_error_string(fault));
    rd_kafka_error_destroy(fault);
    return status;
}

weir_status weir_mail_connect(weir_courier *client, const weir_member *node, const char *role,
                              weir_time timeout, weir_error *error)
{
    char id[128];
    char milliseconds[24];
    snprintf(id, sizeof id, "%s.%016" PRIx64 ".%s", node->spec->name.data, node->id, role);
    snprintf(milliseconds, sizeof milliseconds, "%d", weir_milliseconds(timeout));
    const char *const settings[] = {"transactional.id",
                                    id,
                                    "transaction.timeout.ms",
                                    milliseconds,
                                    "linger.ms",
                                    "100",
                                    NULL}; /* A commit does not linger. */
    WEIR_TRY(weir_courier_open(client, node, RD_KAFKA_PRODUCER, settings, NULL, error));
    client->patience = timeout / 2;
    return check(
        client,
        rd_kafka_init_transactions(client->handle, weir_milliseconds(weir_member_patience(node))),
        "start transactions", error);
}

weir_status weir_mail_commit(weir_mail *mail, weir_courier *client,
                             const rd_kafka_topic_partition_list_t *offsets,
                             const rd_kafka_consumer_group_metadata_t *group, weir_error *error)
{
    const int patience = weir_milliseconds(client->patience);
    size_t cursor = 0;
    for (const topic *each; (each = weir_table_next(&mail->packing, &cursor));) {
        for (uint32_t i = 0; i < each->parcels.count; i++) seal(mail, each, i);
    }
    WEIR_TRY(
        check(client, rd_kafka_begin_transaction(client->handle), "begin a transaction", error));
    WEIR_EACH (letter, &mail->letters) WEIR_TRY(weir_courier_send(client, letter, error));
    if (offsets) {
        WEIR_TRY(check(
            client, rd_kafka_send_offsets_to_transaction(client->handle, offsets, group, patience),
            "commit offsets", error));
    }
    return check(client, rd_kafka_commit_transaction(client->handle, patience), "commit", error);
}

/* ---- Reading */

weir_status weir_record_is_parcel(const rd_kafka_message_t *record, bool *is_parcel,
                                  weir_error *error)
{
    const weir_slice version = weir_kafka_header(record, WEIR_PARCEL_HEADER);
    *is_parcel = version.length > 0;
    if (!*is_parcel || weir_slice_is(version, WEIR_PARCEL_VERSION)) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "the topic %s has a record in format `%.*s`, from a later weir",
                     rd_kafka_topic_name(record->rkt), WEIR_SHOW(version));
}

bool weir_parcel_next(weir_decoder *in, uint64_t *kind, weir_slice *item)
{
    if (!in->rest.length) return false;
    *kind = weir_decode_count(in);
    *item = weir_decode_bytes(in);
    return !in->failed;
}
