#include "rdf/number.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "rdf/datatype.h"

enum { DIGITS_MAX = 38, QUOTIENT_SCALE = 18, TEXT_MAX = 48 };

static __int128_t power_of_ten(int exponent)
{
    __int128_t power = 1;
    while (exponent-- > 0) power *= 10;
    return power;
}

static __int128_t magnitude(__int128_t digits)
{
    return digits < 0 ? -digits : digits;
}

static bool fits(__int128_t digits)
{
    const __int128_t bound = (__int128_t)10000000000000000000U * 10000000000000000000U;
    return digits > -bound && digits < bound;
}

static bool shift_left(__int128_t *digits, int places)
{
    return !__builtin_mul_overflow(*digits, power_of_ten(places), digits);
}

static void drop_trailing_zeros(weir_number *number)
{
    while (number->scale > 0 && number->digits % 10 == 0) {
        number->digits /= 10;
        number->scale--;
    }
}

static size_t skip_digits(weir_slice text, size_t at)
{
    while (at < text.length && weir_is_digit(text.data[at])) at++;
    return at;
}

static size_t skip_one_of(weir_slice text, size_t at, const char *set)
{
    return at + (at < text.length && weir_is_one_of(text.data[at], set));
}

static bool is_well_formed(weir_slice text, weir_family family)
{
    const size_t start = skip_one_of(text, 0, "+-");
    const size_t whole_end = skip_digits(text, start);
    const size_t fraction = skip_one_of(text, whole_end, family == WEIR_FAMILY_INTEGER ? "" : ".");
    const size_t end = skip_digits(text, fraction);
    if (whole_end == start && end == fraction) return false;
    if (end == text.length) return true;
    if (family <= WEIR_FAMILY_DECIMAL || skip_one_of(text, end, "eE") == end) return false;
    const size_t exponent = skip_one_of(text, end + 1, "+-");
    return exponent < text.length && skip_digits(text, exponent) == text.length;
}

static double parse_double(weir_slice text)
{
    weir_buffer copy = {0};
    weir_put(&copy, text);
    const double value = strtod(weir_buffer_string(&copy), NULL);
    weir_buffer_free(&copy);
    return value;
}

static bool parse_exact(weir_slice text, weir_number *number)
{
    const bool has_point = weir_slice_find(text, WEIR_SLICE(".")) != SIZE_MAX;
    while (has_point && text.data[text.length - 1] == '0') text.length--;
    bool in_fraction = false;
    for (size_t i = skip_one_of(text, 0, "+-"); i < text.length; i++) {
        if (text.data[i] == '.') {
            in_fraction = true;
            continue;
        }
        if (!shift_left(&number->digits, 1) || !fits(number->digits)) return false;
        number->digits += text.data[i] - '0';
        if (in_fraction && ++number->scale > DIGITS_MAX) return false;
    }
    if (text.data[0] == '-') number->digits = -number->digits;
    return true;
}

bool weir_number_parse(weir_slice text, weir_family family, weir_number *number)
{
    *number = (weir_number){.family = family};
    if (!is_well_formed(text, family)) {
        const bool infinite =
            weir_slice_is(weir_slice_after(text, skip_one_of(text, 0, "+-")), "INF");
        if (weir_number_is_exact(number) || !(infinite || weir_slice_is(text, "NaN"))) return false;
    } else if (weir_number_is_exact(number)) {
        if (parse_exact(text, number)) return true;
        *number = (weir_number){.family = WEIR_FAMILY_DOUBLE};
    }
    number->real = parse_double(text);
    return true;
}

bool weir_number_of(weir_term term, weir_number *number)
{
    const weir_family family = weir_term_family(term);
    if (!weir_family_is_numeric(family)) return false;
    if (weir_term_is_inline(term)) {
        *number = (weir_number){.family = family,
                                .digits = weir_inline_value(term),
                                .scale = (int)weir_inline_scale(term)};
        return true;
    }
    if (!weir_number_parse(weir_slice_trim(weir_node_text(term)), family, number)) return false;
    const weir_datatype *type = weir_datatype_find(weir_term_datatype(term));
    return type->least == type->greatest ||
           (number->family == family && number->digits >= type->least &&
            number->digits <= type->greatest);
}

/* Writes backwards from the end of `room`, and ends with a NUL. */
static weir_slice spell_exact(weir_number number, char room[TEXT_MAX])
{
    char *const end = room + TEXT_MAX - 1;
    char *start = end;
    *end = '\0';
    drop_trailing_zeros(&number);
    if (number.family == WEIR_FAMILY_DECIMAL && number.scale == 0) {
        *--start = '0';
        *--start = '.';
    }
    __int128_t rest = magnitude(number.digits);
    for (int place = 0; rest || place <= number.scale; place++, rest /= 10) {
        if (place > 0 && place == number.scale) *--start = '.';
        *--start = (char)('0' + (int)(rest % 10));
    }
    if (number.digits < 0) *--start = '-';
    return weir_slice_between(start, end);
}

/* The fewest digits that read back as the same double, in the form "1.5E2". */
static weir_slice spell_real(double value, char room[TEXT_MAX])
{
    if (isnan(value)) return WEIR_SLICE("NaN");
    if (isinf(value)) return weir_slice_of(value < 0 ? "-INF" : "INF");
    for (int places = 1; places <= 16; places++) {
        snprintf(room, TEXT_MAX, "%.*E", places, value);
        if (strtod(room, NULL) == value) break;
    }
    char *exponent = strchr(room, 'E') + 1;
    snprintf(exponent, 8, "%d", (int16_t)strtol(exponent, NULL, 10));
    return weir_slice_of(room);
}

weir_term weir_number_term(weir_arena *arena, const weir_number *number)
{
    char room[TEXT_MAX];
    const weir_slice text =
        weir_number_is_exact(number) ? spell_exact(*number, room) : spell_real(number->real, room);
    return weir_term_of_family(arena, text, number->family);
}

double weir_number_to_double(const weir_number *number)
{
    if (!weir_number_is_exact(number)) return number->real;
    if (number->scale <= 18 && magnitude(number->digits) < INT64_C(1) << 53) {
        /* Both are exact as doubles, so the one division rounds correctly. */
        return (double)(int64_t)number->digits / (double)(int64_t)power_of_ten(number->scale);
    }
    char room[TEXT_MAX];
    return strtod(spell_exact(*number, room).data, NULL);
}

/* Brings both to the greater scale. False if the one with the lesser scale overflows. */
static bool align(weir_number *a, weir_number *b)
{
    weir_number *coarse = a->scale < b->scale ? a : b;
    const int scale = (coarse == a ? b : a)->scale;
    __int128_t shifted = coarse->digits;
    if (!shift_left(&shifted, scale - coarse->scale)) return false;
    coarse->digits = shifted;
    coarse->scale = scale;
    return true;
}

weir_order weir_number_compare(const weir_number *a, const weir_number *b)
{
    if (!weir_number_is_exact(a) || !weir_number_is_exact(b)) {
        const double x = weir_number_to_double(a);
        const double y = weir_number_to_double(b);
        return isunordered(x, y) ? WEIR_UNORDERED : (weir_order)((x > y) - (x < y));
    }
    weir_number x = *a;
    weir_number y = *b;
    if (align(&x, &y)) return (weir_order)((x.digits > y.digits) - (x.digits < y.digits));
    /* The one that overflowed is the larger in magnitude. */
    return (x.scale < y.scale ? x.digits > 0 : y.digits < 0) ? WEIR_GREATER : WEIR_LESS;
}

/* Long division, a digit at a time until nothing remains or the places run out. */
static bool divide(weir_number a, weir_number b, weir_number *result)
{
    const __int128_t divisor = magnitude(b.digits);
    __int128_t quotient = magnitude(a.digits) / divisor;
    __int128_t remainder = magnitude(a.digits) % divisor;
    int scale = a.scale - b.scale;
    while (scale < 0 || (remainder && scale < DIGITS_MAX &&
                         (scale < QUOTIENT_SCALE || quotient < power_of_ten(QUOTIENT_SCALE - 1)))) {
        __int128_t longer = quotient;
        __int128_t carried = remainder;
        if (!shift_left(&longer, 1) || !fits(longer) || !shift_left(&carried, 1)) break;
        quotient = longer + carried / divisor;
        remainder = carried % divisor;
        scale++;
    }
    if (remainder >= divisor - remainder) quotient++;
    result->family = WEIR_FAMILY_DECIMAL;
    result->digits = (a.digits < 0) != (b.digits < 0) ? -quotient : quotient;
    result->scale = scale;
    return scale >= 0;
}

static bool calculate_exactly(weir_operation operation, weir_number a, weir_number b,
                              weir_number *result)
{
    if (operation == WEIR_SUBTRACT) b.digits = -b.digits;
    if (operation == WEIR_ADD || operation == WEIR_SUBTRACT) {
        if (!align(&a, &b)) return false;
        result->scale = a.scale;
        return !__builtin_add_overflow(a.digits, b.digits, &result->digits);
    }
    drop_trailing_zeros(&a);
    drop_trailing_zeros(&b);
    if (operation == WEIR_MULTIPLY) {
        result->scale = a.scale + b.scale;
        return !__builtin_mul_overflow(a.digits, b.digits, &result->digits);
    }
    if (b.digits == 0) return false;
    if (operation == WEIR_DIVIDE || result->family != WEIR_FAMILY_INTEGER) {
        return divide(a, b, result);
    }
    result->digits = a.digits / b.digits;
    return true;
}

bool weir_number_calculate(weir_operation operation, weir_number a, weir_number b,
                           weir_number *result)
{
    *result = (weir_number){.family = a.family > b.family ? a.family : b.family};
    while (weir_number_is_exact(result)) {
        if (calculate_exactly(operation, a, b, result)) {
            drop_trailing_zeros(result);
            if (fits(result->digits) && result->scale <= DIGITS_MAX) return true;
        }
        /* It needs more digits than there are, so the finer operand gives up its last place. */
        weir_number *finer = a.scale > b.scale ? &a : &b;
        if (finer->scale == 0 || (operation >= WEIR_DIVIDE && b.digits == 0)) return false;
        finer->digits = (finer->digits + (finer->digits < 0 ? -5 : 5)) / 10;
        finer->scale--;
    }
    const double x = weir_number_to_double(&a);
    const double y = weir_number_to_double(&b);
    switch (operation) {
    case WEIR_ADD: result->real = x + y; break;
    case WEIR_SUBTRACT: result->real = x - y; break;
    case WEIR_MULTIPLY: result->real = x * y; break;
    default: result->real = x / y; break;
    }
    return true;
}

weir_number weir_number_round(weir_number number, weir_rounding rounding)
{
    const __int128_t unit = power_of_ten(number.scale);
    const bool exact = weir_number_is_exact(&number);
    const bool negative = exact ? number.digits < 0 : number.real < 0;
    const __int128_t above_floor = number.digits % unit + (number.digits % unit < 0 ? unit : 0);
    const double real_above_floor = number.real - floor(number.real);

    bool up = exact ? above_floor > 0 : real_above_floor > 0;
    if (rounding == WEIR_FLOOR || (rounding == WEIR_TOWARDS_ZERO && !negative)) up = false;
    if (rounding == WEIR_HALF_UP) {
        up = exact ? above_floor >= unit - above_floor : real_above_floor >= 0.5;
    }
    number.digits = (number.digits - above_floor) / unit + (exact && up);
    number.real = floor(number.real) + (!exact && up);
    number.scale = 0;
    return number;
}
