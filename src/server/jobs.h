/* Requests that read or change the knowledge base. Each runs on a thread of its own, at a commit
 * that is on disk and is pinned for it, so publishing goes on meanwhile.
 *
 * Those that change it run one at a time, on a draft, which is applied as one entry. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "query/answer.h"
#include "server/request.h"

typedef struct weir_job weir_job;

/* It lives in its request's arena, and starts zeroed but for the fields above the line. */
struct weir_job {
    weir_budget budget; /* First, so that its renewal leads back here. The job sets it. */
    weir_request *request;
    /* On the job's thread. It may use the job, and the request's arena, text and error. */
    weir_status (*run)(weir_job *job);
    /* On the loop's, after `run` has succeeded and its change has been applied. */
    void (*reply)(weir_job *job);
    bool writes;
    bool is_unmetered; /* Its work is bounded by the size of its body and of the store. */
    /* ---- */
    weir_draft draft;
    weir_solving solving;
    weir_buffer output;
    weir_change change;

    weir_limits limits;
    int64_t deadline;
    pthread_t thread;
    bool is_running;
    struct event *hang_up;
    atomic_bool is_cancelled, is_abandoned, is_done;
    weir_status status;
    weir_error overrun;
};

/* A handler that returns this has its reply made later. */
weir_status weir_job_submit(weir_job *job);

/* Starts those that wait, as far as there is room. Everything must be committed. */
void weir_jobs_start(weir_server *server);

/* Replies to those that are done. */
void weir_jobs_collect(weir_server *server);

/* Fails them all, for an engine that is about to go. `context` is the server. */
void weir_jobs_abandon(void *context);
