/* Numbers as people and spreadsheets write them: 9,1 and 1,234.5 and 1.234,5 and 1 234,5. */
#pragma once

#include "base/buffer.h"

typedef enum {
    WEIR_NOT_A_NUMERAL, /* Also what is more likely an id: 007, +358401234567, 10.100.200.123. */
    WEIR_NUMERAL_READ,
    WEIR_NUMERAL_PADDED,    /* Such as 09.5: a number if its fellows are. It is given too. */
    WEIR_NUMERAL_AMBIGUOUS, /* Such as 1,200, with no decimal mark given. */
    WEIR_NUMERAL_DISGUISED, /* Such as (5) or 5-, which may or may not be meant as a number. */
} weir_numeral_result;

/* Gives the number as JSON spells it, in `arena` or in `text`. `*decimal` is '.', ',' or 0, and
 * counts only where the text could have either. If it is 0 and the text shows which, it is set. */
weir_numeral_result weir_numeral_read(weir_arena *arena, weir_slice text, char *decimal,
                                      weir_slice *number);
