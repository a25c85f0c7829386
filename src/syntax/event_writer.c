#include "syntax/event_writer.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"
#include "syntax/jsonld_writer.h"
#include "syntax/markers.h"
#include "syntax/rdfxml.h"
#include "syntax/turtle_writer.h"

weir_status weir_document_write(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                                const weir_graph *graph, weir_error *error)
{
    switch (writer->format) {
    case WEIR_RDFXML:
        return weir_rdfxml_write(out, scratch, graph, writer->prefixes, WEIR_RDFXML_DOCUMENT,
                                 error);
    case WEIR_EN: weir_en_write_document(&writer->en, out, scratch, graph); break;
    case WEIR_JSONLD:
        weir_jsonld_write(out, scratch, graph, weir_graph_root(scratch, graph), writer->prefixes,
                          false);
        weir_put_char(out, '\n');
        break;
    default: weir_turtle_write(out, scratch, writer->format, graph, writer->prefixes, false);
    }
    return WEIR_OK;
}

weir_status weir_event_writer_check(const weir_event_writer *writer, weir_error *error)
{
    const weir_boundary_kind kind = writer->boundary.kind;
    const weir_format format = writer->format;
    if (format == WEIR_NDJSON && kind && kind != WEIR_BOUNDARY_LINE) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "in ndjson each event is a line; for other boundaries, write RDF");
    }
    if (kind != WEIR_BOUNDARY_MESSAGE || weir_format_has_graphs(format) || format == WEIR_EN) {
        return WEIR_OK;
    }
    return weir_fail(
        error, WEIR_BAD_INPUT,
        "%s cannot keep events apart under the boundary `message`; use trig, nquads, jsonld "
        "or en, or another boundary",
        weir_format_name(format));
}

void weir_put_notice(weir_buffer *out, const weir_notice *notice)
{
    weir_put_json_text_field(out, "change", weir_slice_of(weir_transition_name(notice->change)));
    if (notice->watcher.length) weir_put_json_text_field(out, "watcher", notice->watcher);
    if (notice->distance != WEIR_NO_DISTANCE) {
        weir_put_text(out, ",\"distance\":");
        weir_put_distance(out, notice->distance);
    }
    if (notice->zone.length) weir_put_json_text_field(out, "zone", notice->zone);
    if (notice->area.length) weir_put_json_text_field(out, "area", notice->area);
}

void weir_put_event_data(weir_buffer *out, weir_arena *scratch, const weir_event *event,
                         const weir_prefixes *prefixes)
{
    if (event->json.length) {
        weir_put_json_on_one_line(out, event->json);
    } else if (event->is_raw && event->graph.count == 0) {
        weir_put_text(out, "null");
    } else {
        weir_jsonld_write(out, scratch, &event->graph, event->root, prefixes, true);
    }
}

static void put_raw(weir_buffer *out, weir_slice bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (weir_utf8_valid_length(bytes) == bytes.length) {
        weir_put_json_text_field(out, "raw", bytes);
        return;
    }
    weir_put_text(out, ",\"raw_base64\":\"");
    for (size_t at = 0; at < bytes.length; at += 3) {
        const size_t count = bytes.length - at < 3 ? bytes.length - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) {
            group |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            weir_put_char(out, (char)(i <= count ? digits[group >> (18 - 6 * i) & 63] : '='));
        }
    }
    weir_put_char(out, '"');
}

static void write_ndjson(const weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                         weir_slice stream, const weir_event *event)
{
    weir_put_char(out, '{');
    if (!writer->cursor) {
        weir_put_text(out, "\"cursor\":\"");
        weir_put_cursor(out, (weir_cursor){writer->broker, event->sequence});
        weir_put_char(out, '"');
    } else if (writer->cursor->length) {
        weir_put_json_text_field(out, "cursor", weir_buffer_slice(writer->cursor));
    }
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
    if (event->attributes.length) {
        weir_put_text(out, ",\"attributes\":");
        weir_put(out, event->attributes);
    }
    if (event->notices.count) weir_put_notice(out, event->notices.items);
    weir_put(out, event->notes);
    if (event->is_raw && !weir_slice_equal(event->raw, event->json)) put_raw(out, event->raw);
    weir_put_text(out, ",\"data\":");
    weir_put_event_data(out, scratch, event, writer->prefixes);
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

/* Whether the events go within a JSON array or an XML element. */
static bool is_enclosed(const weir_event_writer *writer)
{
    return (writer->format == WEIR_JSONLD || writer->format == WEIR_RDFXML) &&
           (writer->boundary.kind ? writer->boundary.kind == WEIR_BOUNDARY_MESSAGE
                                  : writer->is_one_document);
}

static const char *opening_of(const weir_event_writer *writer)
{
    return writer->format == WEIR_JSONLD ? "[\n" : WEIR_RDFXML_OPENING ">\n";
}

static weir_status write_graph(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                               const weir_graph *graph, weir_term root, weir_error *error)
{
    const size_t start = out->length;
    if (graph->count == 0) return WEIR_OK;
    switch (writer->format) {
    case WEIR_RDFXML:
        return weir_rdfxml_write(out, scratch, graph, writer->prefixes,
                                 is_enclosed(writer) ? WEIR_RDFXML_FRAGMENT : WEIR_RDFXML_LINE,
                                 error);
    case WEIR_EN:
        weir_en_write(&writer->en, out, scratch, graph,
                      !weir_boundary_cuts_triples(writer->boundary));
        return WEIR_OK;
    case WEIR_JSONLD:
        weir_jsonld_write(out, scratch, graph, root, writer->prefixes, true);
        weir_put_char(out, '\n');
        return WEIR_OK;
    default: weir_turtle_write(out, scratch, writer->format, graph, writer->prefixes, true);
    }
    for (size_t i = start; writer->boundary.kind == WEIR_BOUNDARY_LINE && i + 1 < out->length;
         i++) {
        if (out->data[i] == '\n') out->data[i] = ' ';
    }
    return WEIR_OK;
}

/* A marker is a document of its own, since a writer may reorder the triples within one. */
static weir_status write_marked(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                                const weir_event *event, weir_error *error)
{
    weir_graph pieces[WEIR_MARKED_PIECE_COUNT];
    WEIR_TRY(weir_mark(scratch, writer->boundary, event, &writer->last_subject, pieces, error));
    weir_quad_set body = {0};
    for (size_t i = 0; i < writer->leading_count; i++) {
        weir_quad_set_add(scratch, &body, event->graph.items[i]);
    }
    const weir_graph leading = body.quads;
    if (leading.count) {
        WEIR_EACH (quad, &pieces[1]) weir_quad_set_add(scratch, &body, *quad);
        pieces[1] =
            (weir_graph){body.quads.items + leading.count, body.quads.count - leading.count, 0};
    }
    for (size_t i = 0; i < WEIR_MARKED_PIECE_COUNT; i++) {
        if (i == 1) WEIR_TRY(write_graph(writer, out, scratch, &leading, event->root, error));
        WEIR_TRY(write_graph(writer, out, scratch, &pieces[i], event->root, error));
    }
    return WEIR_OK;
}

static weir_status write_whole(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                               const weir_event *event, weir_error *error)
{
    const bool is_named = writer->format == WEIR_JSONLD ? is_enclosed(writer)
                                                        : weir_format_has_graphs(writer->format);
    const weir_graph graph = is_named ? as_named_graph(scratch, event) : event->graph;
    if (is_enclosed(writer) && !writer->has_begun) weir_put_text(out, opening_of(writer));
    if (is_enclosed(writer) && writer->has_begun && writer->format == WEIR_JSONLD) {
        weir_put_char(out, ',');
    }
    return write_graph(writer, out, scratch, &graph, event->root, error);
}

weir_status weir_event_write(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                             weir_slice stream, const weir_event *event, weir_error *error)
{
    if (writer->format == WEIR_NDJSON) {
        write_ndjson(writer, out, scratch, stream, event);
        return WEIR_OK;
    }
    const size_t start = out->length;
    const weir_status status = (weir_boundary_cuts_triples(writer->boundary)
                                    ? write_marked
                                    : write_whole)(writer, out, scratch, event, error);
    writer->has_begun |= status == WEIR_OK;
    if (status == WEIR_OK) return status;
    out->length = start;
    weir_error_prefix(error, "the event `%.*s`", WEIR_SHOW(event->id));
    return status;
}

void weir_event_writer_finish(weir_event_writer *writer, weir_buffer *out)
{
    if (!is_enclosed(writer)) return;
    if (!writer->has_begun) weir_put_text(out, opening_of(writer));
    weir_put_text(out, writer->format == WEIR_JSONLD ? "]\n" : WEIR_RDFXML_CLOSING);
}

void weir_event_writer_free(weir_event_writer *writer)
{
    weir_en_writer_free(&writer->en);
}
