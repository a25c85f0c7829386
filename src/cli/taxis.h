/* A simulated taxi fleet on a grid of streets, some of whose junctions are congested. It reports in
 * the vocabulary of examples/traffic. */
#pragma once

#include "base/buffer.h"
#include "base/calendar.h"
#include "cli/dice.h"

typedef struct {
    int row, column; /* The junction that it last passed. */
    int heading;     /* In quarter turns from north. */
    int metres;      /* Since that junction. */
    int speed;       /* In km/h. */
    int held_seconds;
    uint64_t sequence;
    weir_time next_fix;
} weir_taxi;

enum { WEIR_TAXI_COUNT = 100 };

typedef struct {
    weir_taxi taxis[WEIR_TAXI_COUNT];
    weir_dice dice;
} weir_fleet;

void weir_fleet_start(weir_fleet *fleet, weir_time start);

/* Appends every fix up to `time`, as one Turtle document a line, and returns how many there were.
 */
size_t weir_fleet_drive(weir_fleet *fleet, weir_time time, weir_buffer *out);
