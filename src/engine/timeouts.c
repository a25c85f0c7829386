#include "engine/timeouts.h"

#include "engine/batch.h"

static weir_time timeout_of(const weir_stream *stream, const weir_channel *channel)
{
    const weir_stream_spec *spec = weir_stream_spec_of(stream);
    if (spec && spec->timeout) return spec->timeout;
    return (channel->name.boundary.kind == WEIR_BOUNDARY_SUBJECT ? 2 : 30) * WEIR_SECOND;
}

static bool is_due(const weir_stream *stream, const weir_channel *channel, weir_time now)
{
    return weir_assembly_deadline(channel->assembly, timeout_of(stream, channel)) <= now;
}

static bool is_any_due(const weir_engine *engine, weir_time now)
{
    WEIR_EACH (stream, &engine->catalog.with_inlets) {
        size_t cursor = 0;
        for (const weir_channel *each;
             (each = weir_table_next(&(*stream)->inlet->channels, &cursor));) {
            if (is_due(*stream, each, now)) return true;
        }
    }
    return false;
}

static void expire_channel(weir_engine *engine, const weir_sink *sink, weir_stream *stream,
                           weir_channel *channel)
{
    weir_error error;
    weir_reading reading = {.arena = &engine->scratch, .limits = &engine->limits, .error = &error};
    weir_batch self = {.engine = engine,
                       .sink = sink,
                       .stream = stream,
                       .spec = weir_stream_spec_of(stream),
                       .error = &error,
                       .delivery = {.arrival = engine->clock,
                                    .latest = engine->clock + WEIR_HOUR,
                                    .work = engine->limits.work,
                                    .source = channel->name.source,
                                    .dates = channel->name.dates}};
    weir_cuts cuts = {0};
    weir_assembly_expire(channel->assembly, &reading, engine->clock, timeout_of(stream, channel),
                         &cuts);
    const bool delivers = sink && weir_batch_judge_cuts(&self, &cuts) == WEIR_OK;
    weir_channel_take_firings(channel, &engine->scratch, &cuts,
                              delivers ? self.events.items : NULL);
    if (delivers) weir_batch_deliver(&self, &(weir_receipt){0});
    weir_inlet_recount(stream->inlet, channel);
    if (stream->inlet->load.expired_weight > engine->limits.pending) {
        weir_assembly_forget(channel->assembly);
    }
    weir_inlet_settle(stream->inlet, channel, true);
    weir_arena_reset(&engine->scratch);
}

void weir_expire_parts(weir_engine *engine, const weir_sink *sink, weir_time now)
{
    if (!is_any_due(engine, now)) return;
    engine->clock = now;
    if (sink && sink->record) {
        sink->record(sink->context, &(weir_entry){.kind = WEIR_ENTRY_EXPIRY, .clock = now});
    }
    WEIR_EACH (stream, &engine->catalog.with_inlets) {
        const weir_channels channels = weir_inlet_list((*stream)->inlet);
        WEIR_EACH (channel, &channels) {
            if (is_due(*stream, *channel, now)) expire_channel(engine, sink, *stream, *channel);
        }
        free(channels.items);
    }
}

void weir_restart_parts(weir_engine *engine)
{
    WEIR_EACH (stream, &engine->catalog.with_inlets) {
        size_t cursor = 0;
        for (weir_channel *each; (each = weir_table_next(&(*stream)->inlet->channels, &cursor));) {
            weir_assembly_restart(each->assembly, engine->clock);
        }
    }
}
