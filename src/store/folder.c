/* The disk as POSIX provides it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/disk.h"

typedef struct {
    weir_disk disk;
    int descriptor;
    char path[];
} folder;

static int descriptor_of(weir_disk *disk)
{
    return ((folder *)disk)->descriptor;
}

static int outcome(int result)
{
    return result < 0 ? errno : 0;
}

static int open_file(weir_disk *disk, const char *name, weir_open_mode mode, int *file,
                     uint64_t *size)
{
    static const int flags[] = {O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_TRUNC};
    *file = openat(descriptor_of(disk), name, flags[mode] | O_CLOEXEC, 0600);
    if (*file < 0) return errno;
    const off_t end = lseek(*file, 0, SEEK_END);
    *size = end < 0 ? 0 : (uint64_t)end;
    return 0;
}

static void close_file(weir_disk *disk, int file)
{
    (void)disk;
    close(file);
}

static int read_file(weir_disk *disk, int file, uint64_t offset, char *bytes, size_t length)
{
    (void)disk;
    for (size_t done = 0; done < length;) {
        const ssize_t count = pread(file, bytes + done, length - done, (off_t)(offset + done));
        if (count == 0) return ENODATA;
        if (count < 0 && errno != EINTR) return errno;
        done += count < 0 ? 0 : (size_t)count;
    }
    return 0;
}

static int write_file(weir_disk *disk, int file, uint64_t offset, weir_slice bytes)
{
    (void)disk;
    for (size_t done = 0; done < bytes.length;) {
        const ssize_t count =
            pwrite(file, bytes.data + done, bytes.length - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return errno;
        done += count < 0 ? 0 : (size_t)count;
    }
    return 0;
}

static int truncate_file(weir_disk *disk, int file, uint64_t size)
{
    (void)disk;
    return outcome(ftruncate(file, (off_t)size));
}

static int sync_file(weir_disk *disk, int file)
{
    (void)disk;
    return outcome(fdatasync(file));
}

static int rename_file(weir_disk *disk, const char *from, const char *to)
{
    return outcome(renameat(descriptor_of(disk), from, descriptor_of(disk), to));
}

static int remove_file(weir_disk *disk, const char *name)
{
    return outcome(unlinkat(descriptor_of(disk), name, 0));
}

static int sync_folder(weir_disk *disk)
{
    return outcome(fsync(descriptor_of(disk)));
}

static int list_files(weir_disk *disk, weir_arena *arena, weir_slices *names)
{
    struct dirent **entries;
    const int count = scandirat(descriptor_of(disk), ".", &entries, NULL, NULL);
    if (count < 0) return errno;
    for (int i = 0; i < count; i++) {
        WEIR_ARENA_PUSH(arena, names, weir_arena_copy(arena, weir_slice_of(entries[i]->d_name)));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static uint64_t free_bytes(weir_disk *disk)
{
    struct statvfs space;
    if (fstatvfs(descriptor_of(disk), &space) < 0) return UINT64_MAX;
    return (uint64_t)space.f_bavail * space.f_frsize;
}

/* Makes each missing folder of the path, and syncs the one that holds it. */
static int make_folders(char *path)
{
    int failure = 0;
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char kept = *end;
        *end = '\0';
        failure = outcome(mkdir(path, kept ? 0777 : 0700));
        const int made = failure ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        const int parent = made < 0 ? -1 : openat(made, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (parent >= 0) {
            failure = outcome(fsync(parent));
            close(parent);
        }
        if (made >= 0) close(made);
        *end = kept;
    }
    return failure == EEXIST ? 0 : failure;
}

static int open_folder(const char *path, bool is_own, weir_disk **disk)
{
    folder *self = weir_allocate(sizeof *self + strlen(path) + 1);
    memcpy(self->path, path, strlen(path) + 1);
    self->disk =
        (weir_disk){self->path, open_file,   close_file,  read_file,   write_file, truncate_file,
                    sync_file,  rename_file, remove_file, sync_folder, list_files, free_bytes};
    int failure = is_own ? make_folders(self->path) : 0;
    self->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!failure) failure = outcome(self->descriptor);
    if (!failure && is_own) failure = outcome(flock(self->descriptor, LOCK_EX | LOCK_NB));
    *disk = failure ? NULL : &self->disk;
    if (failure) weir_folder_close(&self->disk);
    return failure;
}

weir_status weir_folder_open(const char *path, weir_disk **disk, weir_error *error)
{
    const int failure = open_folder(path, true, disk);
    if (!failure) return WEIR_OK;
    if (failure != EWOULDBLOCK) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot use the data folder %s: %s", path,
                         strerror(failure));
    }
    return weir_fail(error, WEIR_CONFLICT,
                     "cannot use the data folder %s: another weir is using it; stop that one, or "
                     "choose another with --data",
                     path);
}

weir_status weir_folder_visit(const char *path, weir_disk **disk, weir_error *error)
{
    const int failure = open_folder(path, false, disk);
    if (!failure) return WEIR_OK;
    return weir_fail(error, WEIR_IO_FAILED, "cannot open the folder %s: %s", path,
                     strerror(failure));
}

int weir_folder_let_go(weir_disk *disk)
{
    folder *self = (folder *)disk;
    const int locked = self->descriptor;
    self->descriptor = openat(locked, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    close(locked);
    return self->descriptor;
}

void weir_folder_close(weir_disk *disk)
{
    if (!disk) return;
    if (descriptor_of(disk) >= 0) close(descriptor_of(disk));
    free(disk);
}
