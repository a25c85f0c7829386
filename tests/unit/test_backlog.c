/* A reader that falls behind retention, against an array of what was published. Each run has one
 * disk operation fail, by an error or by a loss of power. */
#include "faulty_disk.h"
#include "store/backlog.h"

enum { SEED_COUNT = 300, STEP_COUNT = 120, READER = 42 };

typedef struct {
    unsigned seed;
    dice random;
    faulty_disk *disk;
    weir_store *store;
    weir_backlog backlog;
    weir_time clock;
    uint64_t cursor;
    uint64_t sequences[STEP_COUNT]; /* Of the stream's events. */
    size_t count, spilled_count;
    weir_error error;
} trial;

static weir_status spill(void *context, uint64_t first_kept, weir_error *error)
{
    trial *self = context;
    weir_spilling spilling = {.stream = self->backlog.stream,
                              .after = self->cursor,
                              .first_kept = first_kept,
                              .count_max = UINT64_MAX};
    WEIR_TRY(weir_backlog_spill(&self->backlog, &spilling, error));
    self->spilled_count += spilling.count;
    return WEIR_OK;
}

static weir_status publish(trial *self, const char *stream, size_t size)
{
    static const char padding[3000] = {0};
    weir_event event = {.json = {padding, size}};
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .clock = self->clock,
                        .publish = {.stream = weir_slice_of(stream),
                                    .message = {.events = {&event, 1, 1}},
                                    .may_create = true}};
    assert_int_equal(weir_store_apply(self->store, &entry, NULL, &self->error), WEIR_OK);
    return weir_store_commit(self->store, &self->error);
}

static void stop(trial *self)
{
    weir_backlog_close(&self->backlog);
    weir_store_close(self->store);
    self->store = NULL;
}

static weir_stream *stream_of(const trial *self)
{
    return weir_catalog_find(&self->store->engine->catalog, WEIR_SLICE("read"));
}

static weir_status start(trial *self)
{
    if (self->disk->is_off) faulty_disk_power_on(self->disk);
    WEIR_TRY(weir_store_open(&(weir_store_options){.disk = &self->disk->disk, .new_broker = 7},
                             &self->store, &self->error));
    weir_entry entry = {.kind = WEIR_ENTRY_START,
                        .clock = self->clock,
                        .start = {.broker = 7, .limits = WEIR_DEFAULT_LIMITS}};
    entry.start.limits.retain_size = 9000;
    assert_int_equal(weir_store_apply(self->store, &entry, NULL, &self->error), WEIR_OK);
    WEIR_TRY(weir_store_commit(self->store, &self->error));
    if (!stream_of(self)) WEIR_TRY(publish(self, "read", 1));
    /* A commit that failed may be there even so. */
    if (stream_of(self)->event_count > self->count) {
        self->sequences[self->count++] = self->store->engine->sequence;
    }
    self->store->dropping = spill;
    self->store->context = self;
    self->backlog =
        (weir_backlog){.store = self->store, .reader = READER, .stream = stream_of(self)->id};
    return weir_backlog_open(&self->backlog, &self->error);
}

static size_t count_until(const trial *self, uint64_t sequence)
{
    size_t count = 0;
    while (count < self->count && self->sequences[count] <= sequence) count++;
    return count;
}

static bool take(void *context, const weir_event *event)
{
    trial *self = context;
    if (event->sequence != self->sequences[count_until(self, self->cursor)]) {
        fail_msg("seed %u: an event was passed over or given twice", self->seed);
    }
    self->cursor = event->sequence;
    return true;
}

static weir_status check_counts(trial *self)
{
    const weir_tracks *tracks = &self->store->log.tracks;
    uint64_t waiting_count;
    WEIR_TRY(weir_backlog_count(&self->backlog, self->cursor, &waiting_count, &self->error));
    if (waiting_count != self->count - count_until(self, self->cursor)) {
        fail_msg("seed %u: the count is wrong", self->seed);
    }

    const uint64_t before = 1 + roll(&self->random, self->store->engine->sequence + 1);
    const size_t wanted = roll(&self->random, 12);
    const size_t end = count_until(self, before - 1);
    size_t first = count_until(self, weir_tracks_last_dropped(tracks, self->backlog.stream));
    if (first + wanted < end) first = end - wanted;
    weir_log_places places = {0};
    const weir_status status = weir_tracks_find_before(tracks, self->backlog.stream, before, wanted,
                                                       &places, &self->error);
    bool is_same = places.count == (first < end ? end - first : 0);
    for (size_t i = 0; is_same && i < places.count; i++) {
        is_same = places.items[i].sequence == self->sequences[first + i];
    }
    free(places.items);
    if (status == WEIR_OK && !is_same) fail_msg("seed %u: the last places are wrong", self->seed);
    return status;
}

static weir_status step(trial *self)
{
    if (!self->store) WEIR_TRY(start(self));
    const unsigned choice = roll(&self->random, 20);
    if (choice < 9) {
        WEIR_TRY(publish(self, "read", 1 + roll(&self->random, 900)));
        self->sequences[self->count++] = self->store->engine->sequence;
    } else if (choice < 14) {
        WEIR_TRY(publish(self, "other", 3000));
    } else if (choice < 16) {
        WEIR_TRY(weir_backlog_read(&self->backlog, self->cursor, roll(&self->random, 6), take, self,
                                   &self->error));
        weir_backlog_trim(&self->backlog, self->cursor, UINT64_MAX);
    } else if (choice == 16) {
        return WEIR_IO_FAILED; /* It stops. */
    }
    WEIR_TRY(weir_store_maintain(self->store, self->clock, &self->error));
    return check_counts(self);
}

TEST(a_reader_gets_each_event_once_whatever_retention_and_the_disk_do)
{
    size_t spilled_count = 0;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        trial self = {.seed = seed, .random = dice_for(seed)};
        self.disk = faulty_disk_create(seed);
        self.disk->failing_operation = 1 + roll(&self.random, 900);
        self.disk->fault = seed % 2 ? LOSS_OF_POWER : DISK_ERROR;
        for (unsigned i = 1; i < STEP_COUNT; i++) {
            self.clock = i * WEIR_SECOND;
            if (step(&self) != WEIR_OK || self.disk->is_off) stop(&self);
        }
        self.disk->failing_operation = 0;
        stop(&self);
        assert_int_equal(start(&self), WEIR_OK);
        assert_int_equal(
            weir_backlog_read(&self.backlog, self.cursor, STEP_COUNT, take, &self, &self.error),
            WEIR_OK);
        assert_int_equal(self.cursor, self.sequences[self.count - 1]);
        spilled_count += self.spilled_count;
        stop(&self);
        faulty_disk_destroy(self.disk);
    }
    assert_true(spilled_count > 10 * SEED_COUNT);
}

RUN_TESTS(CASE(a_reader_gets_each_event_once_whatever_retention_and_the_disk_do))
