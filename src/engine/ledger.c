#include "engine/ledger.h"

void weir_ledger_free(weir_ledger *ledger)
{
    weir_table_free_all(&ledger->by_name);
}

void weir_ledger_set(weir_ledger *ledger, weir_memo memo)
{
    weir_memo *old = weir_table_find_named(&ledger->by_name, memo.name);
    if (old) weir_table_remove_named(&ledger->by_name, old);
    if (memo.value.length) {
        weir_memo *kept =
            weir_table_create_named(&ledger->by_name, memo.name, sizeof *kept + memo.value.length);
        kept->value =
            (weir_slice){memcpy(kept + 1, memo.value.data, memo.value.length), memo.value.length};
    }
    free(old);
}

weir_slice weir_ledger_get(const weir_ledger *ledger, weir_slice name)
{
    const weir_memo *found = weir_table_find_named(&ledger->by_name, name);
    return found ? found->value : (weir_slice){0};
}

static int compare_names(const void *a, const void *b)
{
    return weir_slice_compare(((const weir_memo *)a)->name, ((const weir_memo *)b)->name);
}

weir_memos weir_ledger_list(const weir_ledger *ledger, weir_arena *arena, weir_slice start)
{
    weir_memos found = {0};
    size_t cursor = 0;
    for (const weir_memo *each; (each = weir_table_next(&ledger->by_name, &cursor));) {
        if (!weir_slice_starts_with(each->name, start)) continue;
        WEIR_ARENA_PUSH(
            arena, &found,
            (weir_memo){weir_arena_copy(arena, each->name), weir_arena_copy(arena, each->value)});
    }
    WEIR_SORT(&found, compare_names);
    return found;
}

void weir_encode_memo(weir_buffer *out, weir_memo memo)
{
    weir_encode_bytes(out, memo.name);
    weir_encode_bytes(out, memo.value);
}

weir_memo weir_decode_memo(weir_decoder *in)
{
    const weir_slice name = weir_decode_bytes(in);
    return (weir_memo){name, weir_decode_bytes(in)};
}
