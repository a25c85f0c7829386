/* Takes a source's message into its stream, with whatever that only links to.
 *
 * The engine may change while a resource is fetched, so the message is kept as bytes and is read
 * again each time that one comes. */
#include "connect/source.h"
#include "rdf/vocabulary.h"
#include "syntax/headers.h"
#include "syntax/unpacker.h"

enum { FETCHES_MAX = 16 };

weir_status weir_arrival_read(weir_engine *engine, weir_reception reception,
                              const weir_arrival *arrival, weir_entry *entry, weir_error *error)
{
    const bool is_resource = reception.is_resource;
    reception.text = arrival->bytes;
    reception.base = arrival->url;
    reception.is_whole = arrival->url.length > 0;
    weir_framing *framing = &reception.framing;
    const weir_stream_spec *spec = weir_stream_spec_of(reception.stream);
    framing->topic = arrival->topic;
    weir_framing_from_hint(framing, weir_format_of_media_type(arrival->media_type));
    if (!framing->encoding.length) {
        framing->encoding = weir_header_parameter(arrival->media_type, "charset");
    }
    if (!framing->encoding.length && spec && !is_resource) {
        framing->encoding = spec->framing.encoding;
    }
    if (!weir_stream_is_raw(reception.stream)) {
        WEIR_TRY(weir_unpack_message(reception.arena, framing->encoding, engine->limits.body,
                                     &reception.text, error));
    }
    WEIR_TRY(weir_receive(engine, &reception, entry, error));
    if (!is_resource || entry->publish.message.events.count == 1) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "a resource must be one event, and this has %zu",
                     entry->publish.message.events.count);
}

weir_status weir_source_read(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                             bool is_resource, weir_entry *entry, weir_error *error)
{
    weir_engine *engine = weir_connector_engine(source);
    const weir_reception reception = {
        .arena = arena,
        .shapes = &source->hub->shapes,
        .stream = weir_catalog_find(&engine->catalog, source->spec->stream),
        .framing = is_resource ? (weir_framing){0} : source->spec->framing,
        .is_resource = is_resource};
    return weir_arrival_read(engine, reception, arrival, entry, error);
}

bool weir_source_reject(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                        const weir_error *why)
{
    const weir_hub_options *options = &source->hub->options;
    weir_error error;
    weir_entry entry = {.kind = WEIR_ENTRY_REJECT,
                        .reject = {.stream = source->spec->stream,
                                   .source = source->spec->name,
                                   .bytes = arrival->bytes,
                                   .why = why,
                                   .link = weir_connector_link(source, arena, arrival->topic),
                                   .topic = arrival->topic,
                                   .url = arrival->url}};
    if (options->apply(options->context, &entry, NULL, &error) != WEIR_OK) {
        weir_source_fail(source, &error);
        return false;
    }
    source->inflow->message_count++;
    source->inflow->rejected_count++;
    return true;
}

bool weir_source_publish(weir_connector *source, weir_arena *arena, const weir_arrival *arrival,
                         weir_entry *entry)
{
    const weir_hub_options *options = &source->hub->options;
    weir_delivery *delivery = &entry->publish.delivery;
    const weir_events *events = &entry->publish.message.events;
    entry->publish.stream = source->spec->stream;
    delivery->source = source->spec->name;
    delivery->key_scope = delivery->link = weir_connector_link(source, arena, arrival->topic);
    delivery->idempotency_key = arrival->idempotency_key;
    delivery->key = arrival->key;
    if (arrival->id.length && events->count == 1 && !events->items[0].given_id) {
        events->items[0].given_id = weir_term_string(arena, arrival->id);
    }
    weir_error error;
    weir_receipt receipt = {0};
    const weir_status status = options->apply(options->context, entry, &receipt, &error);
    if (status == WEIR_OK) {
        source->inflow->message_count++;
        source->inflow->repeat_count += receipt.duplicates && !receipt.accepted;
        return true;
    }
    if (weir_source_check_stream(source, &(weir_error){0}) == WEIR_OK) {
        return weir_source_reject(source, arena, arrival, &error);
    }
    weir_source_fail(source, &error);
    return false;
}

/* ---- Fetching */

static bool describes(const weir_graph *graph, weir_term resource)
{
    WEIR_EACH (quad, graph) {
        if (weir_term_equal(quad->subject, resource)) return true;
    }
    return false;
}

void weir_event_set_resource(weir_event *event, weir_term resource)
{
    event->resource = resource;
    if (describes(&event->graph, resource)) event->root = resource;
}

/* What the event links to and says nothing about; else WEIR_NO_TERM. */
static weir_term find_link(const weir_connector_spec *spec, const weir_event *event)
{
    if (event->kind == WEIR_DELETE) return WEIR_NO_TERM;
    if (event->resource) return event->graph.count ? WEIR_NO_TERM : event->resource;
    WEIR_EACH (quad, &event->graph) {
        const bool is_link =
            spec->fetched_property
                ? weir_term_equal(quad->predicate, spec->fetched_property)
                : weir_term_is_named(quad->predicate, WEIR_TRS "changed") ||
                      weir_term_is_named(quad->predicate,
                                         "https://www.w3.org/ns/activitystreams#object");
        if (!is_link) continue;
        const weir_slice text =
            weir_term_is_inline(quad->object) ? (weir_slice){0} : weir_node_text(quad->object);
        const bool is_url = weir_slice_starts_with(text, WEIR_SLICE("http://")) ||
                            weir_slice_starts_with(text, WEIR_SLICE("https://"));
        if (is_url && !describes(&event->graph, quad->object)) return quad->object;
    }
    return WEIR_NO_TERM;
}

/* The event becomes the resource, and keeps its own triples after the resource's. */
static weir_status join(weir_connector *source, weir_arena *arena, const weir_arrival *fetched,
                        weir_event *event, weir_error *error)
{
    weir_entry entry;
    if (weir_source_read(source, arena, fetched, true, &entry, error) != WEIR_OK) {
        weir_error_prefix(error, "in <%.*s>", WEIR_SHOW(fetched->id));
        return error->status;
    }
    weir_event joined = entry.publish.message.events.items[0];
    weir_event_set_resource(&joined, weir_term_iri(arena, fetched->id));
    weir_graph_scope_blanks(arena, &event->graph, WEIR_SLICE("n"), WEIR_NO_TERM, WEIR_NO_TERM);
    WEIR_EACH (quad, &event->graph) WEIR_ARENA_PUSH(arena, &joined.graph, *quad);
    joined.given_id = event->given_id;
    joined.stencil = NULL;
    *event = joined;
    return WEIR_OK;
}

/* Leaves in `wanted` the next URL to fetch, if there is one. */
static weir_status read_whole(weir_connector *source, weir_arena *arena, weir_entry *entry,
                              weir_slice *wanted, weir_error *error)
{
    const weir_inflow *inflow = source->inflow;
    WEIR_TRY(weir_source_read(source, arena, &inflow->arrival, false, entry, error));
    size_t used_count = 0;
    for (size_t i = 0; source->spec->fetches && i < entry->publish.message.events.count; i++) {
        weir_event *event = &entry->publish.message.events.items[i];
        const weir_term link = find_link(source->spec, event);
        if (!link) continue;
        if (used_count == FETCHES_MAX) {
            return weir_fail(error, WEIR_TOO_LARGE,
                             "a message may link to %d resources that are to be fetched",
                             FETCHES_MAX);
        }
        if (used_count == inflow->fetched.count) {
            *wanted = weir_node_text(link);
            break;
        }
        WEIR_TRY(join(source, arena, &inflow->fetched.items[used_count++], event, error));
    }
    return WEIR_OK;
}

static weir_arrival copy_of(weir_arena *arena, const weir_arrival *arrival)
{
    return (weir_arrival){
        weir_arena_copy(arena, arrival->bytes), weir_arena_copy(arena, arrival->media_type),
        weir_arena_copy(arena, arrival->topic), weir_arena_copy(arena, arrival->url),
        weir_arena_copy(arena, arrival->id),    weir_arena_copy(arena, arrival->idempotency_key),
        weir_arena_copy(arena, arrival->key)};
}

static void on_fetched(weir_connector *source, const weir_response *response);

/* `why`, unless it is NULL, is a reason to reject the message. */
static void proceed(weir_connector *source, const weir_error *why)
{
    weir_inflow *inflow = source->inflow;
    weir_arena *arena = &inflow->scratch;
    weir_entry entry;
    weir_slice wanted = {0};
    weir_error error;
    weir_arena_reset(arena);
    if (!why && read_whole(source, arena, &entry, &wanted, &error) != WEIR_OK) why = &error;
    if (wanted.length) {
        WEIR_ARENA_PUSH(&inflow->arena, &inflow->fetched,
                        (weir_arrival){.id = weir_arena_copy(&inflow->arena, wanted)});
        weir_http_get_rdf(source, wanted, on_fetched);
        return;
    }
    if (inflow->attempt_count && inflow->state == WEIR_SOURCE_CURRENT) {
        weir_connector_recover(source);
    }
    inflow->attempt_count = 0;
    if (why ? weir_source_reject(source, arena, &inflow->arrival, why)
            : weir_source_publish(source, arena, &inflow->arrival, &entry)) {
        inflow->then(source);
    }
}

/* Any publisher can name a resource that never comes, so that must not hold up the rest for good.
 */
static void on_fetched(weir_connector *source, const weir_response *response)
{
    weir_inflow *inflow = source->inflow;
    weir_arrival *fetched = &inflow->fetched.items[inflow->fetched.count - 1];
    weir_error error = response->error;
    if (error.status == WEIR_OK) {
        *fetched = copy_of(&inflow->arena, &(weir_arrival){.bytes = response->body,
                                                           .media_type = response->media_type,
                                                           .url = response->url,
                                                           .id = fetched->id});
        proceed(source, NULL);
        return;
    }
    weir_error_prefix(&error, "cannot fetch <%.*s>", WEIR_SHOW(fetched->id));
    if (weir_response_is_final(response) || error.status == WEIR_FORBIDDEN ||
        weir_source_gives_up(source)) {
        proceed(source, &error);
        return;
    }
    inflow->is_refetching = true;
    weir_connector_wait(source, weir_connector_complain(source, &error));
}

void weir_source_refetch(weir_connector *source)
{
    source->inflow->is_refetching = false;
    source->inflow->fetched.count--;
    proceed(source, NULL);
}

void weir_source_take(weir_connector *source, const weir_arrival *arrival, weir_continuation *then)
{
    weir_inflow *inflow = source->inflow;
    weir_arena_reset(&inflow->arena);
    memset(&inflow->fetched, 0, sizeof inflow->fetched);
    inflow->arrival = source->spec->fetches ? copy_of(&inflow->arena, arrival) : *arrival;
    inflow->then = then;
    proceed(source, NULL);
}
