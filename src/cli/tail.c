/* weir tail: prints a stream's events, and follows it across restarts of the broker. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/flags.h"
#include "cli/progress.h"

#define RECONNECT_INTERVAL 0.5

typedef struct {
    weir_buffer cursor, output;
    uint64_t events_left;
    bool is_connected, is_output_closed;
    weir_error problem; /* Its status is WEIR_OK unless the broker has sent one. */
} follower;

static bool take_field(weir_slice line, const char *name, weir_slice *value)
{
    if (!weir_slice_starts_with(line, weir_slice_of(name))) return false;
    *value = weir_slice_after(line, strlen(name));
    return true;
}

static void take_message(follower *self, weir_slice message)
{
    weir_slice value;
    if (take_field(message, "event: problem\ndata: ", &value)) {
        weir_client_problem(value, 0, &self->problem);
        return;
    }
    const size_t printed = self->output.length;
    while (message.length) {
        const weir_slice line = weir_slice_split(&message, '\n');
        if (take_field(line, "id: ", &value)) {
            self->cursor.length = 0;
            weir_put(&self->cursor, value);
        } else if (take_field(line, "data: ", &value)) {
            weir_put(&self->output, value);
            weir_put_char(&self->output, '\n');
        }
    }
    self->events_left -= self->output.length > printed;
}

static bool receive_messages(void *context, weir_buffer *reply)
{
    follower *self = context;
    weir_slice rest = weir_buffer_slice(reply);
    self->is_connected = true;
    for (size_t end;
         self->events_left && (end = weir_slice_find(rest, WEIR_SLICE("\n\n"))) != SIZE_MAX;) {
        take_message(self, (weir_slice){rest.data, end});
        rest = weir_slice_after(rest, end + 2);
    }
    weir_buffer_consume(reply, reply->length - rest.length);
    self->is_output_closed = !weir_output(weir_buffer_slice(&self->output));
    self->output.length = 0;
    return self->events_left && !self->is_output_closed;
}

static bool receive_page(void *context, weir_buffer *reply)
{
    follower *self = context;
    self->is_output_closed = !weir_output(weir_buffer_slice(reply));
    reply->length = 0;
    return !self->is_output_closed;
}

static weir_status read_once(follower *self, weir_client *client, const weir_arguments *arguments,
                             weir_error *error)
{
    const bool follows = !weir_flag_value(arguments, "no-follow");
    const char *format = weir_flag_value(arguments, "output");
    weir_arena arena = {0};
    weir_buffer query = {.arena = &arena};
    weir_put_format(&query, "/events?limit=%" PRIu64 "&format=%s", self->events_left,
                    format ? format : "ndjson");
    const char *boundary = weir_flag_value(arguments, "output-boundary");
    if (boundary) weir_put_format(&query, "&boundary=%s", boundary);
    const char *watcher = weir_flag_value(arguments, "watcher");
    if (watcher) weir_put_text(&query, "&watcher=");
    weir_put_percent_encoded(&query, weir_slice_of(watcher));
    if (weir_flag_value(arguments, "present") && !self->cursor.length) {
        weir_put_text(&query, "&present=true");
    }
    if (self->cursor.length) {
        weir_put_text(&query, "&after=");
        weir_put_percent_encoded(&query, weir_buffer_slice(&self->cursor));
    }
    const weir_call_options call = {
        .method = "GET",
        .path = weir_client_path(&arena, "streams", arguments->operands.items[0],
                                 weir_buffer_string(&query)),
        .headers = {follows ? "Accept: text/event-stream" : NULL},
        .receive = follows ? receive_messages : receive_page,
        .context = self,
    };
    self->is_connected = false;
    self->problem.status = WEIR_OK;
    const weir_status status = weir_client_call(client, &call, error);
    weir_arena_free(&arena);
    if (self->problem.status == WEIR_OK) return status;
    *error = self->problem;
    return error->status;
}

static weir_status follow(follower *self, weir_client *client, const weir_arguments *arguments,
                          weir_error *error)
{
    weir_status status = read_once(self, client, arguments, error);
    while (status == WEIR_OK && !self->is_output_closed &&
           weir_client_header(client, "Weir-Remaining").length) {
        weir_slice_to_count(weir_client_header(client, "Weir-Remaining"), &self->events_left);
        self->cursor.length = 0;
        weir_put(&self->cursor, weir_client_header(client, "Weir-Cursor"));
        status = read_once(self, client, arguments, error);
    }
    if (!self->is_connected) return status;
    while ((status == WEIR_OK || status == WEIR_IO_FAILED) && self->events_left &&
           !self->is_output_closed) {
        if (self->is_connected) {
            fputs("weir: the broker has gone; waiting for it to come back\n", stderr);
        }
        weir_sleep(RECONNECT_INTERVAL);
        status = read_once(self, client, arguments, error);
    }
    return status;
}

static int tail(weir_arguments *arguments)
{

    follower self = {.events_left = UINT64_MAX};
    weir_error error;
    if (!weir_flag_count(arguments, "limit", &self.events_left)) return WEIR_EXIT_USAGE;
    if (!weir_output_flags(arguments, WEIR_NDJSON, &(weir_event_writer){0})) return WEIR_EXIT_USAGE;
    if (weir_flag_value(arguments, "present") && weir_flag_value(arguments, "after")) {
        return weir_usage_error(arguments, "--present starts now, so it cannot go with --after");
    }
    weir_put_text(&self.cursor, weir_flag_value(arguments, "after"));
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    const weir_status status = follow(&self, &client, arguments, &error);
    weir_client_close(&client);
    weir_buffer_free(&self.cursor);
    weir_buffer_free(&self.output);
    if (status != WEIR_OK) return weir_report(NULL, &error, WEIR_EXIT_FAILED);
    return self.is_output_closed ? WEIR_EXIT_FAILED : WEIR_EXIT_OK;
}

const weir_command weir_tail_command = {
    .name = "tail",
    .operands = "STREAM",
    .summary = "Print a stream's events, oldest first, and then new ones as they come",
    .example = "weir tail too-warm --after now",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            {"after", "CURSOR", "start after this cursor; `now` skips the past", 0, false},
            {"watcher", "KEY", "only what this watcher is told", 0, false},
            {"present", NULL,
             "start now, with an `enter` for each neighbour or change that is open", 0, false},
            {"limit", "N", "stop after N events", 'n', false},
            {"no-follow", NULL, "stop at the end of what is there", 0, false},
            WEIR_OUTPUT_FLAGS("ndjson"),
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = tail,
};
