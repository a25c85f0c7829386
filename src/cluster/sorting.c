#include "cluster/sorting.h"

#include "engine/publishing.h"

enum { EVENT_SIZE_MAX = 20 << 20 };

typedef struct {
    weir_arena *arena;
    weir_letters *errands;
    size_t largest;
} sorter;

static void hand(void *context, uint32_t share, weir_slice errand)
{
    sorter *self = context;
    WEIR_ARENA_PUSH(
        self->arena, self->errands,
        (weir_letter){.partition = share, .value = weir_arena_copy(self->arena, errand)});
    if (errand.length > self->largest) self->largest = errand.length;
}

/* Not by a step, after which monitors would be judged with nowhere to send what they find. */
weir_status weir_sort_message(weir_engine *engine, weir_entry *entry, weir_arena *arena,
                              weir_letters *errands, weir_receipt *receipt, weir_error *error)
{
    sorter self = {arena, errands, 0};
    weir_receipt counts = {0};
    const weir_time clock = engine->clock;
    entry->publish.may_create = false;
    const weir_status status =
        weir_publish(engine, entry, &(weir_sink){.context = &self, .hand = hand}, &counts, error);
    engine->clock = clock;
    weir_arena_reset(&engine->scratch);
    if (receipt) *receipt = counts;
    if (status != WEIR_OK || self.largest <= EVENT_SIZE_MAX) return status;
    return weir_fail(error, WEIR_TOO_LARGE, "an event takes over the %d MB that a cluster allows",
                     EVENT_SIZE_MAX >> 20);
}
