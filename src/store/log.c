#include "store/log.h"

#include <inttypes.h>

#include "store/files.h"
#include "store/segment.h"

static void close_file(weir_log *log, int *file)
{
    if (*file != WEIR_NO_FILE) log->disk->close(log->disk, *file);
    *file = WEIR_NO_FILE;
}

void weir_log_close(weir_log *log)
{
    if (!log->disk) return;
    close_file(log, &log->file);
    close_file(log, &log->window.file);
    weir_tracks_free(&log->tracks);
    weir_buffer_free(&log->pending);
    weir_buffer_free(&log->window.bytes);
    free(log->segments.items);
    *log = (weir_log){0};
}

/* ---- Writing */

void weir_log_track(weir_log *log, const weir_entry *entry, uint64_t offset)
{
    if (entry->kind != WEIR_ENTRY_EVENT) return;
    const weir_event *event = entry->logged.event;
    for (size_t i = 0; i < weir_event_span(event); i++) {
        const weir_log_place place = {event->sequence + i, weir_log_last(log)->number, offset};
        const weir_slice watcher =
            event->notices.count ? event->notices.items[i].watcher : (weir_slice){0};
        WEIR_EACH (stream, &entry->logged.streams) {
            weir_tracks_add(&log->tracks, *stream, place);
            if (watcher.length) {
                weir_tracks_add(&log->tracks, weir_watcher_track(*stream, watcher), place);
            }
        }
    }
    weir_log_last(log)->last_clock = entry->clock;
    if (log->first_clock == 0) log->first_clock = entry->clock;
}

void weir_log_append(weir_log *log, const weir_entry *entry)
{
    const uint64_t offset = weir_log_last(log)->size;
    const size_t start = weir_record_begin(&log->pending);
    weir_encode_entry(&log->pending, entry);
    weir_record_end(&log->pending, start, log->salt, offset);
    weir_log_track(log, entry, offset + start);
}

weir_status weir_log_commit(weir_log *log, weir_error *error)
{
    enum { KEPT_ROOM_MAX = 4 << 20 };
    weir_disk *disk = log->disk;
    weir_segment *last = weir_log_last(log);
    weir_commit_end(&log->pending, log->salt, last->size);
    int failure = disk->write(disk, log->file, last->size, weir_buffer_slice(&log->pending));
    if (!failure) failure = disk->sync(disk, log->file);
    if (failure) {
        /* After a failed sync the cache may show bytes that the disk lacks. They must not be
         * recovered as if they were safe. */
        disk->truncate(disk, log->file, last->size);
        return weir_disk_check(disk, failure, "write",
                               weir_numbered_file(last->number, ".log").text, error);
    }
    last->size += log->pending.length;
    log->pending.length = 0;
    if (log->pending.capacity > KEPT_ROOM_MAX) weir_buffer_free(&log->pending);
    return WEIR_OK;
}

weir_status weir_log_create_segment(weir_log *log, uint64_t number, weir_error *error)
{
    const weir_file_name name = weir_numbered_file(number, ".log");
    weir_buffer head = {0};
    weir_head_begin(&head, WEIR_SEGMENT_FILE);
    weir_encode_word(&head, log->salt);
    weir_encode_count(&head, number);
    weir_head_end(&head);
    const weir_status status =
        weir_file_replace(log->disk, name.text, weir_buffer_slice(&head), error);
    weir_buffer_free(&head);
    WEIR_TRY(status);
    close_file(log, &log->file);
    WEIR_TRY(weir_disk_check(
        log->disk,
        log->disk->open(log->disk, name.text, WEIR_OPEN_UPDATE, &log->file, &log->head_size),
        "open", name.text, error));
    WEIR_PUSH(&log->segments, (weir_segment){.number = number, .size = log->head_size});
    log->first_clock = 0;
    return WEIR_OK;
}

/* An index is named last, so it proves that the next segment was made. It is written first, so that
 * a full disk leaves no sealed segment that lacks room for one. */
weir_status weir_log_roll(weir_log *log, weir_error *error)
{
    const uint64_t sealed = weir_log_last(log)->number;
    WEIR_TRY(weir_tracks_seal(&log->tracks, weir_log_last(log), error));
    WEIR_TRY(weir_log_create_segment(log, sealed + 1, error));
    return weir_tracks_publish(&log->tracks, sealed, error);
}

/* A file that stays behind does no harm, and the next start tries again. */
void weir_log_remove_files(weir_log *log, uint64_t number)
{
    log->disk->remove(log->disk, weir_numbered_file(number, ".index").text);
    log->disk->remove(log->disk, weir_numbered_file(number, ".log").text);
}

weir_status weir_log_drop(weir_log *log, size_t segment_count, weir_stream_census census,
                          uint64_t *place_count, weir_error *error)
{
    weir_segment *segments = log->segments.items;
    WEIR_TRY(
        weir_tracks_drop(&log->tracks, segments[segment_count].number, census, place_count, error));
    close_file(log, &log->window.file);
    for (size_t i = 0; i < segment_count; i++) weir_log_remove_files(log, segments[i].number);
    log->segments.count -= segment_count;
    memmove(segments, segments + segment_count, log->segments.count * sizeof *segments);
    return WEIR_OK;
}

/* ---- Reading */

/* Points `bytes` at up to `size` bytes from `place`: fewer if the segment ends first. */
static weir_status view(weir_log *log, weir_log_place place, uint64_t size, weir_slice *bytes,
                        weir_error *error)
{
    enum { READ_AHEAD = 8192 };
    weir_disk *disk = log->disk;
    const uint64_t end = log->segments.items[place.segment - log->segments.items[0].number].size;
    const uint64_t left = end > place.offset ? end - place.offset : 0;
    if (size > left) size = left;
    if (log->window.segment != place.segment || place.offset < log->window.offset ||
        place.offset + size > log->window.offset + log->window.bytes.length) {
        const weir_file_name name = weir_numbered_file(place.segment, ".log");
        uint64_t ignored;
        if (log->window.segment != place.segment) close_file(log, &log->window.file);
        log->window.segment = place.segment;
        log->window.offset = place.offset;
        log->window.bytes.length = 0;
        if (log->window.file == WEIR_NO_FILE) {
            WEIR_TRY(weir_disk_check(
                disk, disk->open(disk, name.text, WEIR_OPEN_READ, &log->window.file, &ignored),
                "open", name.text, error));
        }
        const size_t length = size + READ_AHEAD < left ? size + READ_AHEAD : left;
        char *room = weir_buffer_reserve(&log->window.bytes, length);
        WEIR_TRY(weir_disk_check(disk,
                                 disk->read(disk, log->window.file, place.offset, room, length),
                                 "read", name.text, error));
        log->window.bytes.length = length;
    }
    *bytes = (weir_slice){log->window.bytes.data + (place.offset - log->window.offset), size};
    return WEIR_OK;
}

weir_status weir_log_read(weir_log *log, weir_log_place place, weir_stream_id stream,
                          weir_arena *arena, const weir_event **event, weir_error *error)
{
    weir_stretch record = {.salt = log->salt, .offset = place.offset};
    WEIR_TRY(view(log, place, WEIR_RECORD_HEAD_SIZE, &record.bytes, error));
    if (record.bytes.length == WEIR_RECORD_HEAD_SIZE) {
        WEIR_TRY(view(log, place, weir_record_size(record.bytes.data), &record.bytes, error));
    }
    weir_slice bytes;
    weir_entry entry;
    if (!weir_stretch_next(&record, &bytes) ||
        weir_decode_entry(bytes, arena, &entry, error) != WEIR_OK ||
        entry.kind != WEIR_ENTRY_EVENT ||
        place.sequence - entry.logged.event->sequence >= weir_event_span(entry.logged.event)) {
        return weir_fail_damaged(log->disk, weir_numbered_file(place.segment, ".log").text, error,
                                 "the event at byte %" PRIu64 " fails its check", place.offset);
    }
    for (size_t i = 0; i < entry.logged.notes.count; i++) {
        if (entry.logged.streams.items[i] == stream) {
            entry.logged.event->notes = entry.logged.notes.items[i];
        }
    }
    entry.logged.event->home = entry.logged.streams.items[0];
    entry.logged.event->arrival = entry.clock;
    *entry.logged.event =
        weir_event_part(arena, entry.logged.event, place.sequence - entry.logged.event->sequence);
    *event = entry.logged.event;
    return WEIR_OK;
}
