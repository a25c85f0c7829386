/* Two rehearsals take each entry in step, so a notification that both would send comes from both
 * at once, and only one entry's are ever held. Comparing two replays, rather than one with what was
 * sent, leaves only the differences that the config makes. */
#include "engine/advice.h"
#include "inquiry/history.h"
#include "inquiry/rehearsal.h"
#include "rdf/encoding.h"
#include "syntax/event_writer.h"
#include "syntax/json.h"

enum { PRESENT, PROPOSED, KEPT };

typedef struct {
    weir_slice name;
    uint64_t counts[KEPT + 1]; /* Lost, gained and kept. */
} tally;

typedef struct {
    weir_digest digest;
    tally *tally;
    weir_slice line; /* Empty if there is no room left to show it. */
    bool is_matched;
} notification;

typedef struct tester tester;

typedef struct {
    tester *tester;
    weir_rehearsal rehearsal;
    WEIR_VECTOR(notification) sent; /* For the entry at hand. */
} side;

struct tester {
    const weir_inquiry *inquiry;
    const weir_proposal *proposal;
    side sides[2];
    weir_arena arena; /* For the entry at hand. */
    weir_table tallies;
    uint64_t event_count, shown_count;
    weir_buffer shown[2];
};

/* Blank nodes' labels, ids and cursors hang on what else was sent, and are left out. */
static weir_digest digest_of(weir_arena *arena, weir_slice stream, const weir_event *event)
{
    weir_buffer bytes = {.arena = arena};
    weir_encode_bytes(&bytes, stream);
    weir_encode_bytes(&bytes, event->key);
    weir_encode_signed(&bytes, event->time);
    weir_encode_count(&bytes, event->kind);
    if (event->notices.count) weir_put_notice(&bytes, event->notices.items);
    weir_encode_bytes(&bytes, event->json);
    for (size_t i = 0; !event->json.length && i < 3 * event->graph.count; i++) {
        const weir_term term = event->graph.items[i / 3].at[i % 3];
        weir_put_term_identity(&bytes, weir_term_is(term, WEIR_BLANK) ? WEIR_NO_TERM : term);
    }
    return weir_digest_of(weir_buffer_slice(&bytes));
}

static void note(side *self, weir_slice stream, const weir_event *event)
{
    tester *test = self->tester;
    tally *counted = weir_table_open_named(&test->tallies, stream, sizeof *counted);
    weir_buffer line = {.arena = &test->arena};
    if (test->shown_count < test->proposal->shown_max) {
        weir_inquiry_put_event(test->inquiry, &line, stream, event);
    }
    WEIR_PUSH(&self->sent, (notification){digest_of(&test->arena, stream, event), counted,
                                          weir_buffer_slice(&line), false});
}

static void record(void *context, const weir_entry *entry)
{
    side *self = context;
    if (entry->kind != WEIR_ENTRY_EVENT ||
        entry->logged.event->time < self->tester->proposal->since) {
        return;
    }
    for (size_t i = 0; i < entry->logged.streams.count; i++) {
        if (i == 0 && !weir_event_is_made(entry->logged.event)) {
            continue; /* It is the input itself. */
        }
        const weir_slice stream =
            weir_catalog_find_id(&self->rehearsal.engine->catalog, entry->logged.streams.items[i])
                ->name;
        const weir_event event = weir_entry_event_on(entry, i);
        for (size_t k = 0; k < weir_event_span(&event); k++) {
            const weir_event one = weir_event_part(&self->tester->arena, &event, k);
            note(self, stream, &one);
        }
    }
}

static void compare(tester *self)
{
    weir_table unmatched = {.arena = &self->arena};
    WEIR_EACH (each, &self->sides[PRESENT].sent) weir_table_add(&unmatched, each->digest.low, each);
    WEIR_EACH (each, &self->sides[PROPOSED].sent) {
        weir_probe probe = weir_table_probe(&unmatched, each->digest.low);
        notification *same = weir_probe_next(&probe);
        while (same && !weir_digest_equal(same->digest, each->digest)) {
            same = weir_probe_next(&probe);
        }
        if (!same) continue;
        weir_table_remove(&unmatched, same->digest.low, same);
        same->is_matched = each->is_matched = true;
        each->tally->counts[KEPT]++;
    }
    for (size_t i = PRESENT; i <= PROPOSED; i++) {
        WEIR_EACH (each, &self->sides[i].sent) {
            each->tally->counts[i] += !each->is_matched;
            if (each->is_matched || self->shown_count++ >= self->proposal->shown_max) continue;
            if (self->shown[i].length) weir_put_char(&self->shown[i], ',');
            weir_put(&self->shown[i], each->line);
        }
        self->sides[i].sent.count = 0;
    }
    weir_arena_reset(&self->arena);
}

static weir_status take(void *context, weir_entry *entry, __attribute__((unused)) weir_error *error)
{
    tester *self = context;
    const weir_engine *broker = self->inquiry->store->engine;
    weir_rehearsal_take(&self->sides[PRESENT].rehearsal, broker, entry);
    self->event_count += weir_rehearsal_take(&self->sides[PROPOSED].rehearsal, broker, entry);
    compare(self);
    return WEIR_OK;
}

static int compare_tallies(const void *a, const void *b)
{
    return weir_slice_compare((*(tally *const *)a)->name, (*(tally *const *)b)->name);
}

static void put_report(tester *self)
{
    static const char *const names[] = {"lost", "gained", "kept"};
    weir_buffer *out = self->inquiry->out;
    const weir_catalog *catalog = &self->sides[PROPOSED].rehearsal.engine->catalog;
    WEIR_VECTOR(tally *) all = {0};
    size_t cursor = 0;
    for (tally *each; (each = weir_table_next(&self->tallies, &cursor));) {
        WEIR_ARENA_PUSH(&self->arena, &all, each);
    }
    WEIR_SORT(&all, compare_tallies);
    weir_put_char(out, '{');
    weir_put_json_count_field(out, "events", self->event_count);
    weir_put_json_count_field(out, "refused", self->sides[PROPOSED].rehearsal.refused_count);
    weir_put_text(out, ",\"streams\":[");
    WEIR_EACH (each, &all) {
        weir_put_json_comma(out);
        weir_put_char(out, '{');
        weir_put_json_text_field(out, "name", (*each)->name);
        for (size_t i = 0; i <= KEPT; i++) {
            weir_put_json_count_field(out, names[i], (*each)->counts[i]);
        }
        weir_put_char(out, '}');
    }
    for (size_t i = PRESENT; i <= PROPOSED; i++) {
        weir_put_format(out, "],\"%s\":[", names[i]);
        weir_put(out, weir_buffer_slice(&self->shown[i]));
    }
    weir_put_char(out, ']');
    if (self->shown_count > self->proposal->shown_max) weir_put_text(out, ",\"truncated\":true");
    const weir_slices warnings = weir_config_warnings(&self->arena, catalog);
    weir_put_warnings(out, &warnings);
    weir_put_char(out, '}');
}

static weir_status run(tester *self, weir_proposal *proposal)
{
    const weir_inquiry *inquiry = self->inquiry;
    for (size_t i = PRESENT; i <= PROPOSED; i++) {
        self->sides[i] = (side){
            .tester = self, .rehearsal = {.sink = {.record = record, .context = &self->sides[i]}}};
        WEIR_TRY(weir_rehearsal_start(&self->sides[i].rehearsal, inquiry, proposal, false));
    }
    WEIR_TRY(weir_rehearsal_adopt(&self->sides[PROPOSED].rehearsal, proposal, inquiry->error));
    WEIR_TRY(weir_history_scan(inquiry->store, weir_rehearsal_kinds(proposal),
                               (weir_replay){0, take, self}, inquiry->error));
    for (size_t i = PRESENT; i <= PROPOSED; i++) {
        weir_rehearsal_advance(&self->sides[i].rehearsal, proposal->now);
    }
    compare(self);
    put_report(self);
    return WEIR_OK;
}

weir_status weir_backtest(const weir_inquiry *inquiry, weir_proposal *proposal)
{
    tester self = {.inquiry = inquiry, .proposal = proposal};
    const weir_status status = run(&self, proposal);
    for (size_t i = PRESENT; i <= PROPOSED; i++) {
        weir_rehearsal_free(&self.sides[i].rehearsal);
        weir_buffer_free(&self.shown[i]);
        free(self.sides[i].sent.items);
    }
    weir_table_free_all(&self.tallies);
    weir_arena_free(&self.arena);
    return status;
}
