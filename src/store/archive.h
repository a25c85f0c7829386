/* A backup: the files of a data folder as they were at one commit, in a POSIX tar archive.
 *
 *     header: 512 | the file | zeroes up to a multiple of 512 | header ... | zeroes: 1024
 *
 * A header has a checksum, each file has its own, and the last zeroes show that none is missing. */
#pragma once

#include "store/store.h"

typedef struct weir_archiver weir_archiver;

/* It takes what is committed now. Until it is closed, the store holds back from dropping files. */
weir_status weir_archiver_open(weir_store *store, weir_archiver **archiver, weir_error *error);
void weir_archiver_close(weir_archiver *archiver);

uint64_t weir_archiver_size(const weir_archiver *archiver);

/* Gives the next bytes, up to `*size` of them, and sets that. It is 0 at the end. */
weir_status weir_archiver_read(weir_archiver *archiver, char *room, size_t *size,
                               weir_error *error);

/* The archive `name` on `holder`, as a disk that can only be read. `path` is for messages. All
 * three must outlive it. */
weir_status weir_archive_open(weir_disk *holder, const char *name, const char *path,
                              weir_disk **archive, weir_error *error);
void weir_archive_close(weir_disk *archive);
