/* Engines that share the keys, against one that has them all. Errands come in any order that keeps
 * each sender's own, and any engine may at any time be made again from its snapshot and its log. */

#include "entries.h"

enum { SHARES_MAX = 5, KEY_COUNT = 24, STEP_COUNT = 500, SEED_COUNT = 20 };

typedef struct {
    weir_slice name;
    bool is_open;
    weir_slice zone;
} fact;

/* What the readers of some engines have come to know. */
typedef struct {
    weir_table facts, ids;
    size_t change_count;
} audience;

typedef struct {
    struct trial *trial;
    audience *audience;
    weir_engine *engine;
    weir_buffer snapshot, log;
    weir_buffer outboxes[SHARES_MAX];
} worker;

typedef struct trial {
    dice random;
    unsigned seed;
    weir_arena arena;
    weir_prefixes prefixes;
    weir_shapes shapes;
    weir_time clock;
    uint32_t count;
    struct {
        uint32_t from, to;
    } stalled; /* This way delivers nothing until the next comparison. */
    worker whole, front, shares[SHARES_MAX];
    audience of_whole, of_shares;
} trial;

/* A reader that drops repeats by their ids must lose nothing. */
static void check_id(worker *self, const weir_stream *stream, const weir_event *event)
{
    const weir_slice name =
        weir_arena_format(&self->trial->arena, "%s %.*s", stream->name.data, WEIR_SHOW(event->id));
    if (weir_table_find_named(&self->audience->ids, name)) {
        fail_msg("seed %u: the id of `%s` is used twice", self->trial->seed, name.data);
    }
    weir_table_create_named(&self->audience->ids, name, sizeof name);
}

static void hear(worker *self, const weir_stream *stream, const weir_event *event)
{
    weir_arena *arena = &self->trial->arena;
    const weir_notice *notice = event->notices.items;
    if (!notice && stream->definition->kind != WEIR_REASONER) return;
    const weir_slice about = notice ? event->key : weir_node_text(event->root);
    const weir_slice name =
        weir_arena_format(arena, "%s %.*s %.*s", stream->name.data, WEIR_SHOW(about),
                          WEIR_SHOW(notice ? notice->watcher : WEIR_SLICE("")));
    fact *known = weir_table_find_named(&self->audience->facts, name);
    if (!known) known = weir_table_create_named(&self->audience->facts, name, sizeof *known);
    if (notice && known->is_open == (notice->change == WEIR_ENTERS)) {
        fail_msg("seed %u: %s of `%s` is out of turn", self->trial->seed,
                 weir_transition_name(notice->change), name.data);
    }
    known->is_open = !notice || notice->change != WEIR_EXITS;
    if (notice) known->zone = weir_arena_copy(arena, notice->zone);
    self->audience->change_count++;
}

static void record(void *context, const weir_entry *entry)
{
    worker *self = context;
    weir_buffer bytes = {0};
    weir_encode_entry(&bytes, entry);
    weir_encode_bytes(&self->log, weir_buffer_slice(&bytes));
    weir_buffer_free(&bytes);
    if (entry->kind != WEIR_ENTRY_EVENT) return;
    const weir_stream *home =
        weir_catalog_find_id(&self->engine->catalog, entry->logged.streams.items[0]);
    assert_ptr_not_equal(home, self->engine->catalog.rejects);
    for (size_t i = 0; i < weir_event_span(entry->logged.event); i++) {
        const weir_event part = weir_event_part(&self->trial->arena, entry->logged.event, i);
        check_id(self, home, &part);
        hear(self, home, &part);
    }
}

static void hand(void *context, uint32_t share, weir_slice errand)
{
    weir_encode_bytes(&((worker *)context)->outboxes[share], errand);
}

static void step(worker *self, weir_entry *entry)
{
    weir_error error;
    entry->clock = self->trial->clock;
    if (weir_engine_step(self->engine, entry, &(weir_sink){record, NULL, self, hand}, NULL,
                         &error) != WEIR_OK) {
        fail_msg("seed %u: %s", self->trial->seed, error.message);
    }
}

static void define(worker *self, const char *kind, const char *name, const char *fields)
{
    weir_arena *arena = &self->trial->arena;
    weir_entry entry =
        entry_defining(arena, &self->trial->prefixes,
                       weir_arena_format(arena, "%s: {%s: %s}", kind, name, fields).data);
    self->engine->catalog.generation++;
    step(self, &entry);
}

static void save(worker *self)
{
    self->snapshot.length = self->log.length = 0;
    weir_engine_save(self->engine, &self->snapshot);
}

static void start(trial *owner, worker *self, weir_share share)
{
    static const char *const nears[] = {
        "within: 6, metric: chebyshev}", "within: 7, expire: 40s}",
        "zones: {red: 2, amber: 6}, rezone: true}, notify: changes"};
    const bool is_on_earth = owner->seed % 4 == 3;
    *self = (worker){
        owner, share.count ? &owner->of_shares : &owner->of_whole, weir_engine_create(), {0}, {0},
        {{0}}};
    self->engine->share = share;
    self->engine->sequence = weir_share_first_sequence(share);
    step(self, &(weir_entry){.kind = WEIR_ENTRY_START,
                             .start = {.broker = 7, .limits = WEIR_DEFAULT_LIMITS}});
    define(self, "streams", "s",
           is_on_earth ? "{key: id, position: {lon: x, lat: y}}"
                       : "{key: id, position: {x: x, y: y, frame: floor}}");
    define(self, "streams", "owners", "{key: owner}");
    define(self, "subscriptions", "n",
           weir_arena_format(&owner->arena, "{from: s, near: {each: all, %s}",
                             is_on_earth ? "within: 700km}" : nears[owner->seed % 4])
               .data);
    define(self, "reasoners", "met",
           "{from: s, by: room, window: all, inherit: false, text: '[(?a :room ?r) (?b :room ?r) "
           "notEqual(?a, ?b) "
           "uriConcat(?a, ?b, ?r, ?pair) -> (?pair :is :met)]'}");
    define(self, "subscriptions", "moved",
           "{from: s, where: '?root :id ?id; :x ?x', shape: {owner: '{id}-owner', x: '{x}'}, to: "
           "owners}");
    define(self, "subscriptions", "east", "{from: owners, if: 'x > 8', notify: changes}");
    define(self, "reasoners", "visits",
           "{from: s, by: room, window: all, text: '(?a :room ?r) -> (?a :visited ?r).'}");
    define(self, "subscriptions", "rooms",
           "{from: visits, where: '?root :visited ?r', shape: {room: '?r'}}");
    define(self, "subscriptions", "visitors", "{from: rooms, notify: changes}");
    save(self);
}

static void restore(worker *self)
{
    weir_error error;
    weir_arena arena = {0};
    const weir_share share = self->engine->share;
    weir_engine_destroy(self->engine);
    self->engine = weir_engine_create();
    self->engine->share = share;
    assert_int_equal(weir_engine_load(self->engine, weir_buffer_slice(&self->snapshot), &error),
                     WEIR_OK);
    for (weir_decoder in = {.rest = weir_buffer_slice(&self->log)}; in.rest.length;) {
        weir_entry entry;
        assert_int_equal(weir_decode_entry(weir_decode_bytes(&in), &arena, &entry, &error),
                         WEIR_OK);
        assert_int_equal(weir_engine_step(self->engine, &entry, NULL, NULL, &error), WEIR_OK);
    }
    weir_arena_free(&arena);
}

static void stop(worker *self)
{
    weir_engine_destroy(self->engine);
    weir_buffer_free(&self->snapshot);
    weir_buffer_free(&self->log);
    for (size_t i = 0; i < SHARES_MAX; i++) weir_buffer_free(&self->outboxes[i]);
}

/* False if there was none. */
static bool deliver(trial *self, uint32_t from, uint32_t to)
{
    weir_buffer *outbox = &(from == self->count ? &self->front : &self->shares[from])->outboxes[to];
    if (!outbox->length) return false;
    weir_decoder in = {.rest = weir_buffer_slice(outbox)};
    const weir_slice errand = weir_arena_copy(&self->arena, weir_decode_bytes(&in));
    weir_buffer_consume(outbox, outbox->length - in.rest.length);
    step(&self->shares[to], &(weir_entry){.kind = WEIR_ENTRY_ERRAND, .errand = errand});
    return true;
}

static void settle(trial *self)
{
    for (bool has_any = true; has_any;) {
        has_any = false;
        for (uint32_t from = 0; from <= self->count; from++) {
            for (uint32_t to = 0; to < self->count; to++) has_any |= deliver(self, from, to);
        }
    }
}

static void publish(worker *self, weir_slice key, weir_slice json)
{
    weir_error error;
    weir_event end = {.kind = WEIR_DELETE, .key = key};
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH, .publish.message.events = {&end, 1, 1}};
    const weir_reception reception = {
        .arena = &self->trial->arena,
        .shapes = &self->trial->shapes,
        .text = json,
        .stream = weir_catalog_find(&self->engine->catalog, WEIR_SLICE("s"))};
    if (json.length) {
        assert_int_equal(weir_receive(self->engine, &reception, &entry, &error), WEIR_OK);
    }
    entry.publish.stream = WEIR_SLICE("s");
    step(self, &entry);
}

/* The walk is about the origin, where the tiles meet. */
static void take_turn(trial *self, int places[KEY_COUNT][2])
{
    dice *random = &self->random;
    const unsigned n = roll(random, KEY_COUNT);
    for (size_t axis = 0; axis < 2; axis++) {
        const int next = places[n][axis] + (int)roll(random, 5) - 2;
        places[n][axis] = one_in(random, 8) || abs(next) > 20 ? (int)roll(random, 31) - 15 : next;
    }
    const weir_slice key = weir_arena_format(&self->arena, "r%u", n);
    const weir_slice json =
        one_in(random, 25)
            ? (weir_slice){0}
            : weir_arena_format(
                  &self->arena, "{\"id\":\"%s\",\"x\":%d,\"y\":%d,\"floor\":%d,\"room\":\"m%u\"}",
                  key.data, places[n][0], places[n][1], one_in(random, 10), roll(random, 40));
    publish(&self->whole, key, json);
    publish(&self->front, key, json);
    for (unsigned count = roll(random, 30); count > 0; count--) {
        const uint32_t from = roll(random, self->count + 1);
        const uint32_t to = roll(random, self->count);
        if (from != self->stalled.from || to != self->stalled.to) deliver(self, from, to);
    }
    if (one_in(random, 40)) save(&self->shares[roll(random, self->count)]);
    if (one_in(random, 40)) restore(&self->shares[roll(random, self->count)]);
}

static void check_within(const trial *self, const audience *some, const audience *others,
                         const char *which)
{
    size_t cursor = 0;
    for (const fact *each; (each = weir_table_next(&some->facts, &cursor));) {
        const fact *same = weir_table_find_named(&others->facts, each->name);
        if (each->is_open && !(same && same->is_open && weir_slice_equal(same->zone, each->zone))) {
            fail_msg("seed %u: only %s `%.*s`", self->seed, which, WEIR_SHOW(each->name));
        }
    }
}

/* The clock moves only once all is delivered, as a partition that is behind fires no timer. */
static void compare(trial *self)
{
    settle(self);
    self->clock += 25 * WEIR_SECOND;
    step(&self->whole, &(weir_entry){.kind = WEIR_ENTRY_TICK});
    for (uint32_t i = 0; i < self->count; i++) {
        step(&self->shares[i], &(weir_entry){.kind = WEIR_ENTRY_TICK});
    }
    settle(self);
    check_within(self, &self->of_whole, &self->of_shares, "the whole has");
    check_within(self, &self->of_shares, &self->of_whole, "the shares have");
    self->stalled.from = roll(&self->random, self->count);
    self->stalled.to = roll(&self->random, self->count);
}

TEST(shares_come_to_what_the_whole_does)
{
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        trial self = {.random = dice_for(seed),
                      .seed = seed,
                      .clock = 1000 * WEIR_SECOND,
                      .count = 1 + seed % SHARES_MAX};
        int places[KEY_COUNT][2] = {{0}};
        self.prefixes.arena = &self.arena;
        weir_prefixes_add_usual(&self.prefixes);
        start(&self, &self.whole, (weir_share){0});
        start(&self, &self.front, (weir_share){self.count, self.count});
        for (uint32_t i = 0; i < self.count; i++) {
            start(&self, &self.shares[i], (weir_share){i, self.count});
        }
        for (unsigned turn = 1; turn <= STEP_COUNT; turn++) {
            take_turn(&self, places);
            if (turn % 25 == 0) compare(&self);
        }
        assert_true(self.of_shares.change_count > STEP_COUNT);
        stop(&self.whole);
        stop(&self.front);
        for (uint32_t i = 0; i < self.count; i++) stop(&self.shares[i]);
        weir_table_free_all(&self.of_whole.facts);
        weir_table_free_all(&self.of_shares.facts);
        weir_table_free_all(&self.of_whole.ids);
        weir_table_free_all(&self.of_shares.ids);
        weir_shapes_free(&self.shapes);
        weir_arena_free(&self.arena);
    }
}

RUN_TESTS(CASE(shares_come_to_what_the_whole_does))
