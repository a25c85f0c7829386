#include "engine/errands.h"

#include "engine/rejects.h"
#include "engine/tiling.h"
#include "rdf/encoding.h"
#include "syntax/turtle_writer.h"

enum { LACKS_KEY = 1, LACKS_TIME = 2 };

/* ---- Handing over */

void weir_errand_begin(weir_buffer *out, weir_errand_kind kind, const weir_stream *stream)
{
    weir_encode_count(out, kind);
    weir_encode_count(out, stream->id);
    weir_encode_count(out, stream->generation);
}

void weir_errand_admit(weir_buffer *out, const weir_stream *stream, const weir_event *event)
{
    weir_errand_begin(out, WEIR_ERRAND_ADMITTED, stream);
    weir_encode_count(out,
                      (event->lacks_key ? LACKS_KEY : 0U) | (event->lacks_time ? LACKS_TIME : 0U));
    weir_encode_event(out, event);
}

weir_stream_id weir_errand_admits_to(weir_slice errand)
{
    weir_decoder in = {.rest = errand};
    return weir_decode_count(&in) == WEIR_ERRAND_ADMITTED ? weir_decode_count(&in) : 0;
}

bool weir_errand_needs_order(weir_slice errand)
{
    return weir_decode_count(&(weir_decoder){.rest = errand}) <= WEIR_ERRAND_REASONING;
}

void weir_flow_hand(const weir_flow *flow, uint32_t share, const weir_buffer *errand)
{
    if (flow->sink) flow->sink->hand(flow->sink->context, share, weir_buffer_slice(errand));
}

bool weir_flow_hand_admitted(weir_flow *flow, const weir_stream *home, const weir_event *event,
                             weir_slice former_key)
{
    const weir_share share = flow->engine->share;
    if (!share.count ||
        (weir_share_has(share, event->key) && weir_slice_equal(event->key, former_key))) {
        return false;
    }
    weir_buffer errand = {.arena = flow->arena};
    weir_errand_admit(&errand, home, event);
    weir_flow_hand(flow, weir_share_of(event->key, share.count), &errand);
    return true;
}

/* Whether a monitor keeps the keys of the stream, or of a subscription that only filters it. */
static bool is_followed(const weir_flow *flow, const weir_stream *home)
{
    const weir_catalog *catalog = &flow->engine->catalog;
    if (home->audience || !home->reader_count) return home->audience;
    size_t cursor = 0;
    for (const weir_panel *panel; (panel = weir_table_next(&catalog->monitors.panels, &cursor));) {
        WEIR_EACH (source, &panel->sources) {
            if (!weir_definition_only_filters((*source)->definition)) continue;
            const weir_streams upstream = weir_stream_ancestry(catalog, flow->arena, *source);
            WEIR_EACH (each, &upstream) {
                if (*each == home) return true;
            }
        }
    }
    return false;
}

bool weir_flow_hand_derived(weir_flow *flow, const weir_stream *home, const weir_event *event)
{
    const weir_share share = flow->engine->share;
    if (!share.count || !event->key.length || !(home->audience || home->reader_count) ||
        weir_share_has(share, event->key) || !is_followed(flow, home)) {
        return false;
    }
    weir_buffer errand = {.arena = flow->arena};
    weir_errand_begin(&errand, WEIR_ERRAND_DERIVED, home);
    weir_encode_bytes(&errand, event->notes);
    weir_encode_event(&errand, event);
    weir_flow_hand(flow, weir_share_of(event->key, share.count), &errand);
    return true;
}

void weir_flow_hand_to_groups(weir_flow *flow, const weir_stream *reasoner, weir_slice home,
                              const weir_event *event, const weir_slices *groups)
{
    const weir_share share = flow->engine->share;
    if (!flow->sink || !share.count) return;
    bool *has_it = weir_arena_zeroed(flow->arena, share.count, sizeof *has_it);
    weir_buffer errand = {.arena = flow->arena};
    has_it[share.index] = !weir_reasoning_is_handed(flow->engine, reasoner->definition->reasoning);
    WEIR_EACH (group, groups) {
        const uint32_t owner = weir_share_of(*group, share.count);
        if (has_it[owner]) continue;
        has_it[owner] = true;
        if (!errand.length) {
            weir_errand_begin(&errand, WEIR_ERRAND_REASONING, reasoner);
            weir_encode_bytes(&errand, home);
            weir_encode_event(&errand, event);
        }
        weir_flow_hand(flow, owner, &errand);
    }
}

/* ---- Running */

/* An event that a publisher has been told is taken, and that cannot be after all. */
static void turn_away(weir_flow *flow, weir_stream *stream, const weir_event *event,
                      const weir_error *why)
{
    weir_buffer triples = {.arena = flow->arena};
    if (!event->json.length && !event->is_raw) {
        weir_turtle_write(&triples, flow->arena, WEIR_NTRIPLES, &event->graph, NULL, false);
    }
    const weir_entry entry = {.clock = flow->engine->clock,
                              .reject = {.stream = stream ? stream->name : (weir_slice){0},
                                         .source = event->source,
                                         .bytes = event->is_raw ? event->raw
                                                  : event->json.length
                                                      ? event->json
                                                      : weir_buffer_slice(&triples),
                                         .why = why}};
    const weir_event report = weir_reject_input(flow->arena, &entry);
    if (stream) weir_flow_count(flow, stream, WEIR_COUNT_REJECTED, 1);
    weir_flow_queue(flow, flow->engine->catalog.rejects, &report);
}

static void take_admitted(weir_flow *flow, weir_stream *stream, const weir_event *event)
{
    weir_error why;
    bool is_repeat = false;
    if (!weir_stream_spec_of(stream)) {
        weir_error_set(&why, WEIR_NOWHERE, WEIR_GONE,
                       "the stream was removed while the event was on its way");
        turn_away(flow, stream, event, &why);
    } else if (weir_flow_check_repeat(flow, stream, event, &is_repeat, &why) != WEIR_OK) {
        turn_away(flow, stream, event, &why);
    } else if (is_repeat) {
        weir_flow_count(flow, stream, WEIR_COUNT_DUPLICATES, 1);
    } else if (!weir_flow_hand_admitted(flow, stream, event, event->key)) {
        weir_flow_queue(flow, stream, event);
    }
}

/* A definition that has been changed since starts afresh, so its errands have lapsed. */
static void take_event(weir_flow *flow, const weir_entry *entry, uint64_t kind, weir_stream *stream,
                       bool is_current, weir_decoder *in)
{
    const uint64_t lacks = kind == WEIR_ERRAND_ADMITTED ? weir_decode_count(in) : 0;
    const weir_slice text = kind == WEIR_ERRAND_ADMITTED ? (weir_slice){0} : weir_decode_bytes(in);
    weir_event event = weir_decode_event(in, &flow->engine->scratch);
    if (in->failed || in->rest.length) return;
    if (kind == WEIR_ERRAND_ADMITTED) {
        event.lacks_key = lacks & LACKS_KEY;
        event.lacks_time = lacks & LACKS_TIME;
        take_admitted(flow, stream, &event);
    } else if (kind == WEIR_ERRAND_DERIVED && stream && stream->definition) {
        event.notes = text;
        weir_flow_queue(flow, stream, &event);
    } else if (is_current && stream->definition->kind == WEIR_REASONER) {
        if (flow->sink) weir_engine_accept(flow->engine, entry, flow->sink);
        flow->engine->cascade++;
        weir_flow_reason_here(flow, stream, text, &event);
    } else if (stream && stream->definition) {
        weir_flow_tell(flow, stream, &event,
                       "the reasoner was changed while the event was on its way to its group");
    }
}

weir_status weir_run_errand(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                            weir_error *error)
{
    weir_flow flow = weir_flow_begin(engine, sink);
    weir_decoder in = {.rest = entry->errand};
    const uint64_t kind = weir_decode_count(&in);
    weir_stream *stream = weir_catalog_find_id(&engine->catalog, weir_decode_count(&in));
    const uint64_t generation = weir_decode_count(&in);
    const bool is_current = stream && stream->definition && stream->generation == generation;
    engine->clock = entry->clock;
    if (kind >= WEIR_ERRAND_ADMITTED && kind <= WEIR_ERRAND_REASONING) {
        take_event(&flow, entry, kind, stream, is_current, &in);
    } else if (kind != WEIR_ERRAND_MOVE && kind != WEIR_ERRAND_SIGHTINGS) {
        weir_decoder_fail(&in);
    } else if (!is_current || !stream->monitor || !stream->monitor->spec->near) {
        in.rest.length = 0;
    } else {
        (kind == WEIR_ERRAND_MOVE ? weir_tiles_take : weir_watch_take)(&flow, stream->monitor,
                                                                       entry, &in);
    }
    weir_flow_drain(&flow, kind == WEIR_ERRAND_REASONING);
    if (!in.failed && !in.rest.length) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "a record in weir's own format cannot be read");
}
