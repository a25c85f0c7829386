/* All of a broker's sources, sinks and peers, on its event loop.
 *
 * What they are and how far each has got is in the engine's ledger, so it is committed with the
 * events. All else is made again from there: at a start, and after a failed write.
 *
 *     defined/ROLES/NAME     is_from_config:count, then its fields as JSON
 *     state/ROLES/NAME/...   see each source, and connect/sink.c
 *
 * They apply entries and never commit. */
#pragma once

#include <event2/event.h>

#include "connect/spec.h"
#include "network/network.h"

typedef struct weir_hub weir_hub;
typedef struct weir_connector weir_connector;
typedef WEIR_VECTOR(weir_connector *) weir_connectors;

/* What these point at must outlive the hub. */
typedef struct {
    weir_store *store;
    struct event_base *loop;
    weir_prefixes *prefixes;
    const weir_hosts *hosts;
    weir_time (*clock)(void);
    /* Applies input now, unless there is no room for it. */
    weir_status (*apply)(void *context, weir_entry *entry, weir_receipt *receipt,
                         weir_error *error);
    void (*commit_soon)(void *context);
    void *context;
    bool may_create; /* A stream that a peer reflects. */
} weir_hub_options;

weir_hub *weir_hub_create(const weir_hub_options *options);
void weir_hub_destroy(weir_hub *hub);

/* Starts those that the ledger has, unless that is done. The store must have its engine. */
weir_status weir_hub_load(weir_hub *hub, weir_error *error);

/* Stops them all where they stand, for an engine that is about to go. Nothing more is acknowledged.
 */
void weir_hub_unload(weir_hub *hub);

/* ---- Definitions. The first two free or keep the specs, whatever they return. */

weir_status weir_hub_define(weir_hub *hub, weir_connector_spec *spec, weir_error *error);

/* These are all that the config has. Nothing may be committed after a failure. */
weir_status weir_hub_configure(weir_hub *hub, weir_connector_specs *specs, weir_error *error);

/* Fails if that would, once the catalog is like this. It changes nothing. */
weir_status weir_hub_check_config(const weir_hub *hub, const weir_connector_specs *specs,
                                  const weir_catalog *catalog, weir_error *error);

/* In place of those options. */
void weir_hub_adopt(weir_hub *hub, weir_prefixes *prefixes, const weir_hosts *hosts,
                    bool may_create);

weir_status weir_connector_remove(weir_connector *connector, weir_error *error);

/* NULL if there is none. */
weir_connector *weir_hub_find(const weir_hub *hub, weir_role role, weir_slice name);

/* In order of name. */
const weir_connectors *weir_hub_list(const weir_hub *hub, weir_role role);

const weir_connector_spec *weir_connector_spec_of(const weir_connector *connector);

/* ---- What the server tells it */

void weir_hub_note_growth(weir_hub *hub, weir_stream_id stream);
void weir_hub_note_commit(weir_hub *hub);

/* Has the network take a turn, once all is committed. */
void weir_hub_stir_network(weir_hub *hub);

/* Before the engine takes the time: logs how long streams have been cut off from their sources.
 * The broker itself has just been down for `downtime`. */
void weir_hub_pulse(weir_hub *hub, weir_time now, weir_time downtime);

/* Before maintenance, with a commit between them. */
void weir_hub_save(weir_hub *hub);
void weir_hub_tidy(weir_hub *hub);

/* From then on no source reads, and no sink starts a batch. */
void weir_hub_wind_down(weir_hub *hub);
bool weir_hub_is_sending(const weir_hub *hub);

/* For the store's `dropping`. */
weir_status weir_hub_spill(weir_hub *hub, uint64_t first_kept, weir_error *error);

/* ---- What the server asks */

/* NULL unless it is loaded. */
weir_network *weir_hub_network(const weir_hub *hub);

/* Fails with WEIR_DISK_FULL while the stream feeds a sink whose spill files are full. */
weir_status weir_hub_check_room(const weir_hub *hub, weir_slice stream, weir_error *error);

/* Fails while a source is not receiving. */
weir_status weir_hub_check_health(const weir_hub *hub, weir_error *error);

typedef enum {
    WEIR_FIGURE_UP,
    WEIR_FIGURE_FAILURES,
    /* A source's. */
    WEIR_FIGURE_MESSAGES,
    WEIR_FIGURE_REJECTED,
    WEIR_FIGURE_REPEATED,
    /* A sink's. */
    WEIR_FIGURE_MATCHED,
    WEIR_FIGURE_DELIVERED,
    WEIR_FIGURE_WAITING,
    WEIR_FIGURE_DEAD,
    WEIR_FIGURE_SKIPPED,
    WEIR_FIGURE_LOST,
    WEIR_FIGURE_LAG,
    WEIR_FIGURE_SPILLED,
    WEIR_FIGURE_COUNT
} weir_connector_figure;

typedef struct {
    uint64_t figures[WEIR_FIGURE_COUNT];
    uint64_t cursor;     /* A sink has dealt with all up to this sequence number. */
    const char *problem; /* NULL if it has none. */
} weir_connector_report;

weir_connector_report weir_connector_describe(weir_connector *connector);

/* Queues a bounded part of the sink's dead letters again. `has_more` says that some were not
 * reached. */
weir_status weir_sink_resend(weir_connector *sink, uint64_t *count, bool *has_more,
                             weir_error *error);
