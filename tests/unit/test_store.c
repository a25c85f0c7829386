/* Breaks each disk operation of a run in turn, by an error or by a loss of power. With the
 * publisher retrying, a subscriber must get just what it gets when nothing breaks. */
#include "faulty_disk.h"
#include "store/store.h"
#include "syntax/event_writer.h"
#include "syntax/message.h"
#include "syntax/yaml.h"

enum { MESSAGE_COUNT = 48, ATTEMPTS_MAX = 4 };

static const char config[] =
    "streams: {fleet: {key: id, time: ts, id: n, state: all}}\n"
    "subscriptions: {warm: {from: fleet, if: temp > 2}, alerts: {from: rise, type: Rising}}\n"
    "reasoners:\n"
    "  rise:\n"
    "    from: warm\n"
    "    window: {size: 3, sliding: true}\n"
    "    text: '[(?t temp ?a) (?t temp ?b) sum(?a, 1, ?b) noValue(?t temp 6) -> (?t rdf:type "
    "Rising) (?t to ?b)]'\n";

typedef struct {
    faulty_disk *disk;
    uint64_t retain_size;
    weir_store *store;
    weir_arena arena;
    weir_prefixes prefixes;
    weir_time clock;
    uint64_t cursor;
    weir_buffer heard;
    weir_error error;
} broker;

static weir_status configure(broker *self)
{
    weir_tree *top;
    weir_entry start = {.kind = WEIR_ENTRY_START,
                        .clock = self->clock,
                        .start = {.broker = self->store->log.salt, .limits = WEIR_DEFAULT_LIMITS}};
    weir_entry define = {
        .kind = WEIR_ENTRY_DEFINE, .clock = self->clock, .define = {.is_config = true}};
    start.start.limits.retain_size = self->retain_size;
    assert_int_equal(weir_yaml_parse(&self->arena, weir_slice_of(config), &top, &self->error),
                     WEIR_OK);
    WEIR_EACH_CHILD (map, top) {
        WEIR_EACH_CHILD (fields, map) {
            weir_definition *definition;
            assert_int_equal(weir_definition_compile(weir_kind_of_plural(map->name), fields,
                                                     &self->prefixes, &definition, &self->error),
                             WEIR_OK);
            WEIR_PUSH(&define.define.definitions, definition);
        }
    }
    assert_int_equal(weir_store_apply(self->store, &start, NULL, &self->error), WEIR_OK);
    assert_int_equal(weir_store_apply(self->store, &define, NULL, &self->error), WEIR_OK);
    return weir_store_commit(self->store, &self->error);
}

static void stop(broker *self)
{
    weir_store_close(self->store);
    self->store = NULL;
}

static weir_status start(broker *self)
{
    if (self->disk->is_off) {
        stop(self);
        faulty_disk_power_on(self->disk);
    }
    if (self->store) return weir_store_maintain(self->store, self->clock, &self->error);
    const weir_store_options options = {.disk = &self->disk->disk, .new_broker = 7};
    WEIR_TRY(weir_store_open(&options, &self->store, &self->error));
    const weir_status status = configure(self);
    if (status != WEIR_OK) stop(self);
    return status;
}

static weir_status publish(broker *self, unsigned number)
{
    weir_buffer text = {.arena = &self->arena};
    for (unsigned i = 2 * number; i < 2 * number + 2; i++) {
        weir_put_format(&text, "{\"id\": \"t%u\", \"n\": %u, \"ts\": %u, \"temp\": %u}\n", i % 2, i,
                        i % 11 ? i + 100 : i + 90, (i / 2 + i % 2 * 3) % 10);
    }
    weir_reading reading = {
        .arena = &self->arena, .limits = &WEIR_DEFAULT_LIMITS, .error = &self->error};
    weir_message message = {0};
    WEIR_TRY(weir_message_read(&reading, &(weir_framing){.format = WEIR_JSON},
                               weir_buffer_slice(&text), 1, &message));
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .clock = self->clock,
                        .publish = {.stream = WEIR_SLICE("fleet"), .message = message}};
    assert_int_equal(weir_store_apply(self->store, &entry, NULL, &self->error), WEIR_OK);
    return weir_store_commit(self->store, &self->error);
}

static weir_status read_on(broker *self, const char *name, uint64_t *cursor, weir_buffer *out)
{
    const weir_stream *stream =
        weir_catalog_find(&self->store->engine->catalog, weir_slice_of(name));
    weir_event_writer writer = {.format = WEIR_NDJSON, .prefixes = &self->prefixes};
    weir_log_places places = {0};
    weir_status status = weir_store_find(self->store, stream->id, (weir_slice){0}, *cursor, 10000,
                                         &places, &self->error);
    for (size_t i = 0; i < places.count && status == WEIR_OK; i++) {
        const weir_event *event;
        status = weir_log_read(&self->store->log, places.items[i], 0, &self->arena, &event,
                               &self->error);
        if (status != WEIR_OK) break;
        assert_int_equal(
            weir_event_write(&writer, out, &self->arena, stream->name, event, &self->error),
            WEIR_OK);
        *cursor = event->sequence;
    }
    free(places.items);
    return status;
}

static weir_status attempt(broker *self, unsigned number, bool *is_acknowledged)
{
    WEIR_TRY(start(self));
    if (!*is_acknowledged) WEIR_TRY(publish(self, number));
    *is_acknowledged = true;
    WEIR_TRY(read_on(self, "alerts", &self->cursor, &self->heard));
    if (number % 16 == 15) WEIR_TRY(weir_store_snapshot(self->store, &self->error));
    if (number % 10 == 9) stop(self);
    return WEIR_OK;
}

static broker *run(unsigned failing_operation, bool loses_power, uint64_t retain_size)
{
    broker *self = WEIR_NEW(broker);
    self->disk = faulty_disk_create(failing_operation, loses_power);
    self->retain_size = retain_size;
    self->prefixes.arena = &self->arena;
    weir_prefixes_add_usual(&self->prefixes);
    for (unsigned number = 0; number < MESSAGE_COUNT; number++) {
        self->clock = (number + 1) * WEIR_SECOND;
        bool is_acknowledged = false;
        for (unsigned tries = 1; attempt(self, number, &is_acknowledged) != WEIR_OK; tries++) {
            if (tries == ATTEMPTS_MAX) {
                fail_msg("after operation %u failed: %s", failing_operation, self->error.message);
            }
        }
    }
    self->disk->failing_operation = 0;
    return self;
}

static void finish(broker *self)
{
    stop(self);
    faulty_disk_destroy(self->disk);
    weir_arena_free(&self->arena);
    weir_buffer_free(&self->heard);
    free(self);
}

static void break_each_operation(bool loses_power, uint64_t retain_size)
{
    broker *clean = run(0, false, retain_size);
    assert_true(clean->heard.length > 2000);
    assert_int_equal(clean->store->log.segments.items[0].number > 1, retain_size != UINT64_MAX);
    for (unsigned operation = 1; operation <= clean->disk->operation_count; operation++) {
        broker *broken = run(operation, loses_power, retain_size);
        bool is_same =
            weir_slice_equal(weir_buffer_slice(&broken->heard), weir_buffer_slice(&clean->heard));
        if (retain_size ==
            UINT64_MAX) { /* Whatever was acknowledged is there after another loss of power. */
            broken->disk->is_off = true;
            broken->heard.length = broken->cursor = 0;
            assert_int_equal(start(broken), WEIR_OK);
            assert_int_equal(read_on(broken, "alerts", &broken->cursor, &broken->heard), WEIR_OK);
            is_same &= weir_slice_equal(weir_buffer_slice(&broken->heard),
                                        weir_buffer_slice(&clean->heard));
        }
        if (!is_same) {
            fail_msg("the subscriber heard otherwise after operation %u failed", operation);
        }
        finish(broken);
    }
    finish(clean);
}

TEST(an_error_in_any_operation_loses_nothing)
{
    break_each_operation(false, UINT64_MAX);
    break_each_operation(false, 8192);
}

TEST(a_loss_of_power_in_any_operation_loses_nothing)
{
    break_each_operation(true, UINT64_MAX);
    break_each_operation(true, 8192);
}

/* What a reader of every event gets from a fresh start, or else the error. */
static weir_status read_all(broker *self, weir_buffer *out)
{
    static const char *const streams[] = {"fleet", "rise"};
    const weir_store_options options = {.disk = &self->disk->disk};
    stop(self);
    WEIR_TRY(weir_store_open(&options, &self->store, &self->error));
    for (size_t i = 0; i < WEIR_COUNT(streams); i++) {
        WEIR_TRY(read_on(self, streams[i], &(uint64_t){0}, out));
    }
    return WEIR_OK;
}

TEST(a_flipped_bit_is_never_served_or_skipped)
{
    broker *self = run(0, false, UINT64_MAX);
    for (unsigned number = MESSAGE_COUNT; number < MESSAGE_COUNT + 3; number++) {
        assert_int_equal(publish(self, number), WEIR_OK);
    }
    const size_t last_commit = weir_log_last(&self->store->log)->size;
    assert_int_equal(configure(self),
                     WEIR_OK); /* In the last commit, decay looks like a torn write. */
    const memory_file *tail = &self->disk->files[self->store->log.file];
    weir_buffer sound = {0};
    assert_int_equal(read_all(self, &sound), WEIR_OK);

    dice random = dice_for(1);
    unsigned report_count = 0;
    for (unsigned round = 0; round < 600; round++) {
        memory_file *file = &self->disk->files[roll(&random, (size_t)self->disk->file_count)];
        if (!file->name[0]) continue;
        char *byte =
            file->bytes.data + roll(&random, file == tail ? last_commit : file->bytes.length);
        const char original = *byte;
        *byte = (char)(original ^ 1 << roll(&random, 8));
        weir_buffer served = {0};
        if (read_all(self, &served) == WEIR_OK) {
            assert_true(weir_slice_equal(weir_buffer_slice(&served), weir_buffer_slice(&sound)));
        } else {
            assert_non_null(strstr(self->error.message, file->name));
            report_count++;
        }
        weir_buffer_free(&served);
        *byte = original;
    }
    assert_true(report_count > 100);
    weir_buffer_free(&sound);
    finish(self);
}

RUN_TESTS(CASE(an_error_in_any_operation_loses_nothing),
          CASE(a_loss_of_power_in_any_operation_loses_nothing),
          CASE(a_flipped_bit_is_never_served_or_skipped))
