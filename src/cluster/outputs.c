/* Puts what a partition's engine gives out in the mail: its log, its results, its twins' states and
 * its errands. */
#include <inttypes.h>
#include <stdio.h>

#include "cluster/partition.h"
#include "cluster/replicas.h"
#include "syntax/event_writer.h"

enum { STEP_SIZE_MAX = 256 << 20 };

void weir_partition_log(weir_partition *partition, weir_item_kind kind, weir_slice item)
{
    const weir_letter address = {.topic = partition->node->topics[WEIR_LOG_TOPIC],
                                 .partition = partition->index,
                                 .end = &partition->log_end};
    weir_mail_pack(partition->mail, &address, kind, item);
    partition->log_size += item.length;
    partition->is_touched = true;
}

static bool fits(weir_partition *self, size_t size)
{
    self->oversize_count += size > WEIR_RECORD_MAX;
    return size <= WEIR_RECORD_MAX;
}

/* Under its watcher's key, if it has one, so that a consumer can share out the watchers. */
static void send_result(weir_partition *self, const weir_stream *stream, const weir_event *event)
{
    weir_event_writer writer = {
        .format = WEIR_NDJSON, .prefixes = self->node->prefixes, .cursor = &(weir_buffer){0}};
    const weir_slice watcher = weir_event_watcher(event);
    if (self->mail->size - self->step_start > STEP_SIZE_MAX) {
        self->oversize_count++;
        return;
    }
    self->bytes.length = 0;
    weir_event_write(&writer, &self->bytes, &self->scratch, stream->name, event, &(weir_error){0});
    if (!fits(self, self->bytes.length)) return;
    weir_mail_add(self->mail, (weir_letter){.topic = self->node->topics[WEIR_RESULTS_TOPIC],
                                            .partition = self->index,
                                            .key = watcher.length ? watcher : event->key,
                                            .value = {self->bytes.data, self->bytes.length - 1},
                                            .stream = stream->name,
                                            .id = event->id});
}

static void note_twin(weir_partition *self, const weir_stream *home, weir_slice key)
{
    const weir_stream_spec *spec = weir_stream_spec_of(home);
    if (!spec || spec->state == WEIR_STATE_NONE || !key.length) return;
    self->bytes.length = 0;
    weir_encode_count(&self->bytes, home->id);
    weir_put(&self->bytes, key);
    const weir_slice name = weir_buffer_slice(&self->bytes);
    weir_table_open_named(&self->changed_twins, name, sizeof name);
}

static void send_event(weir_partition *self, const weir_entry *entry)
{
    for (size_t i = 0; i < entry->logged.streams.count; i++) {
        const weir_stream *stream =
            weir_catalog_find_id(&self->engine->catalog, entry->logged.streams.items[i]);
        if (i == 0) note_twin(self, stream, entry->logged.event->key);
        if (i == 0 && !weir_event_is_made(entry->logged.event)) continue;
        const weir_event event = weir_entry_event_on(entry, i);
        for (size_t k = 0; k < weir_event_span(&event); k++) {
            const weir_event part = weir_event_part(&self->scratch, &event, k);
            send_result(self, stream, &part);
        }
    }
    weir_arena_reset(&self->scratch);
}

/* A replay must find each event in its place, so one that is too large is logged without content.
 */
static void log_hollow(weir_partition *self, const weir_entry *entry)
{
    const weir_event *full = entry->logged.event;
    weir_event event = {.sequence = full->sequence,
                        .origin = full->origin,
                        .id = full->id,
                        .source = full->source,
                        .cause = full->cause,
                        .via = full->via,
                        .notices = full->notices,
                        .time = full->time};
    self->bytes.length = 0;
    weir_encode_entry(&self->bytes, &(weir_entry){.kind = WEIR_ENTRY_EVENT,
                                                  .clock = entry->clock,
                                                  .logged = {&event, entry->logged.streams, {0}}});
    weir_partition_log(self, WEIR_ITEM_ENTRY, weir_buffer_slice(&self->bytes));
}

static void record(void *context, const weir_entry *entry)
{
    weir_partition *self = context;
    self->bytes.length = 0;
    weir_encode_entry(&self->bytes, entry);
    if (fits(self, self->bytes.length)) {
        weir_partition_log(self, WEIR_ITEM_ENTRY, weir_buffer_slice(&self->bytes));
        if (entry->kind == WEIR_ENTRY_EVENT) send_event(self, entry);
    } else if (entry->kind == WEIR_ENTRY_EVENT) {
        log_hollow(self, entry);
    }
}

static void print(void *context, weir_slice text)
{
    (void)context;
    fprintf(stderr, "%.*s\n", (int)text.length, text.data);
}

void weir_partition_send(weir_partition *partition, uint32_t receiver, weir_item_kind kind,
                         weir_slice item)
{
    const weir_letter address = {.topic = partition->node->topics[WEIR_EXCHANGE_TOPIC],
                                 .partition = receiver};
    weir_buffer bytes = {.arena = &partition->scratch};
    weir_encode_count(&bytes, partition->engine->catalog.generation);
    weir_put(&bytes, item);
    weir_mail_pack(partition->mail, &address, kind, weir_buffer_slice(&bytes));
    weir_arena_reset(&partition->scratch);
    partition->is_touched = true;
}

static void hand(void *context, uint32_t share, weir_slice errand)
{
    weir_partition *self = context;
    if (!fits(self, errand.length)) return;
    self->bytes.length = 0;
    weir_encode_dispatch(&self->bytes, &(weir_dispatch){self->next.hop, self->next.rank,
                                                        self->node->clock(), errand});
    weir_partition_send(self, share, WEIR_ITEM_ERRAND, weir_buffer_slice(&self->bytes));
}

static weir_status step(weir_partition *self, weir_entry *entry, weir_error *error)
{
    self->step_start = self->mail->size;
    return weir_engine_step(self->engine, entry, &(weir_sink){record, print, self, hand}, NULL,
                            error);
}

void weir_partition_step(weir_partition *partition, weir_entry *entry)
{
    weir_error why;
    weir_entry report = {.kind = WEIR_ENTRY_REJECT,
                         .reject = {.source = WEIR_SLICE("cluster"), .why = &why}};
    if (step(partition, entry, &why) != WEIR_OK) {
        if (entry->kind == WEIR_ENTRY_ERRAND) report.reject.bytes = entry->errand;
        step(partition, &report, &(weir_error){0});
    }
    if (!partition->oversize_count) return;
    weir_error_set(
        &why, WEIR_NOWHERE, WEIR_TOO_LARGE,
        "%zu results are not in Kafka: one may have %d MB, and all that one event leads to %d MB",
        partition->oversize_count, WEIR_RECORD_MAX >> 20, STEP_SIZE_MAX >> 20);
    partition->oversize_count = 0;
    step(partition, &report, &(weir_error){0});
}

void weir_partition_run(weir_partition *partition, const weir_dispatch *dispatch, unsigned next_hop,
                        weir_time now)
{
    partition->next = (weir_dispatch){.hop = next_hop, .rank = dispatch->rank};
    weir_partition_step(
        partition,
        &(weir_entry){.kind = WEIR_ENTRY_ERRAND, .clock = now, .errand = dispatch->errand});
}

static void report_twins(weir_partition *self)
{
    size_t cursor = 0;
    for (const weir_slice *name; (name = weir_table_next(&self->changed_twins, &cursor));) {
        weir_decoder in = {.rest = *name};
        const weir_stream *stream =
            weir_catalog_find_id(&self->engine->catalog, weir_decode_count(&in));
        if (weir_stream_spec_of(stream)) {
            weir_replicas_report(&(weir_reporter){self->mail, self->node, self->index,
                                                  &self->reported_classes, &self->scratch},
                                 stream, in.rest);
        }
    }
    weir_table_free_all(&self->changed_twins);
}

/* The log says how far the inputs have been taken. The group's offsets repeat that for Kafka's own
 * tools, and make Kafka refuse the transaction of a node that has lost the partition. */
void weir_partition_wrap_up(weir_partition *partition, rd_kafka_topic_partition_list_t *offsets)
{
    const weir_input *exchange =
        weir_partition_input(partition, partition->node->topics[WEIR_EXCHANGE_TOPIC]);
    report_twins(partition);
    partition->bytes.length = 0;
    weir_partition_put_taken(partition, &partition->bytes, false);
    if (partition->bytes.length) {
        weir_partition_log(partition, WEIR_ITEM_TAKEN, weir_buffer_slice(&partition->bytes));
    }
    size_t cursor = 0;
    for (weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        if (!input->is_unlogged && input != exchange) continue;
        input->is_unlogged = false;
        rd_kafka_topic_partition_t *offset = rd_kafka_topic_partition_list_add(
            offsets, weir_arena_copy(&partition->scratch, input->topic).data,
            (int32_t)partition->index);
        offset->offset = input->taken;
        if (input != exchange) continue;
        weir_buffer note = {0}; /* The list frees it. */
        weir_put_count(&note, partition->snapshot.generation);
        offset->metadata = note.data;
        offset->metadata_size = note.length;
    }
    weir_arena_reset(&partition->scratch);
    partition->is_touched = false;
}
