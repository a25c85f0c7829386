#include "rdf/value.h"

#include <math.h>

bool weir_value_civil(weir_term term, weir_civil *civil)
{
    const weir_family family = weir_term_family(term);
    if (family < WEIR_FAMILY_DATE_TIME) return false;
    const weir_civil_form form = family == WEIR_FAMILY_DATE   ? WEIR_CIVIL_DATE
                                 : family == WEIR_FAMILY_TIME ? WEIR_CIVIL_TIME
                                                              : WEIR_CIVIL_DATE_TIME;
    weir_spelling room;
    return weir_civil_parse(weir_slice_trim(weir_term_text(term, &room)), form, civil);
}

bool weir_value_boolean(weir_term term, bool *truth)
{
    if (weir_term_family(term) != WEIR_FAMILY_BOOLEAN) return false;
    weir_spelling room;
    const weir_slice text = weir_slice_trim(weir_term_text(term, &room));
    *truth = weir_slice_is(text, "true") || weir_slice_is(text, "1");
    return *truth || weir_slice_is(text, "false") || weir_slice_is(text, "0");
}

/* Values of one scale are ordered among themselves, and with no others. */
typedef enum { SCALE_NONE, SCALE_NUMBER, SCALE_BOOLEAN, SCALE_INSTANT, SCALE_TIME_OF_DAY } scale;

static scale measure(weir_term term, weir_number *amount)
{
    if (weir_number_of(term, amount)) return SCALE_NUMBER;
    *amount = (weir_number){.family = WEIR_FAMILY_DECIMAL};
    bool truth;
    weir_civil civil;
    if (weir_value_boolean(term, &truth)) {
        amount->digits = truth;
        return SCALE_BOOLEAN;
    }
    if (weir_term_tag(term) == WEIR_TAG_DATE_TIME) {
        amount->digits = weir_inline_value(term);
        amount->scale = 6;
        return SCALE_INSTANT;
    }
    if (!weir_value_civil(term, &civil)) return SCALE_NONE;
    amount->digits = (__int128_t)weir_civil_seconds(&civil) * 1000000000 + civil.nanosecond;
    amount->scale = 9;
    return weir_term_family(term) == WEIR_FAMILY_TIME ? SCALE_TIME_OF_DAY : SCALE_INSTANT;
}

bool weir_value_is_well_formed(weir_term term)
{
    weir_number amount;
    return weir_term_family(term) == WEIR_FAMILY_NONE || measure(term, &amount) != SCALE_NONE;
}

static inline bool is_inline_number(weir_term term)
{
    return weir_term_tag(term) == WEIR_TAG_INTEGER || weir_term_tag(term) == WEIR_TAG_DECIMAL;
}

/* Each is under 10^18, with a scale under 16, so either fits at the other's scale. */
static weir_order compare_inline(weir_term a, weir_term b)
{
    __int128_t x = weir_inline_value(a);
    __int128_t y = weir_inline_value(b);
    for (unsigned i = weir_inline_scale(a); i < weir_inline_scale(b); i++) x *= 10;
    for (unsigned i = weir_inline_scale(b); i < weir_inline_scale(a); i++) y *= 10;
    return (weir_order)((x > y) - (x < y));
}

weir_order weir_value_compare_slowly(weir_term a, weir_term b)
{
    if (is_inline_number(a) && is_inline_number(b)) return compare_inline(a, b);
    weir_number x;
    weir_number y;
    const scale shared = measure(a, &x);
    if (shared == SCALE_NONE || measure(b, &y) != shared) return WEIR_UNORDERED;
    return weir_number_compare(&x, &y);
}

bool weir_value_place(weir_term term, double *place)
{
    if (weir_term_tag(term) == WEIR_TAG_INTEGER) {
        *place = (double)weir_inline_value(term);
        return true;
    }
    weir_number amount;
    if (measure(term, &amount) == SCALE_NONE) return false;
    *place = weir_number_to_double(&amount) + 0.0; /* The sum turns -0 into 0. */
    return !isnan(*place);
}

unsigned weir_value_sort(weir_term term)
{
    if (!weir_term_is(term, WEIR_TYPED)) return weir_term_is_literal(term) ? 2 : 1;
    const weir_family family = weir_term_family(term);
    return weir_family_is_numeric(family) ? 4 : family == WEIR_FAMILY_BOOLEAN ? 8 : 16;
}

uint64_t weir_value_hash_slowly(weir_term term)
{
    double place;
    return weir_value_place(term, &place) ? weir_hash_real(place) : weir_term_hash(term);
}

weir_term weir_value_calculate_slowly(weir_arena *arena, weir_operation operation, weir_term a,
                                      weir_term b)
{
    weir_number x;
    weir_number y;
    weir_number result;
    if (!weir_number_of(a, &x) || !weir_number_of(b, &y) ||
        !weir_number_calculate(operation, x, y, &result)) {
        return WEIR_NO_TERM;
    }
    return weir_number_term(arena, &result);
}

/* Each unit takes over where the one before would reach the year 5138. */
static bool time_from_epoch(const weir_number *number, weir_time *time)
{
    const double size = fabs(weir_number_to_double(number));
    if (!(size < 1e20)) return false;
    const weir_number to_microseconds = {
        .family = WEIR_FAMILY_DECIMAL,
        .digits = size < 1e11   ? 1000000
                  : size < 1e14 ? 1000
                                : 1,
        .scale = size < 1e17 ? 0 : 3,
    };
    weir_number product;
    if (!weir_number_calculate(WEIR_MULTIPLY, *number, to_microseconds, &product)) return false;
    product = weir_number_round(product, WEIR_HALF_UP);
    *time = weir_number_is_exact(&product) ? (weir_time)product.digits : (weir_time)product.real;
    return *time >= WEIR_TIME_MIN && *time <= WEIR_TIME_MAX;
}

bool weir_value_time(weir_term term, weir_time *time)
{
    if (weir_term_tag(term) == WEIR_TAG_DATE_TIME) {
        *time = weir_inline_value(term);
        return true;
    }
    weir_number number;
    if (weir_number_of(term, &number)) return time_from_epoch(&number, time);
    if (!weir_term_is_literal(term) || weir_term_is_inline(term)) return false;
    const weir_slice text = weir_slice_trim(weir_node_text(term));
    weir_civil civil;
    if (weir_civil_parse(text, WEIR_CIVIL_ISO, &civil)) return weir_civil_to_time(&civil, time);
    /* In quotes, digits may also be a date without its dashes, so only the usual lengths pass. */
    const size_t digit_count = weir_slice_split(&(weir_slice){text.data, text.length}, '.').length;
    return weir_term_is(term, WEIR_STRING) && digit_count >= 10 && digit_count % 3 == 1 &&
           weir_number_parse(text, WEIR_FAMILY_DECIMAL, &number) && time_from_epoch(&number, time);
}
