#include "reason/shown.h"

static void push(weir_shown *heap, weir_shown_fact item)
{
    WEIR_PUSH(heap, item);
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2].stamp > item.stamp; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = item;
}

static weir_shown_fact pop(weir_shown *heap)
{
    const weir_shown_fact first = heap->items[0];
    const weir_shown_fact last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1].stamp < heap->items[child].stamp;
        if (heap->items[child].stamp >= last.stamp) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

static weir_quad quad_of(const weir_showcase *showcase, const weir_fact *fact)
{
    return (weir_quad){{fact->at[0], fact->at[1], fact->at[2], showcase->graph}};
}

void weir_shown_add(weir_shown *shown, const weir_showcase *showcase, weir_facts *facts,
                    size_t fact)
{
    weir_fact *added = &facts->all.items[fact];
    const weir_quad quad = quad_of(showcase, added);
    if (showcase->store) weir_quad_store_add(showcase->store, WEIR_LIVE, &quad);
    added->flags |= WEIR_FACT_SHOWN;
    push(shown, (weir_shown_fact){added->stamp, fact});
}

void weir_shown_expire(weir_shown *shown, const weir_showcase *showcase, weir_facts *facts,
                       weir_stamp horizon)
{
    while (shown->count && shown->items[0].stamp <= horizon) {
        const size_t number = pop(shown).fact;
        weir_fact *fact = &facts->all.items[number];
        if (fact->stamp > horizon) {
            push(shown, (weir_shown_fact){fact->stamp, number});
            continue;
        }
        const weir_quad quad = quad_of(showcase, fact);
        if (showcase->store) weir_quad_store_remove(showcase->store, WEIR_LIVE, &quad);
        fact->flags &= (uint8_t)~WEIR_FACT_SHOWN;
    }
}

void weir_shown_rebuild(weir_shown *shown, const weir_facts *facts)
{
    shown->count = 0;
    for (size_t number = 0; number < facts->all.count; number++) {
        const weir_fact *fact = &facts->all.items[number];
        if (fact->flags & WEIR_FACT_SHOWN) push(shown, (weir_shown_fact){fact->stamp, number});
    }
}

void weir_shown_stock(const weir_shown *shown, const weir_showcase *showcase,
                      const weir_facts *facts)
{
    WEIR_EACH (each, shown) {
        const weir_quad quad = quad_of(showcase, &facts->all.items[each->fact]);
        weir_quad_store_add(showcase->store, WEIR_LIVE, &quad);
    }
}
