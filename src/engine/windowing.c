/* Runs a subscription's RSP-QL query as each of its windows closes. */
#include <inttypes.h>

#include "engine/flow.h"
#include "engine/results.h"
#include "knowledge/entailment.h"
#include "query/result_writer.h"
#include "syntax/json.h"

typedef struct {
    weir_flow *flow;
    weir_stream *subscription;
    const weir_event *trigger; /* Of a count window; else NULL. */
} reporter;

static weir_rows evaluate(const reporter *self, weir_solving *solving)
{
    weir_catalog *catalog = &self->flow->engine->catalog;
    const weir_query *query = weir_definition_query(self->subscription->definition);
    weir_catalog_refresh_knowledge(catalog);
    const weir_draft draft = {.store = catalog->knowledge, .commit = WEIR_PRESENT};
    weir_stored_view all = weir_draft_view(&draft, WEIR_NO_TERM);
    weir_schema schema = weir_schema_of(solving->arena, &all.view, NULL);
    solving->dataset =
        weir_dataset_entailed(weir_draft_dataset(&draft, solving->arena, query->graphs), &schema);
    solving->windows =
        weir_dataset_entailed(weir_query_windows_dataset(self->subscription->windows), &schema);
    solving->schema = &schema;
    weir_rows rows = weir_solve(query, solving);
    solving->dataset = solving->windows = NULL;
    solving->schema = NULL;
    if (weir_budget_overrun(solving->budget)) return (weir_rows){0};
    if (query->selection.order.count == 0) weir_rows_sort(&rows, query->selection.columns.count);
    return query->stream_operator == WEIR_RSTREAM
               ? rows
               : weir_query_windows_compare(self->subscription->windows, solving->arena, &rows);
}

static void put_bounds(weir_buffer *out, weir_closing closing)
{
    weir_put_text(out, "{\"from\":\"");
    weir_put_time(out, closing.from);
    weir_put_text(out, "\",\"to\":\"");
    weir_put_time(out, closing.to);
    weir_put_char(out, '"');
}

/* The answer as plain JSON, so that a subscription can read it as it would any event. */
static weir_slice answer_as_json(weir_arena *arena, const weir_query *query, const weir_rows *rows,
                                 weir_closing closing)
{
    weir_buffer json = {.arena = arena};
    put_bounds(&json, closing);
    if (query->form == WEIR_ASK) {
        weir_put_format(&json, ",\"boolean\":%s}", rows->count ? "true" : "false");
        return weir_buffer_slice(&json);
    }
    weir_put_text(&json, ",\"rows\":[");
    WEIR_EACH (row, rows) {
        weir_put_json_comma(&json);
        weir_put_char(&json, '{');
        for (size_t i = 0; i < query->selection.names.count; i++) {
            if (!(*row)[i]) continue;
            weir_put_json_name(&json, query->selection.names.items[i]);
            weir_put_plain_json(&json, (*row)[i]);
        }
        weir_put_char(&json, '}');
    }
    weir_put_text(&json, "]}");
    return weir_buffer_slice(&json);
}

static weir_event blank_notification(const reporter *self, weir_closing closing)
{
    weir_arena *arena = self->flow->arena;
    const weir_slice name = self->subscription->name;
    const weir_slice parts[] = {
        name, self->subscription->definition->text,
        weir_arena_format(arena, "%" PRId64 " %" PRIu64, closing.to, closing.number)};
    /* Only a count window can be closed by a chain of events that it has set off itself. */
    const weir_slice via = self->trigger ? self->trigger->via : WEIR_SLICE("");
    return (weir_event){.id = weir_derived_id(arena, parts, WEIR_COUNT(parts)),
                        .source = name,
                        .via = weir_arena_format(arena, "%.*s%s ", (int)via.length,
                                                 via.length ? via.data : "", name.data),
                        .time = closing.to};
}

/* The terms of an answer are the windows', which may have moved on before its turn comes. */
static weir_status fill(const reporter *self, weir_closing closing, const weir_rows *rows,
                        weir_solving *solving, weir_event *event, weir_error *error)
{
    weir_flow *flow = self->flow;
    const weir_query *query = weir_definition_query(self->subscription->definition);
    weir_buffer notes = {.arena = flow->arena};
    weir_put_text(&notes, ",\"window\":");
    put_bounds(&notes, closing);
    weir_put_char(&notes, '}');
    if (query->form == WEIR_SELECT) {
        weir_put_text(&notes, ",\"bindings\":");
        weir_put_bindings(&notes, query->selection.names, rows, solving->budget);
    }
    event->notes = weir_buffer_slice(&notes);
    const weir_graph graph = query->form == WEIR_CONSTRUCT
                                 ? weir_instantiate(&query->template, rows, solving)
                                 : (weir_graph){0};
    if (weir_budget_overrun(solving->budget)) {
        return weir_fail(error, WEIR_TOO_LARGE,
                         "the query ran past its work budget; simplify it, or raise `limits.work`");
    }
    if (query->form == WEIR_CONSTRUCT) {
        event->graph = weir_graph_copy(flow->arena, &graph);
        event->root = weir_graph_root(flow->arena, &event->graph);
        return WEIR_OK;
    }
    WEIR_TRY(weir_flow_read_json(flow, answer_as_json(flow->arena, query, rows, closing), NULL,
                                 event, error));
    weir_scope_blanks(flow->arena, weir_arena_format(flow->arena, "d%.16s_", event->id.data),
                      event);
    return WEIR_OK;
}

/* Gives what it cost, in steps. */
static uint64_t report_window(const reporter *self, weir_closing closing)
{
    enum { STEPS_A_FACT = 64, STEPS_A_VALUE = 32 };
    weir_flow *flow = self->flow;
    weir_stream *subscription = self->subscription;
    const weir_query *query = weir_definition_query(subscription->definition);
    const uint64_t work = flow->engine->limits.work +
                          STEPS_A_FACT * weir_query_windows_count_facts(subscription->windows);
    if (!flow->sink && query->stream_operator == WEIR_RSTREAM) return 0;
    weir_event event = blank_notification(self, closing);
    weir_arena arena = {0};
    weir_budget budget = weir_budget_of(work);
    weir_solving solving = {
        .arena = &arena, .budget = &budget, .now = closing.to, .seed = weir_checksum(event.id, 0)};
    const weir_rows rows = evaluate(self, &solving);
    weir_flow_count(flow, subscription, WEIR_COUNT_MISMATCHES, solving.mismatched);
    weir_error error;
    if (flow->sink && fill(self, closing, &rows, &solving, &event, &error) != WEIR_OK) {
        weir_flow_report(flow, subscription, &event,
                         "the window that closed at this time was not reported: %s", error.message);
    } else if (flow->sink) {
        weir_flow_queue(flow, subscription, &event);
    }
    if (closing.skipped_count) {
        weir_flow_report(
            flow, subscription, &event,
            "%" PRIu64
            " more empty windows follow this one, and were not reported; is a device's clock "
            "wrong? If not, raise `limits.empty_windows`",
            closing.skipped_count);
    }
    weir_arena_free(&arena);
    return work - (uint64_t)budget.steps_left +
           STEPS_A_VALUE * (4 + rows.count * query->selection.columns.count);
}

/* How far they were closed goes to the log, since that hangs on the clock and on the step's budget.
 */
void weir_flow_close_windows(weir_flow *flow, weir_stream *subscription, weir_time coming)
{
    weir_engine *engine = flow->engine;
    const weir_time time = weir_query_windows_time(subscription->windows, coming, engine->clock,
                                                   engine->is_historic ? 0 : WEIR_SECOND);
    weir_entry entry = {
        .kind = WEIR_ENTRY_CLOSING,
        .clock = engine->clock,
        .closing = {subscription->id, time - subscription->definition->output->lateness, 0}};
    weir_closing closing;
    while (!engine->has_backlog &&
           weir_query_windows_close(subscription->windows, entry.closing.time, &engine->limits,
                                    &closing)) {
        entry.closing.count++;
        engine->has_backlog = !weir_spend(
            &engine->closing_budget, report_window(&(reporter){flow, subscription, NULL}, closing));
    }
    if (entry.closing.count) weir_engine_accept(engine, &entry, flow->sink);
}

void weir_flow_window(weir_flow *flow, weir_stream *subscription, const weir_passages *route,
                      const weir_event *event)
{
    enum { STEPS_AN_EVENT = 1000 };
    weir_engine *engine = flow->engine;
    const weir_query *query = weir_definition_query(subscription->definition);
    if (event->kind == WEIR_DELETE) return;
    unsigned chosen = 0;
    WEIR_EACH (window, &query->windows) {
        WEIR_EACH (passage, route) {
            if (weir_slice_equal(passage->stream->name, window->stream)) {
                chosen |= 1U << (window - query->windows.items);
            }
        }
    }
    const weir_window_intake intake = weir_query_windows_take(subscription->windows, event, chosen,
                                                              engine->clock, &engine->limits);
    weir_flow_count(flow, subscription, WEIR_COUNT_MISSED_WINDOW, intake.is_missed);
    if (intake.is_refused) {
        weir_flow_report(flow, subscription, event,
                         "a window is full, and the event was left out; use a smaller one, or "
                         "raise `limits.window_facts`");
    }
    if (intake.closing.is_counted) {
        report_window(&(reporter){flow, subscription, event}, intake.closing);
    }
    engine->closing_budget.steps_left += STEPS_AN_EVENT;
    WEIR_ARENA_PUSH(flow->arena, &flow->fed_queries, subscription);
}

/* Each tick starts with the query after the one that the last had to stop at. */
void weir_close_windows(weir_engine *engine, const weir_sink *sink, weir_time clock)
{
    const weir_streams *all = &engine->catalog.with_windows;
    if (all->count) engine->clock = clock;
    for (size_t i = 0; i < all->count && !engine->has_backlog; i++) {
        weir_flow flow = weir_flow_begin(engine, sink);
        weir_flow_close_windows(&flow, all->items[engine->closing_turn++ % all->count],
                                WEIR_TIME_MIN);
        weir_flow_finish(&flow);
    }
}

weir_status weir_replay_closing(weir_engine *engine, const weir_entry *entry, weir_error *error)
{
    weir_stream *subscription = weir_catalog_find_id(&engine->catalog, entry->closing.stream);
    if (!subscription || !subscription->windows) {
        return weir_fail(error, WEIR_DAMAGED, "a stored window belongs to no query");
    }
    weir_flow flow = {.engine = engine, .arena = &engine->scratch};
    weir_closing closing;
    engine->clock = entry->clock;
    for (uint64_t i = 0; i < entry->closing.count &&
                         weir_query_windows_close(subscription->windows, entry->closing.time,
                                                  &engine->limits, &closing);
         i++) {
        report_window(&(reporter){&flow, subscription, NULL}, closing);
    }
    return WEIR_OK;
}
