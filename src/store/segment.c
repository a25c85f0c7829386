#include "store/segment.h"

#include <assert.h>
#include <inttypes.h>

#include "base/codec.h"
#include "base/hash.h"

#define COMMIT_MARK WEIR_SLICE("\xFF\xFF\xFF\xFF")

enum { COMMIT_START_AT = 4, COMMIT_CHECKSUM_AT = 12, COMMIT_SIZE = 20 };

static uint64_t checksum(weir_slice bytes, uint64_t salt, uint64_t offset)
{
    return weir_checksum(bytes, salt + offset);
}

size_t weir_record_begin(weir_buffer *out)
{
    weir_encode_word(out, 0);
    return out->length - WEIR_RECORD_HEAD_SIZE;
}

void weir_record_end(weir_buffer *out, size_t start, uint64_t salt, uint64_t out_offset)
{
    const weir_slice entry =
        weir_slice_after(weir_buffer_slice(out), start + WEIR_RECORD_HEAD_SIZE);
    assert(entry.length < UINT32_MAX);
    weir_store_fixed(out->data + start, entry.length, 4);
    weir_store_fixed(out->data + start + 4, checksum(entry, salt, out_offset + start), 4);
}

void weir_commit_end(weir_buffer *out, uint64_t salt, uint64_t out_offset)
{
    const size_t start = out->length;
    weir_put(out, COMMIT_MARK);
    weir_encode_word(out, out_offset);
    weir_encode_word(
        out, checksum(weir_slice_after(weir_buffer_slice(out), start), salt, out_offset + start));
}

uint64_t weir_record_size(const char head[WEIR_RECORD_HEAD_SIZE])
{
    return WEIR_RECORD_HEAD_SIZE + weir_load_fixed(head, 4);
}

static void advance(weir_stretch *stretch, size_t count)
{
    stretch->bytes = weir_slice_after(stretch->bytes, count);
    stretch->offset += count;
}

static bool take_commit(weir_stretch *stretch, uint64_t *start)
{
    const char *bytes = stretch->bytes.data;
    if (stretch->bytes.length < COMMIT_SIZE ||
        !weir_slice_starts_with(stretch->bytes, COMMIT_MARK) ||
        checksum((weir_slice){bytes, COMMIT_CHECKSUM_AT}, stretch->salt, stretch->offset) !=
            weir_load_fixed(bytes + COMMIT_CHECKSUM_AT, 8)) {
        return false;
    }
    *start = weir_load_fixed(bytes + COMMIT_START_AT, 8);
    advance(stretch, COMMIT_SIZE);
    return true;
}

static bool take_record(weir_stretch *stretch, weir_slice *entry)
{
    const char *bytes = stretch->bytes.data;
    if (stretch->bytes.length < WEIR_RECORD_HEAD_SIZE ||
        weir_record_size(bytes) > stretch->bytes.length) {
        return false;
    }
    *entry = weir_slice_between(bytes + WEIR_RECORD_HEAD_SIZE, bytes + weir_record_size(bytes));
    if ((uint32_t)checksum(*entry, stretch->salt, stretch->offset) !=
        weir_load_fixed(bytes + 4, 4)) {
        return false;
    }
    advance(stretch, weir_record_size(bytes));
    return true;
}

bool weir_stretch_next(weir_stretch *stretch, weir_slice *entry)
{
    uint64_t start;
    take_commit(stretch, &start);
    return take_record(stretch, entry);
}

weir_survey weir_stretch_survey(weir_stretch stretch)
{
    weir_survey survey = {.committed_end = stretch.offset};
    weir_slice entry;
    uint64_t start;
    do {
        if (take_commit(&stretch, &start)) survey.committed_end = stretch.offset;
    } while (take_record(&stretch, &entry));
    survey.sound_end = stretch.offset;

    for (size_t found; (found = weir_slice_find(stretch.bytes, COMMIT_MARK)) != SIZE_MAX;) {
        advance(&stretch, found);
        if (take_commit(&stretch, &start)) {
            survey.is_damaged |= start > survey.committed_end || stretch.bytes.length > 0;
        } else {
            advance(&stretch, 1);
        }
    }
    return survey;
}

/* ---- Whole files */

weir_status weir_segment_read_head(weir_disk *disk, uint64_t number, weir_buffer *room,
                                   weir_stretch *records, uint64_t *size, weir_error *error)
{
    const weir_file_name name = weir_numbered_file(number, ".log");
    weir_head head;
    WEIR_TRY(weir_head_read(disk, name.text, WEIR_SEGMENT_FILE, room, &head, error));
    weir_decoder in = {.rest = head.content};
    *records = (weir_stretch){.salt = weir_decode_word(&in), .offset = head.end};
    *size = head.file_size;
    if (weir_decode_count(&in) == number) return WEIR_OK;
    return weir_fail_damaged(disk, name.text, error, "it has been renamed");
}

weir_status weir_segment_read(weir_disk *disk, uint64_t number, uint64_t size_max,
                              weir_buffer *room, weir_stretch *records, weir_error *error)
{
    const weir_file_name name = weir_numbered_file(number, ".log");
    uint64_t size;
    int file;
    WEIR_TRY(weir_segment_read_head(disk, number, room, records, &size, error));
    WEIR_TRY(weir_disk_check(disk,
                             disk->open(disk, name.text, WEIR_OPEN_READ, &file, &(uint64_t){0}),
                             "open", name.text, error));
    const size_t length = (size < size_max ? size : size_max) - records->offset;
    room->length = 0;
    char *bytes = weir_buffer_reserve(room, length);
    const int failure = disk->read(disk, file, records->offset, bytes, length);
    disk->close(disk, file);
    records->bytes = (weir_slice){bytes, length};
    return weir_disk_check(disk, failure, "read", name.text, error);
}

weir_status weir_segment_check_salt(const weir_disk *disk, uint64_t number, uint64_t salt,
                                    uint64_t expected, weir_error *error)
{
    if (salt == expected) return WEIR_OK;
    return weir_fail_damaged(disk, weir_numbered_file(number, ".log").text, error,
                             "it belongs to another log");
}

weir_status weir_segment_check(const weir_disk *disk, uint64_t number, weir_stretch records,
                               weir_error *error)
{
    const weir_survey survey = weir_stretch_survey(records);
    if (survey.committed_end == records.offset + records.bytes.length) return WEIR_OK;
    return weir_fail_damaged(disk, weir_numbered_file(number, ".log").text, error,
                             "the record at byte %" PRIu64 " fails its check; restore a backup",
                             survey.sound_end);
}

weir_status weir_segment_visit(const weir_disk *disk, uint64_t number, weir_stretch records,
                               weir_entry_visitor *visit, void *context, weir_error *error)
{
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    for (weir_slice bytes; status == WEIR_OK && weir_stretch_next(&records, &bytes);) {
        weir_entry entry;
        weir_arena_reset(&arena);
        status = weir_decode_entry(bytes, &arena, &entry, error);
        if (status != WEIR_OK) break;
        status =
            visit(context, &entry, records.offset - bytes.length - WEIR_RECORD_HEAD_SIZE, error);
        if (entry.kind == WEIR_ENTRY_DEFINE) weir_definitions_free(&entry.define.definitions);
    }
    weir_arena_free(&arena);
    if (status != WEIR_OK) {
        weir_error_prefix(error, "%s/%s", disk->path, weir_numbered_file(number, ".log").text);
    }
    return status;
}
