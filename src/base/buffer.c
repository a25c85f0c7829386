#include "base/buffer.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void weir_buffer_grow(weir_buffer *buffer, size_t count)
{
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : 64;
    if (capacity <= buffer->length + count) capacity = buffer->length + count + 1;
    if (buffer->arena) {
        char *larger = weir_arena_allocate(buffer->arena, capacity);
        if (buffer->length) memcpy(larger, buffer->data, buffer->length);
        buffer->data = larger;
    } else {
        buffer->data = weir_reallocate(buffer->data, capacity, 1);
    }
    buffer->capacity = capacity;
}

void weir_buffer_free(weir_buffer *buffer)
{
    free(buffer->data);
    *buffer = (weir_buffer){0};
}

void weir_put_format(weir_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(weir_buffer_reserve(buffer, length + 1), length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

void weir_put_count(weir_buffer *buffer, uint64_t count)
{
    char *start = weir_buffer_reserve(buffer, 20);
    buffer->length += (size_t)(weir_write_digits(start, count, 1) - start);
}

void weir_put_hex(weir_buffer *buffer, uint64_t value, unsigned digit_count)
{
    char *digits = weir_buffer_reserve(buffer, digit_count);
    unsigned left = digit_count;
    for (; left >= 8; left -= 8, value >>= 32) { /* A byte for each digit, in one word. */
        uint64_t word = (uint32_t)value;
        word = (word | word << 16) & 0x0000FFFF0000FFFFU;
        word = (word | word << 8) & 0x00FF00FF00FF00FFU;
        word = (word | word << 4) & 0x0F0F0F0F0F0F0F0FU;
        const uint64_t letters = (word + 0x0606060606060606U) >> 4 & 0x0101010101010101U;
        word = htobe64(word + 0x3030303030303030U + letters * ('a' - '0' - 10));
        memcpy(digits + left - 8, &word, sizeof word);
    }
    for (; left-- > 0; value >>= 4) digits[left] = "0123456789abcdef"[value & 15];
    buffer->length += digit_count;
}

const char *weir_buffer_string(weir_buffer *buffer)
{
    *weir_buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void weir_buffer_consume(weir_buffer *buffer, size_t count)
{
    if (count == 0) return;
    buffer->length -= count;
    memmove(buffer->data, buffer->data + count, buffer->length);
}
