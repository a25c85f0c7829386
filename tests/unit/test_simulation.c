/* Plays each scenario once with no fault, and then with faults. After every recovery the broker
 * must be at a step no earlier than the last that it acknowledged, and its log, twins, timers and
 * windows must be those of the faultless run at that step.
 *
 * WEIR_SEEDS=FIRST-LAST chooses the scenarios; a failure prints its own. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faulty_disk.h"
#include "likeness.h"
#include "scenario.h"
#include "syntax/event_writer.h"

#define STEP_MEMO WEIR_SLICE("steps") /* How many are done. Each step's commit has it. */

/* Only one seed in so many has each of its operations, or each of its allocations, fail in turn. */
enum { SEED_COUNT = 2000, SEEDS_FOR_EACH_SWEEP = 400, SEEDS_FOR_EACH_ALLOCATION_SWEEP = 2000 };

typedef struct {
    uint64_t stream, sequence;
    weir_slice line;
} logged_event;

typedef WEIR_VECTOR(logged_event) logged_events;

typedef struct {
    unsigned seed;
    scenario story;
    likeness after[STEP_COUNT + 1]; /* So many steps. */
    logged_events events;           /* In the story's arena. */
    unsigned operation_count;
} reference;

typedef struct {
    reference *clean;
    faulty_disk *disk;
    weir_store *store;
    size_t acknowledged_count, done_count;
    unsigned operation_count; /* The disk's, at the end of the story. */
    bool is_recording;
    dice *more_faults; /* Unless it is NULL, one fault leads to the next. */
    char fault[64];
    weir_error error;
} run;

static struct {
    uint64_t recoveries, notifications;
} totals;

static void expect(const run *self, bool holds, const char *what, const char *detail)
{
    if (holds) return;
    scenario_print(&self->clean->story);
    fprintf(stderr, "WEIR_SEEDS=%u-%u, %s, after %zu steps: %s %s\n", self->clean->seed,
            self->clean->seed, self->fault, self->done_count, what, detail);
    abort();
}

/* ---- Comparing */

/* Appends a stream's events after a sequence number. */
static void read_events(run *self, const weir_stream *stream, uint64_t after, weir_arena *arena,
                        logged_events *out)
{
    weir_log_places places = {0};
    weir_event_writer writer = {.format = WEIR_NDJSON, .prefixes = &self->clean->story.prefixes};
    weir_status status = weir_store_find(self->store, stream->id, (weir_slice){0}, after, SIZE_MAX,
                                         &places, &self->error);
    for (size_t i = 0; i < places.count && status == WEIR_OK; i++) {
        const weir_event *event;
        weir_buffer line = {.arena = arena};
        status = weir_log_read(&self->store->log, places.items[i], stream->id, arena, &event,
                               &self->error);
        if (status != WEIR_OK) break;
        status = weir_event_write(&writer, &line, arena, stream->name, event, &self->error);
        WEIR_ARENA_PUSH(
            arena, out,
            (logged_event){stream->id, event->sequence, weir_slice_of(weir_buffer_string(&line))});
    }
    expect(self, status == WEIR_OK, "the log cannot be read:", self->error.message);
    free(places.items);
}

static int compare_logged(const void *left, const void *right)
{
    const logged_event *a = left;
    const logged_event *b = right;
    if (a->sequence != b->sequence) return a->sequence < b->sequence ? -1 : 1;
    return (a->stream > b->stream) - (a->stream < b->stream);
}

/* Appends those of all streams that retention has left, after a sequence number and in order. */
static void read_log(run *self, uint64_t after, weir_arena *arena, logged_events *out)
{
    size_t cursor = 0;
    for (const weir_stream *each;
         (each = weir_table_next(&self->store->engine->catalog.by_name, &cursor));) {
        const uint64_t dropped = weir_tracks_last_dropped(&self->store->log.tracks, each->id);
        expect(self, !dropped || self->clean->story.limits.retain_size != UINT64_MAX,
               "events were dropped from", each->name.data);
        const size_t count = out->count;
        read_events(self, each, after > dropped ? after : dropped, arena, out);
        if (out == &self->clean->events && !weir_stream_spec_of(each)) {
            totals.notifications += out->count - count;
        }
    }
    WEIR_SORT(out, compare_logged);
}

static void compare_events(run *self)
{
    weir_arena arena = {0};
    logged_events found = {0};
    read_log(self, 0, &arena, &found);
    size_t count = 0;
    WEIR_EACH (each, &self->clean->events) {
        if (each->sequence > self->clean->after[self->done_count].sequence ||
            each->sequence <= weir_tracks_last_dropped(&self->store->log.tracks, each->stream) ||
            !weir_catalog_find_id(&self->store->engine->catalog, each->stream)) {
            continue;
        }
        expect(self, count < found.count, "it lacks", each->line.data);
        const weir_slice line = found.items[count++].line;
        expect(self, weir_slice_equal(line, each->line), line.data, each->line.data);
    }
    if (count < found.count) expect(self, false, "it also has", found.items[count].line.data);
    weir_arena_free(&arena);
}

static void compare(run *self)
{
    const likeness *wanted = &self->clean->after[self->done_count];
    const likeness found = likeness_of(self->store->engine);
    compare_events(self);
    expect(self, found.sequence == wanted->sequence, "the number of events differs", "");
    for (aspect i = 0; i < ASPECT_COUNT; i++) {
        expect(self, found.sums[i] == wanted->sums[i], "there are other", aspect_names[i]);
    }
}

static void record(run *self)
{
    reference *clean = self->clean;
    const size_t done = self->done_count;
    read_log(self, done ? clean->after[done - 1].sequence : 0, &clean->story.arena, &clean->events);
    clean->after[done] = likeness_of(self->store->engine);
}

/* ---- Allocations. The linker sends weir's own here. */

static struct {
    bool is_on, is_child;
    uint64_t count;
    run *current;
    int standard_error;
} sweep;

/* The child goes on with a failed allocation, and the parent as if nothing had happened. */
static bool allocation_fails(void)
{
    if (!sweep.is_on) return false;
    snprintf(sweep.current->fault, sizeof sweep.current->fault, "allocation %" PRIu64 " fails",
             ++sweep.count);
    const pid_t child = fork();
    int ending = 0;
    if (child == 0) {
        sweep.is_on = false;
        sweep.is_child = true;
        sweep.standard_error = dup(STDERR_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO); /* For weir's last words. */
        return true;
    }
    expect(sweep.current, waitpid(child, &ending, 0) == child && ending == 0,
           "the process did not exit and recover", "");
    totals.recoveries++;
    return false;
}

static void recover(run *self);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_reallocarray(void *block, size_t count, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_reallocarray(void *block, size_t count, size_t size);
void __wrap__Exit(int status);

void *__wrap_malloc(size_t size)
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_reallocarray(block, count, size);
}

/* What follows stands for the next process, which has only the disk. */
void __wrap__Exit(int status)
{
    dup2(sweep.standard_error, STDERR_FILENO);
    expect(sweep.current, sweep.is_child && status != 0, "it exits for no reason", "");
    sweep.current->store = NULL;
    recover(sweep.current);
    _exit(0);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

/* ---- Running */

/* The test's own reading neither fails nor counts. */
static void look(run *self, void (*at)(run *self))
{
    const unsigned count = self->disk->operation_count;
    const unsigned failing = self->disk->failing_operation;
    const bool was_sweeping = sweep.is_on;
    sweep.is_on = false;
    self->disk->failing_operation = 0;
    at(self);
    self->disk->operation_count = count;
    self->disk->failing_operation = failing;
    sweep.is_on = was_sweeping;
}

static void arm(run *self, unsigned operation, disk_fault fault)
{
    static const char *const names[] = {"an error", "a kill", "a loss of power"};
    self->disk->failing_operation = operation;
    self->disk->fault = fault;
    snprintf(self->fault, sizeof self->fault, "%s at operation %u", names[fault], operation);
}

static void arm_next(run *self)
{
    if (!self->more_faults || self->disk->operation_count < self->disk->failing_operation) return;
    const unsigned distance = 1 + roll(self->more_faults, self->clean->operation_count / 2);
    arm(self, self->disk->operation_count + distance, roll(self->more_faults, DISK_FAULT_COUNT));
}

static void stop(run *self)
{
    weir_store_close(self->store);
    self->store = NULL;
}

static weir_status open_store(run *self)
{
    scenario *story = &self->clean->story;
    WEIR_TRY(weir_store_open(&(weir_store_options){.disk = &self->disk->disk, .new_broker = 7},
                             &self->store, &self->error));
    if (self->store->engine->broker) return WEIR_OK;
    start_with_config(self->store, &story->prefixes, "{}", story->limits, STORY_START);
    weir_entry entry = entry_defining(&story->arena, &story->prefixes, streams);
    WEIR_TRY(weir_store_apply(self->store, &entry, NULL, &self->error));
    return weir_store_commit(self->store, &self->error);
}

/* After an error the store has recovered by itself, and is left as it is. */
static void recover(run *self)
{
    enum { ATTEMPTS_MAX = 50 };
    for (unsigned attempt = 1;; attempt++) {
        if (self->store &&
            (self->disk->is_off || !self->store->engine || !self->store->engine->broker)) {
            stop(self);
        }
        if (self->disk->is_off) faulty_disk_power_on(self->disk);
        arm_next(self);
        if (self->store || (open_store(self) == WEIR_OK && !self->disk->is_off)) break;
        expect(self, attempt < ATTEMPTS_MAX, "it does not recover:", self->error.message);
    }
    const weir_slice memo = weir_ledger_get(&self->store->engine->ledger, STEP_MEMO);
    self->done_count = weir_decode_count(&(weir_decoder){.rest = memo});
    expect(self, self->done_count >= self->acknowledged_count, "an acknowledged step is lost", "");
    self->acknowledged_count = self->done_count; /* Readers may now see it. */
    look(self, self->is_recording && !self->done_count ? record : compare);
    totals.recoveries++;
}

static weir_status take_step(run *self, bool has_interlude)
{
    const story_step *step = &self->clean->story.steps[self->done_count];
    const interlude before = has_interlude ? step->before : GO_ON;
    if (before == MAINTAIN) WEIR_TRY(weir_store_maintain(self->store, step->clock, &self->error));
    if (before == SNAPSHOT) WEIR_TRY(weir_store_snapshot(self->store, &self->error));
    if (before == RESTART && !self->is_recording) {
        stop(self);
        WEIR_TRY(open_store(self));
    }
    if (scenario_apply(&self->clean->story, step, self->store, &self->error) != WEIR_OK) {
        weir_store_roll_back(self->store);
        return self->error.status;
    }
    char count[WEIR_COUNT_SIZE_MAX];
    const weir_memo memo = {
        STEP_MEMO, weir_slice_between(count, weir_write_count(count, self->done_count + 1))};
    WEIR_TRY(weir_store_apply(
        self->store, &(weir_entry){.kind = WEIR_ENTRY_MEMO, .clock = step->clock, .memo = memo},
        NULL, &self->error));
    return weir_store_commit(self->store, &self->error);
}

/* It ends with a loss of power, which must take nothing. */
static void play(run *self)
{
    recover(self);
    for (bool is_retry = false; self->done_count < STEP_COUNT;) {
        const bool is_done = take_step(self, !is_retry) == WEIR_OK;
        expect(self, is_done || self->disk->failing_operation,
               "a step fails:", self->error.message);
        if (is_done) self->acknowledged_count = ++self->done_count;
        if (is_done && self->is_recording) look(self, record);
        if (is_done &&
            self->store->engine->sequence != self->clean->after[self->done_count].sequence) {
            look(self, compare); /* So that it fails at the first step that differs. */
        }
        if (!is_done || self->disk->is_off) recover(self);
        is_retry = !is_done;
    }
    if (sweep.is_child) _exit(1); /* It has gone on without the memory. */
    sweep.is_on = false;
    look(self, compare);
    self->operation_count = self->disk->operation_count;
    self->more_faults = NULL;
    self->disk->failing_operation = 0;
    self->disk->fault = LOSS_OF_POWER;
    self->disk->is_off = true;
    self->is_recording = false;
    recover(self);
    stop(self);
    faulty_disk_destroy(self->disk);
}

static run run_of(reference *clean)
{
    return (run){.clean = clean, .disk = faulty_disk_create(clean->seed), .fault = "no fault"};
}

/* It frees `clean`. */
static void try_story(reference *clean, void (*try_faults)(reference *clean))
{
    run recording = run_of(clean);
    recording.is_recording = true;
    play(&recording);
    clean->operation_count = recording.operation_count;
    try_faults(clean);
    weir_arena_free(&clean->story.arena);
    free(clean);
}

static void for_each_seed(unsigned step, void (*try_faults)(reference *clean))
{
    unsigned first = 0;
    unsigned last = SEED_COUNT - 1;
    weir_slice range = weir_slice_of(getenv("WEIR_SEEDS"));
    uint64_t number;
    if (weir_slice_to_count(weir_slice_split(&range, '-'), &number)) first = (unsigned)number;
    if (weir_slice_to_count(range, &number)) last = (unsigned)number;
    totals.recoveries = totals.notifications = 0;
    for (unsigned seed = first; seed <= last; seed += step) {
        reference *clean = WEIR_NEW(reference);
        clean->seed = seed;
        scenario_make(&clean->story, seed);
        try_story(clean, try_faults);
    }
    const unsigned count = (last - first) / step + 1;
    print_message("%u scenarios, %" PRIu64 " notifications, %" PRIu64 " recoveries\n", count,
                  totals.notifications, totals.recoveries);
    assert_true(count < 100 || totals.notifications > 20 * (uint64_t)count);
}

static void fail_at_random(reference *clean)
{
    dice random = dice_for(clean->seed + 1);
    run faulty = run_of(clean);
    faulty.more_faults = &random;
    play(&faulty);
}

/* The reference never restarts, and so has fewer. */
static void fail_each_operation(reference *clean)
{
    run counting = run_of(clean);
    play(&counting);
    for (unsigned operation = 1; operation <= counting.operation_count; operation++) {
        for (disk_fault fault = 0; fault < DISK_FAULT_COUNT; fault++) {
            run faulty = run_of(clean);
            arm(&faulty, operation, fault);
            play(&faulty);
        }
    }
}

static void fail_each_allocation(reference *clean)
{
    run faulty = run_of(clean);
    sweep.current = &faulty;
    sweep.count = 0;
    sweep.is_on = true;
    play(&faulty);
    sweep.current = NULL;
    assert_true(sweep.count > 500);
}

TEST(each_allocation_may_fail)
{
    for_each_seed(SEEDS_FOR_EACH_ALLOCATION_SWEEP, fail_each_allocation);
}

TEST(each_disk_operation_may_fail_in_each_way)
{
    for_each_seed(SEEDS_FOR_EACH_SWEEP, fail_each_operation);
}

TEST(faults_may_follow_one_another)
{
    for_each_seed(1, fail_at_random);
}

/* Seeded stories seldom have these: a stream that changes between two turns of catching up, which
 * decides whether `x` is merged in; and an event whose key had the same time in an earlier turn. */
TEST(what_a_subscription_makes_of_the_past_does_not_depend_on_restarts)
{
    const struct {
        step_kind kind;
        const char *text;
    } steps[] = {
        {DEFINE, "streams: {fleet: {key: id, time: ts, state: replace}}"},
        {PUBLISH, "{\"id\":\"a\",\"ts\":1800000000,\"x\":1}"},
        {PUBLISH, "{\"id\":\"a\",\"ts\":1800000000,\"temp\":1}"},
        {PUBLISH, "{\"id\":\"b\",\"ts\":1800000000,\"temp\":9}"},
        {DEFINE,
         "subscriptions: {past: {from: fleet, if: temp > 2, notify: changes, since: start}}"},
        {CATCH_UP, ""},
        {DEFINE, "streams: {fleet: {key: id, time: ts}}"},
        {PUBLISH, "{\"id\":\"a\",\"ts\":1800000001,\"temp\":9}"},
        {CATCH_UP, ""},
        {PUBLISH, "{\"id\":\"b\",\"ts\":1800000000,\"temp\":1}"},
        {CATCH_UP, ""},
    };
    reference *clean = WEIR_NEW(reference);
    scenario_make(&clean->story, 0);
    clean->story.limits = WEIR_DEFAULT_LIMITS;
    for (size_t i = 0; i < STEP_COUNT; i++) {
        story_step *step = &clean->story.steps[i];
        *step = (story_step){.kind = TICK,
                             .clock = STORY_START + (weir_time)i * WEIR_SECOND,
                             .name = WEIR_SLICE("fleet")};
        if (i >= WEIR_COUNT(steps)) continue;
        step->kind = steps[i].kind;
        step->text = weir_slice_of(steps[i].text);
    }
    totals.notifications = 0;
    try_story(clean, fail_each_operation);
    assert_int_equal(totals.notifications, 3);
}

/* The first forks, which is quicker while the heap is small. */
RUN_TESTS(CASE(each_allocation_may_fail), CASE(each_disk_operation_may_fail_in_each_way),
          CASE(faults_may_follow_one_another),
          CASE(what_a_subscription_makes_of_the_past_does_not_depend_on_restarts))
