/* Opens the log: finds its segments, checks those that are to be replayed, and mends the tail. */
#include <inttypes.h>
#include <stdio.h>

#include "store/files.h"
#include "store/log.h"
#include "store/segment.h"

typedef struct {
    weir_log *log;
    weir_replay replay;
    weir_error *error;
    weir_buffer room;
    weir_file_name name; /* Of the segment at hand. */
} recovery;

static weir_status check(const recovery *self, int failure, const char *verb)
{
    return weir_disk_check(self->log->disk, failure, verb, self->name.text, self->error);
}

static weir_status find_last_number(recovery *self, uint64_t first_kept, uint64_t *last)
{
    weir_arena arena = {0};
    weir_slices names = {0};
    const weir_status status =
        check(self, self->log->disk->list(self->log->disk, &arena, &names), "list");
    *last = 0;
    WEIR_EACH (name, &names) {
        uint64_t number;
        if (!weir_slice_to_count(weir_slice_split(name, '.'), &number) ||
            !weir_slice_is(*name, "log")) {
            continue;
        }
        if (number < first_kept) weir_log_remove_files(self->log, number);
        if (number > *last) *last = number;
    }
    weir_arena_free(&arena);
    return status;
}

static weir_status add_segment(recovery *self, uint64_t number)
{
    weir_log *log = self->log;
    weir_head head;
    self->name = weir_numbered_file(number, ".log");
    WEIR_TRY(weir_head_read(log->disk, self->name.text, WEIR_SEGMENT_MAGIC, &self->room, &head,
                            self->error));
    weir_decoder in = {.rest = head.content};
    const uint64_t salt = weir_decode_word(&in);
    if (log->segments.count == 0) log->salt = log->tracks.salt = salt;
    if (salt != log->salt || weir_decode_count(&in) != number) {
        return weir_fail_damaged(log->disk, self->name.text, self->error,
                                 "it belongs to another log, or has been renamed");
    }
    WEIR_PUSH(&log->segments, (weir_segment){.number = number, .size = head.file_size});
    log->head_size = head.end;
    log->first_clock = 0;
    return WEIR_OK;
}

/* A torn write and decay at the very end look alike, so the bytes are set aside, not thrown away.
 */
static weir_status cut_tail(recovery *self, weir_stretch all, weir_survey survey)
{
    weir_log *log = self->log;
    weir_segment *last = weir_log_last(log);
    const weir_slice tail = weir_slice_after(all.bytes, survey.committed_end - all.offset);
    char ending[32];
    snprintf(ending, sizeof ending, ".%" PRIu64 ".torn", survey.committed_end);
    const weir_status saved = weir_file_replace(
        log->disk, weir_numbered_file(last->number, ending).text, tail, self->error);
    if (saved != WEIR_OK && saved != WEIR_DISK_FULL) {
        return saved; /* A full disk explains a tear. */
    }
    log->torn_bytes = tail.length;
    last->size = survey.committed_end;
    return check(self, log->disk->truncate(log->disk, log->file, last->size), "mend");
}

static weir_status read_segment(recovery *self, bool is_last, weir_stretch *sound)
{
    weir_log *log = self->log;
    weir_disk *disk = log->disk;
    uint64_t size;
    if (log->file != WEIR_NO_FILE) disk->close(disk, log->file);
    WEIR_TRY(check(self,
                   disk->open(disk, self->name.text, is_last ? WEIR_OPEN_UPDATE : WEIR_OPEN_READ,
                              &log->file, &size),
                   "open"));
    self->room.length = 0;
    const size_t length = size - log->head_size;
    char *bytes = weir_buffer_reserve(&self->room, length);
    WEIR_TRY(check(self, disk->read(disk, log->file, log->head_size, bytes, length), "read"));

    *sound = (weir_stretch){log->salt, log->head_size, {bytes, length}};
    const weir_survey survey = weir_stretch_survey(*sound);
    if (survey.committed_end < size && (survey.is_damaged || !is_last)) {
        return weir_fail_damaged(disk, self->name.text, self->error,
                                 "the record at byte %" PRIu64
                                 " fails its check; restore the folder from a copy",
                                 survey.sound_end);
    }
    if (survey.committed_end < size) WEIR_TRY(cut_tail(self, *sound, survey));
    sound->bytes.length = survey.committed_end - log->head_size;
    /* A killed process may have left its last commit in the cache alone. */
    return is_last ? check(self, disk->sync(disk, log->file), "sync") : WEIR_OK;
}

static weir_status scan(recovery *self, bool is_last, bool tracks, bool replays)
{
    weir_stretch records;
    WEIR_TRY(read_segment(self, is_last, &records));
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    for (weir_slice bytes; status == WEIR_OK && weir_stretch_next(&records, &bytes);) {
        weir_entry entry;
        weir_arena_reset(&arena);
        status = weir_decode_entry(bytes, &arena, &entry, self->error);
        if (status != WEIR_OK) break;
        if (tracks) {
            weir_log_track(self->log, &entry,
                           records.offset - bytes.length - WEIR_RECORD_HEAD_SIZE);
        }
        if (replays) status = self->replay.apply(self->replay.context, &entry, self->error);
        if (entry.kind == WEIR_ENTRY_DEFINE) weir_definitions_free(&entry.define.definitions);
    }
    weir_arena_free(&arena);
    weir_tracks_commit(&self->log->tracks, NULL, NULL);
    if (status != WEIR_OK) {
        weir_error_prefix(self->error, "%s/%s", self->log->disk->path, self->name.text);
    }
    return status;
}

static weir_status recover_segment(recovery *self, uint64_t number, bool is_last)
{
    weir_log *log = self->log;
    WEIR_TRY(add_segment(self, number));
    const bool is_indexed = !is_last && weir_tracks_load(&log->tracks, weir_log_last(log));
    const bool replays = number >= self->replay.from_segment;
    if (replays || !is_indexed) WEIR_TRY(scan(self, is_last, !is_indexed, replays));
    return is_indexed || is_last ? WEIR_OK
                                 : weir_tracks_seal(&log->tracks, weir_log_last(log), self->error);
}

static weir_status recover(recovery *self)
{
    weir_log *log = self->log;
    const uint64_t from = self->replay.from_segment;
    uint64_t first;
    uint64_t last;
    WEIR_TRY(weir_tracks_load_dropped(&log->tracks, &first, self->error));
    if (from < first) {
        return weir_fail(
            self->error, WEIR_DAMAGED,
            "%s has no snapshot of what retention has dropped; restore the folder from a copy",
            log->disk->path);
    }
    WEIR_TRY(find_last_number(self, first, &last));
    if (last == 0 && from == 1) return weir_log_create_segment(log, 1, self->error);
    if (last < from) last = from; /* It is missing, and will be reported so. */
    for (uint64_t number = first; number <= last; number++) {
        WEIR_TRY(recover_segment(self, number, number == last));
    }
    return WEIR_OK;
}

weir_status weir_log_open(weir_log *log, weir_disk *disk, uint64_t new_salt, weir_replay replay,
                          weir_error *error)
{
    *log = (weir_log){.disk = disk,
                      .salt = new_salt,
                      .tracks = {.disk = disk, .salt = new_salt},
                      .file = WEIR_NO_FILE,
                      .window = {.file = WEIR_NO_FILE}};
    recovery self = {.log = log, .replay = replay, .error = error};
    const weir_status status = recover(&self);
    weir_buffer_free(&self.room);
    return status;
}
