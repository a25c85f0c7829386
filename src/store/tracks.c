#include "store/tracks.h"

#include <inttypes.h>

#include "base/codec.h"
#include "store/files.h"

enum { NUMBER_SIZE = 6, CHECKED_SIZE = 12, PLACE_SIZE = 16 };

/* One stream's places in one index file. */
typedef struct {
    uint64_t segment, offset, count, last_sequence;
} run;

struct weir_track {
    uint64_t stream, last_dropped;
    WEIR_VECTOR(run) runs;
    weir_log_places places;
};

typedef struct weir_new_place {
    uint64_t stream;
    weir_log_place place;
    weir_track *track;
} new_place;

static weir_track *find_track(const weir_tracks *tracks, uint64_t stream)
{
    weir_probe probe = weir_table_probe(&tracks->by_stream, weir_hash_word(stream));
    weir_track *track = weir_probe_next(&probe);
    while (track && track->stream != stream) track = weir_probe_next(&probe);
    return track;
}

static weir_track *track_for(weir_tracks *tracks, uint64_t stream)
{
    weir_track *track = find_track(tracks, stream);
    if (track) return track;
    track = WEIR_NEW(weir_track);
    track->stream = stream;
    weir_table_add(&tracks->by_stream, weir_hash_word(stream), track);
    return track;
}

static void free_track(weir_track *track)
{
    free(track->runs.items);
    free(track->places.items);
    free(track);
}

void weir_tracks_free(weir_tracks *tracks)
{
    size_t cursor = 0;
    for (weir_track *track; (track = weir_table_next(&tracks->by_stream, &cursor));) {
        free_track(track);
    }
    weir_table_free(&tracks->by_stream);
    free(tracks->open.items);
    free(tracks->uncommitted.items);
}

void weir_tracks_add(weir_tracks *tracks, uint64_t stream, weir_log_place place)
{
    WEIR_PUSH(&tracks->uncommitted, (new_place){stream, place, NULL});
}

/* In short passes, so that the processor can wait for the memory of many tracks at once. */
static void commit_some(weir_tracks *tracks, new_place *places, size_t count)
{
    const new_place *end = places + count;
    for (new_place *each = places; each < end; each++) {
        weir_table_prefetch(&tracks->by_stream, weir_hash_word(each->stream));
    }
    for (new_place *each = places; each < end; each++) {
        weir_table_prefetch_item(&tracks->by_stream, weir_hash_word(each->stream),
                                 sizeof(weir_track));
    }
    for (new_place *each = places; each < end; each++) {
        each->track = track_for(tracks, each->stream);
        const weir_log_places *own = &each->track->places;
        if (own->count) weir_prefetch_line(own->items + own->count);
    }
    for (new_place *each = places; each < end; each++) {
        if (each->track->places.count == 0) WEIR_PUSH(&tracks->open, each->track);
        WEIR_PUSH(&each->track->places, each->place);
    }
}

void weir_tracks_commit(weir_tracks *tracks, void (*grew)(void *context, uint64_t stream),
                        void *context)
{
    enum { AT_ONCE = 64 };
    const size_t count = tracks->uncommitted.count;
    for (size_t start = 0; start < count; start += AT_ONCE) {
        commit_some(tracks, tracks->uncommitted.items + start,
                    count - start < AT_ONCE ? count - start : AT_ONCE);
    }
    for (size_t i = 0; grew && i < count; i++) grew(context, tracks->uncommitted.items[i].stream);
    tracks->uncommitted.count = 0;
}

/* ---- Index files */

static uint32_t place_checksum(const weir_tracks *tracks, const char *bytes, uint64_t offset)
{
    return (uint32_t)weir_checksum((weir_slice){bytes, CHECKED_SIZE}, tracks->salt + offset);
}

static void encode_index(const weir_tracks *tracks, const weir_segment *segment, weir_buffer *out)
{
    weir_head_begin(out, WEIR_INDEX_FILE);
    weir_encode_word(out, tracks->salt);
    weir_encode_count(out, segment->size);
    weir_encode_signed(out, segment->last_clock);
    weir_encode_count(out, tracks->open.count);
    WEIR_EACH (track, &tracks->open) {
        const weir_log_places *places = &(*track)->places;
        weir_encode_count(out, (*track)->stream);
        weir_encode_count(out, places->count);
        weir_encode_count(out, places->items[places->count - 1].sequence);
    }
    weir_head_end(out);
    WEIR_EACH (track, &tracks->open) {
        WEIR_EACH (place, &(*track)->places) {
            char *bytes = weir_buffer_reserve(out, PLACE_SIZE);
            weir_store_fixed(bytes, place->sequence, NUMBER_SIZE);
            weir_store_fixed(bytes + NUMBER_SIZE, place->offset, NUMBER_SIZE);
            weir_store_fixed(bytes + CHECKED_SIZE, place_checksum(tracks, bytes, out->length), 4);
            out->length += PLACE_SIZE;
        }
    }
}

static const char index_draft[] = "unfinished-index";

weir_status weir_tracks_seal(weir_tracks *tracks, const weir_segment *segment, weir_error *error)
{
    weir_buffer index = {0};
    encode_index(tracks, segment, &index);
    const weir_status status = weir_file_draft(tracks->disk, index_draft,
                                               weir_numbered_file(segment->number, ".index").text,
                                               weir_buffer_slice(&index), error);
    uint64_t end = index.length;
    weir_buffer_free(&index);
    WEIR_TRY(status);
    while (tracks->open.count) {
        weir_track *track = tracks->open.items[--tracks->open.count];
        const size_t count = track->places.count;
        end -= count * PLACE_SIZE;
        WEIR_PUSH(&track->runs,
                  (run){segment->number, end, count, track->places.items[count - 1].sequence});
        free(track->places.items);
        track->places = (weir_log_places){0};
    }
    return WEIR_OK;
}

weir_status weir_tracks_publish(const weir_tracks *tracks, uint64_t segment, weir_error *error)
{
    return weir_file_publish(tracks->disk, index_draft, weir_numbered_file(segment, ".index").text,
                             error);
}

/* Whether the file is as long as the list of streams in its head says. */
static bool is_whole(weir_decoder streams, const weir_head *head)
{
    uint64_t size = head->end;
    for (size_t count = weir_decode_length(&streams); count > 0; count--) {
        weir_decode_count(&streams);
        size += weir_decode_count(&streams) * PLACE_SIZE;
        weir_decode_count(&streams);
    }
    return size == head->file_size;
}

/* The size that the segment was sealed at, or 0 if it has no index with a sound head. `in` then has
 * the rest of that head. */
static uint64_t read_sealed_size(const weir_tracks *tracks, uint64_t segment, weir_buffer *room,
                                 weir_head *head, weir_decoder *in)
{
    if (weir_head_read(tracks->disk, weir_numbered_file(segment, ".index").text, WEIR_INDEX_FILE,
                       room, head, &(weir_error){0}) != WEIR_OK) {
        return 0;
    }
    *in = (weir_decoder){.rest = head->content};
    return weir_decode_word(in) == tracks->salt ? weir_decode_count(in) : 0;
}

weir_status weir_tracks_check_size(const weir_tracks *tracks, const weir_segment *segment,
                                   weir_error *error)
{
    weir_buffer room = {0};
    const uint64_t size =
        read_sealed_size(tracks, segment->number, &room, &(weir_head){0}, &(weir_decoder){0});
    weir_buffer_free(&room);
    if (size <= segment->size) return WEIR_OK;
    return weir_fail_damaged(tracks->disk, weir_numbered_file(segment->number, ".log").text, error,
                             "it has only %" PRIu64 " of its %" PRIu64 " bytes", segment->size,
                             size);
}

bool weir_tracks_load(weir_tracks *tracks, weir_segment *segment)
{
    weir_buffer room = {0};
    weir_head head = {0};
    weir_decoder in = {0};
    bool fits = read_sealed_size(tracks, segment->number, &room, &head, &in) >= segment->size;
    if (fits) segment->last_clock = weir_decode_time(&in);
    fits = fits && is_whole(in, &head);
    for (size_t count = fits ? weir_decode_length(&in) : 0; count > 0; count--) {
        weir_track *track = track_for(tracks, weir_decode_count(&in));
        run loaded = {
            .segment = segment->number, .offset = head.end, .count = weir_decode_count(&in)};
        loaded.last_sequence = weir_decode_count(&in);
        WEIR_PUSH(&track->runs, loaded);
        head.end += loaded.count * PLACE_SIZE;
    }
    weir_buffer_free(&room);
    return fits;
}

/* ---- Searching */

typedef struct {
    const weir_tracks *tracks;
    const run *run;
    weir_file_name name;
    int file;
    weir_error *error;
} run_reader;

static weir_status read_places(const run_reader *self, uint64_t first, size_t count,
                               weir_log_places *places)
{
    enum { READ_MAX = 256 };
    weir_disk *disk = self->tracks->disk;
    char bytes[READ_MAX * PLACE_SIZE];
    for (size_t i = 0; i < count; i++) {
        const uint64_t offset = self->run->offset + (first + i) * PLACE_SIZE;
        const char *place = bytes + i % READ_MAX * PLACE_SIZE;
        const size_t size = (count - i < READ_MAX ? count - i : READ_MAX) * PLACE_SIZE;
        if (place == bytes) {
            WEIR_TRY(weir_disk_check(disk, disk->read(disk, self->file, offset, bytes, size),
                                     "read", self->name.text, self->error));
        }
        if (place_checksum(self->tracks, place, offset) !=
            weir_load_fixed(place + CHECKED_SIZE, 4)) {
            return weir_fail_damaged(
                disk, self->name.text, self->error,
                "remove it from the data folder and restart weir, which will make it again");
        }
        WEIR_PUSH(places, (weir_log_place){weir_load_fixed(place, NUMBER_SIZE), self->run->segment,
                                           weir_load_fixed(place + NUMBER_SIZE, NUMBER_SIZE)});
    }
    return WEIR_OK;
}

/* Where to cut a stream's places, and how many to take from after the cut, or from before it. */
typedef struct {
    uint64_t after;
    size_t count_max;
    bool goes_back;
    weir_log_places *places;
    uint64_t later_count; /* Grows by those after the cut, in each part that is searched. */
} search;

static weir_status search_run(const run_reader *self, search *wanted)
{
    weir_log_places *places = wanted->places;
    uint64_t low = 0;
    for (uint64_t high = self->run->count; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        WEIR_TRY(read_places(self, middle, 1, places));
        if (places->items[--places->count].sequence <= wanted->after) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    wanted->later_count += self->run->count - low;
    const uint64_t left = wanted->goes_back ? low : self->run->count - low;
    const size_t count = left < wanted->count_max ? left : wanted->count_max;
    wanted->count_max -= count;
    return read_places(self, wanted->goes_back ? low - count : low, count, places);
}

static weir_status find_in_run(const weir_tracks *tracks, const run *searched, search *wanted,
                               weir_error *error)
{
    weir_disk *disk = tracks->disk;
    run_reader reader = {tracks, searched, weir_numbered_file(searched->segment, ".index"),
                         WEIR_NO_FILE, error};
    uint64_t size;
    WEIR_TRY(weir_disk_check(
        disk, disk->open(disk, reader.name.text, WEIR_OPEN_READ, &reader.file, &size), "open",
        reader.name.text, error));
    const weir_status status = search_run(&reader, wanted);
    disk->close(disk, reader.file);
    return status;
}

weir_status weir_tracks_check(const weir_tracks *tracks, uint64_t segment, weir_error *error)
{
    const weir_file_name name = weir_numbered_file(segment, ".index");
    weir_buffer room = {0};
    weir_head head;
    weir_status status =
        weir_head_read(tracks->disk, name.text, WEIR_INDEX_FILE, &room, &head, error);
    weir_buffer_free(&room);
    WEIR_TRY(status);
    const run all = {segment, head.end, (head.file_size - head.end) / PLACE_SIZE, 0};
    weir_log_places places = {0};
    status = find_in_run(tracks, &all, &(search){.count_max = all.count, .places = &places}, error);
    free(places.items);
    return status;
}

static size_t first_run_after(const weir_track *track, uint64_t after)
{
    size_t first = track->runs.count; /* Most readers are near the end. */
    while (first > 0 && track->runs.items[first - 1].last_sequence > after) first--;
    return first;
}

static size_t first_place_after(const weir_track *track, uint64_t after)
{
    WEIR_BISECT(place, &track->places, track->places.items[place].sequence <= after);
    return place;
}

weir_status weir_tracks_find(const weir_tracks *tracks, uint64_t stream, uint64_t after,
                             size_t count_max, weir_log_places *places, weir_error *error)
{
    const weir_track *track = find_track(tracks, stream);
    if (!track) return WEIR_OK;
    search wanted = {.after = after, .count_max = count_max, .places = places};
    for (size_t i = first_run_after(track, after); i < track->runs.count && wanted.count_max; i++) {
        WEIR_TRY(find_in_run(tracks, &track->runs.items[i], &wanted, error));
    }
    for (size_t i = first_place_after(track, after); i < track->places.count && wanted.count_max;
         i++, wanted.count_max--) {
        WEIR_PUSH(places, track->places.items[i]);
    }
    return WEIR_OK;
}

int weir_log_place_compare(const void *a, const void *b)
{
    const uint64_t x = ((const weir_log_place *)a)->sequence;
    const uint64_t y = ((const weir_log_place *)b)->sequence;
    return (x > y) - (x < y);
}

weir_status weir_tracks_find_before(const weir_tracks *tracks, uint64_t stream, uint64_t before,
                                    size_t count_max, weir_log_places *places, weir_error *error)
{
    const weir_track *track = find_track(tracks, stream);
    if (!track || before == 0) return WEIR_OK;
    const size_t start = places->count;
    search wanted = {
        .after = before - 1, .count_max = count_max, .goes_back = true, .places = places};
    for (size_t i = first_place_after(track, wanted.after); i > 0 && wanted.count_max;
         wanted.count_max--) {
        WEIR_PUSH(places, track->places.items[--i]);
    }
    const size_t cut = first_run_after(track, wanted.after);
    for (size_t i = cut + (cut < track->runs.count); i > 0 && wanted.count_max;) {
        WEIR_TRY(find_in_run(tracks, &track->runs.items[--i], &wanted, error));
    }
    if (places->count == start) return WEIR_OK;
    weir_sort(places->items + start, places->count - start, sizeof *places->items,
              weir_log_place_compare);
    return WEIR_OK;
}

weir_status weir_tracks_count(const weir_tracks *tracks, uint64_t stream, uint64_t after,
                              uint64_t *count, weir_error *error)
{
    *count = 0;
    WEIR_EACH (each, &tracks->uncommitted) {
        *count += each->stream == stream && each->place.sequence > after;
    }
    const weir_track *track = find_track(tracks, stream);
    if (!track) return WEIR_OK;
    weir_log_places probes = {0};
    search wanted = {.after = after, .places = &probes};
    const size_t first = first_run_after(track, after);
    const weir_status status = first < track->runs.count
                                   ? find_in_run(tracks, &track->runs.items[first], &wanted, error)
                                   : WEIR_OK;
    for (size_t i = first + 1; i < track->runs.count; i++) *count += track->runs.items[i].count;
    *count += wanted.later_count + track->places.count - first_place_after(track, after);
    free(probes.items);
    return status;
}

/* ---- Retention */

uint64_t weir_tracks_last_dropped(const weir_tracks *tracks, uint64_t stream)
{
    const weir_track *track = find_track(tracks, stream);
    return track ? track->last_dropped : 0;
}

static size_t count_runs_before(const weir_track *track, uint64_t segment)
{
    size_t count = 0;
    while (count < track->runs.count && track->runs.items[count].segment < segment) count++;
    return count;
}

static uint64_t last_dropped_before(const weir_track *track, uint64_t segment)
{
    const size_t count = count_runs_before(track, segment);
    return count ? track->runs.items[count - 1].last_sequence : track->last_dropped;
}

weir_status weir_tracks_drop(weir_tracks *tracks, uint64_t first_kept, weir_stream_census census,
                             uint64_t *place_count, weir_error *error)
{
    WEIR_VECTOR(weir_track *) affected = {0};
    size_t cursor = 0;
    for (weir_track *track; (track = weir_table_next(&tracks->by_stream, &cursor));) {
        if (last_dropped_before(track, first_kept)) WEIR_PUSH(&affected, track);
    }
    weir_buffer record = {0};
    weir_head_begin(&record, WEIR_RETENTION_FILE);
    weir_encode_count(&record, first_kept);
    weir_encode_count(&record, affected.count);
    WEIR_EACH (track, &affected) {
        weir_encode_count(&record, (*track)->stream);
        weir_encode_count(&record, last_dropped_before(*track, first_kept));
    }
    weir_head_end(&record);
    const weir_status status =
        weir_file_replace(tracks->disk, WEIR_RETENTION_NAME, weir_buffer_slice(&record), error);
    weir_buffer_free(&record);

    for (size_t i = 0; status == WEIR_OK && i < affected.count; i++) {
        weir_track *track = affected.items[i];
        const size_t count = count_runs_before(track, first_kept);
        track->last_dropped = last_dropped_before(track, first_kept);
        for (size_t j = 0; track->stream < WEIR_WATCHER_TRACK && j < count; j++) {
            *place_count += track->runs.items[j].count;
        }
        track->runs.count -= count;
        if (count) {
            memmove(track->runs.items, track->runs.items + count, track->runs.count * sizeof(run));
        }
        if (track->runs.count || track->places.count ||
            census.exists(census.context, track->stream)) {
            continue;
        }
        weir_table_remove(&tracks->by_stream, weir_hash_word(track->stream), track);
        free_track(track);
    }
    free(affected.items);
    return status;
}

weir_status weir_tracks_load_dropped(weir_tracks *tracks, uint64_t *first_kept, weir_error *error)
{
    weir_buffer room = {0};
    weir_head head;
    const weir_status status =
        weir_head_read(tracks->disk, WEIR_RETENTION_NAME, WEIR_RETENTION_FILE, &room, &head, error);
    weir_decoder in = {.rest = head.content};
    *first_kept = status == WEIR_OK ? weir_decode_count(&in) : 1;
    for (size_t count = status == WEIR_OK ? weir_decode_length(&in) : 0; count > 0; count--) {
        weir_track *track = track_for(tracks, weir_decode_count(&in));
        track->last_dropped = weir_decode_count(&in);
    }
    weir_buffer_free(&room);
    return status == WEIR_NOT_FOUND ? WEIR_OK : status;
}
