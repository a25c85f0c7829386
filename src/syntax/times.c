#include "syntax/times.h"

#include <math.h>

#include "rdf/value.h"

enum {
    DAYS_BEFORE_1970 = 25569,
    DAYS_BEFORE_2000 = 36526,
    DAYS_BEFORE_2050 = 54789,
    DAYS_MAX = 2958466
};

#define UNREADABLE                                                                                 \
    "cannot be read; use ISO 8601, as in 2026-03-01T10:00:00Z, or seconds, milliseconds or "       \
    "microseconds since 1970; other spellings need a year of four digits, and a zone as UTC or "   \
    "+01:00"

static bool is_compact(double number, double day)
{
    return number >= 20000101 * day && number < 20500101 * day;
}

bool weir_may_be_date(double number)
{
    return (number >= DAYS_BEFORE_2000 && number < DAYS_BEFORE_2050) || is_compact(number, 1) ||
           is_compact(number, 1e4) || is_compact(number, 1e6);
}

static const char *read_date_number(weir_arena *arena, weir_term term, double number,
                                    weir_date_order order, weir_time *time)
{
    if (number < 0 || number >= DAYS_MAX) {
        const weir_slice text = weir_term_text_in(arena, term);
        const weir_slice iso = text.length > 8
                                   ? weir_arena_format(arena, "%.8sT%.*s", text.data,
                                                       WEIR_SHOW(weir_slice_after(text, 8)))
                                   : text;
        weir_civil civil;
        return weir_civil_parse(iso, WEIR_CIVIL_ISO, &civil) && weir_civil_to_time(&civil, time)
                   ? NULL
                   : "looks like a date, but is none; if it is a count since 1970, say `dates: "
                     "epoch`";
    }
    *time = llround((number - DAYS_BEFORE_1970) * 86400e3) * 1000;
    return order == WEIR_SPREADSHEET_DAYS && *time <= WEIR_TIME_MAX
               ? NULL
               : "could be a spreadsheet's count of days, or seconds since 1970; say which with "
                 "`dates`: spreadsheet or epoch";
}

const char *weir_time_read(weir_arena *arena, weir_term term, weir_date_order order,
                           bool may_count_days, weir_time *time)
{
    weir_number number;
    if ((may_count_days || order == WEIR_SPREADSHEET_DAYS) && order != WEIR_SINCE_1970 &&
        weir_number_of(term, &number)) {
        const double real = weir_number_to_double(&number);
        if (isfinite(real) && (order == WEIR_SPREADSHEET_DAYS || weir_may_be_date(real))) {
            return read_date_number(arena, term, real, order, time);
        }
    }
    if (weir_value_time(term, time)) return NULL;
    weir_slice iso;
    const weir_date_result result =
        weir_term_is_literal(term)
            ? weir_date_respell(arena, weir_slice_trim(weir_term_text_in(arena, term)), &order,
                                &iso)
            : WEIR_NOT_A_DATE;
    if (result == WEIR_DATE_AMBIGUOUS) {
        return "could have the day or the month first; say which with `dates`: dmy or mdy";
    }
    return result == WEIR_DATE_READ && weir_value_time(weir_term_string(arena, iso), time)
               ? NULL
               : UNREADABLE;
}
