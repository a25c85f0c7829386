#include "engine/arrivals.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/flow.h"
#include "engine/monitoring.h"

enum { LINK_SIZE = sizeof "@peer0123456789abcdef " };

static weir_slice link_to(uint64_t broker, char room[LINK_SIZE])
{
    snprintf(room, LINK_SIZE, "@peer%016" PRIx64 " ", broker);
    return weir_slice_of(room);
}

bool weir_event_is_from(const weir_event *event, uint64_t broker, uint64_t own_broker)
{
    char room[LINK_SIZE];
    return event->origin.broker == broker ||
           (event->origin.broker != own_broker &&
            weir_slice_starts_with(event->via, link_to(broker, room)));
}

void weir_put_elsewhere(weir_buffer *via, uint64_t broker)
{
    weir_put_format(via, "%c%016" PRIx64, WEIR_ELSEWHERE, broker);
}

/* What it has passed at this broker before is known by its own name again. */
static weir_slice via_from(weir_engine *engine, uint64_t sender, weir_slice theirs)
{
    char room[LINK_SIZE];
    weir_buffer via = {.arena = &engine->scratch};
    weir_buffer here = {.arena = &engine->scratch};
    weir_put_elsewhere(&here, engine->broker);
    weir_put(&via, link_to(sender, room));
    while (theirs.length) {
        const weir_slice passed = weir_slice_split(&theirs, ' ');
        if (!weir_name_elsewhere(passed).length) continue;
        const bool is_own = weir_slice_starts_with(passed, weir_buffer_slice(&here));
        weir_put(&via, is_own ? weir_name_elsewhere(passed) : passed);
        weir_put_char(&via, ' ');
    }
    return weir_buffer_slice(&via);
}

/* Such an event is remembered with the broker that it is from in place of its content. */
static bool is_from_another(const weir_stream *stream, weir_time clock, uint64_t broker,
                            weir_event *event)
{
    const weir_sighting *earlier = weir_dedupe_find(&stream->state->dedupe, event->identity,
                                                    clock - stream->definition->stream->dedupe_for);
    event->is_remembered = true;
    event->content = broker;
    return earlier && earlier->content != broker;
}

bool weir_is_made_twice(const weir_stream *stream, weir_time clock, uint64_t broker,
                        weir_event *event)
{
    event->identity = weir_digest_of(event->id);
    event->identity.high ^= 1; /* Apart from the ids that publishers give. */
    return is_from_another(stream, clock, broker, event);
}

/* Two brokers may both have heard one message. Equal bytes from one origin are no repeat, however
 * close an outage has brought them: that broker has judged them by its own clock. */
static bool is_heard_twice(const weir_stream *stream, weir_time clock, weir_event *event)
{
    const weir_stream_spec *spec = stream->definition->stream;
    const uint64_t broker = event->origin.broker;
    event->is_remembered &= spec->dedupe != WEIR_DEDUPE_NONE;
    if (spec->dedupe == WEIR_DEDUPE_CONTENT) {
        if (event->is_raw) event->identity = weir_digest_of(event->raw);
        return (event->is_raw || event->is_remembered) &&
               is_from_another(stream, clock, broker, event);
    }
    if (spec->dedupe == WEIR_DEDUPE_ID && weir_event_is_made(event) &&
        (!event->is_remembered || event->content == broker)) {
        return weir_is_made_twice(stream, clock, broker, event);
    }
    const weir_sighting *earlier =
        event->is_remembered
            ? weir_dedupe_find(&stream->state->dedupe, event->identity, clock - spec->dedupe_for)
            : NULL;
    return earlier && earlier->content == event->content;
}

weir_status weir_note_passing(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                              weir_error *error)
{
    weir_stream *stream = weir_catalog_find_id(&engine->catalog, entry->passing.stream);
    if (!stream) return weir_fail(error, WEIR_DAMAGED, "a stored origin belongs to no stream");
    weir_engine_accept(engine, entry, sink);
    weir_marks_add(weir_stream_marks(stream), entry->passing.origin);
    return WEIR_OK;
}

weir_status weir_arrive(weir_engine *engine, const weir_entry *entry, const weir_sink *sink,
                        weir_receipt *receipt, weir_error *error)
{
    weir_stream *stream;
    WEIR_TRY(weir_catalog_get(&engine->catalog, entry->arrival.stream, &stream, error));
    const bool is_reflected = !weir_slice_ends_with(stream->name, WEIR_SLICE(WEIR_FROM_NETWORK));
    if (is_reflected) WEIR_TRY(weir_stream_check_publishable(stream, error));
    weir_event event = *entry->arrival.event;
    const bool is_known = event.origin.broker == engine->broker ||
                          (stream->marks && weir_marks_have(stream->marks, event.origin));
    event.is_remembered &= is_reflected;
    if (is_known || (is_reflected && is_heard_twice(stream, entry->clock, &event))) {
        receipt->duplicates = 1;
        weir_stream_count(stream, WEIR_COUNT_DUPLICATES, 1);
        const weir_entry passing = {.kind = WEIR_ENTRY_PASSING,
                                    .clock = entry->clock,
                                    .passing = {stream->id, event.origin}};
        return is_known ? WEIR_OK : weir_note_passing(engine, &passing, sink, error);
    }
    if (is_reflected) {
        const weir_delivery delivery = {.latest = entry->clock + WEIR_HOUR,
                                        .work = engine->limits.work};
        weir_admit_relayed(&engine->scratch, stream->definition->stream, &delivery, &event);
    }
    event.via = via_from(engine, entry->arrival.sender, event.via);
    event.is_relayed = true;
    event.leads = event.cause.length > 0;
    weir_monitors_advance(engine, sink, entry->clock, false);
    engine->clock = entry->clock;
    engine->is_historic = false;
    weir_cascade_prepare(engine, sink, stream, &event);
    weir_cascade(engine, sink, stream, &event);
    receipt->accepted = 1;
    return WEIR_OK;
}

bool weir_engine_lets_through(weir_engine *engine, weir_arena *arena, const weir_filter *filter,
                              const weir_event *event)
{
    weir_catalog *catalog = &engine->catalog;
    weir_filter by_key = {0};
    by_key.metadata[WEIR_BY_KEY] = filter->metadata[WEIR_BY_KEY];
    if (event->kind == WEIR_DELETE && !filter->metadata[WEIR_BY_KIND].count) filter = &by_key;
    if (filter->areas) weir_fences_start(&catalog->fences, catalog->knowledge);
    if (weir_filter_reads_knowledge(filter) || catalog->census.has_met_axiom) {
        weir_catalog_refresh_knowledge(catalog);
    }
    weir_sample sample = weir_flow_sample(&(weir_flow){.engine = engine, .arena = arena}, event);
    weir_budget budget = weir_budget_of(engine->limits.work);
    return weir_filter_matches(filter, &sample, &budget, &(weir_rows){0}) ||
           weir_budget_overrun(&budget) || sample.lacks_entailments;
}
