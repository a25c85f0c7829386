#include "engine/publishing.h"

#include <inttypes.h>

#include "engine/early.h"
#include "rdf/encoding.h"

static void record(const weir_batch *self, weir_entry entry)
{
    entry.clock = self->engine->clock = self->delivery.arrival;
    if (self->sink->record) self->sink->record(self->sink->context, &entry);
}

static void remember_message(weir_engine *engine, weir_stream *stream, const weir_entry *parts)
{
    weir_dedupe *dedupe = &stream->state->dedupe;
    weir_dedupe_forget(dedupe, engine->clock - stream->definition->stream->dedupe_for);
    if (!parts->parts.is_remembered) return;
    weir_dedupe_add(
        dedupe, (weir_sighting){parts->parts.identity, parts->parts.content, engine->clock, NULL});
}

/* Last of all, since the events may point into a template that is replaced. */
static void learn_templates(const weir_batch *self, const weir_templates *templates)
{
    if (!templates || templates->all.count == 0) return;
    weir_buffer encoded = {.arena = &self->engine->scratch};
    weir_encode_templates(&encoded, templates);
    record(self, (weir_entry){.kind = WEIR_ENTRY_TEMPLATES,
                              .templates = {self->stream->id, weir_buffer_slice(&encoded)}});
    weir_inlet_learn(weir_catalog_inlet(&self->engine->catalog, self->stream),
                     &(weir_decoder){.rest = weir_buffer_slice(&encoded)});
}

/* The stream comes to be only once the message has proved good. */
static void create_stream(weir_batch *self, weir_definition **definition)
{
    if (!*definition) return;
    const weir_slice name = (*definition)->name;
    weir_entry creation = {
        .kind = WEIR_ENTRY_DEFINE, .clock = self->delivery.arrival, .define = {.is_config = false}};
    WEIR_PUSH(&creation.define.definitions, *definition);
    *definition = NULL;
    weir_engine_define(self->engine, &creation, self->sink, self->error);
    self->stream = weir_catalog_find(&self->engine->catalog, name);
}

/* What tells a message of parts from a repeat of it, since its events may be yet to come. */
static weir_entry parts_entry(const weir_batch *self, const weir_entry *entry)
{
    weir_arena *arena = &self->engine->scratch;
    weir_entry logged = {.kind = WEIR_ENTRY_PARTS,
                         .parts = {.channel = {entry->publish.boundary, self->delivery.source,
                                               entry->publish.topic, self->delivery.dates},
                                   .triples = entry->publish.message.parts.triples,
                                   .is_remembered = self->delivery.idempotency_key.length > 0}};
    if (!logged.parts.is_remembered) return logged;
    weir_buffer encoded = {.arena = arena};
    weir_encode_graph(&encoded, &logged.parts.triples);
    logged.parts.identity = weir_message_identity(arena, &self->delivery);
    logged.parts.content = weir_checksum(weir_buffer_slice(&encoded), 0);
    return logged;
}

static weir_status judge_parts(weir_batch *self, weir_inlet *inlet, weir_channel *channel,
                               const weir_parts *parts, weir_cuts *cuts)
{
    const weir_limits *limits = &self->engine->limits;
    weir_reading reading = {
        .arena = &self->engine->scratch, .limits = limits, .error = self->error};
    const size_t weight_before = inlet->load.weight;
    WEIR_TRY(weir_assembly_add(channel->assembly, &reading, parts, self->delivery.arrival, cuts));
    weir_inlet_recount(inlet, channel);
    if (inlet->load.weight <= limits->pending || inlet->load.weight <= weight_before) {
        return weir_batch_judge_cuts(self, cuts);
    }
    return weir_fail(self->error, WEIR_TOO_LARGE,
                     "the parts that wait for the rest of their events would take over %" PRIu64
                     " bytes; complete those events, or raise `limits.pending`",
                     limits->pending);
}

static weir_status publish_parts(weir_batch *self, const weir_entry *entry,
                                 weir_definition **created, weir_receipt *receipt)
{
    weir_catalog *catalog = &self->engine->catalog;
    weir_entry logged = parts_entry(self, entry);
    const weir_sighting *earlier =
        logged.parts.is_remembered ? weir_batch_find_sighting(self, logged.parts.identity) : NULL;
    if (earlier && earlier->content != logged.parts.content) {
        return weir_batch_refuse_reuse(self, self->delivery.idempotency_key, WEIR_NOWHERE);
    }
    if (earlier) {
        receipt->duplicates = 1;
        weir_stream_count(self->stream, WEIR_COUNT_DUPLICATES, 1);
        return WEIR_OK;
    }
    weir_inlet unborn = {0};
    weir_inlet *inlet = self->stream ? weir_catalog_inlet(catalog, self->stream) : &unborn;
    weir_channel *channel = weir_inlet_channel(inlet, logged.parts.channel);
    weir_cuts cuts = {0};
    const weir_status status =
        judge_parts(self, inlet, channel, &entry->publish.message.parts, &cuts);
    if (status != WEIR_OK) {
        weir_inlet_settle(inlet, channel, false);
        weir_inlet_free(&unborn);
        return status;
    }
    create_stream(self, created);
    if (inlet == &unborn) *(inlet = weir_catalog_inlet(catalog, self->stream)) = unborn;
    logged.parts.stream = self->stream->id;
    record(self, logged);
    remember_message(self->engine, self->stream, &logged);
    weir_channel_take_firings(channel, &self->engine->scratch, &cuts, self->events.items);
    weir_batch_deliver(self, receipt);
    weir_judge_early(self, channel);
    receipt->pending = channel->load.count;
    weir_inlet_settle(inlet, channel, true);
    return WEIR_OK;
}

static weir_status publish_events(weir_batch *self, const weir_entry *entry,
                                  weir_definition **created, weir_receipt *receipt)
{
    WEIR_TRY(weir_batch_judge(self, entry->publish.message.events));
    create_stream(self, created);
    weir_batch_deliver(self, receipt);
    return WEIR_OK;
}

/* These leave something behind for later messages, which may come to another engine. */
static weir_status check_can_be_shared(const weir_entry *entry, weir_error *error)
{
    const weir_message *message = &entry->publish.message;
    const weir_templates *templates = entry->publish.templates;
    const char *fault =
        message->parts.triples.count        ? "a `boundary` other than `message` and `line`"
        : templates && templates->all.count ? "templates in a message; give the stream `templates`"
        : message->events.count && message->events.items[0].is_epcis ? "EPCIS"
                                                                     : NULL;
    return fault ? weir_fail(error, WEIR_BAD_INPUT, "a cluster cannot take %s", fault) : WEIR_OK;
}

weir_status weir_publish(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                         weir_receipt *receipt, weir_error *error)
{
    weir_batch self = {.engine = engine,
                       .sink = sink,
                       .delivery = entry->publish.delivery,
                       .is_historic = entry->publish.is_historic,
                       .error = error};
    if (engine->share.count) WEIR_TRY(check_can_be_shared(entry, error));
    engine->is_historic = self.is_historic;
    self.delivery.arrival = entry->clock;
    self.delivery.latest = self.is_historic ? WEIR_TIME_MAX : entry->clock + WEIR_HOUR;
    self.delivery.work = engine->limits.work;
    weir_definition *created = NULL;
    if (entry->publish.may_create && !weir_catalog_find(&engine->catalog, entry->publish.stream)) {
        WEIR_TRY(weir_definition_plain_stream(entry->publish.stream, &created, error));
        self.stream = weir_table_find_named(&engine->catalog.by_name, entry->publish.stream);
    } else {
        WEIR_TRY(weir_catalog_get(&engine->catalog, entry->publish.stream, &self.stream, error));
        WEIR_TRY(weir_stream_check_publishable(self.stream, error));
    }
    self.spec = (created ? created : self.stream->definition)->stream;
    const bool has_parts = entry->publish.message.parts.triples.count > 0;
    weir_status status =
        weir_define_check_room(&engine->catalog, &(weir_definitions){&created, created != NULL, 1},
                               &engine->limits, error);
    if (status == WEIR_OK) {
        status = (has_parts ? publish_parts : publish_events)(&self, entry, &created, receipt);
    }
    weir_definition_free(created);
    /* A message that is sent again must not bring back a template that has since changed. */
    if (status != WEIR_OK || (receipt->duplicates && !receipt->accepted && !receipt->rejected)) {
        return status;
    }
    weir_stream_count(self.stream, WEIR_COUNT_IGNORED, entry->publish.ignored_count);
    learn_templates(&self, entry->publish.templates);
    return WEIR_OK;
}

weir_status weir_replay_intake(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    const bool has_parts = entry->kind == WEIR_ENTRY_PARTS;
    weir_stream *stream = weir_catalog_find_id(
        &engine->catalog, has_parts ? entry->parts.stream : entry->templates.stream);
    if (!stream || !weir_stream_spec_of(stream)) {
        return weir_fail(error, WEIR_DAMAGED, "a stored message belongs to no stream");
    }
    weir_inlet *inlet = weir_catalog_inlet(&engine->catalog, stream);
    engine->clock = entry->clock;
    if (!has_parts) {
        weir_decoder in = {.rest = entry->templates.encoded};
        weir_inlet_learn(inlet, &in);
        return in.failed ? weir_fail(error, WEIR_DAMAGED, "a stored template cannot be read")
                         : WEIR_OK;
    }
    weir_reading reading = {.arena = &engine->scratch, .limits = &engine->limits, .error = error};
    weir_channel *channel = weir_inlet_channel(inlet, entry->parts.channel);
    weir_cuts cuts = {0};
    const weir_status status =
        weir_assembly_add(channel->assembly, &reading,
                          &(weir_parts){.triples = entry->parts.triples}, entry->clock, &cuts);
    weir_channel_take_firings(channel, &engine->scratch, &cuts, NULL);
    weir_inlet_settle(inlet, channel, true);
    remember_message(engine, stream, entry);
    return status;
}
