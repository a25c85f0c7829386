#include "syntax/reading.h"

#include <inttypes.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"

weir_status weir_reading_check_size(weir_reading *reading, uint64_t byte_count)
{
    if (byte_count <= reading->limits->body) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE,
                     "the message is over %" PRIu64 " bytes; split it, or raise `limits.body`",
                     reading->limits->body);
}

weir_status weir_reading_check_event(weir_reading *reading, size_t triple_count)
{
    if (triple_count <= reading->limits->triples) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE,
                     "the event has over %" PRIu64 " triples; split it (with the boundary `line`, "
                     "each line is an event), or raise `limits.triples`",
                     reading->limits->triples);
}

weir_status weir_reading_check_depth(weir_reading *reading, size_t depth)
{
    if (depth <= reading->limits->nesting) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE,
                     "nesting is over %" PRIu64
                     " levels deep; flatten it, or raise `limits.nesting`",
                     reading->limits->nesting);
}

/* Bytes mislead: a long prefix or subject is written once and then stands in many triples. */
weir_status weir_reading_weigh(weir_reading *reading, size_t byte_count)
{
    reading->weight += byte_count;
    if (reading->weight / WEIR_EXPANSION_MAX <= reading->limits->body) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE,
                     "with every triple written in full, the message is over %d times "
                     "`limits.body`; split it, or raise that limit",
                     WEIR_EXPANSION_MAX);
}

weir_status weir_reading_add_quad(weir_reading *reading, weir_graph *graph, weir_quad quad)
{
    if (++reading->triple_count > reading->limits->message_triples) {
        return weir_fail(reading->error, WEIR_TOO_LARGE,
                         "the message has over %" PRIu64
                         " triples; split it, or raise `limits.message_triples`",
                         reading->limits->message_triples);
    }
    WEIR_ARENA_PUSH(reading->arena, graph, quad);
    return weir_reading_weigh(reading, weir_quad_weight(&quad));
}

bool weir_reading_take_room(weir_reading *reading, size_t triple_count, size_t weight)
{
    const weir_limits *limits = reading->limits;
    if (triple_count > limits->triples ||
        reading->triple_count + triple_count > limits->message_triples ||
        (reading->weight + weight) / WEIR_EXPANSION_MAX > limits->body) {
        return false;
    }
    reading->triple_count += triple_count;
    reading->weight += weight;
    return true;
}

weir_status weir_reading_add_event(weir_reading *reading, weir_events *events,
                                   const weir_event *event)
{
    if (events->count >= reading->limits->events) {
        return weir_fail(reading->error, WEIR_TOO_LARGE,
                         "the message has over %" PRIu64
                         " events; split it, or raise `limits.events`",
                         reading->limits->events);
    }
    WEIR_ARENA_PUSH(reading->arena, events, *event);
    return WEIR_OK;
}

weir_status weir_reading_emit(weir_reading *reading, weir_graph *graph, weir_quad quad,
                              weir_position position)
{
    WEIR_TRY(weir_reading_locate(reading, weir_reading_add_quad(reading, graph, quad), position));
    if (reading->positions) WEIR_ARENA_PUSH(reading->arena, reading->positions, position);
    return WEIR_OK;
}

weir_status weir_reading_locate(weir_reading *reading, weir_status status, weir_position position)
{
    if (status != WEIR_OK && !reading->error->position.line) reading->error->position = position;
    return status;
}

void weir_reading_ignore(weir_reading *reading, weir_slice name)
{
    if (reading->ignored_count++ == 0) {
        reading->first_ignored = weir_arena_copy(
            reading->arena, (weir_slice){name.data, (size_t)weir_slice_shown_length(name)});
    }
}

weir_slice weir_resolve(weir_arena *arena, weir_slice base, weir_slice reference)
{
    if (weir_iri_scheme_length(reference)) return reference;
    if (base.length) return weir_iri_resolve(arena, base, reference);
    weir_buffer iri = {.arena = arena};
    weir_put_text(&iri, WEIR_DATA);
    weir_put(&iri, reference);
    return weir_buffer_slice(&iri);
}

/* Fresh labels are 'n' and digits. A document's label that starts with 'n' gets a second one. One
 * that some syntax could not write back becomes "nx" and its bytes in hexadecimal. */
weir_term weir_reading_fresh_blank(weir_reading *reading, uint64_t number)
{
    char label[24] = "n";
    return weir_term_blank(reading->arena,
                           weir_slice_between(label, weir_write_digits(label + 1, number, 1)));
}

bool weir_blank_is_fresh(weir_term term)
{
    if (!weir_term_is(term, WEIR_BLANK)) return false;
    const weir_slice label = weir_node_text(term);
    return label.length > 1 && label.data[0] == 'n' && weir_is_digit(label.data[1]);
}

static bool is_plain_label(weir_slice label)
{
    for (size_t i = 0; i < label.length; i++) {
        const char c = label.data[i];
        const bool is_inner = c == '-' || (c == '.' && i + 1 < label.length);
        if (!weir_is_alphanumeric(c) && c != '_' && !(is_inner && i > 0)) return false;
    }
    return label.length > 0;
}

weir_term weir_reading_labelled_blank(weir_reading *reading, weir_slice label)
{
    if (!is_plain_label(label)) {
        weir_buffer digits = {.arena = reading->arena};
        for (size_t i = 0; i < label.length; i++) weir_put_hex(&digits, (uint8_t)label.data[i], 2);
        return weir_term_joined(reading->arena, WEIR_BLANK, WEIR_SLICE("nx"),
                                weir_buffer_slice(&digits));
    }
    return weir_term_joined(reading->arena, WEIR_BLANK, (weir_slice){"n", label.data[0] == 'n'},
                            label);
}
