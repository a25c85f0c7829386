#include "query/stored_rows.h"

#include "rdf/encoding.h"

weir_slice weir_encode_rows(weir_arena *arena, const weir_rows *rows, size_t width)
{
    weir_buffer bytes = {.arena = arena};
    weir_term_context context = {0};
    WEIR_EACH (row, rows) weir_encode_row(&bytes, &context, *row, width);
    return weir_buffer_slice(&bytes);
}

weir_rows weir_decode_rows(weir_decoder *in, weir_arena *arena, size_t width)
{
    weir_term_context context = {0};
    weir_rows rows = {0};
    while (width && in->rest.length && !in->failed) {
        WEIR_ARENA_PUSH(arena, &rows, weir_decode_row(in, arena, &context, width));
    }
    return rows;
}
