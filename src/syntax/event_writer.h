/* Writes events as their readers get them, and whole documents, in any format. */
#pragma once

#include "rdf/event.h"
#include "syntax/boundary.h"
#include "syntax/cursor.h"
#include "syntax/en.h"
#include "syntax/format.h"

/* One output. It starts zeroed but for the fields above the line. */
typedef struct {
    weir_format format;
    weir_boundary boundary; /* May be unknown, for what is usual in the format. */
    bool is_one_document;   /* Without a boundary, JSON-LD and RDF/XML are otherwise one a line. */
    const weir_prefixes *prefixes;
    uint64_t broker;
    const weir_buffer
        *cursor;          /* Unless it is NULL, each event's; and if it is empty they have none. */
    size_t leading_count; /* Unless it is 0, the event at hand has that many triples to go first. */
    /* ---- */
    bool has_begun;
    weir_digest last_subject;
    weir_en_writer en;
} weir_event_writer;

/* Fails if the format cannot have the boundary. */
weir_status weir_event_writer_check(const weir_event_writer *writer, weir_error *error);

/* Appends the event as it appears on `stream`. In TriG, N-Quads and one document of JSON-LD it is a
 * graph that is named after its id and has a prov:generatedAtTime. Fails with WEIR_UNSUPPORTED,
 * having written nothing, for an event that would not be read back the same. */
weir_status weir_event_write(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                             weir_slice stream, const weir_event *event, weir_error *error);

/* What is `data` in ndjson. */
void weir_put_event_data(weir_buffer *out, weir_arena *scratch, const weir_event *event,
                         const weir_prefixes *prefixes);

/* As members of a JSON object. */
void weir_put_notice(weir_buffer *out, const weir_notice *notice);

/* Appends whatever must follow the last event. */
void weir_event_writer_finish(weir_event_writer *writer, weir_buffer *out);
void weir_event_writer_free(weir_event_writer *writer);

/* Appends a graph as a document by itself, in an RDF format that can hold its graph names. */
weir_status weir_document_write(weir_event_writer *writer, weir_buffer *out, weir_arena *scratch,
                                const weir_graph *graph, weir_error *error);
