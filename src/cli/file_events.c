#include "cli/file_events.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/admission.h"
#include "syntax/message.h"
#include "syntax/scanner.h"
#include "syntax/turtle_writer.h"

enum { PARTS_AT_ONCE = 1 << 20 };

static weir_reading start_reading(weir_file_reader *reader, weir_arena *arena,
                                  const weir_limits *limits, weir_error *error)
{
    reader->fresh_templates = (weir_templates){
        .arena = arena, .learned = &reader->templates, .fixed = &reader->spec->templates};
    return (weir_reading){.arena = arena,
                          .limits = limits,
                          .base = reader->base,
                          .error = error,
                          .contexts = reader->contexts,
                          .templates = &reader->fresh_templates,
                          .mapping = reader->spec->mapping};
}

/* Even a piece that is refused changes what its templates mean. Nothing of it may be in use. */
static void keep_templates(weir_file_reader *reader)
{
    WEIR_EACH (template, &reader->fresh_templates.all) {
        weir_templates_keep(&reader->templates, (*template)->id, (*template)->text,
                            &(weir_error){0});
    }
}

static void count_ignored(weir_file_reader *reader, const weir_reading *reading)
{
    if (reader->ignored_count == 0) weir_put(&reader->first_ignored, reading->first_ignored);
    reader->ignored_count += reading->ignored_count;
}

static void refuse(weir_file_reader *reader, weir_slice bytes, weir_error *error)
{
    if (!reader->refused(reader->context, bytes, error)) reader->is_stopped = true;
}

static void take(weir_file_reader *reader, weir_event *event, const char *fault)
{
    weir_error error;
    if (reader->is_stopped) return;
    if (fault) weir_error_set(&error, event->position, WEIR_BAD_INPUT, "%s", fault);
    if (!fault && reader->take(reader->context, event, &error) == WEIR_OK) return;
    weir_arena arena = {0};
    weir_buffer triples = {.arena = &arena};
    if (!event->bytes.length) {
        weir_turtle_write(&triples, &arena, WEIR_NTRIPLES, &event->graph, NULL, false);
    }
    refuse(reader, event->bytes.length ? event->bytes : weir_buffer_slice(&triples), &error);
    weir_arena_free(&arena);
}

static void take_relayed(void *reader, weir_event *event)
{
    take(reader, event, NULL);
}

/* Comes before any call back, and before any change to what events may point to. */
static void catch_up(const weir_file_reader *reader)
{
    if (reader->relay) weir_relay_drain(reader->relay);
}

static void take_cuts(weir_file_reader *reader, const weir_cuts *cuts)
{
    WEIR_EACH (cut, cuts) take(reader, &cut->event, cut->fault);
    weir_assembly_commit(reader->assembly);
}

static weir_status assemble(weir_file_reader *reader, weir_reading *reading,
                            const weir_framing *framing, const weir_parts *parts)
{
    weir_cuts cuts = {0};
    if (!reader->assembly) reader->assembly = weir_assembly_create(framing->boundary);
    const weir_status status = weir_assembly_add(reader->assembly, reading, parts, 0, &cuts);
    if (status != WEIR_OK) {
        weir_assembly_roll_back(reader->assembly);
        return status;
    }
    reader->part_count += parts->triples.count;
    take_cuts(reader, &cuts);
    if (weir_assembly_measure(reader->assembly).weight <= reader->limits->pending) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE,
                     "the parts that wait for the rest of their events are over `limits.pending`; "
                     "is this the right boundary?");
}

/* A piece of parts may be a whole file, which only memory bounds. Its events are bounded as ever.
 */
static weir_limits limits_for(const weir_file_reader *reader, const weir_framing *framing)
{
    weir_limits limits = *reader->limits;
    if (weir_boundary_cuts_triples(framing->boundary)) {
        limits.body = WEIR_DOCUMENT_LIMITS.body;
        limits.message_triples = WEIR_DOCUMENT_LIMITS.message_triples;
    }
    return limits;
}

static weir_status read_rows(weir_reading *reading, const weir_csv *csv, weir_slice piece,
                             uint32_t line, weir_events *events)
{
    weir_source source = {piece, {piece.data, {line, 1}}};
    WEIR_TRY(weir_reading_locate(reading, weir_reading_check_size(reading, piece.length),
                                 source.locator.position));
    WEIR_TRY(weir_check_utf8(piece, source.locator.position, reading->error));
    return weir_csv_read(reading, csv, &source, events);
}

/* As the broker does for a raw stream. */
static void keep_bytes(weir_arena *arena, weir_slice piece, bool is_read, weir_events *events)
{
    if (!is_read || events->count != 1) {
        *events = (weir_events){0};
        WEIR_ARENA_PUSH(arena, events, weir_event_unread(piece));
    }
    events->items[0].is_raw = true;
    events->items[0].raw = piece;
}

/* `csv` is NULL for other formats. */
static weir_status read_piece(weir_file_reader *reader, const weir_framing *framing,
                              const weir_csv *csv, const weir_limits *limits, weir_slice piece,
                              uint32_t line)
{
    weir_error error;
    weir_arena *arena = reader->relay ? weir_relay_arena(reader->relay) : &reader->arena;
    weir_reading reading = start_reading(reader, arena, limits, &error);
    if (reader->relay) piece = weir_arena_copy(arena, piece);
    weir_message message = {0};
    reading.shapes = &reader->shapes;
    piece.length -= piece.length && piece.data[piece.length - 1] == '\n' &&
                    (csv || framing->boundary.kind == WEIR_BOUNDARY_LINE);
    weir_status status = csv ? read_rows(&reading, csv, piece, line, &message.events)
                             : weir_message_read(&reading, framing, piece, line, &message);
    if (status == WEIR_OK && message.parts.triples.count) {
        status = assemble(reader, &reading, framing, &message.parts);
    }
    if (reader->spec->is_raw && !csv && !message.parts.triples.count && piece.length) {
        keep_bytes(arena, piece, status == WEIR_OK, &message.events);
        status = WEIR_OK;
    }
    if (status == WEIR_OK) count_ignored(reader, &reading);
    if (status == WEIR_OK && reader->relay && !reader->fresh_templates.all.count &&
        !weir_shapes_are_full(&reader->shapes)) {
        weir_relay_add(reader->relay, message.events);
        return WEIR_OK;
    }
    catch_up(reader);
    if (status == WEIR_OK) {
        WEIR_EACH (event, &message.events) take(reader, event, NULL);
    } else {
        refuse(reader, piece, &error);
    }
    keep_templates(reader);
    weir_arena_reset(arena);
    weir_shapes_trim(&reader->shapes);
    return status;
}

static weir_status read_pieces(weir_file_reader *reader, weir_input *input,
                               const weir_framing *framing, const weir_csv *csv, weir_buffer *batch,
                               weir_error *error)
{
    const weir_limits limits = limits_for(reader, framing);
    const bool has_parts = weir_boundary_cuts_triples(framing->boundary);
    while (!reader->is_stopped && !input->has_ended) {
        weir_slice piece;
        if (reader->pausing && weir_input_may_block(input)) {
            catch_up(reader);
            if (!reader->pausing(reader->context)) break;
        }
        batch->length = 0;
        WEIR_TRY(has_parts ? weir_input_batch(
                                 input, framing,
                                 (weir_batching){UINT64_MAX, PARTS_AT_ONCE, limits.body, false},
                                 batch, error)
                           : weir_input_next(input, framing, limits.body, &piece, error));
        if (has_parts) piece = weir_buffer_slice(batch);
        if (piece.length == 0 ||
            read_piece(reader, framing, csv, &limits, piece, input->line) == WEIR_OK ||
            !has_parts) {
            continue;
        }
        return weir_fail_at(
            error, ((weir_position){input->line, 1}), WEIR_BAD_INPUT,
            "so nothing from here on was taken, since it could be cut in the wrong places");
    }
    return WEIR_OK;
}

weir_status weir_file_survey(weir_arena *arena, weir_input *input, const weir_framing *framing,
                             weir_csv *csv, weir_error *error)
{
    weir_source sample = weir_input_sample(input);
    const weir_slice start = sample.rest;
    const weir_position origin = sample.locator.position;
    const weir_status status = weir_csv_survey(arena, framing, &sample, csv, error);
    /* Each row is checked in its turn. A fault in the encoding explains any other. */
    WEIR_TRY(weir_check_utf8(
        (weir_slice){start.data, start.length - (status == WEIR_OK ? sample.rest.length : 0)},
        origin, error));
    if (status == WEIR_OK) weir_input_skip(input, &sample);
    return status;
}

void weir_file_read(weir_file_reader *reader, weir_input *input, const weir_framing *framing)
{
    weir_arena arena = {0};
    weir_buffer batch = {0};
    weir_error error;
    weir_csv csv = {0};
    const uint64_t count_before = reader->part_count;
    const bool has_rows =
        framing->format == WEIR_CSV && !weir_boundary_cuts_triples(framing->boundary);
    weir_status status =
        has_rows ? weir_file_survey(&arena, input, framing, &csv, &error) : WEIR_OK;
    /* Events that are cut from parts do not outlast the next piece. */
    if (reader->may_use_thread && !weir_boundary_cuts_triples(framing->boundary)) {
        reader->relay = weir_relay_start(take_relayed, reader);
    }
    if (status == WEIR_OK) {
        status = read_pieces(reader, input, has_rows ? &csv.framing : framing,
                             has_rows ? &csv : NULL, &batch, &error);
    }
    if (reader->relay) weir_relay_stop(reader->relay);
    reader->relay = NULL;
    if (status != WEIR_OK) {
        refuse(reader, (weir_slice){0}, &error);
        weir_file_reader_end(reader, reader->part_count == count_before);
    }
    weir_reading titles = {.arena = &arena};
    weir_csv_ignore_titles(&titles, &csv);
    count_ignored(reader, &titles);
    weir_buffer_free(&batch);
    weir_arena_free(&arena);
}

void weir_file_reader_end(weir_file_reader *reader, bool is_whole)
{
    if (!reader->assembly) return;
    weir_error error;
    weir_reading reading = {.arena = &reader->arena, .limits = reader->limits, .error = &error};
    weir_cuts cuts = {0};
    weir_assembly_expire(reader->assembly, &reading, 1, 1, &cuts);
    WEIR_EACH (cut, &cuts) {
        if (!is_whole) cut->fault = "this event was still open, and may be incomplete";
    }
    take_cuts(reader, &cuts);
    weir_assembly_destroy(reader->assembly);
    reader->assembly = NULL;
}

void weir_file_reader_note(const weir_file_reader *reader, const char *file)
{
    if (reader->ignored_count == 0) return;
    fprintf(stderr,
            "note: %s%stitles, or values with no meaning in their context or template, such as "
            "`%.*s`, passed over: %" PRIu64 "\n",
            file ? file : "", file ? ": " : "",
            WEIR_SHOW(weir_buffer_slice(&reader->first_ignored)), reader->ignored_count);
}

void weir_file_reader_free(weir_file_reader *reader)
{
    weir_assembly_destroy(reader->assembly);
    weir_arena_free(&reader->arena);
    weir_shapes_free(&reader->shapes);
    weir_templates_free(&reader->templates);
    weir_buffer_free(&reader->first_ignored);
}

bool weir_file_has_records(weir_input *input, const weir_framing *framing)
{
    if (framing->format != WEIR_ANY_JSON) return framing->format >= WEIR_JSON;
    return weir_message_format(framing, weir_input_peek(input, framing)) == WEIR_JSON;
}

weir_status weir_file_read_document(weir_file_reader *reader, weir_arena *arena, weir_input *input,
                                    const weir_framing *framing, weir_slice scope,
                                    weir_prefixes *prefixes, weir_graph *graph, weir_error *error)
{
    const weir_limits limits = WEIR_DOCUMENT_LIMITS;
    weir_reading reading = start_reading(reader, arena, &limits, error);
    weir_framing settled = *framing;
    if (settled.format == WEIR_ANY_JSON) settled.format = WEIR_JSONLD;
    weir_prefixes declared = {.arena = arena};
    weir_graph own = {0};
    weir_slice text;
    WEIR_TRY(weir_input_next(input, NULL, limits.body, &text, error));
    WEIR_TRY(weir_document_read(&reading, &settled, text, &declared, &own));
    WEIR_EACH (prefix, &declared.all) {
        weir_prefixes_set(prefixes, weir_arena_copy(arena, (*prefix)->name),
                          weir_arena_copy(arena, (*prefix)->iri));
    }
    /* A template that a later file replaces takes its terms with it. */
    for (size_t i = 0; framing->format == WEIR_EN && i < 3 * own.count; i++) {
        own.items[i / 3].at[i % 3] = weir_term_copy(arena, own.items[i / 3].at[i % 3]);
    }
    keep_templates(reader);
    count_ignored(reader, &reading);
    if (scope.length) weir_graph_scope_blanks(arena, &own, scope, WEIR_NO_TERM, WEIR_NO_TERM);
    WEIR_EACH (quad, &own) WEIR_ARENA_PUSH(arena, graph, *quad);
    return WEIR_OK;
}
