#include "store/verify.h"

#include <inttypes.h>

#include "store/files.h"
#include "store/log.h"
#include "store/segment.h"
#include "store/snapshot_file.h"

typedef struct {
    weir_disk *disk;
    weir_audit *audit;
    weir_engine *engine; /* NULL once something that it needs has proved damaged. */
    weir_snapshot_file snapshot;
    weir_tracks tracks;
    bool has_salt, replays;
    weir_buffer room;
    weir_error error;
} verifier;

static bool passes(verifier *self, weir_status status)
{
    if (status == WEIR_OK) return true;
    self->audit->fault_count++;
    self->audit->report(self->audit->context, &self->error);
    return false;
}

static void give_up_replay(verifier *self)
{
    weir_engine_destroy(self->engine);
    self->engine = NULL;
}

static weir_status take_entry(void *context, weir_entry *entry, uint64_t offset, weir_error *error)
{
    (void)offset;
    verifier *self = context;
    self->audit->clock = entry->clock;
    if (entry->kind == WEIR_ENTRY_EVENT) {
        self->audit->event_count += weir_event_span(entry->logged.event);
    }
    return self->replays ? weir_engine_step(self->engine, entry, NULL, NULL, error) : WEIR_OK;
}

static weir_status check_segment(verifier *self, uint64_t number, bool is_last)
{
    weir_stretch records;
    WEIR_TRY(
        weir_segment_read(self->disk, number, UINT64_MAX, &self->room, &records, &self->error));
    if (!self->has_salt) self->tracks.salt = records.salt;
    self->has_salt = true;
    WEIR_TRY(
        weir_segment_check_salt(self->disk, number, records.salt, self->tracks.salt, &self->error));
    const weir_segment segment = {.number = number, .size = records.offset + records.bytes.length};
    WEIR_TRY(weir_tracks_check_size(&self->tracks, &segment, &self->error));
    const weir_survey survey = weir_stretch_survey(records);
    const uint64_t torn_size = segment.size - survey.committed_end;
    if (is_last && torn_size && !survey.is_damaged) {
        return weir_fail(&self->error, WEIR_DAMAGED,
                         "%s/%s ends, from byte %" PRIu64 ", in %" PRIu64
                         " bytes that are damaged, or a write that was cut short; a start would "
                         "set them aside",
                         self->disk->path, weir_numbered_file(number, ".log").text,
                         survey.committed_end, torn_size);
    }
    WEIR_TRY(weir_segment_check(self->disk, number, records, &self->error));
    return weir_segment_visit(self->disk, number, records, take_entry, self, &self->error);
}

/* Gives the first segment that is to be there, or 0 if that cannot be told. */
static uint64_t check_state(verifier *self)
{
    uint64_t first;
    if (!passes(self,
                weir_snapshot_file_load(self->disk, self->engine, &self->snapshot, &self->error))) {
        give_up_replay(self);
    }
    self->has_salt = self->engine && self->engine->broker;
    if (self->has_salt) self->tracks.salt = self->engine->broker;
    if (!passes(self, weir_tracks_load_dropped(&self->tracks, &first, &self->error))) return 0;
    if (self->engine && !passes(self, weir_check_covered(self->disk, self->snapshot.segment, first,
                                                         &self->error))) {
        give_up_replay(self);
    }
    return first;
}

static void report_missing(verifier *self, uint64_t first, uint64_t end)
{
    passes(self, weir_fail(&self->error, WEIR_DAMAGED, "%s/%s is missing%s", self->disk->path,
                           weir_numbered_file(first, ".log").text,
                           end - first > 1 ? ", and so are some after it" : ""));
    if (end > self->snapshot.segment) give_up_replay(self);
}

static void check_files(verifier *self, const weir_store_files *files)
{
    const uint64_t first = check_state(self);
    uint64_t next = first;
    uint64_t last = self->snapshot.segment; /* That there is known to have been. */
    WEIR_EACH (file, files) {
        const bool is_numbered = file->kind == WEIR_SEGMENT_FILE || file->kind == WEIR_INDEX_FILE;
        if (is_numbered && file->number < first) continue; /* A start would remove it. */
        self->audit->file_count++;
        if (file->kind == WEIR_SEGMENT_FILE) {
            if (next && file->number > next) report_missing(self, next, file->number);
            next = file->number + 1;
            self->replays = self->engine && file->number >= self->snapshot.segment;
            const bool is_last =
                file + 1 == files->items + files->count || file[1].kind != WEIR_SEGMENT_FILE;
            if (!passes(self, check_segment(self, file->number, is_last)) && self->replays) {
                give_up_replay(self);
            }
        } else if (file->kind == WEIR_INDEX_FILE) {
            passes(self, weir_tracks_check(&self->tracks, file->number, &self->error));
            if (file->number >= last) last = file->number + 1;
        } else if (file->kind == WEIR_SPILL_FILE) {
            passes(self, weir_head_read(self->disk, file->name.text, WEIR_SPILL_FILE, &self->room,
                                        &(weir_head){0}, &self->error));
        }
    }
    if (next && next <= last) report_missing(self, next, last + 1);
}

weir_status weir_verify(weir_disk *disk, weir_audit *audit, weir_error *error)
{
    weir_store_files files;
    weir_status status = weir_list_store_files(disk, &files, error);
    if (status == WEIR_OK && !files.count) {
        status = weir_fail(error, WEIR_NOT_FOUND, "%s has none of weir's data", disk->path);
    }
    if (status == WEIR_OK) status = weir_check_usable(disk, error);
    if (status == WEIR_OK) {
        verifier self = {
            .disk = disk, .audit = audit, .engine = weir_engine_create(), .tracks = {.disk = disk}};
        check_files(&self, &files);
        weir_engine_destroy(self.engine);
        weir_tracks_free(&self.tracks);
        weir_buffer_free(&self.room);
    }
    free(files.items);
    return status;
}
