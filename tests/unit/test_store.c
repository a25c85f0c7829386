/* Damage to a data folder, and backups of one. Faults in writing are in test_simulation.c. */
#include "entries.h"
#include "faulty_disk.h"
#include "store/archive.h"
#include "store/restore.h"
#include "store/tar.h"
#include "store/verify.h"
#include "syntax/event_writer.h"

enum { MESSAGE_COUNT = 20 };

static const char config[] =
    "streams: {fleet: {key: id, id: n}}\n"
    "reasoners: {rise: {from: fleet, window: {size: 3, sliding: true},\n"
    "  text: '[(?t temp ?a) (?t temp ?b) sum(?a, 1, ?b) -> (?t to ?b)]'}}\n";

typedef struct {
    faulty_disk *disk;
    weir_store *store;
    weir_arena arena;
    weir_prefixes prefixes;
    unsigned published_count;
    weir_error error;
} broker;

static void stop(broker *self)
{
    weir_store_close(self->store);
    self->store = NULL;
}

static weir_status start(broker *self, faulty_disk *disk)
{
    stop(self);
    WEIR_TRY(weir_check_usable(&disk->disk, &self->error));
    return weir_store_open(&(weir_store_options){.disk = &disk->disk, .new_broker = 7},
                           &self->store, &self->error);
}

static void publish(broker *self)
{
    const unsigned number = ++self->published_count;
    const weir_slice text = weir_arena_format(
        &self->arena, "{\"id\": \"t\", \"n\": %u, \"temp\": %u}", number, number % 10);
    assert_int_equal(
        publish_text(self->store, WEIR_SLICE("fleet"), text, number * WEIR_SECOND, &self->error),
        WEIR_OK);
    assert_int_equal(weir_store_commit(self->store, &self->error), WEIR_OK);
}

/* It has sealed segments, a snapshot, and more after that; with `retain_size`, it has lost some. */
static broker *broker_create(uint64_t retain_size)
{
    broker *self = WEIR_NEW(broker);
    weir_limits limits = WEIR_DEFAULT_LIMITS;
    limits.retain_size = retain_size;
    self->disk = faulty_disk_create(0);
    self->prefixes.arena = &self->arena;
    weir_prefixes_add_usual(&self->prefixes);
    assert_int_equal(start(self, self->disk), WEIR_OK);
    start_with_config(self->store, &self->prefixes, config, limits, 0);
    while (self->published_count < MESSAGE_COUNT) {
        publish(self);
        if (self->published_count % 6) continue;
        assert_int_equal(weir_store_snapshot(self->store, &self->error), WEIR_OK);
        assert_int_equal(weir_store_maintain(self->store, 0, &self->error), WEIR_OK);
    }
    return self;
}

static void broker_destroy(broker *self)
{
    stop(self);
    faulty_disk_destroy(self->disk);
    weir_arena_free(&self->arena);
    free(self);
}

static weir_status read_stream(broker *self, const char *name, weir_buffer *out)
{
    const weir_stream *stream =
        weir_catalog_find(&self->store->engine->catalog, weir_slice_of(name));
    weir_event_writer writer = {.format = WEIR_NDJSON, .prefixes = &self->prefixes};
    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status =
        weir_tracks_find(&self->store->log.tracks, stream->id, 0, SIZE_MAX, &places, &self->error);
    for (size_t i = 0; i < places.count && status == WEIR_OK; i++) {
        const weir_event *event;
        status = weir_log_read(&self->store->log, places.items[i], 0, &arena, &event, &self->error);
        if (status != WEIR_OK) break;
        status = weir_event_write(&writer, out, &arena, stream->name, event, &self->error);
    }
    weir_arena_free(&arena);
    free(places.items);
    return status;
}

/* A checksum of what a reader of every event gets from a fresh start; 0 after an error. */
static uint64_t read_all(broker *self, faulty_disk *disk)
{
    weir_buffer out = {0};
    const bool is_served = start(self, disk) == WEIR_OK &&
                           read_stream(self, "fleet", &out) == WEIR_OK &&
                           read_stream(self, "rise", &out) == WEIR_OK;
    const uint64_t sum = is_served ? weir_checksum(weir_buffer_slice(&out), 0) : 0;
    weir_buffer_free(&out);
    return sum;
}

static void note_fault(void *first, const weir_error *fault)
{
    if (!((weir_error *)first)->status) *(weir_error *)first = *fault;
}

/* The first that it finds. */
static weir_error verify(weir_disk *disk)
{
    weir_error first = {0};
    weir_error refusal;
    return weir_verify(disk, &(weir_audit){.report = note_fault, .context = &first}, &refusal) ==
                   WEIR_OK
               ? first
               : refusal;
}

static faulty_disk *copy_of(const faulty_disk *disk)
{
    faulty_disk *copy = faulty_disk_create(0);
    for (const memory_file *file = disk->files; file < disk->files + disk->file_count; file++) {
        if (!file->name[0]) continue;
        assert_int_equal(weir_file_replace(&copy->disk, file->name, weir_buffer_slice(&file->bytes),
                                           &(weir_error){0}),
                         WEIR_OK);
    }
    return copy;
}

/* In the last commit, decay looks like a torn write, which a start cuts off and says so. */
static void expect_flip_found(broker *self, const char *name, size_t offset, uint64_t sound)
{
    faulty_disk *damaged = copy_of(self->disk);
    char *byte = &file_named(&damaged->disk, name)->bytes.data[offset];
    *byte = (char)(*byte ^ 1 << offset % 8);
    const weir_error found = verify(&damaged->disk);
    if (!strstr(found.message, name)) fail_msg("%s, byte %zu: `%s`", name, offset, found.message);
    const uint64_t served = read_all(self, damaged);
    const char *told = served ? self->store->log.torn.segment.text : self->error.message;
    if (served != sound && !strstr(told, name)) fail_msg("%s, byte %zu: `%s`", name, offset, told);
    stop(self);
    faulty_disk_destroy(damaged);
}

TEST(a_flipped_bit_in_any_byte_is_found_and_named_and_never_served)
{
    broker *self = broker_create(1024);
    const uint64_t sound = read_all(self, self->disk);
    assert_true(sound != 0);
    assert_int_equal(verify(&self->disk->disk).status, WEIR_OK);
    size_t file_count = 0;
    for (int i = 0; i < self->disk->file_count; i++) {
        const memory_file *file = &self->disk->files[i];
        file_count += file->name[0] != 0;
        for (size_t offset = 0; file->name[0] && offset < file->bytes.length; offset++) {
            expect_flip_found(self, file->name, offset, sound);
        }
    }
    assert_int_equal(file_count, 5); /* Two segments, an index, the snapshot and `retention`. */
    broker_destroy(self);
}

/* The broker goes on meanwhile, and would drop all that the backup has. */
static faulty_disk *back_up(broker *self)
{
    weir_archiver *archiver;
    weir_buffer bytes = {0};
    assert_int_equal(weir_archiver_open(self->store, &archiver, &self->error), WEIR_OK);
    for (size_t size = 1; size; bytes.length += size) {
        size = 1 + self->published_count * 37 % 700;
        assert_int_equal(
            weir_archiver_read(archiver, weir_buffer_reserve(&bytes, size), &size, &self->error),
            WEIR_OK);
        publish(self);
        assert_int_equal(weir_store_snapshot(self->store, &self->error), WEIR_OK);
        assert_int_equal(weir_store_maintain(self->store, 0, &self->error), WEIR_OK);
    }
    assert_int_equal(bytes.length, weir_archiver_size(archiver));
    weir_archiver_close(archiver);
    faulty_disk *holder = faulty_disk_create(0);
    assert_int_equal(weir_file_replace(&holder->disk, "b", weir_buffer_slice(&bytes), &self->error),
                     WEIR_OK);
    weir_buffer_free(&bytes);
    return holder;
}

TEST(a_restore_that_is_cut_short_is_never_opened_and_can_be_run_again)
{
    broker *self = broker_create(1024);
    const uint64_t sound = read_all(self, self->disk);
    faulty_disk *holder = back_up(self);
    weir_disk *archive;
    assert_int_equal(weir_archive_open(&holder->disk, "b", "b", &archive, &self->error), WEIR_OK);
    assert_int_equal(verify(archive).status, WEIR_OK);
    weir_status status = WEIR_IO_FAILED;
    unsigned operation = 0;
    while (status != WEIR_OK) {
        faulty_disk *target = faulty_disk_create(++operation);
        target->failing_operation = operation;
        target->fault = LOSS_OF_POWER;
        status = weir_restore(archive, &target->disk, WEIR_HOUR, &self->error);
        faulty_disk_power_on(target);
        target->failing_operation = 0;
        if (status != WEIR_OK) {
            assert_int_not_equal(verify(&target->disk).status, WEIR_OK);
            assert_int_equal(weir_restore(archive, &target->disk, WEIR_HOUR, &self->error),
                             WEIR_OK);
        }
        assert_int_equal(read_all(self, target), sound);
        assert_true(self->store->engine->sequence > UINT32_MAX);
        stop(self);
        assert_int_equal(weir_restore(archive, &target->disk, 0, &self->error), WEIR_CONFLICT);
        faulty_disk_destroy(target);
    }
    assert_true(operation > 30);
    weir_archive_close(archive);
    faulty_disk_destroy(holder);
    broker_destroy(self);
}

TEST(a_backup_that_is_cut_short_anywhere_is_refused)
{
    broker *self = broker_create(UINT64_MAX);
    faulty_disk *holder = back_up(self);
    weir_disk *archive;
    for (weir_buffer *bytes = &holder->files[0].bytes; bytes->length--;) {
        assert_int_equal(weir_archive_open(&holder->disk, "b", "b", &archive, &self->error),
                         WEIR_DAMAGED);
    }
    faulty_disk_destroy(holder);
    broker_destroy(self);
}

TEST(a_header_holds_any_size)
{
    static const uint64_t sizes[] = {0, 511, (UINT64_C(1) << 33) - 1, UINT64_C(1) << 33,
                                     UINT64_C(1) << 50};
    for (size_t i = 0; i < WEIR_COUNT(sizes); i++) {
        char block[WEIR_TAR_BLOCK_SIZE];
        weir_tar_member member = {{"snapshot"}, sizes[i]};
        weir_tar_write_header(block, &member, WEIR_HOUR);
        assert_true(weir_tar_read_header(block, &member));
        assert_int_equal(member.size, sizes[i]);
        assert_string_equal(member.name.text, "snapshot");
    }
}

RUN_TESTS(CASE(a_flipped_bit_in_any_byte_is_found_and_named_and_never_served),
          CASE(a_restore_that_is_cut_short_is_never_opened_and_can_be_run_again),
          CASE(a_backup_that_is_cut_short_anywhere_is_refused), CASE(a_header_holds_any_size))
