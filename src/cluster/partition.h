/* One partition on the node that has it: an engine, and how far that has come in its topics. */
#pragma once

#include "cluster/control.h"
#include "cluster/mail.h"
#include "cluster/sequencer.h"
#include "syntax/shapes.h"

typedef struct {
    weir_slice topic;
    int64_t taken;   /* The records before this have been, */
    uint64_t passed; /* and so many items of the one there. */
    bool is_unlogged;
    uint64_t last_rank;
    int64_t cut;      /* Of the next decree. */
    bool is_waiting;  /* For that, in the batch at hand. */
    bool is_surveyed; /* Timers, or work across keys, depend on it. */
    int64_t goal;     /* Its end at the survey that is under way. */
    weir_tap tap;
} weir_input;

/* How far things were at a snapshot. Retention cuts the topics there. */
typedef struct {
    weir_time clock;
    int64_t log_end;
    uint64_t log_size;
    weir_buffer taken; /* As in a WEIR_ITEM_TAKEN. */
} weir_landmark;

enum { WEIR_MAIL_SIZE_MAX = 8 << 20 };

/* It must not move. */
typedef struct {
    const weir_member *node;
    uint32_t index;
    weir_engine *engine;
    weir_table inputs;
    int64_t log_end;
    uint64_t log_size; /* Of all that it has ever logged. */
    WEIR_VECTOR(weir_landmark) landmarks;
    struct {
        weir_time clock;
        uint64_t log_size, size, generation;
        int64_t offset; /* Where it starts, while older ones are yet to be deleted; else 0. */
    } snapshot;         /* The last. */

    weir_sequencer sequencer;

    weir_need need;     /* At least the greatest of its definitions'. */
    bool crosses_keys;  /* Some definition does. */
    bool has_shut_taps; /* Some of its taps may have to be opened. */
    int64_t cut_for;    /* The position of the decree whose cut the inputs have. */

    /* See timing.c. */
    bool has_remote_timers;
    weir_time surveyed_at, heard_at, released_at[WEIR_HOP_COUNT];
    weir_time listened_at, pulsed_at;

    /* See outputs.c. */
    weir_mail *mail;
    bool is_touched;    /* It has something in the mail. */
    weir_dispatch next; /* The hop and the rank of the errands that the step at hand makes. */
    size_t step_start;  /* The mail's size when that began. */
    size_t oversize_count;
    weir_table changed_twins, reported_classes;

    weir_shapes shapes;
    weir_arena scratch;
    weir_buffer bytes;
} weir_partition;

static inline weir_input *weir_partition_find_input(const weir_partition *partition,
                                                    weir_slice topic)
{
    return weir_table_find_named(&partition->inputs, topic);
}

/* Its stream's name; empty for the exchange. */
static inline weir_slice weir_input_stream(const weir_partition *partition, const weir_input *input)
{
    return weir_slice_equal(input->topic, partition->node->topics[WEIR_EXCHANGE_TOPIC])
               ? (weir_slice){0}
               : weir_slice_after(input->topic,
                                  partition->node->spec->name.length + strlen(".in."));
}

/* ---- partition.c */

weir_partition *weir_partition_create(const weir_member *node, uint32_t index, weir_mail *mail);
void weir_partition_destroy(weir_partition *partition);

/* It is made if there is none. */
weir_input *weir_partition_input(weir_partition *partition, weir_slice topic);

/* Opens a tap for the exchange and for each plain stream. One that has been removed is still read,
 * so that what was on its way to it goes to `rejects`. */
void weir_partition_listen(weir_partition *partition, weir_courier *reader,
                           rd_kafka_queue_t *queue);
void weir_partition_shut(weir_partition *partition);

/* Works out from all its definitions what it needs, and what it must survey. */
void weir_partition_review(weir_partition *partition);

/* Appends the inputs' positions as in a WEIR_ITEM_TAKEN: all, or those that are not logged. */
void weir_partition_put_taken(const weir_partition *partition, weir_buffer *out, bool wants_all);

/* One of those. Only the fields that are logged are set. */
weir_input weir_decode_input(weir_decoder *in);
void weir_partition_read_taken(weir_partition *partition, weir_decoder *in);

/* ---- decrees.c */

/* With `is_logged`, it is being replayed. */
weir_status weir_partition_obey(weir_partition *partition, const weir_decree *decree,
                                weir_time clock, bool is_logged, weir_ruling *ruling,
                                weir_error *error);

/* The next decree, if all before its cut has been taken; else NULL. */
const weir_decree *weir_partition_due_decree(weir_partition *partition,
                                             const weir_control *control);

/* Whether one of its taps' messages is to be kept until it has obeyed that. Then so are all that
 * follow from the same input, until its `is_waiting` is cleared. */
bool weir_partition_must_wait(weir_partition *partition, const weir_control *control,
                              const rd_kafka_message_t *message);

/* ---- timing.c */

/* For weir_partition_review. */
void weir_partition_choose_surveyed(weir_partition *partition);

/* Adds the inputs whose ends it wants to know, if it has reached the last ones; and takes the
 * answer. */
void weir_partition_begin_survey(weir_partition *partition, rd_kafka_topic_partition_list_t *ends,
                                 weir_time now);
void weir_partition_note_end(weir_partition *partition, const rd_kafka_topic_partition_t *end);

/* Before input is taken: tells the engine of any time in which it could hear nothing. The thread
 * has `worked` so long since the last time. */
void weir_partition_pulse(weir_partition *partition, weir_time now, weir_time worked);

/* Logs how long it has listened. Without that, its next node would take all the time since its last
 * entry for downtime, and so would its engine when the limits change. */
void weir_partition_log_listening(weir_partition *partition);

/* Fires the timers that no unread input could stop. */
void weir_partition_tick(weir_partition *partition, weir_time now);

/* Runs the held errands that are due. False if it has stopped short because the mail is full. */
bool weir_partition_release(weir_partition *partition, weir_time now);
void weir_partition_send_heartbeats(weir_partition *partition);

/* ---- outputs.c */

/* Steps whose outputs go in the mail. An errand that cannot be read goes to `rejects`. */
void weir_partition_step(weir_partition *partition, weir_entry *entry);
void weir_partition_run(weir_partition *partition, const weir_dispatch *dispatch, unsigned next_hop,
                        weir_time now);

void weir_partition_log(weir_partition *partition, weir_item_kind kind, weir_slice item);

/* Puts its generation before the item. */
void weir_partition_send(weir_partition *partition, uint32_t receiver, weir_item_kind kind,
                         weir_slice item);

/* Completes its part of the mail, and adds the offsets that go with that. */
void weir_partition_wrap_up(weir_partition *partition, rd_kafka_topic_partition_list_t *offsets);

/* ---- inputs.c */

/* Moves one of its taps past a message. True if that is a record, which is then to be taken. */
bool weir_partition_pass(weir_partition *partition, const rd_kafka_message_t *message,
                         weir_courier *reader, rd_kafka_queue_t *queue, weir_time now);

/* What cannot be read goes to `rejects`. False if it has stopped short because the mail is full:
 * then commit, and call it again. */
bool weir_partition_take(weir_partition *partition, const rd_kafka_message_t *record,
                         weir_time now);

/* ---- snapshots.c. These need all that it has put out to be committed. */

/* Brings it up to the end of its log; one that is new, by way of its last snapshot. */
weir_status weir_partition_restore(weir_partition *partition, const weir_control *control,
                                   weir_courier *reader, weir_courier *plain, weir_error *error);

bool weir_partition_needs_snapshot(const weir_partition *partition, weir_time now);
weir_status weir_partition_snapshot(weir_partition *partition, weir_courier *plain,
                                    weir_error *error);

/* Deletes older snapshots, and what is past retention. Call it only once a transaction since the
 * last snapshot has shown that the partition is still this node's. */
weir_status weir_partition_trim(weir_partition *partition, weir_courier *plain, weir_time now,
                                weir_error *error);
