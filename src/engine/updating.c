/* Moves a twin by an event, also one that speaks at several brokers. */
#include <inttypes.h>

#include "engine/flow.h"

/* A stream, and the one for other brokers' events of that name, are each other's. Only monitors
 * need such twins, and get all their events. Gives NULL unless both are there and it has some. */
static weir_stream *counterpart_of(const weir_flow *flow, const weir_stream *stream)
{
    const weir_catalog *catalog = &flow->engine->catalog;
    if (!catalog->in_network.count) return NULL;
    weir_slice name = stream->name;
    const bool is_inflow = weir_name_is_own(name);
    weir_stream *other = weir_catalog_find(
        catalog, is_inflow ? weir_slice_split(&name, ':')
                           : weir_arena_format(flow->arena, "%s" WEIR_FROM_NETWORK, name.data));
    return weir_stream_spec_of(other) && (is_inflow ? stream : other)->audience ? other : NULL;
}

/* Once a twin has spoken at another broker, it is kept whole among that one's. */
static void share_twin(weir_flow *flow, const weir_stream *stream, const weir_event *event)
{
    weir_stream *inflow = weir_name_is_own(stream->name) ? NULL : counterpart_of(flow, stream);
    if (!inflow || !weir_twins_times(&inflow->state->twins, event->key)) return;
    weir_twins *twins = &inflow->state->twins;
    const weir_stream_spec *spec = inflow->definition->stream;
    if (event->kind == WEIR_DELETE) {
        weir_twins_delete(twins, event->key);
    } else if (!weir_twins_is_late(twins, spec, flow->arena, event)) {
        weir_twin_state state = weir_twins_state_after(twins, spec, flow->arena, event);
        if (state.graph.count > flow->engine->limits.triples) {
            state = (weir_twin_state){.graph = event->graph};
        }
        weir_twins_set(twins, flow->arena, event, &state,
                       weir_engine_instant(flow->engine, inflow));
    }
}

/* What the event is merged into. */
static const weir_twins *twins_before(const weir_flow *flow, const weir_stream *stream,
                                      const weir_event *event)
{
    const weir_twins *own = &stream->state->twins;
    const weir_stream *local = weir_name_is_own(stream->name) && !weir_twins_times(own, event->key)
                                   ? counterpart_of(flow, stream)
                                   : NULL;
    return local && !weir_twins_is_late(&local->state->twins, local->definition->stream,
                                        flow->arena, event)
               ? &local->state->twins
               : own;
}

bool weir_flow_has_room_for_key(weir_flow *flow, weir_stream *stream, const weir_twins *twins,
                                const weir_event *event)
{
    const weir_engine *engine = flow->engine;
    if (twins->by_key.count < engine->limits.keys || weir_twins_times(twins, event->key)) {
        return true;
    }
    weir_flow_report(flow, stream, event,
                     "there are %" PRIu64
                     " twins already, so this key gets none; raise `limits.keys`, or end some by a "
                     "delete or `expire` where they come from",
                     engine->limits.keys);
    return false;
}

void weir_flow_update_twin(weir_flow *flow, weir_stream *stream, weir_event *event)
{
    const weir_engine *engine = flow->engine;
    const weir_stream_spec *spec = stream->definition->stream;
    weir_twins *twins = &stream->state->twins;
    const bool moves = spec->state != WEIR_STATE_NONE && !event->late && event->twin &&
                       event->kind == WEIR_UPDATE &&
                       (stream->audience || !weir_name_is_own(stream->name)) &&
                       weir_flow_has_room_for_key(flow, stream, twins, event);
    weir_twin_state state = {.graph = event->graph};
    if (moves) {
        state = weir_twins_state_after(twins_before(flow, stream, event), spec, flow->arena, event);
    }
    if (state.is_merged && state.graph.count > engine->limits.triples) {
        state = (weir_twin_state){.graph = event->graph};
        weir_flow_report(flow, stream, event,
                         "the twin's merged state passed %" PRIu64
                         " triples, and starts afresh from "
                         "this event; use `state: replace`, or raise `limits.triples`",
                         engine->limits.triples);
    }
    if (flow->sink) weir_flow_locate(flow, stream, &state, event);
    if (moves) {
        weir_twins_set(twins, flow->arena, event, &state, weir_engine_instant(engine, stream));
    }
    if (moves || event->kind == WEIR_DELETE) share_twin(flow, stream, event);
}
