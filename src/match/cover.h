/* Chooses what to index a filter by: a set of clues, such that every event which matches the
 * filter shows at least one of them, and few other events do. */
#pragma once

#include "match/filter.h"

typedef enum {
    WEIR_CLUE_ANY_EVENT,
    WEIR_CLUE_METADATA,
    WEIR_CLUE_METADATA_PREFIX,
    WEIR_CLUE_CLASS,
    WEIR_CLUE_TARGET, /* One of the event's places, actions, tags or contents is this, or of it. */
    WEIR_CLUE_TARGET_NAME, /* The same, by a name. */
    WEIR_CLUE_TAG_KEY,     /* See weir_tag_pattern_key. */
    WEIR_CLUE_TAG_RANGE,   /* A tag's number is between two others. */
    WEIR_CLUE_GEOMETRY,    /* The event is in the box of this one. */
    WEIR_CLUE_PROPERTY,    /* Some triple has this property. */
    WEIR_CLUE_VALUE,       /* A path has this value. */
    WEIR_CLUE_RANGE,       /* A path has a number between two others. */
} weir_clue_kind;

typedef struct {
    weir_clue_kind kind;
    unsigned field; /* The weir_check that metadata or a target is for. */
    weir_slice text;
    weir_term term;
    const weir_slot *slot;
    double low, high;
    const weir_geometry *geometry;
} weir_clue;

typedef WEIR_VECTOR(weir_clue) weir_clues;

/* How many filters are indexed by this clue already; for a range, by any range of its path. */
typedef size_t weir_crowd_counter(const void *context, const weir_clue *clue);

weir_clues weir_cover(weir_arena *arena, const weir_filter *filter, weir_crowd_counter *count_crowd,
                      const void *context);
