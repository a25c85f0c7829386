/* The headers of a POSIX tar archive, as far as plain files with short names need. */
#pragma once

#include "base/calendar.h"
#include "store/files.h"

enum { WEIR_TAR_BLOCK_SIZE = 512, WEIR_TAR_END_SIZE = 2 * WEIR_TAR_BLOCK_SIZE };

typedef struct {
    weir_file_name name;
    uint64_t size;
} weir_tar_member;

/* With its header and its padding. */
static inline uint64_t weir_tar_span(const weir_tar_member *member)
{
    const uint64_t blocks = (member->size + WEIR_TAR_BLOCK_SIZE - 1) / WEIR_TAR_BLOCK_SIZE;
    return (1 + blocks) * WEIR_TAR_BLOCK_SIZE;
}

void weir_tar_write_header(char block[WEIR_TAR_BLOCK_SIZE], const weir_tar_member *member,
                           weir_time time);

/* False unless it is a sound header of such a file. */
bool weir_tar_read_header(const char block[WEIR_TAR_BLOCK_SIZE], weir_tar_member *member);
