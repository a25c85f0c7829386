/* The events that a stream has taken in lately, to know a repeat by. */
#pragma once

#include "base/calendar.h"
#include "base/codec.h"
#include "base/table.h"

typedef struct weir_sighting {
    weir_digest identity;
    uint64_t content;
    weir_time arrival;
    struct weir_sighting *next;
} weir_sighting;

/* Where the identity is a digest of the content, an event has none besides. */
static inline bool weir_sighting_agrees(const weir_sighting *earlier, uint64_t content)
{
    return content == 0 || earlier->content == content;
}

/* Starts zeroed. */
typedef struct {
    weir_table table;
    weir_sighting *oldest, *newest;
} weir_dedupe;

/* NULL unless it arrived after `since`. */
const weir_sighting *weir_dedupe_find(const weir_dedupe *dedupe, weir_digest identity,
                                      weir_time since);

/* Arrivals must not go back in time. */
void weir_dedupe_add(weir_dedupe *dedupe, weir_sighting sighting);

/* Forgets those that arrived at or before `time`. */
void weir_dedupe_forget(weir_dedupe *dedupe, weir_time time);
void weir_dedupe_free(weir_dedupe *dedupe);

/*     count, then for each: identity:word,word content:word arrival:signed */
void weir_dedupe_save(const weir_dedupe *dedupe, weir_buffer *out);
void weir_dedupe_load(weir_dedupe *dedupe, weir_decoder *in);
