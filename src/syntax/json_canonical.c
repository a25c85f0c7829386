/* The JSON Canonicalization Scheme, RFC 8785. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "syntax/json.h"

/* Names are ordered as UTF-16, in which those beyond the first plane come before U+E000. */
static int compare_names(const void *a, const void *b)
{
    const weir_slice x = (*(weir_tree *const *)a)->name;
    const weir_slice y = (*(weir_tree *const *)b)->name;
    for (size_t i = 0; i < x.length && i < y.length; i++) {
        const int first = (uint8_t)x.data[i];
        const int second = (uint8_t)y.data[i];
        if (first == second) continue;
        const bool is_swapped =
            first >= 0xEE && second >= 0xEE && (first >= 0xF0) != (second >= 0xF0);
        return is_swapped ? second - first : first - second;
    }
    return (x.length > y.length) - (x.length < y.length);
}

/* As ECMAScript writes it: the fewest digits that read back the same. */
static void put_number(weir_buffer *out, weir_slice text)
{
    weir_buffer copy = {0};
    weir_put(&copy, text);
    const double value = strtod(weir_buffer_string(&copy), NULL);
    weir_buffer_free(&copy);
    if (value == 0 || isinf(value)) {
        weir_put(out, value == 0 ? WEIR_SLICE("0") : text);
        return;
    }
    char digits[32];
    int count = 0;
    do {
        snprintf(digits, sizeof digits, "%.*e", count++, fabs(value));
    } while (strtod(digits, NULL) != fabs(value));
    const int point = (int)strtol(strchr(digits, 'e') + 1, NULL, 10) + 1;
    memmove(digits + 1, digits + 2, (size_t)count - 1);
    digits[count] = '\0';
    if (value < 0) weir_put_char(out, '-');
    if (point > 21 || point < -5) {
        weir_put_format(out, "%c%s%se%+d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    } else if (point <= 0) {
        weir_put_format(out, "0.%.*s%s", -point, "00000", digits);
    } else if (point < count) {
        weir_put_format(out, "%.*s.%s", point, digits, digits + point);
    } else {
        weir_put_format(out, "%s%.*s", digits, point - count, "00000000000000000000");
    }
}

void weir_put_canonical_json(weir_buffer *out, const weir_tree *tree)
{
    weir_put_tree_as(out, tree, &(weir_json_style){compare_names, put_number});
}
