/* Three brokers in a line, and a subscription at one end that only the other end can match. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/demo.h"
#include "cli/dice.h"
#include "cli/progress.h"

#define SUBSCRIPTION "trucks-arriving"

enum { SEOUL, BUSAN, JEJU, BROKER_COUNT };
enum { READS_PER_ROUND = 4, PATIENCE_ROUNDS = 1200 };

static const int reader_counts[BROKER_COUNT] = {[BUSAN] = 2, [JEJU] = 3};

typedef struct {
    weir_dice dice;
    int harbour, cold_store; /* In tenths of a degree. */
    uint64_t read_counts[BROKER_COUNT];
    weir_stage_feed arrivals;
} network;

/* ---- The simulation */

static weir_status send_temperatures(weir_stage *stage, network *self)
{
    self->harbour += weir_roll(&self->dice, -2, 2) + (self->harbour < 140 ? 1 : -1);
    self->cold_store = weir_roll(&self->dice, 25, 45);
    weir_stage_turn_to(stage, JEJU);
    return weir_stage_publish(stage, "thermometers",
                              weir_arena_format(&stage->arena,
                                                "{\"place\":\"harbour\",\"celsius\":%.1f}\n"
                                                "{\"place\":\"cold-store\",\"celsius\":%.1f}\n",
                                                self->harbour / 10.0, self->cold_store / 10.0));
}

/* Most tags are on pallets. The ranges are those of examples/rfid/korea.ttl. */
static weir_status send_reads(weir_stage *stage, network *self, size_t site)
{
    weir_buffer out = {.arena = &stage->arena};
    for (int i = 0; i < READS_PER_ROUND; i++) {
        const int kind = weir_roll(&self->dice, 0, 11);
        const int first = kind == 0 ? 1001 : kind == 1 ? 2001 : 5001;
        const int reader = weir_roll(&self->dice, 1, reader_counts[site]);
        weir_put_format(&out, "{\"reader\":\"R%d\",\"tag\":%d}\n", reader,
                        weir_roll(&self->dice, first, first + 998));
    }
    weir_stage_turn_to(stage, site);
    WEIR_TRY(weir_stage_publish(stage, "reads", weir_buffer_slice(&out)));
    self->read_counts[site] += READS_PER_ROUND;
    return WEIR_OK;
}

/* ---- What Seoul sees */

static void print_names(const char *title, const weir_tree *plan, const char *field)
{
    const weir_tree *names = weir_tree_get(plan, field);
    printf("  %-9s", title);
    WEIR_EACH_CHILD (each, names) printf(" %.*s", WEIR_SHOW(weir_last_part(each->text, ':')));
    putchar('\n');
}

static weir_status show_plan(weir_stage *stage)
{
    weir_tree *plan = NULL;
    for (int i = 0; !plan || !weir_tree_get(plan, "forwarded")->first; i++) {
        if (i == PATIENCE_ROUNDS) {
            return weir_fail(&stage->error, WEIR_IO_FAILED,
                             "the brokers have not found each other");
        }
        if (plan) weir_sleep(1.0 / WEIR_ROUNDS_PER_SECOND);
        WEIR_TRY(weir_stage_get(stage, "/subscriptions/" SUBSCRIPTION "/plan", &plan));
    }
    const weir_tree *range = weir_tree_get(plan, "tags")->first;
    puts("Seoul has resolved that through the ontology:");
    print_names("readers", plan, "readers");
    printf("  tags      %.*s to %.*s\n", WEIR_SHOW(weir_field_text(range, "from")),
           WEIR_SHOW(weir_field_text(range, "to")));
    print_names("sent to", plan, "forwarded");
    putchar('\n');
    return WEIR_OK;
}

static void show_arrival(void *state, const weir_tree *event)
{
    (void)state;
    const weir_tree *data = weir_tree_get(event, "data");
    weir_print_clock(event);
    printf("truck %.*s arrives at the %.*s, where it is %.*s °C\n",
           WEIR_SHOW(weir_field_text(data, "truck")), WEIR_SHOW(weir_field_text(data, "place")),
           WEIR_SHOW(weir_field_text(data, "celsius")));
}

/* By a site's own count. */
static weir_status show_traffic(weir_stage *stage, const network *self, size_t site,
                                const char *name)
{
    weir_tree *status;
    weir_stage_turn_to(stage, site);
    WEIR_TRY(weir_stage_get(stage, "/status", &status));
    const weir_tree *brokers = weir_tree_get(status, "brokers");
    WEIR_EACH_CHILD (each, brokers) {
        if (!weir_slice_ends_with(weir_field_text(each, "name"), WEIR_SLICE(":seoul"))) continue;
        printf("  %-6s %5" PRIu64 " %14.*s %14.*s\n", name, self->read_counts[site],
               WEIR_SHOW(weir_field_text(each, "subscriptions_held")),
               WEIR_SHOW(weir_field_text(each, "events_sent")));
    }
    return WEIR_OK;
}

/* ---- The demo */

static void *start(weir_stage *stage)
{
    network *self = WEIR_ARENA_NEW(&stage->state_arena, network);
    *self = (network){.dice = 1, .harbour = 140, .arrivals.stream = SUBSCRIPTION};
    printf(
        "Three brokers in a line: Seoul, Busan, Jeju. The last two have simulated RFID readers.\n"
        "Seoul subscribes to \"Jeju area\", \"arrival\", \"truck\", with the temperature there.\n"
        "To look on from another terminal:\n"
        "  weir status --url %s\n\n",
        stage->url);
    return self;
}

static weir_status play(weir_stage *stage, void *state, int64_t round)
{
    network *self = state;
    if (round == 1) WEIR_TRY(show_plan(stage));
    if (round % WEIR_ROUNDS_PER_SECOND == 1) WEIR_TRY(send_temperatures(stage, self));
    WEIR_TRY(send_reads(stage, self, BUSAN));
    WEIR_TRY(send_reads(stage, self, JEJU));
    weir_stage_turn_to(stage, SEOUL);
    return weir_stage_read(stage, &self->arrivals, show_arrival, self);
}

static weir_status sum_up(weir_stage *stage, void *state)
{
    network *self = state;
    weir_stage_turn_to(stage, SEOUL);
    WEIR_TRY(weir_stage_read(stage, &self->arrivals, show_arrival, self));
    puts("\n         reads  subscriptions  sent to Seoul");
    WEIR_TRY(show_traffic(stage, self, BUSAN, "Busan"));
    WEIR_TRY(show_traffic(stage, self, JEJU, "Jeju"));
    return WEIR_OK;
}

const weir_demo weir_rfid_demo = {
    "rfid", start, play, sum_up, {"seoul.yaml", "busan.yaml", "jeju.yaml"}};
