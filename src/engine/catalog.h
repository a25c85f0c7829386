/* Everything that can be read, by name, and who reads what. A subscription or a reasoner reads
 * streams and is one, so all three are a weir_stream here. */
#pragma once

#include "engine/census.h"
#include "engine/dedupe.h"
#include "engine/inlet.h"
#include "engine/interests.h"
#include "engine/marks.h"
#include "engine/monitors.h"
#include "match/gazetteer.h"
#include "reason/query_windows.h"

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
    WEIR_COUNT_REJECTED,
    WEIR_COUNT_IGNORED,
    WEIR_COUNT_LOOPS,
    WEIR_COUNT_EMPTY,
    WEIR_COUNT_NO_POSITION,
    WEIR_COUNT_BAD_POSITIONS,
    WEIR_COUNT_REJUDGED,
    WEIR_COUNT_UNKNOWN_READERS,
    WEIR_COUNT_UNREAD,
    WEIR_COUNTER_COUNT,
} weir_counter;

/* What only published streams and reasoners have. */
typedef struct {
    weir_twins twins;
    weir_dedupe dedupe;
    bool has_holdings; /* See engine/holdings.h. */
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
    uint64_t reset_count; /* How often a new definition has cleared its state. */
    uint64_t generation;  /* The catalog's, when it last started afresh. */
    bool is_from_config;
    bool is_changed;     /* By the entry that is being applied. */
    bool is_catching_up; /* A subscription with `since` that has yet to reach the present. */
    uint64_t progress;   /* The sequence number up to which it has read. */
    weir_query_windows *windows; /* A subscription's that has a `query`; else NULL. */
    weir_monitor *monitor;       /* A subscription's that follows keys; else NULL. */
    weir_stream_state *state;
    weir_inlet *inlet;          /* NULL until it needs one. */
    weir_index_entry **entries; /* A subscription's, in the index of each of its sources. */

    weir_index *subscriptions;   /* Those that read it; NULL until there is one. */
    weir_streams window_readers; /* The reasoners and queries that read it, in order of id. */
    weir_streams early_readers;  /* Likewise those with `early`, which are in the index too. */
    weir_audience *audience;     /* NULL unless monitors judge its twins. */
    uint32_t reader_count, sender_count; /* The latter name it in `to`. */

    weir_marks *marks; /* NULL until another broker's event has been reflected into it. */
    uint64_t last_own; /* The sequence number of the last event that began on it; 0 if not known. */

    weir_time outage;    /* See engine/outages.h. */
    uint64_t cut_off_in; /* The catalog's count of outages, at the last that took it in. */
    uint64_t last_seen;  /* The sequence number of the last event that was offered to it. */
    uint64_t event_count;
    uint64_t *mishaps; /* The other counters; NULL while all are 0, as most subscriptions' stay. */
};

static inline uint64_t weir_stream_counter(const weir_stream *stream, weir_counter counter)
{
    if (counter == WEIR_COUNT_EVENTS) return stream->event_count;
    return stream->mishaps ? stream->mishaps[counter] : 0;
}

static inline void weir_stream_count(weir_stream *stream, weir_counter counter, uint64_t amount)
{
    if (counter == WEIR_COUNT_EVENTS) {
        stream->event_count += amount;
    } else if (amount) {
        if (!stream->mishaps) {
            stream->mishaps = weir_allocate_zeroed(WEIR_COUNTER_COUNT, sizeof *stream->mishaps);
        }
        stream->mishaps[counter] += amount;
    }
}

/* It must not move. */
typedef struct weir_catalog {
    weir_dictionary dictionary;
    weir_quad_store *knowledge;
    weir_lazy_graphs lazy;
    weir_table by_name, by_id;
    weir_stream_id last_id;
    weir_stream *rejects;
    weir_streams with_inlets, with_windows, catching_up;
    weir_streams expiring;          /* Those with `expire`, in order of id. */
    weir_time next_expiry;          /* None of their twins is due before. */
    size_t counts[WEIR_KIND_COUNT]; /* Of the definitions, but for weir's own. */
    weir_streams in_network;        /* The subscriptions with `scope: network`, in order of id. */
    weir_interests interests;
    /* They change with any definition, and with those that may bear on what is asked of others. */
    uint64_t version, network_version;
    /* Where engines have shares, their driver raises this before each change of the definitions, to
     * a number that is the same for all. Elsewhere it is 0. */
    uint64_t generation;
    weir_census census;
    weir_fences fences;
    weir_lexicon *lexicon;
    weir_monitors monitors;
    uint64_t outage_count;
    uint64_t classes_version; /* Of the loaded knowledge, when this was last asked of it: */
    bool has_implied_classes; /* see weir_schema_implies_classes. */
    bool has_unshown_facts;   /* Some reasoner has yet to be asked to show them. */
} weir_catalog;

void weir_catalog_init(weir_catalog *catalog);
void weir_catalog_free(weir_catalog *catalog);

/* NULL unless it has a definition. */
weir_stream *weir_catalog_find(const weir_catalog *catalog, weir_slice name);

/* Whether there is no such stream, but will be as soon as something names it. */
bool weir_catalog_implies(const weir_catalog *catalog, weir_slice name);

/* NULL if it was removed. It may lack a definition. */
weir_stream *weir_catalog_find_id(const weir_catalog *catalog, weir_stream_id id);

/* Fails with WEIR_NOT_FOUND, suggesting a name that is near. */
weir_status weir_catalog_get(const weir_catalog *catalog, weir_slice name, weir_stream **stream,
                             weir_error *error);

/* Fails with WEIR_CONFLICT for a stream whose events only weir makes. */
weir_status weir_stream_check_publishable(const weir_stream *stream, weir_error *error);

/* NULL unless it is defined, as a plain stream. */
static inline const weir_stream_spec *weir_stream_spec_of(const weir_stream *stream)
{
    return stream && stream->definition && stream->definition->kind == WEIR_STREAM
               ? stream->definition->stream
               : NULL;
}

/* `stream` may be NULL. */
static inline bool weir_stream_is_raw(const weir_stream *stream)
{
    return weir_stream_spec_of(stream) && stream->definition->stream->is_raw;
}

static inline weir_gazetteer weir_catalog_gazetteer(const weir_catalog *catalog, weir_arena *arena)
{
    return (weir_gazetteer){
        .arena = arena, .store = catalog->knowledge, .lexicon = catalog->lexicon};
}

/* Itself and all that it reads at any remove, each once, the nearest first. */
weir_streams weir_stream_ancestry(const weir_catalog *catalog, weir_arena *arena,
                                  const weir_stream *stream);

/* The same, with the subscriptions that send to any of them, and all that those read. */
weir_streams weir_stream_feeders(const weir_catalog *catalog, weir_arena *arena,
                                 const weir_stream *stream);

/* Whether each of its events that has a key says how that twin now stands, so that the last one is
 * all that a replica needs. Facts, windows and notifications for watchers do not. */
bool weir_stream_tracks_twins(const weir_catalog *catalog, const weir_stream *stream);

/* That of the first stream with a `position` that its events come from; else WEIR_UNLOCATED. */
weir_surface weir_stream_surface(const weir_catalog *catalog, const weir_stream *stream);

/* False if it is sure that none of its events has a watcher. */
bool weir_stream_may_have_watchers(const weir_catalog *catalog, const weir_stream *stream);

/* The stream's, which is made if it has none. */
weir_inlet *weir_catalog_inlet(weir_catalog *catalog, weir_stream *stream);

/* Likewise. */
weir_marks *weir_stream_marks(weir_stream *stream);

/* For a subscription with `since`. */
void weir_catalog_set_progress(weir_catalog *catalog, weir_stream *stream, uint64_t sequence,
                               bool is_done);

/* All of them, with a definition or not, in order of id. The caller frees the items. */
weir_streams weir_catalog_list(const weir_catalog *catalog);

/* Brings the knowledge base up to date with the twins and the reasoners. Call it before reading. */
void weir_catalog_refresh_knowledge(weir_catalog *catalog);

/* The same, for one who asks only what classes things are in. */
void weir_catalog_refresh_classes(weir_catalog *catalog);

int weir_stream_compare(const void *a, const void *b);

/* For a vector on the heap that is in order of id. */
void weir_streams_add(weir_streams *streams, weir_stream *stream);
void weir_streams_remove(weir_streams *streams, weir_stream *stream);

/* A new stream without a definition. */
weir_stream *weir_catalog_create(weir_catalog *catalog, weir_slice name, weir_stream_id id);

/* Gives a stream that has a definition its state, and makes it read its sources. */
void weir_catalog_start(weir_catalog *catalog, weir_stream *stream);

/* Undoes that, and frees the definition. Those that read the stream go on doing so. */
void weir_catalog_stop(weir_catalog *catalog, weir_stream *stream);

/* Forgets a stream that is stopped and has no readers. */
void weir_catalog_erase(weir_catalog *catalog, weir_stream *stream);
