#include "base/slice.h"

#include "base/text.h"

bool weir_slice_is_folded(weir_slice text, const char *word)
{
    if (text.length != strlen(word)) return false;
    for (size_t i = 0; i < text.length; i++) {
        if (weir_to_lower(text.data[i]) != weir_to_lower(word[i])) return false;
    }
    return true;
}

int weir_slice_compare(weir_slice a, weir_slice b)
{
    const size_t shared = a.length < b.length ? a.length : b.length;
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

size_t weir_slice_find(weir_slice text, weir_slice part)
{
    if (part.length == 0) return 0;
    if (text.length < part.length) return SIZE_MAX;
    const char *found = memmem(text.data, text.length, part.data, part.length);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}

weir_slice weir_slice_trim(weir_slice text)
{
    while (text.length && weir_is_space(text.data[0])) text = weir_slice_after(text, 1);
    while (text.length && weir_is_space(text.data[text.length - 1])) text.length--;
    return text;
}

weir_slice weir_slice_split(weir_slice *rest, char separator)
{
    const char *found = rest->length ? memchr(rest->data, separator, rest->length) : NULL;
    const weir_slice first = found ? weir_slice_between(rest->data, found) : *rest;
    *rest = weir_slice_after(*rest, first.length + (found != NULL));
    return first;
}

bool weir_slice_take(weir_slice *text, const char *start)
{
    if (!weir_slice_starts_with(*text, weir_slice_of(start))) return false;
    *text = weir_slice_after(*text, strlen(start));
    return true;
}

weir_slice weir_slice_digits(weir_slice text)
{
    size_t count = 0;
    while (count < text.length && weir_is_digit(text.data[count])) count++;
    return (weir_slice){text.data, count};
}

bool weir_slice_to_count(weir_slice text, uint64_t *count)
{
    *count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!weir_is_digit(text.data[i]) || __builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, text.data[i] - '0', count)) {
            return false;
        }
    }
    return text.length > 0;
}

int weir_slice_shown_length(weir_slice text)
{
    enum { SHOWN_MAX = 96 };
    size_t length = 0;
    while (length < text.length && length < SHOWN_MAX && (uint8_t)text.data[length] >= ' ') {
        length++;
    }
    while (length > 0 && length < text.length && weir_utf8_continues(text.data[length])) length--;
    return (int)length;
}

int weir_slice_order(const void *a, const void *b)
{
    return weir_slice_compare(*(const weir_slice *)a, *(const weir_slice *)b);
}
