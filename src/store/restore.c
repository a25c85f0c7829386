#include "store/restore.h"

#include "store/files.h"
#include "store/store.h"

#define SEQUENCE_END (UINT64_C(1) << 48) /* Cursors and indexes have six bytes for one. */
#define LEAP_MIN (UINT64_C(1) << 32)

static weir_status check_is_free(weir_disk *to, weir_error *error)
{
    weir_store_files files;
    WEIR_TRY(weir_list_store_files(to, &files, error));
    const bool is_free = !files.count || files.items[0].kind == WEIR_RESTORING_FILE;
    free(files.items);
    if (is_free) return WEIR_OK;
    return weir_fail(error, WEIR_CONFLICT,
                     "%s has a broker's data; move it away, or choose another folder with --data",
                     to->path);
}

static weir_status copy_open_file(weir_disk *from, int source, uint64_t size, weir_disk *to,
                                  const char *name, weir_error *error)
{
    enum { AT_ONCE = 1 << 20 };
    int target;
    WEIR_TRY(weir_disk_check(to, to->open(to, name, WEIR_OPEN_CREATE, &target, &(uint64_t){0}),
                             "write", name, error));
    char *room = weir_allocate(AT_ONCE);
    weir_status status = WEIR_OK;
    for (uint64_t offset = 0; offset < size && status == WEIR_OK; offset += AT_ONCE) {
        const size_t length = size - offset < AT_ONCE ? size - offset : AT_ONCE;
        status = weir_disk_check(from, from->read(from, source, offset, room, length), "read", name,
                                 error);
        if (status != WEIR_OK) break;
        status = weir_disk_check(to, to->write(to, target, offset, (weir_slice){room, length}),
                                 "write", name, error);
    }
    if (status == WEIR_OK) status = weir_disk_check(to, to->sync(to, target), "write", name, error);
    to->close(to, target);
    free(room);
    return status;
}

static weir_status copy_file(weir_disk *from, weir_disk *to, const char *name, weir_error *error)
{
    int source;
    uint64_t size;
    WEIR_TRY(weir_disk_check(from, from->open(from, name, WEIR_OPEN_READ, &source, &size), "open",
                             name, error));
    const weir_status status = copy_open_file(from, source, size, to, name, error);
    from->close(from, source);
    return status;
}

static weir_status copy_all(weir_disk *from, weir_disk *to, bool with_snapshot, weir_error *error)
{
    weir_store_files files;
    weir_status status = weir_list_store_files(from, &files, error);
    uint64_t last_segment = 0;
    WEIR_EACH (file, &files) {
        if (file->kind == WEIR_SNAPSHOT_FILE && !with_snapshot) continue;
        if (file->kind == WEIR_SEGMENT_FILE) last_segment = file->number;
        /* It would tell a start that the end of the log is lost, which a restore takes as it is. */
        if (file->kind == WEIR_INDEX_FILE && file->number >= last_segment) continue;
        if (status == WEIR_OK) status = copy_file(from, to, file->name.text, error);
    }
    free(files.items);
    WEIR_TRY(status);
    if (!last_segment) return weir_fail(error, WEIR_NOT_FOUND, "%s has no log", from->path);
    return weir_disk_check(to, to->sync_folder(to), "sync", ".", error);
}

static weir_status clear(weir_disk *disk, weir_error *error)
{
    weir_store_files files;
    weir_status status = weir_list_store_files(disk, &files, error);
    for (size_t i = 0; i < files.count && status == WEIR_OK; i++) {
        const char *name = files.items[i].name.text;
        if (files.items[i].kind == WEIR_RESTORING_FILE) continue;
        status = weir_disk_check(disk, disk->remove(disk, name), "remove", name, error);
    }
    free(files.items);
    return status;
}

/* A number for each microsecond since the backup is more than a broker can use. It also puts a
 * second restore of the same backup past the first. */
static uint64_t sequence_after_leap(const weir_engine *engine, weir_time now)
{
    const uint64_t wanted = LEAP_MIN + (now > engine->clock ? (uint64_t)(now - engine->clock) : 0);
    const uint64_t most = (SEQUENCE_END - engine->sequence) / 2;
    return engine->sequence + (wanted < most ? wanted : most);
}

static weir_status leap(weir_disk *disk, weir_time now, weir_error *error)
{
    weir_store *store;
    WEIR_TRY(weir_store_open(&(weir_store_options){.disk = disk}, &store, error));
    weir_entry entry = {.kind = WEIR_ENTRY_LEAP,
                        .leap_to = sequence_after_leap(store->engine, now)};
    weir_status status = weir_store_apply(store, &entry, NULL, error);
    if (status == WEIR_OK) status = weir_store_commit(store, error);
    weir_store_close(store);
    return status;
}

static weir_status unmark(weir_disk *to, weir_error *error)
{
    int failure = to->remove(to, WEIR_RESTORING_NAME);
    if (!failure) failure = to->sync_folder(to);
    return weir_disk_check(to, failure, "remove", WEIR_RESTORING_NAME, error);
}

static bool is_loss(weir_status status)
{
    return status == WEIR_DAMAGED || status == WEIR_NOT_FOUND;
}

static weir_status attempt(weir_disk *from, weir_disk *to, bool with_snapshot, weir_time now,
                           weir_error *error)
{
    WEIR_TRY(clear(to, error));
    WEIR_TRY(copy_all(from, to, with_snapshot, error));
    return leap(to, now, error);
}

weir_status weir_restore(weir_disk *from, weir_disk *to, weir_time now, weir_error *error)
{
    WEIR_TRY(check_is_free(to, error));
    WEIR_TRY(weir_file_replace(to, WEIR_RESTORING_NAME, WEIR_SLICE(""), error));
    weir_status status = attempt(from, to, true, now, error);
    /* A log that is whole from its start does without a snapshot that is damaged or ahead of it. */
    if (is_loss(status)) status = attempt(from, to, false, now, error);
    if (!is_loss(status)) return status == WEIR_OK ? unmark(to, error) : status;
    WEIR_TRY(clear(to, error));
    WEIR_TRY(unmark(to, error));
    return weir_fail(error, WEIR_DAMAGED,
                     "nothing is restored, since a start cannot do without what %s has lost",
                     from->path);
}
