#include "server/forks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNNING_MAX = 2, FORKS_MAX = 64, NICENESS = 10, READ_SIZE = 64 << 10 };

/* The copy writes a weir_error to the pipe, and then the answer if there is one. */
typedef struct weir_fork {
    weir_request *request;
    weir_inquirer *answer;
    weir_time time_limit; /* 0 if it has none. */
    pid_t process;        /* 0 while it waits. */
    struct event *readable, *hang_up;
    weir_buffer output;
} fork_job;

/* ---- In the copy */

static bool write_all(int pipe, weir_slice bytes)
{
    while (bytes.length) {
        const ssize_t count = write(pipe, bytes.data, bytes.length);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) bytes = weir_slice_after(bytes, (size_t)count);
    }
    return true;
}

/* It must not keep a client's connection open, nor the data folder locked; and when memory runs
 * short, it is the one to go. */
static void detach(weir_store *store, int pipe, pid_t broker)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != broker) _exit(1);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGHUP, SIG_IGN);
    const int folder = weir_folder_let_go(store->options.disk);
    const unsigned kept[] = {(unsigned)(folder < pipe ? folder : pipe),
                             (unsigned)(folder < pipe ? pipe : folder)};
    close_range(STDERR_FILENO + 1, kept[0] - 1, 0);
    close_range(kept[0] + 1, kept[1] - 1, 0);
    close_range(kept[1] + 1, UINT_MAX, 0);
    store->log.window.file = WEIR_NO_FILE;
    store->log.window.segment = 0;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0 && write_all(score, WEIR_SLICE("1000"))) close(score);
}

__attribute__((noreturn)) static void work(const fork_job *job, int pipe, pid_t broker)
{
    weir_request *request = job->request;
    const weir_server_options *options = &request->server->options;
    detach(options->store, pipe, broker);
    setitimer(ITIMER_REAL,
              &(struct itimerval){
                  .it_value = {job->time_limit / WEIR_SECOND, job->time_limit % WEIR_SECOND}},
              NULL);
    weir_buffer out = {0};
    weir_error *error = &request->error;
    const weir_status status =
        job->answer(request, &(weir_inquiry){options->store, request->settings->prefixes,
                                             &request->arena, &out, error});
    error->status = status;
    error->file = NULL;
    weir_put_char(&out, '\n');
    _exit(!write_all(pipe, (weir_slice){(const char *)error, sizeof *error}) ||
          (status == WEIR_OK && !write_all(pipe, weir_buffer_slice(&out))));
}

/* ---- In the broker */

static weir_status read_outcome(fork_job *job, int ending, bool is_cut_short)
{
    weir_error *error = &job->request->error;
    if (job->process && WIFSIGNALED(ending) && WTERMSIG(ending) == SIGALRM) {
        return weir_fail(error, WEIR_TOO_LARGE,
                         "looking through the log took over %" PRId64
                         " ms; raise `limits.query_time`",
                         job->time_limit / 1000);
    }
    if (ending != 0 || job->output.length < sizeof *error) {
        job->request->server->lost_fork_count += !is_cut_short;
        return weir_fail(error, WEIR_IO_FAILED,
                         "no answer could be worked out: the broker is stopping or short of "
                         "memory, or the search failed");
    }
    memcpy(error, job->output.data, sizeof *error);
    weir_buffer_consume(&job->output, sizeof *error);
    return error->status;
}

static void finish(fork_job *job, bool is_cut_short)
{
    weir_request *request = job->request;
    weir_server *server = request->server;
    int ending = 0;
    if (job->process) {
        if (is_cut_short) kill(job->process, SIGKILL);
        while (waitpid(job->process, &ending, 0) < 0 && errno == EINTR) {
        }
        const int pipe = event_get_fd(job->readable);
        event_free(job->readable);
        close(pipe);
    }
    event_free(job->hang_up);
    if (read_outcome(job, ending, is_cut_short) == WEIR_OK) {
        weir_reply(request, MHD_HTTP_OK, "application/json", &job->output);
    } else {
        weir_buffer_free(&job->output);
        weir_reply_problem(request, 0);
    }
    size_t kept = 0;
    WEIR_EACH (each, &server->forks) {
        if (*each != job) server->forks.items[kept++] = *each;
    }
    server->forks.count = kept;
    weir_request_release(request, false);
}

static void on_output(evutil_socket_t pipe, short what, void *context)
{
    (void)what;
    fork_job *job = context;
    const ssize_t count = read(pipe, weir_buffer_reserve(&job->output, READ_SIZE), READ_SIZE);
    if (count > 0) job->output.length += (size_t)count;
    if (count == 0 || (count < 0 && errno != EINTR)) finish(job, count < 0);
}

static void on_readable(evutil_socket_t socket, short what, void *job)
{
    (void)what;
    if (recv(socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) <= 0) finish(job, true);
}

/* False if there is no process to be had. */
static bool start(weir_server *server, fork_job *job)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) return false;
    /* So that the copy writes nothing to the knowledge base, whose lock a query may be holding. */
    weir_catalog_refresh_knowledge(&server->options.store->engine->catalog);
    const pid_t broker = getpid();
    const pid_t process = fork();
    if (process == 0) work(job, ends[1], broker);
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        return false;
    }
    job->process = process;
    job->readable =
        weir_allocated(event_new(server->loop, ends[0], EV_READ | EV_PERSIST, on_output, job));
    event_add(job->readable, NULL);
    return true;
}

weir_status weir_fork_submit(weir_request *request, weir_inquirer *answer, bool is_timed)
{
    weir_server *server = request->server;
    if (server->is_stopping) {
        return weir_fail(&request->error, WEIR_IO_FAILED, "the broker is stopping");
    }
    if (server->forks.count >= FORKS_MAX) {
        weir_error_set(&request->error, WEIR_NOWHERE, WEIR_TOO_LARGE,
                       "%d such requests are waiting already; try again shortly", FORKS_MAX);
        weir_reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS);
        return WEIR_OK;
    }
    fork_job *job = WEIR_ARENA_NEW(&request->arena, fork_job);
    *job = (fork_job){
        .request = request,
        .answer = answer,
        .time_limit = is_timed ? (weir_time)weir_request_engine(request)->limits.query_time : 0};
    job->hang_up = weir_request_watch(request, on_readable, job);
    request->has_job = true;
    WEIR_PUSH(&server->forks, job);
    return WEIR_OK;
}

/* A long backtest must not keep a short question waiting, so each sort has its own room. */
void weir_forks_start(weir_server *server)
{
    size_t counts[2] = {0};
    for (size_t i = 0; i < server->forks.count && server->options.store->engine; i++) {
        fork_job *job = server->forks.items[i];
        if (++counts[job->time_limit > 0] > RUNNING_MAX || job->process || start(server, job)) {
            continue;
        }
        finish(job, true);
        return;
    }
}

void weir_forks_abandon(weir_server *server)
{
    while (server->forks.count) finish(server->forks.items[0], true);
}
