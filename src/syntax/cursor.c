#include "syntax/cursor.h"

#include "base/text.h"

enum { BROKER_DIGITS = 8, SEQUENCE_DIGITS = 12 };

void weir_put_cursor(weir_buffer *out, weir_cursor cursor)
{
    weir_put_hex(out, cursor.broker, BROKER_DIGITS);
    weir_put_hex(out, cursor.sequence, SEQUENCE_DIGITS);
}

weir_status weir_cursor_parse(weir_slice text, uint64_t broker, uint64_t *sequence,
                              weir_error *error)
{
    uint64_t named;
    if (text.length != BROKER_DIGITS + SEQUENCE_DIGITS ||
        !weir_read_hex(text, BROKER_DIGITS, &named) ||
        !weir_read_hex(weir_slice_after(text, BROKER_DIGITS), SEQUENCE_DIGITS, sequence)) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "`%.*s` is not a cursor; use the `cursor` of an event or of a reply",
                         WEIR_SHOW(text));
    }
    if (named == (uint32_t)broker) return WEIR_OK;
    return weir_fail(error, WEIR_GONE,
                     "this cursor is from another data folder; read from the start without it");
}
