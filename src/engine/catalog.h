/* Everything that can be read, by name, and who reads what. A subscription or a reasoner reads
 * streams and is one, so all three are a weir_stream here. */
#pragma once

#include "engine/dedupe.h"
#include "engine/twins.h"
#include "match/index.h"

typedef uint64_t weir_stream_id;

typedef enum {
    WEIR_COUNT_EVENTS, /* Kept for ever. The others start from zero with the process. */
    WEIR_COUNT_DUPLICATES,
    WEIR_COUNT_LATE,
    WEIR_COUNT_NO_KEY,
    WEIR_COUNT_NO_TIME,
    WEIR_COUNT_MISMATCHES,
    WEIR_COUNT_MISSED_WINDOW,
    WEIR_COUNT_RULE_FAULTS,
    WEIR_COUNT_OVERRUNS,
    WEIR_COUNTER_COUNT,
} weir_counter;

typedef struct weir_stream weir_stream;
typedef WEIR_VECTOR(weir_stream *) weir_streams;

/* What only published streams and reasoners have. */
typedef struct {
    weir_twins twins;
    weir_dedupe dedupe;
    weir_reasoner *reasoner;
    /* The reasoner's, for all that follows from one published event. Making events of its results
     * has a budget apart, since a replay does not do that and must come to the same windows. */
    weir_budget budget, results_budget;
    uint64_t budget_cascade;
} weir_stream_state;

struct weir_stream {
    weir_slice name;   /* Followed by a NUL. */
    weir_stream_id id; /* What the log knows it by. Never reused. */
    /* NULL once the config no longer has it. The name keeps its id, so that putting it back, after
     * a slip, brings its events back too. */
    weir_definition *definition;
    bool is_from_config;
    weir_stream_state *state;
    weir_index_entry **entries; /* A subscription's, in the index of each of its sources. */

    weir_index *subscriptions; /* Those that read it; NULL until there is one. */
    weir_streams reasoners;    /* Those that read it, in order of id. */
    size_t reader_count;

    uint64_t last_seen; /* The sequence number of the last event that was offered to it. */
    uint64_t counters[WEIR_COUNTER_COUNT];
};

/* It must not move. */
typedef struct {
    weir_dictionary dictionary;
    weir_quad_store *knowledge;
    weir_lazy_graphs lazy;
    weir_table by_name, by_id;
    weir_stream_id last_id;
    weir_stream *rejects;
    bool has_unshown_facts; /* Some reasoner has yet to be asked to show them. */
} weir_catalog;

void weir_catalog_init(weir_catalog *catalog);
void weir_catalog_free(weir_catalog *catalog);

/* NULL unless it has a definition. */
weir_stream *weir_catalog_find(const weir_catalog *catalog, weir_slice name);

/* NULL if it was removed. It may lack a definition. */
weir_stream *weir_catalog_find_id(const weir_catalog *catalog, weir_stream_id id);

/* Fails with WEIR_NOT_FOUND, suggesting a name that is near. */
weir_status weir_catalog_get(const weir_catalog *catalog, weir_slice name, weir_stream **stream,
                             weir_error *error);

/* Fails with WEIR_CONFLICT for a stream whose events only weir makes. */
weir_status weir_stream_check_publishable(const weir_catalog *catalog, const weir_stream *stream,
                                          weir_error *error);

/* All of them, with a definition or not, in order of id. The caller frees the items. */
weir_streams weir_catalog_list(const weir_catalog *catalog);

/* Brings the knowledge base up to date with the twins and the reasoners. Call it before reading. */
void weir_catalog_refresh_knowledge(weir_catalog *catalog);

int weir_stream_compare(const void *a, const void *b);

/* A new stream without a definition. */
weir_stream *weir_catalog_create(weir_catalog *catalog, weir_slice name, weir_stream_id id);

/* Gives a stream that has a definition its state, and makes it read its sources. */
void weir_catalog_start(weir_catalog *catalog, weir_stream *stream);

/* Undoes that, and frees the definition. Those that read the stream go on doing so. */
void weir_catalog_stop(weir_catalog *catalog, weir_stream *stream);

/* Forgets a stream that is stopped and has no readers. */
void weir_catalog_erase(weir_catalog *catalog, weir_stream *stream);
