#include "syntax/event_writer.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"
#include "syntax/jsonld_writer.h"
#include "syntax/turtle_writer.h"

enum { BROKER_DIGITS = 8, SEQUENCE_DIGITS = 12 };

void weir_put_cursor(weir_buffer *out, weir_cursor cursor)
{
    weir_put_hex(out, cursor.broker, BROKER_DIGITS);
    weir_put_hex(out, cursor.sequence, SEQUENCE_DIGITS);
}

weir_status weir_cursor_parse(weir_slice text, uint64_t broker, uint64_t *sequence,
                              weir_error *error)
{
    uint64_t named;
    if (text.length != BROKER_DIGITS + SEQUENCE_DIGITS ||
        !weir_read_hex(text, BROKER_DIGITS, &named) ||
        !weir_read_hex(weir_slice_after(text, BROKER_DIGITS), SEQUENCE_DIGITS, sequence)) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "`%.*s` is not a cursor; use the `cursor` of an event or of a reply",
                         WEIR_SHOW(text));
    }
    if (named == (uint32_t)broker) return WEIR_OK;
    return weir_fail(error, WEIR_GONE,
                     "this cursor is from another data folder; read from the start without it");
}

static void write_ndjson(const weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                         weir_slice stream, const weir_event *event)
{
    weir_put_text(out, "{\"cursor\":\"");
    weir_put_cursor(out, (weir_cursor){writer->broker, event->sequence});
    weir_put_char(out, '"');
    weir_put_json_text_field(out, "stream", stream);
    weir_put_json_text_field(out, "id", event->id);
    weir_put_text(out, ",\"time\":\"");
    weir_put_time(out, event->time);
    weir_put_char(out, '"');
    if (event->key.length) weir_put_json_text_field(out, "key", event->key);
    weir_put_json_text_field(out, "kind", weir_event_kind_name(event->kind));
    weir_put_json_text_field(out, "source", event->source);
    if (event->late) weir_put_text(out, ",\"late\":true");
    if (event->cause.length) weir_put_json_text_field(out, "cause", event->cause);
    weir_put_text(out, ",\"data\":");
    if (event->json.length) {
        weir_put_json_on_one_line(out, event->json);
    } else {
        weir_jsonld_write(out, scratch, &event->graph, event->root, writer->prefixes);
    }
    weir_put_text(out, "}\n");
}

static weir_graph as_named_graph(weir_arena *scratch, const weir_event *event)
{
    weir_buffer iri = {.arena = scratch};
    if (weir_iri_is_evident(event->id)) {
        weir_put(&iri, event->id);
    } else {
        weir_put_text(&iri, WEIR_OWN "event:");
        weir_put_percent_encoded(&iri, event->id);
    }
    const weir_term name = weir_term_iri(scratch, weir_buffer_slice(&iri));
    const weir_quad stamp =
        weir_triple(name, weir_vocabulary->generated_at_time,
                    weir_term_date_time(event->time, weir_time_precision(event->time)));
    weir_graph graph = {0};
    bool is_stamped = false;
    WEIR_EACH (triple, &event->graph) {
        const bool is_stamp = weir_quad_agrees(triple, &stamp, WEIR_S | WEIR_P);
        WEIR_ARENA_PUSH(scratch, &graph, *triple);
        graph.items[graph.count - 1].graph = is_stamp ? WEIR_NO_TERM : name;
        is_stamped |= is_stamp;
    }
    if (!is_stamped) WEIR_ARENA_PUSH(scratch, &graph, stamp);
    return graph;
}

void weir_event_write(const weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                      weir_slice stream, const weir_event *event)
{
    if (writer->format == WEIR_NDJSON) {
        write_ndjson(writer, out, scratch, stream, event);
        return;
    }
    const weir_graph graph =
        weir_format_has_graphs(writer->format) ? as_named_graph(scratch, event) : event->graph;
    weir_turtle_write(out, scratch, writer->format, &graph, writer->prefixes, true);
}
