/* Feeds the log to the subscriptions that have `since`. */
#include <assert.h>

#include "store/store.h"

static uint64_t last_read(const weir_stream *subscription)
{
    return subscription->monitor ? subscription->monitor->panel->last_seen : subscription->progress;
}

/* The next events of all its sources, in order, some perhaps twice. Only the first `count` are sure
 * to have none missing between them. */
static weir_status find_next(const weir_store *store, const weir_stream *subscription, size_t count,
                             weir_log_places *places, weir_error *error)
{
    const weir_monitor *monitor = subscription->monitor;
    const uint64_t after = last_read(subscription);
    const weir_definition *definition = subscription->definition;
    for (size_t i = 0; i < (monitor ? monitor->panel->sources.count : definition->from.count);
         i++) {
        const weir_stream *source = monitor ? monitor->panel->sources.items[i]
                                            : weir_table_find_named(&store->engine->catalog.by_name,
                                                                    definition->from.items[i].name);
        WEIR_TRY(weir_tracks_find(&store->log.tracks, source->id, after, count, places, error));
    }
    WEIR_SORT(places, weir_log_place_compare);
    return WEIR_OK;
}

/* Whether it is a copy that another subscription made in catching up, of an event that this one
 * reads itself. */
static bool is_seen_before(const weir_store *store, const weir_stream *subscription,
                           const weir_event *event)
{
    const weir_origin origin = event->origin;
    if (origin.broker != store->engine->broker || origin.sequence == event->sequence) return false;
    bool is_seen = false;
    WEIR_EACH (name, &subscription->definition->from) {
        const weir_stream *source =
            weir_table_find_named(&store->engine->catalog.by_name, name->name);
        weir_log_places places = {0};
        weir_tracks_find(&store->log.tracks, source->id, origin.sequence - 1, 1, &places,
                         &(weir_error){0});
        is_seen |= places.count && places.items[0].sequence == origin.sequence;
        free(places.items);
    }
    return is_seen;
}

/* Adds the event's size to `size`. */
static weir_status revisit(weir_store *store, const weir_stream *subscription, weir_entry entry,
                           weir_log_place place, size_t *size, weir_error *error)
{
    weir_arena arena = {0};
    weir_status status = weir_log_read(&store->log, place, 0, &arena, &entry.revisit.event, error);
    if (status == WEIR_OK && !is_seen_before(store, subscription, entry.revisit.event)) {
        status = weir_store_apply(store, &entry, NULL, error);
    }
    *size += weir_arena_size(&arena);
    weir_arena_free(&arena);
    return status;
}

weir_status weir_store_catch_up(weir_store *store, weir_time now, weir_error *error)
{
    enum { AT_ONCE = 2000, SIZE_AT_ONCE = 32 << 20 };
    assert(!weir_store_has_pending(store));
    WEIR_TRY(weir_store_check_room(store, error));
    const weir_engine *engine = store->engine;
    const weir_stream *subscription = engine->catalog.catching_up.items[0];
    /* It takes more than has come since its last turn, or it might never catch up. */
    const uint64_t present = engine->sequence;
    const size_t count =
        AT_ONCE + (subscription->progress && store->caught_up_at && store->caught_up_at < present
                       ? present - store->caught_up_at
                       : 0);
    weir_log_places places = {0};
    weir_status status = find_next(store, subscription, count, &places, error);
    weir_entry entry = {
        .kind = WEIR_ENTRY_REVISIT,
        .clock = now,
        .revisit = {.stream = subscription->id, .sequence = last_read(subscription)}};
    size_t i = 0;
    for (size_t size = 0; status == WEIR_OK && i < places.count && i < count &&
                          size + store->log.pending.length < SIZE_AT_ONCE;
         i++) {
        if (places.items[i].sequence == entry.revisit.sequence) continue;
        status = revisit(store, subscription, entry, places.items[i], &size, error);
        if (status == WEIR_OK) entry.revisit.sequence = places.items[i].sequence;
    }
    /* What this turn has made may have reached its sources too, and takes one more. */
    entry.kind = WEIR_ENTRY_PROGRESS;
    entry.revisit.is_done =
        status == WEIR_OK && i == places.count && i < count && engine->sequence == present;
    if (entry.revisit.is_done || entry.revisit.sequence > subscription->progress) {
        weir_store_apply(store, &entry, NULL, &(weir_error){0});
    }
    store->caught_up_at = engine->sequence;
    free(places.items);
    return status;
}
