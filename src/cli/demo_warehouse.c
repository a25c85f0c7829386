/* Robots on two floors, and what one of them is told about the rest. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/demo.h"
#include "cli/dice.h"

#define WATCHED "robot1"

enum { ROBOT_COUNT = 60, FLOOR_COUNT = 2, SIDE = 32, WAYPOINT_COUNT = 6, SEED = 5 };
enum { ROUNDS_PER_STEP = 5, STEPS_PER_OUTAGE = 20, OUTAGE_STEPS = 6 };

typedef struct {
    int x, y;
} cell;

typedef struct {
    int floor;
    cell at, goal;
    int mute_steps; /* Without its radio it stands still, and says nothing. */
    char zone;      /* The first letter of the zone that it was last shown in; else 0. */
} robot;

typedef struct {
    robot robots[ROBOT_COUNT]; /* The first is the one watched. */
    weir_dice dice;
    uint64_t report_count;
    weir_stage_feed nearby, in_the_way;
} warehouse;

/* ---- The simulation */

static int distance(cell a, cell b)
{
    const int across = abs(a.x - b.x);
    const int along = abs(a.y - b.y);
    return across > along ? across : along;
}

static cell towards(cell from, cell goal)
{
    if (from.x != goal.x) return (cell){from.x + (goal.x > from.x ? 1 : -1), from.y};
    return (cell){from.x, from.y + (goal.y > from.y) - (goal.y < from.y)};
}

static bool is_taken(const warehouse *self, int floor, cell place)
{
    for (const robot *each = self->robots; each < self->robots + ROBOT_COUNT; each++) {
        if (each->floor == floor && distance(each->at, place) == 0) return true;
    }
    return false;
}

static cell free_cell(warehouse *self, int floor)
{
    cell place;
    do {
        place.x = weir_roll(&self->dice, 0, SIDE - 1);
        place.y = weir_roll(&self->dice, 0, SIDE - 1);
    } while (is_taken(self, floor, place));
    return place;
}

static void move(warehouse *self, robot *mover)
{
    const cell next = towards(mover->at, mover->goal);
    const bool is_blocked = is_taken(self, mover->floor, next);
    if (!is_blocked) mover->at = next;
    if (is_blocked || distance(next, mover->goal) == 0) mover->goal = free_cell(self, mover->floor);
}

/* The outage hits the watched robot's nearest neighbour, so that its feed shows the expiry. */
static void start_outage(warehouse *self)
{
    const cell centre = self->robots[0].at;
    robot *nearest = NULL;
    for (robot *each = self->robots + 1; each < self->robots + ROBOT_COUNT; each++) {
        if (each->floor != self->robots[0].floor) continue;
        if (!nearest || distance(each->at, centre) < distance(nearest->at, centre)) nearest = each;
    }
    if (nearest) nearest->mute_steps = OUTAGE_STEPS;
}

static void put_report(weir_buffer *out, int number, const robot *sender)
{
    cell place = sender->at;
    weir_put_format(out,
                    "{\"id\":\"robot%d\",\"floor\":%d,\"x\":%d,\"y\":%d,\"cell\":\"%d/%d/%d\","
                    "\"waypoints\":[",
                    number, sender->floor, place.x, place.y, sender->floor, place.x, place.y);
    for (int i = 0; i < WAYPOINT_COUNT && distance(place, sender->goal) > 0; i++) {
        place = towards(place, sender->goal);
        weir_put_format(out, "%s\"%d/%d/%d\"", i ? "," : "", sender->floor, place.x, place.y);
    }
    weir_put_text(out, "]}\n");
}

static weir_status take_step(weir_stage *stage, warehouse *self, int64_t step)
{
    weir_buffer reports = {.arena = &stage->arena};
    if (step % STEPS_PER_OUTAGE == 1) start_outage(self);
    for (int i = 0; i < ROBOT_COUNT; i++) {
        robot *each = &self->robots[i];
        if (each->mute_steps > 0) {
            each->mute_steps--;
            continue;
        }
        move(self, each);
        put_report(&reports, i + 1, each);
        self->report_count++;
    }
    return weir_stage_publish(stage, "robots", weir_buffer_slice(&reports));
}

/* ---- The watched robot's feed */

/* NULL for a robot that someone else has published. */
static robot *robot_named(warehouse *self, weir_slice key)
{
    const weir_slice stem = WEIR_SLICE("robot");
    uint64_t number = 0;
    const bool is_ours = weir_slice_starts_with(key, stem) &&
                         weir_slice_to_count(weir_slice_after(key, stem.length), &number) &&
                         number >= 1 && number <= ROBOT_COUNT;
    return is_ours ? &self->robots[number - 1] : NULL;
}

/* Every report of a neighbour is delivered, which is too much to read; a change of zone is not. */
static void show_neighbour(void *state, const weir_tree *event)
{
    const weir_slice key = weir_field_text(event, "key");
    const weir_slice zone = weir_field_text(event, "zone");
    const weir_slice cells = weir_field_text(event, "distance");
    const char letter = *(zone.length ? zone.data : "");
    robot *other = robot_named(state, key);
    if (!other || other->zone == letter) return;
    other->zone = letter;
    weir_print_clock(event);
    if (zone.length) {
        const bool is_new = weir_slice_is(weir_field_text(event, "change"), "enter");
        printf("%.*s %s the %.*s zone, %.*s %s away\n", WEIR_SHOW(key),
               is_new ? "enters" : "is now in", WEIR_SHOW(zone), WEIR_SHOW(cells),
               weir_slice_is(cells, "1") ? "cell" : "cells");
    } else {
        printf("%.*s %s\n", WEIR_SHOW(key),
               cells.length ? "is out of range" : "has gone silent, so its position has expired");
    }
}

static void show_obstacle(void *state, const weir_tree *event)
{
    (void)state;
    if (!weir_slice_is(weir_field_text(event, "change"), "enter")) return;
    const weir_tree *data = weir_tree_get(event, "data");
    weir_print_clock(event);
    printf("%.*s stands on the planned route, at (%.*s, %.*s)\n",
           WEIR_SHOW(weir_field_text(event, "key")), WEIR_SHOW(weir_field_text(data, "x")),
           WEIR_SHOW(weir_field_text(data, "y")));
}

/* ---- The demo */

static void *start(weir_stage *stage)
{
    warehouse *self = WEIR_ARENA_NEW(&stage->state_arena, warehouse);
    self->dice = SEED;
    self->nearby = (weir_stage_feed){.stream = "nearby", .watcher = WATCHED};
    self->in_the_way = (weir_stage_feed){.stream = "in-the-way", .watcher = WATCHED};
    for (int i = 0; i < ROBOT_COUNT; i++) {
        const int floor = 1 + i % FLOOR_COUNT;
        const cell at = free_cell(self, floor);
        self->robots[i] = (robot){.floor = floor, .at = at, .goal = free_cell(self, floor)};
    }
    printf("%d simulated robots on %d floors report their position and route %d times a second, "
           "for %" PRId64 " s.\n"
           "Two subscriptions serve them all: who is near me, and who stands on my route?\n"
           "Below is the news in " WATCHED "'s feed. To read another's:\n"
           "  curl '%s/streams/nearby/events?watcher=robot2'\n\n",
           ROBOT_COUNT, FLOOR_COUNT, WEIR_ROUNDS_PER_SECOND / ROUNDS_PER_STEP, stage->seconds,
           stage->url);
    return self;
}

static weir_status play(weir_stage *stage, void *state, int64_t round)
{
    warehouse *self = state;
    if (round % ROUNDS_PER_STEP == 1) WEIR_TRY(take_step(stage, self, round / ROUNDS_PER_STEP));
    WEIR_TRY(weir_stage_read(stage, &self->nearby, show_neighbour, self));
    return weir_stage_read(stage, &self->in_the_way, show_obstacle, self);
}

static weir_status sum_up(weir_stage *stage, void *state)
{
    const warehouse *self = state;
    uint64_t nearby;
    uint64_t in_the_way;
    WEIR_TRY(weir_stage_count(stage, self->nearby.stream, &nearby));
    WEIR_TRY(weir_stage_count(stage, self->in_the_way.stream, &in_the_way));
    printf("\n%" PRIu64 " reports went in, and %" PRIu64 " deliveries came out, %" PRIu64
           " of them to " WATCHED ".\n"
           "Broadcast, at n(n-1) a round, would have made %" PRIu64 ".\n",
           self->report_count, nearby + in_the_way, self->nearby.count + self->in_the_way.count,
           self->report_count * (ROBOT_COUNT - 1));
    return WEIR_OK;
}

const weir_demo weir_warehouse_demo = {"warehouse", start, play, sum_up, {"weir.yaml"}};
