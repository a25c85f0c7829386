/* The state of the subscriptions that follow keys: `notify: changes`, `for`, `silent` and `near`.
 *
 *     stream --- panel ---+--- monitor ... -----+
 *                         |                     +--- standing
 *                         +--- dossier ... -----+
 *
 * Monitors that judge the twins of the same streams share a panel, and its index. A dossier is one
 * key on one panel: what its last review read of the knowledge base, and its next deadline. A
 * standing is how a key stands with one monitor. Only standings are stored; a panel works out all
 * the rest when it is made. A key that matches nothing and relies on nothing takes no memory. */
#pragma once

#include "engine/twins.h"
#include "match/index.h"
#include "space/grid.h"

typedef struct weir_stream weir_stream;
typedef WEIR_VECTOR(weir_stream *) weir_streams;
typedef struct weir_dossier weir_dossier;
struct weir_catalog;

typedef enum {
    WEIR_ABSENT,
    WEIR_PENDING, /* Its timer runs. In `near`, it only watches. */
    WEIR_ENTERED,
    WEIR_LEAVING, /* The timer of `clear` runs. In `near`, it has expired. */
} weir_phase;

/*     phase:count area:bytes watcher:bytes since:signed downtime:signed began:bytes rows:bytes
 *     watches:count location */
typedef struct {
    weir_phase phase;
    weir_slice area, watcher; /* A key has one for each pair of these. Either may be empty. */
    weir_time since;          /* In the key's time. */
    weir_time downtime;       /* The engine's and the panel's, then. */
    weir_slice began;         /* The id of the key's last event, then. */
    weir_slice rows;          /* The solutions that it entered with, for its exit. */
    bool watches;
    weir_location location;
} weir_stand;

void weir_encode_stand(weir_buffer *out, const weir_stand *stand);
weir_stand weir_decode_stand(weir_decoder *in);

typedef struct weir_standing {
    struct weir_monitor *monitor;
    weir_dossier *dossier;
    weir_stand stand;
    weir_buffer bytes; /* What that points into. */
    weir_grid_member as_watcher, as_seen;
    struct weir_standing *previous, *next; /* The monitor's. */
} weir_standing;

typedef WEIR_VECTOR(weir_standing *) weir_standings;

/* A subscription, and those that it reads, down to the streams whose twins are judged. A plain one
 * among them lets through what meets its filter. One that is a monitor is a gate, which lets
 * through the keys that it has open. */
typedef struct weir_sieve {
    const weir_stream *stream;
    WEIR_VECTOR(struct weir_sieve) inputs; /* None for a stream whose twins are judged. */
} weir_sieve;

typedef struct weir_monitor {
    weir_stream *stream;
    const weir_monitor_spec *spec;
    struct weir_panel *panel;
    weir_index_entry *entry; /* NULL for `near`, whose watchers need not match. */
    weir_arena arena;
    weir_sieve sieve;
    bool reads_twins, reads_places, lists, takes_listed;
    size_t gate_count; /* In its sieve. A gate has fewer than any monitor that is behind it. */
    weir_standing *first;
    size_t phase_counts[WEIR_LEAVING + 1];
    weir_grid watchers, seen;
    struct weir_tiling *tiling; /* NULL unless the engine has only a share of the keys. */
} weir_monitor;

static inline size_t weir_monitor_count_open(const weir_monitor *monitor)
{
    return monitor->phase_counts[WEIR_ENTERED] +
           (monitor->spec->near ? 0 : monitor->phase_counts[WEIR_LEAVING]);
}

static inline size_t weir_monitor_count_timers(const weir_monitor *monitor)
{
    if (monitor->spec->near) {
        return monitor->spec->silence ? monitor->phase_counts[WEIR_ENTERED] : 0;
    }
    return monitor->phase_counts[WEIR_PENDING] + monitor->phase_counts[WEIR_LEAVING];
}

/* Why a key is reviewed. A later one takes the place of an earlier. */
typedef enum {
    WEIR_UNPROMPTED,
    WEIR_AT_START,
    WEIR_BY_KNOWLEDGE,
    WEIR_BY_TIMER,
    WEIR_BY_EVENT
} weir_occasion;

typedef struct weir_panel {
    weir_slice name; /* The id of its monitor with `since`, or 0; then those of its sources. */
    weir_streams sources;
    weir_index *index;
    weir_streams unindexed;
    size_t member_count, place_reader_count, lister_count, gate_count;
    weir_table dossiers;
    weir_occasion staleness; /* Unless unprompted, all its keys are to be reviewed, */
    bool needs_listing;      /* and all that the knowledge lists. */
    uint64_t last_seen;      /* The sequence number of the last event that it took. */
    /* A monitor with `since` has a panel to itself. Until it has caught up, that judges twins of
     * its own, one set for each source, which a start makes again from the log. Else NULL. */
    weir_twins *past;
} weir_panel;

typedef struct {
    weir_quad triple;
    bool is_added;
} weir_news;

struct weir_dossier {
    weir_slice key;
    weir_panel *panel;
    weir_standings standings; /* In order of monitor, area and watcher. */
    WEIR_VECTOR(struct weir_reliance) reliances;
    weir_time deadline, due; /* The next, in the key's time and by the clock. */
    size_t timer_place;      /* From 1; 0 if it has no deadline. */
    weir_occasion prompt;    /* Unless unprompted, it waits for a review. */
    const weir_news *news;   /* What prompted that, if it is known. */
    bool has_spoken, is_queued;
};

typedef WEIR_VECTOR(weir_dossier *) weir_dossiers;

/* What a stream has once a panel reads it. */
typedef struct {
    WEIR_VECTOR(weir_panel *) panels; /* In order. */
    weir_twins kept;                  /* Unless the stream keeps its own. */
} weir_audience;

typedef struct {
    weir_time due; /* It may be earlier than the dossier's. */
    weir_dossier *dossier;
} weir_timer;

/* Starts zeroed. */
typedef struct {
    weir_table panels;
    size_t twin_reader_count, silence_count, lister_count;
    bool has_stale_panel;
    weir_table reliances; /* The first for each read. */
    size_t reliance_counts[WEIR_SPO + 1];
    weir_dossiers queue;
    weir_arena news;
    WEIR_VECTOR(weir_timer) timers; /* A heap. */
} weir_monitors;

/* ---- panels.c */

/* For a stream whose definition has just started, or is about to stop. */
void weir_monitor_start(struct weir_catalog *catalog, weir_stream *stream);
void weir_monitor_stop(weir_monitors *monitors, weir_stream *stream);

/* Brings each monitor into line with the definitions that it reads, of which some are `is_changed`.
 */
void weir_monitors_rewire(struct weir_catalog *catalog);
void weir_monitors_free(weir_monitors *monitors);

/* Makes a monitor with `since` judge the past, or turns it to the present. */
void weir_monitor_set_catching_up(weir_monitors *monitors, weir_monitor *monitor,
                                  bool is_catching_up);

int weir_panel_compare(const void *left, const void *right);
weir_twins *weir_panel_twins(const weir_panel *panel, const weir_stream *source);
void weir_panel_make_stale(weir_monitors *monitors, weir_panel *panel, weir_occasion occasion);

weir_sieve weir_sieve_of(const struct weir_catalog *catalog, weir_arena *arena,
                         const weir_stream *subscription);

/* Whether it passes on some events as they are. */
bool weir_definition_only_filters(const weir_definition *definition);

/* Its own, or its audience's. NULL if it has neither. */
weir_twins *weir_stream_twins(const weir_stream *stream);

/* ---- tiling.c */

void weir_monitor_drop_tiling(weir_monitor *monitor);

/* ---- dossiers.c */

weir_dossier *weir_dossier_open(weir_panel *panel, weir_slice key);

/* Frees it, if it has nothing left in it. */
void weir_dossier_tidy(weir_monitors *monitors, weir_dossier *dossier);
void weir_dossier_free(weir_monitors *monitors, weir_dossier *dossier);
void weir_dossier_prompt(weir_monitors *monitors, weir_dossier *dossier, weir_occasion occasion,
                         const weir_news *news);
int weir_dossier_compare(const void *a, const void *b);

/* Whether the monitor has sent an `enter` for the key, and not yet its `exit`, and has caught up.
 */
bool weir_monitor_has_open(const weir_monitor *monitor, weir_slice key);

/* A part of the dossier's own, which lasts until one is set. */
weir_standings weir_dossier_standings(const weir_dossier *dossier, const weir_monitor *monitor);
weir_standings weir_monitor_standings(const weir_monitor *monitor, weir_slice key);
int weir_stand_compare(const weir_stand *a, const weir_stand *b);

/* Adds, changes or removes a standing. `stand` may point into the one that it replaces. */
void weir_dossier_set(weir_dossier *dossier, weir_monitor *monitor, const weir_stand *stand);

/*     up to the end: key:bytes stand */
void weir_monitor_save(const weir_monitor *monitor, weir_buffer *out);
void weir_monitor_load(weir_monitor *monitor, weir_decoder *in);

/* ---- reliances.c */

/* Replaces what the dossier relies on. It reorders `reads`. */
void weir_dossier_rely(weir_monitors *monitors, weir_dossier *dossier, weir_reads *reads);

/* Prompts each dossier that has read a pattern which the triple fits. */
void weir_monitors_prompt_readers(weir_monitors *monitors, const weir_quad *triple, bool is_added);

/* ---- timers.c */

/* `due` is WEIR_NEVER to remove its timer. */
#define WEIR_NEVER INT64_MAX
void weir_dossier_arm(weir_monitors *monitors, weir_dossier *dossier, weir_time deadline,
                      weir_time due);

/* The one that is due first, if that is at `clock` or before. It keeps its timer. */
weir_dossier *weir_monitors_next_due(weir_monitors *monitors, weir_time clock);
