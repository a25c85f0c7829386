#include "inquiry/history.h"

#include "rdf/encoding.h"
#include "store/segment.h"

weir_status weir_history_read(weir_store *store, weir_sighted sighted, weir_arena *arena,
                              weir_event *event, weir_error *error)
{
    const weir_event *read;
    WEIR_TRY(weir_log_read(&store->log, sighted.place, sighted.stream->id, arena, &read, error));
    *event = weir_event_copy(arena, read);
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

/* ---- Backwards */

typedef WEIR_VECTOR(weir_sighted) sightings;

static int compare_newest_first(const void *left, const void *right)
{
    const weir_sighted *a = left;
    const weir_sighted *b = right;
    return a->place.sequence != b->place.sequence ? (a->place.sequence < b->place.sequence ? 1 : -1)
                                                  : weir_stream_compare(&a->stream, &b->stream);
}

/* The last ones of all the streams, newest first. One that is on several may be there twice. */
static weir_status find_last(const weir_store *store, const weir_streams *streams, uint64_t before,
                             sightings *found, weir_error *error)
{
    enum { AT_ONCE = 1024 };
    weir_log_places places = {0};
    weir_status status = WEIR_OK;
    found->count = 0;
    for (size_t i = 0; i < streams->count && status == WEIR_OK; i++) {
        places.count = 0;
        status = weir_tracks_find_before(&store->log.tracks, streams->items[i]->id, before, AT_ONCE,
                                         &places, error);
        WEIR_EACH (place, &places) WEIR_PUSH(found, (weir_sighted){streams->items[i], *place});
    }
    free(places.items);
    WEIR_SORT(found, compare_newest_first);
    if (found->count > AT_ONCE) found->count = AT_ONCE; /* Some may be missing among the rest. */
    return status;
}

weir_status weir_history_look_back(weir_store *store, const weir_streams *streams, uint64_t before,
                                   weir_history_visitor visitor, weir_error *error)
{
    sightings found = {0};
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    for (bool goes_on = true; goes_on;) {
        status = find_last(store, streams, before, &found, error);
        goes_on = status == WEIR_OK && found.count;
        for (size_t i = 0; goes_on && i < found.count; i++) {
            const weir_sighted each = found.items[i];
            const weir_event *event;
            if (each.place.sequence == before) continue;
            before = each.place.sequence;
            status = weir_log_read(&store->log, each.place, each.stream->id, &arena, &event, error);
            goes_on = status == WEIR_OK && visitor.visit(visitor.context, event, each);
            weir_arena_reset(&arena);
        }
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

weir_status weir_history_scan(weir_store *store, unsigned kinds, weir_replay replay,
                              weir_error *error)
{
    weir_buffer room = {0};
    weir_arena arena = {0};
    weir_status status = WEIR_OK;
    WEIR_EACH (segment, &store->log.segments) {
        weir_stretch records;
        if (status != WEIR_OK || segment->number < replay.from_segment) continue;
        status = weir_segment_read(store->log.disk, segment->number, segment->size, &room, &records,
                                   error);
        if (status == WEIR_OK)
            status = weir_segment_check(store->log.disk, segment->number, records, error);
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
