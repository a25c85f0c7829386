/* weir demo: a real broker in a child process, with a simulated fleet and a subscriber as its
 * clients. */
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/examples.h"
#include "cli/progress.h"
#include "cli/serve.h"
#include "cli/taxis.h"

enum { SPEED_UP = 60, ROUNDS_PER_SECOND = 10, DEFAULT_SECONDS = 15, SECONDS_MAX = 86400 };

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    is_interrupted = true;
}

typedef struct {
    weir_client client;
    weir_arena arena; /* For one round. */
    weir_buffer cursor;
    uint64_t fix_count, alert_count;
    weir_error error;
} audience;

static weir_slice last_segment(weir_slice iri)
{
    weir_slice segment = {0};
    while (iri.length) segment = weir_slice_split(&iri, '/');
    return segment;
}

static void print_alert(const weir_tree *event)
{
    enum { CLOCK_AT = sizeof "2026-03-01T" - 1, CLOCK_LENGTH = sizeof "10:00:00" - 1 };
    const weir_slice time = weir_field_text(event, "time");
    const weir_tree *data = weir_tree_get(event, "data");
    const weir_slice cell = last_segment(weir_field_text(weir_tree_get(data, "t:stuckIn"), "@id"));
    printf("%.*s  Jam alert: %.*s has been stuck for over 90 s in cell %.*s\n", CLOCK_LENGTH,
           time.data + CLOCK_AT, WEIR_SHOW(last_segment(weir_field_text(event, "key"))),
           WEIR_SHOW(cell));
}

static weir_status print_new_alerts(audience *self)
{
    const char *path =
        weir_arena_format(&self->arena, "/streams/jam-alerts/events%s%s",
                          self->cursor.length ? "?after=" : "", weir_buffer_string(&self->cursor))
            .data;
    WEIR_TRY(weir_client_call(&self->client, &(weir_call_options){.method = "GET", .path = path},
                              &self->error));
    for (weir_slice lines = weir_buffer_slice(&self->client.reply); lines.length;
         self->alert_count++) {
        weir_tree *event;
        WEIR_TRY(
            weir_client_parse(&self->arena, weir_slice_split(&lines, '\n'), &event, &self->error));
        print_alert(event);
        self->cursor.length = 0;
        weir_put(&self->cursor, weir_field_text(event, "cursor"));
    }
    fflush(stdout);
    return WEIR_OK;
}

/* The fleet starts in the past, so that at its speed it reaches the present as the demo ends. */
static weir_status play(audience *self, int64_t seconds)
{
    const weir_time start = (weir_wall_clock() / WEIR_SECOND - seconds * SPEED_UP) * WEIR_SECOND;
    const double started = weir_seconds_now();
    weir_fleet fleet;
    weir_fleet_start(&fleet, start);
    for (int64_t round = 1; round <= seconds * ROUNDS_PER_SECOND && !is_interrupted; round++) {
        weir_arena_reset(&self->arena);
        weir_buffer fixes = {.arena = &self->arena};
        self->fix_count += weir_fleet_drive(
            &fleet, start + round * SPEED_UP * WEIR_SECOND / ROUNDS_PER_SECOND, &fixes);
        const weir_call_options post = {
            .method = "POST", .path = "/streams/gps/events", .body = weir_buffer_slice(&fixes)};
        WEIR_TRY(weir_client_call(&self->client, &post, &self->error));
        WEIR_TRY(print_new_alerts(self));
        weir_sleep(started + (double)round / ROUNDS_PER_SECOND - weir_seconds_now());
    }
    return WEIR_OK;
}

static int watch(const char *url, int64_t seconds)
{
    audience self = {.client = weir_client_open(url)};
    printf("%d simulated taxis report to the broker at %d times real speed, for %" PRId64 " s.\n"
           "The 14 traffic rules run on every fix. To look on from another terminal:\n"
           "  weir tail traffic --url %s\n\n",
           WEIR_TAXI_COUNT, SPEED_UP, seconds, url);
    const bool failed = play(&self, seconds) != WEIR_OK && !is_interrupted;
    if (!failed) {
        printf("\n%" PRIu64 " GPS fixes went in, and %" PRIu64
               " alerts came out. The config is examples/traffic/weir.yaml.\n",
               self.fix_count, self.alert_count);
    }
    weir_client_close(&self.client);
    weir_arena_free(&self.arena);
    weir_buffer_free(&self.cursor);
    return failed ? weir_report(NULL, &self.error, WEIR_EXIT_FAILED) : WEIR_EXIT_OK;
}

static int run_broker_and_watch(weir_config *config, const weir_listener *listener, int64_t seconds)
{
    const pid_t broker = fork();
    if (broker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        _exit(weir_serve(config, listener));
    }
    close(listener->socket);
    if (broker < 0) {
        perror("weir: cannot start the broker");
        return WEIR_EXIT_FAILED;
    }
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    signal(SIGPIPE, interrupt);
    const int status = watch(listener->url, seconds);
    kill(broker, SIGTERM);
    waitpid(broker, NULL, 0);
    return status;
}

static weir_status unpack(weir_arena *arena, const char *folder, weir_error *error)
{
    for (const weir_example_file *example = weir_traffic_files; example->name; example++) {
        FILE *file = fopen(weir_arena_format(arena, "%s/%s", folder, example->name).data, "w");
        const bool is_written = file && fputs((const char *)example->text, file) >= 0;
        if ((file && fclose(file) != 0) || !is_written) {
            return weir_fail(error, WEIR_IO_FAILED, "cannot write to %s: %s", folder,
                             strerror(errno));
        }
    }
    return WEIR_OK;
}

static int run_in(weir_arguments *arguments, const char *folder, int64_t seconds)
{
    const char *address = weir_flag_value(arguments, "listen");
    weir_config config = {0};
    weir_listener listener;
    weir_error error;
    weir_status status = unpack(&arguments->arena, folder, &error);
    if (status == WEIR_OK) {
        status = weir_config_load(
            &config, weir_arena_format(&arguments->arena, "%s/weir.yaml", folder).data, &error);
    }
    if (status == WEIR_OK) {
        status = weir_listen(weir_slice_of(address ? address : "127.0.0.1:0"), &listener, &error);
    }
    config.data = weir_arena_format(&arguments->arena, "%s/data", folder);
    const int exit_status = status == WEIR_OK ? run_broker_and_watch(&config, &listener, seconds)
                                              : weir_report(NULL, &error, WEIR_EXIT_FAILED);
    weir_config_free(&config);
    return exit_status;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

static int demo(weir_arguments *arguments)
{
    enum { OPEN_FOLDERS_MAX = 4 };
    uint64_t seconds = DEFAULT_SECONDS;
    if (!weir_flag_count(arguments, "seconds", &seconds)) return WEIR_EXIT_USAGE;
    if (seconds > SECONDS_MAX) {
        return weir_usage_error(arguments, "--seconds may be %d at most", SECONDS_MAX);
    }
    if (arguments->operands.count && !weir_slice_is(arguments->operands.items[0], "traffic")) {
        return weir_usage_error(arguments, "there is no demo `%s`; there is: traffic",
                                arguments->operands.items[0].data);
    }
    const char *parent = getenv("TMPDIR");
    weir_buffer folder = {.arena = &arguments->arena};
    weir_put_format(&folder, "%s/weir-demo-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder.data)) {
        perror("weir: cannot make a folder for the demo");
        return WEIR_EXIT_FAILED;
    }
    const int status = run_in(arguments, folder.data, (int64_t)seconds);
    nftw(folder.data, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
    return status;
}

const weir_command weir_demo_command = {
    .name = "demo",
    .operands = "[traffic]",
    .summary = "See it work: a simulated taxi fleet, the traffic rules, and jam alerts",
    .example = "weir demo traffic --seconds 60",
    .flags =
        (const weir_flag[]){
            {"seconds", "N", "how long it runs (default 15)", 0, false},
            {"listen", "HOST:PORT", "where its broker listens (default: a free port)", 0, false},
            {0},
        },
    .most_operands = 1,
    .run = demo,
};
