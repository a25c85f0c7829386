#include "engine/admission.h"

#include <inttypes.h>

#include "base/text.h"
#include "rdf/encoding.h"
#include "rdf/iri.h"
#include "syntax/stencil.h"
#include "syntax/times.h"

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

weir_slice weir_key_of_twin(weir_arena *arena, weir_twin_template template, weir_term twin)
{
    const weir_slice iri = weir_term_text_in(arena, twin);
    if (!weir_term_is(twin, WEIR_IRI) ||
        iri.length <= template.before.length + template.after.length) {
        return iri;
    }
    weir_buffer key = {.arena = arena};
    weir_slice middle = weir_slice_after(iri, template.before.length);
    middle.length -= template.after.length;
    weir_put_percent_decoded(&key, middle);
    weir_event named = {0};
    weir_set_key(arena, template, weir_term_string(arena, weir_buffer_slice(&key)), &named);
    return weir_term_equal(named.twin, twin) && weir_utf8_valid_length(named.key) == key.length
               ? named.key
               : iri;
}

/* Where a value is spelled in the event, or else where the event starts. */
static weir_position position_of(const weir_event *event, weir_slice value)
{
    const size_t offset = weir_slice_find(event->bytes, value);
    return weir_position_after(event->position,
                               (weir_slice){event->bytes.data, offset == SIZE_MAX ? 0 : offset});
}

static weir_status set_time(weir_arena *arena, weir_term term, weir_date_order order,
                            const weir_delivery *delivery, weir_event *event, weir_error *error)
{
    event->time = delivery->arrival;
    const char *fault =
        term ? weir_time_read(arena, term, order, event->may_count_days, &event->time) : NULL;
    if (!fault && event->time <= delivery->latest) return WEIR_OK;
    const weir_slice text =
        weir_term_is(term, WEIR_BLANK) ? WEIR_SLICE("{...}") : name_in(arena, term);
    return weir_fail_at(error, position_of(event, text), WEIR_BAD_INPUT, "the time `%.*s` %s",
                        WEIR_SHOW(text),
                        fault ? fault
                              : "is more than an hour ahead of the broker's clock; check the "
                                "device's clock and time zone");
}

static weir_slice numbered(weir_arena *arena, weir_slice key, size_t number)
{
    weir_buffer id = {.arena = arena};
    weir_put(&id, key);
    weir_put_char(&id, '#');
    weir_put_count(&id, number);
    return weir_buffer_slice(&id);
}

static weir_digest identity_of(weir_slice name, weir_slice scope)
{
    weir_digest identity = weir_digest_of(name);
    if (scope.length) identity.high ^= weir_digest_of(scope).low;
    return identity;
}

weir_digest weir_message_identity(weir_arena *arena, const weir_delivery *delivery)
{
    return identity_of(numbered(arena, delivery->idempotency_key, 0), delivery->key_scope);
}

static weir_slice relative_to(weir_slice address, weir_slice text)
{
    return weir_slice_after(text, weir_slice_starts_with(text, address) ? address.length : 0);
}

/* The same for the same triples in any order, but for the order within a JSON array and among
 * blank nodes. Where it errs, it refuses a repeat; it never takes other content for one. */
static uint64_t digest_content(weir_arena *arena, weir_slice address, const weir_event *event)
{
    if (event->is_raw) return weir_checksum(event->raw, 0);
    uint64_t sum = weir_checksum(relative_to(address, event->key), event->kind);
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
                const weir_term term = quad->at[place];
                const bool is_own = address.length && weir_term_is(term, WEIR_IRI) &&
                                    weir_slice_starts_with(weir_node_text(term), address);
                weir_put_term_identity(
                    &bytes, is_own
                                ? weir_term_iri(arena, relative_to(address, weir_node_text(term)))
                                : term);
            }
            sum += weir_checksum(weir_buffer_slice(&bytes), rank);
        }
    }
    return sum;
}

/* Sets the id, if the `id` path did not, and what a repeat is known by. */
static void identify(weir_arena *arena, weir_dedupe_mode mode, const weir_delivery *delivery,
                     size_t index, size_t count, weir_event *event)
{
    const weir_slice key = delivery->idempotency_key;
    weir_slice scope = delivery->only_key;
    weir_slice known_as = mode == WEIR_DEDUPE_ID ? event->id : (weir_slice){0};
    if (key.length && !known_as.length) {
        /* An Idempotency-Key is a promise to the publisher, which even `dedupe: none` keeps. */
        known_as = numbered(arena, key, index + 1);
        if (!scope.length) scope = delivery->key_scope;
        if (!event->id.length) event->id = count == 1 ? key : known_as;
    } else if (!event->id.length && (event->given_id || event->generated_at)) {
        event->id = name_in(arena, event->given_id ? event->given_id : event->graph_name);
        if (mode == WEIR_DEDUPE_ID) known_as = event->id;
    }
    if (mode == WEIR_DEDUPE_CONTENT && event->kind == WEIR_UPDATE) {
        event->is_remembered = true;
        if (event->is_raw) {
            event->identity = identity_of(event->raw, delivery->only_key);
            return;
        }
        event->identity =
            identity_of(event->graph_name ? weir_node_text(event->graph_name) : event->bytes,
                        delivery->only_key);
        if (event->graph_name || !event->bytes.length) {
            event->identity.high ^= digest_content(arena, delivery->address, event);
        }
    } else if (known_as.length) {
        event->is_remembered = true;
        event->identity = identity_of(known_as, scope);
        event->content = digest_content(arena, delivery->address, event);
    }
}

static weir_status check_has_content(const weir_event *event, weir_error *error)
{
    if (!event->resource || event->graph.count || event->kind == WEIR_DELETE) return WEIR_OK;
    return weir_fail_at(error, event->position, WEIR_BAD_INPUT,
                        "the change event only links to <%.*s>; send the resource with it, or "
                        "take it through a source with `fetch: true`",
                        WEIR_SHOW(weir_node_text(event->resource)));
}

/* Leaves `found` as it is if the path gives nothing. */
static void find_named(const weir_path *path, weir_focus *focus, weir_budget *budget,
                       weir_terms *found)
{
    if (!path) return;
    const weir_terms values = weir_path_values(path, focus, budget);
    weir_terms named = {0};
    WEIR_EACH (value, &values) {
        if (!weir_term_is(*value, WEIR_BLANK)) WEIR_ARENA_PUSH(focus->arena, &named, *value);
    }
    if (named.count) *found = named;
}

/* An EPCIS event's root is the event itself, which is no twin. */
static void choose_key(weir_arena *arena, const weir_stream_spec *spec,
                       const weir_delivery *delivery, weir_term by_path, weir_event *event)
{
    if (!event->twin) {
        weir_set_key(arena, spec->twin,
                     event->key.length ? weir_term_string(arena, event->key) : by_path, event);
    }
    if (!event->twin && delivery->key.length && !weir_term_is(event->root, WEIR_IRI)) {
        weir_set_key(arena, spec->twin, weir_term_string(arena, delivery->key), event);
    }
    event->lacks_key = spec->key && !event->twin;
    if (!event->twin && spec->key && event->resource && event->kind == WEIR_DELETE) {
        const weir_slice own = weir_key_of_twin(arena, spec->twin, event->resource);
        weir_set_key(arena, spec->twin, weir_term_string(arena, own), event);
    }
    if (!event->twin && !event->is_epcis) {
        weir_set_key(arena, spec->twin, event->resource ? event->resource : event->root, event);
    }
}

weir_status weir_admit(weir_arena *arena, const weir_stream_spec *spec,
                       const weir_delivery *delivery, size_t index, size_t count, weir_event *event,
                       weir_error *error)
{
    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    weir_budget budget = weir_budget_of(delivery->work);
    const weir_term key = weir_path_value(spec->key, &focus, &budget);
    weir_term time = weir_path_value(spec->time, &focus, &budget);
    const weir_term id = weir_path_value(spec->id, &focus, &budget);
    find_named(spec->reader, &focus, &budget, &event->read.readers);
    find_named(spec->tag, &focus, &budget, &event->read.tags);
    if (weir_budget_overrun(&budget)) {
        return weir_fail_at(error, event->position, WEIR_TOO_LARGE,
                            "following the stream's paths takes over %" PRIu64
                            " steps; raise `limits.work`",
                            delivery->work);
    }
    WEIR_TRY(check_has_content(event, error));
    /* What is sent to a twin comes with its key, and perhaps with the twin. */
    if (event->write && key && !weir_term_is(key, WEIR_BLANK) &&
        !weir_slice_equal(name_in(arena, key), event->key)) {
        return weir_fail_at(error, position_of(event, name_in(arena, key)), WEIR_CONFLICT,
                            "this has the key `%.*s`, but is written to the twin `%.*s`",
                            WEIR_SHOW(name_in(arena, key)), WEIR_SHOW(event->key));
    }
    choose_key(arena, spec, delivery, key, event);
    if (!time && delivery->time.length) time = weir_term_string(arena, delivery->time);
    event->attributes = delivery->attributes;
    event->lacks_time =
        spec->time && !time && !event->generated_at && event->kind == WEIR_UPDATE && !event->write;
    event->source = delivery->source;
    if (delivery->link.length) event->via = delivery->link;
    /* A twin's state has the id of the event that set it, which a write to it does not repeat. */
    event->id = event->write ? (weir_slice){0} : name_in(arena, id);
    identify(arena, event->write ? WEIR_DEDUPE_NONE : spec->dedupe, delivery, index, count, event);
    if (event->key.length > WEIR_KEY_MAX || event->id.length > WEIR_KEY_MAX) {
        const bool is_key = event->key.length > WEIR_KEY_MAX;
        return weir_fail_at(error, position_of(event, is_key ? event->key : event->id),
                            WEIR_TOO_LARGE, "the event's %s is over %d bytes long",
                            is_key ? "key" : "id", WEIR_KEY_MAX);
    }

    return set_time(arena, time ? time : event->generated_at,
                    delivery->dates ? delivery->dates : spec->framing.dates, delivery, event,
                    error);
}

void weir_admit_relayed(weir_arena *arena, const weir_stream_spec *spec,
                        const weir_delivery *delivery, weir_event *event)
{
    if (event->kind == WEIR_DELETE || event->write) return;
    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    weir_budget budget = weir_budget_of(delivery->work);
    const weir_term key = event->twin ? WEIR_NO_TERM : weir_path_value(spec->key, &focus, &budget);
    const weir_term time = weir_path_value(spec->time, &focus, &budget);
    if (!event->read.readers.count) find_named(spec->reader, &focus, &budget, &event->read.readers);
    if (!event->read.tags.count) find_named(spec->tag, &focus, &budget, &event->read.tags);
    weir_event timed = *event;
    const bool is_timed = time && set_time(arena, time, spec->framing.dates, delivery, &timed,
                                           &(weir_error){0}) == WEIR_OK;
    if (is_timed) event->time = timed.time;
    event->lacks_time = spec->time && !is_timed;
    if (key && name_in(arena, key).length <= WEIR_KEY_MAX) {
        weir_set_key(arena, spec->twin, key, event);
        weir_scope_blanks(arena, (weir_slice){0}, event);
    }
    event->lacks_key = spec->key && !event->twin;
}

static bool has_blank(const weir_event *event)
{
    if (weir_term_is(event->root, WEIR_BLANK)) return true;
    if (event->stencil) return weir_stencil_traits_of(event->stencil).has_blank;
    WEIR_EACH (quad, &event->graph) {
        if (weir_term_is(quad->subject, WEIR_BLANK) || weir_term_is(quad->object, WEIR_BLANK)) {
            return true;
        }
    }
    return false;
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
    if (!has_blank(event)) return;

    char room[24] = "e";
    char *end = weir_write_digits(room + 1, origin.sequence, 1);
    *end++ = '_';
    weir_scope_blanks(arena, weir_slice_between(room, end), event);
}

void weir_scope_blanks(weir_arena *arena, weir_slice scope, weir_event *event)
{
    if (weir_term_is(event->root, WEIR_BLANK)) event->stencil = NULL;
    if (event->stencil) event->values = weir_stencil_scope(arena, event->values, scope);
    weir_quad root = {.subject = event->root};
    weir_graph *const graphs[] = {&event->graph, &event->cleared, &(weir_graph){&root, 1, 1}};
    for (size_t i = 0; i < WEIR_COUNT(graphs); i++) {
        weir_graph_scope_blanks(arena, graphs[i], scope, event->root, event->twin);
    }
    event->root = root.subject;
}
