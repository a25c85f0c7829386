/* A disk in memory that knows what has been synced, can fail any one operation, and can lose power.
 */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "store/disk.h"
#include "support.h"

enum { FILES_MAX = 512, NAME_SIZE = 64 };

typedef struct {
    char name[NAME_SIZE], durable_name[NAME_SIZE]; /* Empty if it has none. */
    weir_buffer bytes, durable_bytes;
} memory_file;

/* After a kill, what was written and not synced is still there, until the power fails. */
typedef enum { DISK_ERROR, KILL, LOSS_OF_POWER, DISK_FAULT_COUNT } disk_fault;

typedef struct {
    weir_disk disk;
    memory_file files[FILES_MAX];
    int file_count, open_count;
    unsigned operation_count, failing_operation; /* From 1. */
    disk_fault fault;
    bool is_off;
    dice random;
} faulty_disk;

static faulty_disk *faulty(weir_disk *disk)
{
    return (faulty_disk *)disk;
}

static bool fails(weir_disk *disk)
{
    faulty_disk *self = faulty(disk);
    const bool is_due = ++self->operation_count == self->failing_operation;
    self->is_off |= is_due && self->fault != DISK_ERROR;
    return is_due || self->is_off;
}

static memory_file *file_named(weir_disk *disk, const char *name)
{
    for (int i = 0; i < faulty(disk)->file_count; i++) {
        if (strcmp(faulty(disk)->files[i].name, name) == 0) return &faulty(disk)->files[i];
    }
    return NULL;
}

static void copy_bytes(weir_buffer *to, const weir_buffer *from)
{
    to->length = 0;
    weir_put(to, weir_buffer_slice(from));
}

static int memory_open(weir_disk *disk, const char *name, weir_open_mode mode, int *file,
                       uint64_t *size)
{
    faulty_disk *self = faulty(disk);
    memory_file *found = file_named(disk, name);
    *file = WEIR_NO_FILE;
    if (fails(disk)) return EIO;
    if (!found && mode != WEIR_OPEN_CREATE) return ENOENT;
    if (!found) {
        assert_true(self->file_count < FILES_MAX);
        found = &self->files[self->file_count++];
        snprintf(found->name, NAME_SIZE, "%s", name);
    }
    if (mode == WEIR_OPEN_CREATE) found->bytes.length = 0;
    *file = (int)(found - self->files);
    *size = found->bytes.length;
    self->open_count++;
    return 0;
}

static void memory_close(weir_disk *disk, int file)
{
    assert_in_range(file, 0, FILES_MAX);
    faulty(disk)->open_count--;
}

static int memory_read(weir_disk *disk, int file, uint64_t offset, char *bytes, size_t length)
{
    const weir_buffer *content = &faulty(disk)->files[file].bytes;
    if (fails(disk) || offset + length > content->length) return EIO;
    memcpy(bytes, content->data + offset, length);
    return 0;
}

/* A write that fails leaves a part of its bytes behind. */
static int memory_write(weir_disk *disk, int file, uint64_t offset, weir_slice bytes)
{
    weir_buffer *content = &faulty(disk)->files[file].bytes;
    if (faulty(disk)->is_off) return EIO;
    const bool is_torn = fails(disk);
    assert_int_equal(offset, content->length);
    weir_put(content,
             (weir_slice){bytes.data,
                          is_torn ? roll(&faulty(disk)->random, bytes.length + 1) : bytes.length});
    return is_torn ? ENOSPC : 0;
}

static int memory_truncate(weir_disk *disk, int file, uint64_t size)
{
    if (fails(disk)) return EIO;
    faulty(disk)->files[file].bytes.length = size;
    return 0;
}

static int memory_sync(weir_disk *disk, int file)
{
    if (fails(disk)) return EIO;
    copy_bytes(&faulty(disk)->files[file].durable_bytes, &faulty(disk)->files[file].bytes);
    return 0;
}

static int memory_remove(weir_disk *disk, const char *name)
{
    memory_file *found = file_named(disk, name);
    if (fails(disk)) return EIO;
    if (found) found->name[0] = '\0';
    return found ? 0 : ENOENT;
}

static int memory_rename(weir_disk *disk, const char *from, const char *to)
{
    memory_file *replaced = file_named(disk, to);
    if (fails(disk)) return EIO;
    if (replaced) replaced->name[0] = '\0';
    snprintf(file_named(disk, from)->name, NAME_SIZE, "%s", to);
    return 0;
}

static int memory_sync_folder(weir_disk *disk)
{
    if (fails(disk)) return EIO;
    for (int i = 0; i < faulty(disk)->file_count; i++) {
        memcpy(faulty(disk)->files[i].durable_name, faulty(disk)->files[i].name, NAME_SIZE);
    }
    return 0;
}

static int memory_list(weir_disk *disk, weir_arena *arena, weir_slices *names)
{
    if (fails(disk)) return EIO;
    for (int i = 0; i < faulty(disk)->file_count; i++) {
        WEIR_ARENA_PUSH(arena, names,
                        weir_arena_copy(arena, weir_slice_of(faulty(disk)->files[i].name)));
    }
    return 0;
}

static uint64_t memory_free_bytes(weir_disk *disk)
{
    return faulty(disk)->is_off ? 0 : UINT64_MAX;
}

static faulty_disk *faulty_disk_create(unsigned seed)
{
    faulty_disk *self = WEIR_NEW(faulty_disk);
    self->disk = (weir_disk){"memory",      memory_open,        memory_close, memory_read,
                             memory_write,  memory_truncate,    memory_sync,  memory_rename,
                             memory_remove, memory_sync_folder, memory_list,  memory_free_bytes};
    self->random = dice_for(seed);
    return self;
}

/* Of the bytes that were not synced, any length may be there, and with a hole in it. */
static inline void faulty_disk_power_on(faulty_disk *self)
{
    self->is_off = false;
    if (self->fault == KILL) return;
    for (memory_file *file = self->files; file < self->files + self->file_count; file++) {
        const size_t safe = file->durable_bytes.length;
        memcpy(file->name, file->durable_name, NAME_SIZE);
        if (file->bytes.length <= safe) {
            copy_bytes(&file->bytes, &file->durable_bytes);
            continue;
        }
        if (one_in(&self->random, 2)) {
            file->bytes.length = safe + 1 + roll(&self->random, file->bytes.length - safe);
        }
        if (one_in(&self->random, 2)) {
            memset(file->bytes.data + safe, 0, roll(&self->random, file->bytes.length - safe));
        }
        copy_bytes(&file->durable_bytes, &file->bytes);
    }
}

static void faulty_disk_destroy(faulty_disk *self)
{
    assert_int_equal(self->open_count, 0);
    for (int i = 0; i < self->file_count; i++) {
        weir_buffer_free(&self->files[i].bytes);
        weir_buffer_free(&self->files[i].durable_bytes);
    }
    free(self);
}
