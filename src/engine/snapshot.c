/* The engine's state as bytes.
 *
 *     broker:word sequence:count clock:signed limits knowledge:bytes
 *     differs:count [loaded:bytes]   all that is loaded, if that differs from the config's
 *     last_id:count
 *     count, then for each stream, in order of id:
 *         id:count events:count standing:count, then by standing
 *             0 no longer defined   name:bytes
 *             1 made over HTTP      definition
 *             2 from the config     definition
 *             3 `rejects`
 *     then for each of those that is a stream or a reasoner, in the same order:
 *         twins, dedupe, and a reasoner's windows
 *     then up to the end, sections that are there only if they have something: tag:count bytes
 *         1 contexts            as in an entry
 *         2 a stream's inlet    id:count, then see weir_inlet_save
 *         3 the census          see weir_census_save
 *         4 a query's windows   id:count, then see weir_query_windows_save
 *         5 catching up         id:count sequence:count
 *         6 an inlet's firings  id:count, then see weir_inlet_save_firings
 *         7 twins for monitors  id:count, then see weir_twins_save; of a stream without its own
 *         8 twins' details      id:count, then see weir_twins_save_details
 *         9 standings           id:count, then see weir_monitor_save
 *        10 downtime            signed
 *        11 the ledger          memos, up to the end
 *        12 an outage           id:count signed
 *        13 resets              id:count count
 *        14 the broker's name   its bytes
 *        15 holdings            id:count graph
 *        16 marks               id:count, then see weir_marks_save
 *        17 a broker's interests   see weir_subscriber_save
 *        18 generations         standings:count the catalog's:count, up to the end: id:count count
 *        19 a tiling            id:count, then see weir_tiles_save and weir_watch_save
 */
#include "engine/holdings.h"
#include "engine/loading.h"
#include "engine/tiling.h"
#include "rdf/encoding.h"

enum { RETIRED, FROM_HTTP, FROM_CONFIG, BUILT_IN };

enum {
    CONTEXTS_SECTION = 1,
    INLET_SECTION,
    CENSUS_SECTION,
    WINDOWS_SECTION,
    PROGRESS_SECTION,
    FIRINGS_SECTION,
    KEPT_SECTION,
    DETAILS_SECTION,
    STANDINGS_SECTION,
    DOWNTIME_SECTION,
    LEDGER_SECTION,
    OUTAGE_SECTION,
    RESETS_SECTION,
    NAME_SECTION,
    HOLDINGS_SECTION,
    MARKS_SECTION,
    INTERESTS_SECTION,
    GENERATIONS_SECTION,
    TILING_SECTION,
};

static void put_section(weir_buffer *out, unsigned tag, weir_buffer *content)
{
    weir_encode_count(out, tag);
    weir_encode_bytes(out, weir_buffer_slice(content));
    content->length = 0;
}

static void save_stream_sections(const weir_stream *stream, weir_buffer *out)
{
    weir_buffer content = {0};
    const weir_twins *twins = weir_stream_twins(stream);
    if (twins && twins->by_key.count) {
        if (!twins->graphs) {
            weir_encode_count(&content, stream->id);
            weir_twins_save(twins, &content);
            put_section(out, KEPT_SECTION, &content);
        }
        weir_encode_count(&content, stream->id);
        weir_twins_save_details(twins, &content);
        put_section(out, DETAILS_SECTION, &content);
    }
    if (stream->outage) {
        weir_encode_count(&content, stream->id);
        weir_encode_signed(&content, stream->outage);
        put_section(out, OUTAGE_SECTION, &content);
    }
    if (stream->marks) {
        weir_encode_count(&content, stream->id);
        weir_marks_save(stream->marks, &content);
        put_section(out, MARKS_SECTION, &content);
    }
    if (stream->reset_count) {
        weir_encode_count(&content, stream->id);
        weir_encode_count(&content, stream->reset_count);
        put_section(out, RESETS_SECTION, &content);
    }
    if (stream->monitor && stream->monitor->first) {
        weir_encode_count(&content, stream->id);
        weir_monitor_save(stream->monitor, &content);
        put_section(out, STANDINGS_SECTION, &content);
    }
    if (stream->monitor && stream->monitor->tiling) {
        weir_encode_count(&content, stream->id);
        weir_tiles_save(stream->monitor->tiling, &content);
        weir_watch_save(stream->monitor->tiling, &content);
        put_section(out, TILING_SECTION, &content);
    }
    weir_buffer_free(&content);
}

static void save_generations(const weir_engine *engine, weir_buffer *out)
{
    if (!engine->catalog.generation) return;
    weir_buffer content = {0};
    weir_encode_count(&content, engine->standing_count);
    weir_encode_count(&content, engine->catalog.generation);
    size_t cursor = 0;
    for (const weir_stream *each; (each = weir_table_next(&engine->catalog.by_name, &cursor));) {
        weir_encode_count(&content, each->id);
        weir_encode_count(&content, each->generation);
    }
    put_section(out, GENERATIONS_SECTION, &content);
    weir_buffer_free(&content);
}

static void load_generations(weir_engine *engine, weir_decoder *in)
{
    engine->standing_count = weir_decode_count(in);
    engine->catalog.generation = weir_decode_count(in);
    while (in->rest.length && !in->failed) {
        weir_stream *stream = weir_catalog_find_id(&engine->catalog, weir_decode_count(in));
        if (stream) {
            stream->generation = weir_decode_count(in);
        } else {
            weir_decoder_fail(in);
        }
    }
}

static void save_holdings(const weir_engine *engine, const weir_stream *stream, weir_buffer *out)
{
    if (!stream->state || !stream->state->has_holdings) return;
    weir_arena arena = {0};
    weir_buffer content = {.arena = &arena};
    const weir_holdings holdings =
        weir_holdings_of(&arena, engine->catalog.knowledge, stream->name);
    const weir_graph all = weir_holdings_list(&holdings, &arena);
    weir_encode_count(&content, stream->id);
    weir_encode_graph(&content, &all);
    put_section(out, HOLDINGS_SECTION, &content);
    weir_arena_free(&arena);
}

static void load_holdings(weir_catalog *catalog, weir_stream *stream, weir_decoder *in)
{
    weir_arena arena = {0};
    const weir_holdings holdings = weir_holdings_of(&arena, catalog->knowledge, stream->name);
    const weir_graph all = weir_decode_graph_with(in, &arena, WEIR_SPO);
    weir_holdings_set(&holdings, &all, true);
    stream->state->has_holdings = true;
    weir_arena_free(&arena);
}

static void save_sections(const weir_engine *engine, weir_buffer *out)
{
    weir_arena arena = {0};
    weir_buffer content = {0};
    const weir_context_documents contexts = weir_contexts_list(&engine->contexts, &arena);
    if (contexts.count) {
        weir_encode_contexts(&content, &contexts);
        put_section(out, CONTEXTS_SECTION, &content);
    }
    WEIR_EACH (stream, &engine->catalog.with_inlets) {
        weir_encode_count(&content, (*stream)->id);
        weir_inlet_save((*stream)->inlet, &content);
        put_section(out, INLET_SECTION, &content);
        weir_encode_count(&content, (*stream)->id);
        weir_inlet_save_firings((*stream)->inlet, &content);
        put_section(out, FIRINGS_SECTION, &content);
    }
    WEIR_EACH (stream, &engine->catalog.with_windows) {
        weir_encode_count(&content, (*stream)->id);
        weir_query_windows_save((*stream)->windows, &content);
        put_section(out, WINDOWS_SECTION, &content);
    }
    WEIR_EACH (stream, &engine->catalog.catching_up) {
        weir_encode_count(&content, (*stream)->id);
        weir_encode_count(&content, (*stream)->progress);
        put_section(out, PROGRESS_SECTION, &content);
    }
    const weir_memos memos = weir_ledger_list(&engine->ledger, &arena, (weir_slice){0});
    WEIR_EACH (memo, &memos) weir_encode_memo(&content, *memo);
    if (memos.count) put_section(out, LEDGER_SECTION, &content);
    size_t cursor = 0;
    for (const weir_subscriber *each;
         (each = weir_table_next(&engine->catalog.interests.subscribers, &cursor));) {
        weir_subscriber_save(each, &content);
        put_section(out, INTERESTS_SECTION, &content);
    }
    if (engine->name) {
        weir_put(&content, weir_node_text(engine->name));
        put_section(out, NAME_SECTION, &content);
    }
    save_generations(engine, out);
    weir_encode_signed(&content, engine->downtime);
    put_section(out, DOWNTIME_SECTION, &content);
    weir_census_save(&engine->catalog.census, &content);
    put_section(out, CENSUS_SECTION, &content);
    weir_buffer_free(&content);
    weir_arena_free(&arena);
}

static void load_stream_section(weir_catalog *catalog, uint64_t tag, weir_decoder *in)
{
    weir_stream *stream = weir_catalog_find_id(catalog, weir_decode_count(in));
    const weir_output_spec *output =
        stream && stream->definition ? stream->definition->output : NULL;
    if (stream && (tag == INLET_SECTION || tag == FIRINGS_SECTION)) {
        (tag == INLET_SECTION ? weir_inlet_load
                              : weir_inlet_load_firings)(weir_catalog_inlet(catalog, stream), in);
    } else if (output && tag == WINDOWS_SECTION && stream->windows) {
        weir_query_windows_load(stream->windows, in);
    } else if (output && tag == PROGRESS_SECTION && output->has_since) {
        weir_catalog_set_progress(catalog, stream, weir_decode_count(in), false);
    } else if (stream && tag == KEPT_SECTION && stream->audience) {
        weir_twins_load(&stream->audience->kept, in, 0);
    } else if (stream && tag == DETAILS_SECTION && weir_stream_twins(stream)) {
        weir_twins_load_details(weir_stream_twins(stream), in);
    } else if (stream && tag == OUTAGE_SECTION) {
        stream->outage = weir_decode_time(in);
    } else if (stream && tag == HOLDINGS_SECTION && stream->state) {
        load_holdings(catalog, stream, in);
    } else if (stream && tag == MARKS_SECTION) {
        weir_marks_load(weir_stream_marks(stream), in);
    } else if (stream && tag == RESETS_SECTION) {
        stream->reset_count = weir_decode_count(in);
    } else if (stream && tag == STANDINGS_SECTION && stream->monitor) {
        weir_monitor_load(stream->monitor, in);
    } else if (stream && tag == TILING_SECTION && stream->monitor && stream->monitor->spec->near) {
        weir_tiles_load(weir_monitor_tiling(stream->monitor), in);
        weir_watch_load(stream->monitor->tiling, in);
    } else {
        weir_decoder_fail(in);
    }
}

static void load_section(weir_engine *engine, uint64_t tag, weir_decoder *in)
{
    if (tag == CONTEXTS_SECTION) {
        const weir_context_documents contexts = weir_decode_contexts(in, &engine->scratch);
        WEIR_EACH (document, &contexts) weir_contexts_set(&engine->contexts, *document);
    } else if (tag == CENSUS_SECTION) {
        weir_census_load(&engine->catalog.census, in);
    } else if (tag == INTERESTS_SECTION) {
        if (weir_interests_change(&engine->catalog, in->rest, &(weir_error){0}) == WEIR_OK) {
            in->rest.length = 0;
        }
    } else if (tag == NAME_SECTION) {
        weir_engine_set_name(engine, in->rest);
        in->rest.length = 0;
    } else if (tag == GENERATIONS_SECTION) {
        load_generations(engine, in);
    } else if (tag == DOWNTIME_SECTION) {
        engine->downtime = weir_decode_time(in);
    } else if (tag == LEDGER_SECTION) {
        while (in->rest.length && !in->failed) {
            weir_ledger_set(&engine->ledger, weir_decode_memo(in));
        }
    } else {
        load_stream_section(&engine->catalog, tag, in);
    }
}

static void save_stream(const weir_engine *engine, const weir_stream *stream, weir_buffer *out)
{
    const unsigned standing = stream == engine->catalog.rejects ? BUILT_IN
                              : !stream->definition             ? RETIRED
                              : stream->is_from_config          ? FROM_CONFIG
                                                                : FROM_HTTP;
    weir_encode_count(out, stream->id);
    weir_encode_count(out, stream->event_count);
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
    weir_encode_count(out, engine->is_knowledge_changed);
    if (engine->is_knowledge_changed) {
        weir_buffer loaded = {0};
        weir_loaded_save(engine, &loaded);
        weir_encode_bytes(out, weir_buffer_slice(&loaded));
        weir_buffer_free(&loaded);
    }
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
    WEIR_EACH (stream, &all) {
        save_stream_sections(*stream, out);
        save_holdings(engine, *stream, out);
    }
    free(all.items);
    save_sections(engine, out);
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
        stream->event_count = event_count;
    }
    return WEIR_OK;
}

static weir_status load_catalog(weir_engine *engine, weir_decoder *in, weir_error *error)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_stored = true}};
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
    engine->clock = weir_decode_time(&in);
    engine->limits = weir_decode_limits(&in);
    weir_entry knowledge = {.kind = WEIR_ENTRY_KNOWLEDGE, .knowledge = weir_decode_bytes(&in)};
    WEIR_TRY(weir_engine_step(engine, &knowledge, NULL, NULL, error));
    if (weir_decode_count(&in)) { /* Before the windows, or they would all count as outdated. */
        weir_decoder loaded = {.rest = weir_decode_bytes(&in)};
        weir_loaded_restore(engine, &loaded);
        if (loaded.failed) weir_decoder_fail(&in);
    }
    WEIR_TRY(load_catalog(engine, &in, error));

    const weir_streams all = weir_catalog_list(&engine->catalog);
    WEIR_EACH (stream, &all) {
        weir_stream_state *state = (*stream)->state;
        if (!state) continue;
        weir_twins_load(&state->twins, &in, engine->clock);
        weir_dedupe_load(&state->dedupe, &in);
        if (state->reasoner) weir_reasoner_load(state->reasoner, &in);
    }
    free(all.items);
    while (!in.failed && in.rest.length) {
        const uint64_t tag = weir_decode_count(&in);
        weir_decoder section = {.rest = weir_decode_bytes(&in)};
        load_section(engine, tag, &section);
        if (section.failed || section.rest.length) weir_decoder_fail(&in);
    }
    if (!in.failed) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "the stored state cannot be read");
}
