/* Borrowed runs of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data; /* Borrowed; no final NUL. May be NULL when the slice is empty. */
    size_t length;
} weir_slice;

#define WEIR_SLICE(literal) ((weir_slice){"" literal, sizeof(literal) - 1})

/* The two arguments of "%.*s", cut short so that users' text cannot crowd out a message. */
#define WEIR_SHOW(slice) weir_slice_shown_length(slice), ((slice).data ? (slice).data : "")

static inline weir_slice weir_slice_of(const char *text)
{
    return (weir_slice){text, text ? strlen(text) : 0};
}

static inline weir_slice weir_slice_between(const char *start, const char *end)
{
    return (weir_slice){start, (size_t)(end - start)};
}

/* All but the first `count` bytes, which must exist. */
static inline weir_slice weir_slice_after(weir_slice text, size_t count)
{
    return count ? (weir_slice){text.data + count, text.length - count} : text;
}

static inline bool weir_slice_starts_with(weir_slice text, weir_slice start)
{
    return text.length >= start.length &&
           (start.length == 0 || memcmp(text.data, start.data, start.length) == 0);
}

static inline bool weir_slice_ends_with(weir_slice text, weir_slice end)
{
    return text.length >= end.length &&
           weir_slice_starts_with(weir_slice_after(text, text.length - end.length), end);
}

static inline bool weir_slice_equal(weir_slice a, weir_slice b)
{
    return a.length == b.length && weir_slice_starts_with(a, b);
}

static inline bool weir_slice_is(weir_slice text, const char *word)
{
    return weir_slice_equal(text, weir_slice_of(word));
}

/* Equality without regard to the case of ASCII letters. */
bool weir_slice_is_folded(weir_slice text, const char *word);

/* Byte order: negative, zero or positive. */
int weir_slice_compare(weir_slice a, weir_slice b);

/* The same, for sorting and searching arrays of them. */
int weir_slice_order(const void *a, const void *b);

/* The offset of the first `part` in `text`, or SIZE_MAX. */
size_t weir_slice_find(weir_slice text, weir_slice part);

/* Without ASCII white space at either end. */
weir_slice weir_slice_trim(weir_slice text);

/* Returns what comes before the first `separator`, or all, and leaves in `rest` what follows. */
weir_slice weir_slice_split(weir_slice *rest, char separator);

/* Moves `text` past `start`, if it begins so. */
bool weir_slice_take(weir_slice *text, const char *start);

/* The decimal digits that it begins with, if any. */
weir_slice weir_slice_digits(weir_slice text);

/* Reads a whole slice of decimal digits. False if it is anything else, or overflows. */
bool weir_slice_to_count(weir_slice text, uint64_t *count);

int weir_slice_shown_length(weir_slice text);
