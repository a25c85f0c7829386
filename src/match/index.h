/* The subscription index of one stream: narrows all its filters down to the few that an event
 * might match. The cost follows that few, and the size of the event. */
#pragma once

#include "match/filter.h"

typedef struct weir_index weir_index;
typedef struct weir_index_entry weir_index_entry;

typedef WEIR_VECTOR(void *) weir_candidates;

weir_index *weir_index_create(void);

/* Every entry must have been removed. */
void weir_index_destroy(weir_index *index);

/* `filter` must outlive the entry. */
weir_index_entry *weir_index_add(weir_index *index, const weir_filter *filter, void *owner);
void weir_index_remove(weir_index *index, weir_index_entry *entry);

/* Whether any of its filters reads the knowledge base. */
bool weir_index_needs_knowledge(const weir_index *index);

/* Whether it does, but only for `type`. */
bool weir_index_needs_only_classes(const weir_index *index);

/* The owners of all the filters that the event matches, and perhaps of some others, each once and
 * in no set order. `work` bounds the steps for each path that is followed. */
weir_candidates weir_index_search(weir_index *index, weir_sample *sample, uint64_t work);

/* Says in words what the entry is indexed by, such as "key" or "a range of a value". */
const char *weir_index_entry_describe(const weir_index_entry *entry, weir_arena *arena);
