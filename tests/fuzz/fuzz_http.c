/* Requests, as bytes on a connection to a whole server: paths, parameters, headers and bodies. The
 * server may reach no host, and listens on a socket that has no address on any network. */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../unit/entries.h"
#include "server/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char config[] =
    "streams: {s: {key: id, position: {x: x, y: y}}}\n"
    "subscriptions: {c: {from: s, if: x > 0, for: 1s}, n: {from: s, near: {each: all, within: 5}}}";

static char folder[4096];

static void clear_folder(weir_disk *disk)
{
    weir_store_files files;
    weir_list_store_files(disk, &files, &(weir_error){0});
    WEIR_EACH (file, &files) disk->remove(disk, file->name.text);
    free(files.items);
}

static void remove_folder(void)
{
    rmdir(folder);
}

static int listen_nowhere(int *client)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    *client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    assert(bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
           listen(listener, 1) == 0 &&
           getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
           connect(*client, (struct sockaddr *)&address, size) == 0);
    return listener;
}

/* It goes on until the server has nothing more to say, and is not working on anything. */
static void converse(weir_server *server, int client, weir_slice requests)
{
    enum { QUIET_TURNS = 3, ROOM = 1 << 16 };
    static char reply[ROOM];
    assert(write(client, requests.data, requests.length) == (ssize_t)requests.length);
    for (int quiet = 0; quiet < QUIET_TURNS;) {
        const bool is_working = server->jobs.count || server->forks.count;
        event_active(server->timeout, EV_TIMEOUT, 0);
        event_base_loop(server->loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        if (is_working) usleep(100);
        const ssize_t count = read(client, reply, sizeof reply);
        quiet = count > 0 || is_working ? 0 : quiet + 1;
        assert(server->lost_fork_count == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folder[0]) {
        snprintf(folder, sizeof folder, "%s/weir-fuzz-XXXXXX",
                 access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
        assert(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    weir_arena arena = {0};
    weir_prefixes prefixes = {.arena = &arena};
    weir_limits limits = WEIR_DEFAULT_LIMITS;
    weir_error error;
    weir_store_options options = {.new_broker = 7};
    weir_store *store;
    limits.query_time = WEIR_SECOND;
    weir_prefixes_add_usual(&prefixes);
    assert(weir_folder_open(folder, &options.disk, &error) == WEIR_OK &&
           weir_store_open(&options, &store, &error) == WEIR_OK);
    start_with_config(store, &prefixes, config, limits, weir_wall_clock());
    publish_text(store, WEIR_SLICE("s"), WEIR_SLICE("{\"id\":\"a\",\"x\":1,\"y\":1}"), 0, &error);
    weir_settings settings = {
        .prefixes = &prefixes, .auto_create = true, .access = &(weir_access){0}};
    weir_server *server;
    int client;
    assert(weir_server_start(&(weir_server_options){.store = store, .settings = &settings},
                             listen_nowhere(&client), &server, &error) == WEIR_OK);
    converse(server, client, (weir_slice){(const char *)data, size});
    close(client);
    event_base_loopexit(server->loop, NULL);
    assert(weir_server_run(server, &error) == WEIR_OK);
    weir_store_close(store);
    assert(weir_store_open(&options, &store, &error) == WEIR_OK); /* Whatever it has logged. */
    weir_store_close(store);
    clear_folder(options.disk);
    weir_folder_close(options.disk);
    weir_arena_free(&arena);
    return 0;
}
