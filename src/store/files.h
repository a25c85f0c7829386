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

/* Turns the result of a disk operation into a status: "cannot VERB FILE: reason". */
weir_status weir_disk_check(const weir_disk *disk, int failure, const char *verb, const char *name,
                            weir_error *error);

/* Fails with "FILE is damaged: WHAT". */
__attribute__((format(printf, 4, 5))) void weir_describe_damage(const weir_disk *disk,
                                                                const char *name, weir_error *error,
                                                                const char *format, ...);
#define weir_fail_damaged(...) (weir_describe_damage(__VA_ARGS__), WEIR_DAMAGED)

/* The content goes between these two calls. */
void weir_head_begin(weir_buffer *out, const char magic[8]);
void weir_head_end(weir_buffer *out);

weir_status weir_file_replace(weir_disk *disk, const char *name, weir_slice bytes,
                              weir_error *error);

typedef struct {
    weir_slice content;
    uint64_t end, file_size;
} weir_head;

/* Reads and checks a file's head, into `room`. Fails with WEIR_NOT_FOUND if there is no such file,
 * and with WEIR_UNSUPPORTED if it is of a later format. */
weir_status weir_head_read(weir_disk *disk, const char *name, const char magic[8],
                           weir_buffer *room, weir_head *head, weir_error *error);
