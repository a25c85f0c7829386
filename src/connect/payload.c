#include "connect/payload.h"

#include "syntax/event_writer.h"
#include "syntax/trs.h"

bool weir_payload_can_carry(const weir_connector_spec *spec, const weir_event *event)
{
    if (spec->payload == WEIR_AS_CHANGE) {
        return !event->late && (event->graph.count || weir_event_is_ending(event));
    }
    if (spec->payload == WEIR_AS_DATA) return event->graph.count || event->json.length;
    return spec->format == WEIR_NDJSON || event->graph.count;
}

/* A change event has the whole resource, and one that was merged is only a part of that. */
static weir_graph resource_of(const weir_connector *sink, weir_arena *arena,
                              const weir_event *event)
{
    const weir_stream *home =
        weir_catalog_find_id(&weir_connector_engine(sink)->catalog, event->home);
    const weir_stream_spec *spec = weir_stream_spec_of(home);
    const bool was_merged = spec && weir_event_merges(spec, event);
    weir_graph state;
    return was_merged && weir_twins_get(&home->state->twins, event->key, arena, &state)
               ? state
               : event->graph;
}

static weir_status write_change(const weir_connector *sink, weir_event_writer *writer,
                                weir_buffer *out, const weir_event *event, weir_error *error)
{
    weir_arena *arena = out->arena;
    weir_trs_change change = weir_trs_change_of(arena, writer->broker, event);
    change.changed = event->twin ? event->twin : event->root;
    if (!weir_term_is(change.changed, WEIR_IRI)) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "the event has no key, so a TRS change event has nothing to name");
    }
    weir_graph graph = {0};
    weir_trs_describe(arena, &change, &graph);
    const weir_graph resource =
        change.is_deletion ? (weir_graph){0} : resource_of(sink, arena, event);
    WEIR_EACH (quad, &resource) {
        WEIR_ARENA_PUSH(arena, &graph, weir_triple(quad->subject, quad->predicate, quad->object));
    }
    return weir_document_write(writer, out, arena, &graph, error);
}

weir_status weir_payload_write(const weir_connector *sink, weir_arena *arena,
                               const weir_event *event, weir_slice *body, weir_error *error)
{
    const weir_connector_spec *spec = sink->spec;
    if (spec->sends_raw && event->is_raw) {
        *body = event->raw;
        return WEIR_OK;
    }
    weir_event_writer writer = {.format = spec->format,
                                .prefixes = sink->hub->options.prefixes,
                                .broker = weir_connector_engine(sink)->broker};
    weir_buffer out = {.arena = arena};
    weir_status status = WEIR_OK;
    if (spec->payload == WEIR_AS_DATA) {
        weir_put_event_data(&out, arena, event, writer.prefixes);
    } else if (spec->payload == WEIR_AS_CHANGE) {
        status = write_change(sink, &writer, &out, event, error);
    } else {
        status = weir_event_write(&writer, &out, arena, spec->stream, event, error);
        out.length -= spec->format == WEIR_NDJSON; /* One line needs no end. */
    }
    weir_event_writer_free(&writer);
    *body = weir_buffer_slice(&out);
    return status;
}

const char *weir_payload_media_type(const weir_connector_spec *spec, const weir_event *event)
{
    if (spec->sends_raw && event->is_raw &&
        !(event->json.length && weir_slice_equal(weir_slice_trim(event->raw), event->json))) {
        return "application/octet-stream";
    }
    return weir_format_media_type(spec->format == WEIR_NDJSON ? WEIR_JSON : spec->format);
}
