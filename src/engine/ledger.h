/* Named bytes that the engine keeps for the layers above, and never reads: what the sources and
 * sinks are, and how far each has got. They change by entries, so a position is committed together
 * with the events that it covers.
 *
 *     memo   name:bytes value:bytes */
#pragma once

#include "base/codec.h"
#include "base/table.h"

typedef struct {
    weir_slice name, value;
} weir_memo;

typedef WEIR_VECTOR(weir_memo) weir_memos;

/* Starts zeroed. */
typedef struct {
    weir_table by_name;
} weir_ledger;

void weir_ledger_free(weir_ledger *ledger);

/* It keeps a copy. An empty value removes the name. */
void weir_ledger_set(weir_ledger *ledger, weir_memo memo);

/* Empty if there is none. It lasts until that name is set. */
weir_slice weir_ledger_get(const weir_ledger *ledger, weir_slice name);

/* Copies of those whose names start so, in order of name. */
weir_memos weir_ledger_list(const weir_ledger *ledger, weir_arena *arena, weir_slice start);

void weir_encode_memo(weir_buffer *out, weir_memo memo);
weir_memo weir_decode_memo(weir_decoder *in);
