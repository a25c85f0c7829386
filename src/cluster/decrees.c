/* When a partition obeys a decree: after the events that were published before it, and before the
 * rest.
 */
#include "cluster/partition.h"
#include "cluster/topics.h"

static void add_inputs(weir_partition *self)
{
    size_t cursor = 0;
    for (const weir_stream *each;
         (each = weir_table_next(&self->engine->catalog.by_name, &cursor));) {
        if (!weir_definition_has_input(each->definition)) continue;
        weir_partition_input(self, weir_stream_topic(&self->scratch, self->node, each->name));
    }
    weir_arena_reset(&self->scratch);
}

weir_status weir_partition_obey(weir_partition *partition, const weir_decree *decree,
                                weir_time clock, bool is_logged, weir_ruling *ruling,
                                weir_error *error)
{
    WEIR_TRY(weir_decree_apply(decree, partition->engine, clock, ruling, error));
    if (ruling->need > partition->need) partition->need = ruling->need;
    if (ruling->touches_inputs) add_inputs(partition);
    if (ruling->rewires) {
        weir_partition_review(partition);
    } else if (ruling->adds_monitor) {
        weir_partition_choose_surveyed(partition);
    }
    partition->has_shut_taps = true;
    if (is_logged) return WEIR_OK;
    partition->bytes.length = 0;
    weir_encode_count(&partition->bytes, (uint64_t)decree->document.end_offset);
    weir_encode_signed(&partition->bytes, clock);
    weir_partition_log(partition, WEIR_ITEM_DECREE, weir_buffer_slice(&partition->bytes));
    return WEIR_OK;
}

/* It gives the inputs their cuts. One that the decree does not name has nothing from before it. */
static const weir_decree *next_decree(weir_partition *self, const weir_control *control)
{
    const weir_decree *next = weir_control_next(control, (int64_t)self->engine->catalog.generation);
    if (!next || next->document.end_offset == self->cut_for) return next;
    self->cut_for = next->document.end_offset;
    size_t cursor = 0;
    for (weir_input *input; (input = weir_table_next(&self->inputs, &cursor));) input->cut = 0;
    for (weir_decoder in = {.rest = next->cut}; in.rest.length && !in.failed;) {
        weir_input *input = weir_partition_find_input(self, weir_decode_bytes(&in));
        for (uint32_t i = 0; i < self->engine->share.count; i++) {
            const int64_t offset = (int64_t)weir_decode_count(&in);
            if (input && i == self->index) input->cut = offset;
        }
    }
    return next;
}

const weir_decree *weir_partition_due_decree(weir_partition *partition, const weir_control *control)
{
    const weir_decree *next = next_decree(partition, control);
    size_t cursor = 0;
    for (const weir_input *input; next && (input = weir_table_next(&partition->inputs, &cursor));) {
        if (input->taken < input->cut && input->tap.position < input->cut) return NULL;
    }
    return next;
}

/* Whether some sender in a parcel of the exchange had obeyed more. */
static bool is_ahead(const weir_partition *self, const rd_kafka_message_t *record)
{
    weir_decoder in = {.rest = {record->payload, record->len}};
    uint64_t kind;
    for (weir_slice item; weir_parcel_next(&in, &kind, &item);) {
        if (weir_decode_count(&(weir_decoder){.rest = item}) > self->engine->catalog.generation) {
            return true;
        }
    }
    return false;
}

bool weir_partition_must_wait(weir_partition *partition, const weir_control *control,
                              const rd_kafka_message_t *message)
{
    weir_input *input =
        weir_partition_input(partition, weir_slice_of(rd_kafka_topic_name(message->rkt)));
    if (input->is_waiting || message->err || !next_decree(partition, control)) {
        return input->is_waiting;
    }
    input->is_waiting = weir_input_stream(partition, input).length ? message->offset >= input->cut
                                                                   : is_ahead(partition, message);
    if (input->is_waiting && message->offset > input->tap.position) {
        input->tap.position = message->offset;
    }
    return input->is_waiting;
}
