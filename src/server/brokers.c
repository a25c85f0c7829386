/* The figures of the other brokers in the network. */
#include <inttypes.h>

#include "server/request.h"
#include "syntax/json.h"

static const struct {
    const char *name, *help;
    bool is_gauge;
} figures[WEIR_BROKER_FIGURE_COUNT] = {
    {"subscriptions_sent", "Subscriptions that were sent to it", false},
    {"subscriptions_held", "Its subscriptions that are judged here", true},
    {"events_sent", "Events that it has pulled from here", false},
    {"events_received", "Events that were pulled from it", false},
    {"events_repeated", "Those that had come by another way", false},
    {"events_waiting", "Events that it had yet to send, at its last answer", true},
    {"gaps", "Times that it had dropped events before they were pulled", false},
};

static weir_network_report describe(const weir_server *server, weir_arena *arena)
{
    const weir_network *network = weir_hub_network(server->hub);
    return network ? weir_network_describe(network, arena) : (weir_network_report){0};
}

void weir_put_network_status(weir_buffer *out, const weir_server *server)
{
    weir_arena arena = {0};
    const weir_network_report report = describe(server, &arena);
    weir_put_json_count_field(out, "frames_sent", report.frames_sent);
    weir_put_json_count_field(out, "frames_relayed", report.frames_relayed);
    weir_put_json_count_field(out, "frames_dropped", report.frames_dropped);
    weir_put_text(out, ",\"brokers\":[");
    WEIR_EACH (broker, &report.brokers) {
        weir_put_json_comma(out);
        weir_put_char(out, '{');
        weir_put_json_text_field(out, "name", broker->name);
        weir_put_json_count_field(out, "up", broker->hops > 0);
        weir_put_json_count_field(out, "hops", broker->hops);
        for (size_t i = 0; i < WEIR_BROKER_FIGURE_COUNT; i++) {
            weir_put_json_count_field(out, figures[i].name, broker->figures[i]);
        }
        if (broker->problem) {
            weir_put_json_text_field(out, "problem", weir_slice_of(broker->problem));
        }
        weir_put_char(out, '}');
    }
    weir_put_char(out, ']');
    weir_arena_free(&arena);
}

/* An IRI has nothing that a label must escape. */
void weir_put_network_metrics(weir_buffer *out, const weir_server *server)
{
    weir_arena arena = {0};
    const weir_network_report report = describe(server, &arena);
    const struct {
        const char *name, *help;
        uint64_t value;
    } totals[] = {{"frames_sent", "Frames that were sent to neighbours", report.frames_sent},
                  {"frames_relayed", "Those that were another broker's", report.frames_relayed},
                  {"frames_dropped", "Frames that had no way or no room, and are asked for again",
                   report.frames_dropped}};
    for (size_t i = 0; report.brokers.count && i < WEIR_COUNT(totals); i++) {
        const char *name =
            weir_introduce_metric(out, &arena, totals[i].name, totals[i].help, false);
        weir_put_format(out, "%s %" PRIu64 "\n", name, totals[i].value);
    }
    for (size_t i = 0; report.brokers.count && i <= WEIR_BROKER_FIGURE_COUNT; i++) {
        const bool is_up = i == WEIR_BROKER_FIGURE_COUNT;
        const char *name = weir_introduce_metric(
            out, &arena,
            weir_arena_format(&arena, "broker_%s", is_up ? "up" : figures[i].name).data,
            is_up ? "Whether there is a way to it" : figures[i].help, is_up || figures[i].is_gauge);
        WEIR_EACH (broker, &report.brokers) {
            weir_put_format(out, "%s{broker=\"%s\"} %" PRIu64 "\n", name, broker->name.data,
                            is_up ? broker->hops > 0 : broker->figures[i]);
        }
    }
    weir_arena_free(&arena);
}
