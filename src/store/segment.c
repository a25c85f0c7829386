#include "store/segment.h"

#include <assert.h>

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
