/* weir status: what a broker has, and how it is doing. */
#include <stdio.h>

#include "cli/client.h"

static bool is_among(weir_slice name, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (weir_slice_is(name, words[i])) return true;
    }
    return false;
}

static void print_stream(const weir_tree *stream, int name_width)
{
    static const char *const columns[] = {"name", "kind", "events", "from"};
    const weir_slice name = weir_field_text(stream, "name");
    printf("%-*.*s  %-12.*s  %10.*s", name_width, (int)name.length, name.data,
           WEIR_SHOW(weir_field_text(stream, "kind")),
           WEIR_SHOW(weir_field_text(stream, "events")));
    const char *lead = "  from ";
    WEIR_EACH_CHILD (source, weir_tree_get(stream, "from")) {
        printf("%s%.*s", lead, WEIR_SHOW(source->text));
        lead = ", ";
    }
    WEIR_EACH_CHILD (figure, stream) {
        if (is_among(figure->name, columns, WEIR_COUNT(columns)) ||
            weir_slice_is(figure->text, "0")) {
            continue;
        }
        printf("  %.*s: %.*s", WEIR_SHOW(figure->name), WEIR_SHOW(figure->text));
    }
    putchar('\n');
}

static void print_connector(const weir_tree *connector, const char *role)
{
    static const char *const told[] = {"name", "type", "up", "cursor", "problem"};
    const weir_slice type = weir_field_text(connector, "type");
    printf("%s %.*s", role, WEIR_SHOW(weir_field_text(connector, "name")));
    if (type.length && !weir_slice_is(type, "weir")) printf(" (%.*s)", WEIR_SHOW(type));
    printf(": %s", weir_slice_is(weir_field_text(connector, "up"), "1") ? "up" : "DOWN");
    WEIR_EACH_CHILD (figure, connector) {
        if (is_among(figure->name, told, WEIR_COUNT(told)) || weir_slice_is(figure->text, "0")) {
            continue;
        }
        printf("  %.*s: %.*s", WEIR_SHOW(figure->name), WEIR_SHOW(figure->text));
    }
    const weir_slice problem = weir_field_text(connector, "problem");
    printf("%s%.*s\n", problem.length ? "\n    " : "", (int)problem.length,
           problem.length ? problem.data : "");
}

static void print_log(const weir_tree *status)
{
    const weir_tree *cluster = weir_tree_get(status, "cluster");
    if (!cluster) {
        uint64_t log_bytes;
        weir_slice_to_count(weir_field_text(status, "log_bytes"), &log_bytes);
        printf("log: %.1f MB  ", (double)log_bytes / (1 << 20));
        return;
    }
    const weir_slice problem = weir_field_text(cluster, "problem");
    printf("cluster %.*s: this node has %.*s of %.*s partitions, and the counts below are theirs\n",
           WEIR_SHOW(weir_field_text(cluster, "name")),
           WEIR_SHOW(weir_field_text(status, "partitions")),
           WEIR_SHOW(weir_field_text(cluster, "partitions")));
    if (problem.length) printf("    %.*s\n", (int)problem.length, problem.data);
}

static void print_status(const weir_client *client, const weir_tree *status)
{
    const weir_tree *streams = weir_tree_get(status, "streams");
    printf("weir %.*s at %.*s, up %.*s s\n", WEIR_SHOW(weir_field_text(status, "version")),
           WEIR_SHOW(client->url), WEIR_SHOW(weir_field_text(status, "uptime_seconds")));
    print_log(status);
    printf("knowledge triples: %.*s  followers: %.*s  refused messages: %.*s\n\n",
           WEIR_SHOW(weir_field_text(status, "knowledge_triples")),
           WEIR_SHOW(weir_field_text(status, "followers")),
           WEIR_SHOW(weir_field_text(status, "refused_messages")));
    int name_width = 4;
    WEIR_EACH_CHILD (stream, streams) {
        const int length = (int)weir_field_text(stream, "name").length;
        if (length > name_width) name_width = length;
    }
    printf("%-*s  %-12s  %10s\n", name_width, "NAME", "KIND", "EVENTS");
    WEIR_EACH_CHILD (stream, streams) print_stream(stream, name_width);
    static const char *const lists[][2] = {
        {"sources", "source"}, {"sinks", "sink"}, {"peers", "peer"}, {"brokers", "broker"}};
    bool has_begun = false;
    for (size_t i = 0; i < WEIR_COUNT(lists); i++) {
        WEIR_EACH_CHILD (each, weir_tree_get(status, lists[i][0])) {
            if (!has_begun) putchar('\n');
            has_begun = true;
            print_connector(each, lists[i][1]);
        }
    }
}

static int show_status(weir_arguments *arguments)
{
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    weir_error error;
    weir_tree *tree = NULL;
    const weir_status status =
        weir_client_fetch(&client, &(weir_call_options){.method = "GET", .path = "/status"},
                          &arguments->arena, &tree, &error);
    if (status == WEIR_OK && weir_flag_value(arguments, "json")) {
        weir_output(weir_buffer_slice(&client.reply));
    } else if (status == WEIR_OK) {
        print_status(&client, tree);
    }
    weir_client_close(&client);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
}

const weir_command weir_status_command = {
    .name = "status",
    .operands = "",
    .summary = "Show a broker's streams, sources, sinks, peers and counters",
    .example = "weir status --url http://127.0.0.1:7480",
    .flags = (const weir_flag[]){WEIR_URL_FLAG, {"json", NULL, "print it as JSON", 0, false}, {0}},
    .run = show_status,
};
