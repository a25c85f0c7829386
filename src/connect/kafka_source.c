/* A source that reads topics as a member of a consumer group.
 *
 * An offset is committed to Kafka only once its events are on disk. Until Kafka has confirmed that,
 * the memo `TOPIC/PARTITION` has the range that was taken, which is passed over if it comes again:
 *
 *     memo   first:count next:count
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "connect/kafka_link.h"
#include "connect/source.h"

enum { CATCHING_UP_SECONDS_MAX = 30, PLACE_SIZE = 272 };

typedef struct {
    uint64_t first, next;
} range;

typedef struct {
    weir_kafka_link *link;
    weir_time started_at, assigned_at;
    rd_kafka_topic_partition_list_t *behind;      /* Those whose end it has yet to reach. */
    rd_kafka_topic_partition_list_t *uncommitted; /* The next offset of each that has moved. */
    bool is_committing, is_commit_due;
    /* The message at hand. */
    char topic[PLACE_SIZE];
    int32_t partition;
    int64_t offset;
} consumer;

static void stop(weir_connector *source)
{
    const consumer *self = source->state;
    weir_kafka_close(self->link);
    if (self->behind) rd_kafka_topic_partition_list_destroy(self->behind);
    if (self->uncommitted) rd_kafka_topic_partition_list_destroy(self->uncommitted);
}

/* ---- Offsets */

static weir_slice place_of(const char *topic, int32_t partition, char room[PLACE_SIZE])
{
    snprintf(room, PLACE_SIZE, "%.250s/%" PRId32, topic, partition);
    return weir_slice_of(room);
}

static range recall(const weir_connector *source, const char *topic, int32_t partition)
{
    char room[PLACE_SIZE];
    weir_decoder memo = {.rest = weir_connector_recall(source, place_of(topic, partition, room))};
    const uint64_t first = weir_decode_count(&memo);
    return (range){first, weir_decode_count(&memo)};
}

static void remember(weir_connector *source, const char *topic, int32_t partition, range taken)
{
    char room[PLACE_SIZE];
    char value[2 * WEIR_COUNT_SIZE_MAX];
    const char *end = weir_write_count(weir_write_count(value, taken.first), taken.next);
    weir_connector_remember(source, place_of(topic, partition, room),
                            weir_slice_between(value, taken.first < taken.next ? end : value));
}

static void pass(consumer *self)
{
    rd_kafka_topic_partition_t *own =
        rd_kafka_topic_partition_list_find(self->uncommitted, self->topic, self->partition);
    if (!own) {
        own = rd_kafka_topic_partition_list_add(self->uncommitted, self->topic, self->partition);
    }
    own->offset = self->offset + 1;
}

static void note_taken(weir_connector *source)
{
    consumer *self = source->state;
    const uint64_t offset = (uint64_t)self->offset;
    range taken = recall(source, self->topic, self->partition);
    if (taken.first == taken.next) taken.first = offset;
    /* One from before the range was asked for again, and leaves the range as it is. */
    if (offset >= taken.first) {
        remember(source, self->topic, self->partition, (range){taken.first, offset + 1});
    }
    pass(self);
    weir_kafka_hold(self->link, false);
}

static void commit_if_due(weir_connector *source)
{
    consumer *self = source->state;
    if (!self->link || !self->is_commit_due || self->is_committing || self->uncommitted->cnt == 0 ||
        weir_store_has_pending(weir_connector_store(source))) {
        return;
    }
    self->is_commit_due = false;
    self->is_committing = !rd_kafka_commit(weir_kafka_client(self->link), self->uncommitted, true);
}

static void on_committed(weir_connector *source, const rd_kafka_topic_partition_list_t *offsets)
{
    consumer *self = source->state;
    self->is_committing = false;
    for (int i = 0; offsets && i < offsets->cnt; i++) {
        const rd_kafka_topic_partition_t *done = &offsets->elems[i];
        const rd_kafka_topic_partition_t *own =
            rd_kafka_topic_partition_list_find(self->uncommitted, done->topic, done->partition);
        if (done->err || !own) continue;
        range taken = recall(source, done->topic, done->partition);
        if ((uint64_t)done->offset > taken.first) taken.first = (uint64_t)done->offset;
        remember(source, done->topic, done->partition, taken);
        if (own->offset == done->offset) {
            rd_kafka_topic_partition_list_del(self->uncommitted, done->topic, done->partition);
        }
    }
}

/* ---- The group */

/* Each starts again at its committed offset, so nothing from before is left to commit. */
static void on_assigned(weir_connector *source, const rd_kafka_topic_partition_list_t *partitions)
{
    consumer *self = source->state;
    rd_kafka_topic_partition_list_destroy(self->behind);
    rd_kafka_topic_partition_list_destroy(self->uncommitted);
    self->behind = rd_kafka_topic_partition_list_copy(partitions);
    self->uncommitted = rd_kafka_topic_partition_list_new(0);
    self->assigned_at = weir_steady_clock();
    weir_source_set_state(source, WEIR_SOURCE_CATCHING_UP);
}

static void on_tick(weir_connector *source)
{
    consumer *self = source->state;
    const weir_time now = weir_steady_clock();
    self->is_commit_due = true;
    commit_if_due(source);
    if (source->inflow->state == WEIR_SOURCE_CATCHING_UP &&
        (!self->behind->cnt || now - self->assigned_at > CATCHING_UP_SECONDS_MAX * WEIR_SECOND)) {
        weir_source_set_state(source, WEIR_SOURCE_CURRENT);
    } else if (!self->assigned_at && now - self->started_at > 2 * source->spec->timeout) {
        weir_error error;
        weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s:%u does not let it join its group",
                       source->spec->site.host.data, source->spec->site.port);
        weir_source_fail(source, &error);
    }
}

static void on_reset(weir_connector *source, const char *text)
{
    weir_arena arena = {0};
    weir_error why;
    weir_error_set(&why, WEIR_NOWHERE, WEIR_GONE,
                   "records may have been missed, as after Kafka's retention: %s", text);
    fprintf(stderr, "weir: the source `%s`: %s\n", source->spec->name.data, why.message);
    weir_source_reject(source, &arena, &(weir_arrival){0}, &why);
    weir_arena_free(&arena);
}

/* ---- Messages */

static void take_tombstone(weir_connector *source, const weir_arrival *arrival)
{
    weir_arena arena = {0};
    weir_event event = {.kind = WEIR_DELETE, .key = arrival->key, .position = {1, 1}};
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH, .publish.message.events = {&event, 1, 1}};
    if (weir_source_publish(source, &arena, arrival, &entry)) note_taken(source);
    weir_arena_free(&arena);
}

static void take(weir_connector *source, const rd_kafka_message_t *message)
{
    consumer *self = source->state;
    snprintf(self->topic, sizeof self->topic, "%s", rd_kafka_topic_name(message->rkt));
    self->partition = message->partition;
    self->offset = message->offset;
    const range taken = recall(source, self->topic, self->partition);
    if (taken.first <= (uint64_t)self->offset && (uint64_t)self->offset < taken.next) {
        source->inflow->message_count++;
        source->inflow->repeat_count++;
        pass(self);
        return;
    }
    const weir_arrival arrival = weir_kafka_arrival(message);
    weir_kafka_hold(self->link, true);
    if (!message->payload && arrival.key.length) {
        take_tombstone(source, &arrival);
    } else {
        weir_source_take(source, &arrival, note_taken);
    }
}

static void on_message(weir_connector *source, const rd_kafka_message_t *message)
{
    const consumer *self = source->state;
    weir_error error;
    if (!message->err) {
        take(source, message);
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        rd_kafka_topic_partition_list_del(self->behind, rd_kafka_topic_name(message->rkt),
                                          message->partition);
    } else {
        weir_error_set(&error, WEIR_NOWHERE, WEIR_IO_FAILED, "%s",
                       rd_kafka_message_errstr(message));
        weir_source_fail(source, &error);
    }
}

/* ---- Starting */

/* As a static member it takes up its partitions at once after a crash. */
static weir_status join(weir_connector *source, weir_arena *arena, weir_error *error)
{
    static const weir_kafka_handlers handlers = {.tick = on_tick,
                                                 .lost = weir_source_fail,
                                                 .message = on_message,
                                                 .assigned = on_assigned,
                                                 .committed = on_committed,
                                                 .reset = on_reset};
    const weir_connector_spec *spec = source->spec;
    const char *own = weir_arena_format(arena, "weir-%016" PRIx64 "-%s",
                                        weir_connector_engine(source)->broker, spec->name.data)
                          .data;
    const char *const settings[] = {"group.id",
                                    spec->group.length ? spec->group.data : own,
                                    "group.instance.id",
                                    own,
                                    "session.timeout.ms",
                                    weir_arena_format(arena, "%" PRId64, spec->timeout / 1000).data,
                                    "heartbeat.interval.ms",
                                    "1000",
                                    "max.poll.interval.ms",
                                    "3600000", /* It may wait that long for what it is to fetch. */
                                    "enable.auto.commit",
                                    "false",
                                    "enable.partition.eof",
                                    "true",
                                    "auto.offset.reset",
                                    "earliest",
                                    "isolation.level",
                                    "read_committed",
                                    "fetch.wait.max.ms",
                                    "100",
                                    "queued.max.messages.kbytes",
                                    "16384",
                                    NULL};
    return weir_kafka_open(source, &handlers, settings, &((consumer *)source->state)->link, error);
}

static void start(weir_connector *source)
{
    consumer *self = source->state;
    weir_arena arena = {0};
    weir_error error;
    self->started_at = weir_steady_clock();
    self->behind = rd_kafka_topic_partition_list_new(0);
    self->uncommitted = rd_kafka_topic_partition_list_new(0);
    weir_status status = join(source, &arena, &error);
    weir_arena_free(&arena);
    if (status == WEIR_OK) {
        rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(0);
        WEIR_EACH (topic, &source->spec->topics) {
            rd_kafka_topic_partition_list_add(topics, topic->data, RD_KAFKA_PARTITION_UA);
        }
        const rd_kafka_resp_err_t failure =
            rd_kafka_subscribe(weir_kafka_client(self->link), topics);
        rd_kafka_topic_partition_list_destroy(topics);
        if (failure) status = weir_fail(&error, WEIR_IO_FAILED, "%s", rd_kafka_err2str(failure));
    }
    if (status != WEIR_OK) weir_source_fail(source, &error);
}

const weir_driver weir_kafka_source = {
    .state_size = sizeof(consumer), .stop = stop, .start = start, .committed = commit_if_due};
