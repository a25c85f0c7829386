#include "store/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/codec.h"
#include "base/hash.h"

enum { MAGIC_SIZE = 8, FORMAT_AT = 8, LENGTH_AT = 12, CONTENT_AT = 20, CHECKSUM_SIZE = 8 };

static const struct {
    const char *name; /* Or its ending. */
    const char *magic;
} kinds[WEIR_FILE_KIND_COUNT] = {
    {WEIR_RESTORING_NAME, NULL},
    {WEIR_SNAPSHOT_NAME, "weir.snp"},
    {WEIR_RETENTION_NAME, "weir.ret"},
    {".log", "weir.log"},
    {".index", "weir.idx"},
    {".spill", "weir.spl"},
};

weir_file_name weir_numbered_file(uint64_t number, const char *extension)
{
    weir_file_name name;
    snprintf(name.text, sizeof name.text, "%08" PRIu64 "%s", number, extension);
    return name;
}

weir_status weir_disk_check(const weir_disk *disk, int failure, const char *verb, const char *name,
                            weir_error *error)
{
    if (failure == 0) return WEIR_OK;
    const weir_status status =
        failure == ENOSPC || failure == EDQUOT ? WEIR_DISK_FULL : WEIR_IO_FAILED;
    return weir_fail(error, status, "cannot %s %s/%s: %s", verb, disk->path, name,
                     strerror(failure));
}

void weir_describe_damage(const weir_disk *disk, const char *name, weir_error *error,
                          const char *format, ...)
{
    va_list list;
    va_start(list, format);
    weir_error_set_list(error, WEIR_NOWHERE, WEIR_DAMAGED, format, list);
    va_end(list);
    weir_error_prefix(error, "%s/%s is damaged", disk->path, name);
}

void weir_head_begin(weir_buffer *out, weir_file_kind kind)
{
    char start[CONTENT_AT] = {0};
    memcpy(start, kinds[kind].magic, MAGIC_SIZE);
    weir_store_fixed(start + FORMAT_AT, WEIR_STORE_FORMAT, 4);
    weir_put(out, (weir_slice){start, sizeof start});
}

void weir_head_end(weir_buffer *out)
{
    weir_store_fixed(out->data + LENGTH_AT, out->length - CONTENT_AT, 8);
    weir_encode_word(out, weir_checksum(weir_buffer_slice(out), 0));
}

weir_status weir_file_draft(weir_disk *disk, const char *draft, const char *name, weir_slice bytes,
                            weir_error *error)
{
    int file;
    uint64_t size;
    WEIR_TRY(weir_disk_check(disk, disk->open(disk, draft, WEIR_OPEN_CREATE, &file, &size), "write",
                             name, error));
    int failure = disk->write(disk, file, 0, bytes);
    if (!failure) failure = disk->sync(disk, file);
    disk->close(disk, file);
    if (failure) disk->remove(disk, draft);
    return weir_disk_check(disk, failure, "write", name, error);
}

weir_status weir_file_publish(weir_disk *disk, const char *draft, const char *name,
                              weir_error *error)
{
    int failure = disk->rename(disk, draft, name);
    if (failure) {
        disk->remove(disk, draft);
    } else {
        failure = disk->sync_folder(disk);
    }
    return weir_disk_check(disk, failure, "write", name, error);
}

weir_status weir_file_replace(weir_disk *disk, const char *name, weir_slice bytes,
                              weir_error *error)
{
    static const char draft[] = "unfinished";
    WEIR_TRY(weir_file_draft(disk, draft, name, bytes, error));
    return weir_file_publish(disk, draft, name, error);
}

/* What comes before the content. */
static weir_status read_start(weir_disk *disk, int file, const char *name, weir_file_kind kind,
                              uint64_t size, char start[CONTENT_AT], weir_error *error)
{
    if (size < CONTENT_AT + CHECKSUM_SIZE) {
        return weir_fail_damaged(disk, name, error, "it is too short");
    }
    WEIR_TRY(
        weir_disk_check(disk, disk->read(disk, file, 0, start, CONTENT_AT), "read", name, error));
    if (memcmp(start, kinds[kind].magic, MAGIC_SIZE) != 0) {
        return weir_fail_damaged(disk, name, error, "it is not weir's");
    }
    const uint64_t format = weir_load_fixed(start + FORMAT_AT, 4);
    if (format <= WEIR_STORE_FORMAT) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "%s/%s has format %" PRIu64 ", and this weir reads up to %d; unless the file "
                     "is damaged, use a newer weir",
                     disk->path, name, format, WEIR_STORE_FORMAT);
}

static weir_status read_head(weir_disk *disk, int file, const char *name, weir_file_kind kind,
                             weir_buffer *room, weir_head *head, weir_error *error)
{
    char start[CONTENT_AT];
    WEIR_TRY(read_start(disk, file, name, kind, head->file_size, start, error));
    const uint64_t length = weir_load_fixed(start + LENGTH_AT, 8);
    if (length > head->file_size - CONTENT_AT - CHECKSUM_SIZE) {
        return weir_fail_damaged(disk, name, error, "it is cut short");
    }
    head->end = CONTENT_AT + length + CHECKSUM_SIZE;
    room->length = 0;
    char *bytes = weir_buffer_reserve(room, head->end);
    WEIR_TRY(
        weir_disk_check(disk, disk->read(disk, file, 0, bytes, head->end), "read", name, error));
    head->content = (weir_slice){bytes + CONTENT_AT, length};
    const weir_slice covered = {bytes, CONTENT_AT + length};
    if (weir_checksum(covered, 0) == weir_load_fixed(bytes + covered.length, CHECKSUM_SIZE)) {
        return WEIR_OK;
    }
    return weir_fail_damaged(disk, name, error, "its checksum is wrong");
}

weir_status weir_head_read(weir_disk *disk, const char *name, weir_file_kind kind,
                           weir_buffer *room, weir_head *head, weir_error *error)
{
    int file;
    *head = (weir_head){0};
    const int failure = disk->open(disk, name, WEIR_OPEN_READ, &file, &head->file_size);
    if (failure == ENOENT) {
        return weir_fail(error, WEIR_NOT_FOUND, "%s/%s is missing", disk->path, name);
    }
    WEIR_TRY(weir_disk_check(disk, failure, "open", name, error));
    const weir_status status = read_head(disk, file, name, kind, room, head, error);
    disk->close(disk, file);
    return status;
}

/* ---- The folder as a whole */

static bool is_of_kind(weir_slice name, weir_store_file *file)
{
    const char *ending = kinds[file->kind].name;
    if (ending[0] != '.') return weir_slice_is(name, ending);
    if (!weir_slice_ends_with(name, weir_slice_of(ending))) return false;
    if (file->kind == WEIR_SPILL_FILE) return !memchr(name.data, '/', name.length);
    return weir_slice_to_count((weir_slice){name.data, name.length - strlen(ending)},
                               &file->number) &&
           weir_slice_is(name, weir_numbered_file(file->number, ending).text);
}

static int compare_files(const void *left, const void *right)
{
    const weir_store_file *a = left;
    const weir_store_file *b = right;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return strcmp(a->name.text, b->name.text);
}

weir_status weir_list_store_files(weir_disk *disk, weir_store_files *files, weir_error *error)
{
    weir_arena arena = {0};
    weir_slices names = {0};
    const int failure = disk->list(disk, &arena, &names);
    *files = (weir_store_files){0};
    WEIR_EACH (name, &names) {
        weir_store_file file = {0};
        if (failure || name->length >= sizeof file.name.text) continue;
        while (file.kind < WEIR_FILE_KIND_COUNT && !is_of_kind(*name, &file)) file.kind++;
        memcpy(file.name.text, name->data, name->length);
        if (file.kind < WEIR_FILE_KIND_COUNT) WEIR_PUSH(files, file);
    }
    weir_arena_free(&arena);
    WEIR_SORT(files, compare_files);
    return weir_disk_check(disk, failure, "list", ".", error);
}

/* Any other fault is left for whoever reads the file. */
static weir_status check_usable(weir_disk *disk, const weir_store_file *checked, weir_error *error)
{
    const char *name = checked->name.text;
    int file;
    uint64_t size;
    if (checked->kind == WEIR_RESTORING_FILE) {
        return weir_fail(error, WEIR_DAMAGED,
                         "a restore into %s did not finish; run `weir restore` again", disk->path);
    }
    WEIR_TRY(weir_disk_check(disk, disk->open(disk, name, WEIR_OPEN_READ, &file, &size), "open",
                             name, error));
    const weir_status status =
        read_start(disk, file, name, checked->kind, size, (char[CONTENT_AT]){0}, error);
    disk->close(disk, file);
    return status == WEIR_DAMAGED ? WEIR_OK : status;
}

weir_status weir_check_usable(weir_disk *disk, weir_error *error)
{
    weir_store_files files;
    weir_status status = weir_list_store_files(disk, &files, error);
    for (size_t i = 0; i < files.count && status == WEIR_OK; i++) {
        status = check_usable(disk, &files.items[i], error);
    }
    free(files.items);
    return status;
}
