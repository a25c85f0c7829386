#include "cluster/sequencer.h"

void weir_encode_dispatch(weir_buffer *out, const weir_dispatch *dispatch)
{
    weir_encode_count(out, dispatch->hop);
    weir_encode_count(out, dispatch->rank);
    weir_encode_signed(out, dispatch->made_at);
    weir_put(out, dispatch->errand);
}

weir_dispatch weir_decode_dispatch(weir_decoder *in)
{
    const uint64_t hop = weir_decode_count(in);
    weir_dispatch dispatch = {.hop = hop < WEIR_HOP_COUNT ? (unsigned)hop : WEIR_HOP_COUNT - 1};
    dispatch.rank = weir_decode_count(in);
    dispatch.made_at = weir_decode_signed(in);
    dispatch.errand = in->rest;
    if (!in->rest.length) weir_decoder_fail(in);
    return dispatch;
}

void weir_sequencer_free(weir_sequencer *sequencer)
{
    for (unsigned hop = 0; hop < WEIR_HOP_COUNT; hop++) {
        weir_sequencer_drop(sequencer, hop, sequencer->held[hop].count);
        free(sequencer->held[hop].items);
    }
}

void weir_sequencer_hold(weir_sequencer *sequencer, const weir_dispatch *dispatch)
{
    weir_held held = {*dispatch, sequencer->serial++};
    held.dispatch.errand.data = memcpy(weir_allocate(dispatch->errand.length),
                                       dispatch->errand.data, dispatch->errand.length);
    WEIR_PUSH(&sequencer->held[dispatch->hop], held);
    sequencer->size += dispatch->errand.length + sizeof held;
}

weir_time weir_sequencer_mark(const weir_sequencer *sequencer, unsigned hop, uint32_t sender_count)
{
    weir_time mark = INT64_MAX;
    for (uint32_t i = 0; i < sender_count; i++) {
        if (sequencer->heard[i][hop] < mark) mark = sequencer->heard[i][hop];
    }
    return mark;
}

static int compare_held(const void *left, const void *right)
{
    const weir_held *a = left;
    const weir_held *b = right;
    if (a->dispatch.rank != b->dispatch.rank) return a->dispatch.rank > b->dispatch.rank ? 1 : -1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

size_t weir_sequencer_sort(weir_sequencer *sequencer, unsigned hop, weir_time mark)
{
    WEIR_SORT(&sequencer->held[hop], compare_held);
    size_t count = sequencer->held[hop].count;
    while (count && sequencer->held[hop].items[count - 1].dispatch.made_at >= mark) count--;
    return count;
}

void weir_sequencer_drop(weir_sequencer *sequencer, unsigned hop, size_t count)
{
    weir_held *items = sequencer->held[hop].items;
    for (size_t i = 0; i < count; i++) {
        sequencer->size -= items[i].dispatch.errand.length + sizeof *items;
        free((char *)items[i].dispatch.errand.data);
    }
    sequencer->held[hop].count -= count;
    if (count) memmove(items, items + count, sequencer->held[hop].count * sizeof *items);
}

void weir_sequencer_save(const weir_sequencer *sequencer, weir_buffer *out)
{
    weir_buffer one = {0};
    for (unsigned hop = 0; hop < WEIR_HOP_COUNT; hop++) {
        WEIR_EACH (each, &sequencer->held[hop]) {
            one.length = 0;
            weir_encode_dispatch(&one, &each->dispatch);
            weir_encode_bytes(out, weir_buffer_slice(&one));
        }
    }
    weir_buffer_free(&one);
}

void weir_sequencer_load(weir_sequencer *sequencer, weir_decoder *in)
{
    while (in->rest.length && !in->failed) {
        weir_decoder one = {.rest = weir_decode_bytes(in)};
        const weir_dispatch dispatch = weir_decode_dispatch(&one);
        if (one.failed) {
            weir_decoder_fail(in);
        } else {
            weir_sequencer_hold(sequencer, &dispatch);
        }
    }
}
