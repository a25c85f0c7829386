#include "inquiry/history.h"

#include "rdf/encoding.h"
#include "store/files.h"
#include "store/segment.h"

weir_status weir_history_read(weir_store *store, weir_sighted sighted, weir_arena *arena,
                              weir_event *event, weir_error *error)
{
    const weir_event *read;
    WEIR_TRY(weir_log_read(&store->log, sighted.place, sighted.stream->id, arena, &read, error));
    weir_buffer bytes = {.arena = arena};
    weir_encode_event(&bytes, read);
    *event = weir_decode_event(&(weir_decoder){.rest = weir_buffer_slice(&bytes)}, arena);
    event->notes = weir_arena_copy(arena, read->notes);
    event->home = read->home;
    return WEIR_OK;
}

weir_streams weir_history_sources(const weir_store *store, weir_arena *arena,
                                  const weir_stream *reader)
{
    weir_streams sources = {0};
    WEIR_EACH (name, &reader->definition->from) {
        WEIR_ARENA_PUSH(arena, &sources,
                        weir_table_find_named(&store->engine->catalog.by_name, name->name));
    }
    return sources;
}

/* ---- Backwards. Tracks are read forwards, so this takes ever longer stretches of them. */

typedef WEIR_VECTOR(weir_sighted) sightings;

static int compare_newest_first(const void *left, const void *right)
{
    const weir_sighted *a = left;
    const weir_sighted *b = right;
    return a->place.sequence != b->place.sequence ? (a->place.sequence < b->place.sequence ? 1 : -1)
                                                  : weir_stream_compare(&a->stream, &b->stream);
}

static weir_status find_between(const weir_store *store, const weir_stream *stream, uint64_t after,
                                uint64_t before, sightings *found, weir_error *error)
{
    enum { AT_ONCE = 256 };
    weir_log_places places = {0};
    weir_status status;
    do {
        places.count = 0;
        status = weir_tracks_find(&store->log.tracks, stream->id, after, AT_ONCE, &places, error);
        WEIR_EACH (place, &places) {
            if (place->sequence < before) WEIR_PUSH(found, (weir_sighted){stream, *place});
            after = place->sequence;
        }
    } while (status == WEIR_OK && places.count == AT_ONCE && after < before);
    free(places.items);
    return status;
}

weir_status weir_history_look_back(weir_store *store, const weir_streams *streams, uint64_t before,
                                   weir_history_visitor visitor, weir_error *error)
{
    enum { SPAN_MIN = 1 << 8, SPAN_MAX = 1 << 22 };
    sightings found = {0};
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    bool goes_on = true;
    for (uint64_t span = SPAN_MIN; goes_on && status == WEIR_OK && before > 1;
         span *= span < SPAN_MAX ? 2 : 1) {
        const uint64_t after = before > span ? before - span - 1 : 0;
        found.count = 0;
        for (size_t i = 0; i < streams->count && status == WEIR_OK; i++) {
            status = find_between(store, streams->items[i], after, before, &found, error);
        }
        WEIR_SORT(&found, compare_newest_first);
        for (size_t i = 0; goes_on && status == WEIR_OK && i < found.count; i++) {
            const weir_sighted each = found.items[i];
            const weir_event *event;
            if (i && each.place.sequence == found.items[i - 1].place.sequence) continue;
            status = weir_log_read(&store->log, each.place, each.stream->id, &arena, &event, error);
            goes_on = status == WEIR_OK && visitor.visit(visitor.context, event, each);
            weir_arena_reset(&arena);
        }
        before = after + 1;
    }
    weir_arena_free(&arena);
    free(found.items);
    return status;
}

typedef struct {
    weir_slice id, key;
    weir_sighted *found;
} quest;

static bool pass_unless_sought(void *context, const weir_event *event, weir_sighted sighted)
{
    const quest *self = context;
    if (self->id.length ? !weir_slice_equal(event->id, self->id)
                        : !weir_slice_equal(event->key, self->key)) {
        return true;
    }
    *self->found = sighted;
    return false;
}

weir_status weir_history_find(weir_store *store, const weir_streams *streams, uint64_t before,
                              weir_slice id, weir_slice key, weir_sighted *found, weir_error *error)
{
    *found = (weir_sighted){0};
    return weir_history_look_back(
        store, streams, before,
        (weir_history_visitor){pass_unless_sought, &(quest){id, key, found}}, error);
}

/* ---- Forwards */

static weir_status read_segment(const weir_log *log, const weir_segment *segment, weir_buffer *room,
                                weir_stretch *records, weir_error *error)
{
    weir_disk *disk = log->disk;
    const weir_file_name name = weir_numbered_file(segment->number, ".log");
    weir_head head;
    WEIR_TRY(weir_head_read(disk, name.text, WEIR_SEGMENT_MAGIC, room, &head, error));
    room->length = 0;
    const size_t length = segment->size - head.end;
    char *bytes = weir_buffer_reserve(room, length);
    int file;
    WEIR_TRY(weir_disk_check(disk,
                             disk->open(disk, name.text, WEIR_OPEN_READ, &file, &(uint64_t){0}),
                             "open", name.text, error));
    const int failure = disk->read(disk, file, head.end, bytes, length);
    disk->close(disk, file);
    WEIR_TRY(weir_disk_check(disk, failure, "read", name.text, error));
    *records = (weir_stretch){log->salt, head.end, {bytes, length}};
    return weir_stretch_survey(*records).committed_end == segment->size
               ? WEIR_OK
               : weir_fail_damaged(disk, name.text, error, "a record fails its check");
}

weir_status weir_history_scan(weir_store *store, unsigned kinds, weir_replay replay,
                              weir_error *error)
{
    weir_buffer room = {0};
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    WEIR_EACH (segment, &store->log.segments) {
        weir_stretch records;
        if (status != WEIR_OK || segment->number < replay.from_segment) continue;
        status = read_segment(&store->log, segment, &room, &records, error);
        for (weir_slice bytes; status == WEIR_OK && weir_stretch_next(&records, &bytes);) {
            const uint64_t kind = weir_decode_count(&(weir_decoder){.rest = bytes});
            if (kind >= 8 * sizeof kinds || !(kinds >> kind & 1)) continue;
            weir_entry entry;
            status = weir_decode_entry(bytes, &arena, &entry, error);
            if (status == WEIR_OK) status = replay.apply(replay.context, &entry, error);
            weir_arena_reset(&arena);
        }
    }
    weir_arena_free(&arena);
    weir_buffer_free(&room);
    return status;
}
