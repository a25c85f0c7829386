/* The bytes of one log segment, NNNNNNNN.log.
 *
 *     head (store/files.h)   salt:word number:count
 *     record                 | length: 4 | checksum: 4 | an entry (engine/entry.h) |
 *     record ...
 *     commit                 | FF FF FF FF | offset of its first record: 8 | checksum: 8 |
 *     record ...
 *
 * Records count only once their commit is there. Checksums are seeded with the salt and the offset,
 * so neither a payload that looks like a commit nor a block left from another file can pass. */
#pragma once

#include "engine/entry.h"
#include "store/files.h"

enum { WEIR_RECORD_HEAD_SIZE = 8 };

/* Bytes of a segment, and where in it they are. */
typedef struct {
    uint64_t salt, offset;
    weir_slice bytes;
} weir_stretch;

/* The entry goes between these two calls. `out` is to be written at `out_offset`. */
size_t weir_record_begin(weir_buffer *out);
void weir_record_end(weir_buffer *out, size_t start, uint64_t salt, uint64_t out_offset);

/* Ends the one commit that `out` holds. */
void weir_commit_end(weir_buffer *out, uint64_t salt, uint64_t out_offset);

/* The size of the record with this head, head and all. */
uint64_t weir_record_size(const char head[WEIR_RECORD_HEAD_SIZE]);

/* Takes the next record, passing over commits. False at the end, or at bytes that are neither. */
bool weir_stretch_next(weir_stretch *stretch, weir_slice *entry);

typedef struct {
    uint64_t committed_end; /* The offset after the last commit of the sound part. */
    uint64_t sound_end;     /* The offset where checksums stop holding. */
    /* A later commit is whole. Commits are synced in order, so the fault is not a torn write. */
    bool is_damaged;
} weir_survey;

/* Looks over everything after a segment's head. */
weir_survey weir_stretch_survey(weir_stretch stretch);

/* ---- Whole files. An error names the file. */

/* Gives a stretch with no bytes, which starts after the head, and the size of the file. */
weir_status weir_segment_read_head(weir_disk *disk, uint64_t number, weir_buffer *room,
                                   weir_stretch *records, uint64_t *size, weir_error *error);

/* Gives all after the head, in `room`, as if the file had no more than `size_max` bytes. */
weir_status weir_segment_read(weir_disk *disk, uint64_t number, uint64_t size_max,
                              weir_buffer *room, weir_stretch *records, weir_error *error);

weir_status weir_segment_check_salt(const weir_disk *disk, uint64_t number, uint64_t salt,
                                    uint64_t expected, weir_error *error);

/* Fails unless they are all sound, and committed. */
weir_status weir_segment_check(const weir_disk *disk, uint64_t number, weir_stretch records,
                               weir_error *error);

/* The entry lasts for the call. `offset` is that of its record. */
typedef weir_status weir_entry_visitor(void *context, weir_entry *entry, uint64_t offset,
                                       weir_error *error);

weir_status weir_segment_visit(const weir_disk *disk, uint64_t number, weir_stretch records,
                               weir_entry_visitor *visit, void *context, weir_error *error);
