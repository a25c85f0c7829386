#include "engine/reception.h"

#include "syntax/unpacker.h"

/* An empty JSON array is a batch of none, a packet may be only a template, and rows may be blank.
 * Anything else with nothing in it is a mistake, such as a lone row that was taken for the header.
 */
static weir_status check_not_empty(weir_slice text, const weir_framing *framing,
                                   const weir_message *message, weir_error *error)
{
    const weir_format format = framing->format;
    text = weir_slice_trim(text);
    const bool has_rows =
        format == WEIR_CSV &&
        (framing->columns.length || weir_slice_find(text, WEIR_SLICE("\n")) != SIZE_MAX);
    const bool may_be_empty = framing->is_epcis || format == WEIR_JSON || format == WEIR_ANY_JSON ||
                              format == WEIR_EN || has_rows;
    if (message->events.count || message->parts.triples.count || (may_be_empty && text.length)) {
        return WEIR_OK;
    }
    return weir_fail_at(
        error, ((weir_position){1, 1}), WEIR_BAD_INPUT, "the message holds no event; %s",
        format == WEIR_CSV ? "send a header and rows, or name the columns with `columns`"
                           : "send a JSON object, or at least one triple");
}

static weir_status read_message(weir_engine *engine, const weir_reception *reception,
                                weir_entry *entry, weir_error *error)
{
    const weir_stream *stream = reception->stream;
    const weir_stream_spec *spec = weir_stream_spec_of(stream);
    weir_framing framing = reception->framing;
    if (spec) weir_framing_from(&framing, &spec->framing);
    framing.is_trs &= !reception->is_resource;
    framing.is_epcis &= !reception->is_resource;
    weir_framing_from_text(&framing, reception->text);
    if (reception->is_whole) framing.boundary = (weir_boundary){WEIR_BOUNDARY_MESSAGE, 0};
    weir_templates *templates = WEIR_ARENA_NEW(reception->arena, weir_templates);
    *templates =
        (weir_templates){.arena = reception->arena,
                         .learned = stream && stream->inlet ? &stream->inlet->templates : NULL,
                         .fixed = spec ? &spec->templates : NULL};
    weir_reading reading = {.arena = reception->arena,
                            .limits = &engine->limits,
                            .base = reception->base,
                            .error = error,
                            .shapes = reception->base.length ? NULL : reception->shapes,
                            .contexts = &engine->contexts,
                            .templates = templates,
                            .mapping = spec ? spec->mapping : NULL};
    *entry = (weir_entry){.kind = WEIR_ENTRY_PUBLISH,
                          .publish = {.topic = framing.topic,
                                      .boundary = framing.boundary,
                                      .templates = templates,
                                      .delivery = {.dates = framing.dates}}};
    WEIR_TRY(weir_message_read(&reading, &framing, reception->text, 1, &entry->publish.message));
    entry->publish.ignored_count = reading.ignored_count;
    entry->publish.first_ignored = reading.first_ignored;
    return check_not_empty(reception->text, &framing, &entry->publish.message, error);
}

/* It is understood if it reads as one event. */
static weir_status receive_raw(weir_engine *engine, const weir_reception *reception,
                               weir_entry *entry, weir_error *error)
{
    const weir_limits *limits = &engine->limits;
    WEIR_TRY(weir_reading_check_size(&(weir_reading){.limits = limits, .error = error},
                                     reception->text.length));
    weir_reception whole = *reception;
    whole.is_whole = true;
    const weir_slice encoding = reception->stream->definition->stream->framing.encoding;
    weir_events *events = &entry->publish.message.events;
    if (weir_unpack_message(reception->arena, encoding, limits->body, &whole.text, error) !=
            WEIR_OK ||
        read_message(engine, &whole, entry, error) != WEIR_OK || events->count != 1) {
        *entry = (weir_entry){.kind = WEIR_ENTRY_PUBLISH};
        WEIR_ARENA_PUSH(reception->arena, events, weir_event_unread(reception->text));
    }
    events->items[0].is_raw = true;
    events->items[0].raw = reception->text;
    return WEIR_OK;
}

static weir_status receive_raw_lines(weir_engine *engine, const weir_reception *reception,
                                     weir_entry *entry, weir_error *error)
{
    weir_reading reading = {.arena = reception->arena, .limits = &engine->limits, .error = error};
    weir_reception line = *reception;
    weir_events all = {0};
    for (weir_slice rest = reception->text; rest.length;) {
        line.text = weir_slice_split(&rest, '\n');
        if (line.text.length == 0) continue;
        WEIR_TRY(receive_raw(engine, &line, entry, error));
        WEIR_TRY(weir_reading_add_event(&reading, &all, entry->publish.message.events.items));
    }
    *entry = (weir_entry){.kind = WEIR_ENTRY_PUBLISH, .publish.message.events = all};
    return WEIR_OK;
}

weir_status weir_receive(weir_engine *engine, const weir_reception *reception, weir_entry *entry,
                         weir_error *error)
{
    if (!reception->is_resource) weir_shapes_trim(reception->shapes);
    if (!weir_stream_is_raw(reception->stream)) {
        return read_message(engine, reception, entry, error);
    }
    const weir_boundary_kind kind = reception->framing.boundary.kind;
    if (weir_boundary_cuts_triples(reception->framing.boundary)) {
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "a raw stream takes each `message` or each `line` as it is, and no other boundary");
    }
    return (kind == WEIR_BOUNDARY_LINE ? receive_raw_lines : receive_raw)(engine, reception, entry,
                                                                          error);
}
