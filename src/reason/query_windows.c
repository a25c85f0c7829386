#include "reason/query_windows.h"

#include "rdf/encoding.h"
#include "reason/window_content.h"

#define NEVER INT64_MAX

typedef struct {
    const weir_query_window *spec;
    weir_window_content content;
    int64_t next; /* The time of its next close; or, if it is counted, the events until then. */
    bool has_closed;
} window;

struct weir_query_windows {
    weir_dataset dataset; /* First, so that its functions lead back here. */
    const weir_query *query;
    uint64_t close_count, event_count;
    weir_time latest, arrival; /* The greatest time of an event, and when that one came. */
    weir_buffer last_rows;
    size_t count;
    window items[];
};

/* ---- Closing */

static weir_time close_after(const window *self, weir_time time)
{
    return (weir_floor_divide(time, self->spec->step) + 1) * self->spec->step;
}

static weir_time next_close(const weir_query_windows *self)
{
    weir_time first = NEVER;
    WEIR_EACH (each, self) {
        if (!each->spec->is_counted && each->next < first) first = each->next;
    }
    return first;
}

static void close_at(window *self, weir_time close)
{
    weir_window_event *const *events = self->content.events.items;
    size_t start = 0;
    while (start < self->content.events.count && events[start]->time < close - self->spec->range) {
        start++;
    }
    size_t end = self->content.events.count;
    while (end > start && events[end - 1]->time >= close) end--;
    weir_window_content_show(&self->content, start, end);
    self->next = close + self->spec->step;
    self->has_closed = true;
}

/* Up to `time`, and to the first event that waits. 0 if a window shows something. */
static uint64_t count_empty_closes(const weir_query_windows *self, weir_time *time)
{
    uint64_t count = 0;
    WEIR_EACH (each, self) {
        const weir_window_event *first = each->spec->is_counted || !each->content.events.count
                                             ? NULL
                                             : each->content.events.items[0];
        if (first && first->is_shown) return 0;
        if (first && first->time < *time) *time = first->time;
    }
    WEIR_EACH (each, self) {
        if (!each->spec->is_counted && each->next <= *time) {
            count += (uint64_t)((*time - each->next) / each->spec->step) + 1;
        }
    }
    return count;
}

bool weir_query_windows_close(weir_query_windows *self, weir_time time, const weir_limits *limits,
                              weir_closing *closing)
{
    *closing = (weir_closing){.from = NEVER, .to = next_close(self)};
    if (closing->to > time) return false;
    WEIR_EACH (each, self) {
        if (each->spec->is_counted || each->next != closing->to) continue;
        close_at(each, closing->to);
        if (closing->to - each->spec->range < closing->from) {
            closing->from = closing->to - each->spec->range;
        }
    }
    if (closing->from < WEIR_TIME_MIN) closing->from = WEIR_TIME_MIN;
    const uint64_t empty_count = count_empty_closes(self, &time);
    if (empty_count <= limits->empty_windows) return true;
    closing->skipped_count = empty_count;
    WEIR_EACH (each, self) {
        if (!each->spec->is_counted && each->next <= time) each->next = close_after(each, time);
    }
    return true;
}

weir_time weir_query_windows_time(const weir_query_windows *self, weir_time coming, weir_time clock,
                                  weir_time grace)
{
    const weir_time latest = coming > self->latest ? coming : self->latest;
    const weir_time arrival = coming > self->latest ? clock : self->arrival;
    if (latest > arrival) return clock - grace; /* Some device's clock is fast. */
    return latest + (clock - arrival > grace ? clock - arrival - grace : 0);
}

void weir_query_windows_restart(weir_query_windows *self, weir_time clock)
{
    WEIR_EACH (each, self) {
        if (!each->spec->is_counted && each->has_closed &&
            each->next - each->spec->step > self->latest) {
            self->latest = each->next - each->spec->step;
        }
    }
    self->arrival = clock;
}

/* ---- Taking events in */

/* False if a window that the event belongs in has closed. */
static bool add_by_time(window *self, const weir_window_event *head, const weir_graph *graph)
{
    const weir_time first = close_after(self, head->time);
    if (!self->has_closed && first < self->next) self->next = first;
    if (head->time >= self->next - self->spec->range) {
        weir_window_content_add(&self->content, head, graph, true);
    }
    return first >= self->next || first - self->spec->range > head->time;
}

static void add_by_count(window *self, const weir_window_event *head, const weir_graph *graph,
                         weir_closing *closing)
{
    weir_window_content *content = &self->content;
    if (self->next-- <= self->spec->range) weir_window_content_add(content, head, graph, false);
    if (self->next > 0) return;
    const size_t range = (size_t)self->spec->range;
    weir_window_content_show(content,
                             content->events.count > range ? content->events.count - range : 0,
                             content->events.count);
    self->next = self->spec->step;
    self->has_closed = true;
    closing->is_counted = true;
    if (content->events.items[0]->time < closing->from) {
        closing->from = content->events.items[0]->time;
    }
}

weir_window_intake weir_query_windows_take(weir_query_windows *self, const weir_event *event,
                                           unsigned chosen, weir_time clock,
                                           const weir_limits *limits)
{
    if (self->event_count++ == 0 || event->time >= self->latest) {
        self->latest = event->time;
        self->arrival = clock;
    }
    weir_window_intake outcome = {.closing = {.from = NEVER, .to = event->time}};
    const weir_window_event head = {
        .time = event->time, .number = self->event_count, .is_record = event->is_record};
    WEIR_EACH (each, self) {
        if (!each->spec->is_counted && each->next == NEVER) {
            each->next = close_after(each, event->time);
        }
        if (!(chosen >> (each - self->items) & 1)) continue;
        const bool fits =
            each->content.fact_count + each->content.events.count + event->graph.count <=
            limits->window_facts;
        outcome.is_refused |= !fits;
        if (each->spec
                ->is_counted) { /* It counts all the same, or a full window would never close. */
            add_by_count(each, &head, fits ? &event->graph : &(weir_graph){0}, &outcome.closing);
        } else if (fits) {
            outcome.is_missed |= !add_by_time(each, &head, &event->graph);
        }
    }
    if (outcome.closing.is_counted) outcome.closing.number = ++self->close_count;
    return outcome;
}

/* ---- What a query reads */

static bool each_graph(weir_dataset *dataset, weir_effort effort, weir_term name, weir_quad hint,
                       weir_graph_visitor visitor)
{
    WEIR_EACH (each, (weir_query_windows *)dataset) {
        if (name && !weir_term_equal(name, each->spec->name)) continue;
        if (!weir_window_content_visit(&each->content, effort, each->spec->name, hint, visitor)) {
            return false;
        }
    }
    return true;
}

static size_t estimate(weir_dataset *dataset, weir_term name, weir_quad like)
{
    size_t sum = 0;
    WEIR_EACH (each, (weir_query_windows *)dataset) {
        if (name && !weir_term_equal(name, each->spec->name)) continue;
        sum += weir_quad_store_find(each->content.store, WEIR_LIVE, WEIR_PRESENT, like).most;
    }
    return sum;
}

weir_dataset *weir_query_windows_dataset(weir_query_windows *self)
{
    return &self->dataset;
}

size_t weir_query_windows_count_facts(const weir_query_windows *self)
{
    size_t count = 0;
    WEIR_EACH (each, self) count += each->content.fact_count;
    return count;
}

bool weir_query_windows_have_unreported(const weir_query_windows *self)
{
    WEIR_EACH (each, self) {
        const weir_window_content *content = &each->content;
        if (content->events.count && !content->events.items[content->events.count - 1]->is_shown) {
            return true;
        }
    }
    return false;
}

static weir_rows subtract(weir_arena *arena, size_t width, const weir_rows *rows,
                          const weir_rows *others)
{
    weir_row_set seen = {.width = width};
    weir_rows left = {0};
    for (size_t i = 0; i < others->count + rows->count; i++) {
        const weir_term *row =
            i < others->count ? others->items[i] : rows->items[i - others->count];
        if (weir_row_set_find(&seen, row)) continue;
        weir_row_set_add(arena, &seen, row);
        if (i >= others->count) WEIR_ARENA_PUSH(arena, &left, row);
    }
    return left;
}

weir_rows weir_query_windows_compare(weir_query_windows *self, weir_arena *arena,
                                     const weir_rows *rows)
{
    const size_t width = self->query->selection.columns.count;
    weir_decoder in = {.rest = weir_buffer_slice(&self->last_rows)};
    weir_term_context context = {0};
    weir_rows last = {0};
    while (!in.failed && in.rest.length && weir_decode_count(&in) == width) {
        WEIR_ARENA_PUSH(arena, &last, weir_decode_row(&in, arena, &context, width));
    }
    self->last_rows.length = 0;
    context = (weir_term_context){0};
    WEIR_EACH (row, rows) {
        weir_encode_count(&self->last_rows, width);
        weir_encode_row(&self->last_rows, &context, *row, width);
    }
    return self->query->stream_operator == WEIR_ISTREAM ? subtract(arena, width, rows, &last)
                                                        : subtract(arena, width, &last, rows);
}

/* ---- Its life */

weir_query_windows *weir_query_windows_create(const weir_query *query, weir_dictionary *dictionary)
{
    weir_query_windows *self =
        weir_allocate_zeroed(1, sizeof *self + query->windows.count * sizeof(window));
    self->dataset = (weir_dataset){NULL, each_graph, estimate};
    self->query = query;
    WEIR_EACH (spec, &query->windows) {
        self->items[self->count++] = (window){spec, weir_window_content_create(dictionary),
                                              spec->is_counted ? spec->range : NEVER, false};
    }
    return self;
}

void weir_query_windows_destroy(weir_query_windows *self)
{
    if (!self) return;
    WEIR_EACH (each, self) weir_window_content_free(&each->content);
    weir_buffer_free(&self->last_rows);
    free(self);
}

void weir_query_windows_save(const weir_query_windows *self, weir_buffer *out)
{
    weir_encode_count(out, self->close_count);
    weir_encode_count(out, self->event_count);
    weir_encode_signed(out, self->latest);
    weir_encode_signed(out, self->arrival);
    weir_encode_bytes(out, weir_buffer_slice(&self->last_rows));
    WEIR_EACH (each, self) {
        weir_encode_signed(out, each->next);
        weir_encode_count(out, each->has_closed);
        weir_window_content_save(&each->content, out);
    }
}

void weir_query_windows_load(weir_query_windows *self, weir_decoder *in)
{
    self->close_count = weir_decode_count(in);
    self->event_count = weir_decode_count(in);
    self->latest = weir_decode_time(in);
    self->arrival = weir_decode_time(in);
    weir_put(&self->last_rows, weir_decode_bytes(in));
    WEIR_EACH (each, self) {
        each->next = weir_decode_signed(in);
        each->has_closed = weir_decode_count(in);
        weir_window_content_load(&each->content, in);
    }
}
