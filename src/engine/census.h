/* The properties and classes that the broker has met, in events and in loaded knowledge. */
#pragma once

#include "base/codec.h"
#include "rdf/graph.h"

enum { WEIR_CENSUS_MAX = 100000, WEIR_CENSUS_RECENT_COUNT = 2048 };

/* Starts zeroed. Once it is full it learns no more names. */
typedef struct {
    weir_arena arena;
    weir_terms names;
    weir_table by_hash, by_local_name;
    bool has_met_axiom; /* In an event. Until then, twins cannot change what an event entails. */
    uint64_t recent[WEIR_CENSUS_RECENT_COUNT]; /* The hashes of names that need no second look. */
} weir_census;

void weir_census_free(weir_census *census);

void weir_census_note_event(weir_census *census, const weir_graph *graph);
void weir_census_note_knowledge(weir_census *census, const weir_graph *graph);

/* For a name that it has not met, one that it has with the same local name, in any case. Otherwise
 * WEIR_NO_TERM. */
weir_term weir_census_find_namesake(const weir_census *census, weir_term name);

/*     has_met_axiom:count count, then that many IRIs as bytes */
void weir_census_save(const weir_census *census, weir_buffer *out);
void weir_census_load(weir_census *census, weir_decoder *in);
