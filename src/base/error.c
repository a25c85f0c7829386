#include "base/error.h"

#include <stdio.h>

#include "base/runs.h"
#include "base/text.h"

void weir_error_set_list(weir_error *error, weir_position position, weir_status status,
                         const char *format, va_list list)
{
    error->status = status;
    error->position = position;
    error->file = NULL;
    vsnprintf(error->message, sizeof error->message, format, list);
}

void weir_error_set(weir_error *error, weir_position position, weir_status status,
                    const char *format, ...)
{
    va_list list;
    va_start(list, format);
    weir_error_set_list(error, position, status, format, list);
    va_end(list);
}

void weir_error_prefix(weir_error *error, const char *format, ...)
{
    char joined[2 * sizeof error->message + 2];
    va_list list;
    va_start(list, format);
    vsnprintf(joined, sizeof error->message, format, list);
    va_end(list);
    const size_t length = strlen(joined);
    snprintf(joined + length, sizeof joined - length, ": %s", error->message);
    memcpy(error->message, joined, sizeof error->message - 1);
    error->message[sizeof error->message - 1] = '\0';
}

weir_position weir_position_after(weir_position start, weir_slice text)
{
    static const weir_byte_class plain = WEIR_BYTE_CLASS(~WEIR_BYTE('\n'), false);
    for (size_t i = 0; i < text.length; i++) {
        if (text.length - i >= 16) {
            const size_t run =
                weir_run_length(&plain, (weir_slice){text.data + i, text.length - i - 1});
            start.column += (uint32_t)run;
            i += run;
        }
        if (text.data[i] == '\n') {
            start = (weir_position){start.line + 1, 1};
        } else if (!weir_utf8_continues(text.data[i])) {
            start.column++;
        }
    }
    return start;
}

enum { WORD_MAX = 64 };

/* Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(weir_slice a, weir_slice b)
{
    uint8_t cost[WORD_MAX + 1][WORD_MAX + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) cost[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= b.length; j++) cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a.length; i++) {
        for (size_t j = 1; j <= b.length; j++) {
            const bool same = weir_to_lower(a.data[i - 1]) == weir_to_lower(b.data[j - 1]);
            const bool swapped =
                i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1];
            int best = cost[i - 1][j - 1] + !same;
            if (cost[i - 1][j] + 1 < best) best = cost[i - 1][j] + 1;
            if (cost[i][j - 1] + 1 < best) best = cost[i][j - 1] + 1;
            if (swapped && cost[i - 2][j - 2] + 1 < best) best = cost[i - 2][j - 2] + 1;
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.length][b.length];
}

void weir_suggestion_offer(weir_suggestion *suggestion, weir_slice word)
{
    if (word.length > WORD_MAX || suggestion->typed.length > WORD_MAX) return;
    const size_t distance = edit_distance(suggestion->typed, word);
    if (distance > 1 + word.length / 5 || distance >= word.length) return;
    /* Words may be offered in a table's order, so a tie goes by spelling. */
    if (suggestion->best.length &&
        (distance == suggestion->distance ? weir_slice_compare(word, suggestion->best) >= 0
                                          : distance > suggestion->distance)) {
        return;
    }
    suggestion->best = word;
    suggestion->distance = distance;
}

const char *weir_suggestion_phrase(weir_suggestion *suggestion)
{
    if (suggestion->best.length == 0) return "";
    snprintf(suggestion->phrase, sizeof suggestion->phrase, "; did you mean `%.*s`?",
             WEIR_SHOW(suggestion->best));
    return suggestion->phrase;
}
