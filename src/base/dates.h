/* Dates as people and spreadsheets write them: 14.03.2026 10:00, 3/14/2026 2:05 PM, 2026/03/14,
 * 14-Mar-2026, "March 14, 2026", "Sat, 14 Mar 2026 10:00:00 GMT". The year has four digits. */
#pragma once

#include "base/calendar.h"

typedef enum {
    WEIR_EITHER_FIRST,
    WEIR_DAY_FIRST,
    WEIR_MONTH_FIRST,
    /* These leave the order open, and say what a time is that is only a number. */
    WEIR_SPREADSHEET_DAYS = 4,
    WEIR_SINCE_1970,
} weir_date_order;

typedef enum {
    WEIR_NOT_A_DATE,
    WEIR_DATE_READ,
    WEIR_DATE_AMBIGUOUS, /* Such as 01/02/2026, with no order given. */
} weir_date_result;

/* Gives the date in ISO 8601, in `arena`, with a time and a zone only if `text` has them. Where
 * `*order` is open and the numbers allow only one, it is set. Otherwise dots put the day first. */
weir_date_result weir_date_respell(weir_arena *arena, weir_slice text, weir_date_order *order,
                                   weir_slice *iso);
