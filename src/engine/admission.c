#include "engine/admission.h"

#include <inttypes.h>

#include "base/text.h"
#include "rdf/encoding.h"
#include "rdf/iri.h"
#include "rdf/value.h"

static weir_slice name_in(weir_arena *arena, weir_term term)
{
    return term && !weir_term_is(term, WEIR_BLANK) ? weir_term_text_in(arena, term)
                                                   : (weir_slice){0};
}

static weir_term twin_named(weir_arena *arena, weir_twin_template twin, weir_slice key)
{
    if (weir_iri_is_evident(key)) return weir_term_iri(arena, key);
    weir_buffer rest = {.arena = arena};
    weir_put_percent_encoded(&rest, key);
    weir_put(&rest, twin.after);
    return weir_term_joined(arena, WEIR_IRI, twin.before, weir_buffer_slice(&rest));
}

void weir_set_key(weir_arena *arena, weir_twin_template twin, weir_term key, weir_event *event)
{
    const weir_slice text = name_in(arena, key);
    if (text.length == 0) return;
    event->key = text;
    event->twin = weir_term_is(key, WEIR_IRI) ? key : twin_named(arena, twin, text);
}

/* Where a value is spelled in the event, or else where the event starts. */
static weir_position position_of(const weir_event *event, weir_slice value)
{
    const size_t offset = weir_slice_find(event->bytes, value);
    return weir_position_after(event->position,
                               (weir_slice){event->bytes.data, offset == SIZE_MAX ? 0 : offset});
}

static weir_status set_time(weir_arena *arena, weir_term term, const weir_delivery *delivery,
                            weir_event *event, weir_error *error)
{
    event->time = delivery->arrival;
    if (!term) return WEIR_OK;
    const bool is_time = weir_value_time(term, &event->time);
    if (is_time && event->time <= delivery->latest) return WEIR_OK;
    const weir_slice text =
        weir_term_is(term, WEIR_BLANK) ? WEIR_SLICE("{...}") : name_in(arena, term);
    return weir_fail_at(error, position_of(event, text), WEIR_BAD_INPUT, "the time `%.*s` %s",
                        WEIR_SHOW(text),
                        is_time ? "is more than an hour ahead of the broker's clock; check the "
                                  "device's clock and time zone"
                                : "cannot be read; use ISO 8601, as in 2026-03-01T10:00:00Z, or "
                                  "seconds, milliseconds or microseconds since 1970");
}

static weir_slice numbered(weir_arena *arena, weir_slice key, size_t index)
{
    weir_buffer id = {.arena = arena};
    weir_put(&id, key);
    weir_put_char(&id, '#');
    weir_put_count(&id, index + 1);
    return weir_buffer_slice(&id);
}

/* The same for the same triples in any order, but for the order within a JSON array and among
 * blank nodes. Where it errs, it refuses a repeat; it never takes other content for one. */
static uint64_t digest_content(weir_arena *arena, const weir_event *event)
{
    uint64_t sum = weir_checksum(event->key, event->kind);
    weir_buffer bytes = {.arena = arena};
    const weir_graph *const graphs[] = {&event->graph, &event->cleared};
    for (size_t i = 0; i < WEIR_COUNT(graphs); i++) {
        uint64_t rank = 0;
        WEIR_EACH (quad, graphs[i]) {
            const bool continues = event->json.length && quad > graphs[i]->items &&
                                   weir_quad_agrees(quad, quad - 1, WEIR_S | WEIR_P);
            rank = continues ? rank + 1 : 0;
            bytes.length = 0;
            for (size_t place = 0; place < 3; place++) {
                weir_put_term_identity(&bytes, quad->at[place]);
            }
            sum += weir_checksum(weir_buffer_slice(&bytes), rank);
        }
    }
    return sum;
}

/* Sets the id, if the `id` path did not, and what a repeat is known by. */
static void identify(weir_arena *arena, weir_dedupe_mode mode, weir_slice key, size_t index,
                     size_t count, weir_event *event)
{
    weir_slice known_as = mode == WEIR_DEDUPE_ID ? event->id : (weir_slice){0};
    if (key.length && !known_as.length) {
        /* An Idempotency-Key is a promise to the publisher, which even `dedupe: none` keeps. */
        known_as = numbered(arena, key, index);
        if (!event->id.length) event->id = count == 1 ? key : known_as;
    } else if (!event->id.length && event->generated_at) {
        event->id = name_in(arena, event->graph_name);
        if (mode == WEIR_DEDUPE_ID) known_as = event->id;
    }
    if (mode == WEIR_DEDUPE_CONTENT && event->kind == WEIR_UPDATE) {
        event->is_remembered = true;
        event->identity =
            weir_digest_of(event->graph_name ? weir_node_text(event->graph_name) : event->bytes);
        if (event->graph_name) event->identity.high ^= digest_content(arena, event);
    } else if (known_as.length) {
        event->is_remembered = true;
        event->identity = weir_digest_of(known_as);
        event->content = digest_content(arena, event);
    }
}

weir_status weir_admit(weir_arena *arena, const weir_stream_spec *spec,
                       const weir_delivery *delivery, size_t index, size_t count, weir_event *event,
                       weir_error *error)
{
    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    weir_budget budget = {(int64_t)delivery->work};
    const weir_term key = weir_path_value(spec->key, &focus, &budget);
    const weir_term time = weir_path_value(spec->time, &focus, &budget);
    const weir_term id = weir_path_value(spec->id, &focus, &budget);
    if (weir_budget_overrun(&budget)) {
        return weir_fail_at(error, event->position, WEIR_TOO_LARGE,
                            "following the stream's paths takes over %" PRIu64
                            " steps; raise `limits.work`",
                            delivery->work);
    }
    /* A delete comes with its key. */
    weir_set_key(arena, spec->twin, event->key.length ? weir_term_string(arena, event->key) : key,
                 event);
    event->lacks_key = spec->key && !event->twin;
    event->lacks_time = spec->time && !time && !event->generated_at && event->kind == WEIR_UPDATE;
    if (!event->twin) weir_set_key(arena, spec->twin, event->root, event);
    event->source = delivery->source;
    event->id = name_in(arena, id);
    identify(arena, spec->dedupe, delivery->idempotency_key, index, count, event);
    if (event->key.length > WEIR_KEY_MAX || event->id.length > WEIR_KEY_MAX) {
        const bool is_key = event->key.length > WEIR_KEY_MAX;
        return weir_fail_at(error, position_of(event, is_key ? event->key : event->id),
                            WEIR_TOO_LARGE, "the event's %s is over %d bytes long",
                            is_key ? "key" : "id", WEIR_KEY_MAX);
    }

    return set_time(arena, time ? time : event->generated_at, delivery, event, error);
}

void weir_seal(weir_arena *arena, weir_origin origin, weir_event *event)
{
    event->origin = origin;
    event->sequence = origin.sequence;
    if (event->id.length == 0) {
        weir_buffer id = {.arena = arena};
        weir_put_hex(&id, origin.broker, 16);
        weir_put_char(&id, '-');
        weir_put_count(&id, origin.sequence);
        event->id = weir_buffer_slice(&id);
    }
    bool has_blank = weir_term_is(event->root, WEIR_BLANK);
    WEIR_EACH (quad, &event->graph) {
        has_blank |=
            weir_term_is(quad->subject, WEIR_BLANK) || weir_term_is(quad->object, WEIR_BLANK);
    }
    if (!has_blank) return;

    event->is_whole_document = false;
    char room[24] = "e";
    char *end = weir_write_digits(room + 1, origin.sequence, 1);
    *end++ = '_';
    const weir_slice scope = weir_slice_between(room, end);
    weir_quad root = {.subject = event->root};
    weir_graph *const graphs[] = {&event->graph, &event->cleared, &(weir_graph){&root, 1, 1}};
    for (size_t i = 0; i < WEIR_COUNT(graphs); i++) {
        weir_graph_scope_blanks(arena, graphs[i], scope, event->root, event->twin);
    }
    event->root = root.subject;
}
