/* Characters: ASCII classes that ignore the locale, UTF-8, and percent-encoding. */
#pragma once

#include "base/buffer.h"

static inline bool weir_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool weir_is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool weir_is_alphanumeric(int c)
{
    return weir_is_letter(c) || weir_is_digit(c);
}

static inline bool weir_is_space(int c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline bool weir_is_one_of(int c, const char *set)
{
    return c > 0 && strchr(set, c) != NULL;
}

static inline char weir_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* 0 to 15, or -1. */
static inline int weir_hex_value(int c)
{
    if (weir_is_digit(c)) return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* Reads exactly `digit_count` hexadecimal digits, 16 at most, from the start of `text`. */
bool weir_read_hex(weir_slice text, size_t digit_count, uint64_t *value);

/* Writes `value` in decimal, with zeros in front up to `width` (20 at most). Returns the end. */
char *weir_write_digits(char *out, uint64_t value, unsigned width);

static inline bool weir_utf8_continues(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

/* The length of the character that `text` starts with; 0 if it is empty or not UTF-8 there. */
size_t weir_utf8_decode(weir_slice text, uint32_t *character);

/* The length of the longest start of `text` that is UTF-8. */
size_t weir_utf8_valid_length(weir_slice text);

size_t weir_utf8_count(weir_slice text);
void weir_put_utf8(weir_buffer *buffer, uint32_t character);

/* Appends UTF-8 text in upper or lower case. Without the C.UTF-8 locale, only ASCII changes. */
void weir_put_cased(weir_buffer *buffer, weir_slice text, bool is_upper);

/* `text` without a byte order mark. */
weir_slice weir_skip_bom(weir_slice text);

/* Percent-encodes all but ASCII letters, digits and "-._~". */
void weir_put_percent_encoded(weir_buffer *buffer, weir_slice text);

/* False if a '%' lacks its two digits. */
bool weir_put_percent_decoded(weir_buffer *buffer, weir_slice text);
