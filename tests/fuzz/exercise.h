/* Uses all of a broker's state, which a fuzzer has had a hand in. */
#pragma once

#include "../unit/entries.h"
#include "../unit/faulty_disk.h"
#include "syntax/event_writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline weir_store *store_on(faulty_disk *disk, weir_error *error)
{
    weir_store *store;
    weir_store_open(&(weir_store_options){.disk = &disk->disk, .new_broker = 1}, &store, error);
    return store;
}

static void read_all(weir_store *store, const weir_stream *stream, weir_arena *arena)
{
    weir_prefixes prefixes = {.arena = arena};
    weir_log_places places = {0};
    weir_error error;
    weir_tracks_find(&store->log.tracks, stream->id, 0, 50, &places, &error);
    WEIR_EACH (place, &places) {
        weir_event_writer writer = {.format = place->sequence % 2 ? WEIR_NDJSON : WEIR_TRIG,
                                    .prefixes = &prefixes};
        const weir_event *event;
        if (weir_log_read(&store->log, *place, stream->id, arena, &event, &error) != WEIR_OK)
            continue;
        weir_event_write(&writer, &(weir_buffer){.arena = arena}, arena, stream->name, event,
                         &error);
        weir_event_writer_free(&writer);
    }
    free(places.items);
}

/* Whatever opens must take events, let time pass, and give a snapshot. */
static void exercise(weir_store *store)
{
    weir_engine *engine = store->engine;
    weir_arena arena = {0};
    weir_error error;
    engine->limits = WEIR_DEFAULT_LIMITS;
    engine->limits.empty_windows = 3;
    engine->limits.work = 20000;
    const weir_time clock = engine->clock < WEIR_TIME_MAX - WEIR_HOUR ? engine->clock : 0;
    const weir_streams all = weir_catalog_list(&engine->catalog);
    WEIR_EACH (stream, &all) {
        assert(*stream);
        if (!weir_stream_spec_of(*stream)) continue;
        publish_text(store, (*stream)->name,
                     WEIR_SLICE("{\"id\":\"a\",\"temp\":9,\"x\":1,\"y\":1}"), clock, &error);
        publish_text(store, (*stream)->name, WEIR_SLICE("<x:a> <urn:weir:data:to> <x:b> ."), clock,
                     &error);
    }
    weir_store_apply(store, &(weir_entry){.kind = WEIR_ENTRY_TICK, .clock = clock + WEIR_MINUTE},
                     NULL, &error);
    weir_catalog_refresh_knowledge(&engine->catalog);
    assert(weir_store_commit(store, &error) == WEIR_OK);
    WEIR_EACH (stream, &all) read_all(store, *stream, &arena);
    weir_buffer saved = {.arena = &arena};
    weir_engine *again = weir_engine_create();
    weir_engine_save(engine, &saved);
    weir_engine_load(again, weir_buffer_slice(&saved), &error);
    weir_engine_destroy(again);
    free(all.items);
    weir_arena_free(&arena);
}
