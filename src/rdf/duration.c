#include "rdf/duration.h"

#include <inttypes.h>

#include "rdf/value.h"
#include "rdf/vocabulary.h"

bool weir_duration_of(weir_term term, weir_time *duration)
{
    if (!weir_term_is(term, WEIR_TYPED) ||
        (!weir_slice_is(weir_term_datatype(term), WEIR_XSD "dayTimeDuration") &&
         !weir_slice_is(weir_term_datatype(term), WEIR_XSD "duration"))) {
        return false;
    }
    const bool is_negative = weir_slice_starts_with(weir_node_text(term), WEIR_SLICE("-"));
    const weir_slice text = weir_slice_after(weir_node_text(term), is_negative);
    if (!weir_slice_starts_with(text, WEIR_SLICE("P")) || !weir_duration_parse(text, duration)) {
        return false;
    }
    if (is_negative) *duration = -*duration;
    return true;
}

static weir_term duration_term(weir_arena *arena, weir_time duration)
{
    const weir_time size = duration < 0 ? -duration : duration;
    const weir_time hours = size % WEIR_DAY / WEIR_HOUR;
    const weir_time minutes = size % WEIR_HOUR / WEIR_MINUTE;
    weir_buffer text = {.arena = arena};
    weir_put_text(&text, duration < 0 ? "-P" : "P");
    if (size >= WEIR_DAY) weir_put_format(&text, "%" PRId64 "D", size / WEIR_DAY);
    if (size % WEIR_DAY || size == 0) weir_put_char(&text, 'T');
    if (hours) weir_put_format(&text, "%" PRId64 "H", hours);
    if (minutes) weir_put_format(&text, "%" PRId64 "M", minutes);
    if (size % WEIR_MINUTE || size == 0) {
        weir_put_format(&text, "%" PRId64 ".%06" PRId64, size % WEIR_MINUTE / WEIR_SECOND,
                        size % WEIR_SECOND);
        while (text.data[text.length - 1] == '0') text.length--;
        text.length -= text.data[text.length - 1] == '.';
        weir_put_char(&text, 'S');
    }
    return weir_term_typed(arena, weir_buffer_slice(&text), WEIR_SLICE(WEIR_XSD "dayTimeDuration"));
}

weir_term weir_time_calculate(weir_arena *arena, weir_operation operation, weir_term a, weir_term b)
{
    const weir_term terms[] = {a, b};
    weir_time times[2];
    bool is_instant[2];
    for (size_t i = 0; i < 2; i++) {
        is_instant[i] = weir_term_family(terms[i]) == WEIR_FAMILY_DATE_TIME;
        if (!(is_instant[i] ? weir_value_time : weir_duration_of)(terms[i], &times[i])) {
            return WEIR_NO_TERM;
        }
    }
    if (operation > WEIR_SUBTRACT || (is_instant[1] && is_instant[0] == (operation == WEIR_ADD))) {
        return WEIR_NO_TERM;
    }
    const weir_time result = operation == WEIR_ADD ? times[0] + times[1] : times[0] - times[1];
    if (is_instant[0] == is_instant[1]) return duration_term(arena, result);
    return result < WEIR_TIME_MIN || result > WEIR_TIME_MAX
               ? WEIR_NO_TERM
               : weir_term_date_time(result, weir_time_precision(result));
}
