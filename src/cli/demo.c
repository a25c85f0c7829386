/* weir demo: real brokers in child processes, with simulated devices and a subscriber as their
 * clients. */
#include "cli/demo.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/demo_folder.h"
#include "cli/progress.h"
#include "cli/serve.h"

enum { DEFAULT_SECONDS = 15, WATCHED_SECONDS = 300, SECONDS_MAX = 86400, LOG_SIZE = 256 << 20 };

/* The first is the default. */
static const weir_demo *const demos[] = {&weir_traffic_demo, &weir_warehouse_demo,
                                         &weir_coldchain_demo, &weir_rfid_demo};

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    is_interrupted = true;
}

/* On a terminal the console's address stays on the last line, since all else scrolls away. */
static void rest(const weir_stage *stage, double seconds)
{
    const bool is_watched = isatty(STDOUT_FILENO);
    if (is_watched) printf("Console: %s/  (Ctrl-C ends the demo)", stage->url);
    fflush(stdout);
    weir_sleep(seconds);
    if (is_watched) fputs("\r\033[K", stdout);
}

static weir_status play(weir_stage *stage, const weir_demo *demo)
{
    printf("The console is at %s/\n\n", stage->url);
    void *state = demo->start(stage);
    const double started = weir_seconds_now();
    const int64_t round_count = stage->seconds * WEIR_ROUNDS_PER_SECOND;
    for (int64_t round = 1; round <= round_count && !is_interrupted; round++) {
        weir_arena_reset(&stage->arena);
        const weir_status status = demo->play(stage, state, round);
        if (status != WEIR_OK && !is_interrupted) return status;
        rest(stage, started + (double)round / WEIR_ROUNDS_PER_SECOND - weir_seconds_now());
    }
    const weir_status status = demo->sum_up(stage, state);
    return is_interrupted ? WEIR_OK : status;
}

typedef struct {
    const weir_demo *demo;
    const char *folder;      /* The user's, with the config. */
    const char *data_folder; /* It goes at the end. */
    weir_arena *arena;
    size_t count;
    weir_listener listeners[WEIR_DEMO_BROKERS_MAX];
    weir_config configs[WEIR_DEMO_BROKERS_MAX];
    pid_t processes[WEIR_DEMO_BROKERS_MAX];
} cast;

static int watch(const cast *self, int64_t seconds)
{
    const char *url = self->listeners[0].url;
    weir_stage stage = {.client = weir_client_open(url), .url = url, .seconds = seconds};
    for (size_t i = 0; i < self->count; i++) stage.urls[i] = self->listeners[i].url;
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    signal(SIGPIPE, interrupt);
    const weir_status status = play(&stage, self->demo);
    printf("\nThe config, from examples/%s/, is yours to change in %s/.\n"
           "The demo reads it from there, and so does `weir serve -c %s/%s`.\n"
           "Remove that folder to have the original again.\n",
           self->demo->name, self->folder, self->folder, self->demo->configs[0]);
    weir_client_close(&stage.client);
    weir_arena_free(&stage.arena);
    weir_arena_free(&stage.state_arena);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &stage.error, WEIR_EXIT_FAILED);
}

/* The listeners before this one have been handed over already. */
static bool start_broker(cast *self, size_t number)
{
    const pid_t process = self->processes[number] = fork();
    if (process == 0) {
        setsid(); /* Ctrl-C must leave it up for the summary. */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        for (size_t i = number + 1; i < self->count; i++) close(self->listeners[i].socket);
        _exit(weir_serve(&self->configs[number], &self->listeners[number]));
    }
    close(self->listeners[number].socket);
    if (process < 0) perror("weir: cannot start the broker");
    return process > 0;
}

/* Each broker dials only those after it, so it stops first, and sees no link break. */
static int run_brokers_and_watch(cast *self, int64_t seconds)
{
    size_t count = 0;
    while (count < self->count && start_broker(self, count)) count++;
    const int status = count == self->count ? watch(self, seconds) : WEIR_EXIT_FAILED;
    for (size_t i = 0; i < count; i++) {
        kill(self->processes[i], SIGTERM);
        waitpid(self->processes[i], NULL, 0);
    }
    return status;
}

static weir_slice with_free_ports(const void *context, weir_arena *arena, weir_slice text)
{
    const cast *self = context;
    weir_buffer out = {.arena = arena};
    while (text.length) {
        const weir_slice usual = WEIR_SLICE("http://127.0.0.1:748");
        const bool is_url = weir_slice_starts_with(text, usual) && text.length > usual.length;
        const size_t number = is_url ? (size_t)(text.data[usual.length] - '0') : SIZE_MAX;
        if (number < self->count) {
            weir_put_text(&out, self->listeners[number].url);
        } else {
            weir_put_char(&out, *text.data);
        }
        text = weir_slice_after(text, number < self->count ? usual.length + 1 : 1);
    }
    weir_buffer_string(&out);
    return weir_buffer_slice(&out);
}

static weir_status prepare(cast *self, const char *address, weir_error *error)
{
    const char *const *names = self->demo->configs;
    do {
        WEIR_TRY(weir_listen(weir_slice_of(address && !self->count ? address : "127.0.0.1:0"),
                             &(weir_access){0}, &self->listeners[self->count], error));
    } while (++self->count < WEIR_DEMO_BROKERS_MAX && names[self->count]);
    WEIR_TRY(weir_demo_folder_fill(self->arena, self->demo->name, &self->folder, error));
    WEIR_TRY(weir_temporary_folder(self->arena, &self->data_folder, error));
    for (size_t i = 0; i < self->count; i++) {
        weir_config *config = &self->configs[i];
        const char *path = weir_arena_format(self->arena, "%s/%s", self->folder, names[i]).data;
        if (weir_config_load_edited(config, path, &(weir_config_edit){with_free_ports, self},
                                    error) != WEIR_OK) {
            if (!error->file) error->file = path;
            return error->status;
        }
        config->data = weir_arena_format(self->arena, "%s/%zu", self->data_folder, i);
        if (!weir_tree_get(config->top, "retain")) config->limits.retain_size = LOG_SIZE;
    }
    return WEIR_OK;
}

static int run_cast(weir_arguments *arguments, const weir_demo *demo, int64_t seconds)
{
    cast self = {
        .demo = demo, .folder = weir_flag_value(arguments, "folder"), .arena = &arguments->arena};
    weir_error error;
    const int status = prepare(&self, weir_flag_value(arguments, "listen"), &error) == WEIR_OK
                           ? run_brokers_and_watch(&self, seconds)
                           : weir_report(NULL, &error, WEIR_EXIT_FAILED);
    for (size_t i = 0; i < self.count; i++) weir_config_free(&self.configs[i]);
    if (self.data_folder) weir_remove_folder(self.data_folder);
    return status;
}

static const weir_demo *demo_named(weir_slice name)
{
    for (size_t i = 0; i < WEIR_COUNT(demos); i++) {
        if (weir_slice_is(name, demos[i]->name)) return demos[i];
    }
    return NULL;
}

static int run_demo(weir_arguments *arguments)
{
    uint64_t seconds = isatty(STDOUT_FILENO) ? WATCHED_SECONDS : DEFAULT_SECONDS;
    if (!weir_flag_count(arguments, "seconds", &seconds)) return WEIR_EXIT_USAGE;
    if (seconds > SECONDS_MAX) {
        return weir_usage_error(arguments, "--seconds may be %d at most", SECONDS_MAX);
    }
    const weir_demo *demo =
        arguments->operands.count ? demo_named(arguments->operands.items[0]) : demos[0];
    if (!demo) {
        return weir_usage_error(
            arguments, "there is no demo `%s`; there are: traffic, warehouse, coldchain, rfid",
            arguments->operands.items[0].data);
    }
    return run_cast(arguments, demo, (int64_t)seconds);
}

const weir_command weir_demo_command = {
    .name = "demo",
    .operands = "[traffic|warehouse|coldchain|rfid]",
    .summary = "See it work on simulated taxis, robots, chilled trucks or RFID readers",
    .example = "weir demo traffic --seconds 60",
    .flags =
        (const weir_flag[]){
            {"seconds", "N", "how long it runs (default 300 on a terminal, else 15)", 0, false},
            {"folder", "DIR", "where its config is kept (default ./weir-demo-NAME)", 0, false},
            {"listen", "HOST:PORT", "where its broker listens (default: a free port)", 0, false},
            {0},
        },
    .most_operands = 1,
    .run = run_demo,
};
