/* The event loop, and group commit.
 *
 * Each turn lets libmicrohttpd serve every connection that is ready. Their entries are applied at
 * once, but their replies are held; one commit then covers them all, and releases the replies. The
 * longer a sync takes, the more requests the next turn finds waiting. */
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/expiry.h"
#include "server/callers.h"
#include "server/clustering.h"
#include "server/forks.h"
#include "server/heap.h"
#include "server/jobs.h"
#include "server/roster.h"

enum { TICKS_PER_BEAT = 60 };

/* It goes before the engine takes the time, and tells it how long nothing could be heard.
 *
 * A gap between ticks is a stall, a suspension or a full disk, in which no device could be heard.
 * So is the time since the last entry that a failed write has left. */
static void pulse(weir_server *server, weir_time now)
{
    weir_store *store = server->options.store;
    const weir_engine *engine = store->engine;
    if (server->failure_count != store->counters.failures) server->listened_at = engine->clock;
    server->failure_count = store->counters.failures;
    const weir_time gap = now - server->listened_at;
    weir_entry entry = {.kind = WEIR_ENTRY_PULSE,
                        .clock = now,
                        .downtime = gap > WEIR_SECOND ? gap - WEIR_TICK : 0};
    if (gap > 0) server->listened_at = now;
    weir_hub_pulse(server->hub, now, entry.downtime);
    if (!server->is_stopping &&
        !weir_pulse_is_due(&engine->catalog, now - server->pulsed_at, entry.downtime)) {
        return;
    }
    server->pulsed_at = now;
    if (engine->sequence || engine->catalog.monitors.silence_count) {
        weir_store_apply(store, &entry, NULL, &(weir_error){0});
    }
}

static void commit_soon(void *server)
{
    event_active(((weir_server *)server)->timeout, EV_TIMEOUT, 0);
}

weir_status weir_server_apply(void *server, weir_entry *entry, weir_receipt *receipt,
                              weir_error *error)
{
    weir_server *self = server;
    weir_store *store = self->options.store;
    entry->clock = weir_wall_clock();
    if (self->options.cluster && self->is_stopping) {
        return weir_fail(error, WEIR_IO_FAILED, "the broker is stopping");
    }
    if (entry->kind != WEIR_ENTRY_REMOVE && entry->kind != WEIR_ENTRY_MEMO) {
        WEIR_TRY(weir_store_check_room(store, error));
    }
    if (entry->kind == WEIR_ENTRY_PUBLISH || entry->kind == WEIR_ENTRY_ARRIVAL) {
        WEIR_TRY(weir_hub_check_room(self->hub,
                                     entry->kind == WEIR_ENTRY_PUBLISH ? entry->publish.stream
                                                                       : entry->arrival.stream,
                                     error));
    }
    pulse(self, entry->clock);
    if (!self->is_turning) commit_soon(self);
    return weir_store_apply(store, entry, receipt, error);
}

void weir_server_commit(weir_server *server)
{
    weir_error error;
    const bool had_pending = weir_store_has_pending(server->options.store);
    const bool failed = weir_store_commit(server->options.store, &error) != WEIR_OK;
    if (failed) fprintf(stderr, "weir: %s\n", error.message);
    WEIR_EACH (request, &server->uncommitted) {
        if (failed) {
            (*request)->error = error;
            weir_reply_problem(*request, 0);
        }
        MHD_resume_connection((*request)->connection);
        server->has_resumed = true;
    }
    server->uncommitted.count = 0;
    if (had_pending) weir_hub_note_commit(server->hub);
}

/* The replies that the commit has released go out only in the next turn, so a subscription with a
 * short past has caught up by the time that its maker hears of it. */
static void catch_up(weir_server *server)
{
    enum { TURNS = 2 };
    weir_store *store = server->options.store;
    for (int i = 0; i < TURNS && weir_store_is_catching_up(store) && !server->is_stopping; i++) {
        const weir_time now = weir_wall_clock();
        weir_error error;
        if (now < server->catch_up_after) return;
        if (weir_store_catch_up(store, now, &error) != WEIR_OK) {
            fprintf(stderr, "weir: a subscription cannot catch up: %s\n", error.message);
            server->catch_up_after = now + 10 * WEIR_SECOND;
        }
        weir_server_commit(server);
        server->has_resumed = true;
    }
}

static void turn(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    weir_server *server = context;
    server->has_resumed = server->has_caught_up = false;
    server->is_turning = true;
    MHD_run(server->daemon);
    server->is_turning = false;
    weir_server_commit(server);
    catch_up(server);
    if (server->options.cluster) {
        weir_send_to_cluster(server);
        weir_feeds_stir(server);
    }
    weir_jobs_start(server);
    weir_forks_start(server);
    weir_heap_advise();
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (server->has_resumed || MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES) {
        const struct timeval wait = {(time_t)(milliseconds / 1000),
                                     (suseconds_t)(milliseconds % 1000 * 1000)};
        event_add(server->timeout, &wait);
    }
}

/* What retention drops must be behind each sink's cursor as it is on disk, or be spilled. */
static weir_status maintain(weir_server *server, weir_time now, weir_error *error)
{
    weir_store *store = server->options.store;
    if (store->engine) WEIR_TRY(weir_hub_load(server->hub, error));
    weir_hub_save(server->hub);
    weir_server_commit(server);
    weir_hub_tidy(server->hub);
    return weir_store_maintain(store, now, error);
}

static void reload(weir_server *server)
{
    weir_server_commit(server);
    const bool has_reloaded = server->options.reload(server->options.context, server);
    ++*(has_reloaded ? &server->reload_count : &server->failed_reload_count);
}

static void on_tick(evutil_socket_t socket, short what, void *context)
{
    weir_server *server = context;
    weir_store *store = server->options.store;
    const weir_time now = weir_wall_clock();
    weir_error error;
    if (!server->options.cluster && now >= server->maintain_after &&
        maintain(server, now, &error) != WEIR_OK) {
        fprintf(stderr, "weir: %s\n", error.message);
        server->maintain_after = now + 2 * WEIR_SECOND;
    }
    if (store->engine && weir_store_check_room(store, &error) == WEIR_OK && server->owes_reload) {
        server->owes_reload = false;
        reload(server);
    }
    if (store->engine && weir_store_check_room(store, &error) == WEIR_OK) {
        pulse(server, now);
        weir_store_apply(store, &(weir_entry){.kind = WEIR_ENTRY_TICK, .clock = now}, NULL, &error);
    }
    if (server->options.cluster &&
        weir_cluster_tick(server->options.cluster, &server->failure) != WEIR_OK) {
        event_base_loopbreak(server->loop);
    }
    if (store->engine) server->limits = store->engine->limits; /* Any node may change them. */
    if (store->engine) weir_print_warnings(server);
    weir_hub_stir_network(server->hub);
    if (++server->tick_count % TICKS_PER_BEAT == 0) {
        weir_feeds_wake_all(server, true);
        weir_rosters_drop(server, now - 10 * WEIR_MINUTE);
    }
    weir_callers_hurry(server);
    turn(socket, what, server);
}

static void on_job_done(evutil_socket_t socket, short what, void *server)
{
    weir_server_commit(server);
    weir_jobs_collect(server);
    turn(socket, what, server);
}

static void on_signal(evutil_socket_t signal, short what, void *context)
{
    (void)signal, (void)what;
    event_base_loopbreak(((weir_server *)context)->loop);
}

static void on_hang_up(evutil_socket_t signal, short what, void *server)
{
    reload(server);
    turn(signal, what, server);
}

static struct event *watch(weir_server *server, int socket, short what, event_callback_fn callback,
                           const struct timeval *every)
{
    struct event *event = weir_allocated(event_new(server->loop, socket, what, callback, server));
    if (what) event_add(event, every);
    return event;
}

/* ---- What the store tells */

static void on_growth(void *server, uint64_t stream)
{
    weir_feeds_wake(server, stream);
    weir_hub_note_growth(((weir_server *)server)->hub, stream);
}

static void on_unloading(void *server)
{
    weir_jobs_abandon(server);
    weir_sessions_end(server);
    weir_hub_unload(((weir_server *)server)->hub);
    weir_rosters_drop(server, WEIR_TIME_MAX);
}

static weir_status on_dropping(void *server, uint64_t first_kept, weir_error *error)
{
    return weir_hub_spill(((weir_server *)server)->hub, first_kept, error);
}

/* ---- Starting and stopping */

static void destroy(weir_server *server)
{
    weir_store *store = server->options.store;
    store->grew = NULL;
    store->unloading = NULL;
    store->dropping = NULL;
    if (server->daemon) MHD_stop_daemon(server->daemon);
    if (server->options.cluster) weir_cluster_detach(server->options.cluster);
    weir_hub_destroy(server->hub);
    weir_identity_drop(server->identity);
    weir_settings_drop(&server->settings);
    struct event *const events[] = {server->activity,   server->timeout,    server->tick,
                                    server->signals[0], server->signals[1], server->signals[2],
                                    server->job_done};
    for (size_t i = 0; i < WEIR_COUNT(events); i++) {
        if (events[i]) event_free(events[i]);
    }
    event_base_free(server->loop);
    if (server->job_signal >= 0) close(server->job_signal);
    weir_rosters_drop(server, WEIR_TIME_MAX);
    free(server->rosters.items);
    free(server->jobs.items);
    free(server->forks.items);
    weir_table_free_all(&server->warnings);
    weir_table_free_all(&server->sleepers);
    weir_shapes_free(&server->shapes);
    weir_frames_free(&server->frames);
    free(server->uncommitted.items);
    free(server->unsent.items);
    free(server->sent.items);
    free(server->starting.items);
    free(server);
}

/* The first tick fires the timers that are overdue, so it comes once the engine knows which sources
 * are down. */
static weir_status start_hub(weir_server *server, weir_error *error)
{
    weir_store *store = server->options.store;
    WEIR_TRY(weir_hub_load(server->hub, error));
    if (server->options.connectors) {
        WEIR_TRY(weir_hub_configure(server->hub, server->options.connectors, error));
    }
    if (weir_store_check_room(store, error) == WEIR_OK) {
        weir_entry tick = {.kind = WEIR_ENTRY_TICK, .clock = store->engine->clock};
        weir_hub_pulse(server->hub, tick.clock, 0);
        WEIR_TRY(weir_store_apply(store, &tick, NULL, error));
    }
    return WEIR_OK;
}

/* A full disk must not keep readers out. Publishers are refused until there is room, and by then a
 * reload has brought the config in. */
static weir_status commit_start(weir_server *self, weir_error *error)
{
    weir_store *store = self->options.store;
    const weir_status status = weir_store_commit(store, error);
    if (status != WEIR_DISK_FULL || !store->engine || !store->engine->broker) return status;
    fprintf(stderr, "weir: %s; until there is room, it serves readers by its last definitions\n",
            error->message);
    self->owes_reload = self->options.connectors != NULL;
    return WEIR_OK;
}

static weir_status start_serving(weir_server *self, int socket, weir_error *error)
{
    WEIR_TRY(weir_identity_create(self->settings->access, &self->identity, error));
    self->daemon = weir_daemon_start(self, socket);
    if (!self->daemon || self->job_signal < 0) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot start the HTTP server");
    }
    self->activity =
        watch(self, MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
              EV_READ | EV_PERSIST, turn, NULL);
    self->tick = watch(self, -1, EV_PERSIST, on_tick, &(struct timeval){0, WEIR_TICK});
    self->signals[0] = watch(self, SIGINT, EV_SIGNAL | EV_PERSIST, on_signal, NULL);
    self->signals[1] = watch(self, SIGTERM, EV_SIGNAL | EV_PERSIST, on_signal, NULL);
    self->signals[2] = watch(self, SIGHUP, EV_SIGNAL | EV_PERSIST, on_hang_up, NULL);
    self->job_done = watch(self, self->job_signal, EV_READ | EV_PERSIST, on_job_done, NULL);
    return commit_start(self, error);
}

weir_status weir_server_start(const weir_server_options *options, int socket, weir_server **server,
                              weir_error *error)
{
    weir_server *self = WEIR_NEW(weir_server);
    weir_store *store = options->store;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    self->options = *options;
    self->settings = weir_settings_hold(options->settings);
    self->limits = store->engine->limits;
    self->started = weir_wall_clock();
    self->listened_at = self->pulsed_at = store->engine->clock;
    self->job_signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    self->loop = weir_allocated(event_base_new());
    self->timeout = watch(self, -1, 0, turn, NULL);
    self->hub = weir_hub_create(&(weir_hub_options){
        store, self->loop, self->settings->prefixes, &self->settings->access->hosts,
        weir_wall_clock, weir_server_apply, commit_soon, self, self->settings->auto_create});
    store->unloading = on_unloading;
    store->grew = on_growth;
    store->dropping = on_dropping;
    store->context = self;
    weir_status status = start_hub(self, error);
    if (status == WEIR_OK && options->cluster) status = weir_join_cluster(self, error);
    if (status == WEIR_OK) status = start_serving(self, socket, error);
    if (status == WEIR_OK) {
        *server = self;
    } else {
        destroy(self);
    }
    return status;
}

/* A moment for the batches that are under way to be answered, and for the sources' acknowledgements
 * to go, so that a clean stop sends and takes nothing twice. */
static void wind_down(weir_server *server)
{
    const weir_time deadline = weir_wall_clock() + 2 * WEIR_SECOND;
    weir_hub_wind_down(server->hub);
    weir_server_commit(server);
    event_base_loop(server->loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
    while (weir_hub_is_sending(server->hub) && weir_wall_clock() < deadline) {
        event_base_loop(server->loop, EVLOOP_ONCE);
    }
}

weir_status weir_server_run(weir_server *server, weir_error *error)
{
    enum { LAST_TURNS = 8 };
    turn(-1, 0, server);
    event_base_dispatch(server->loop);
    event_del(server->signals[2]);
    wind_down(server);
    server->is_stopping = true;
    weir_server_commit(server);
    while (server->sent.count || server->unsent.count) event_base_loop(server->loop, EVLOOP_ONCE);
    weir_jobs_abandon(server);
    weir_forks_abandon(server);
    weir_sessions_end(server);
    weir_feeds_wake_all(server, false);
    const weir_store *store = server->options.store;
    if (store->engine && weir_store_check_room(store, &(weir_error){0}) == WEIR_OK) {
        pulse(server, weir_wall_clock());
    }
    weir_hub_save(server->hub);
    for (int i = 0; i < LAST_TURNS; i++) turn(-1, 0, server);
    *error = server->failure;
    destroy(server);
    return error->status;
}
