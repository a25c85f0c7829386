/* One record of a partition's log in memory, with an index of its events by track. */
#pragma once

#include "cluster/courier.h"
#include "store/tracks.h"

typedef struct {
    uint64_t track;   /* As in store/tracks.h, or the number of a question. */
    uint32_t ordinal; /* Of the event, among the record's. */
    uint32_t part;    /* Of a bundle. */
    weir_slice entry; /* Empty for the end of an answer. */
    weir_time clock;
} weir_page_slot;

typedef struct weir_page {
    uint32_t partition;
    int64_t first, end; /* It stands for these offsets, of which only the last has a record. */
    weir_buffer bytes;
    WEIR_VECTOR(weir_page_slot) slots; /* By track, then ordinal. */
    weir_error fault;                  /* Why it cannot be read, if it cannot. */
    weir_time loaded_at;
    struct weir_page *newer;
} weir_page;

/* `record` may be NULL, for offsets that have none. */
weir_page *weir_page_create(const rd_kafka_message_t *record);
void weir_page_destroy(weir_page *page);
size_t weir_page_size(const weir_page *page);

/* The first on the track from that ordinal on; or NULL. */
const weir_page_slot *weir_page_find(const weir_page *page, uint64_t track, uint64_t ordinal);

/* As the readers of `stream` get it. It points into `arena` and the page. */
weir_event weir_page_slot_read(const weir_page_slot *slot, weir_stream_id stream,
                               weir_arena *arena);
