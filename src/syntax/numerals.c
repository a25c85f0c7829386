#include "syntax/numerals.h"

#include "base/text.h"
#include "rdf/json_number.h"

enum { LENGTH_MAX = 100, GROUPS_MAX = 12 };

/* Runs of digits, and the mark before each but the first. A no-break space counts as an apostrophe.
 */
typedef struct {
    weir_slice runs[GROUPS_MAX];
    char marks[GROUPS_MAX];
    size_t count;
    weir_slice exponent;
} groups;

static bool split(weir_slice text, groups *found)
{
    for (char mark = 0; found->count < GROUPS_MAX;) {
        const weir_slice run = weir_slice_digits(text);
        text = weir_slice_after(text, run.length);
        found->marks[found->count] = mark;
        found->runs[found->count++] = run;
        found->exponent = text;
        if (text.length == 0 || (text.data[0] | 0x20) == 'e') return run.length > 0;
        mark = text.data[0];
        if (weir_slice_take(&text, "\xC2\xA0") || weir_slice_take(&text, "\xE2\x80\xAF") ||
            weir_slice_take(&text, "\xE2\x80\x99")) {
            mark = '\'';
        } else if (!weir_slice_take(&text, ",") && !weir_slice_take(&text, ".") &&
                   !weir_slice_take(&text, "'") && !weir_slice_take(&text, " ")) {
            return false;
        }
    }
    return false;
}

/* Whether the first `count` runs are a whole number in thousands, with one mark between them. */
static bool is_grouped(const groups *all, size_t count)
{
    if (count > 1 &&
        (all->runs[0].length < 1 || all->runs[0].length > 3 || all->runs[0].data[0] == '0')) {
        return false;
    }
    for (size_t i = 1; i < count; i++) {
        if (all->runs[i].length != 3 || all->marks[i] != all->marks[1]) return false;
    }
    return true;
}

static bool is_disguised(weir_slice text)
{
    const bool is_bracketed = text.data[0] == '(' && text.data[text.length - 1] == ')';
    const bool has_trailing_minus = text.data[text.length - 1] == '-';
    groups inner = {0};
    if (text.length >= 3 && weir_slice_starts_with(text, WEIR_SLICE("\xEF\xBC")) &&
        (uint8_t)text.data[2] >= 0x8D && (uint8_t)text.data[2] <= 0x99) {
        return true; /* Full-width digits */
    }
    return text.length >= 2 && (is_bracketed || has_trailing_minus) &&
           split((weir_slice){text.data + is_bracketed, text.length - 1 - is_bracketed}, &inner);
}

/* Whether the last mark is the decimal one, if it can tell. */
static weir_numeral_result judge(const groups *all, char *decimal, bool *has_fraction)
{
    const char last = all->marks[all->count - 1];
    const char other = last == ',' ? '.' : ',';
    const bool is_decimal_mark = last == ',' || last == '.';
    const bool may_have_fraction = is_decimal_mark && is_grouped(all, all->count - 1) &&
                                   (all->count == 2 || all->marks[1] != last);
    /* Plain spaces also part a telephone number, and three points an address. */
    const bool may_be_whole =
        is_grouped(all, all->count) && !all->exponent.length && last != ' ' &&
        !(last == '.' && all->count > 2 && (all->count == 4 || *decimal != ','));
    if (may_have_fraction && may_be_whole && !*decimal) return WEIR_NUMERAL_AMBIGUOUS;
    if (!may_have_fraction && !may_be_whole) return WEIR_NOT_A_NUMERAL;
    *has_fraction = may_have_fraction && (!may_be_whole || *decimal == last);
    if (!*decimal && is_decimal_mark) *decimal = (char)(*has_fraction ? last : other);
    return WEIR_NUMERAL_READ;
}

weir_numeral_result weir_numeral_read(weir_arena *arena, weir_slice text, char *decimal,
                                      weir_slice *number)
{
    *number = text;
    if (text.length == 0 || text.length > LENGTH_MAX) {
        return weir_json_is_number(text) ? WEIR_NUMERAL_READ : WEIR_NOT_A_NUMERAL;
    }
    weir_slice rest = text;
    const bool is_negative = weir_slice_take(&rest, "-") || weir_slice_take(&rest, "\xE2\x88\x92");
    const bool has_plus = !is_negative && weir_slice_take(&rest, "+");
    groups all = {0};
    if (!split(rest, &all)) return is_disguised(text) ? WEIR_NUMERAL_DISGUISED : WEIR_NOT_A_NUMERAL;
    char mark = *decimal;
    bool has_fraction = false;
    const weir_numeral_result result =
        all.count > 1 ? judge(&all, &mark, &has_fraction) : WEIR_NUMERAL_READ;
    if (result != WEIR_NUMERAL_READ) return result;
    if (has_plus && !has_fraction && all.runs[0].length > 4) return WEIR_NOT_A_NUMERAL;

    const size_t padded_length = all.runs[0].length;
    while (has_fraction && all.runs[0].length > 1 && all.runs[0].data[0] == '0') {
        all.runs[0] = weir_slice_after(all.runs[0], 1);
    }
    weir_buffer plain = {.arena = arena};
    if (is_negative) weir_put_char(&plain, '-');
    if (all.runs[0].length == 0) weir_put_char(&plain, '0');
    for (size_t i = 0; i < all.count; i++) {
        if (has_fraction && i + 1 == all.count) weir_put_char(&plain, '.');
        weir_put(&plain, all.runs[i]);
    }
    weir_put(&plain, all.exponent);
    if (!weir_json_is_number(weir_buffer_slice(&plain))) return WEIR_NOT_A_NUMERAL;
    *decimal = mark;
    *number = weir_buffer_slice(&plain);
    return all.runs[0].length < padded_length ? WEIR_NUMERAL_PADDED : WEIR_NUMERAL_READ;
}
