/* A folder of files, behind a table of operations that tests can make fail. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum { WEIR_OPEN_READ, WEIR_OPEN_UPDATE, WEIR_OPEN_CREATE } weir_open_mode;

/* Each operation returns 0 or an errno. Reads and writes are whole: a short one is a failure. */
typedef struct weir_disk weir_disk;
struct weir_disk {
    const char *path; /* For messages. */
    int (*open)(weir_disk *disk, const char *name, weir_open_mode mode, int *file, uint64_t *size);
    void (*close)(weir_disk *disk, int file);
    int (*read)(weir_disk *disk, int file, uint64_t offset, char *bytes, size_t length);
    int (*write)(weir_disk *disk, int file, uint64_t offset, weir_slice bytes);
    int (*truncate)(weir_disk *disk, int file, uint64_t size);
    int (*sync)(weir_disk *disk, int file);
    int (*rename)(weir_disk *disk, const char *from, const char *to);
    int (*remove)(weir_disk *disk, const char *name);
    int (*sync_folder)(weir_disk *disk);
    int (*list)(weir_disk *disk, weir_arena *arena, weir_slices *names);
    uint64_t (*free_bytes)(weir_disk *disk);
};

#define WEIR_NO_FILE (-1)

/* Opens a real folder, making it if need be, and locks it against other processes. Fails with
 * WEIR_CONFLICT if one has it. */
weir_status weir_folder_open(const char *path, weir_disk **disk, weir_error *error);

/* Opens one that is there, such as a backup's, with no lock. */
weir_status weir_folder_visit(const char *path, weir_disk **disk, weir_error *error);

/* For a child process, which is to read the folder and have no share in its lock. Gives the one
 * descriptor that it needs. */
int weir_folder_let_go(weir_disk *disk);

void weir_folder_close(weir_disk *disk);
