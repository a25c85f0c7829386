/* Answers other brokers' pulls from the log. It keeps nothing for them but their interests. */
#include "engine/arrivals.h"
#include "network/envelope.h"
#include "network/node.h"

enum { READ_AT_ONCE = 1000, BATCH_BYTES = 1 << 20, ORDERS_MAX = 4096 };

static void refuse(weir_network *network, const weir_remote *remote, uint64_t key,
                   const weir_error *why)
{
    weir_buffer content = {0};
    weir_encode_word(&content, key);
    weir_encode_bytes(&content, weir_slice_of(why->message));
    weir_remote_send(network, remote, WEIR_FRAME_PROBLEM, weir_buffer_slice(&content));
    weir_buffer_free(&content);
}

static void drop_order(weir_remote *remote, size_t index)
{
    weir_pull *order = &remote->orders.items[index];
    weir_buffer_free(&order->stream);
    weir_definitions_free(&order->narrowings);
    *order = remote->orders.items[--remote->orders.count];
}

void weir_orders_drop(weir_remote *remote)
{
    while (remote->orders.count) drop_order(remote, 0);
}

static weir_status read_narrowings(weir_decoder *in, weir_definitions *all, weir_error *error)
{
    while (in->rest.length) {
        weir_definition *definition;
        WEIR_TRY(weir_decode_definition(in, &definition, error));
        WEIR_PUSH(all, definition);
        if (definition->kind != WEIR_SUBSCRIPTION) {
            return weir_fail(error, WEIR_BAD_INPUT, "only a subscription can narrow a stream");
        }
    }
    return WEIR_OK;
}

bool weir_take_pull(weir_network *network, weir_remote *remote, weir_decoder *in)
{
    weir_pull order = {.key = weir_decode_word(in)};
    order.after = weir_decode_count(in);
    order.wants_answer = weir_decode_count(in);
    order.digest = order.key ? 0 : weir_decode_word(in);
    const weir_slice stream = order.key ? weir_decode_bytes(in) : (weir_slice){0};
    weir_decoder narrowing = {.rest = order.key ? weir_decode_bytes(in) : (weir_slice){0}};
    if (in->failed || remote->orders.count == ORDERS_MAX || weir_name_is_own(stream)) return false;
    /* One from another cursor stays, since a pull that took a longer way may be the older. */
    for (size_t i = remote->orders.count; i-- > 0;) {
        const weir_pull *other = &remote->orders.items[i];
        if (other->key != order.key || other->after != order.after) continue;
        order.wants_answer |= other->wants_answer;
        drop_order(remote, i);
    }
    weir_error error;
    if (read_narrowings(&narrowing, &order.narrowings, &error) != WEIR_OK) {
        weir_definitions_free(&order.narrowings);
        refuse(network, remote, order.key, &error);
        return true;
    }
    weir_put(&order.stream, stream);
    WEIR_PUSH(&remote->orders, order);
    return true;
}

/* ---- Interests */

static weir_status change_interests(weir_network *network, uint64_t broker, weir_slice rest,
                                    weir_error *error)
{
    weir_buffer change = {0};
    weir_encode_word(&change, broker);
    weir_put(&change, rest);
    const weir_status status = network->options.apply(
        network->options.context,
        &(weir_entry){.kind = WEIR_ENTRY_INTERESTS, .interests = weir_buffer_slice(&change)}, NULL,
        error);
    weir_buffer_free(&change);
    return status;
}

static void put_ids(weir_buffer *out, const weir_subscriber *subscriber)
{
    size_t cursor = 0;
    for (const weir_interest *each;
         subscriber && (each = weir_table_next(&subscriber->interests, &cursor));) {
        weir_encode_word(out, each->id);
    }
}

bool weir_take_interests(weir_network *network, weir_remote *remote, weir_decoder *in)
{
    weir_error error;
    if (change_interests(network, remote->id, in->rest, &error) != WEIR_OK) {
        refuse(network, remote, 0, &error);
    }
    return true;
}

void weir_interests_evict(weir_network *network, const weir_subscriber *subscriber)
{
    weir_buffer removals = {0};
    weir_encode_count(&removals, subscriber->interests.count);
    put_ids(&removals, subscriber);
    change_interests(network, subscriber->broker, weir_buffer_slice(&removals), &(weir_error){0});
    weir_buffer_free(&removals);
}

/* ---- Events */

typedef struct {
    weir_buffer events;
    uint64_t until, sent_count, waiting_count;
    bool has_gap;
} batch;

static bool is_due(const weir_network *network, const weir_remote *remote, const weir_pull *order,
                   weir_arena *arena, const weir_event *event)
{
    if (!order->key) return true;
    if (weir_event_is_from(event, remote->id, network->engine->broker)) return false;
    WEIR_EACH (each, &order->narrowings) {
        if (weir_engine_lets_through(network->engine, arena, (*each)->filter, event)) return true;
    }
    return order->narrowings.count == 0;
}

/* A reflector that is new starts with the oldest event that is kept, and has missed nothing. */
static weir_status read_batch(const weir_network *network, const weir_remote *remote,
                              const weir_pull *order, weir_stream_id stream, batch *self,
                              weir_error *error)
{
    weir_log *log = &network->options.store->log;
    const uint64_t dropped = weir_tracks_last_dropped(&log->tracks, stream);
    const bool is_ahead = order->after > network->engine->sequence;
    self->has_gap = is_ahead || (order->after < dropped && (order->after || !order->key));
    self->until = is_ahead || order->after < dropped ? dropped : order->after;
    weir_log_places places = {0};
    weir_arena arena = {0};
    weir_status status =
        weir_tracks_find(&log->tracks, stream, self->until, READ_AT_ONCE, &places, error);
    for (size_t i = 0; status == WEIR_OK && i < places.count && self->events.length < BATCH_BYTES;
         i++) {
        const weir_event *event;
        weir_arena_reset(&arena);
        status = weir_log_read(log, places.items[i], stream, &arena, &event, error);
        if (status != WEIR_OK) break;
        self->until = event->sequence;
        if (!is_due(network, remote, order, &arena, event)) continue;
        weir_envelope_put(&self->events, &arena, network->engine, stream, event);
        self->sent_count++;
    }
    if (status == WEIR_OK && places.count) {
        status = weir_tracks_count(&log->tracks, stream, self->until, &self->waiting_count, error);
    }
    free(places.items);
    weir_arena_free(&arena);
    /* What comes before a fault is served; the next pull meets the fault again. */
    return self->until != order->after ? WEIR_OK : status;
}

static void send_batch(weir_network *network, weir_remote *remote, const weir_pull *order,
                       const batch *self)
{
    weir_buffer content = {0};
    weir_encode_word(&content, order->key);
    weir_encode_count(&content, order->after);
    weir_encode_count(&content, self->until);
    weir_encode_word(&content, order->digest);
    weir_encode_count(&content, self->has_gap);
    weir_encode_count(&content, self->waiting_count);
    weir_put(&content, weir_buffer_slice(&self->events));
    weir_remote_send(network, remote, WEIR_FRAME_EVENTS, weir_buffer_slice(&content));
    weir_buffer_free(&content);
    remote->figures[WEIR_EVENTS_SENT] += self->sent_count;
}

static bool has_news(const weir_network *network, const weir_stream *outbox, const weir_pull *order)
{
    uint64_t count = 0;
    weir_tracks_count(&network->options.store->log.tracks, outbox->id, order->after, &count,
                      &(weir_error){0});
    return count > 0;
}

/* False if it is to wait. */
static bool serve(weir_network *network, weir_remote *remote, weir_pull *order)
{
    const weir_catalog *catalog = &network->engine->catalog;
    const weir_subscriber *subscriber = weir_subscriber_find(&catalog->interests, remote->id);
    batch self = {.until = order->after};
    weir_error error;
    /* The outbox goes with the last interest, so first it is emptied. */
    if (!order->key && !order->digest && subscriber &&
        has_news(network, subscriber->outbox, order)) {
        order->digest = subscriber->digest;
    }
    if (!order->key && order->digest != (subscriber ? subscriber->digest : 0)) {
        put_ids(&self.events, subscriber);
        weir_remote_send(network, remote, WEIR_FRAME_HELD, weir_buffer_slice(&self.events));
        weir_buffer_free(&self.events);
        return true;
    }
    const weir_stream *stream = order->key
                                    ? weir_catalog_find(catalog, weir_buffer_slice(&order->stream))
                                : subscriber ? subscriber->outbox
                                             : NULL;
    if (order->key && !stream) { /* A new stream makes a new advert, and that a new pull. */
        weir_error_set(&error, WEIR_NOWHERE, WEIR_NOT_FOUND, "it has no stream `%.*s`",
                       WEIR_SHOW(weir_buffer_slice(&order->stream)));
        refuse(network, remote, order->key, &error);
        return true;
    }
    const bool has_failed =
        stream && read_batch(network, remote, order, stream->id, &self, &error) != WEIR_OK;
    const bool is_answered = order->wants_answer || self.until != order->after;
    if (has_failed) {
        refuse(network, remote, order->key, &error);
    } else if (is_answered) {
        send_batch(network, remote, order, &self);
    }
    weir_buffer_free(&self.events);
    return has_failed || is_answered;
}

void weir_orders_serve(weir_network *network, weir_remote *remote)
{
    for (size_t i = remote->way ? remote->orders.count : 0; i-- > 0;) {
        if (serve(network, remote, &remote->orders.items[i])) drop_order(remote, i);
    }
}
