#include "engine/early.h"

#include "engine/flow.h"

/* Until the stream's `key` has a value, the event's key is not yet the one that it will have. */
static bool can_judge(const weir_filter *filter, const weir_event *event)
{
    if (!event->lacks_key) return true;
    bool names_twin = false;
    for (size_t i = 0; filter->where && i < filter->where->shown_count; i++) {
        names_twin |= filter->where->selection.columns.items[i] == WEIR_TWIN_VARIABLE;
    }
    return !names_twin && filter->metadata[WEIR_BY_KEY].count == 0;
}

static void judge_open_event(const weir_batch *batch, weir_channel *channel, weir_event event)
{
    weir_engine *engine = batch->engine;
    weir_arena *arena = &engine->scratch;
    const weir_term root = event.root;
    weir_delivery delivery = batch->delivery;
    delivery.idempotency_key = (weir_slice){0};
    if (weir_admit(arena, batch->spec, &delivery, 0, 1, &event, &(weir_error){0}) != WEIR_OK ||
        (event.is_remembered && weir_batch_find_sighting(batch, event.identity))) {
        return;
    }
    event.is_partial = true;
    WEIR_EACH (each, &batch->stream->early_readers) {
        weir_stream *subscription = *each;
        if (subscription->is_catching_up ||
            weir_channel_has_fired(channel, subscription->id, root) ||
            !can_judge(subscription->definition->filter, &event)) {
            continue;
        }
        weir_flow flow = weir_flow_begin(engine, batch->sink);
        weir_event sealed = event;
        sealed.graph = weir_graph_copy(flow.arena, &event.graph);
        weir_seal(flow.arena, (weir_origin){engine->broker, engine->sequence + 1, 0}, &sealed);
        if (weir_flow_judge_apart(&flow, subscription, &sealed)) {
            weir_engine_accept(
                engine,
                &(weir_entry){.kind = WEIR_ENTRY_FIRING,
                              .clock = engine->clock,
                              .firing = {batch->stream->id, subscription->id, channel->name, root}},
                batch->sink);
            weir_channel_note_firing(channel, subscription->id, root);
        }
        weir_flow_finish(&flow);
    }
}

void weir_judge_early(const weir_batch *batch, weir_channel *channel)
{
    if (batch->stream->early_readers.count == 0) return;
    weir_engine *engine = batch->engine;
    const weir_events open =
        weir_assembly_open_events(channel->assembly, &engine->scratch, &engine->limits);
    WEIR_EACH (event, &open) judge_open_event(batch, channel, *event);
}

weir_status weir_replay_firing(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    weir_stream *stream = weir_catalog_find_id(&engine->catalog, entry->firing.stream);
    if (!stream || !stream->inlet || !entry->firing.root ||
        weir_term_is_literal(entry->firing.root)) {
        return weir_fail(error, WEIR_DAMAGED, "a stored early match belongs to no event");
    }
    weir_channel *channel = weir_inlet_channel(stream->inlet, entry->firing.channel);
    weir_channel_note_firing(channel, entry->firing.subscription, entry->firing.root);
    weir_inlet_settle(stream->inlet, channel, true);
    return WEIR_OK;
}
