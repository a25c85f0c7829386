#include "engine/present.h"

#include "engine/tiling.h"

typedef struct {
    weir_slice key;
    const weir_stand *stand; /* NULL for a neighbour. */
    weir_distance distance;
} opening;

typedef WEIR_VECTOR(opening) openings;

static int compare_openings(const void *left, const void *right)
{
    const opening *a = left;
    const opening *b = right;
    const int order = weir_slice_compare(a->key, b->key);
    return order || !a->stand ? order : weir_stand_compare(a->stand, b->stand);
}

static openings find_neighbours(weir_arena *arena, const weir_monitor *monitor, weir_slice watcher)
{
    openings found = {0};
    const weir_standings own = weir_monitor_standings(monitor, watcher);
    if (own.count == 0 || !own.items[0]->stand.watches) return found;
    const weir_encounters near =
        weir_grid_search(&monitor->seen, arena, &own.items[0]->as_seen, &(weir_location){0},
                         &own.items[0]->stand.location);
    WEIR_EACH (each, &near) WEIR_ARENA_PUSH(arena, &found, (opening){each->key, NULL, each->after});
    return found;
}

static openings find_alerts(weir_arena *arena, const weir_monitor *monitor, weir_slice watcher)
{
    openings found = {0};
    for (const weir_standing *each = monitor->first; each; each = each->next) {
        if (each->stand.phase < WEIR_ENTERED ||
            (watcher.length && !weir_slice_equal(each->stand.watcher, watcher))) {
            continue;
        }
        WEIR_ARENA_PUSH(arena, &found,
                        (opening){each->dossier->key, &each->stand, WEIR_NO_DISTANCE});
    }
    return found;
}

static void queue_entry(weir_flow *flow, weir_monitor *monitor, weir_slice watcher,
                        const opening *open)
{
    const weir_stand *stand = open->stand;
    weir_review review;
    weir_review_begin(&review, flow, monitor->panel, open->key);
    const weir_notice notice =
        stand ? (weir_notice){.watcher = stand->watcher,
                              .area = stand->area,
                              .distance = open->distance}
              : weir_near_notice(monitor, WEIR_ENTERS, watcher, open->distance);
    weir_review_notify(
        &review,
        &(weir_alert){.monitor = monitor,
                      .notices = {weir_arena_duplicate(flow->arena, &notice, sizeof notice), 1, 1},
                      .time = stand ? stand->since : review.portrait.times.time,
                      .rows =
                          stand ? weir_stand_rows(flow->arena, monitor, stand) : (weir_rows){0}});
}

static weir_status give(weir_flow *flow,
                        weir_status (*take)(void *context, const weir_event *event), void *context)
{
    weir_status status = WEIR_OK;
    WEIR_EACH (made, &flow->waiting) {
        made->event.sequence = flow->engine->sequence;
        if (status == WEIR_OK) status = take(context, &made->event);
    }
    weir_arena_reset(flow->arena);
    return status;
}

weir_status weir_monitor_list_present(weir_engine *engine, weir_monitor *monitor,
                                      weir_slice watcher,
                                      weir_status (*take)(void *context, const weir_event *event),
                                      void *context)
{
    if (monitor->spec->near && engine->share.count) {
        weir_flow flow = weir_flow_begin(engine, NULL);
        weir_watch_list(&flow, monitor, watcher);
        return give(&flow, take, context);
    }
    weir_arena arena = {0};
    openings all = (monitor->spec->near ? find_neighbours : find_alerts)(&arena, monitor, watcher);
    WEIR_SORT(&all, compare_openings);
    weir_status status = WEIR_OK;
    for (size_t i = 0; status == WEIR_OK && i < all.count; i++) {
        weir_flow flow = weir_flow_begin(engine, NULL);
        queue_entry(&flow, monitor, watcher, &all.items[i]);
        status = give(&flow, take, context);
    }
    weir_arena_free(&arena);
    return status;
}
