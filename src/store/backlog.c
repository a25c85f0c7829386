#include "store/backlog.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "rdf/encoding.h"
#include "store/files.h"

enum { FILE_SIZE = 1 << 20, PLACES_AT_ONCE = 1024, DIGITS = 16 };

typedef struct weir_spilled {
    uint64_t sequence, home;
    weir_time arrival;
    weir_slice notes, event;
} spilled;

/* ---- Files */

static weir_file_name name_of(uint64_t reader, const weir_spill_file *file)
{
    weir_file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%016" PRIx64 "-%016" PRIx64 ".spill",
             reader, file->last, file->count);
    return name;
}

static bool read_name(weir_slice name, uint64_t *reader, weir_spill_file *file)
{
    return weir_slice_ends_with(name, WEIR_SLICE(".spill")) &&
           weir_read_hex(weir_slice_split(&name, '-'), DIGITS, reader) &&
           weir_read_hex(weir_slice_split(&name, '-'), DIGITS, &file->last) &&
           weir_read_hex(name, DIGITS, &file->count);
}

static int compare_files(const void *a, const void *b)
{
    const uint64_t x = ((const weir_spill_file *)a)->last;
    const uint64_t y = ((const weir_spill_file *)b)->last;
    return (x > y) - (x < y);
}

weir_status weir_backlog_open(weir_backlog *backlog, weir_error *error)
{
    weir_disk *disk = backlog->store->options.disk;
    weir_arena arena = {0};
    weir_slices names = {0};
    int failure = disk->list(disk, &arena, &names);
    backlog->files.count = 0;
    WEIR_EACH (name, &names) {
        uint64_t reader;
        weir_spill_file file;
        int opened;
        if (failure || !read_name(*name, &reader, &file) || reader != backlog->reader) continue;
        failure =
            disk->open(disk, name_of(reader, &file).text, WEIR_OPEN_READ, &opened, &file.size);
        if (failure) continue;
        disk->close(disk, opened);
        WEIR_PUSH(&backlog->files, file);
    }
    WEIR_SORT(&backlog->files, compare_files);
    weir_arena_free(&arena);
    return weir_disk_check(disk, failure, "list", "*.spill", error);
}

static void unload(weir_backlog *backlog)
{
    weir_buffer_free(&backlog->room);
    free(backlog->events.items);
    memset(&backlog->events, 0, sizeof backlog->events);
    backlog->loaded = 0;
}

void weir_backlog_close(weir_backlog *backlog)
{
    unload(backlog);
    free(backlog->files.items);
    *backlog = (weir_backlog){0};
}

void weir_backlog_sweep(weir_disk *disk, const uint64_t *readers, size_t count)
{
    weir_arena arena = {0};
    weir_slices names = {0};
    disk->list(disk, &arena, &names);
    WEIR_EACH (name, &names) {
        uint64_t reader;
        weir_spill_file file;
        if (!read_name(*name, &reader, &file)) continue;
        bool is_known = false;
        for (size_t i = 0; i < count; i++) is_known |= readers[i] == reader;
        if (!is_known) disk->remove(disk, name_of(reader, &file).text);
    }
    weir_arena_free(&arena);
}

void weir_backlog_trim(weir_backlog *backlog, uint64_t done, uint64_t end)
{
    weir_disk *disk = backlog->store->options.disk;
    size_t count = 0;
    WEIR_EACH (file, &backlog->files) {
        if (file->last > done && file->last <= end) {
            backlog->files.items[count++] = *file;
            continue;
        }
        disk->remove(disk, name_of(backlog->reader, file).text);
        if (file->last == backlog->loaded) unload(backlog);
    }
    backlog->files.count = count;
}

uint64_t weir_backlog_spilled_size(const weir_backlog *backlog)
{
    uint64_t size = 0;
    WEIR_EACH (file, &backlog->files) size += file->size;
    return size;
}

static uint64_t last_spilled(const weir_backlog *backlog, uint64_t at_least)
{
    const uint64_t last =
        backlog->files.count ? backlog->files.items[backlog->files.count - 1].last : 0;
    return last > at_least ? last : at_least;
}

/* ---- Reading */

static weir_status load(weir_backlog *backlog, const weir_spill_file *file, weir_error *error)
{
    if (backlog->loaded == file->last) return WEIR_OK;
    weir_disk *disk = backlog->store->options.disk;
    const weir_file_name name = name_of(backlog->reader, file);
    weir_head head;
    unload(backlog);
    WEIR_TRY(weir_head_read(disk, name.text, WEIR_SPILL_FILE, &backlog->room, &head, error));
    weir_arena arena = {0};
    weir_decoder in = {.rest = head.content};
    while (in.rest.length && !in.failed) {
        spilled each = {.arrival = weir_decode_time(&in)};
        each.home = weir_decode_count(&in);
        each.notes = weir_decode_bytes(&in);
        each.event = weir_decode_bytes(&in);
        weir_decoder event = {.rest = each.event};
        each.sequence = weir_decode_event(&event, &arena).sequence;
        if (event.failed) weir_decoder_fail(&in);
        WEIR_PUSH(&backlog->events, each);
        weir_arena_reset(&arena);
    }
    weir_arena_free(&arena);
    if (in.failed || backlog->events.count != file->count) {
        return weir_fail_damaged(disk, name.text, error, "its events cannot be read");
    }
    backlog->loaded = file->last;
    return WEIR_OK;
}

static size_t first_after(const weir_backlog *backlog, uint64_t after)
{
    WEIR_BISECT(place, &backlog->events, backlog->events.items[place].sequence <= after);
    return place;
}

typedef struct {
    uint64_t after;
    size_t count_max; /* It becomes 0 when the visitor has had enough. */
    weir_backlog_visitor *visit;
    void *context;
    weir_arena arena;
} reading;

static void offer(reading *self, const weir_event *event)
{
    self->after = event->sequence;
    self->count_max = self->visit(self->context, event) ? self->count_max - 1 : 0;
    weir_arena_reset(&self->arena);
}

static weir_status read_files(weir_backlog *backlog, reading *self, weir_error *error)
{
    WEIR_EACH (file, &backlog->files) {
        if (file->last <= self->after || self->count_max == 0) continue;
        WEIR_TRY(load(backlog, file, error));
        for (size_t i = first_after(backlog, self->after);
             i < backlog->events.count && self->count_max; i++) {
            const spilled *each = &backlog->events.items[i];
            weir_event event =
                weir_decode_event(&(weir_decoder){.rest = each->event}, &self->arena);
            event.notes = each->notes;
            event.home = each->home;
            event.arrival = each->arrival;
            offer(self, &event);
        }
    }
    return WEIR_OK;
}

weir_status weir_backlog_read(weir_backlog *backlog, uint64_t after, size_t count_max,
                              weir_backlog_visitor *visit, void *context, weir_error *error)
{
    weir_log *log = &backlog->store->log;
    reading self = {after, count_max, visit, context, {0}};
    weir_log_places places = {0};
    weir_status status = read_files(backlog, &self, error);
    if (status == WEIR_OK) {
        status = weir_tracks_find(&log->tracks, backlog->stream, self.after, self.count_max,
                                  &places, error);
    }
    for (size_t i = 0; status == WEIR_OK && i < places.count && self.count_max; i++) {
        const weir_event *event;
        status = weir_log_read(log, places.items[i], backlog->stream, &self.arena, &event, error);
        if (status == WEIR_OK) offer(&self, event);
    }
    weir_arena_free(&self.arena);
    free(places.items);
    return status;
}

weir_status weir_backlog_count(weir_backlog *backlog, uint64_t after, uint64_t *count,
                               weir_error *error)
{
    WEIR_TRY(weir_tracks_count(&backlog->store->log.tracks, backlog->stream,
                               last_spilled(backlog, after), count, error));
    const weir_spill_file *first = NULL;
    WEIR_EACH (file, &backlog->files) {
        if (file->last <= after) continue;
        if (!first) first = file;
        *count += file->count;
    }
    if (!first) return WEIR_OK;
    WEIR_TRY(load(backlog, first, error));
    *count -= first_after(backlog, after);
    return WEIR_OK;
}

/* ---- Spilling */

typedef struct {
    weir_backlog *backlog;
    weir_spill_file file;
    weir_buffer bytes;
    weir_arena arena;
} spiller;

static weir_status flush(spiller *self, weir_error *error)
{
    if (self->file.count == 0) return WEIR_OK;
    weir_head_end(&self->bytes);
    self->file.size = self->bytes.length;
    WEIR_TRY(weir_file_replace(self->backlog->store->options.disk,
                               name_of(self->backlog->reader, &self->file).text,
                               weir_buffer_slice(&self->bytes), error));
    WEIR_PUSH(&self->backlog->files, self->file);
    self->file.count = self->bytes.length = 0;
    return WEIR_OK;
}

static weir_status spill_one(spiller *self, weir_spilling *spilling, weir_log_place place,
                             weir_error *error)
{
    const weir_event *logged;
    weir_arena_reset(&self->arena);
    WEIR_TRY(weir_log_read(&self->backlog->store->log, place, spilling->stream, &self->arena,
                           &logged, error));
    weir_event event = *logged;
    spilling->after = place.sequence;
    spilling->count_max--;
    if (spilling->keeps && !spilling->keeps(spilling->context, &self->arena, &event)) {
        return WEIR_OK;
    }
    if (self->file.count++ == 0) weir_head_begin(&self->bytes, WEIR_SPILL_FILE);
    weir_buffer encoded = {.arena = &self->arena};
    weir_encode_event(&encoded, &event);
    weir_encode_signed(&self->bytes, event.arrival);
    weir_encode_count(&self->bytes, event.home);
    weir_encode_bytes(&self->bytes, event.notes);
    weir_encode_bytes(&self->bytes, weir_buffer_slice(&encoded));
    self->file.last = place.sequence;
    spilling->count++;
    return self->bytes.length < FILE_SIZE ? WEIR_OK : flush(self, error);
}

weir_status weir_backlog_spill(weir_backlog *backlog, weir_spilling *spilling, weir_error *error)
{
    spiller self = {.backlog = backlog};
    weir_log_places places = {0};
    weir_status status = WEIR_OK;
    spilling->after = last_spilled(backlog, spilling->after);
    for (bool has_more = true; has_more && status == WEIR_OK;) {
        places.count = 0;
        status = weir_tracks_find(&backlog->store->log.tracks, spilling->stream, spilling->after,
                                  PLACES_AT_ONCE, &places, error);
        has_more = places.count == PLACES_AT_ONCE;
        WEIR_EACH (place, &places) {
            if (status != WEIR_OK || place->segment >= spilling->first_kept ||
                !spilling->count_max) {
                has_more = false;
                break;
            }
            status = spill_one(&self, spilling, *place, error);
        }
    }
    if (status == WEIR_OK) status = flush(&self, error);
    weir_buffer_free(&self.bytes);
    weir_arena_free(&self.arena);
    free(places.items);
    return status;
}
