/* An hour in the life of five trucks, of which only some are worth an alert. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/demo.h"
#include "cli/dice.h"
#include "cli/serve.h"

/* A truck sends its position on the minute, and its temperature half a minute later. */
enum { TICKS_PER_MINUTE = 2, STORY_MINUTES = 60, STORY_SECONDS_MAX = 60, UNLOADING_MINUTE = 30 };
enum { CHILLED = 40, WARMING_PER_MINUTE = 15, WARMEST = 130 }; /* In tenths of a degree. */

#define UNLOADED "truck1"
#define UNLOADING "DELETE WHERE { ?pallet :on :" UNLOADED " }"

typedef struct {
    double latitude, longitude;
} point;

typedef struct {
    int from, until; /* Minutes of the hour. */
} spell;

typedef struct {
    const char *name;
    const point *home, *destination;
    int trip_minutes;
    spell uncooled, unheard;
} truck;

/* The depots of examples/coldchain/places.geojson, and a farm. Only the river is in the south. */
static const point harbour = {65.1, 25.4}, hill = {65.3, 25.8}, river = {64.8, 25.6},
                   farm = {65.45, 25.2};

/* What they carry is in examples/coldchain/cargo.csv, where only the broker reads it. */
static const truck trucks[] = {
    {UNLOADED, &harbour, &hill, 27, .uncooled = {8, 60}},
    {"truck2", &farm, &harbour, 50, .uncooled = {19, 23}},
    {"truck3", &hill, &farm, 45, .uncooled = {0, 60}},
    {"truck4", &river, &harbour, 54, .uncooled = {0, 48}},
    {"truck5", &farm, &hill, 57, .unheard = {14, 24}},
};

typedef struct {
    weir_time start;
    int64_t tick, story_rounds;
    weir_dice dice;
    int temperatures[WEIR_COUNT(trucks)];
    uint64_t message_count, alert_count;
    weir_stage_feed too_warm, at_depot, gone_quiet;
} coldchain;

/* ---- The simulation */

static bool is_during(spell period, int64_t minute)
{
    return minute % STORY_MINUTES >= period.from && minute % STORY_MINUTES < period.until;
}

/* A truck drives out in one hour and back in the next. */
static point position_at(const truck *driver, int64_t minute)
{
    const int64_t driven = minute % STORY_MINUTES;
    const double done = driven < driver->trip_minutes ? (double)driven / driver->trip_minutes : 1;
    const double share = minute / STORY_MINUTES % 2 ? 1 - done : done;
    const point *from = driver->home;
    const point *to = driver->destination;
    return (point){from->latitude + share * (to->latitude - from->latitude),
                   from->longitude + share * (to->longitude - from->longitude)};
}

static double read_thermometer(coldchain *self, size_t number, int64_t minute)
{
    int *tenths = &self->temperatures[number];
    *tenths += (is_during(trucks[number].uncooled, minute) ? 1 : -1) * WARMING_PER_MINUTE;
    *tenths = *tenths < CHILLED ? CHILLED : *tenths > WARMEST ? WARMEST : *tenths;
    return (*tenths + weir_roll(&self->dice, -3, 3)) / 10.0;
}

static weir_status send_messages(weir_stage *stage, coldchain *self)
{
    const int64_t minute = self->tick / TICKS_PER_MINUTE;
    weir_buffer out = {.arena = &stage->arena};
    for (size_t i = 0; i < WEIR_COUNT(trucks); i++) {
        if (is_during(trucks[i].unheard, minute)) continue;
        weir_put_format(&out, "{\"id\":\"%s\",\"ts\":\"", trucks[i].name);
        weir_put_time(&out, self->start + self->tick * WEIR_MINUTE / TICKS_PER_MINUTE);
        if (self->tick % TICKS_PER_MINUTE == 0) {
            const point at = position_at(&trucks[i], minute);
            weir_put_format(&out, "\",\"lat\":%.5f,\"lon\":%.5f}\n", at.latitude, at.longitude);
        } else {
            weir_put_format(&out, "\",\"temp\":%.1f}\n", read_thermometer(self, i, minute));
        }
        self->message_count++;
    }
    return weir_stage_publish(stage, "fleet", weir_buffer_slice(&out));
}

static weir_status unload(weir_stage *stage)
{
    puts("\n" UNLOADED
         " is unloaded. It sends nothing new; only the knowledge changes, by SPARQL:\n"
         "  " UNLOADING "\n");
    const weir_call_options update = {.method = "POST",
                                      .path = "/sparql",
                                      .headers = {"Content-Type: application/sparql-update"},
                                      .body = WEIR_SLICE(UNLOADING)};
    return weir_client_call(&stage->client, &update, &stage->error);
}

/* ---- The notifications */

static bool is_entry(const weir_tree *event)
{
    return weir_slice_is(weir_field_text(event, "change"), "enter");
}

static void show_warmth(void *state, const weir_tree *event)
{
    coldchain *self = state;
    const weir_slice key = weir_field_text(event, "key");
    const weir_slice degrees = weir_field_text(weir_tree_get(event, "data"), "temp");
    weir_print_clock(event);
    if (!is_entry(event)) {
        printf("Cleared: %.*s, last measured at %.*s °C\n", WEIR_SHOW(key), WEIR_SHOW(degrees));
        return;
    }
    self->alert_count++;
    printf("ALERT: %.*s has been too warm for 5 minutes, now %.*s °C, with", WEIR_SHOW(key),
           WEIR_SHOW(degrees));
    const weir_tree *rows = weir_tree_get(event, "bindings");
    WEIR_EACH_CHILD (row, rows) {
        const weir_slice iri = weir_field_text(weir_tree_get(row, "pallet"), "value");
        printf(" %.*s%s", WEIR_SHOW(weir_last_part(iri, ':')), row->next ? " and" : "");
    }
    puts(" aboard");
}

static void show_visit(void *state, const weir_tree *event)
{
    (void)state;
    weir_print_clock(event);
    printf("%.*s %s %.*s\n", WEIR_SHOW(weir_field_text(event, "key")),
           is_entry(event) ? "is at" : "leaves",
           WEIR_SHOW(weir_last_part(weir_field_text(event, "area"), ':')));
}

static void show_silence(void *state, const weir_tree *event)
{
    (void)state;
    weir_print_clock(event);
    printf("%.*s %s\n", WEIR_SHOW(weir_field_text(event, "key")),
           is_entry(event) ? "has been silent for 10 minutes" : "is heard again");
}

static weir_status show_news(weir_stage *stage, coldchain *self)
{
    WEIR_TRY(weir_stage_read(stage, &self->gone_quiet, show_silence, self));
    WEIR_TRY(weir_stage_read(stage, &self->too_warm, show_warmth, self));
    return weir_stage_read(stage, &self->at_depot, show_visit, self);
}

/* ---- The demo */

/* The hour is fitted to a short run, and repeats in a long one. It ends just before the present. */
static void *start(weir_stage *stage)
{
    coldchain *self = WEIR_ARENA_NEW(&stage->state_arena, coldchain);
    const int64_t story_seconds =
        stage->seconds < STORY_SECONDS_MAX ? stage->seconds : STORY_SECONDS_MAX;
    const int64_t minutes = stage->seconds * STORY_MINUTES / story_seconds;
    *self = (coldchain){.start = (weir_wall_clock() / WEIR_MINUTE - minutes) * WEIR_MINUTE,
                        .story_rounds = story_seconds * WEIR_ROUNDS_PER_SECOND,
                        .dice = 1,
                        .too_warm.stream = "too-warm",
                        .at_depot.stream = "at-depot",
                        .gone_quiet.stream = "gone-quiet"};
    printf("%zu simulated trucks send positions and temperatures as separate messages: %" PRId64
           " minutes in %" PRId64 " s.\n"
           "One subscription asks for any kind of truck, carrying any chilled goods, anywhere in\n"
           "the North Region, over 8 °C for 5 minutes. To look on from another terminal:\n"
           "  weir tail fleet --url %s\n\n",
           WEIR_COUNT(trucks), minutes, stage->seconds, stage->url);
    return self;
}

static weir_status play(weir_stage *stage, void *state, int64_t round)
{
    coldchain *self = state;
    const int64_t ticks_due = round * STORY_MINUTES * TICKS_PER_MINUTE / self->story_rounds;
    for (; self->tick < ticks_due; self->tick++) {
        WEIR_TRY(send_messages(stage, self));
        WEIR_TRY(show_news(stage, self));
        if (self->tick != UNLOADING_MINUTE * TICKS_PER_MINUTE) continue;
        WEIR_TRY(unload(stage));
        WEIR_TRY(show_news(stage, self));
    }
    return WEIR_OK;
}

static weir_status sum_up(weir_stage *stage, void *state)
{
    (void)stage;
    const coldchain *self = state;
    printf("\n%" PRIu64 " messages went in, and %" PRIu64 " alerts came out.\n"
           "Warm, but no cause for alarm: truck2 (only briefly), truck3 (it carries flour), and\n"
           "truck4 until it drove into the region.\n",
           self->message_count, self->alert_count);
    return WEIR_OK;
}

const weir_demo weir_coldchain_demo = {"coldchain", start, play, sum_up, {"weir.yaml"}};
