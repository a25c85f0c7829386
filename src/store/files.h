/* What all of the store's files have in common. Each starts with a head:
 *
 *     +----------+-----------+-----------+---------+-------------------------+
 *     | magic: 8 | format: 4 | length: 8 | content | checksum of all that: 8 |
 *     +----------+-----------+-----------+---------+-------------------------+
 *
 * Numbers have their lowest byte first. A file appears whole or not at all: it is written under
 * another name, synced, and renamed. */
#pragma once

#include "store/disk.h"

enum { WEIR_STORE_FORMAT = 1 };

typedef struct {
    char text[64];
} weir_file_name;

/* Such as 00000012.log. */
weir_file_name weir_numbered_file(uint64_t number, const char *extension);

#define WEIR_RESTORING_NAME "restoring"
#define WEIR_SNAPSHOT_NAME "snapshot"
#define WEIR_RETENTION_NAME "retention"

typedef enum {
    WEIR_RESTORING_FILE, /* It is empty, and says that the others are not all there yet. */
    WEIR_SNAPSHOT_FILE,
    WEIR_RETENTION_FILE,
    WEIR_SEGMENT_FILE,
    WEIR_INDEX_FILE,
    WEIR_SPILL_FILE,
    WEIR_FILE_KIND_COUNT
} weir_file_kind;

typedef struct {
    weir_file_kind kind;
    uint64_t number; /* Of a segment or an index. */
    weir_file_name name;
} weir_store_file;

typedef WEIR_VECTOR(weir_store_file) weir_store_files;

/* In order of kind and number. The caller frees the items. */
weir_status weir_list_store_files(weir_disk *disk, weir_store_files *files, weir_error *error);

/* Fails, having only read, if any file is of a later format or a restore is unfinished. */
weir_status weir_check_usable(weir_disk *disk, weir_error *error);

/* Turns the result of a disk operation into a status: "cannot VERB FILE: reason". */
weir_status weir_disk_check(const weir_disk *disk, int failure, const char *verb, const char *name,
                            weir_error *error);

/* Fails with "FILE is damaged: WHAT". */
__attribute__((format(printf, 4, 5))) void weir_describe_damage(const weir_disk *disk,
                                                                const char *name, weir_error *error,
                                                                const char *format, ...);
#define weir_fail_damaged(...) (weir_describe_damage(__VA_ARGS__), WEIR_DAMAGED)

/* The content goes between these two calls. */
void weir_head_begin(weir_buffer *out, weir_file_kind kind);
void weir_head_end(weir_buffer *out);

weir_status weir_file_replace(weir_disk *disk, const char *name, weir_slice bytes,
                              weir_error *error);

/* The same in two steps, of which only the first needs room. */
weir_status weir_file_draft(weir_disk *disk, const char *draft, const char *name, weir_slice bytes,
                            weir_error *error);
weir_status weir_file_publish(weir_disk *disk, const char *draft, const char *name,
                              weir_error *error);

typedef struct {
    weir_slice content;
    uint64_t end, file_size;
} weir_head;

/* Reads and checks a file's head, into `room`. Fails with WEIR_NOT_FOUND if there is no such file,
 * and with WEIR_UNSUPPORTED if it is of a later format. */
weir_status weir_head_read(weir_disk *disk, const char *name, weir_file_kind kind,
                           weir_buffer *room, weir_head *head, weir_error *error);
