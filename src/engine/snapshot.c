/* The engine's state as bytes.
 *
 *     broker:word sequence:count clock:signed limits knowledge:bytes last_id:count
 *     count, then for each stream, in order of id:
 *         id:count events:count standing:count, then by standing
 *             0 no longer defined   name:bytes
 *             1 made over HTTP      definition
 *             2 from the config     definition
 *             3 `rejects`
 *     then for each of those that is a stream or a reasoner, in the same order:
 *         twins, dedupe, and a reasoner's windows
 */
#include "engine/engine.h"

enum { RETIRED, FROM_HTTP, FROM_CONFIG, BUILT_IN };

static void save_stream(const weir_engine *engine, const weir_stream *stream, weir_buffer *out)
{
    const unsigned standing = stream == engine->catalog.rejects ? BUILT_IN
                              : !stream->definition             ? RETIRED
                              : stream->is_from_config          ? FROM_CONFIG
                                                                : FROM_HTTP;
    weir_encode_count(out, stream->id);
    weir_encode_count(out, stream->counters[WEIR_COUNT_EVENTS]);
    weir_encode_count(out, standing);
    if (standing == RETIRED) {
        weir_encode_bytes(out, stream->name);
    } else if (standing != BUILT_IN) {
        weir_encode_definition(out, stream->definition);
    }
}

void weir_engine_save(const weir_engine *engine, weir_buffer *out)
{
    weir_encode_word(out, engine->broker);
    weir_encode_count(out, engine->sequence);
    weir_encode_signed(out, engine->clock);
    weir_encode_limits(out, &engine->limits);
    weir_encode_bytes(out, weir_buffer_slice(&engine->knowledge));
    weir_encode_count(out, engine->catalog.last_id);

    const weir_streams all = weir_catalog_list(&engine->catalog);
    weir_encode_count(out, all.count);
    WEIR_EACH (stream, &all) save_stream(engine, *stream, out);
    WEIR_EACH (stream, &all) {
        const weir_stream_state *state = (*stream)->state;
        if (!state) continue;
        weir_twins_save(&state->twins, out);
        weir_dedupe_save(&state->dedupe, out);
        if (state->reasoner) weir_reasoner_save(state->reasoner, out);
    }
    free(all.items);
}

/* Creates the streams, and gathers their definitions for one entry to put in place. */
static weir_status load_streams(weir_catalog *catalog, weir_decoder *in,
                                weir_definitions *definitions, weir_streams *from_config,
                                weir_error *error)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        const weir_stream_id id = weir_decode_count(in);
        const uint64_t event_count = weir_decode_count(in);
        const uint64_t standing = weir_decode_count(in);
        weir_stream *stream = catalog->rejects;
        if (standing == RETIRED) {
            stream = weir_catalog_create(catalog, weir_decode_bytes(in), id);
        } else if (standing != BUILT_IN) {
            weir_definition *definition;
            WEIR_TRY(weir_decode_definition(in, &definition, error));
            WEIR_PUSH(definitions, definition);
            stream = weir_catalog_create(catalog, definition->name, id);
        }
        if (standing == FROM_CONFIG) WEIR_PUSH(from_config, stream);
        stream->counters[WEIR_COUNT_EVENTS] = event_count;
    }
    return WEIR_OK;
}

static weir_status load_catalog(weir_engine *engine, weir_decoder *in, weir_error *error)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_config = false}};
    weir_streams from_config = {0};
    engine->catalog.last_id = weir_decode_count(in);
    weir_status status =
        load_streams(&engine->catalog, in, &entry.define.definitions, &from_config, error);
    if (status == WEIR_OK) status = weir_engine_step(engine, &entry, NULL, NULL, error);
    WEIR_EACH (stream, &from_config) (*stream)->is_from_config = true;
    weir_definitions_free(&entry.define.definitions);
    free(from_config.items);
    return status;
}

weir_status weir_engine_load(weir_engine *engine, weir_slice bytes, weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    engine->broker = weir_decode_word(&in);
    engine->sequence = weir_decode_count(&in);
    engine->clock = weir_decode_signed(&in);
    engine->limits = weir_decode_limits(&in);
    weir_entry knowledge = {.kind = WEIR_ENTRY_KNOWLEDGE, .knowledge = weir_decode_bytes(&in)};
    WEIR_TRY(weir_engine_step(engine, &knowledge, NULL, NULL, error));
    WEIR_TRY(load_catalog(engine, &in, error));

    const weir_streams all = weir_catalog_list(&engine->catalog);
    WEIR_EACH (stream, &all) {
        weir_stream_state *state = (*stream)->state;
        if (!state) continue;
        weir_twins_load(&state->twins, &in);
        weir_dedupe_load(&state->dedupe, &in);
        if (state->reasoner) weir_reasoner_load(state->reasoner, &in);
    }
    free(all.items);
    if (!in.failed && in.rest.length == 0) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "the stored state cannot be read");
}
