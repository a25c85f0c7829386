#include "rdf/event.h"

weir_slice weir_derived_id(weir_arena *arena, const weir_slice *parts, size_t count)
{
    weir_buffer bytes = {.arena = arena};
    weir_buffer_reserve(&bytes, 256);
    for (size_t i = 0; i < count; i++) weir_encode_bytes(&bytes, parts[i]);
    const weir_digest digest = weir_digest_of(weir_buffer_slice(&bytes));
    bytes.length = 0;
    weir_put_hex(&bytes, digest.high, 16);
    weir_put_hex(&bytes, digest.low, 16);
    return weir_buffer_slice(&bytes);
}

weir_event weir_event_unbundle(weir_arena *arena, const weir_event *bundle, size_t index)
{
    weir_event one = *bundle;
    one.notices = (weir_notices){&bundle->notices.items[index], 1, 1};
    one.id = weir_derived_id(arena, (weir_slice[]){bundle->id, one.notices.items->watcher}, 2);
    if (one.sequence) one.sequence += index;
    if (one.origin.sequence) one.origin.sequence += index;
    if (index) one.origin.gap = 0;
    return one;
}
