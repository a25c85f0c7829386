/* Instants and durations as text. Nothing here reads a clock. */
#pragma once

#include "base/buffer.h"

/* Microseconds: since 1970 in UTC for an instant. */
typedef int64_t weir_time;

#define WEIR_SECOND ((weir_time)1000000)
#define WEIR_MINUTE (60 * WEIR_SECOND)
#define WEIR_HOUR (60 * WEIR_MINUTE)
#define WEIR_DAY (24 * WEIR_HOUR)

/* The years 0000 to 9999. */
#define WEIR_TIME_MIN (-62167219200 * WEIR_SECOND)
#define WEIR_TIME_MAX (253402300800 * WEIR_SECOND - 1)

/* A date and time as written. Without a zone it counts as UTC. */
typedef struct {
    int32_t year, month, day, hour, minute, second, nanosecond;
    int32_t zone_minutes;
    bool has_zone;
} weir_civil;

typedef enum {
    WEIR_CIVIL_DATE_TIME, /* These three are XML Schema's. */
    WEIR_CIVIL_DATE,
    WEIR_CIVIL_TIME,
    WEIR_CIVIL_ISO, /* ISO 8601 as devices write it: also a space for T, +0200, 20260301T1000Z. */
} weir_civil_form;

/* False unless all of `text` has that form and names a day that exists. */
bool weir_civil_parse(weir_slice text, weir_civil_form form, weir_civil *civil);

int64_t weir_civil_seconds(const weir_civil *civil);

/* False if the instant is outside WEIR_TIME_MIN to WEIR_TIME_MAX. */
bool weir_civil_to_time(const weir_civil *civil, weir_time *time);

enum { WEIR_TIME_TEXT_MAX = 27 };

/* 0, 3 or 6: the fraction digits that `time` needs. */
unsigned weir_time_precision(weir_time time);

/* Writes "2026-03-01T10:00:00Z", with 0, 3 or 6 fraction digits. Returns the end. */
char *weir_time_write(char *out, weir_time time, unsigned precision);
void weir_put_time(weir_buffer *out, weir_time time);

/* Division that rounds down, as times before 1970 need. */
static inline int64_t weir_floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* "500ms", "90s", "5m", "2h", "7d", "1h30m", or ISO 8601 in weeks and less. Up to 1000 years. */
bool weir_duration_parse(weir_slice text, weir_time *duration);
