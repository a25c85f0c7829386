/* Turns bytes as they were sent into UTF-8: out of gzip, and out of another encoding.
 *
 * The encoding is that of the byte order mark, else the one named, else UTF-16 if every other byte
 * is zero, else that of an XML declaration, else UTF-8. One-byte encodings look alike, so none is
 * ever guessed. UTF-8 passes through unchecked, for the readers to check with a position. */
#pragma once

#include <iconv.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/error.h"

/* Starts zeroed but for `encoding`, and must not move. */
typedef struct {
    weir_slice encoding; /* May be empty. */

    enum { WEIR_PACKING_UNKNOWN, WEIR_PACKING_NONE, WEIR_PACKING_GZIP } packing;
    z_stream inflater;
    bool is_mid_member;
    weir_buffer waiting; /* Unzipped, and not yet converted. */
    bool is_settled, converts;
    iconv_t converter;
    char name[40];
    weir_position position; /* After all that it has converted. */
} weir_unpacker;

/* Takes some of `bytes`, and appends a bounded amount to `text`; call it until `bytes` is empty.
 * The first bytes given must be two, or all there are. `is_last` says that none will follow. */
weir_status weir_unpack(weir_unpacker *unpacker, weir_slice *bytes, bool is_last, weir_buffer *text,
                        weir_error *error);
void weir_unpacker_free(weir_unpacker *unpacker);

/* Replaces a whole message with its text, which is in `arena` if it differs. It stops once that is
 * over `size_max`, so the caller's check of the size fails and memory stays bounded. */
weir_status weir_unpack_message(weir_arena *arena, weir_slice encoding, uint64_t size_max,
                                weir_slice *message, weir_error *error);

bool weir_is_gzip(weir_slice bytes);

/* Fails with WEIR_UNSUPPORTED for an encoding that is not known. */
weir_status weir_encoding_check(weir_slice encoding, weir_error *error);
