/* One key's state, judged by all the monitors of a panel.
 *
 * An event, a deadline and a change of the knowledge all lead here, and differ only in the moment
 * that they judge at. A review logs each standing that it changes, so a replay judges nothing. */
#pragma once

#include "engine/flow.h"

/* A place and a watcher for which a monitor's conditions hold. */
typedef struct {
    weir_stand label; /* Only those two are set. */
    weir_rows rows;
    weir_sample *sample;
} weir_finding;

typedef WEIR_VECTOR(weir_finding) weir_findings;

/* A change to be sent, once the review is over. */
typedef struct {
    weir_monitor *monitor;
    weir_notices notices;
    weir_time time;
    const weir_event *about; /* The payload; NULL for the key's own state. */
    weir_rows rows;
    weir_sample *sample;
    weir_stand before; /* As it was when its timer began. */
} weir_alert;

/* It must not move. */
typedef struct {
    weir_flow *flow;
    weir_panel *panel;
    weir_dossier *dossier;
    weir_occasion occasion;
    const weir_news *news;
    const weir_event *event; /* The key's own, that is being taken; or NULL. */
    bool has_spoken;
    bool is_about_to_speak; /* At this very moment. */
    weir_time moment;       /* In the key's time. */
    weir_time lead;         /* Of that time over the clock. */

    bool has_state, is_listed;
    weir_portrait portrait;
    WEIR_VECTOR(weir_sample) samples; /* One for each root. */
    weir_reads reads;
    bool has_reached_where;
    WEIR_VECTOR(weir_alert) alerts;
} weir_review;

/* ---- review.c */

/* Gathers the state, and sets the moment to the key's present. */
void weir_review_begin(weir_review *review, weir_flow *flow, weir_panel *panel, weir_slice key);

/* Judges, queues the notifications and sets the timer. The dossier may be gone afterwards. */
void weir_review_finish(weir_review *review);

/* Whether there is anything for the monitor to judge. */
bool weir_review_has_subject(const weir_review *review, const weir_monitor *monitor);

/* In order, each once. With `skips_if`, the monitor's own `if` is taken to hold. False if the
 * work budget has run out, which has then been reported. */
bool weir_review_find(weir_review *review, const weir_monitor *monitor, bool skips_if,
                      weir_findings *findings);
bool weir_review_check_budget(weir_review *review, const weir_monitor *monitor,
                              const weir_budget *budget);

/* Logs a standing and applies it. */
void weir_review_record(weir_review *review, weir_monitor *monitor, const weir_stand *stand);

/* In the key's time; WEIR_NEVER if no timer runs. */
weir_time weir_review_deadline(const weir_review *review, const weir_monitor_spec *spec,
                               const weir_stand *stand);
bool weir_review_is_due(const weir_review *review, const weir_monitor_spec *spec,
                        const weir_stand *stand);

/* Whether the filters of the subscriptions that it reads let the state through. */
bool weir_sieve_admits(const weir_panel *panel, const weir_sieve *sieve, weir_sample *sample,
                       weir_budget *budget);

/* ---- portraits.c */

/* The key's twins on all of a panel's sources, as one. False if it has none. */
bool weir_panel_portray(const weir_panel *panel, weir_slice key, weir_arena *arena,
                        weir_portrait *portrait);

/* The key that a twin with this IRI would have on the panel. */
weir_slice weir_panel_key_of(const weir_panel *panel, weir_arena *arena, weir_term twin);

/* ---- listing.c */

/* Prompts the key of a thing that the loaded knowledge names, if it could be a twin's. */
void weir_panel_list(weir_monitors *monitors, weir_panel *panel, weir_term thing);

/* For a key with no state: whether the knowledge lists it. If so, the portrait gets its twin. */
bool weir_review_is_listed(weir_review *review);

/* A twin that has reported is no longer merely listed, whatever key it was listed under. */
void weir_review_unlist(weir_review *review);

/* ---- alerts.c, neighbours.c, notifying.c */

void weir_review_alerts(weir_review *review, weir_monitor *monitor);
void weir_review_neighbours(weir_review *review, weir_monitor *monitor);

/* Where `near` takes a key to be; unknown if it cannot be measured from. */
weir_location weir_near_location(const weir_monitor *monitor, const weir_location *location);
weir_notice weir_near_notice(const weir_monitor *monitor, weir_transition change,
                             weir_slice watcher, weir_distance distance);

/* Whether it is news in itself that the distance has changed so. */
bool weir_near_rezones(const weir_near_spec *near, weir_distance before, weir_distance after);

/* One log entry holds this many at most, since reading one notification reads them all. */
enum { WEIR_BUNDLE_MAX = 64 };

typedef struct {
    struct {
        const weir_grid *grid;
        const weir_grid_member *member; /* The mover's own there. */
        const weir_location *from, *to; /* Unknown, if those in the grid do not count for it. */
    } watchers, seen;
    bool has_spoken;
    weir_encounters told, found; /* Those of each for whom it is news, in a fixed order. */
} weir_near_move;

/* Fills in the last two. If the key would have too many neighbours, it reports that, takes the move
 * to end nowhere, and returns false. */
bool weir_near_look_around(weir_flow *flow, const weir_monitor *monitor, const weir_event *cause,
                           weir_near_move *move);

/* The rows of the subscription's `where`, as a stand keeps them, and back. */
weir_slice weir_stand_keep_rows(weir_arena *arena, const weir_monitor *monitor,
                                const weir_rows *rows);
weir_rows weir_stand_rows(weir_arena *arena, const weir_monitor *monitor, const weir_stand *stand);

void weir_review_notify(weir_review *review, const weir_alert *alert);
