#include "base/dates.h"

#include "base/text.h"

enum { LENGTH_MIN = 8, LENGTH_MAX = 64 };

static weir_slice take_run(weir_slice *text, bool (*is_member)(int))
{
    weir_slice run = {text->data, 0};
    while (run.length < text->length && is_member(text->data[run.length])) run.length++;
    *text = weir_slice_after(*text, run.length);
    return run;
}

static bool is_gap(int c)
{
    return weir_is_one_of(c, " ,./-");
}

/* The place, from 1, of the name that `word` is three or more letters of; else 0. */
static unsigned place_among(weir_slice word, const char *names)
{
    weir_slice rest = weir_slice_of(names);
    for (unsigned place = 1; word.length >= 3 && rest.length; place++) {
        const weir_slice name = weir_slice_split(&rest, ' ');
        if (word.length <= name.length && strncasecmp(word.data, name.data, word.length) == 0) {
            return place;
        }
    }
    return 0;
}

typedef struct {
    uint64_t value;
    size_t digit_count; /* 0 for a month's name. */
} part;

static bool take_part(weir_slice *text, part *taken)
{
    const weir_slice digits = take_run(text, weir_is_digit);
    taken->digit_count = digits.length;
    if (digits.length) return digits.length <= 4 && weir_slice_to_count(digits, &taken->value);
    taken->value = place_among(take_run(text, weir_is_letter),
                               "january february march april may june july august september "
                               "october november december");
    return taken->value > 0;
}

/* Puts the parts in the order year, month, day. */
static weir_date_result arrange(part parts[3], bool has_dots, weir_date_order *order)
{
    if (parts[0].digit_count == 4) return parts[2].digit_count ? WEIR_DATE_READ : WEIR_NOT_A_DATE;
    const part first = parts[0];
    const part second = parts[1];
    if (parts[2].digit_count != 4 || first.digit_count + second.digit_count == 0) {
        return WEIR_NOT_A_DATE;
    }
    bool is_day_first = first.digit_count;
    const bool is_open = first.digit_count && second.digit_count;
    if (is_open && !*order && (first.value > 12) != (second.value > 12)) {
        *order = first.value > 12 ? WEIR_DAY_FIRST : WEIR_MONTH_FIRST;
    }
    if (is_open) is_day_first = *order ? *order == WEIR_DAY_FIRST : has_dots;
    parts[0] = parts[2];
    parts[1] = is_day_first ? second : first;
    parts[2] = is_day_first ? first : second;
    return is_open && !*order && !has_dots && first.value != second.value ? WEIR_DATE_AMBIGUOUS
                                                                          : WEIR_DATE_READ;
}

static bool is_clock_character(int c)
{
    return weir_is_digit(c) || weir_is_one_of(c, ":.,");
}

/* What it does not understand it copies, for the reader of ISO 8601 to refuse. */
static bool put_clock(weir_buffer *out, weir_slice text)
{
    uint64_t hour;
    if (!weir_slice_to_count(take_run(&text, weir_is_digit), &hour) ||
        !weir_slice_starts_with(text, WEIR_SLICE(":"))) {
        return false;
    }
    const weir_slice minutes = take_run(&text, is_clock_character);
    text = weir_slice_trim(text);
    weir_slice word = take_run(&text, weir_is_letter);
    if (weir_slice_is_folded(word, "am") || weir_slice_is_folded(word, "pm")) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + (weir_slice_is_folded(word, "pm") ? 12 : 0);
        text = weir_slice_trim(text);
        word = take_run(&text, weir_is_letter);
    }
    weir_put_format(out, "T%02u%.*s%s", (unsigned)(hour > 99 ? 99 : hour), WEIR_SHOW(minutes),
                    minutes.length == 3 ? ":00" : "");
    const bool is_utc = weir_slice_is_folded(word, "utc") || weir_slice_is_folded(word, "gmt") ||
                        weir_slice_is_folded(word, "z");
    weir_put(out, is_utc && text.length == 0 ? WEIR_SLICE("Z") : text);
    return is_utc || word.length == 0;
}

weir_date_result weir_date_respell(weir_arena *arena, weir_slice text, weir_date_order *order,
                                   weir_slice *iso)
{
    if (text.length < LENGTH_MIN || text.length > LENGTH_MAX) return WEIR_NOT_A_DATE;
    weir_slice after_weekday = text;
    if (place_among(take_run(&after_weekday, weir_is_letter),
                    "monday tuesday wednesday thursday friday saturday sunday")) {
        take_run(&after_weekday, is_gap);
        text = after_weekday;
    }
    part parts[3];
    bool has_dots = false;
    for (size_t i = 0; i < WEIR_COUNT(parts); i++) {
        const weir_slice gap = take_run(&text, is_gap);
        if ((i > 0) != (gap.length > 0) || !take_part(&text, &parts[i])) return WEIR_NOT_A_DATE;
        has_dots |= i == 1 && gap.data[0] == '.';
        if (i == 1 && parts[0].digit_count && parts[1].digit_count &&
            weir_is_one_of(gap.data[0], " ,")) {
            return WEIR_NOT_A_DATE;
        }
    }
    weir_date_order found = *order < WEIR_SPREADSHEET_DAYS ? *order : WEIR_EITHER_FIRST;
    const weir_date_result result = arrange(parts, has_dots, &found);
    if (result == WEIR_NOT_A_DATE) return result;

    weir_buffer out = {.arena = arena};
    weir_put_format(&out, "%04u-%02u-%02u", (unsigned)parts[0].value, (unsigned)parts[1].value,
                    (unsigned)parts[2].value);
    weir_slice clock = text;
    while (clock.length && weir_is_one_of(clock.data[0], " ,T")) clock = weir_slice_after(clock, 1);
    weir_civil civil;
    if ((text.length && !put_clock(&out, clock)) ||
        !weir_civil_parse(weir_buffer_slice(&out), WEIR_CIVIL_ISO, &civil)) {
        return WEIR_NOT_A_DATE;
    }
    if (!*order) *order = found;
    *iso = weir_buffer_slice(&out);
    return result;
}
