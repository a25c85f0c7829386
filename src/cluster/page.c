#include "cluster/page.h"

#include "cluster/mail.h"

static int compare_slots(const void *left, const void *right)
{
    const weir_page_slot *a = left;
    const weir_page_slot *b = right;
    return a->track != b->track ? (a->track > b->track ? 1 : -1)
                                : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

/* `question` is 0 unless it is a part of an answer. */
static weir_status add_event(weir_page *page, weir_arena *arena, weir_slice bytes,
                             uint64_t question, uint32_t *ordinal)
{
    weir_entry entry;
    if (weir_decode_count(&(weir_decoder){.rest = bytes}) != WEIR_ENTRY_EVENT) return WEIR_OK;
    weir_arena_reset(arena);
    WEIR_TRY(weir_decode_entry(bytes, arena, &entry, &page->fault));
    const weir_event *event = entry.logged.event;
    for (uint32_t part = 0; part < weir_event_span(event); part++) {
        weir_page_slot slot = {question, (*ordinal)++, part, bytes, entry.clock};
        const weir_slice watcher =
            event->notices.count ? event->notices.items[part].watcher : (weir_slice){0};
        WEIR_EACH (stream, &entry.logged.streams) {
            if (!question) slot.track = *stream;
            WEIR_PUSH(&page->slots, slot);
            if (question || !watcher.length) continue;
            slot.track = weir_watcher_track(*stream, watcher);
            WEIR_PUSH(&page->slots, slot);
        }
    }
    return WEIR_OK;
}

static weir_status index_page(weir_page *page, weir_arena *arena)
{
    weir_decoder in = {.rest = weir_buffer_slice(&page->bytes)};
    uint32_t ordinal = 0;
    uint64_t kind;
    for (weir_slice item; weir_parcel_next(&in, &kind, &item);) {
        if (kind != WEIR_ITEM_ENTRY && kind != WEIR_ITEM_ANSWER) continue;
        weir_decoder rest = {.rest = item};
        const uint64_t question = kind == WEIR_ITEM_ANSWER ? weir_decode_word(&rest) : 0;
        if (question && !rest.rest.length) {
            WEIR_PUSH(&page->slots, (weir_page_slot){.track = question, .ordinal = ordinal++});
        }
        WEIR_TRY(add_event(page, arena, rest.rest, question, &ordinal));
    }
    WEIR_SORT(&page->slots, compare_slots);
    return in.failed ? weir_fail(&page->fault, WEIR_DAMAGED, "a record of the log cannot be read")
                     : WEIR_OK;
}

weir_page *weir_page_create(const rd_kafka_message_t *record)
{
    weir_page *page = WEIR_NEW(weir_page);
    bool is_parcel = false;
    if (!record || weir_record_is_parcel(record, &is_parcel, &page->fault) != WEIR_OK ||
        !is_parcel) {
        return page;
    }
    weir_arena arena = {0};
    weir_put(&page->bytes, (weir_slice){record->payload, record->len});
    if (index_page(page, &arena) != WEIR_OK) page->slots.count = 0;
    weir_arena_free(&arena);
    return page;
}

void weir_page_destroy(weir_page *page)
{
    weir_buffer_free(&page->bytes);
    free(page->slots.items);
    free(page);
}

size_t weir_page_size(const weir_page *page)
{
    return sizeof *page + page->bytes.capacity + page->slots.capacity * sizeof *page->slots.items;
}

static bool is_before(const weir_page_slot *slot, uint64_t track, uint64_t ordinal)
{
    return slot->track < track || (slot->track == track && slot->ordinal < ordinal);
}

const weir_page_slot *weir_page_find(const weir_page *page, uint64_t track, uint64_t ordinal)
{
    WEIR_BISECT(place, &page->slots, is_before(&page->slots.items[place], track, ordinal));
    return place < page->slots.count && page->slots.items[place].track == track
               ? &page->slots.items[place]
               : NULL;
}

weir_event weir_page_slot_read(const weir_page_slot *slot, weir_stream_id stream, weir_arena *arena)
{
    weir_entry entry;
    weir_decode_entry(slot->entry, arena, &entry, &(weir_error){0}); /* It has been read before. */
    size_t index = 0;
    while (index < entry.logged.streams.count && entry.logged.streams.items[index] != stream) {
        index++;
    }
    const weir_event event = weir_entry_event_on(&entry, index);
    return weir_event_part(arena, &event, slot->part);
}
