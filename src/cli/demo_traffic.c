/* Taxis, the traffic rules, and jam alerts. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/demo.h"
#include "cli/serve.h"
#include "cli/taxis.h"

enum { SPEED_UP = 60 };

typedef struct {
    weir_fleet fleet;
    weir_time start;
    uint64_t fix_count;
    weir_stage_feed alerts;
} traffic;

/* The fleet starts in the past, so that at its speed it reaches the present as the demo ends. */
static void *start(weir_stage *stage)
{
    traffic *self = WEIR_ARENA_NEW(&stage->state_arena, traffic);
    self->start = (weir_wall_clock() / WEIR_SECOND - stage->seconds * SPEED_UP) * WEIR_SECOND;
    self->alerts.stream = "jam-alerts";
    weir_fleet_start(&self->fleet, self->start);
    printf("%d simulated taxis report to the broker at %d times real speed, for %" PRId64 " s.\n"
           "The 14 traffic rules run on every fix. To look on from another terminal:\n"
           "  weir tail traffic --url %s\n\n",
           WEIR_TAXI_COUNT, SPEED_UP, stage->seconds, stage->url);
    return self;
}

static void show_alert(void *state, const weir_tree *event)
{
    (void)state;
    const weir_tree *place = weir_tree_get(weir_tree_get(event, "data"), "t:stuckIn");
    const weir_slice taxi = weir_last_part(weir_field_text(event, "key"), '/');
    const weir_slice cell = weir_last_part(weir_field_text(place, "@id"), '/');
    weir_print_clock(event);
    printf("Jam alert: %.*s has been stuck for over 90 s in cell %.*s\n", WEIR_SHOW(taxi),
           WEIR_SHOW(cell));
}

static weir_status play(weir_stage *stage, void *state, int64_t round)
{
    traffic *self = state;
    const weir_time now = self->start + round * SPEED_UP * WEIR_SECOND / WEIR_ROUNDS_PER_SECOND;
    weir_buffer fixes = {.arena = &stage->arena};
    self->fix_count += weir_fleet_drive(&self->fleet, now, &fixes);
    WEIR_TRY(weir_stage_publish(stage, "gps", weir_buffer_slice(&fixes)));
    return weir_stage_read(stage, &self->alerts, show_alert, self);
}

static weir_status sum_up(weir_stage *stage, void *state)
{
    (void)stage;
    const traffic *self = state;
    printf("\n%" PRIu64 " GPS fixes went in, and %" PRIu64 " alerts came out.\n", self->fix_count,
           self->alerts.count);
    return WEIR_OK;
}

const weir_demo weir_traffic_demo = {"traffic", start, play, sum_up, {"weir.yaml"}};
