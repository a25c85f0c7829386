/* Writes a backup, a piece at a time, while the broker goes on.
 *
 * Segments only grow, and indexes and spill files never change, so each is opened in its turn. The
 * other files are replaced by renaming, so they are opened at once. */
#include "store/archive.h"
#include "store/tar.h"

typedef struct {
    weir_tar_member member;
    int file;
} source;

struct weir_archiver {
    weir_store *store;
    weir_time time;
    WEIR_VECTOR(source) sources;
    size_t done_count;
    uint64_t offset; /* In the span of the next one, or in the end. */
};

static weir_status open_source(weir_disk *disk, source *opened, uint64_t *size, weir_error *error)
{
    const char *name = opened->member.name.text;
    return weir_disk_check(disk, disk->open(disk, name, WEIR_OPEN_READ, &opened->file, size),
                           "open", name, error);
}

static void close_source(weir_disk *disk, source *closed)
{
    if (closed->file != WEIR_NO_FILE) disk->close(disk, closed->file);
    closed->file = WEIR_NO_FILE;
}

static weir_status add(weir_archiver *self, const weir_store_file *file, weir_error *error)
{
    const weir_log *log = &self->store->log;
    const bool is_numbered = file->kind == WEIR_SEGMENT_FILE || file->kind == WEIR_INDEX_FILE;
    const uint64_t place = file->number - log->segments.items[0].number;
    if (is_numbered && place >= log->segments.count - (file->kind == WEIR_INDEX_FILE)) {
        return WEIR_OK; /* A failure has left it behind. */
    }
    source added = {.member.name = file->name};
    WEIR_TRY(open_source(log->disk, &added, &added.member.size, error));
    if (file->kind == WEIR_SEGMENT_FILE) added.member.size = log->segments.items[place].size;
    if (is_numbered || file->kind == WEIR_SPILL_FILE) close_source(log->disk, &added);
    WEIR_PUSH(&self->sources, added);
    return WEIR_OK;
}

weir_status weir_archiver_open(weir_store *store, weir_archiver **archiver, weir_error *error)
{
    weir_archiver *self = WEIR_NEW(weir_archiver);
    *self = (weir_archiver){.store = store, .time = store->engine->clock};
    store->backup_count++;
    weir_store_files files;
    weir_status status = weir_list_store_files(store->options.disk, &files, error);
    for (size_t i = 0; i < files.count && status == WEIR_OK; i++) {
        status = add(self, &files.items[i], error);
    }
    free(files.items);
    *archiver = status == WEIR_OK ? self : NULL;
    if (status != WEIR_OK) weir_archiver_close(self);
    return status;
}

void weir_archiver_close(weir_archiver *archiver)
{
    WEIR_EACH (each, &archiver->sources) close_source(archiver->store->options.disk, each);
    archiver->store->backup_count--;
    free(archiver->sources.items);
    free(archiver);
}

uint64_t weir_archiver_size(const weir_archiver *archiver)
{
    uint64_t size = WEIR_TAR_END_SIZE;
    WEIR_EACH (each, &archiver->sources) size += weir_tar_span(&each->member);
    return size;
}

/* Cuts `*size` to what is left before `end`, and moves on by that much. */
static void take_up_to(weir_archiver *self, uint64_t end, size_t *size)
{
    if (*size > end - self->offset) *size = end - self->offset;
    self->offset += *size;
}

weir_status weir_archiver_read(weir_archiver *archiver, char *room, size_t *size, weir_error *error)
{
    weir_disk *disk = archiver->store->options.disk;
    const uint64_t offset = archiver->offset;
    if (archiver->done_count == archiver->sources.count) {
        take_up_to(archiver, WEIR_TAR_END_SIZE, size);
        memset(room, 0, *size);
        return WEIR_OK;
    }
    source *next = &archiver->sources.items[archiver->done_count];
    if (offset < WEIR_TAR_BLOCK_SIZE) {
        char header[WEIR_TAR_BLOCK_SIZE];
        weir_tar_write_header(header, &next->member, archiver->time);
        take_up_to(archiver, WEIR_TAR_BLOCK_SIZE, size);
        memcpy(room, header + offset, *size);
    } else if (offset < WEIR_TAR_BLOCK_SIZE + next->member.size) {
        if (next->file == WEIR_NO_FILE) WEIR_TRY(open_source(disk, next, &(uint64_t){0}, error));
        take_up_to(archiver, WEIR_TAR_BLOCK_SIZE + next->member.size, size);
        WEIR_TRY(weir_disk_check(
            disk, disk->read(disk, next->file, offset - WEIR_TAR_BLOCK_SIZE, room, *size), "read",
            next->member.name.text, error));
    } else {
        take_up_to(archiver, weir_tar_span(&next->member), size);
        memset(room, 0, *size);
    }
    if (archiver->offset == weir_tar_span(&next->member)) {
        close_source(disk, next);
        archiver->done_count++;
        archiver->offset = 0;
    }
    return WEIR_OK;
}
