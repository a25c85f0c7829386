#include "store/store.h"

#include <assert.h>
#include <inttypes.h>

#include "store/files.h"

enum {
    SEGMENT_SIZE_MIN = 4 << 10,
    SEGMENT_SIZE_MAX = 64 << 20,
    SEGMENTS_IN_RETENTION = 8, /* Retention overshoots its age or size by about one of these. */
    HEADROOM = 16 << 20,
};

/* ---- Recovery */

static weir_status replay(void *engine, weir_entry *entry, weir_error *error)
{
    return weir_engine_step(engine, entry, NULL, NULL, error);
}

static void unload(weir_store *store)
{
    if (store->engine && store->unloading) store->unloading(store->context);
    weir_engine_destroy(store->engine);
    if (store->options.disk) weir_log_close(&store->log);
    store->engine = NULL;
}

static weir_status recover(weir_store *store)
{
    weir_disk *disk = store->options.disk;
    unload(store);
    store->engine = weir_engine_create();
    weir_status status =
        weir_snapshot_file_load(disk, store->engine, &store->snapshot, &store->failure);
    if (status == WEIR_OK) {
        status = weir_log_open(&store->log, disk, store->options.new_broker,
                               (weir_replay){store->snapshot.segment, replay, store->engine},
                               &store->failure);
    }
    if (status == WEIR_OK && store->engine->broker && store->engine->broker != store->log.salt) {
        status = weir_fail_damaged(disk, WEIR_SNAPSHOT_NAME, &store->failure,
                                   "it belongs to another log");
    }
    if (status != WEIR_OK) unload(store);
    store->free_bytes = disk->free_bytes(disk);
    return status;
}

/* Passes on the status of a write to the log, having recovered if it is a failure. */
static weir_status recover_unless_ok(weir_store *store, weir_status status)
{
    if (status == WEIR_OK) return status;
    store->counters.failures++;
    recover(store);
    return status;
}

weir_status weir_store_open(const weir_store_options *options, weir_store **store,
                            weir_error *error)
{
    *store = WEIR_NEW(weir_store);
    (*store)->options = *options;
    const weir_status status = recover(*store);
    if (status == WEIR_OK) return status;
    *error = (*store)->failure;
    weir_store_close(*store);
    *store = NULL;
    return status;
}

weir_store *weir_store_front(const weir_store_options *options, weir_engine *engine)
{
    weir_store *store = WEIR_NEW(weir_store);
    *store = (weir_store){.options = *options,
                          .engine = engine,
                          .log.salt = engine->broker ? engine->broker : options->new_broker,
                          .free_bytes = UINT64_MAX};
    return store;
}

void weir_store_close(weir_store *store)
{
    if (!store) return;
    unload(store);
    free(store);
}

weir_status weir_store_check(const weir_store *store, weir_error *error)
{
    if (store->engine) return WEIR_OK;
    *error = store->failure;
    weir_error_prefix(error, "the broker is trying to recover");
    return error->status = WEIR_IO_FAILED;
}

/* ---- Applying and committing */

static uint64_t size_from(const weir_store *store, uint64_t first_segment)
{
    uint64_t size = 0;
    for (size_t i = store->log.segments.count;
         i-- > 0 && store->log.segments.items[i].number >= first_segment;) {
        size += store->log.segments.items[i].size;
    }
    return size;
}

weir_status weir_store_check_room(const weir_store *store, weir_error *error)
{
    /* The state may have grown by as much as has been logged since the last snapshot. */
    const uint64_t needed = HEADROOM + size_from(store, store->snapshot.segment) +
                            2 * (store->snapshot.size + store->log.pending.length);
    if (store->free_bytes >= needed) return WEIR_OK;
    return weir_fail(error, WEIR_DISK_FULL,
                     "the disk has %" PRIu64 " MB free, and weir keeps %" PRIu64
                     " MB in hand; free some "
                     "space, or lower `retain`",
                     store->free_bytes >> 20, needed >> 20);
}

static void record(void *store, const weir_entry *entry)
{
    weir_log_append(&((weir_store *)store)->log, entry);
}

static void print(void *context, weir_slice text)
{
    const weir_store *store = context;
    if (store->options.print) store->options.print(text);
}

weir_status weir_store_apply(weir_store *store, weir_entry *entry, weir_receipt *receipt,
                             weir_error *error)
{
    assert(store->engine != NULL);
    if (store->options.apply) {
        return store->options.apply(store->options.context, entry, receipt, error);
    }
    return weir_engine_step(store->engine, entry, &(weir_sink){record, print, store, NULL}, receipt,
                            error);
}

weir_status weir_store_imply(weir_store *store, weir_slice name, weir_error *error)
{
    if (!weir_catalog_implies(&store->engine->catalog, name)) return WEIR_OK;
    weir_definition *definition;
    weir_entry entry = {
        .kind = WEIR_ENTRY_DEFINE, .clock = store->engine->clock, .define = {.is_config = false}};
    WEIR_TRY(weir_definition_implied(name, &definition, error));
    WEIR_PUSH(&entry.define.definitions, definition);
    if (store->options.apply) return weir_store_apply(store, &entry, NULL, error);
    return weir_engine_define(store->engine, &entry, &(weir_sink){record, print, store, NULL},
                              error);
}

weir_status weir_store_commit(weir_store *store, weir_error *error)
{
    if (!weir_store_has_pending(store)) return WEIR_OK;
    const uint64_t size = store->log.pending.length;
    WEIR_TRY(recover_unless_ok(store, weir_log_commit(&store->log, error)));
    store->counters.commits++;
    store->free_bytes -= size < store->free_bytes ? size : store->free_bytes;
    weir_tracks_commit(&store->log.tracks, store->grew, store->context);
    return WEIR_OK;
}

void weir_store_roll_back(weir_store *store)
{
    if (weir_store_has_pending(store)) recover(store);
}

/* ---- Maintenance */

static weir_status roll(weir_store *store, weir_error *error)
{
    if (weir_log_last(&store->log)->size == store->log.head_size) return WEIR_OK;
    return recover_unless_ok(store, weir_log_roll(&store->log, error));
}

weir_status weir_store_snapshot(weir_store *store, weir_error *error)
{
    assert(!weir_store_has_pending(store));
    if (!store->options.disk) return WEIR_OK;
    WEIR_TRY(weir_store_check(store, error));
    WEIR_TRY(roll(store, error));
    const uint64_t segment = weir_log_last(&store->log)->number;
    if (segment == store->snapshot.segment) return WEIR_OK;
    const weir_status status = weir_snapshot_file_save(store->options.disk, store->engine, segment,
                                                       &store->snapshot, error);
    ++*(status == WEIR_OK ? &store->counters.snapshots : &store->counters.failures);
    return status;
}

uint64_t weir_store_log_size(const weir_store *store)
{
    return size_from(store, 0);
}

static bool is_roll_due(const weir_store *store, weir_time now)
{
    const weir_limits *limits = &store->engine->limits;
    const uint64_t size = weir_log_last(&store->log)->size;
    return size >= SEGMENT_SIZE_MAX ||
           (size >= SEGMENT_SIZE_MIN && size >= limits->retain_size / SEGMENTS_IN_RETENTION) ||
           (store->log.first_clock &&
            now - store->log.first_clock >= (weir_time)limits->retain_age / SEGMENTS_IN_RETENTION);
}

static size_t count_expired_segments(const weir_store *store, weir_time now)
{
    const weir_limits *limits = &store->engine->limits;
    uint64_t size = weir_store_log_size(store);
    size_t count = 0;
    for (size_t i = 0; i + 1 < store->log.segments.count; i++) {
        const weir_segment *segment = &store->log.segments.items[i];
        /* What is left must still be at least the size to retain. */
        if (size - segment->size >= limits->retain_size ||
            (segment->last_clock && now - segment->last_clock >= (weir_time)limits->retain_age)) {
            count = i + 1;
        } else if (segment->last_clock) { /* One without events goes along with a later one. */
            break;
        }
        size -= segment->size;
    }
    return count;
}

static bool stream_exists(void *catalog, uint64_t stream)
{
    return weir_catalog_find_id(catalog, stream) != NULL;
}

static weir_status expire(weir_store *store, size_t segment_count, weir_error *error)
{
    /* What a snapshot covers already goes first, since that may be what makes room for the next. */
    const size_t covered_count = store->snapshot.segment - store->log.segments.items[0].number;
    if (covered_count == 0) {
        WEIR_TRY(weir_store_snapshot(store, error));
    } else if (covered_count < segment_count) {
        segment_count = covered_count;
    }
    if (store->dropping) {
        WEIR_TRY(store->dropping(store->context, store->log.segments.items[segment_count].number,
                                 error));
    }
    weir_time last_clock = 0;
    for (size_t i = 0; i < segment_count; i++) {
        if (store->log.segments.items[i].last_clock) {
            last_clock = store->log.segments.items[i].last_clock;
        }
    }
    const weir_stream_census census = {stream_exists, &store->engine->catalog};
    /* A failure may have come after the record of the drop was in place, so read it back. */
    WEIR_TRY(recover_unless_ok(
        store, weir_log_drop(&store->log, segment_count, census, &store->counters.expired, error)));
    weir_entry forget = {.kind = WEIR_ENTRY_FORGET, .forget_before = last_clock + 1};
    WEIR_TRY(weir_store_apply(store, &forget, NULL, error));
    return weir_store_commit(store, error);
}

/* Snapshots then take at most a third of what is written, and replay is bounded by the state. One
 * also frees the room that is kept in hand for it, which may be all that publishers wait for. */
static bool is_snapshot_due(const weir_store *store)
{
    const uint64_t to_replay = size_from(store, store->snapshot.segment);
    const bool frees_room = to_replay >= HEADROOM / 16 && store->free_bytes >= HEADROOM &&
                            weir_store_check_room(store, &(weir_error){0}) != WEIR_OK;
    return (to_replay >= SEGMENT_SIZE_MAX || frees_room) && to_replay >= 2 * store->snapshot.size;
}

weir_status weir_store_maintain(weir_store *store, weir_time now, weir_error *error)
{
    assert(!weir_store_has_pending(store));
    if (!store->engine) recover(store);
    WEIR_TRY(weir_store_check(store, error));
    weir_disk *disk = store->options.disk;
    store->free_bytes = disk->free_bytes(disk);
    if (is_roll_due(store, now)) WEIR_TRY(roll(store, error));
    const size_t expired_count = count_expired_segments(store, now);
    const bool must_wait = (weir_store_is_catching_up(store) || store->backup_count) &&
                           weir_store_check_room(store, error) == WEIR_OK;
    if (expired_count && !must_wait) WEIR_TRY(expire(store, expired_count, error));
    return is_snapshot_due(store) ? weir_store_snapshot(store, error) : WEIR_OK;
}

weir_status weir_store_find(const weir_store *store, weir_stream_id stream, weir_slice watcher,
                            uint64_t after, size_t count_max, weir_log_places *places,
                            weir_error *error)
{
    WEIR_TRY(weir_store_check(store, error));
    if (after < weir_tracks_last_dropped(&store->log.tracks, stream)) {
        return weir_fail(error, WEIR_GONE,
                         "retention has dropped events after this cursor; read without it to start "
                         "from the oldest that is left");
    }
    return weir_tracks_find(&store->log.tracks,
                            watcher.length ? weir_watcher_track(stream, watcher) : stream, after,
                            count_max, places, error);
}
