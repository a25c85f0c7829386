/* Moves a key in a `near` monitor.
 *
 * No pair is stored. A watcher knows of another just while the one watches, the other is seen, and
 * their standings are within reach; so comparing a move's two ends gives every change. */
#include <inttypes.h>

#include "engine/tiling.h"

static const weir_location nowhere;

typedef struct {
    weir_review *review;
    weir_monitor *monitor;
    const weir_near_spec *near;
    weir_time time;
    weir_near_move move;
} mover;

weir_location weir_near_location(const weir_monitor *monitor, const weir_location *location)
{
    const bool fits = monitor->seen.metric != WEIR_GEODESIC || location->surface == WEIR_ON_EARTH;
    return fits && weir_location_is_known(location) ? *location : (weir_location){0};
}

static const weir_zone *zone_at(const weir_near_spec *near, weir_distance distance)
{
    WEIR_EACH (zone, &near->zones) {
        if (distance <= zone->radius) return zone;
    }
    return NULL;
}

weir_notice weir_near_notice(const weir_monitor *monitor, weir_transition change,
                             weir_slice watcher, weir_distance distance)
{
    const weir_zone *zone = change == WEIR_EXITS ? NULL : zone_at(monitor->spec->near, distance);
    return (weir_notice){.change = change,
                         .watcher = watcher,
                         .zone = zone ? zone->name : (weir_slice){0},
                         .distance = distance};
}

bool weir_near_rezones(const weir_near_spec *near, weir_distance before, weir_distance after)
{
    return near->rezones && zone_at(near, before) != zone_at(near, after);
}

/* ---- Where it stands */

/* False if it could not be judged. */
static bool judge(mover *self, const weir_stand *old, weir_stand *new)
{
    weir_review *review = self->review;
    *new = (weir_stand){.location =
                            weir_near_location(self->monitor, &review->portrait.event.location)};
    if (!new->location.surface) return true;
    weir_budget budget = weir_budget_of(review->flow->engine->limits.work);
    WEIR_EACH (sample, &review->samples) {
        new->watches |=
            weir_filter_matches(&self->near->watchers, sample, &budget, &(weir_rows){0}) &&
            weir_sieve_admits(review->panel, &self->monitor->sieve, sample, &budget);
    }
    weir_findings findings;
    if (!weir_review_check_budget(review, self->monitor, &budget) ||
        !weir_review_find(review, self->monitor, false, &findings)) {
        return false;
    }
    new->phase = findings.count ? WEIR_ENTERED : new->watches ? WEIR_PENDING : WEIR_ABSENT;
    if (weir_review_is_due(review, self->monitor->spec, new)) {
        if (old->phase == WEIR_ENTERED) {
            self->time = weir_review_deadline(review, self->monitor->spec, new);
        }
        new->phase = WEIR_LEAVING;
    } else if (findings.count && old->phase == WEIR_LEAVING && !review->has_spoken) {
        new->phase = WEIR_LEAVING;
    }
    return true;
}

static const weir_location *seen_at(const weir_stand *stand)
{
    return stand->phase == WEIR_ENTERED ? &stand->location : &nowhere;
}

static const weir_location *watching_at(const weir_stand *stand)
{
    return stand->watches ? &stand->location : &nowhere;
}

/* ---- What that changes */

static int compare_encounters(const void *left, const void *right)
{
    const weir_encounter *a = left;
    const weir_encounter *b = right;
    return a->rank != b->rank ? (a->rank > b->rank ? 1 : -1) : weir_slice_compare(a->key, b->key);
}

static weir_transition change_of(const weir_near_spec *near, const weir_encounter *met)
{
    return met->after > near->within    ? WEIR_EXITS
           : met->before > near->within ? WEIR_ENTERS
                                        : WEIR_UPDATES;
}

/* Drops those for which nothing has changed, and puts the rest in an order that no history alters.
 * Returns how many there were within reach. */
static size_t keep_news(const weir_near_spec *near, weir_encounters *encounters, bool wants_updates)
{
    size_t count = 0;
    size_t near_count = 0;
    WEIR_EACH (met, encounters) {
        near_count += met->after <= near->within;
        if (wants_updates || change_of(near, met) != WEIR_UPDATES ||
            weir_near_rezones(near, met->before, met->after)) {
            encounters->items[count++] = *met;
        }
    }
    encounters->count = count;
    WEIR_SORT(encounters, compare_encounters);
    return near_count;
}

/* False if it would have too many neighbours. */
static bool search(weir_flow *flow, const weir_near_spec *near, weir_near_move *move)
{
    move->told = move->found = (weir_encounters){0};
    if (move->has_spoken || !weir_location_equal(move->watchers.from, move->watchers.to)) {
        move->told = weir_grid_search(move->watchers.grid, flow->arena, move->watchers.member,
                                      move->watchers.from, move->watchers.to);
    }
    if (!weir_location_equal(move->seen.from, move->seen.to)) {
        move->found = weir_grid_search(move->seen.grid, flow->arena, move->seen.member,
                                       move->seen.from, move->seen.to);
    }
    const uint64_t most = flow->engine->limits.neighbours;
    return keep_news(near, &move->told, near->sends_updates) <= most &&
           keep_news(near, &move->found, false) <= most;
}

bool weir_near_look_around(weir_flow *flow, const weir_monitor *monitor, const weir_event *cause,
                           weir_near_move *move)
{
    if (search(flow, monitor->spec->near, move)) return true;
    weir_flow_report(flow, monitor->stream, cause,
                     "the key would have over %" PRIu64
                     " neighbours, and is left out until it speaks and has fewer; "
                     "lower `within`, or raise `limits.neighbours`",
                     flow->engine->limits.neighbours);
    move->watchers.to = move->seen.to = &nowhere;
    search(flow, monitor->spec->near, move);
    return false;
}

static void tell_watchers(mover *self)
{
    weir_review *review = self->review;
    weir_arena *arena = review->flow->arena;
    for (size_t start = 0; start < self->move.told.count; start += WEIR_BUNDLE_MAX) {
        const size_t count = self->move.told.count - start < WEIR_BUNDLE_MAX
                                 ? self->move.told.count - start
                                 : WEIR_BUNDLE_MAX;
        weir_notice *notices = weir_arena_allocate(arena, count * sizeof *notices);
        for (size_t i = 0; i < count; i++) {
            const weir_encounter *met = &self->move.told.items[start + i];
            char *watcher = weir_arena_allocate(arena, met->key.length);
            memcpy(watcher, met->key.data, met->key.length);
            notices[i] = weir_near_notice(self->monitor, change_of(self->near, met),
                                          (weir_slice){watcher, met->key.length}, met->after);
        }
        WEIR_ARENA_PUSH(arena, &review->alerts,
                        (weir_alert){.monitor = self->monitor,
                                     .notices = {notices, count, count},
                                     .time = self->time,
                                     .about = review->event});
    }
}

static void tell_mover(mover *self)
{
    weir_review *review = self->review;
    weir_arena *arena = review->flow->arena;
    WEIR_EACH (met, &self->move.found) {
        weir_portrait *other = WEIR_ARENA_NEW(arena, weir_portrait);
        other->event.key = weir_arena_copy(arena, met->key);
        weir_panel_portray(review->panel, other->event.key, arena, other);
        const weir_notice notice = weir_near_notice(self->monitor, change_of(self->near, met),
                                                    review->portrait.event.key, met->after);
        WEIR_ARENA_PUSH(
            arena, &review->alerts,
            (weir_alert){.monitor = self->monitor,
                         .notices = {weir_arena_duplicate(arena, &notice, sizeof notice), 1, 1},
                         .time = review->moment,
                         .about = &other->event});
    }
}

void weir_review_neighbours(weir_review *review, weir_monitor *monitor)
{
    static const weir_standing absent;
    const weir_standings standings = weir_dossier_standings(review->dossier, monitor);
    const weir_standing *old = standings.count ? standings.items[0] : &absent;
    mover self = {
        .review = review, .monitor = monitor, .near = monitor->spec->near, .time = review->moment};
    weir_stand new;
    if (!judge(&self, &old->stand, &new)) return;
    const bool is_shared = review->flow->engine->share.count > 0;
    if (!is_shared) {
        self.move = (weir_near_move){
            .watchers = {&monitor->watchers, &old->as_watcher, seen_at(&old->stand), seen_at(&new)},
            .seen = {&monitor->seen, &old->as_seen, watching_at(&old->stand), watching_at(&new)},
            .has_spoken = review->has_spoken};
        if (!weir_near_look_around(review->flow, monitor, &review->portrait.event, &self.move)) {
            new = (weir_stand){0};
        }
        tell_watchers(&self);
        tell_mover(&self);
    }
    weir_stand before = old->stand;
    const bool has_changed = new.phase != before.phase || new.watches != before.watches ||
                             (new.phase && !weir_location_equal(&new.location, &before.location));
    if (is_shared) {
        before.location.frame = weir_arena_copy(review->flow->arena, before.location.frame);
    }
    if (has_changed) weir_review_record(review, monitor, &new);
    if (is_shared && (has_changed || review->has_spoken)) {
        weir_review_send_move(review, monitor, &before, &new, self.time);
    }
}
