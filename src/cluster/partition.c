#include "cluster/partition.h"

weir_partition *weir_partition_create(const weir_member *node, uint32_t index, weir_mail *mail)
{
    weir_partition *self = WEIR_NEW(weir_partition);
    *self = (weir_partition){.node = node,
                             .index = index,
                             .engine = weir_engine_create(),
                             .mail = mail,
                             .has_shut_taps = true};
    weir_partition_input(self, node->topics[WEIR_EXCHANGE_TOPIC]);
    self->engine->share = (weir_share){index, node->spec->partition_count};
    self->engine->sequence = weir_share_first_sequence(self->engine->share);
    return self;
}

void weir_partition_destroy(weir_partition *partition)
{
    if (!partition) return;
    weir_partition_shut(partition);
    weir_engine_destroy(partition->engine);
    weir_table_free_all(&partition->inputs);
    WEIR_EACH (each, &partition->landmarks) weir_buffer_free(&each->taken);
    free(partition->landmarks.items);
    weir_table_free_all(&partition->changed_twins);
    weir_table_free_all(&partition->reported_classes);
    weir_sequencer_free(&partition->sequencer);
    weir_shapes_free(&partition->shapes);
    weir_arena_free(&partition->scratch);
    weir_buffer_free(&partition->bytes);
    free(partition);
}

/* ---- Inputs */

weir_input *weir_partition_input(weir_partition *partition, weir_slice topic)
{
    return weir_table_open_named(&partition->inputs, topic, sizeof(weir_input));
}

void weir_partition_listen(weir_partition *partition, weir_courier *reader, rd_kafka_queue_t *queue)
{
    size_t cursor = 0;
    for (weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        if (input->tap.topic) continue;
        weir_tap_open(&input->tap, reader, input->topic, partition->index, input->taken, queue);
    }
    partition->has_shut_taps = false;
}

void weir_partition_shut(weir_partition *partition)
{
    size_t cursor = 0;
    for (weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        weir_tap_shut(&input->tap);
    }
    partition->has_shut_taps = true;
}

void weir_partition_put_taken(const weir_partition *partition, weir_buffer *out, bool wants_all)
{
    size_t cursor = 0;
    for (const weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        if (!wants_all && !input->is_unlogged) continue;
        weir_encode_bytes(out, input->topic);
        weir_encode_count(out, (uint64_t)input->taken);
        weir_encode_count(out, input->passed);
        weir_encode_count(out, input->last_rank);
    }
}

weir_input weir_decode_input(weir_decoder *in)
{
    weir_input input = {.topic = weir_decode_bytes(in)};
    input.taken = (int64_t)weir_decode_count(in);
    input.passed = weir_decode_count(in);
    input.last_rank = weir_decode_count(in);
    return input;
}

void weir_partition_read_taken(weir_partition *partition, weir_decoder *in)
{
    while (in->rest.length && !in->failed) {
        const weir_input logged = weir_decode_input(in);
        weir_input *input = weir_partition_input(partition, logged.topic);
        input->taken = logged.taken;
        input->passed = logged.passed;
        input->last_rank = logged.last_rank;
    }
}

/* All partitions must agree on `crosses_keys`, since each then waits for the others' heartbeats. */
void weir_partition_review(weir_partition *partition)
{
    partition->crosses_keys = false;
    size_t cursor = 0;
    for (const weir_stream *each;
         (each = weir_table_next(&partition->engine->catalog.by_name, &cursor));) {
        if (!each->definition) continue;
        const weir_need need = weir_definition_need(each->definition);
        if (need > partition->need) partition->need = need;
        partition->crosses_keys |= weir_definition_crosses_keys(each->definition);
    }
    weir_partition_choose_surveyed(partition);
}
