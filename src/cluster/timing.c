/* How much of the past a partition can be sure that it has heard, and what waits for that: its
 * timers, and the errands that are held for their order.
 *
 * A survey asks Kafka where the inputs end. Once the partition has read that far, it has heard all
 * that was acknowledged before the survey began. */
#include "cluster/partition.h"
#include "cluster/topics.h"
#include "engine/expiry.h"

enum { HELD_SIZE_MAX = 32 << 20 };

/* ---- Surveys */

/* What it had heard of the other inputs says nothing of one that is new to it. */
static void survey_input(weir_partition *self, weir_table *chosen, weir_input *input)
{
    if (!input->is_surveyed) self->heard_at = self->surveyed_at = 0;
    if (!weir_table_find_named(chosen, input->topic)) weir_table_add_named(chosen, input);
}

static void survey_stream(weir_partition *self, weir_table *chosen, const weir_stream *stream)
{
    if (!weir_definition_has_input(stream->definition)) return;
    survey_input(
        self, chosen,
        weir_partition_input(self, weir_stream_topic(chosen->arena, self->node, stream->name)));
}

static void survey_feeders(weir_partition *self, weir_table *chosen, const weir_streams *waiting)
{
    WEIR_EACH (stream, waiting) {
        const weir_streams feeders =
            weir_stream_feeders(&self->engine->catalog, &self->scratch, *stream);
        WEIR_EACH (each, &feeders) {
            survey_stream(self, chosen, *each);
            self->has_remote_timers |= weir_definition_crosses_keys((*each)->definition);
        }
        weir_arena_reset(&self->scratch);
    }
}

void weir_partition_choose_surveyed(weir_partition *partition)
{
    const weir_catalog *catalog = &partition->engine->catalog;
    weir_arena arena = {0};
    weir_table chosen = {.arena = &arena};
    partition->has_remote_timers = false;
    size_t cursor = 0;
    for (const weir_panel *panel; (panel = weir_table_next(&catalog->monitors.panels, &cursor));) {
        survey_feeders(partition, &chosen, &panel->sources);
    }
    survey_feeders(partition, &chosen, &catalog->expiring);
    const bool has_timers = catalog->monitors.panels.count || catalog->expiring.count;
    cursor = 0;
    for (weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        const weir_slice name = weir_input_stream(partition, input);
        if (!name.length && has_timers) survey_input(partition, &chosen, input);
        const weir_stream *stream =
            partition->crosses_keys ? weir_catalog_find(catalog, name) : NULL;
        if (stream) survey_stream(partition, &chosen, stream);
        input->is_surveyed = weir_table_find_named(&chosen, input->topic) != NULL;
    }
    weir_arena_free(&arena);
}

static void finish_survey(weir_partition *self)
{
    size_t cursor = 0;
    for (const weir_input *input; (input = weir_table_next(&self->inputs, &cursor));) {
        if (input->tap.position < input->goal) return;
    }
    self->heard_at = self->surveyed_at;
}

void weir_partition_begin_survey(weir_partition *partition, rd_kafka_topic_partition_list_t *ends,
                                 weir_time now)
{
    finish_survey(partition);
    if (partition->heard_at != partition->surveyed_at) return;
    partition->surveyed_at = now;
    size_t cursor = 0;
    for (weir_input *input; (input = weir_table_next(&partition->inputs, &cursor));) {
        input->goal = 0;
        if (!input->is_surveyed) continue;
        rd_kafka_topic_partition_list_add(ends,
                                          weir_arena_copy(&partition->scratch, input->topic).data,
                                          (int32_t)partition->index);
    }
    weir_arena_reset(&partition->scratch);
}

void weir_partition_note_end(weir_partition *partition, const rd_kafka_topic_partition_t *end)
{
    weir_partition_input(partition, weir_slice_of(end->topic))->goal = end->offset;
}

/* All that had been published by then has led to no errand of that hop that is yet to run here. */
static weir_time cleared_at(const weir_partition *self, unsigned hop)
{
    weir_time time = weir_sequencer_mark(&self->sequencer, hop, self->engine->share.count);
    if (self->released_at[hop] < time) time = self->released_at[hop];
    WEIR_EACH (each, &self->sequencer.held[hop]) {
        const weir_time published_at = (weir_time)(each->dispatch.rank / 1000);
        if (published_at < time) time = published_at;
    }
    return time;
}

/* ---- Timers */

static void pulse(weir_partition *self, weir_time now, weir_time downtime)
{
    if (!weir_minds_silence(&self->engine->catalog)) return;
    self->pulsed_at = now;
    weir_partition_step(
        self, &(weir_entry){.kind = WEIR_ENTRY_PULSE, .clock = now, .downtime = downtime});
}

/* A silence does not count the time in which the partition had no node, or that no Kafka. */
void weir_partition_pulse(weir_partition *partition, weir_time now, weir_time worked)
{
    const weir_time gap = now - partition->listened_at;
    const weir_time downtime = gap - worked > WEIR_SECOND ? gap - worked : 0;
    if (gap > 0) partition->listened_at = now;
    if (weir_pulse_is_due(&partition->engine->catalog, now - partition->pulsed_at, downtime)) {
        pulse(partition, now, downtime);
    }
}

void weir_partition_log_listening(weir_partition *partition)
{
    if (partition->listened_at <= partition->engine->clock) return;
    pulse(partition, partition->listened_at, 0);
}

void weir_partition_tick(weir_partition *partition, weir_time now)
{
    finish_survey(partition);
    weir_time sure = partition->heard_at;
    for (unsigned hop = 0; partition->has_remote_timers && hop < WEIR_HOP_COUNT; hop++) {
        const weir_time cleared = cleared_at(partition, hop);
        if (cleared < sure) sure = cleared;
    }
    if (now < partition->engine->clock) now = partition->engine->clock;
    partition->next = (weir_dispatch){.rank = weir_rank_after(0, now)};
    weir_partition_step(
        partition,
        &(weir_entry){.kind = WEIR_ENTRY_TICK, .clock = now, .lag = sure < now ? now - sure : 0});
}

/* ---- Errands in order */

static void report_disorder(weir_partition *self, size_t count, weir_time now)
{
    weir_error why;
    weir_error_set(&why, WEIR_NOWHERE, WEIR_TOO_LARGE,
                   "some partition is so far behind that %zu events which cross keys could not "
                   "wait for it, and may be "
                   "out of order",
                   count);
    weir_partition_step(self,
                        &(weir_entry){.kind = WEIR_ENTRY_REJECT,
                                      .clock = now,
                                      .reject = {.source = WEIR_SLICE("cluster"), .why = &why}});
}

static bool release_hop(weir_partition *self, unsigned hop, weir_time now)
{
    weir_sequencer *sequencer = &self->sequencer;
    const weir_time mark = self->crosses_keys
                               ? weir_sequencer_mark(sequencer, hop, self->engine->share.count)
                               : INT64_MAX;
    if (mark == self->released_at[hop] &&
        sequencer->size <= (self->crosses_keys ? HELD_SIZE_MAX : 0)) {
        return true;
    }
    const size_t sure_count = weir_sequencer_sort(sequencer, hop, mark);
    const size_t half = sequencer->size > HELD_SIZE_MAX ? (sequencer->held[hop].count + 1) / 2 : 0;
    const size_t due_count = half > sure_count ? half : sure_count;
    size_t count = 0;
    while (count < due_count && self->mail->size <= WEIR_MAIL_SIZE_MAX) {
        weir_partition_run(self, &sequencer->held[hop].items[count++].dispatch, hop + 1, now);
    }
    if (count > sure_count) report_disorder(self, count - sure_count, now);
    if (count) {
        weir_sequencer_drop(sequencer, hop, count);
        self->bytes.length = 0;
        weir_encode_count(&self->bytes, hop);
        weir_encode_count(&self->bytes, count);
        weir_partition_log(self, WEIR_ITEM_RELEASED, weir_buffer_slice(&self->bytes));
    }
    if (count == due_count) self->released_at[hop] = mark;
    return count == due_count;
}

bool weir_partition_release(weir_partition *partition, weir_time now)
{
    for (unsigned hop = 0; hop < WEIR_HOP_COUNT; hop++) {
        if (!release_hop(partition, hop, now)) return false;
    }
    return true;
}

void weir_partition_send_heartbeats(weir_partition *partition)
{
    if (!partition->crosses_keys) return;
    weir_buffer beat = {0};
    weir_encode_count(&beat, partition->index);
    weir_encode_signed(&beat, partition->heard_at);
    for (unsigned hop = 1; hop < WEIR_HOP_COUNT; hop++) {
        weir_encode_signed(&beat, cleared_at(partition, hop - 1));
    }
    for (uint32_t i = 0; i < partition->engine->share.count; i++) {
        weir_partition_send(partition, i, WEIR_ITEM_HEARTBEAT, weir_buffer_slice(&beat));
    }
    weir_buffer_free(&beat);
}
