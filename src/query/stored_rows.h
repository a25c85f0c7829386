/* Rows of one width as stored bytes: each row's terms in turn, as in rdf/encoding.h. */
#pragma once

#include "base/codec.h"
#include "query/solve.h"

/* The bytes are in `arena`. Rows with no columns take none. */
weir_slice weir_encode_rows(weir_arena *arena, const weir_rows *rows, size_t width);

/* Takes all that is left of `in`. The rows point into that, and into `arena`. */
weir_rows weir_decode_rows(weir_decoder *in, weir_arena *arena, size_t width);
