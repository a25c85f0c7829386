#include "base/calendar.h"

#include "base/text.h"

static bool take(weir_slice *text, char expected)
{
    if (text->length == 0 || text->data[0] != expected) return false;
    *text = weir_slice_after(*text, 1);
    return true;
}

static bool take_digits(weir_slice *text, size_t count, int32_t *value)
{
    if (text->length < count) return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!weir_is_digit(text->data[i])) return false;
        *value = *value * 10 + (text->data[i] - '0');
    }
    *text = weir_slice_after(*text, count);
    return true;
}

/* The digits after a decimal point, as billionths. Finer ones are passed over. */
static bool take_fraction(weir_slice *text, int32_t *billionths)
{
    const size_t count = weir_slice_digits(*text).length;
    *billionths = 0;
    for (size_t i = 0; i < 9; i++) {
        *billionths = *billionths * 10 + (i < count ? text->data[i] - '0' : 0);
    }
    *text = weir_slice_after(*text, count);
    return count > 0;
}

static int32_t days_in_month(int32_t year, int32_t month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && leap);
}

static bool take_date(weir_slice *text, bool lenient, weir_civil *civil)
{
    const bool negative = !lenient && take(text, '-');
    const size_t run = weir_slice_digits(*text).length;
    const bool compact = lenient && run == 8;
    if (run < 4 || run > 9 || !take_digits(text, compact ? 4 : run, &civil->year)) return false;
    if (negative) civil->year = -civil->year;
    return (compact || take(text, '-')) && take_digits(text, 2, &civil->month) &&
           (compact || take(text, '-')) && take_digits(text, 2, &civil->day) && civil->month >= 1 &&
           civil->month <= 12 && civil->day >= 1 &&
           civil->day <= days_in_month(civil->year, civil->month);
}

static bool take_clock(weir_slice *text, bool lenient, weir_civil *civil)
{
    if (!take_digits(text, 2, &civil->hour) || !(take(text, ':') || lenient) ||
        !take_digits(text, 2, &civil->minute)) {
        return false;
    }
    if (take(text, ':') || (lenient && weir_slice_digits(*text).length)) {
        if (!take_digits(text, 2, &civil->second)) return false;
        const bool has_fraction = take(text, '.') || (lenient && take(text, ','));
        if (has_fraction && !take_fraction(text, &civil->nanosecond)) return false;
    } else if (!lenient) {
        return false;
    }
    if (civil->hour == 24) return !civil->minute && !civil->second && !civil->nanosecond;
    return civil->hour < 24 && civil->minute < 60 && civil->second < (lenient ? 61 : 60);
}

static bool take_zone(weir_slice *text, bool lenient, weir_civil *civil)
{
    civil->has_zone = text->length > 0;
    if (lenient) take(text, ' ');
    if (!civil->has_zone || take(text, 'Z') || (lenient && take(text, 'z'))) return true;
    const bool west = take(text, '-');
    int32_t hours;
    int32_t minutes = 0;
    if (!(west || take(text, '+')) || !take_digits(text, 2, &hours)) return false;
    if (!lenient || text->length) {
        if (!(take(text, ':') || lenient) || !take_digits(text, 2, &minutes)) return false;
    }
    civil->zone_minutes = (west ? -1 : 1) * (hours * 60 + minutes);
    return minutes < 60 && hours * 60 + minutes <= 14 * 60;
}

bool weir_civil_parse(weir_slice text, weir_civil_form form, weir_civil *civil)
{
    const bool lenient = form == WEIR_CIVIL_ISO;
    *civil = (weir_civil){.year = 1970, .month = 1, .day = 1};
    if (form != WEIR_CIVIL_TIME && !take_date(&text, lenient, civil)) return false;
    if (form == WEIR_CIVIL_DATE_TIME && !take(&text, 'T')) return false;
    const bool has_clock = lenient ? take(&text, 'T') || take(&text, 't') || take(&text, ' ')
                                   : form != WEIR_CIVIL_DATE;
    if (has_clock && !take_clock(&text, lenient, civil)) return false;
    return take_zone(&text, lenient, civil) && text.length == 0;
}

/* Both conversions count years from March, which puts the leap day last. */
enum { DAYS_IN_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 };

static int64_t days_before_year(int64_t year)
{
    return year * 365 + weir_floor_divide(year, 4) - weir_floor_divide(year, 100) +
           weir_floor_divide(year, 400);
}

static int64_t days_before_month(int64_t months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

int64_t weir_civil_seconds(const weir_civil *civil)
{
    const int64_t days = days_before_year(civil->year - (civil->month <= 2)) +
                         days_before_month((civil->month + 9) % 12) + civil->day - 1 -
                         DAYS_BEFORE_1970;
    return ((days * 24 + civil->hour) * 60 + civil->minute - civil->zone_minutes) * 60 +
           civil->second;
}

bool weir_civil_to_time(const weir_civil *civil, weir_time *time)
{
    const int64_t seconds = weir_civil_seconds(civil);
    if (seconds < WEIR_TIME_MIN / WEIR_SECOND || seconds > WEIR_TIME_MAX / WEIR_SECOND) {
        return false;
    }
    *time = seconds * WEIR_SECOND + civil->nanosecond / 1000;
    return true;
}

unsigned weir_time_precision(weir_time time)
{
    return time % WEIR_SECOND == 0 ? 0 : time % 1000 == 0 ? 3 : 6;
}

static char *write_field(char *out, int64_t value, unsigned width, char after)
{
    out = weir_write_digits(out, (uint64_t)value, width);
    *out = after;
    return out + 1;
}

char *weir_time_write(char *out, weir_time time, unsigned precision)
{
    const int64_t days = weir_floor_divide(time, WEIR_DAY) + DAYS_BEFORE_1970;
    const weir_time clock = time - (days - DAYS_BEFORE_1970) * WEIR_DAY;
    int64_t year = weir_floor_divide(days * 400, DAYS_IN_400_YEARS) + 1;
    while (days_before_year(year) > days) year--;
    const int64_t day_of_year = days - days_before_year(year);
    const int64_t month = (5 * day_of_year + 2) / 153;

    out = write_field(out, year + (month >= 10), 4, '-');
    out = write_field(out, (month + 2) % 12 + 1, 2, '-');
    out = write_field(out, day_of_year - days_before_month(month) + 1, 2, 'T');
    out = write_field(out, clock / WEIR_HOUR, 2, ':');
    out = write_field(out, clock / WEIR_MINUTE % 60, 2, ':');
    out = write_field(out, clock / WEIR_SECOND % 60, 2, precision ? '.' : 'Z');
    if (precision == 0) return out;
    return write_field(out, clock % WEIR_SECOND / (precision == 3 ? 1000 : 1), precision, 'Z');
}

void weir_put_time(weir_buffer *out, weir_time time)
{
    char *start = weir_buffer_reserve(out, WEIR_TIME_TEXT_MAX);
    out->length += (size_t)(weir_time_write(start, time, weir_time_precision(time)) - start);
}

typedef enum { PLAIN, ISO_DATE_PART, ISO_TIME_PART } duration_part;

static weir_time take_unit(weir_slice *text, duration_part part)
{
    static const struct {
        const char *name;
        duration_part part;
        weir_time length;
    } units[] = {
        {"ms", PLAIN, 1000},
        {"s", PLAIN, WEIR_SECOND},
        {"m", PLAIN, WEIR_MINUTE},
        {"h", PLAIN, WEIR_HOUR},
        {"d", PLAIN, WEIR_DAY},
        {"W", ISO_DATE_PART, 7 * WEIR_DAY},
        {"D", ISO_DATE_PART, WEIR_DAY},
        {"H", ISO_TIME_PART, WEIR_HOUR},
        {"M", ISO_TIME_PART, WEIR_MINUTE},
        {"S", ISO_TIME_PART, WEIR_SECOND},
    };
    for (size_t i = 0; i < WEIR_COUNT(units); i++) {
        const weir_slice name = weir_slice_of(units[i].name);
        if (units[i].part == part && weir_slice_starts_with(*text, name)) {
            *text = weir_slice_after(*text, name.length);
            return units[i].length;
        }
    }
    return 0;
}

bool weir_duration_parse(weir_slice text, weir_time *duration)
{
    duration_part part = take(&text, 'P') ? ISO_DATE_PART : PLAIN;
    __int128_t total = 0;
    do {
        if (part == ISO_DATE_PART && take(&text, 'T')) part = ISO_TIME_PART;
        const weir_slice digits = weir_slice_digits(text);
        uint64_t whole;
        int32_t billionths = 0;
        if (!weir_slice_to_count(digits, &whole)) return false;
        text = weir_slice_after(text, digits.length);
        if (take(&text, '.') && !take_fraction(&text, &billionths)) return false;
        const __int128_t unit = take_unit(&text, part);
        total += unit * whole + unit * billionths / 1000000000;
        if (unit == 0 || total > 365250 * WEIR_DAY) return false;
    } while (text.length);
    *duration = (weir_time)total;
    return true;
}
