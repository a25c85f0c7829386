/* A ring of brokers in memory, whose frames are delayed, lost with their links, or garbled. */
#include "entries.h"
#include "faulty_disk.h"
#include "network/network.h"
#include "syntax/event_writer.h"
#include "syntax/message.h"

enum { BROKER_COUNT = 4, STEP_COUNT = 150 };

static const char config[] = "streams: {own: {key: id}, shared: {key: id}}\n"
                             "subscriptions: {far: {from: own, scope: network, object: 1-9999,"
                             " where: '?root :n ?n GRAPH ?g { ?twin :n ?m }'}}";

typedef struct {
    faulty_disk *disk;
    weir_store *store;
    weir_network *network;
    weir_link *ends[2]; /* Of the cable to the next broker: here, and there. */
    unsigned published_count;
} broker;

typedef struct {
    broker brokers[BROKER_COUNT];
    weir_arena arena;
    weir_prefixes prefixes;
    dice random;
    bool garbles;
} ring;

static weir_time now;

static weir_time read_clock(void)
{
    return now;
}

static void ignore(void *context)
{
    (void)context;
}

static weir_status apply(void *context, weir_entry *entry, weir_receipt *receipt, weir_error *error)
{
    entry->clock = now;
    return weir_store_apply(((broker *)context)->store, entry, receipt, error);
}

static void commit(broker *self)
{
    assert_int_equal(weir_store_commit(self->store, &(weir_error){0}), WEIR_OK);
}

static void start(ring *all, size_t number)
{
    broker *self = &all->brokers[number];
    weir_error error;
    const weir_store_options options = {.disk = &self->disk->disk, .new_broker = number + 1};
    assert_int_equal(weir_store_open(&options, &self->store, &error), WEIR_OK);
    start_with_config(self->store, &all->prefixes, config, WEIR_DEFAULT_LIMITS, now);
    commit(self);
    self->network =
        weir_network_create(&(weir_network_options){self->store, false, read_clock, apply, self});
}

static void cut(broker *self)
{
    for (size_t i = 0; i < 2; i++) weir_link_close(self->ends[i]);
    self->ends[0] = self->ends[1] = NULL;
}

/* What it has not committed is lost. */
static void stop(ring *all, size_t number)
{
    broker *self = &all->brokers[number];
    cut(self);
    cut(&all->brokers[(number + BROKER_COUNT - 1) % BROKER_COUNT]);
    weir_network_destroy(self->network);
    weir_store_close(self->store);
}

static void carry(ring *all, size_t number, size_t from)
{
    static weir_slice shared = {"shared", sizeof "shared" - 1};
    static const weir_slices reflected = {&shared, 1, 1};
    broker *self = &all->brokers[number];
    if (!self->ends[0]) {
        self->ends[0] = weir_link_open(self->network, &reflected, ignore, NULL);
        self->ends[1] =
            weir_link_open(all->brokers[(number + 1) % BROKER_COUNT].network, NULL, ignore, NULL);
    }
    weir_buffer frames = {.arena = &all->arena};
    weir_link_take(self->ends[from], &frames);
    if (all->garbles && frames.length > 100 && one_in(&all->random, 3)) {
        frames.data[roll(&all->random, frames.length)] = (char)roll(&all->random, 256);
    }
    if (weir_link_receive(self->ends[!from], weir_buffer_slice(&frames), &(weir_error){0}) !=
        WEIR_OK) {
        assert_true(all->garbles);
        cut(self);
    }
}

static void turn(broker *self)
{
    commit(self);
    weir_network_turn(self->network);
}

static void settle(ring *all)
{
    for (size_t i = 0; i < (size_t)40 * BROKER_COUNT; i++) {
        turn(&all->brokers[i % BROKER_COUNT]);
        for (size_t from = 0; from < 2; from++) carry(all, i % BROKER_COUNT, from);
    }
}

static void publish(ring *all, size_t number)
{
    broker *self = &all->brokers[number];
    const weir_slice text = weir_arena_format(
        &all->arena, "[] :id 'b%zu'; :n %u; <urn:weir:tag> 7 .", number, ++self->published_count);
    const weir_slice whole =
        weir_arena_format(&all->arena, "@prefix : <urn:weir:data:> . %s", text.data);
    for (size_t i = 0; i < 2; i++) {
        weir_error error;
        weir_reading reading = {
            .arena = &all->arena, .limits = &WEIR_DEFAULT_LIMITS, .error = &error};
        weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                            .publish.stream = weir_slice_of(i ? "own" : "shared")};
        assert_int_equal(weir_message_read(&reading, &(weir_framing){.format = WEIR_TURTLE}, whole,
                                           1, &entry.publish.message),
                         WEIR_OK);
        assert_int_equal(apply(self, &entry, NULL, &error), WEIR_OK);
    }
    commit(self);
}

/* Whatever has been taken in can be read and written. Unless garbled, it is all there in order. */
static void check(ring *all, broker *self, const char *name, unsigned seed)
{
    const weir_stream *stream =
        weir_catalog_find(&self->store->engine->catalog, weir_slice_of(name));
    weir_event_writer writer = {.format = WEIR_NDJSON, .prefixes = &all->prefixes};
    weir_log_places places = {0};
    weir_error error;
    unsigned counts[BROKER_COUNT] = {0};
    assert_int_equal(
        weir_store_find(self->store, stream->id, (weir_slice){0}, 0, 10000, &places, &error),
        WEIR_OK);
    WEIR_EACH (place, &places) {
        const weir_event *event;
        assert_int_equal(
            weir_log_read(&self->store->log, *place, stream->id, &all->arena, &event, &error),
            WEIR_OK);
        weir_event_write(&writer, &(weir_buffer){.arena = &all->arena}, &all->arena, stream->name,
                         event, &error);
        if (!all->garbles &&
            !weir_term_equal(weir_graph_object(&event->graph, event->root, "urn:weir:data:n"),
                             weir_term_integer(++counts[event->key.data[1] - '0']))) {
            fail_msg("seed %u: `%s` is out of order", seed, name);
        }
    }
    for (size_t i = 0; !all->garbles && i < BROKER_COUNT; i++) {
        if (counts[i] != all->brokers[i].published_count) fail_msg("seed %u: `%s`", seed, name);
    }
    weir_event_writer_free(&writer);
    free(places.items);
}

static void step(ring *all)
{
    const size_t number = roll(&all->random, BROKER_COUNT);
    broker *self = &all->brokers[number];
    const unsigned choice = roll(&all->random, 100);
    now += 1000;
    if (choice < 2) {
        cut(self);
    } else if (choice < 4) {
        if (one_in(&all->random, 2)) {
            commit(self);
            assert_int_equal(weir_store_snapshot(self->store, &(weir_error){0}), WEIR_OK);
        }
        stop(all, number);
        start(all, number);
    } else if (choice < 15) {
        publish(all, number);
    } else {
        turn(self);
        carry(all, number, 0);
        carry(all, (number + BROKER_COUNT - 1) % BROKER_COUNT, 1);
    }
}

static void run(unsigned seed, bool garbles)
{
    ring all = {.random = dice_for(seed)};
    all.prefixes.arena = &all.arena;
    weir_prefixes_add_usual(&all.prefixes);
    now = WEIR_HOUR;
    for (size_t i = 0; i < BROKER_COUNT; i++) {
        all.brokers[i].disk = faulty_disk_create(0);
        start(&all, i);
    }
    settle(&all);
    all.garbles = garbles;
    for (unsigned i = 0; i < STEP_COUNT; i++) step(&all);
    settle(&all);
    for (size_t i = 0; i < BROKER_COUNT; i++) {
        commit(&all.brokers[i]);
        check(&all, &all.brokers[i], "far", seed);
        check(&all, &all.brokers[i], "shared", seed);
    }
    for (size_t i = 0; i < BROKER_COUNT; i++) {
        stop(&all, i);
        faulty_disk_destroy(all.brokers[i].disk);
    }
    weir_arena_free(&all.arena);
}

TEST(each_event_comes_once_and_in_order_whatever_breaks)
{
    for (unsigned seed = 0; seed < 140; seed++) run(seed, false);
}

TEST(garbled_frames_break_no_broker)
{
    for (unsigned seed = 0; seed < 60; seed++) run(seed, true);
}

RUN_TESTS(CASE(each_event_comes_once_and_in_order_whatever_breaks),
          CASE(garbled_frames_break_no_broker))
