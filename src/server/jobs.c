#include "server/jobs.h"

#include <inttypes.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connect/clocks.h"
#include "server/clustering.h"

enum { READERS_MAX = 4, JOBS_MAX = 256, STEPS_AT_ONCE = 4096, STACK_SIZE = 16 << 20, NICENESS = 5 };

static bool renew(weir_budget *budget)
{
    weir_job *job = (weir_job *)budget;
    const size_t size = weir_arena_size(job->solving.arena) +
                        weir_arena_size(&job->solving.scratch) + weir_draft_size(&job->draft) +
                        job->output.length;
    if (atomic_load(&job->is_cancelled)) {
        weir_error_set(&job->overrun, WEIR_NOWHERE, WEIR_IO_FAILED,
                       "the broker is stopping, or recovering; try again");
    } else if (atomic_load(&job->is_abandoned)) {
        weir_error_set(&job->overrun, WEIR_NOWHERE, WEIR_BAD_INPUT,
                       "the client has closed its side of the connection");
    } else if (!job->is_unmetered && weir_steady_clock() > job->deadline) {
        weir_error_set(&job->overrun, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "the query ran out of time after %" PRIu64
                       " ms; narrow it, or raise `limits.query_time`",
                       job->limits.query_time / 1000);
    } else if (!job->is_unmetered && size > job->limits.query_memory) {
        weir_error_set(&job->overrun, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "the query needs over %" PRIu64
                       " bytes of memory; narrow it, or raise `limits.query_memory`",
                       job->limits.query_memory);
    }
    if (job->overrun.status) {
        budget->renew = NULL;
        return false;
    }
    budget->steps_left = STEPS_AT_ONCE;
    return true;
}

static void *work(void *context)
{
    weir_job *job = context;
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    job->deadline = weir_steady_clock() + (int64_t)job->limits.query_time;
    job->budget = (weir_budget){STEPS_AT_ONCE, renew};
    job->status = job->run(job);
    if (job->status == WEIR_OK) {
        job->status = weir_solving_check(&job->solving, &job->request->error);
    }
    if (job->overrun.status) {
        job->request->error = job->overrun;
        job->status = job->overrun.status;
    }
    if (job->status == WEIR_OK) job->change = weir_draft_change(&job->draft, job->solving.arena);
    weir_draft_free(&job->draft);
    const int signal = job->request->server->job_signal;
    atomic_store(&job->is_done, true);
    eventfd_write(signal, 1);
    return NULL;
}

/* libmicrohttpd does not watch a connection while it is suspended. */
static void on_readable(evutil_socket_t socket, short what, void *job)
{
    (void)what;
    if (recv(socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) <= 0) {
        atomic_store(&((weir_job *)job)->is_abandoned, true);
    }
}

weir_status weir_job_submit(weir_job *job)
{
    weir_request *request = job->request;
    weir_server *server = request->server;
    if (server->is_stopping) {
        return weir_fail(&request->error, WEIR_IO_FAILED, "the broker is stopping");
    }
    if (server->jobs.count >= JOBS_MAX) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "%d queries are waiting already; try again shortly", JOBS_MAX);
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
        return WEIR_OK;
    }
    if (!job->writes) job->hang_up = weir_request_watch(request, on_readable, job);
    request->has_job = true;
    WEIR_PUSH(&server->jobs, job);
    return WEIR_OK;
}

static void start(weir_server *server, weir_job *job)
{
    weir_engine *engine = server->options.store->engine;
    weir_catalog_refresh_knowledge(&engine->catalog);
    const weir_token *token = job->request->token;
    job->draft = (weir_draft){
        .store = engine->catalog.knowledge,
        .shows = weir_token_may_all(token, WEIR_TO_READ) ? NULL : weir_token_sees_graph,
        .viewer = token,
        .commit = weir_quad_store_pin(engine->catalog.knowledge)};
    job->solving = (weir_solving){.arena = &job->request->arena,
                                  .budget = &job->budget,
                                  .now = weir_wall_clock(),
                                  .is_standard = true};
    arc4random_buf(&job->solving.seed, sizeof job->solving.seed);
    job->limits = engine->limits;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    job->is_running = pthread_create(&job->thread, &attributes, work, job) == 0;
    pthread_attr_destroy(&attributes);
    /* Without a thread to be had, it waits for the next turn. */
    if (!job->is_running) weir_quad_store_unpin(engine->catalog.knowledge, job->draft.commit);
}

void weir_jobs_start(weir_server *server)
{
    size_t counts[2] = {0}; /* Of readers and of writers, so far in the queue. */
    WEIR_EACH (each, &server->jobs) {
        weir_job *job = *each;
        const bool has_room = ++counts[job->writes] <= (job->writes ? 1 : READERS_MAX);
        if (has_room && !job->is_running && server->options.store->engine) start(server, job);
    }
}

static void finish(weir_server *server, weir_job *job)
{
    weir_request *request = job->request;
    if (job->hang_up) event_free(job->hang_up);
    if (job->is_running) pthread_join(job->thread, NULL);
    if (atomic_load(&job->is_cancelled)) {
        job->status = weir_fail(&request->error, WEIR_IO_FAILED,
                                "the broker is stopping, or recovering; try again");
    }
    if (job->status == WEIR_OK && (job->change.added.count || job->change.removed.count)) {
        job->status = weir_request_apply(
            request, &(weir_entry){.kind = WEIR_ENTRY_CHANGE, .change = job->change}, NULL);
    }
    if (job->status == WEIR_OK) {
        job->reply(job);
        if (server->options.cluster && !job->writes) weir_note_omissions(request);
    } else {
        const bool is_unacceptable = job->status == WEIR_UNSUPPORTED && !job->writes;
        weir_buffer_free(&job->output);
        weir_reply_problem(request, is_unacceptable ? MHD_HTTP_NOT_ACCEPTABLE : 0);
    }
    if (job->is_running) {
        weir_quad_store_unpin(server->options.store->engine->catalog.knowledge, job->draft.commit);
    }
    weir_request_release(request, job->writes && job->status == WEIR_OK);
}

void weir_jobs_collect(weir_server *server)
{
    eventfd_read(server->job_signal, &(eventfd_t){0});
    size_t kept = 0;
    WEIR_EACH (job, &server->jobs) {
        if (atomic_load(&(*job)->is_done)) {
            finish(server, *job);
        } else {
            server->jobs.items[kept++] = *job;
        }
    }
    server->jobs.count = kept;
}

void weir_jobs_abandon(void *context)
{
    weir_server *server = context;
    WEIR_EACH (job, &server->jobs) atomic_store(&(*job)->is_cancelled, true);
    WEIR_EACH (job, &server->jobs) finish(server, *job);
    server->jobs.count = 0;
}
