#include "reason/shown.h"

#include "base/sift.h"

static bool is_before(const weir_shown_fact *a, const weir_shown_fact *b)
{
    return a->stamp < b->stamp;
}

static void put(weir_shown_fact *items, size_t index, weir_shown_fact item)
{
    items[index] = item;
}

static void push(weir_shown *heap, weir_shown_fact item)
{
    WEIR_PUSH(heap, item);
    WEIR_SIFT(heap, heap->count - 1, item, is_before, put);
}

static weir_shown_fact pop(weir_shown *heap)
{
    const weir_shown_fact first = heap->items[0];
    const weir_shown_fact last = heap->items[--heap->count];
    WEIR_SIFT(heap, 0, last, is_before, put);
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
