/* Takes a subscription with `since` through the past. Until it has caught up it is offered no live
 * event, and gets them all from the log, so none is missed or seen twice. */
#include "engine/flow.h"

/* Up to the stored progress, it has been judged before a restart, and only brings its twin back. */
static void revisit_state(weir_flow *flow, const weir_stream *subscription, const weir_event *event)
{
    const weir_engine *engine = flow->engine;
    weir_panel *panel = subscription->monitor->panel;
    weir_stream *home = weir_catalog_find_id(&engine->catalog, event->home);
    const weir_stream_spec *spec = weir_stream_spec_of(home);
    panel->last_seen = event->sequence;
    if (!spec || event->late || !event->twin) return;
    weir_twins *twins = weir_panel_twins(panel, home);
    if (event->kind == WEIR_DELETE) {
        weir_twins_delete(twins, event->key);
    } else {
        weir_twin_state state = weir_twins_state_after(twins, spec, flow->arena, event);
        if (spec->state == WEIR_STATE_NONE || state.graph.count > engine->limits.triples) {
            state = (weir_twin_state){.graph = event->graph};
        }
        weir_twins_set(twins, flow->arena, event, &state, weir_engine_instant(engine, home));
    }
    if (event->sequence > subscription->progress) weir_flow_review(flow, panel, home, event);
}

weir_status weir_revisit(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                         weir_error *error)
{
    weir_stream *subscription = weir_catalog_find_id(&engine->catalog, entry->revisit.stream);
    if (!subscription || !subscription->is_catching_up) {
        return weir_fail(error, WEIR_DAMAGED, "no subscription waits for these past events");
    }
    const weir_event *event = entry->revisit.event;
    if (!event) {
        weir_engine_accept(engine, entry, sink);
        weir_catalog_set_progress(&engine->catalog, subscription, entry->revisit.sequence,
                                  entry->revisit.is_done);
    } else {
        weir_flow flow = weir_flow_begin(engine, sink);
        engine->clock = entry->clock;
        if (subscription->monitor) revisit_state(&flow, subscription, event);
        if (!subscription->monitor) weir_flow_judge_apart(&flow, subscription, event);
        weir_flow_finish(&flow);
    }
    return WEIR_OK;
}
