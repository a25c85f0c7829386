/* Checksums of an engine's state, which are equal wherever that is, however it is held. */
#pragma once

#include "engine/engine.h"
#include "rdf/encoding.h"

typedef enum { COUNTS, KNOWLEDGE, TWINS, TIMERS, WINDOWS, ASPECT_COUNT } aspect;

static const char *const aspect_names[ASPECT_COUNT] = {"counts", "quads", "twins", "timers",
                                                       "windows"};

typedef struct {
    uint64_t sequence;
    uint64_t sums[ASPECT_COUNT];
} likeness;

/* It empties the buffer. */
static uint64_t sum_up(weir_buffer *bytes, uint64_t seed)
{
    const uint64_t sum = weir_checksum(weir_buffer_slice(bytes), seed);
    bytes->length = 0;
    return sum;
}

static uint64_t sum_of_stamped(weir_decoder *in, weir_term_context *context, weir_buffer *bytes,
                               uint64_t seed)
{
    for (weir_place place = 0; place < 3; place++) {
        weir_put_term_identity(bytes, weir_decode_term(in, bytes->arena, context, place));
    }
    weir_encode_signed(bytes, weir_decode_signed(in));
    return sum_up(bytes, seed);
}

/* See weir_reasoner_save. The order of a group's facts does not count. */
static uint64_t sum_of_groups(const weir_reasoner *reasoner, weir_arena *arena)
{
    weir_buffer saved = {.arena = arena};
    weir_buffer bytes = {.arena = arena};
    weir_reasoner_save(reasoner, &saved);
    weir_decoder in = {.rest = weir_buffer_slice(&saved)};
    uint64_t sum = 0;
    for (size_t groups = weir_decode_length(&in); groups > 0; groups--) {
        weir_put(&bytes, weir_decode_bytes(&in));
        for (size_t i = 0; i < 5; i++) weir_encode_signed(&bytes, weir_decode_signed(&in));
        const uint64_t group = sum_up(&bytes, groups);
        weir_term_context context = {0};
        for (size_t facts_left = weir_decode_length(&in); facts_left > 0; facts_left--) {
            sum += sum_of_stamped(&in, &context, &bytes, group);
            for (size_t i = 0; i < 3; i++) weir_decode_count(&in);
        }
        if (weir_decode_count(&in)) sum += (uint64_t)weir_decode_signed(&in);
        context = (weir_term_context){0};
        for (size_t watches = weir_decode_length(&in); watches > 0; watches--) {
            sum += sum_of_stamped(&in, &context, &bytes, group);
            weir_decode_count(&in);
        }
        sum += group;
    }
    return sum;
}

static uint64_t sum_of_quad(const weir_quad *quad, weir_buffer *bytes, uint64_t seed)
{
    for (size_t i = 0; i < 4; i++) weir_put_term_identity(bytes, quad->at[i]);
    return sum_up(bytes, seed);
}

static void add_twins(likeness *self, const weir_stream *stream, weir_buffer *bytes)
{
    const weir_twins *twins = weir_stream_twins(stream);
    size_t cursor = 0;
    for (weir_slice key; twins && (key = weir_twins_next(twins, &cursor)).length;) {
        const uint64_t seed = weir_checksum(key, stream->id);
        const weir_slice times = {(const char *)weir_twins_times(twins, key),
                                  sizeof(weir_twin_times)};
        weir_graph state;
        weir_twins_get(twins, key, bytes->arena, &state);
        self->sums[TIMERS] += weir_checksum(times, seed);
        WEIR_EACH (quad, &state) self->sums[TWINS] += sum_of_quad(quad, bytes, seed);
    }
}

static void add_stream(likeness *self, const weir_stream *stream, weir_arena *arena)
{
    weir_buffer bytes = {.arena = arena};
    weir_put(&bytes, stream->name);
    weir_encode_count(&bytes, stream->event_count);
    weir_encode_count(&bytes, stream->inlet ? stream->inlet->load.count : 0);
    self->sums[COUNTS] += sum_up(&bytes, stream->id);
    add_twins(self, stream, &bytes);
    for (const weir_standing *each = stream->monitor ? stream->monitor->first : NULL; each;
         each = each->next) {
        weir_put(&bytes, each->dossier->key);
        weir_encode_stand(&bytes, &each->stand);
        self->sums[TIMERS] += sum_up(&bytes, stream->id);
    }
    if (stream->windows) weir_query_windows_save(stream->windows, &bytes);
    self->sums[WINDOWS] += sum_up(&bytes, stream->id);
    if (stream->state && stream->state->reasoner) {
        self->sums[WINDOWS] += stream->id * sum_of_groups(stream->state->reasoner, arena);
    }
}

static likeness likeness_of(weir_engine *engine)
{
    likeness self = {.sequence = engine->sequence};
    weir_arena arena = {0};
    size_t cursor = 0;
    for (const weir_stream *each; (each = weir_table_next(&engine->catalog.by_name, &cursor));) {
        add_stream(&self, each, &arena);
    }
    weir_catalog_refresh_knowledge(&engine->catalog);
    weir_quad_search all = weir_quad_store_find(engine->catalog.knowledge, WEIR_LOADED | WEIR_LIVE,
                                                WEIR_PRESENT, (weir_quad){0});
    weir_buffer bytes = {.arena = &arena};
    for (const weir_quad *quad; (quad = weir_quad_search_next(&all));) {
        self.sums[KNOWLEDGE] += sum_of_quad(quad, &bytes, 0);
    }
    weir_arena_free(&arena);
    return self;
}
