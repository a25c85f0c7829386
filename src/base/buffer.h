/* Bytes that grow at the end. */
#pragma once

#include "base/arena.h"

/* Starts zeroed, and then lives on the heap. With `arena` set it lives there and is not freed. */
typedef struct {
    char *data;
    size_t length, capacity;
    weir_arena *arena;
} weir_buffer;

void weir_buffer_grow(weir_buffer *buffer, size_t count);
void weir_buffer_free(weir_buffer *buffer);

/* Room for `count` more bytes. The caller adds what it writes there to `length`. */
static inline char *weir_buffer_reserve(weir_buffer *buffer, size_t count)
{
    if (buffer->capacity - buffer->length <= count) weir_buffer_grow(buffer, count);
    return buffer->data + buffer->length;
}

static inline void weir_put(weir_buffer *buffer, weir_slice text)
{
    if (text.length == 0) return;
    memcpy(weir_buffer_reserve(buffer, text.length), text.data, text.length);
    buffer->length += text.length;
}

static inline void weir_put_char(weir_buffer *buffer, char byte)
{
    *weir_buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void weir_put_text(weir_buffer *buffer, const char *text)
{
    weir_put(buffer, weir_slice_of(text));
}

__attribute__((format(printf, 2, 3))) void weir_put_format(weir_buffer *buffer, const char *format,
                                                           ...);
void weir_put_count(weir_buffer *buffer, uint64_t count);
void weir_put_hex(weir_buffer *buffer, uint64_t value, unsigned digit_count);

static inline weir_slice weir_buffer_slice(const weir_buffer *buffer)
{
    return (weir_slice){buffer->data, buffer->length};
}

/* The content as a C string, valid until the buffer next changes. */
const char *weir_buffer_string(weir_buffer *buffer);

/* Drops the first `count` bytes. */
void weir_buffer_consume(weir_buffer *buffer, size_t count);
