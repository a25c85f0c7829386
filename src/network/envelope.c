#include "network/envelope.h"

#include <inttypes.h>

#include "base/text.h"
#include "engine/arrivals.h"
#include "network/node.h"
#include "rdf/encoding.h"
#include "syntax/json.h"

/* Its own definitions are marked as this broker's. The other cannot see what those name as their
 * inverses, so it is told that the event has passed them too. Links mean nothing there: its
 * `localhost` is not ours. */
static weir_slice via_abroad(weir_arena *arena, const weir_engine *engine, weir_slice via)
{
    weir_buffer all = {.arena = arena};
    while (via.length) {
        const weir_slice name = weir_slice_split(&via, ' ');
        if (name.length == 0 || name.data[0] == '@') continue;
        const weir_stream *passed = weir_catalog_find(&engine->catalog, name);
        const weir_output_spec *output = passed ? passed->definition->output : NULL;
        if (name.data[0] != WEIR_ELSEWHERE) weir_put_elsewhere(&all, engine->broker);
        weir_put_format(&all, "%.*s ", (int)name.length, name.data);
        for (size_t i = 0; output && i < output->inverses.count; i++) {
            weir_put_elsewhere(&all, 0);
            weir_put_format(&all, "%s ", output->inverses.items[i].data);
        }
    }
    return weir_buffer_slice(&all);
}

void weir_envelope_put(weir_buffer *out, weir_arena *arena, const weir_engine *engine,
                       weir_stream_id stream, const weir_event *event)
{
    weir_event sent = *event;
    sent.account = (weir_slice){0};
    sent.via = via_abroad(arena, engine, event->via);
    if (stream != event->home) sent.origin.gap = 0; /* It says nothing of other streams. */
    if (event->origin.broker == engine->broker) {
        weir_quad root = {.subject = sent.root};
        const weir_slice scope = weir_arena_format(arena, "o%016" PRIx64 "_", engine->broker);
        sent.graph = weir_graph_copy(arena, &event->graph);
        sent.cleared = weir_graph_copy(arena, &event->cleared);
        weir_graph *const graphs[] = {&sent.graph, &sent.cleared, &(weir_graph){&root, 1, 1}};
        for (size_t i = 0; i < WEIR_COUNT(graphs); i++) {
            weir_graph_scope_blanks(arena, graphs[i], scope, WEIR_NO_TERM, WEIR_NO_TERM);
        }
        sent.root = root.subject;
    }
    if (!sent.read.broker) {
        sent.read.broker =
            engine->name
                ? engine->name
                : weir_term_iri(arena, weir_broker_name(arena, (weir_slice){0}, engine->broker));
    }
    weir_buffer bytes = {.arena = arena};
    weir_encode_event(&bytes, &sent);
    weir_encode_bytes(out, event->notes);
    weir_encode_bytes(out, weir_buffer_slice(&bytes));
}

/* ---- Checks */

static bool is_text(weir_slice text)
{
    return weir_utf8_valid_length(text) == text.length;
}

bool weir_iri_is_sound(weir_slice iri)
{
    for (size_t i = 0; i < iri.length; i++) {
        if ((uint8_t)iri.data[i] <= ' ' || weir_is_one_of(iri.data[i], "<>\"{}|^`\\")) return false;
    }
    return iri.length && is_text(iri);
}

static bool is_word(weir_slice text, const char *marks)
{
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.data[i];
        if ((uint8_t)c < 0x80 && !weir_is_alphanumeric(c) && !weir_is_one_of(c, marks)) {
            return false;
        }
    }
    return text.length && is_text(text);
}

/* It may be absent. */
static bool is_sound(weir_term term)
{
    if (!term || weir_term_is_inline(term)) return true;
    const weir_slice text = weir_node_text(term);
    switch (weir_term_kind_of(term)) {
    case WEIR_IRI: return weir_iri_is_sound(text);
    case WEIR_BLANK: return is_word(text, "_-.");
    case WEIR_LANGUAGE: return is_text(text) && is_word(weir_term_language_tag(term), "-");
    case WEIR_TYPED: return is_text(text) && weir_iri_is_sound(weir_term_datatype(term));
    default: return is_text(text);
    }
}

static bool is_sound_graph(const weir_graph *graph, bool has_objects)
{
    WEIR_EACH (quad, graph) {
        if (weir_term_is_literal(quad->subject) || !weir_term_is(quad->predicate, WEIR_IRI) ||
            (quad->object != WEIR_NO_TERM) != has_objects || quad->graph ||
            !is_sound(quad->subject) || !is_sound(quad->predicate) || !is_sound(quad->object)) {
            return false;
        }
    }
    return true;
}

static bool are_sound_names(const weir_terms *terms)
{
    WEIR_EACH (term, terms) {
        if (weir_term_is(*term, WEIR_BLANK) || !is_sound(*term)) return false;
    }
    return true;
}

/* It may be empty. Only an event's own JSON may be on several lines. */
static bool is_object(weir_arena *arena, weir_slice json, bool may_break)
{
    weir_reading reading = {
        .arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &(weir_error){0}};
    weir_tree *tree;
    return json.length == 0 ||
           (weir_json_parse(&reading, json, &tree) == WEIR_OK && tree->kind == WEIR_TREE_MAP &&
            (may_break ||
             (!memchr(json.data, '\n', json.length) && !memchr(json.data, '\r', json.length))));
}

static bool is_sound_note(weir_arena *arena, weir_slice note)
{
    weir_buffer object = {.arena = arena};
    weir_put_text(&object, "{\"\":0");
    weir_put(&object, note);
    weir_put_char(&object, '}');
    if (!is_object(arena, weir_buffer_slice(&object), false) ||
        (note.length && note.data[0] != ',')) {
        return false;
    }
    for (weir_decoder in = {.rest = weir_verdicts_of_note(arena, note)}; in.rest.length;) {
        weir_decode_bytes(&in);
        weir_decode_word(&in);
        weir_term_context context = {0};
        for (weir_decoder terms = {.rest = weir_decode_bytes(&in)}; terms.rest.length;) {
            if (!is_sound(weir_decode_term(&terms, arena, &context, WEIR_OBJECT)) || terms.failed) {
                return false;
            }
        }
        if (in.failed) return false;
    }
    return true;
}

static bool has_sound_texts(const weir_event *event)
{
    const weir_notice *notice = event->notices.count ? event->notices.items : &(weir_notice){0};
    const weir_slice texts[] = {event->id,    event->source, event->key,
                                event->cause, event->via,    notice->watcher,
                                notice->area, notice->zone,  event->location.frame};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        if (!is_text(texts[i])) return false;
    }
    return event->id.length && event->notices.count <= 1 && !event->account.length;
}

static bool is_sound_event(weir_arena *arena, const weir_event *event)
{
    const weir_location *location = &event->location;
    return has_sound_texts(event) && event->origin.broker &&
           event->origin.gap < event->origin.sequence &&
           (!event->twin || (weir_term_is(event->twin, WEIR_IRI) && event->key.length)) &&
           is_sound(event->twin) && !weir_term_is_literal(event->root) && is_sound(event->root) &&
           (event->root || !event->graph.count) && is_sound_graph(&event->graph, true) &&
           is_sound_graph(&event->cleared, false) && is_object(arena, event->json, true) &&
           is_object(arena, event->attributes, false) &&
           weir_term_is(event->read.broker, WEIR_IRI) && is_sound(event->read.broker) &&
           are_sound_names(&event->read.readers) && are_sound_names(&event->read.tags) &&
           (!weir_location_is_known(location) ||
            !weir_point_fault(location->at, location->surface));
}

weir_status weir_envelope_open(weir_arena *arena, weir_slice note, weir_slice bytes,
                               weir_event *event, weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    *event = weir_decode_event(&in, arena);
    event->notes = note;
    if (!in.failed && !in.rest.length && is_sound_event(arena, event) &&
        is_sound_note(arena, note)) {
        return WEIR_OK;
    }
    return weir_fail(error, WEIR_BAD_INPUT, "another broker has sent what is no sound event");
}
