#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_MIN = 512, BLOCK_MAX = 1 << 20 };

typedef struct weir_arena_block {
    struct weir_arena_block *previous;
    size_t size, total_size; /* The second counts those before it too. */
    char bytes[];
} block;

static void use_block(weir_arena *arena, block *fresh)
{
    *arena = (weir_arena){.block = fresh, .next = fresh->bytes, .room = fresh->size};
    WEIR_POISON(fresh->bytes, fresh->size);
}

void weir_arena_extend(weir_arena *arena, size_t size)
{
    size_t room = arena->block ? arena->block->size * 2 : BLOCK_MIN;
    if (room > BLOCK_MAX) room = BLOCK_MAX;
    if (room < size) room = size;
    block *fresh = weir_allocate(sizeof(block) + room);
    fresh->previous = arena->block;
    fresh->size = room;
    fresh->total_size = room + weir_arena_size(arena);
    use_block(arena, fresh);
}

void *weir_arena_zeroed(weir_arena *arena, size_t count, size_t size)
{
    return memset(weir_arena_allocate(arena, count * size), 0, count * size);
}

void *weir_arena_duplicate(weir_arena *arena, const void *bytes, size_t size)
{
    void *copy = weir_arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

weir_slice weir_arena_copy(weir_arena *arena, weir_slice text)
{
    char *copy = weir_arena_allocate(arena, text.length + 1);
    if (text.length) memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return (weir_slice){copy, text.length};
}

weir_slice weir_arena_format(weir_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = weir_arena_allocate(arena, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return (weir_slice){text, length};
}

void *weir_arena_double(weir_arena *arena, void *items, size_t *capacity, size_t size)
{
    const size_t used = *capacity * size;
    *capacity *= 2;
    return memcpy(weir_arena_allocate(arena, 2 * used), items, used);
}

static void free_blocks(block *newest)
{
    while (newest) {
        block *previous = newest->previous;
        free(newest);
        newest = previous;
    }
}

void weir_arena_rewind(weir_arena *arena, weir_arena mark)
{
    while (arena->block != mark.block) {
        block *previous = arena->block->previous;
        free(arena->block);
        arena->block = previous;
    }
    *arena = mark;
    WEIR_POISON(mark.next, mark.room);
}

size_t weir_arena_size(const weir_arena *arena)
{
    return arena->block ? arena->block->total_size : 0;
}

void weir_arena_reset(weir_arena *arena)
{
    if (!arena->block || arena->block->size > BLOCK_MAX) {
        weir_arena_free(arena);
        return;
    }
    free_blocks(arena->block->previous);
    arena->block->previous = NULL;
    arena->block->total_size = arena->block->size;
    use_block(arena, arena->block);
}

void weir_arena_free(weir_arena *arena)
{
    free_blocks(arena->block);
    *arena = (weir_arena){0};
}
