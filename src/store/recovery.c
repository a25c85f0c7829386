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
    /* Of the segment at hand. */
    weir_file_name name;
    bool tracks, replays;
} recovery;

static weir_status check(const recovery *self, int failure, const char *verb)
{
    return weir_disk_check(self->log->disk, failure, verb, self->name.text, self->error);
}

static weir_status find_last_number(recovery *self, uint64_t first_kept, uint64_t *last)
{
    weir_store_files files;
    const weir_status status = weir_list_store_files(self->log->disk, &files, self->error);
    *last = 0;
    WEIR_EACH (file, &files) {
        /* See weir_log_roll. */
        if (file->kind == WEIR_INDEX_FILE && file->number >= *last) *last = file->number + 1;
        if (file->kind != WEIR_SEGMENT_FILE) continue;
        if (file->number < first_kept) weir_log_remove_files(self->log, file->number);
        *last = file->number;
    }
    free(files.items);
    return status;
}

static weir_status add_segment(recovery *self, uint64_t number)
{
    weir_log *log = self->log;
    weir_stretch records;
    uint64_t size;
    self->name = weir_numbered_file(number, ".log");
    WEIR_TRY(weir_segment_read_head(log->disk, number, &self->room, &records, &size, self->error));
    if (log->segments.count == 0) log->salt = log->tracks.salt = records.salt;
    WEIR_TRY(weir_segment_check_salt(log->disk, number, records.salt, log->salt, self->error));
    WEIR_PUSH(&log->segments, (weir_segment){.number = number, .size = size});
    log->head_size = records.offset;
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
    const weir_file_name name = weir_numbered_file(last->number, ending);
    const weir_status saved = weir_file_replace(log->disk, name.text, tail, self->error);
    if (saved != WEIR_OK && saved != WEIR_DISK_FULL) {
        return saved; /* A full disk explains a tear. */
    }
    log->torn.size = tail.length;
    log->torn.segment = self->name;
    if (saved == WEIR_OK) log->torn.copy = name;
    last->size = survey.committed_end;
    return check(self, log->disk->truncate(log->disk, log->file, last->size), "mend");
}

static weir_status open_last(recovery *self, weir_stretch *records)
{
    weir_log *log = self->log;
    weir_disk *disk = log->disk;
    WEIR_TRY(check(self,
                   disk->open(disk, self->name.text, WEIR_OPEN_UPDATE, &log->file, &(uint64_t){0}),
                   "open"));
    const weir_survey survey = weir_stretch_survey(*records);
    if (survey.is_damaged) {
        return weir_segment_check(disk, weir_log_last(log)->number, *records, self->error);
    }
    if (survey.committed_end < weir_log_last(log)->size) WEIR_TRY(cut_tail(self, *records, survey));
    records->bytes.length = survey.committed_end - records->offset;
    /* A killed process may have left its last commit in the cache alone. */
    return check(self, disk->sync(disk, log->file), "sync");
}

static weir_status take_entry(void *context, weir_entry *entry, uint64_t offset, weir_error *error)
{
    const recovery *self = context;
    if (self->tracks) weir_log_track(self->log, entry, offset);
    return self->replays ? self->replay.apply(self->replay.context, entry, error) : WEIR_OK;
}

static weir_status scan(recovery *self, uint64_t number, bool is_last)
{
    weir_disk *disk = self->log->disk;
    weir_stretch records;
    WEIR_TRY(weir_segment_read(disk, number, UINT64_MAX, &self->room, &records, self->error));
    WEIR_TRY(is_last ? open_last(self, &records)
                     : weir_segment_check(disk, number, records, self->error));
    WEIR_TRY(weir_segment_visit(disk, number, records, take_entry, self, self->error));
    weir_tracks_commit(&self->log->tracks, NULL, NULL);
    return WEIR_OK;
}

static weir_status recover_segment(recovery *self, uint64_t number, bool is_last)
{
    weir_log *log = self->log;
    WEIR_TRY(add_segment(self, number));
    self->tracks = is_last || !weir_tracks_load(&log->tracks, weir_log_last(log));
    self->replays = number >= self->replay.from_segment;
    if (self->replays || self->tracks) {
        WEIR_TRY(weir_tracks_check_size(&log->tracks, weir_log_last(log), self->error));
        WEIR_TRY(scan(self, number, is_last));
    }
    if (is_last || !self->tracks) return WEIR_OK;
    WEIR_TRY(weir_tracks_seal(&log->tracks, weir_log_last(log), self->error));
    return weir_tracks_publish(&log->tracks, number, self->error);
}

weir_status weir_check_covered(const weir_disk *disk, uint64_t first_replayed, uint64_t first_kept,
                               weir_error *error)
{
    if (first_replayed >= first_kept) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED,
                     "%s has no snapshot of what retention has dropped; restore a backup",
                     disk->path);
}

static weir_status recover(recovery *self)
{
    weir_log *log = self->log;
    const uint64_t from = self->replay.from_segment;
    uint64_t first;
    uint64_t last;
    /* A failure may have left a file renamed in the cache alone, and commits are to rest on it. */
    WEIR_TRY(
        weir_disk_check(log->disk, log->disk->sync_folder(log->disk), "sync", ".", self->error));
    WEIR_TRY(weir_tracks_load_dropped(&log->tracks, &first, self->error));
    WEIR_TRY(weir_check_covered(log->disk, from, first, self->error));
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
