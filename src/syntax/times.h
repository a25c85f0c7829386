/* An instant from whatever a device or a spreadsheet has written for one. */
#pragma once

#include "base/dates.h"
#include "rdf/term.h"

/* Whether a number is as likely a date from 2000 to 2049, as a spreadsheet's count of days or as
 * 20260314 or 202603141000, as it is a count since 1970. */
bool weir_may_be_date(double number);

/* NULL, or else what is wrong, to follow the value in a message. A number is a count since 1970,
 * unless `order` says otherwise, or it is from a column that `may_count_days` and may be a date. */
const char *weir_time_read(weir_arena *arena, weir_term term, weir_date_order order,
                           bool may_count_days, weir_time *time);
