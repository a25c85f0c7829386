#include "store/tar.h"

#include <stdio.h>

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8];
    char type, link[100], magic[6], version[2], unused[247];
} header;

_Static_assert(sizeof(header) == WEIR_TAR_BLOCK_SIZE, "a header is one block");

enum { BINARY_MARK = 0x80 };

/* In octal; or if that does not fit, as for a snapshot of 8 GB, in GNU tar's binary. */
static void put_number(char *field, size_t size, uint64_t number)
{
    const bool is_binary = number >> 3 * (size - 1) != 0;
    memset(field, 0, size);
    for (size_t i = size - !is_binary; i-- > 0; number >>= is_binary ? 8 : 3) {
        field[i] = (char)(is_binary ? number : '0' + (number & 7));
    }
    if (is_binary) field[0] = (char)BINARY_MARK;
}

static uint64_t get_number(const char *field, size_t size)
{
    uint64_t number = 0;
    if ((unsigned char)field[0] == BINARY_MARK) {
        for (size_t i = 1; i < size; i++) number = number << 8 | (unsigned char)field[i];
        return number;
    }
    for (size_t i = 0; i < size && field[i] >= '0' && field[i] <= '7'; i++) {
        number = number << 3 | (uint64_t)(field[i] - '0');
    }
    return number;
}

static uint64_t checksum_of(header fields)
{
    uint64_t sum = 0;
    memset(fields.checksum, ' ', sizeof fields.checksum);
    for (size_t i = 0; i < sizeof fields; i++) sum += ((const unsigned char *)&fields)[i];
    return sum;
}

void weir_tar_write_header(char block[WEIR_TAR_BLOCK_SIZE], const weir_tar_member *member,
                           weir_time time)
{
    header fields = {.mode = "0000600",
                     .owner = "0000000",
                     .group = "0000000",
                     .type = '0',
                     .magic = "ustar",
                     .version = {'0', '0'}};
    snprintf(fields.name, sizeof fields.name, "%s", member->name.text);
    put_number(fields.size, sizeof fields.size, member->size);
    put_number(fields.time, sizeof fields.time, (uint64_t)(time / WEIR_SECOND));
    put_number(fields.checksum, sizeof fields.checksum, checksum_of(fields));
    memcpy(block, &fields, sizeof fields);
}

bool weir_tar_read_header(const char block[WEIR_TAR_BLOCK_SIZE], weir_tar_member *member)
{
    header fields;
    memcpy(&fields, block, sizeof fields);
    *member = (weir_tar_member){.size = get_number(fields.size, sizeof fields.size)};
    memcpy(member->name.text, fields.name, sizeof member->name.text - 1);
    return get_number(fields.checksum, sizeof fields.checksum) == checksum_of(fields) &&
           fields.type == '0' && !fields.name[sizeof member->name.text - 1] &&
           member->size < INT64_MAX;
}
