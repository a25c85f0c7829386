/* Reads a backup in place. */
#include "store/archive.h"

#include <errno.h>
#include <inttypes.h>

#include "store/tar.h"

typedef struct {
    weir_slice name;
    int number;
} label;

typedef struct {
    uint64_t offset, size;
} extent;

typedef struct {
    weir_disk disk;
    weir_disk *holder;
    int file;
    weir_table labels;
    WEIR_VECTOR(extent) extents; /* An open file is its number here. */
} archive_disk;

static int open_member(weir_disk *disk, const char *name, weir_open_mode mode, int *file,
                       uint64_t *size)
{
    const archive_disk *self = (archive_disk *)disk;
    const label *found = weir_table_find_named(&self->labels, weir_slice_of(name));
    *file = WEIR_NO_FILE;
    if (mode != WEIR_OPEN_READ) return EROFS;
    if (!found) return ENOENT;
    *file = found->number;
    *size = self->extents.items[*file].size;
    return 0;
}

static void close_member(weir_disk *disk, int file)
{
    (void)disk, (void)file;
}

static int read_member(weir_disk *disk, int file, uint64_t offset, char *bytes, size_t length)
{
    const archive_disk *self = (archive_disk *)disk;
    const extent *member = &self->extents.items[file];
    if (offset > member->size || length > member->size - offset) return ENODATA;
    return self->holder->read(self->holder, self->file, member->offset + offset, bytes, length);
}

static int list_members(weir_disk *disk, weir_arena *arena, weir_slices *names)
{
    size_t cursor = 0;
    for (const label *each; (each = weir_table_next(&((archive_disk *)disk)->labels, &cursor));) {
        WEIR_ARENA_PUSH(arena, names, each->name);
    }
    return 0;
}

static weir_status find_members(archive_disk *self, const char *name, uint64_t size,
                                weir_error *error)
{
    static const char end[WEIR_TAR_END_SIZE];
    weir_disk *holder = self->holder;
    for (uint64_t offset = 0; size >= sizeof end && offset <= size - sizeof end;) {
        char blocks[sizeof end];
        weir_tar_member member;
        WEIR_TRY(weir_disk_check(holder,
                                 holder->read(holder, self->file, offset, blocks, sizeof blocks),
                                 "read", name, error));
        if (offset == size - sizeof end && memcmp(blocks, end, sizeof end) == 0) return WEIR_OK;
        if (!weir_tar_read_header(blocks, &member) ||
            weir_table_find_named(&self->labels, weir_slice_of(member.name.text))) {
            return weir_fail(error, WEIR_DAMAGED,
                             "%s is damaged, or is not what `weir backup` wrote: there is no sound "
                             "header at byte %" PRIu64,
                             self->disk.path, offset);
        }
        label *added =
            weir_table_create_named(&self->labels, weir_slice_of(member.name.text), sizeof *added);
        added->number = (int)self->extents.count;
        WEIR_PUSH(&self->extents, (extent){offset + WEIR_TAR_BLOCK_SIZE, member.size});
        offset += weir_tar_span(&member);
    }
    return weir_fail(error, WEIR_DAMAGED, "%s is cut short, or is not what `weir backup` wrote",
                     self->disk.path);
}

weir_status weir_archive_open(weir_disk *holder, const char *name, const char *path,
                              weir_disk **archive, weir_error *error)
{
    archive_disk *self = WEIR_NEW(archive_disk);
    self->disk = (weir_disk){.path = path,
                             .open = open_member,
                             .close = close_member,
                             .read = read_member,
                             .list = list_members};
    self->holder = holder;
    uint64_t size;
    weir_status status =
        weir_disk_check(holder, holder->open(holder, name, WEIR_OPEN_READ, &self->file, &size),
                        "open", name, error);
    if (status == WEIR_OK) status = find_members(self, name, size, error);
    *archive = status == WEIR_OK ? &self->disk : NULL;
    if (status != WEIR_OK) weir_archive_close(&self->disk);
    return status;
}

void weir_archive_close(weir_disk *archive)
{
    archive_disk *self = (archive_disk *)archive;
    if (!self) return;
    if (self->file != WEIR_NO_FILE) self->holder->close(self->holder, self->file);
    weir_table_free_all(&self->labels);
    free(self->extents.items);
    free(self);
}
