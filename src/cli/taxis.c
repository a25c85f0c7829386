#include "cli/taxis.h"

#include <inttypes.h>

#define TRAFFIC "https://example.org/traffic"

/* Positions are in millionths of a degree, from the centre of a cell in Porto. */
enum { SOUTH_EDGE = 41140500, WEST_EDGE = -8640500, BLOCK = 3000, CELL = 1000 };
enum { JUNCTIONS = 12, BLOCK_METRES = 300, SECONDS_PER_FIX = 4 };

static const int northwards[] = {1, 0, -1, 0};
static const int eastwards[] = {0, 1, 0, -1};

static bool is_on_grid(int row, int column)
{
    return row >= 0 && row < JUNCTIONS && column >= 0 && column < JUNCTIONS;
}

static void choose_street(weir_fleet *fleet, weir_taxi *taxi)
{
    static const int turns[] = {0, 0, 0, 0, 0, 0, 1, 1, 3, 3, 2};
    taxi->heading = (taxi->heading + turns[weir_roll(&fleet->dice, 0, WEIR_COUNT(turns) - 1)]) % 4;
    while (!is_on_grid(taxi->row + northwards[taxi->heading],
                       taxi->column + eastwards[taxi->heading])) {
        taxi->heading = (taxi->heading + 1) % 4;
    }
}

void weir_fleet_start(weir_fleet *fleet, weir_time start)
{
    *fleet = (weir_fleet){.dice = 1};
    for (weir_taxi *taxi = fleet->taxis; taxi < fleet->taxis + WEIR_TAXI_COUNT; taxi++) {
        taxi->row = weir_roll(&fleet->dice, 0, JUNCTIONS - 1);
        taxi->column = weir_roll(&fleet->dice, 0, JUNCTIONS - 1);
        taxi->next_fix = start + weir_roll(&fleet->dice, 0, SECONDS_PER_FIX) * WEIR_SECOND;
        choose_street(fleet, taxi);
    }
}

static void reach_junction(weir_fleet *fleet, weir_taxi *taxi)
{
    taxi->row += northwards[taxi->heading];
    taxi->column += eastwards[taxi->heading];
    taxi->metres = 0;
    taxi->speed = weir_roll(&fleet->dice, 5, 20);
    const bool is_congested = (taxi->row * 5 + taxi->column * 3) % 41 == 7;
    if (is_congested && weir_roll(&fleet->dice, 0, 2) == 0) {
        taxi->held_seconds = weir_roll(&fleet->dice, 60, 260);
    } else {
        taxi->held_seconds =
            weir_roll(&fleet->dice, 0, 5) == 0 ? weir_roll(&fleet->dice, 10, 45) : 1;
    }
}

static void move(weir_fleet *fleet, weir_taxi *taxi)
{
    if (taxi->held_seconds > 0) {
        taxi->held_seconds -= SECONDS_PER_FIX;
        taxi->speed =
            taxi->held_seconds > 0 ? weir_roll(&fleet->dice, 0, 2) : weir_roll(&fleet->dice, 8, 20);
        if (taxi->held_seconds <= 0) choose_street(fleet, taxi);
        return;
    }
    const bool is_on_ring_road =
        (northwards[taxi->heading] ? taxi->column : taxi->row) % (JUNCTIONS - 1) == 0;
    const int cruise =
        is_on_ring_road ? weir_roll(&fleet->dice, 70, 110) : weir_roll(&fleet->dice, 35, 55);
    const int reachable = taxi->speed + weir_roll(&fleet->dice, 15, 40);
    taxi->speed = reachable < cruise ? reachable : cruise;
    taxi->metres += taxi->speed * SECONDS_PER_FIX * 10 / 36;
    if (taxi->metres >= BLOCK_METRES) reach_junction(fleet, taxi);
}

static void put_fix(weir_fleet *fleet, weir_taxi *taxi, weir_buffer *out)
{
    const int number = (int)(taxi - fleet->taxis) + 1;
    const int along = taxi->metres * BLOCK / BLOCK_METRES;
    const int latitude = SOUTH_EDGE + taxi->row * BLOCK + northwards[taxi->heading] * along;
    const int longitude = WEST_EDGE + taxi->column * BLOCK + eastwards[taxi->heading] * along;
    taxi->sequence++;
    weir_put_format(out,
                    "@prefix t: <" TRAFFIC "#>. <" TRAFFIC "/observation/taxi%d/%" PRIu64
                    "> a t:Observation; "
                    "t:vehicle <" TRAFFIC "/vehicle/taxi%d>; t:sequence %" PRIu64 "; t:previous ",
                    number, taxi->sequence, number, taxi->sequence);
    if (taxi->sequence == 1) {
        weir_put_text(out, "t:none");
    } else {
        weir_put_format(out, "<" TRAFFIC "/observation/taxi%d/%" PRIu64 ">", number,
                        taxi->sequence - 1);
    }
    weir_put_text(out, "; t:time \"");
    weir_put_time(out, taxi->next_fix);
    weir_put_format(out,
                    "\"^^<http://www.w3.org/2001/XMLSchema#dateTime>; t:epoch %" PRId64
                    "; t:latitude %.6f; "
                    "t:longitude %.6f; t:velocity %d; t:direction %d; t:cell <" TRAFFIC
                    "/cell/%" PRId64 "_%" PRId64 ">.\n",
                    taxi->next_fix / WEIR_SECOND, latitude / 1e6, longitude / 1e6, taxi->speed,
                    (taxi->heading * 90 + weir_roll(&fleet->dice, 350, 370)) % 360,
                    weir_floor_divide(latitude, CELL), weir_floor_divide(longitude, CELL));
}

size_t weir_fleet_drive(weir_fleet *fleet, weir_time time, weir_buffer *out)
{
    size_t count = 0;
    for (weir_taxi *taxi = fleet->taxis; taxi < fleet->taxis + WEIR_TAXI_COUNT; taxi++) {
        for (; taxi->next_fix <= time; taxi->next_fix += SECONDS_PER_FIX * WEIR_SECOND, count++) {
            move(fleet, taxi);
            put_fix(fleet, taxi, out);
        }
    }
    return count;
}
